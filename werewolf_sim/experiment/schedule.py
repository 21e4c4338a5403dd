"""Who sits where in each game. A schedule is a pure function of the game's number."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from typing import Any, ClassVar, NamedTuple

from werewolf_sim.engine.boards import Board
from werewolf_sim.engine.draws import Draws, derive, shuffled
from werewolf_sim.engine.events import Introduced
from werewolf_sim.engine.game import GameState, new_game
from werewolf_sim.engine.names import introduction
from werewolf_sim.engine.night import scripted_victim
from werewolf_sim.experiment.spec import Experiment
from werewolf_sim.store import designs
from werewolf_sim.store.designs import lineup_key


class Fixture(NamedTuple):
    """One scheduled game: its deal, and the agent in each seat."""

    number: int
    deal: int
    seed: int  # It is the same for every game of a deal.
    board: Board
    roles: tuple[str, ...]
    lineup: tuple[str, ...]
    background: frozenset[str] = frozenset()

    def agent_seeds(self) -> list[int]:
        """A seed for each seat. It depends on the line-up, so a deal's games are independent.

        The background's seats use the same seeds in every game of a deal, so their luck cancels out
        of the comparison.
        """
        game, deal = derive(self.seed, "agents", *self.lineup), derive(self.seed, "background")
        return [
            derive(deal if agent in self.background else game, seat)
            for seat, agent in enumerate(self.lineup, 1)
        ]


class Identities(NamedTuple):
    """The names and personas that are handed out. If `tied`, each name keeps its own persona."""

    names: tuple[str, ...] = ()
    personas: tuple[str, ...] = ()
    tied: bool = False

    def of_deal(self, seed: int, seats: int) -> Introduced | None:
        """Draw a deal's names and personas, independently of the cards so that they reveal no role."""

        def drawn(items: Sequence[str], purpose: str) -> list[str]:
            order = sorted(range(len(items)), key=lambda index: derive(seed, purpose, index))
            return [items[index] for index in order[:seats]]

        personas = drawn(self.personas, "names" if self.tied else "personas")
        return introduction(drawn(self.names, "names"), personas)


@dataclass(frozen=True)
class Schedule:
    """The games of a run. Each deal is played on each board, once for each of `matchups`.

    A matchup lists the agents of one game, and a subclass's `lineup` gives them their seats.
    """

    design: ClassVar[designs.Design]
    boards: tuple[Board, ...]
    seed: int
    matchups: tuple[tuple[str, ...], ...]
    identities: Identities = field(default=Identities(), kw_only=True)

    @cached_property
    def slots(self) -> tuple[tuple[str, ...], ...]:
        """The agents in each game of a deal."""
        return self.matchups * len(self.boards)

    @property
    def per_deal(self) -> int:
        return len(self.slots)

    @property
    def background(self) -> frozenset[str]:
        """The agents that are held fixed while others are compared."""
        return frozenset()

    def fixture(self, number: int) -> Fixture:
        deal = (number - 1) // self.per_deal
        index, matchup = divmod((number - 1) % len(self.slots), len(self.matchups))
        seed, board = self.deal_seed(deal + 1), self.boards[index]
        roles = Draws(seed).deal(board.cards)
        lineup = self.lineup(deal, matchup, board, roles)
        return Fixture(number, deal + 1, seed, board, roles, lineup, self.background)

    def start(self, fixture: Fixture) -> GameState:
        introduced = self.identities.of_deal(fixture.seed, fixture.board.size)
        return GameState(fixture.board, fixture.roles, Draws(fixture.seed), introduced)

    def deal_seed(self, deal: int) -> int:
        return derive(self.seed, "deal", deal)

    def lineup(
        self, deal: int, matchup: int, board: Board, roles: Sequence[str]
    ) -> tuple[str, ...]:
        """Each seat's agent. `deal` and `matchup` count from 0."""
        raise NotImplementedError

    def identity(self) -> dict[str, Any]:
        """What must not change when the run is resumed."""
        names, personas, tied = self.identities
        optional = {"names": list(names), "personas": list(personas), "tied personas": tied}
        always = {"seed": self.seed, "matchups": [list(matchup) for matchup in self.matchups]}
        return always | {key: value for key, value in optional.items() if value}


class OneAgentASide(Schedule):
    """One agent plays all the wolves, and one all the other seats."""

    design = designs.SIDES

    def lineup(
        self, deal: int, matchup: int, board: Board, roles: Sequence[str]
    ) -> tuple[str, ...]:
        (wolves, good), team = self.matchups[matchup], board.ruleset.wolf_team
        return tuple([wolves if role in team else good for role in roles])


class Mixed(Schedule):
    """The agents share the table, and rotate until each has held every seat."""

    design = designs.MIXED

    def lineup(
        self, deal: int, matchup: int, board: Board, roles: Sequence[str]
    ) -> tuple[str, ...]:
        # The agents are shuffled too, or the same two would always hold neighbouring shares.
        names = shuffled(self.matchups[0], self.seed, "rotation", deal)
        indices = shuffled(range(len(roles)), self.seed, "shares", deal)
        return tuple([names[(index + matchup) % len(names)] for index in indices])


