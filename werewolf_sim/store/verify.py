"""Checking that a stored game is what today's engine makes of its decisions."""

from collections.abc import Iterator
from itertools import zip_longest

from werewolf_sim.engine.events import Event
from werewolf_sim.engine.game import Game, replay
from werewolf_sim.engine.transcript import Decision, Transcript
from werewolf_sim.errors import IllegalActionError, InputError
from werewolf_sim.store.rows import GameRow, pack_game


def retrace(transcript: Transcript, number: int) -> Iterator[tuple[Game, Decision]]:
    """Each decision of stored game `number`, with the game as it stood just before it."""
    game = replay(transcript)
    for decision in transcript.decisions:
        yield game, decision
        try:
            game.act(decision.seat, decision.action)
        except IllegalActionError as error:
            raise InputError(f"Game {number} no longer replays: {error}") from None


def first_difference(row: GameRow, transcript: Transcript) -> str | None:
    game, stuck = replay(transcript), None
    for number, decision in enumerate(transcript.decisions, 1):
        try:
            game.act(decision.seat, decision.action)
        except IllegalActionError as error:
            stuck = f"decision {number} cannot be played: {error}"
            break

    replayed = [event for event in game.events if event.round <= transcript.rounds]
    stored = transcript.events[: len(replayed)] if stuck else transcript.events
    for number, (old, new) in enumerate(zip_longest(stored, replayed), 1):
        if old != new:
            return f"event {number} differs: stored {_shown(old)}, replayed {_shown(new)}"
    lineup = [seat.agent for seat in row.seat_list()]
    if stuck or len(lineup) != len(transcript.roles):
        return stuck or "its summary has another number of seats than its transcript"
    rebuilt = pack_game(row.game, row.deal, row.unit, lineup, transcript, row.label).row
    for field, old, new in zip(row._fields, row, rebuilt, strict=True):
        if old != new:
            return f"its summary's {field} does not match its transcript"
    return None


def _shown(event: Event | None) -> str:
    return "nothing" if event is None else repr(event.to_dict())[:300]
