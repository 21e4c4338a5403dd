"""How the `heuristic` agent assesses a table.

Each clue multiplies a seat's odds of being a wolf. There is then one hypothesis for each claimed
seer: that he is the true one. A player drops the hypotheses that his own secrets refute, and
averages the two likeliest.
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

# A hypothesis's weight.
CLAIMED_SEER_FIRST = 1.6
EACH_BACKER, MOST_BACKERS = 1.2, 4
NO_SEER_SPOKE = 0.02
NEGLIGIBLE_SHARE = 0.3  # Below this share of the likeliest one's weight, it is ignored.

HIGHEST_CHANCE = 0.95
SEERS_WORTH, GODS_WORTH = 0.45, 0.2  # How much worse they are to lose than a villager.


class Assessment(Struct, frozen=True, gc=False):
    """One player's opinion of the table. `chances` and `gains` are indexed by seat."""

    chances: list[float]  # Each seat's chance of being a wolf.
    gains: list[float]  # What exiling each seat is worth.
    suspects: list[int]  # The living, by falling gain.
    seer: int | None  # The claimant to believe.


class _Hypothesis(Struct, gc=False):
    """What follows if `seer` is the true seer. Seat 0 means that no claimant is."""

    seer: int
    sides: KnownSides
    weight: float
    chances: list[float] | None = None  # Computed on first use.


class SeerHypotheses:
    """The hypotheses that the public clues allow, as of one `revision` of the notes."""

    def __init__(self, notes: Notes) -> None:
        odds = [notes.wolves / (len(notes.seats) - notes.wolves)] * (len(notes.seats) + 1)
        _night_deaths(notes, odds)
        _god_claims(notes, odds)
        _conduct(notes, odds)
        proven, seers = _proven(notes), notes.claimed_seers
        all_false = {} if notes.has_possessed else dict.fromkeys(seers, True)

        self.odds, self.no_seer = odds, all_false | proven
        # Cached by the set of seers whose hypotheses are refuted.
        self._assessments: dict[frozenset[int], Assessment] = {}
        self.possible: list[_Hypothesis] = []
        for seer in seers:
            if sides := _if_true(notes, seer, all_false, proven):
                weight = CLAIMED_SEER_FIRST if seer == seers[0] else 1.0
                backers = countOf(notes.backers.values(), seer)
                weight *= EACH_BACKER ** min(backers, MOST_BACKERS)
                weight *= _likelihood_ratio(notes, sides, proven, odds)
                self.possible.append(_Hypothesis(seer, sides, weight))
        # With rivals to choose from, nobody supposes that all are false.
        if len(self.possible) == 1:
            weight = NO_SEER_SPOKE * _likelihood_ratio(notes, all_false, proven, odds)
            self.possible.append(_Hypothesis(0, self.no_seer, weight))

    def assessment(self, notes: Notes, known: KnownSides) -> Assessment:
        refuted = frozenset(
            [
                hypothesis.seer
                for hypothesis in self.possible
                for seat, wolf in known.items()
                if hypothesis.sides.get(seat, wolf) != wolf
            ]
        )
        if refuted not in self._assessments:
            self._assessments[refuted] = _mix(notes, self, refuted)
        return self._assessments[refuted]


def assessment_by_rules(notes: Notes, known: KnownSides) -> Assessment:
    """The assessment of a player who is sure of `known`."""
    if (hypotheses := notes.conclusions.get(SeerHypotheses)) is None:
        hypotheses = notes.conclusions[SeerHypotheses] = SeerHypotheses(notes)
    assessment: Assessment = hypotheses.assessment(notes, known)
    return assessment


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
        for index, seat in enumerate(seats):
            odds[seat] *= sum(trust[:index] + trust[index + 1 :])


def _conduct(notes: Notes, odds: list[float]) -> None:
    for seat in notes.contradicted:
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
    """The true seer's badge signals his last check (警徽流). A false seer shields wolves."""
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


def _likelihood_ratio(
    notes: Notes, sides: KnownSides, proven: KnownSides, odds: list[float]
) -> float:
    """How much likelier the clues make these sides than a blind guess would."""
    prior, ratio = notes.wolves / len(notes.seats), 1.0
    for seat in sides:
        if seat not in proven:
            over_prior = odds[seat] / prior if sides[seat] else 1.0 / (1.0 - prior)
            ratio *= over_prior / (1.0 + odds[seat])
    return ratio


def _chances(notes: Notes, odds: list[float], hypothesis: _Hypothesis) -> list[float]:
    """Share the remaining wolves among the seats whose side the hypothesis leaves open."""
    if hypothesis.chances is None:
        odds, sides = odds.copy(), hypothesis.sides
        _ballots(notes, sides, odds)
        _seers_words(notes, hypothesis.seer, odds)
        total, hidden = 0.0, notes.wolves
        for seat in notes.seats:
            if seat not in sides:
                share = odds[seat] = odds[seat] / (1.0 + odds[seat])
                total += share
            elif sides[seat]:
                hidden -= 1
        scale = hidden / total if hidden > 0 and total else 0.0
        hypothesis.chances = [
            s * scale if s * scale < HIGHEST_CHANCE else HIGHEST_CHANCE for s in odds
        ]
        for seat in sides:
            hypothesis.chances[seat] = 1.0 if sides[seat] else 0.0
    return hypothesis.chances


def _mix(notes: Notes, hypotheses: SeerHypotheses, refuted: frozenset[int]) -> Assessment:
    first = second = None
    for hypothesis in hypotheses.possible:
        if hypothesis.seer in refuted:
            continue
        if first is None or hypothesis.weight > first.weight:
            first, second = hypothesis, first
        elif second is None or hypothesis.weight > second.weight:
            second = hypothesis
    first = first or _Hypothesis(0, hypotheses.no_seer, 1.0)
    chances = _chances(notes, hypotheses.odds, first)
    if second and second.weight > NEGLIGIBLE_SHARE * first.weight:
        share = second.weight / (first.weight + second.weight)
        others = _chances(notes, hypotheses.odds, second)
        chances = [a + share * (b - a) for a, b in zip(chances, others, strict=True)]

    gains = chances.copy()
    for seat, role in notes.god_claims.items():
        gains[seat] -= (SEERS_WORTH if role == "seer" else GODS_WORTH) * (1.0 - chances[seat])
    for seat in notes.confessed:  # Under any hypothesis, he is not on the good side.
        gains[seat] += 1.0
    return assessment_of(notes, chances, gains, first.seer or None)


def assessment_of(
    notes: Notes, chances: list[float], gains: list[float], seer: int | None
) -> Assessment:
    suspects = sorted(notes.alive, key=gains.__getitem__, reverse=True)
    return Assessment(chances, gains, suspects, seer)
