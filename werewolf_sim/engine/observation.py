"""All that one seat may know."""

from typing import Any

import msgspec
from msgspec import Struct

from werewolf_sim.base.plain import plain
from werewolf_sim.engine import events as ev
from werewolf_sim.engine.actions import Action
from werewolf_sim.engine.boards import Board
from werewolf_sim.engine.names import names_in
from werewolf_sim.engine.questions import Question


class Observation(Struct, frozen=True, gc=False):
    """The events that a seat has seen, what follows from them, and its present question.

    `question` is None, and `legal_actions` is empty, while the seat is not being asked.
    """

    seat: int
    role: str
    board: Board
    round: int
    phase: str
    alive: tuple[int, ...]
    sheriff: int | None
    events: tuple[ev.Event, ...]
    question: Question | None
    legal_actions: tuple[Action, ...]

    @property
    def is_wolf(self) -> bool:
        return self.role in self.board.ruleset.wolves

    @property
    def pack(self) -> tuple[int, ...]:
        """For a wolf, the seats of all the wolves, dead ones too. Empty for the others."""
        return self._seen("pack")[0].seats if self.is_wolf else ()

    @property
    def lover(self) -> int | None:
        """The seat that this one is in love with."""
        pairs = self._seen("lovers")
        return next((seat for pair in pairs for seat in pair.seats if seat != self.seat), None)

    @property
    def checks(self) -> dict[int, str]:
        """The seer's own results by seat: "wolf" or "good", or a role if he learns roles."""
        return {check.target: check.verdict for check in self._seen("check")}

    @property
    def potions(self) -> tuple[str, ...]:
        """The witch's unused "antidote" and "poison"."""
        potions = (("antidote", "save"), ("poison", "poison")) if self.role == "witch" else ()
        return tuple(potion for potion, use in potions if not self._seen(use))

    @property
    def names(self) -> tuple[str, ...]:
        """Each seat's name, in seat order. It is empty where players go by their numbers alone."""
        return names_in(self.events)

    @property
    def personas(self) -> tuple[str, ...]:
        """Who each seat is said to be, in seat order, if the table has been told."""
        return next((each.personas for each in self._seen("names")), ())

    @property
    def speeches(self) -> list[ev.Speech]:
        """The speeches that this seat has heard, silent turns aside."""
        return [event for event in self.events if type(event) is ev.Speech and not event.silent]

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON values."""
        fields = msgspec.structs.asdict(self) | {
            "board": {key: getattr(self.board, key) for key in ("name", "cards", "settings")},
            "events": [event.to_dict() for event in self.events],
        }
        values: dict[str, Any] = plain(fields)
        if self.question:
            del values["question"]["legal_actions"]
        return values

    def _seen(self, kind: str) -> list[Any]:
        wanted = self.board.ruleset.events[kind]
        return [event for event in self.events if type(event) is wanted]
