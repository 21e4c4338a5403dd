"""A network with one hidden layer, from a position's features to the wolves' chance."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from werewolf_sim.engine.transcript import Transcript
from werewolf_sim.studies.value.features import Features, positions_of

Floats = NDArray[np.float64]
WEIGHTS = Path(__file__).with_name("weights.npz")


class Network(NamedTuple):
    """The last row of `hidden` and the last item of `direct` are biases."""

    hidden: Floats
    output: Floats
    direct: Floats

    def log_odds(self, inputs: Floats) -> Floats:
        return np.asarray(np.tanh(inputs @ self.hidden) @ self.output + inputs @ self.direct)


def inputs_of(positions: Sequence[Features]) -> Floats:
    return np.array([[*position.values(), 1] for position in positions], float)


@cache
def fitted() -> Network:
    with np.load(WEIGHTS) as stored:
        return Network(*(stored[name].astype(float) for name in Network._fields))


def chances_in(game: Transcript) -> dict[int, float]:
    """The wolves' chance before each group of simultaneous decisions, by the index of its first."""
    positions = dict(positions_of(game))
    if not positions:
        return {}
    chances = 1 / (1 + np.exp(-fitted().log_odds(inputs_of(list(positions.values())))))
    return dict(zip(positions, chances.tolist(), strict=True))
