"""How the `heuristic` agent reads a table.

Each clue multiplies a seat's odds of being a wolf. Then each claimed seer is supposed true in
turn. A reader drops the stories that his own secrets refute, and mixes the two likeliest.
"""

from operator import countOf

from msgspec import Struct

from werewolf_sim.agents.bots.notes import KnownSides, Notes

# What each clue does to a seat's odds.
DIED_ALONE_AT_NIGHT = 0.04
DIED_WITH_ANOTHER = 3.0  # One of the two was poisoned on suspicion.
UNCONTESTED_GOD = 0.1
VOUCHED_FOR_BY_A_WITCH = 0.15
CONTRADICTED_HIMSELF = 30.0
CONFESSED = 1000.0
SAID_NOTHING = 3.0
VOTED_AGAINST_A_WOLF = 0.25
VOTED_AGAINST_THE_GOOD = 3.5
ACCUSED_BY_A_FALSE_SEER = 0.25
CLEARED_BY_A_FALSE_SEER = 1.8
HEIR_TO_THE_SEERS_BADGE = 0.15
PASSED_OVER_FOR_THE_BADGE = 5.0
SENSED_BY_A_MEDIUM = 12.0
FALSE_SEER_OR_POSSESSED = 2.0

# A story's weight.
CLAIMED_SEER_FIRST = 1.6
EACH_BACKER, MOST_BACKERS = 1.2, 4
NO_SEER_SPOKE = 0.02
FAR_FETCHED = 0.3  # A story under this share of the likeliest one's weight is ignored.

NEVER_SURE = 0.95
SEERS_WORTH, GODS_WORTH = 0.45, 0.2  # How much worse they are to lose than a villager.


class Reading(Struct, frozen=True, gc=False):
    """One view of the table. `chances` and `gains` are indexed by seat."""

    chances: list[float]  # Each seat's chance of being a wolf.
    gains: list[float]  # What exiling each seat is worth.
    suspects: list[int]  # The living, by falling gain.
    seer: int | None  # The claimant to believe.


class _Story(Struct, gc=False):
    """What follows if `seer` is the true one. In the story of seat 0, no claimant is."""

    seer: int
    sides: KnownSides
    weight: float
    chances: list[float] | None = None  # They are worked out only if the story is believed.


class Stories:
    """The stories that the public clues allow, as of one `revision` of the notes."""

    def __init__(self, notes: Notes) -> None:
        odds = [notes.wolves / (len(notes.seats) - notes.wolves)] * (len(notes.seats) + 1)
        _night_deaths(notes, odds)
        _god_claims(notes, odds)
        _manner(notes, odds)
        proven, seers = _proven(notes), notes.claimed_seers
        all_false = {} if notes.has_possessed else dict.fromkeys(seers, True)

        self.odds, self.no_seer = odds, all_false | proven
        self.revision = notes.revision
        self._readings: dict[
            frozenset[int], Reading
        ] = {}  # By the seers whose stories are refuted.
        self.told: list[_Story] = []
        for seer in seers:
            if sides := _if_true(notes, seer, all_false, proven):
                weight = CLAIMED_SEER_FIRST if seer == seers[0] else 1.0
                backers = countOf(notes.backers.values(), seer)
                weight *= EACH_BACKER ** min(backers, MOST_BACKERS)
                self.told.append(_Story(seer, sides, weight * _fit(notes, sides, proven, odds)))
        if len(self.told) == 1:  # With rivals to choose from, nobody supposes that all are false.
            weight = NO_SEER_SPOKE * _fit(notes, all_false, proven, odds)
            self.told.append(_Story(0, self.no_seer, weight))

    def reading(self, notes: Notes, known: KnownSides) -> Reading:
        """The reading of a player who is sure of `known`."""
        refuted = frozenset(
            [
                story.seer
                for story in self.told
                for seat, wolf in known.items()
                if story.sides.get(seat, wolf) != wolf
            ]
        )
        if refuted not in self._readings:
            self._readings[refuted] = _mix(notes, self, refuted)
        return self._readings[refuted]


def _night_deaths(notes: Notes, odds: list[float]) -> None:
    for dead in notes.nights:
        for seat in dead:
            odds[seat] *= DIED_ALONE_AT_NIGHT if len(dead) == 1 else DIED_WITH_ANOTHER


def _god_claims(notes: Notes, odds: list[float]) -> None:
    for role, seats in notes.claimants.items():
        if role == "seer":
            continue
        if len(seats) == 1:
            odds[seats[0]] *= UNCONTESTED_GOD
            if seats[0] in notes.vouched:
                odds[notes.vouched[seats[0]]] *= VOUCHED_FOR_BY_A_WITCH
            for seat, wolf in notes.sensed.get(seats[0], {}).items():
                odds[seat] *= SENSED_BY_A_MEDIUM if wolf else 1 / SENSED_BY_A_MEDIUM
            continue
        # One of them is the god: the less likely his rivals are wolves, the more likely this one is.
        trust = [1 / odds[seat] for seat in seats]
        for place, seat in enumerate(seats):
            odds[seat] *= sum(trust[:place] + trust[place + 1 :])


