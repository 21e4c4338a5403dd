"""The people at a hosted table, and what they answered after each game."""

from collections.abc import Iterator
from typing import Any

import msgspec

from werewolf_sim.store.reader import Reader


class _Debriefing(msgspec.Struct):
    models: list[int] | None = None
    answers: dict[str, str] = {}


def people_rows(run: Reader) -> Iterator[dict[str, Any]]:
    for own in run.people():
        if run.has_game(own.game):
            game = run.game(own.game)
            said = msgspec.json.decode(own.answers or "{}", type=_Debriefing)
            seat = game.seat_list()[own.seat - 1]
            who = {"game": own.game, "seat": own.seat, "role": seat.role, "agent": seat.agent}
            result = {"person": own.person, "won": seat.side == game.winner}
            yield who | result | {"named_as_models": said.models, "answers": said.answers}
