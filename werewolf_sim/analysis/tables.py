"""A run as flat tables, streamed a game at a time."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

import msgspec

from werewolf_sim.analysis.answers import answer_rows, field_types
from werewolf_sim.analysis.people import people_rows
from werewolf_sim.base.plain import plain
from werewolf_sim.engine import events as ev
from werewolf_sim.engine.actions import PASS
from werewolf_sim.engine.boards import label_of
from werewolf_sim.engine.causes import effects, speech_decisions
from werewolf_sim.language.hearing.speeches import heard_in
from werewolf_sim.records.export import to_record
from werewolf_sim.store.counts import FIELDS
from werewolf_sim.store.reader import Reader
from werewolf_sim.store.rows import CallRow, GameRow
from werewolf_sim.store.truth import known_lie

Row = dict[str, Any]


class FlatTable(NamedTuple):
    """`columns` is "name:type" words. A json column holds lists or objects.

    `own_types` gives the further columns that depend on the run.
    """

    columns: str
    rows: Callable[[Reader], Iterator[Row]]
    own_types: Callable[[Reader], dict[str, str]] = lambda _: {}

    @property
    def types(self) -> dict[str, str]:
        return dict(column.split(":") for column in self.columns.split())

    def types_in(self, run: Reader) -> dict[str, str]:
        return self.types | self.own_types(run)


def _board_of(run: Reader, row: GameRow) -> str:
    return run.meta.label_of(row.game) or label_of(run.transcript(row.game).board)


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
            "board": _board_of(run, row),
        }


def _seats(run: Reader) -> Iterator[Row]:
    for row in run.games():
        counts, board = msgspec.json.decode(row.counts), _board_of(run, row)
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
                "name": seat.name,
                "persona": seat.persona,
                "board": board,
            }


class _Game:
    """A stored game with the keys that join its tables."""

    def __init__(self, run: Reader, row: GameRow) -> None:
        self._run, self.row, self.transcript = run, row, run.transcript(row.game)
        self.who = {
            number: {"seat": number, "role": seat.role, "agent": seat.agent}
            for number, seat in enumerate(row.seat_list(), 1)
        }

    @cached_property
    def keys(self) -> dict[int, Row]:
        """By a decision's number. Its call is the last of its move, which is the one that was read."""
        calls = {(call.seat, call.move): call.call for call in self._run.calls(self.row.game)}
        return {
            number: {"decision": number, "move": ids[1], "call_id": calls.get(ids)}
            for ids, number in self.transcript.decision_numbers().items()
        }


def _by_game(rows: Callable[[_Game], Iterator[Row]]) -> Callable[[Reader], Iterator[Row]]:
    return lambda run: (
        {"game": row.game} | each for row in run.games() for each in rows(_Game(run, row))
    )


def _events(game: _Game) -> Iterator[Row]:
    for number, event in enumerate(game.transcript.events, 1):
        fields = event.to_dict()
        common = {
            key: fields.pop(key, None) for key in ("round", "kind", "seat", "target", "audience")
        }
        yield {"event": number, **common, "details": fields}


def _speeches(game: _Game) -> Iterator[Row]:
    transcript, decision_of = game.transcript, speech_decisions(game.transcript)
    for number, event in enumerate(transcript.events, 1):
        if isinstance(event, ev.Speech) and not event.silent:
            decision = decision_of.get(number, 0)
            made = transcript.decisions[decision - 1].action if decision else PASS
            yield {
                "event": number,
                "round": event.round,
                "phase": event.phase,
                **game.who[event.seat],
                "text": event.text,
                "claim": event.claim,
                "checks": plain(event.checks),
                "reads": plain(event.reads),
                "call": event.call,
                "cut": event.cut,
                "saved": event.saved,
                "badge_plan": list(event.badge_plan),
                "heard": plain(heard_in(event, transcript.board, transcript.names)),
                **game.keys.get(decision, dict.fromkeys(("decision", "move", "call_id"))),
                "reasoning": made.reasoning or None,
                "known_lie": known_lie(event, transcript),
            }


def _votes(game: _Game) -> Iterator[Row]:
    who, transcript = game.who, game.transcript
    cast = {
        (made.round, made.phase, made.ballot, made.seat): number
        for number, made in enumerate(transcript.decisions, 1)
        if made.question == "vote"
    }
    for number, event in enumerate(transcript.events, 1):
        if isinstance(event, ev.Ballot):
            ids = {"round": event.round, "phase": event.phase, "ballot": event.ballot}
            for seat, target in event.votes:
                if target:
                    keys = {
                        "event": number,
                        "decision": cast.get((event.round, event.phase, event.ballot, seat)),
                    }
                    yield (
                        ids
                        | who[seat]
                        | {"target": target, "target_role": who[target]["role"]}
                        | keys
                    )


