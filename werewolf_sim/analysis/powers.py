"""How often the powers of plug-ins were used, and how often they found their mark."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from werewolf_sim.analysis.intervals import Rates
from werewolf_sim.analysis.sample import Played
from werewolf_sim.engine.events import Attacked
from werewolf_sim.engine.ruleset import Ruleset
from werewolf_sim.plugins.loading import built_in_rules

_KEYS = ["agent", "role", "verb", "intent"]


class Powers:
    """A harm or an inspection hits a player of the other side, and a protection the pack's victim."""

    def __init__(self, ruleset: Ruleset) -> None:
        built_in = built_in_rules().verbs
        self._intents = {
            v.name: v.intent or "" for v in ruleset.verbs.values() if v.name not in built_in
        }
        self._rates = Rates(_KEYS, {"hits": ("hit", "one")})

    def add(self, games: Sequence[Played]) -> None:
        rows = [
            (*use, index, game.row.deal_key, 1)
            for index, game in enumerate(games if self._intents else ())
            for use in self._uses(game)
        ]
        self._rates.add(pd.DataFrame(rows, columns=[*_KEYS, "hit", "game", "deal_key", "one"]))

    def table(self) -> pd.DataFrame:
        """A verb with no intent has uses alone."""
        table = self._rates.table("hits").rename(columns={"count": "uses"})
        table.insert(7, "hits", (table["rate"] * table["uses"]).astype(float).round())
        table.loc[table["intent"] == "", ["hits", "rate", "low", "high"]] = None
        return table

    def _uses(self, game: Played) -> Iterator[tuple[Any, ...]]:
        victims = {e.round: e.target for e in game.transcript.events if type(e) is Attacked}
        for made in game.transcript.decisions:
            action, user = made.action, game.seats[made.seat - 1]
            if (
                intent := self._intents.get(action.action)
            ) is None or user.agent == game.meta.background:
                continue
            targets = [action.target] if action.target else action.targets
            if intent == "protect":  # A protection that is given by day is for the coming night.
                hit = victims.get(made.round + (made.phase != "night")) in targets
            else:
                hit = any(game.seats[target - 1].side != user.side for target in targets)
            yield user.agent, user.role, action.action, intent, float(hit)
