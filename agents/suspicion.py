"""How the `heuristic` agent reads a table.

Each clue multiplies a seat's odds of being a wolf. Then each claimed seer is supposed true in
turn, and these stories are mixed by how well they fit the clues and the reader's own secrets.
"""

from typing import NamedTuple

from werewolf_sim.agents.notes import Notes
from werewolf_sim.engine.events import Ballot

DIED_ALONE_AT_NIGHT = 0.04
DIED_WITH_ANOTHER = 0.8
UNCONTESTED_GOD = 0.1
VOUCHED_FOR_BY_A_WITCH = 0.15
CONTRADICTED_HIMSELF = 30.0
SAID_NOTHING = 3.0
STRAY_VOTE = 2.0
SEER_LEFT_ALIVE = 3.0
VOTED_AGAINST_A_WOLF = 0.45
VOTED_AGAINST_THE_GOOD = 1.8
CLAIMED_SEER_FIRST = 1.3
NO_SEER_SPOKE = 0.03
SEER_YET_TO_SPEAK = 0.12


class Viewpoint(NamedTuple):
    """What a reader of the table takes for granted. A wolf reads it as the role he plays."""

    seat: int
    role: str
    known: dict[int, bool]
    saved: int | None = None  # whom he knows the wolves to have attacked

    def knowing(self, notes: Notes) -> dict[int, bool]:
        """Whoever else claims his role is taken for a wolf."""
        if self.role in notes.claimants:
            return dict.fromkeys(notes.claimants[self.role], True) | self.known
        return self.known


SPECTATOR = Viewpoint(0, "", {})


class Story(NamedTuple):
    weight: float
    chances: list[float]
    seer_is_silent: bool


def suspicion(notes: Notes, view: Viewpoint) -> list[float]:
    """Each seat's chance of being a wolf, indexed by seat."""
    known = view.knowing(notes)
    if view.saved and view.saved not in known:
        known = known | {view.saved: False}

    stories = notes.conclusions.get("stories") or notes.conclusions.setdefault(
        "stories", _stories(notes)
    )
    # The two likeliest stories are mixed: a player does not keep more in mind.
    first = second = stories[-1].chances
    most = next_most = 0.0
    for weight, chances, seer_is_silent in stories:
        for seat, wolf in known.items():
            weight *= chances[seat] + 1e-6 if wolf else 1.000001 - chances[seat]
        if seer_is_silent and len(notes.heard) < len(chances) - 2:
            weight *= 1 + SEER_YET_TO_SPEAK / NO_SEER_SPOKE
        if weight > most:
            first, most, second, next_most = chances, weight, first, most
        elif weight > next_most:
            second, next_most = chances, weight
    share = next_most / (most + next_most or 1)
    mixed = (
        first.copy()
        if share < 0.05
        else [a + share * (b - a) for a, b in zip(first, second, strict=True)]
    )
    for seat, wolf in known.items():
        mixed[seat] = 1.0 if wolf else 0.0
    return mixed


def _stories(notes: Notes) -> list[Story]:
    """One for each seer who could be true, and one in which none is."""
    odds = [notes.wolves / (len(notes.seats) - notes.wolves)] * (len(notes.seats) + 1)
    for clue in (_night_deaths, _god_claims, _manner):
        clue(notes, odds)
    proven = notes.shown | {
        seat: seat != holder
        for role, holder in notes.shown_roles.items()
        for seat in notes.claimants.get(role, ())
    }
    seers = notes.claimants.get("seer", [])
    stories = [
        _story(notes, facts, proven, odds, CLAIMED_SEER_FIRST if seer == seers[0] else 1)
        for seer in seers
        if (facts := _if_true(notes, seer, proven))
    ]
    if len(stories) > 1:  # with rivals to choose from, nobody supposes that all are false
        return stories
    return [*stories, _story(notes, dict.fromkeys(seers, True), proven, odds, NO_SEER_SPOKE, True)]


def _night_deaths(notes: Notes, odds: list[float]) -> None:
    for dead in notes.nights:
        for seat in dead:
            odds[seat] *= DIED_ALONE_AT_NIGHT if len(dead) == 1 else DIED_WITH_ANOTHER
    for seat in notes.spared_seers:
        odds[seat] *= SEER_LEFT_ALIVE


def _god_claims(notes: Notes, odds: list[float]) -> None:
    for role, seats in notes.claimants.items():
        if role == "seer":
            continue
        if len(seats) == 1:
            odds[seats[0]] *= UNCONTESTED_GOD
            if seats[0] in notes.vouched:
                odds[notes.vouched[seats[0]]] *= VOUCHED_FOR_BY_A_WITCH
            continue
        # One of them is the god: the less likely a rival is a wolf, the more likely this one is.
        before = {seat: odds[seat] for seat in seats}
        for seat in seats:
            odds[seat] *= sum([1 / before[other] for other in seats if other != seat])


def _manner(notes: Notes, odds: list[float]) -> None:
    for seat in notes.slips:
        odds[seat] *= CONTRADICTED_HIMSELF
    for seat in notes.vague:
        odds[seat] *= SAID_NOTHING


def _if_true(notes: Notes, seer: int, proven: dict[int, bool]) -> dict[int, bool] | None:
    """The sides that follow if `seer` is true, or None if he cannot be."""
    facts = dict.fromkeys(notes.claimants["seer"], True) | {seer: False}
    for seat, wolf in (*notes.reports.get(seer, {}).items(), *proven.items()):
        if facts.setdefault(seat, wolf) != wolf:
            return None
    wolves = [seat for seat, wolf in facts.items() if wolf]
    all_dead = len(wolves) == notes.wolves and notes.dead.issuperset(wolves)
    return None if all_dead or len(wolves) > notes.wolves else facts


def _story(
    notes: Notes,
    facts: dict[int, bool],
    proven: dict[int, bool],
    odds: list[float],
    weight: float,
    silent: bool = False,
) -> Story:
    facts = facts | proven
    prior = notes.wolves / len(notes.seats)
    for seat, wolf in facts.items():
        if seat not in proven:
            weight *= (odds[seat] / prior if wolf else 1 / (1 - prior)) / (1 + odds[seat])

    odds = odds.copy()
    for ballot in notes.ballots:
        _read_ballot(ballot, facts, odds)
    chances = [o / (1 + o) for o in odds]
    for seat in (0, *facts):
        chances[seat] = 0
    scale = max(0, notes.wolves - sum(facts.values())) / (sum(chances) or 1)
    chances = [0.95 if (scaled := chance * scale) > 0.95 else scaled for chance in chances]
    for seat, wolf in facts.items():
        chances[seat] = 1.0 if wolf else 0.0
    return Story(weight, chances, silent)


def _read_ballot(ballot: Ballot, facts: dict[int, bool], odds: list[float]) -> None:
    """A vote for sheriff is the opposite of a vote to exile."""
    hostile = ballot.phase == "day"
    for voter, target in ballot.votes:
        if target in facts:
            odds[voter] *= (
                VOTED_AGAINST_A_WOLF if facts[target] == hostile else VOTED_AGAINST_THE_GOOD
            )
        elif hostile and target not in ballot.leaders:
            odds[voter] *= STRAY_VOTE
