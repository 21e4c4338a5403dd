"""A posterior over which seats hold the wolves.

A set of wolves that contradicts a known fact has no weight. Any other has the weight exp(x'Qx),
where x marks the set's seats. Each clue adds three fitted numbers to Q: one for each of its two
seats, and one for the pair. The exponent x'Qx is called the set's energy.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, lru_cache
from itertools import combinations
from math import comb
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from werewolf_sim.agents.bots.evidence import Clue, Evidence, standing_clues
from werewolf_sim.agents.bots.notes import Conclusions, Notes
from werewolf_sim.engine import events as ev
from werewolf_sim.engine.boards import Board

Floats = NDArray[np.float64]
Weights = frozenset[tuple[str, tuple[float, ...]]]  # Each clue's name, with its three numbers.

ENUMERATED_SETS = 2000
_CHAINS, _STEPS = 256, 120
_IMPOSSIBLE = -1e4


@cache
def fitted_weights() -> Weights:
    fitted = json.loads(Path(__file__).with_suffix(".json").read_text("utf-8"))
    return frozenset((name, tuple(numbers)) for name, numbers in fitted.items())


@cache
def wolf_sets(seats: int, wolves: int) -> Floats:
    """A row for each set and a column for each seat. Column 0 is no seat, and is never marked."""
    chosen = list(combinations(range(1, seats + 1), wolves))
    sets = np.zeros((len(chosen), seats + 1))
    np.put_along_axis(sets, np.array(chosen), 1, axis=1)
    return sets


def ruled_out(notes: Notes, sets: Floats) -> NDArray[np.bool_]:
    """The sets under which the game would be over, or the shots could not have been fired."""
    board, out = notes.board, np.zeros(len(sets), bool)
    rules, gods, sides = board.settings, notes.ruleset.gods, notes.ruleset.sides
    lovers = "cupid" in board.cards
    cupid_may_be_third = lovers and rules.cupid_side != "good"
    if cupid_may_be_third or any(sides[card] not in ("good", "wolves") for card in board.cards):
        return out  # While a third side lives, the game goes on whoever else is dead.
    two_groups = (
        rules.win == "side" and "villager" in board.cards and not gods.isdisjoint(board.cards)
    )
    # The wolves may have held a majority after an earlier wave, so that rule checks every wave.
    # Every other way to end the game would still hold now.
    waves = notes.dead_after_each_wave
    for dead in waves[-1:] if lovers or rules.wolf_majority == "off" else waves:
        alive = len(notes.seats) - len(dead)
        wolves = notes.wolves - sets[:, dead].sum(axis=1)
        most = alive - 1
        # The wolves cannot win while mixed lovers live, or while the last hunter takes aim.
        if not (lovers or rules.last_hunter_shoots):
            by_majority = {"parity": (alive - 1) // 2, "outnumber": alive // 2}
            most = min(most - two_groups, by_majority.get(rules.wolf_majority, most))
        out |= (wolves < 1) | (wolves > most)
    # One of two shooters is the hunter, and the other the wolf king.
    shooters = [proof for proof in notes.proofs if proof.how == "shot" and len(proof.roles) == 2]
    if len(shooters) == 2 and shooters[0].wolf is None:
        out |= sets[:, [proof.seat for proof in shooters]].sum(axis=1) != 1
    return out


class Posterior(Notes):
    """Notes that also add up the weight of each clue as it arrives."""

    def __init__(self, board: Board, weights: Weights) -> None:
        super().__init__(board)
        self._weights = dict(weights)
        self._evidence = Evidence(self)
        self._size = board.size + 1
        self._coefficients = [0.0] * self._size**2  # Q, flattened.
        self._public_energy: Floats | None = None  # Each set's, cached until the next event.
        self._constraints: tuple[object, Floats] | None = None

    def copy(self) -> Self:
        twin = super().copy()
        twin._evidence, twin._coefficients = (
            self._evidence.following(twin),
            self._coefficients.copy(),
        )
        return twin

    def take_in(self, event: ev.Event) -> None:
        clues = list(self._evidence.clues_in(event))
        self._add(self._coefficients, clues)
        revision = self.revision
        super().take_in(event)
        self.revision += bool(clues) or type(event) is ev.Speech
        if self.revision != revision:
            self._public_energy, self.conclusions = None, Conclusions()

    def chances(self, known: Mapping[int, bool], more: Sequence[Clue] = ()) -> list[float]:
        """Each seat's chance of being a wolf, indexed by seat, given `known` and `more` clues."""
        key = (*known.items(), *more)
        if key not in self.conclusions:
            self.conclusions[key] = self._chances(known, more)
        chances: list[float] = self.conclusions[key]
        return chances

    def _chances(self, known: Mapping[int, bool], more: Sequence[Clue]) -> list[float]:
        if len(self.shown) == len(self.seats):
            return [0.0, *(float(self.shown[seat]) for seat in self.seats)]
        if comb(len(self.seats), self.wolves) > ENUMERATED_SETS:
            return self._sampled({**known, **self.shown}, more)
        sets = wolf_sets(len(self.seats), self.wolves)
        if self._public_energy is None:
            coefficients = self._matrix(standing_clues(self))
            self._public_energy = _energy(sets, coefficients) + self._constraint_energy(sets)
        energy = self._public_energy
        for name, seat, other, share in more:
            if weights := self._weights.get(name):
                one, two = share * sets[:, seat], sets[:, other]
                energy = energy + weights[0] * one + (share * weights[1] + weights[2] * one) * two
        if known:
            energy = energy + _penalties(len(self.seats), self.wolves, tuple(known.items()))
        weight = np.exp(np.maximum(energy - energy.max(), -700))
        totals = weight @ sets
        chances: list[float] = (totals * (self.wolves / totals.sum())).round(6).tolist()
        return chances

    def _constraint_energy(self, sets: Floats) -> Floats:
        """The penalty of each set that public facts rule out, cached until those facts change."""
        state = (len(self.dead), len(self.shown), len(self.proofs))
        if self._constraints is None or self._constraints[0] != state:
            # Public facts outrank a reader's own, which for a bluffing wolf may be false.
            mismatches = _mismatches(sets, self.shown) + ruled_out(self, sets)
            self._constraints = (state, 30 * _IMPOSSIBLE * mismatches)
        return self._constraints[1]

    def _sampled(self, known: Mapping[int, bool], more: Sequence[Clue]) -> list[float]:
        """Estimate the chances with Metropolis chains that swap a wolf and a good seat.

        It is for boards with too many sets to list. The chains are annealed, so that they reach
        every mode.
        """
        coefficients = self._matrix([*standing_clues(self), *more])
        free = np.array([seat for seat in self.seats if seat not in known])
        hidden = self.wolves - sum(known.values())
        sets = np.zeros((_CHAINS, self._size))
        sets[:, [seat for seat, wolf in known.items() if wolf]] = 1
        if not 0 < hidden < len(free):
            sets[:, free.astype(int)] = hidden > 0
            return [float(chance) for chance in sets[0]]

        rng, chains = np.random.RandomState(0), np.arange(_CHAINS)
        indices = free[rng.random((_CHAINS, len(free))).argsort(axis=1)]  # The wolves come first.
        np.put_along_axis(sets, indices[:, :hidden], 1, axis=1)
        energy, total = np.full(_CHAINS, -np.inf), np.zeros(self._size)
        for step in range(_STEPS):
            wolf, good = rng.randint(hidden, size=_CHAINS), rng.randint(hidden, len(free), _CHAINS)
            moved = sets.copy()
            moved[chains, indices[chains, wolf]], moved[chains, indices[chains, good]] = 0, 1
            new = _energy(moved, coefficients) + _IMPOSSIBLE * ruled_out(self, moved)
            cooled = min(1, (step + 1) / (_STEPS / 2))
            take = np.log(rng.random(_CHAINS)) < (new - energy) * cooled
            sets[take], energy[take] = moved[take], new[take]
            rows, wolf, good = chains[take], wolf[take], good[take]
            indices[rows, wolf], indices[rows, good] = indices[rows, good], indices[rows, wolf]
            if step >= _STEPS * 2 // 3:
                total += sets[energy > energy.max() + _IMPOSSIBLE / 2].mean(axis=0)
        chances: list[float] = (total / (_STEPS - _STEPS * 2 // 3)).round(6).tolist()
        return chances

    def _matrix(self, clues: Iterable[Clue]) -> Floats:
        coefficients = self._coefficients.copy()
        self._add(coefficients, clues)
        return np.array(coefficients).reshape(self._size, self._size)

    def _add(self, coefficients: list[float], clues: Iterable[Clue]) -> None:
        size = self._size
        for name, seat, other, share in clues:
            if weights := self._weights.get(name):
                coefficients[seat * size + seat] += share * weights[0]
                coefficients[other * size + other] += share * weights[1]
                coefficients[seat * size + other] += share * weights[2]


@lru_cache(maxsize=64)
def blank_posterior(board: Board, weights: Weights) -> Posterior:
    return Posterior(board, weights)


def _energy(sets: Floats, coefficients: Floats) -> Floats:
    energy: Floats = np.einsum("ij,ij->i", sets @ coefficients, sets)
    return energy


@lru_cache(maxsize=1024)
def _penalties(seats: int, wolves: int, known: tuple[tuple[int, bool], ...]) -> Floats:
    return _IMPOSSIBLE * _mismatches(wolf_sets(seats, wolves), dict(known))


def _mismatches(sets: Floats, known: Mapping[int, bool]) -> Floats:
    """How many of the known seats each set gets wrong."""
    signs = np.zeros(sets.shape[1])
    for seat, wolf in known.items():
        signs[seat] = -1 if wolf else 1
    return sets @ signs + sum(known.values())
