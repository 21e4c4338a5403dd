"""A run as flat tables, streamed a game at a time."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import msgspec

from werewolf_sim.engine import events as ev
from werewolf_sim.engine.transcript import Transcript
from werewolf_sim.hearing.speeches import heard_in
from werewolf_sim.records.export import to_record
from werewolf_sim.store.counts import FIELDS
from werewolf_sim.store.reader import Reader
from werewolf_sim.store.rows import CallRow, GameRow

Row = dict[str, Any]


class FlatTable(NamedTuple):
    """`columns` is "name:type" words. A json column holds lists or objects."""

    columns: str
    rows: Callable[[Reader], Iterator[Row]]

    @property
    def types(self) -> dict[str, str]:
        return dict(column.split(":") for column in self.columns.split())


def _plain(value: object) -> Any:
    return msgspec.json.decode(msgspec.json.encode(value))


def _games(run: Reader) -> Iterator[Row]:
    for row in run.games():
        seats = row.seat_list()
        agents = {side: {s.agent for s in seats if s.side == side} for side in ("wolves", "good")}
        yield {
            "game": row.game,
            "deal": row.deal,
            "winner": row.winner,
            "rounds": row.rounds,
            **{side: names.pop() if len(names) == 1 else None for side, names in agents.items()},
            "fallbacks": row.fallbacks,
            "id": row.label,
        }


def _seats(run: Reader) -> Iterator[Row]:
    for row in run.games():
        counts = msgspec.json.decode(row.counts)
        for number, (seat, own) in enumerate(zip(row.seat_list(), counts, strict=True), 1):
            yield {
                "game": row.game,
                "deal": row.deal,
                "seat": number,
                "role": seat.role,
                "side": seat.side,
                "agent": seat.agent,
                "won": row.winner and row.winner == seat.side,
                **dict(zip(FIELDS, own, strict=True)),
            }


def _by_game(
    rows: Callable[[GameRow, Transcript], Iterator[Row]],
) -> Callable[[Reader], Iterator[Row]]:
    return lambda run: (
        {"game": row.game} | each for row, game in run.transcripts() for each in rows(row, game)
    )


def _who(row: GameRow) -> dict[int, Row]:
    return {
        number: {"seat": number, "role": seat.role, "agent": seat.agent}
        for number, seat in enumerate(row.seat_list(), 1)
    }


def _events(_: GameRow, game: Transcript) -> Iterator[Row]:
    for number, event in enumerate(game.events, 1):
        fields = event.to_dict()
        common = {
            key: fields.pop(key, None) for key in ("round", "kind", "seat", "target", "audience")
        }
        yield {"event": number, **common, "details": fields}


def _speeches(row: GameRow, game: Transcript) -> Iterator[Row]:
    who = _who(row)
    for number, event in enumerate(game.events, 1):
        if isinstance(event, ev.Speech) and not event.silent:
            yield {
                "event": number,
                "round": event.round,
                "phase": event.phase,
                **who[event.seat],
                "text": event.text,
                "claim": event.claim,
                "checks": _plain(event.checks),
                "reads": _plain(event.reads),
                "call": event.call,
                "cut": event.cut,
                "saved": event.saved,
                "badge_plan": list(event.badge_plan),
                "heard": _plain(heard_in(event, game.board)),
            }


def _votes(row: GameRow, game: Transcript) -> Iterator[Row]:
    who = _who(row)
    for event in game.events:
        if isinstance(event, ev.Ballot):
            place = {"round": event.round, "phase": event.phase, "ballot": event.ballot}
            for seat, target in event.votes:
                if target:
                    yield place | who[seat] | {"target": target, "target_role": who[target]["role"]}


def _decisions(row: GameRow, game: Transcript) -> Iterator[Row]:
    who = _who(row)
    for (_, move), number in game.decision_numbers().items():
        decision = game.decisions[number - 1]
        action = decision.action
        yield {
            "decision": number,
            "round": decision.round,
            "phase": decision.phase,
            **who[decision.seat],
            "move": move,
            "question": decision.question,
            "action": action.action,
            "target": action.target,
            "targets": list(action.targets),
            "direction": action.direction,
            "reasoning": action.reasoning or None,
            "beliefs": _plain(action.beliefs),
            "fallback": action.fallback,
            "amount": action.amount,
        }


def _of_call(call: CallRow, table: str) -> Row:
    fields = call._asdict() | {"call_id": call.call}  # In `speeches`, `call` is a seat.
    return {column: fields.get(column) for column in TABLES[table].types}


def _calls(run: Reader) -> Iterator[Row]:
    return (_of_call(call, "calls") for call in run.calls())


def _exchanges(run: Reader) -> Iterator[Row]:
    for game in run.games_with_calls():
        for call, request, reply, _ in run.exchanges(game):
            yield _of_call(call, "exchanges") | {"request": request, "reply": reply}


def _records(run: Reader) -> Iterator[Row]:
    for row, game in run.transcripts():
        agents = [seat.agent for seat in row.seat_list()]
        id = row.label or f"game-{row.game}"
        deal_key = row.deal_key if run.meta.design == "records" else None
        yield {"game": row.game} | to_record(game, id, agents, deal_key)


_WHO = "seat:int role:text agent:text"
_COUNTS = " ".join(
    f"{name}:{'float' if name in ('chance_wolf_votes', 'belief_error') else 'int'}"
    for name in FIELDS
)
TABLES = {
    "games": FlatTable(
        "game:int deal:int winner:text rounds:int wolves:text good:text fallbacks:int id:text",
        _games,
    ),
    "seats": FlatTable(
        f"game:int deal:int seat:int role:text side:text agent:text won:bool {_COUNTS}", _seats
    ),
    "events": FlatTable(
        "game:int event:int round:int kind:text seat:int target:int audience:json details:json",
        _by_game(_events),
    ),
    "speeches": FlatTable(
        f"game:int event:int round:int phase:text {_WHO} text:text claim:text checks:json "
        "reads:json call:int cut:bool saved:int badge_plan:json heard:json",
        _by_game(_speeches),
    ),
    "votes": FlatTable(
        f"game:int round:int phase:text ballot:int {_WHO} target:int target_role:text",
        _by_game(_votes),
    ),
    "decisions": FlatTable(
        f"game:int decision:int round:int phase:text {_WHO} move:int question:text action:text "
        "target:int targets:json direction:text reasoning:text beliefs:json fallback:text amount:int",
        _by_game(_decisions),
    ),
    "calls": FlatTable(
        "call_id:int game:int seat:int agent:text move:int model:text outcome:text prompt_tokens:int "
        "cached_tokens:int completion_tokens:int cost:float seconds:float attempts:int "
        "json_mode:text rounds_left_out:int cache_write_tokens:int reasoning_tokens:int "
        "max_tokens:int repairs:int dropped_statements:int",
        _calls,
    ),
    "exchanges": FlatTable(
        "call_id:int game:int seat:int agent:text move:int outcome:text request:json reply:json",
        _exchanges,
    ),
    "records": FlatTable(
        "game:int id:text board:text roles:json rules:json seed:int agents:json winner:text "
        "decisions:json player_names:json stated_draws:json deal_key:int",
        _records,
    ),
}