class Shuffled(Schedule):
    """Each agent holds a set number of seats, drawn anew for each game. No deal is played twice."""

    design = designs.SHUFFLED

    @property
    def per_deal(self) -> int:
        return 1

    def lineup(
        self, deal: int, matchup: int, board: Board, roles: Sequence[str]
    ) -> tuple[str, ...]:
        return tuple(shuffled(self.matchups[matchup], self.seed, "seats", deal))


class OneSeat(Schedule):
    """Each agent in turn takes one seat among copies of the background."""

    design = designs.SEAT

    @property
    def background(self) -> frozenset[str]:
        return frozenset(self.matchups[0][1:])

    def lineup(
        self, deal: int, matchup: int, board: Board, roles: Sequence[str]
    ) -> tuple[str, ...]:
        agent, background = self.matchups[matchup]
        role = self._role(deal, matchup, board)
        seats = self._seats_of(role, deal, board, roles)
        own = seats[derive(self.seed, "seat", deal) % len(seats)]
        return tuple([agent if index == own else background for index in range(len(roles))])

    def identity(self) -> dict[str, Any]:
        return super().identity() | {"background": self.matchups[0][1]}

    def _seats_of(self, role: str, deal: int, board: Board, roles: Sequence[str]) -> list[int]:
        return [index for index, dealt in enumerate(roles) if dealt == role]

    def _role(self, deal: int, matchup: int, board: Board) -> str:
        """Each card comes up once in as many deals as there are seats."""
        cycle, index = divmod(deal, board.size)
        return shuffled(board.cards, self.seed, "roles", cycle)[index]


class EachRole(OneSeat):
    """In every deal each agent takes each role once, and then the background plays alone."""

    def identity(self) -> dict[str, Any]:
        return super().identity() | {"each_role": True}

    def _seats_of(self, role: str, deal: int, board: Board, roles: Sequence[str]) -> list[int]:
        """The victim of a scripted first night never moves, so that seat would measure nothing."""
        seats = super()._seats_of(role, deal, board, roles)
        if role == "villager" and board.settings.opening == "scripted" and len(seats) > 1:
            seats.remove(scripted_victim(Draws(self.deal_seed(deal + 1)), roles) - 1)
        return seats

    def _role(self, deal: int, matchup: int, board: Board) -> str:
        return list(board.counts)[matchup % len(board.counts)]


@dataclass(frozen=True)
class ByRole(Schedule):
    """Each role goes to one of the agents that are listed for it, in every combination."""

    design = designs.ROLES
    choices: dict[str, list[str]]

    @cached_property
    def background(self) -> frozenset[str]:
        return frozenset(agents[0] for agents in self.choices.values() if len(agents) == 1)

    def lineup(
        self, deal: int, matchup: int, board: Board, roles: Sequence[str]
    ) -> tuple[str, ...]:
        agents = dict(zip(self.choices, self.matchups[matchup], strict=True))
        return tuple([agents[lineup_key(role, agents, board.ruleset)] for role in roles])

    def identity(self) -> dict[str, Any]:
        return super().identity() | {"lineup": self.choices}


@dataclass(frozen=True)
class OneGame(Schedule):
    """The one game of `werewolf play`: its seed is the game's own."""

    design = designs.ONE_GAME

    def deal_seed(self, deal: int) -> int:
        return self.seed

    def lineup(
        self, deal: int, matchup: int, board: Board, roles: Sequence[str]
    ) -> tuple[str, ...]:
        return self.matchups[0]


def identities_of(experiment: Experiment) -> Identities:
    if isinstance(names := experiment.names or (), Mapping):
        return Identities(tuple(names), tuple(names.values()), tied=True)
    return Identities(tuple(names), tuple(experiment.personas or ()))


def schedule_of(experiment: Experiment) -> Schedule:
    boards, seed, names = experiment.made_boards, experiment.seed, tuple(experiment.agents)
    identities = identities_of(experiment)
    if experiment.design == "mixed":
        return Mixed(boards, seed, (names,) * len(names), identities=identities)
    if seats := experiment.seats:
        matchup = tuple(name for name, count in seats.items() for _ in range(count))
        return Shuffled(boards, seed, (matchup,) * (experiment.tables or 1), identities=identities)
    if lineup := experiment.lineup:
        return ByRole(boards, seed, tuple(product(*lineup.values())), lineup, identities=identities)
    if background := experiment.background:
        matchups = tuple((name, background) for name in names if name != background)
        if not experiment.each_role:
            return OneSeat(boards, seed, matchups, identities=identities)
        by_role = [matchup for matchup in matchups for _ in boards[0].counts]
        return EachRole(boards, seed, (*by_role, (background, background)), identities=identities)
    # A grid's agents meet only agents outside a grid, so the cost is linear in the grid's size.
    pairs = [
        (a, b)
        for a, b in product(names, names)
        if (experiment.self_play or a != b)
        and not (experiment.agents[a].factors and experiment.agents[b].factors)
    ]
    return OneAgentASide(boards, seed, tuple(experiment.matchups or pairs), identities=identities)


def one_game(
    board: Board,
    seed: int,
    wolves: str,
    good: str,
    seats: Mapping[int, str],
    identities: Identities,
) -> OneGame:
    roles = new_game(board, seed).roles
    seating = tuple(
        seats.get(seat, wolves if role in board.ruleset.wolf_team else good)
        for seat, role in enumerate(roles, 1)
    )
    return OneGame((board,), seed, (seating,), identities=identities)