def _decisions(game: _Game) -> Iterator[Row]:
    event_of = effects(game.transcript)
    for number, decision in enumerate(game.transcript.decisions, 1):
        action = decision.action
        yield {
            "decision": number,
            "round": decision.round,
            "phase": decision.phase,
            **game.who[decision.seat],
            "move": game.keys[number]["move"],
            "question": decision.question,
            "action": action.action,
            "target": action.target,
            "targets": list(action.targets),
            "direction": action.direction,
            "reasoning": action.reasoning or None,
            "beliefs": plain(action.beliefs),
            "fallback": action.fallback,
            "amount": action.amount,
            "event": event_of.get(number),
            "call_id": game.keys[number]["call_id"],
        }


def _of_calls(run: Reader, game: int, table: str) -> Callable[[CallRow], Row]:
    """Makes the rows of one game's calls. Those of an unfinished game have no decision yet."""
    numbers = run.transcript(game).decision_numbers() if run.has_game(game) else {}

    def row(call: CallRow) -> Row:
        # In `speeches`, `call` is a seat, so the key has another name.
        keys = {"call_id": call.call, "decision": numbers.get((call.seat, call.move))}
        fields = call._asdict() | keys
        return {column: fields.get(column) for column in TABLES[table].types}

    return row


def _calls(run: Reader) -> Iterator[Row]:
    for game in run.games_with_calls():
        yield from map(_of_calls(run, game, "calls"), run.calls(game))


def _exchanges(run: Reader) -> Iterator[Row]:
    for game in run.games_with_calls():
        row = _of_calls(run, game, "exchanges")
        for call, request, reply, _ in run.exchanges(game):
            yield row(call) | {"request": request, "reply": reply}


def _memories(run: Reader) -> Iterator[Row]:
    for game, agent, content in run.memories():
        yield {"game": game, "agent": agent, "memory": msgspec.json.decode(content)}


def _sources(run: Reader) -> Iterator[Row]:
    return ({"name": name, "text": text} for name, text in run.sources().items())


def _records(run: Reader) -> Iterator[Row]:
    for row, game in run.transcripts():
        agents = [seat.agent for seat in row.seat_list()]
        id = row.label or f"game-{row.game}"
        deal_key = row.deal_key if run.meta.design.is_imported else None
        yield {"game": row.game} | to_record(game, id, agents, deal_key)


_WHO = "seat:int role:text agent:text"
_COUNTS = " ".join(
    f"{name}:{'float' if name in ('chance_wolf_votes', 'belief_error') else 'int'}"
    for name in FIELDS
)
TABLES = {
    "games": FlatTable(
        "game:int deal:int winner:text rounds:int wolves:text good:text fallbacks:int id:text "
        "board:text",
        _games,
    ),
    "seats": FlatTable(
        f"game:int deal:int seat:int role:text side:text agent:text won:bool {_COUNTS} "
        "name:text persona:text board:text",
        _seats,
    ),
    "events": FlatTable(
        "game:int event:int round:int kind:text seat:int target:int audience:json details:json",
        _by_game(_events),
    ),
    "speeches": FlatTable(
        f"game:int event:int round:int phase:text {_WHO} text:text claim:text checks:json "
        "reads:json call:int cut:bool saved:int badge_plan:json heard:json "
        "decision:int move:int call_id:int reasoning:text known_lie:bool",
        _by_game(_speeches),
    ),
    "votes": FlatTable(
        f"game:int round:int phase:text ballot:int {_WHO} target:int target_role:text "
        "event:int decision:int",
        _by_game(_votes),
    ),
    "decisions": FlatTable(
        f"game:int decision:int round:int phase:text {_WHO} move:int question:text action:text "
        "target:int targets:json direction:text reasoning:text beliefs:json fallback:text "
        "amount:int event:int call_id:int",
        _by_game(_decisions),
    ),
    "calls": FlatTable(
        "call_id:int game:int seat:int agent:text move:int model:text outcome:text prompt_tokens:int "
        "cached_tokens:int completion_tokens:int cost:float seconds:float attempts:int "
        "json_mode:text rounds_left_out:int cache_write_tokens:int reasoning_tokens:int "
        "max_tokens:int repairs:int dropped_statements:int decision:int purpose:text",
        _calls,
    ),
    "exchanges": FlatTable(
        "call_id:int game:int seat:int agent:text move:int outcome:text request:json reply:json "
        "decision:int",
        _exchanges,
    ),
    "records": FlatTable(
        "game:int id:text board:text roles:json rules:json seed:int agents:json winner:text "
        "decisions:json player_names:json player_personas:json stated_draws:json deal_key:int",
        _records,
    ),
    "answers": FlatTable(
        f"game:int event:int round:int {_WHO} side:text decision:int study:text kind:text "
        "labelled_by_model:text answer:json check_only:bool speech:text sees:text",
        answer_rows,
        field_types,
    ),
    "people": FlatTable(
        f"game:int {_WHO} person:text won:bool named_as_models:json answers:json", people_rows
    ),
    "memories": FlatTable("game:int agent:text memory:json", _memories),
    "sources": FlatTable("name:text text:text", _sources),
}
