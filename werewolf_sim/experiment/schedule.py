"""Who sits where in each game. A schedule is a pure function of the game's number."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any, ClassVar, NamedTuple

from werewolf_sim.engine.boards import Board
from werewolf_sim.engine.draws import Draws, derive, shuffled
from werewolf_sim.engine.game import Game, dealt_game
from werewolf_sim.experiment.file import Experiment


class Fixture(NamedTuple):
    """One scheduled game: its deal, and the agent in each seat."""

    number: int
    deal: int
    seed: int  # It is the same for every game of a deal.
    roles: tuple[str, ...]
    lineup: tuple[str, ...]
    background: str | None = None

    def agent_seeds(self) -> list[int]:
        """One for each seat. The line-up is in it, so two copies of an agent play independently.

        A background has the same seeds in all of a deal's games. Much of its luck then
        cancels out of a comparison, which needs fewer games.
        """
        game, deal = derive(self.seed, "agents", *self.lineup), derive(self.seed, "background")
        return [
            derive(deal if agent == self.background else game, seat)
            for seat, agent in enumerate(self.lineup, 1)
        ]


@dataclass(frozen=True)
class Schedule:
    """Each deal is played once for each of `slots`, which name the agents in that game."""

    design: ClassVar[str]
    board: Board
    seed: int
    slots: tuple[tuple[str, ...], ...]

    def fixture(self, number: int) -> Fixture:
        deal, slot = divmod(number - 1, len(self.slots))
        seed = self.deal_seed(deal + 1)
        roles = Draws(seed).deal(self.board.cards)
        return Fixture(number, deal + 1, seed, roles, self.lineup(deal, slot, roles))

    def start(self, fixture: Fixture) -> Game:
        return dealt_game(self.board, fixture.roles, Draws(fixture.seed))

    def deal_seed(self, deal: int) -> int:
        return derive(self.seed, "deal", deal)

    def lineup(self, deal: int, slot: int, roles: tuple[str, ...]) -> tuple[str, ...]:
        """Each seat's agent. `deal` and `slot` count from 0."""
        raise NotImplementedError

    def identity(self) -> dict[str, Any]:
        """What must not change when the run is resumed."""
        return {"seed": self.seed, "matchups": [list(slot) for slot in self.slots]}


class OneAgentASide(Schedule):
    """One agent plays all the wolves, and one all the other seats."""

    design = "sides"

    def lineup(self, deal: int, slot: int, roles: tuple[str, ...]) -> tuple[str, ...]:
        (wolves, good), team = self.slots[slot], self.board.ruleset.wolf_team
        return tuple([wolves if role in team else good for role in roles])


class Mixed(Schedule):
    """The agents share the table, and rotate until each has held every seat."""

    design = "mixed"

    def lineup(self, deal: int, slot: int, roles: tuple[str, ...]) -> tuple[str, ...]:
        # The agents are shuffled too, or the same two would always hold neighbouring shares.
        names = shuffled(self.slots[0], self.seed, "rotation", deal)
        places = shuffled(range(len(roles)), self.seed, "shares", deal)
        return tuple([names[(place + slot) % len(names)] for place in places])


class OneSeat(Schedule):
    """Each agent in turn takes one seat among copies of the background."""

    design = "seat"

    def fixture(self, number: int) -> Fixture:
        return super().fixture(number)._replace(background=self.slots[0][1])

    def lineup(self, deal: int, slot: int, roles: tuple[str, ...]) -> tuple[str, ...]:
        agent, background = self.slots[slot]
        cycle, place = divmod(deal, len(roles))
        role = shuffled(self.board.cards, self.seed, "roles", cycle)[place]
        seats = [index for index, dealt in enumerate(roles) if dealt == role]
        own = seats[derive(self.seed, "seat", deal) % len(seats)]
        return tuple([agent if index == own else background for index in range(len(roles))])

    def identity(self) -> dict[str, Any]:
        return super().identity() | {"background": self.slots[0][1]}


@dataclass(frozen=True)
class OneTable(Schedule):
    """The one game of `werewolf play`: its seed is the game's own."""

    design = "table"
    seating: tuple[str, ...]

    def deal_seed(self, deal: int) -> int:
        return self.seed

    def lineup(self, deal: int, slot: int, roles: tuple[str, ...]) -> tuple[str, ...]:
        return self.seating


def schedule_of(experiment: Experiment) -> Schedule:
    board, seed, names = experiment.made_board, experiment.seed, tuple(experiment.agents)
    if experiment.design == "mixed":
        return Mixed(board, seed, (names,) * len(names))
    if background := experiment.background:
        return OneSeat(board, seed, tuple((n, background) for n in names if n != background))
    pairs = [(a, b) for a, b in product(names, names) if experiment.self_play or a != b]
    return OneAgentASide(board, seed, tuple(experiment.matchups or pairs))


def one_table(
    board: Board, seed: int, wolves: str, good: str, seats: Mapping[int, str]
) -> OneTable:
    roles = Game(board, seed).roles
    seating = tuple(
        seats.get(seat, wolves if role in board.ruleset.wolf_team else good)
        for seat, role in enumerate(roles, 1)
    )
    return OneTable(board, seed, (seating,), seating)
