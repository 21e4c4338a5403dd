"""The effect of each factor of a grid: agents that differ in it alone, paired by deal."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from werewolf_sim.analysis.differences import Key, side_and_role
from werewolf_sim.analysis.intervals import Floats, Paired, holm
from werewolf_sim.engine.ruleset import Ruleset
from werewolf_sim.store.rows import Meta

COLUMNS = "factor level other side role pairs deals difference low high p p_holm distinct"
# A factor, one of its levels, and the level that it is compared with.
Contrast = tuple[str, str, str]


def levels_of(metas: Sequence[Meta]) -> dict[str, dict[str, str]]:
    """Each grid agent's level of each factor, as text."""
    tables = (item for meta in metas for item in meta.experiment.get("agents", {}).items())
    return {
        name: {factor: _as_text(level) for factor, level in keys["factors"].items()}
        for name, keys in tables
        if keys.get("factors")
    }


def _as_text(level: object) -> str:
    return f"{level:.12g}" if isinstance(level, float) else str(level)


class Factors:
    """Accumulates each main effect: in each deal, the mean gap over the other factors' levels."""

    def __init__(self, levels: Mapping[str, Mapping[str, str]]) -> None:
        order = list(dict.fromkeys(item for own in levels.values() for item in own.items()))
        factors = list(dict.fromkeys(factor for factor, _ in order))
        order.sort(key=lambda item: factors.index(item[0]))
        self._order = {item: index for index, item in enumerate(order)}
        # For two agents, the contrast that they show, and the sign of their gap in it.
        self._contrasts: dict[tuple[str, str], tuple[Contrast, int]] = {}
        for (one, ours), (other, theirs) in combinations(levels.items(), 2):
            differing = [factor for factor in ours if ours[factor] != theirs.get(factor)]
            if len(differing) == 1 and ours.keys() == theirs.keys():
                factor = differing[0]
                first, later = sorted(
                    (ours[factor], theirs[factor]), key=lambda x: self._order[factor, x]
                )
                sign = 1 if ours[factor] == later else -1
                self._contrasts[one, other] = (factor, later, first), sign
                self._contrasts[other, one] = (factor, later, first), -sign
        self._effects: dict[tuple[Contrast, str], Paired] = defaultdict(Paired)
        self._pairs: dict[tuple[Contrast, str], set[tuple[str, str]]] = defaultdict(set)

    def add(self, gaps: Mapping[Key, Floats]) -> None:
        """Each array has a pair's gap in each of the same deals, or NaN."""
        stacks: dict[tuple[Contrast, str], list[Floats]] = defaultdict(list)
        for (agent, other, scope), own in gaps.items():
            if found := self._contrasts.get((agent, other)):
                stacks[found[0], scope].append(found[1] * own)
                self._pairs[found[0], scope].add((agent, other))
        for key, stack in stacks.items():
            by_pair = np.array(stack)
            self._effects[key].add(np.nanmean(by_pair[:, ~np.isnan(by_pair).all(0)], axis=0))

    def table(self, by_role: bool, ruleset: Ruleset) -> pd.DataFrame:
        def position(key: tuple[Contrast, str]) -> tuple[Any, ...]:
            (factor, level, other), scope = key
            return (
                self._order[factor, other],
                self._order[factor, level],
                scope != "both",
                scope != "wolves",
            )

        keys = sorted(self._effects, key=position)
        effects = [self._effects[key] for key in keys]
        corrected = holm([effect.p_value() for effect in effects])
        rows = [
            (
                *(*key[0], *side_and_role(key[1], by_role, ruleset), len(self._pairs[key])),
                *(effect.deals, effect.mean, *effect.interval(), effect.p_value(), p, p < 0.05),
            )
            for key, effect, p in zip(keys, effects, corrected, strict=True)
        ]
        return pd.DataFrame(rows, columns=COLUMNS.split())
