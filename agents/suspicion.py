"""How the `heuristic` agent reads a table.

Each clue multiplies a seat's odds of being a wolf. Then each claimed seer is supposed true in
turn, and the pictures that follow are mixed by how believable each is.
"""

from typing import NamedTuple

from werewolf_sim.agents.notebook import Notebook

DIED_ALONE_AT_NIGHT = 0.04
DIED_WITH_ANOTHER = 0.5
SAVED_BY_ME = 0.08
UNCONTESTED_GOD = 0.1
CONTESTED_GOD = 2.0
CONTRADICTED_HIMSELF = 30.0
SAID_NOTHING = 3.0
STRAY_VOTE = 2.0
VOTED_FOR_A_WOLF = 0.6
VOTED_FOR_THE_GOOD = 1.8
NO_SEER_SPOKE = 0.02
SEER_MAY_BE_SILENT = 0.12


class Viewpoint(NamedTuple):
    """What a reader of the table takes for granted. A wolf reads it as the role he plays."""

    seat: int
    role: str
    known: dict[int, bool]
    spared: int | None = None  # a player whom he knows the wolves attacked


def suspicion(book: Notebook, view: Viewpoint) -> list[float]:
    """Each seat's chance of being a wolf, indexed by seat."""
    known = _liars(book, view) | view.known
    odds = [book.wolves / (len(book.seats) - book.wolves)] * (len(book.seats) + 1)
    for clue in (_night_deaths, _god_claims, _manner):
        clue(book, odds)
    if view.spared:
        odds[view.spared] *= SAVED_BY_ME

    stories = [
        story
        for seer in book.claimants.get("seer", ())
        if view.role != "seer" and (story := _if_seer_is_true(book, seer, known, odds))
    ]
    stories.append(_if_no_seer_is_true(book, view, known, odds))
    total = sum([weight for weight, _ in stories])
    mixed = [0.0] * len(odds)
    for weight, facts in stories:
        if (share := weight / total) > 0.03:
            picture = _picture(book, facts, odds)
            mixed = [sofar + share * chance for sofar, chance in zip(mixed, picture, strict=True)]
    return mixed


def _liars(book: Notebook, view: Viewpoint) -> dict[int, bool]:
    """Whoever claims my role, or a role that another has been shown to hold."""
    return {
        seat: True
        for role, holder in ((view.role, view.seat), *book.shown_roles.items())
        for seat in book.claimants.get(role, ())
        if seat != holder
    }


def _night_deaths(book: Notebook, odds: list[float]) -> None:
    for dead in book.nights:
        for seat in dead:
            odds[seat] *= DIED_ALONE_AT_NIGHT if len(dead) == 1 else DIED_WITH_ANOTHER


def _god_claims(book: Notebook, odds: list[float]) -> None:
    for role, seats in book.claimants.items():
        if role == "seer":
            continue
        if len(seats) == 1:
            odds[seats[0]] *= UNCONTESTED_GOD
            continue
        # One of them is the god: the less likely a rival is a wolf, the more likely this one is.
        before = {seat: odds[seat] for seat in seats}
        for seat in seats:
            rivals = sum(1 / before[other] for other in seats if other != seat)
            odds[seat] = before[seat] * rivals * CONTESTED_GOD / 2


def _manner(book: Notebook, odds: list[float]) -> None:
    for seat in book.slips:
        odds[seat] *= CONTRADICTED_HIMSELF
    for seat in book.vague:
        odds[seat] *= SAID_NOTHING


Story = tuple[float, dict[int, bool]]  # how believable it is, and the sides that it settles


def _if_seer_is_true(
    book: Notebook, seer: int, known: dict[int, bool], odds: list[float]
) -> Story | None:
    facts = dict.fromkeys(book.claimants["seer"], True) | {seer: False}
    for seat, wolf in book.reports.get(seer, {}).items():
        if facts.setdefault(seat, wolf) != wolf:
            return None
    if any(known.get(seat, wolf) != wolf for seat, wolf in facts.items()):
        return None
    settled = facts | known
    wolves = [seat for seat, wolf in settled.items() if wolf]
    if len(wolves) > book.wolves or (len(wolves) == book.wolves and book.dead.issuperset(wolves)):
        return None
    return _believable(book, facts, known, odds), settled


def _if_no_seer_is_true(
    book: Notebook, view: Viewpoint, known: dict[int, bool], odds: list[float]
) -> Story:
    facts = dict.fromkeys(book.claimants.get("seer", ()), True)
    unheard = len(book.seats) - len(book.heard | {view.seat})
    weight = NO_SEER_SPOKE + SEER_MAY_BE_SILENT * min(unheard, 2)
    return weight * _believable(book, facts, known, odds), facts | known


def _believable(
    book: Notebook, facts: dict[int, bool], known: dict[int, bool], odds: list[float]
) -> float:
    """How much likelier the clues make these sides than a fresh deal would."""
    prior = book.wolves / len(book.seats)
    weight = 1.0
    for seat, wolf in facts.items():
        chance = float(known[seat]) if seat in known else odds[seat] / (1 + odds[seat])
        weight *= max(1e-6, chance / prior if wolf else (1 - chance) / (1 - prior))
    return weight


def _picture(book: Notebook, facts: dict[int, bool], odds: list[float]) -> list[float]:
    """Everyone's chance, with `facts` taken as true and the ballots read in their light."""
    odds = odds.copy()
    for ballot in book.ballots:
        hostile = ballot.phase == "day"
        for voter, target in ballot.votes:
            if voter in facts:
                continue
            if target in facts:
                odds[voter] *= VOTED_FOR_A_WOLF if facts[target] == hostile else VOTED_FOR_THE_GOOD
            elif hostile and target not in ballot.leaders:
                odds[voter] *= STRAY_VOTE
    chances = [0.0 if seat in facts else o / (1 + o) for seat, o in enumerate(odds)]
    hidden = max(0, book.wolves - sum(facts.values()))
    scale = hidden / (sum(chances) - chances[0] or 1)
    chances = [min(0.95, chance * scale) for chance in chances]
    for seat, wolf in facts.items():
        chances[seat] = float(wolf)
    return chances
