"""How agents play: each measure is one of the stored counts over another."""

from typing import Any, NamedTuple

import pandas as pd

from werewolf_sim.analysis.intervals import Rates


class Measure(NamedTuple):
    """One rate in the report's table of behaviour."""

    hits: str
    trials: str
    meaning: str


MEASURES = {
    "vote_accuracy": Measure(
        "wolf_votes", "ballots", "first exile ballots of a day cast for a wolf; a pass is a miss"
    ),
    "vote_chance": Measure(
        "chance_wolf_votes", "ballots", "the same for a voter who picks another player at random"
    ),
    "abstention": Measure("abstentions", "ballots", "first exile ballots of a day passed"),
    "survival": Measure("survived", "one", "seats alive at the end"),
    "check_hits": Measure("check_hits", "checks", "the seer's checks that found a wolf"),
    "poison_hits": Measure("poison_hits", "poisons", "poisons given to a wolf"),
    "guard_hits": Measure("guard_hits", "guards", "shields given to the attacked player"),
    "shot_hits": Measure("shot_hits", "shots", "shots that hit the other side"),
    "elected": Measure("elected", "stood", "candidates who became sheriff"),
    "false_claims": Measure(
        "false_claims", "claims", "distinct public claims to a role that were false"
    ),
    "false_reports": Measure(
        "false_reports", "reports", "distinct reported checks that the speaker was never shown"
    ),
    "false_saves": Measure(
        "false_saves", "saves_claimed", "distinct claims to have saved a player that were false"
    ),
    "broken_plans": Measure(
        "broken_plans", "badge_plans", "days' badge plans that the next check did not follow"
    ),
    "inferred": Measure(
        "inferred", "scored", "of the statements scored above, those heard in the words alone"
    ),
    "fields_disagree": Measure(
        "fields_disagree",
        "speeches_compared",
        "speeches whose fields and words give different claims or checks",
    ),
    "followed_as_true_seer": Measure(
        "true_followers", "true_listeners", "good players who voted for the seer's target"
    ),
    "followed_as_false_seer": Measure(
        "false_followers", "false_listeners", "good players who voted for a false seer's target"
    ),
    "brier": Measure("belief_error", "beliefs", "mean squared error of stated beliefs; 0 is best"),
    "fallbacks": Measure(
        "fallbacks", "decisions", "moves that were passes for want of a usable reply"
    ),
}


def derived_counts(counts: Any, is_seer: Any) -> dict[str, Any]:
    """The counts that follow from the stored ones, for one seat or for a frame of seats."""
    scored = sum(counts[key] for key in ("claims", "reports", "saves_claimed", "badge_plans"))
    return {"one": 1, "scored": scored} | {
        f"{kind}_{key}": counts[key] * share
        for kind, share in (("true", is_seer), ("false", 1 - is_seer))
        for key in ("followers", "listeners")
    }


class Behaviour:
    """Adds up the measures of behaviour for each agent and role."""

    def __init__(self) -> None:
        pairs = {name: (measure.hits, measure.trials) for name, measure in MEASURES.items()}
        self._rates = Rates(["agent", "role"], pairs)

    def add(self, seats: pd.DataFrame) -> None:
        seats = seats.assign(**derived_counts(seats, seats["role"] == "seer"))
        self._rates.add(seats)
        self._rates.add(seats.assign(role="all " + seats["team"]))

    def table(self) -> pd.DataFrame:
        """A row for each agent, measure and role, and for "all wolves" and "all good"."""
        tables = [self._rates.table(name).assign(measure=name) for name in MEASURES]
        columns = ["agent", "role", "measure", "count", "deals", "rate", "low", "high"]
        return pd.concat([t for t in tables if not t.empty] or tables, ignore_index=True)[columns]
