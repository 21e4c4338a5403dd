"""A game as it was played: enough to read it without the rules, and to replay it with them."""

from msgspec import Struct

from werewolf_sim.engine.actions import Action
from werewolf_sim.engine.boards import Board
from werewolf_sim.engine.events import Event, GameOver, Introduced
from werewolf_sim.engine.names import names_in
from werewolf_sim.engine.ruleset import RULES_VERSION


class Decision(Struct, frozen=True, gc=False, array_like=True):
    """One answer. `after` is how many events had happened when it was asked for."""

    round: int
    seat: int
    question: str
    phase: str
    ballot: int
    turn: int
    after: int
    action: Action


class Transcript(Struct, frozen=True):
    """`rulings` are the draws that did not come from the seed. Decisions are numbered from 1.

    `roles` and `sides` are in seat order, and `rules_version` is that of the engine that played it.
    """

    board: Board
    seed: int
    roles: tuple[str, ...]
    rulings: dict[str, tuple[int, ...]]
    events: list[Event]
    decisions: list[Decision]
    sides: tuple[str, ...]
    rules_version: int = RULES_VERSION

    @property
    def winner(self) -> str | None:
        last = self.events[-1]
        return last.winner if isinstance(last, GameOver) else None

    @property
    def introduced(self) -> Introduced | None:
        return self.events[0] if isinstance(self.events[0], Introduced) else None

    @property
    def names(self) -> tuple[str, ...]:
        """The names that the players went by, if they had any."""
        return names_in(self.events)

    @property
    def personas(self) -> tuple[str, ...]:
        return self.introduced.personas if self.introduced else ()

    @property
    def rounds(self) -> int:
        return self.events[-1].round

    def decision_numbers(self) -> dict[tuple[int, int], int]:
        """Each decision's number, by its seat and which of that seat's moves it was."""
        moves = [0] * (len(self.roles) + 1)
        numbers = {}
        for number, decision in enumerate(self.decisions, 1):
            moves[decision.seat] += 1
            numbers[decision.seat, moves[decision.seat]] = number
        return numbers