def _manner(notes: Notes, odds: list[float]) -> None:
    for seat in notes.slips:
        odds[seat] *= CONTRADICTED_HIMSELF
    for seat in notes.confessed:
        odds[seat] *= CONFESSED
    for seat in notes.vague:
        odds[seat] *= SAID_NOTHING


def _ballots(notes: Notes, sides: KnownSides, odds: list[float]) -> None:
    """A vote for sheriff is the opposite of a vote to exile."""
    for ballot in notes.ballots:
        hostile = ballot.phase == "day"
        for voter, target in ballot.votes:
            if target in sides:
                odds[voter] *= (
                    VOTED_AGAINST_A_WOLF if sides[target] == hostile else VOTED_AGAINST_THE_GOOD
                )


def _seers_words(notes: Notes, true_seer: int, odds: list[float]) -> None:
    """The true seer's badge goes to his last good check (警徽流). A false one shields his own."""
    if heir := notes.heirs.get(true_seer):
        odds[heir] *= HEIR_TO_THE_SEERS_BADGE
    if passed_over := notes.passed_over(true_seer):
        odds[passed_over] *= PASSED_OVER_FOR_THE_BADGE
    for seer, reports in notes.first_reports.items():
        if seer != true_seer:
            odds[seer] *= FALSE_SEER_OR_POSSESSED if notes.has_possessed else 1
            for seat in reports:
                odds[seat] *= ACCUSED_BY_A_FALSE_SEER if reports[seat] else CLEARED_BY_A_FALSE_SEER


def _proven(notes: Notes) -> KnownSides:
    """The cards that were shown, and whoever else claimed one of them."""
    proven = notes.shown.copy()
    for role, holder in notes.shown_gods.items():
        for seat in notes.claimants.get(role, ()):
            if seat == holder or not notes.has_possessed:
                proven[seat] = seat != holder
    return proven


def _if_true(
    notes: Notes, seer: int, all_false: KnownSides, proven: KnownSides
) -> KnownSides | None:
    """The sides that follow if `seer` is true, or None if he cannot be."""
    sides = all_false.copy()
    sides[seer] = False
    for facts in (notes.first_reports.get(seer, {}), proven):
        for seat in facts:
            if sides.setdefault(seat, facts[seat]) != facts[seat]:
                return None
    wolves = sum(sides.values())
    all_dead = wolves == notes.wolves and not any(map(sides.get, notes.alive))
    return None if all_dead or wolves > notes.wolves else sides


def _fit(notes: Notes, sides: KnownSides, proven: KnownSides, odds: list[float]) -> float:
    """How much likelier the clues make these sides than a blind guess would."""
    prior, fit = notes.wolves / len(notes.seats), 1.0
    for seat in sides:
        if seat not in proven:
            fit *= (odds[seat] / prior if sides[seat] else 1.0 / (1.0 - prior)) / (1.0 + odds[seat])
    return fit


def _chances(notes: Notes, odds: list[float], story: _Story) -> list[float]:
    """Share out the wolves that the story leaves over among the seats that it does not name."""
    if story.chances is None:
        odds, sides = odds.copy(), story.sides
        _ballots(notes, sides, odds)
        _seers_words(notes, story.seer, odds)
        total, hidden = 0.0, notes.wolves
        for seat in notes.seats:
            if seat not in sides:
                share = odds[seat] = odds[seat] / (1.0 + odds[seat])
                total += share
            elif sides[seat]:
                hidden -= 1
        scale = hidden / total if hidden > 0 and total else 0.0
        story.chances = [s * scale if s * scale < NEVER_SURE else NEVER_SURE for s in odds]
        for seat in sides:
            story.chances[seat] = 1.0 if sides[seat] else 0.0
    return story.chances


def _mix(notes: Notes, stories: Stories, refuted: frozenset[int]) -> Reading:
    first = second = None
    for story in stories.told:
        if story.seer in refuted:
            continue
        if first is None or story.weight > first.weight:
            first, second = story, first
        elif second is None or story.weight > second.weight:
            second = story
    first = first or _Story(0, stories.no_seer, 1.0)
    chances = _chances(notes, stories.odds, first)
    if second and second.weight > FAR_FETCHED * first.weight:
        share = second.weight / (first.weight + second.weight)
        others = _chances(notes, stories.odds, second)
        chances = [a + share * (b - a) for a, b in zip(chances, others, strict=True)]

    gains = chances.copy()
    for seat, role in notes.god_claims.items():
        gains[seat] -= (SEERS_WORTH if role == "seer" else GODS_WORTH) * (1.0 - chances[seat])
    for seat in notes.confessed:  # Whatever story is true, he is no use to the good side.
        gains[seat] += 1.0
    return ranked(notes, chances, gains, first.seer or None)


def ranked(notes: Notes, chances: list[float], gains: list[float], seer: int | None) -> Reading:
    return Reading(chances, gains, sorted(notes.alive, key=gains.__getitem__, reverse=True), seer)
