"""The `bayes` agent."""

from collections.abc import Container, Mapping, Sequence
from random import Random
from typing import cast

from msgspec import structs

from werewolf_sim.agents.bots.evidence import Clue, impostor_clues, private_clues, report_clue
from werewolf_sim.agents.bots.good_strategy import GoodStrategy
from werewolf_sim.agents.bots.memory import Memory
from werewolf_sim.agents.bots.notes import KnownSides
from werewolf_sim.agents.bots.posterior import Posterior, Weights, blank_posterior, fitted_weights
from werewolf_sim.agents.bots.strategy import Strategy, strategy_for
from werewolf_sim.agents.bots.suspicion import Assessment, assessment_of
from werewolf_sim.agents.bots.wolf_strategy import PossessedStrategy, WolfStrategy
from werewolf_sim.agents.heuristic import HeuristicAgent
from werewolf_sim.engine.actions import Action, Belief
from werewolf_sim.engine.observation import Observation

BELIEVES_BELOW = 0.55  # A claimed seer is believed if his chance of being a wolf is lower.


class BayesAgent(HeuristicAgent):
    """Plays the `heuristic` agent's strategy, with a posterior over who the wolves are.

    As a good player it states its beliefs with each vote. As a wolf it tracks a spectator's
    posterior. It invents the check that draws the least suspicion to the pack, kills whom the table
    trusts, and sometimes votes with the true seer to be trusted later.
    """

    _version = 3

    @property
    def _weights(self) -> Weights:
        return fitted_weights()

    def _new_strategy(self, first: Observation) -> Strategy:
        side = strategy_for(first, _Good, _Wolf, _Possessed)
        return side(
            Memory(first, blank_posterior(first.board, self._weights)),
            first.role,
            self.rng,
            self.language,
        )


def wolf_chances(observation: Observation, spectator: bool = False) -> dict[int, float]:
    """Each seat's chance of being a wolf as `bayes` sees it, from that seat or as a spectator."""
    memory = Memory(observation, blank_posterior(observation.board, fitted_weights()))
    notes = cast(Posterior, memory.notes)
    if spectator:
        chances = notes.chances({})
    elif memory.pack:
        chances = [float(seat in memory.pack) for seat in range(observation.board.size + 1)]
    else:
        clues = [*private_clues(memory), *impostor_clues(notes, observation.seat, observation.role)]
        chances = notes.chances(memory.known, clues)
    return {seat: chances[seat] for seat in notes.seats}


class _ByPosterior(Strategy):
    """Assesses the table with the posterior, in place of the `heuristic` agent's rules."""

    notes: Posterior
    gods_worth = 0.15  # How much worse a god is to lose than a villager.

    def assess(self, known: KnownSides) -> Assessment:
        notes = self.notes
        clues = [*private_clues(self.memory), *impostor_clues(notes, self.seat, self.role)]
        chances = self.posterior(known, clues)
        seers = [seat for seat in notes.claimed_seers if chances[seat] < BELIEVES_BELOW]
        gains = chances.copy()
        for seat, role in notes.god_claims.items():
            gains[seat] -= self.gods_worth * (1 - chances[seat]) * (role != "seer")
        return assessment_of(
            notes, chances, gains, min(seers, key=chances.__getitem__, default=None)
        )

    def posterior(self, known: KnownSides, clues: Sequence[Clue] = ()) -> list[float]:
        return self.notes.chances(known, clues)


class _Good(_ByPosterior, GoodStrategy):
    herding = 0.08
    claims_unasked = 0.1
    saves_a_stranger = 0.05
    gives_way_within = 0.6
    stands = 0.1
    says_villager = 0.8

    def sure_of(self) -> KnownSides:
        return self.memory.known

    def vote(self) -> Action:
        chances = self.suspicion()
        beliefs = tuple(
            [Belief(s, round(chances[s], 3)) for s in self.view.alive if s != self.seat]
        )
        return structs.replace(super().vote(), beliefs=beliefs)


class _Possessed(_ByPosterior, PossessedStrategy):
    def table_suspicion(self) -> list[float]:
        return self.posterior({self.seat: False})


