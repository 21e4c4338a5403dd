"""A game as it was played: enough to read it without the rules, and to replay it with them."""

from msgspec import Struct

from werewolf_sim.engine import winning
from werewolf_sim.engine.actions import Action
from werewolf_sim.engine.boards import Board
from werewolf_sim.engine.events import Event, GameOver, LoversMet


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
    """`rulings` are the draws that a record overruled. Decisions are numbered from 1."""

    board: Board
    seed: int
    roles: tuple[str, ...]
    rulings: dict[str, tuple[int, ...]]
    events: list[Event]
    decisions: list[Decision]

    @property
    def winner(self) -> str | None:
        last = self.events[-1]
        return last.winner if isinstance(last, GameOver) else None

    @property
    def rounds(self) -> int:
        return self.events[-1].round

    @property
    def sides(self) -> list[str]:
        if "cupid" not in self.roles:
            return winning.sides(self.roles)
        lovers = next((e.seats for e in self.events if isinstance(e, LoversMet)), ())
        return winning.sides(self.roles, lovers)

    def decision_numbers(self) -> dict[tuple[int, int], int]:
        """Each decision's number, by its seat and which of that seat's moves it was."""
        moves = [0] * (len(self.roles) + 1)
        numbers = {}
        for number, decision in enumerate(self.decisions, 1):
            moves[decision.seat] += 1
            numbers[decision.seat, moves[decision.seat]] = number
        return numbers
