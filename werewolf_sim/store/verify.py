"""Checking that a store is whole, and that its games are what today's engine makes of them."""

from collections.abc import Callable, Iterator
from functools import partial

import msgspec
from msgspec import structs

from werewolf_sim.base.errors import InputError
from werewolf_sim.engine.game import transcript_of
from werewolf_sim.engine.replay import ReplayError, playable, retrace
from werewolf_sim.engine.transcript import Transcript
from werewolf_sim.store.reader import Reader
from werewolf_sim.store.rows import AnswerRow, CallRow, GameRow, PersonRow, pack_game


def faults_of(run: Reader) -> Iterator[str]:
    """A line for each fault."""
    if faults := run.faults_of_the_file():
        yield from faults
        return
    checks: dict[str, Callable[[], object]] = {
        "Memories": lambda: [len(msgspec.json.decode(m.content)) for m in run.memories()],
        "People": lambda: _check_answers(run.people(), PersonRow, "answers"),
        "Answers": lambda: _check_answers(run.answers(), AnswerRow, "answer"),
        "Sources": lambda: msgspec.convert(run.sources(), dict[str, str]),
    }
    for name, check in checks.items():
        yield from _fault(name, check)
    for row in run.games():
        yield from _fault(f"Game {row.game}", partial(_check_game, run, row))
    for row in run.games_under_way():
        yield from _fault(f"Unfinished game {row.game}", partial(_check_so_far, run, row.game))
    for game in run.games_with_calls():
        yield from _fault(f"The calls of game {game}", partial(_check_calls, run, game))


def _fault(where: str, check: Callable[[], object]) -> Iterator[str]:
    try:
        check()
    except InputError as error:
        yield f"{where}: {error}"
    except Exception as error:  # Damaged data can fail in any way.
        yield f"{where}: it cannot be read ({type(error).__name__}: {str(error)[:200]})."


def _check_game(run: Reader, row: GameRow) -> None:
    """Raises an InputError that names the first difference, in its events or in its summary."""
    msgspec.convert(tuple(row), GameRow)
    stored, lineup = run.transcript(row.game), [seat.agent for seat in row.seat_list()]
    *_, (game, _) = retrace(structs.replace(stored, board=playable(stored.board, run.ruleset)))
    if transcript_of(game).sides != stored.sides:
        raise ReplayError("its seats' sides do not match its events.")
    if len(lineup) != len(stored.roles) or not run.meta.agents.keys() >= set(lineup):
        raise ReplayError("its summary's seats do not match its transcript and the run's agents.")
    rebuilt = pack_game(row.game, row.deal, row.deal_key, lineup, stored, row.label)
    for field, old, new in zip(row._fields, row, rebuilt.row, strict=True):
        if old != new:
            raise ReplayError(f"its summary's {field} does not match its transcript.")
    run.talk(row.game)
    if not run.meta.design.is_fork:  # A fork's first moves were made in another run.
        _check_that_moves_have_calls(run, row.game, stored, lineup)


def _check_that_moves_have_calls(
    run: Reader, game: int, stored: Transcript, lineup: list[str]
) -> None:
    models = {s for s, name in enumerate(lineup, 1) if run.meta.agents[name].get("type") == "llm"}
    if not models:
        return
    called = {(call.seat, call.move) for call in run.calls(game)}
    for (seat, move), number in stored.decision_numbers().items():
        if seat in models and (seat, move) not in called:
            raise InputError(f"the model's call for decision {number} is missing.")


def _check_so_far(run: Reader, game: int) -> None:
    row, stored = run.game_so_far(game)
    if [seat.role for seat in row.seat_list()] != list(stored.roles):
        raise InputError("its summary's seats do not match its transcript.")


def _check_calls(run: Reader, game: int) -> None:
    for exchange in run.exchanges(game):
        row = msgspec.convert(tuple(exchange.row), CallRow)
        if not run.meta.design.is_open_ended and row.agent not in run.meta.agents:
            raise InputError(f"call {row.call} is of no agent of this run.")


def _check_answers(rows: Iterator[object], kind: type[object], column: str) -> None:
    for row in rows:
        msgspec.json.decode(getattr(msgspec.convert(row, kind), column) or "null")