class _Wolf(_ByPosterior, WolfStrategy):
    herding = 1.0  # The calls show what this table thinks, which the posterior can only guess.
    pack_claims_seer = 1.0
    claims_a_god_unasked = 0.4
    backs_the_pack = 0.0
    sides_with_the_seer = 0.3
    spares_suspects = 1.8
    spares_the_seer = 3.0
    haste = 12.0  # The worth of killing the last god or the last villager.
    explodes_when_doomed = 0.2
    stands = 0.08
    gives_way_within = 0.6
    worth: Mapping[str, float] = {"seer": 1.5, "witch": 1.7, "guard": 0.9, "hunter": 0.45}
    frames_a_villager = 0.12
    spares_a_teammate = 0.25
    pack_weight = 0.7  # The cost to a wolf of suspicion of a teammate, where that of himself is 1.

    def __init__(self, memory: Memory, role: str, rng: Random, language: str) -> None:
        super().__init__(memory, role, rng, language)
        self._backs_true_seer = rng.random() < self.sides_with_the_seer and not self.loyal

    def sure_of(self) -> KnownSides:
        """Perhaps back the true seer, whose backers will be trusted once he is proven."""
        known, notes = self.secrets(), self.notes
        if self._backs_true_seer and self.role != "seer" and not self.can_carry_the_vote():
            for seer in notes.claimed_seers:
                if seer not in self.pack and not notes.first_reports.get(seer, {}).get(self.seat):
                    known[seer] = False
        return known

    def best_suspect(
        self, assessment: Assessment, known: KnownSides, seats: Container[int]
    ) -> int | None:
        """Spare a teammate whom no seer has named: that costs me nothing."""
        notes, gains = self.notes, assessment.gains.copy()
        for wolf in self.memory.pack:
            if wolf not in notes.accused and notes.god_claims.get(wolf) != "seer":
                gains[wolf] -= self.spares_a_teammate
        return super().best_suspect(
            assessment_of(notes, assessment.chances, gains, None), known, seats
        )

    def table_suspicion(self) -> list[float]:
        return self.posterior({})

    def worth_of(self, good: list[int]) -> dict[int, float]:
        """Aim at the gods or the villagers, whichever are likely to be fewer, hidden gods included."""
        notes, claims = self.notes, self.notes.god_claims
        if notes.board.settings.win != "side":
            return super().worth_of(good)
        everyone = [seat for seat in notes.seats if seat not in self.pack]
        silent = [seat for seat in everyone if not notes.claim_of(seat) and seat not in claims]
        cards = sum(card in notes.ruleset.gods for card in notes.board.cards)
        hidden = max(0, cards - len(claims.keys() - self.pack))
        chance = min(1, hidden / max(1, len(silent)))
        is_god = {seat: 1 if seat in claims else chance * (seat in silent) for seat in good}
        gods = sum(is_god.values())
        per_god, per_villager = (self.haste / max(1, left) for left in (gods, len(good) - gods))
        return {
            seat: god * (per_god + self.worth.get(claims.get(seat, ""), 1))
            + (1 - god) * per_villager
            for seat, god in is_god.items()
        }

    def invent_check(self) -> tuple[int, bool] | None:
        """The lie after which the table would suspect me, and then the pack, the least."""
        notes, seats = self.notes, self.checkable_seats()
        lies = [(seat, False) for seat in seats]
        if self.may_accuse():
            # A player who has spoken without claiming to be a god cannot refute me.
            safe = [
                s
                for s in seats
                if s in notes.heard and s not in (*self.memory.pack, *notes.god_claims)
            ]
            if safe and self.rng.random() < self.frames_a_villager:
                lies = [(seat, True) for seat in safe]
            else:
                lies += [(seat, True) for seat in seats]
        best = self.pick_best(
            {n: -self._suspicion_after(report_clue(self.seat, *lie)) for n, lie in enumerate(lies)}
        )
        return None if best is None else lies[best]

    def _suspicion_after(self, lie: Clue) -> float:
        chances = self.posterior({}, [lie])
        living = [chances[wolf] for wolf in self.memory.pack if wolf in self.view.alive]
        return chances[self.seat] + self.pack_weight * sum(living)
