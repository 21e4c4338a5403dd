"""The record format, read as people type it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from typing import Any

from werewolf_sim.base.errors import InputError, brief, unknown
from werewolf_sim.base.spelling import fold, one_of, seat_number, truth, whole_number
from werewolf_sim.engine.actions import Action
from werewolf_sim.engine.boards import Board
from werewolf_sim.engine.events import Introduced
from werewolf_sim.engine.game import MAX_SEED
from werewolf_sim.engine.names import LONGEST_PERSONA, introduction
from werewolf_sim.engine.ruleset import Ruleset
from werewolf_sim.engine.settings import MAX_ROUNDS, MAX_STORED_TEXT, MAX_TURNS, Settings, amended
from werewolf_sim.plugins.boards import checked_deal, make_board
from werewolf_sim.plugins.loading import built_in_rules

MAX_DECISIONS = 100_000
MAX_NAME = 200
_RECORD_KEYS = (
    "id",
    "roles",
    "rules",
    "decisions",
    "seed",
    "board",
    "agents",
    "winner",
    "player_names",
    "player_personas",
    "stated_draws",
    "deal_key",
)
_STAGE_KEYS = ("round", "seat", "phase", "ballot", "turn", "question", "caught", "saw")
_DECISION_KEYS = (*_STAGE_KEYS, *Action.__struct_fields__)
_OTHER_KEYS_FOR_TEXT = (
    *("speech", "content", "message", "msg", "utterance", "statement", "words", "last_words"),
    *("speak", "say", "says", "said", "发言", "内容"),
)
_OTHER_NAMES_OF_SIDES = {
    **dict.fromkeys(("villagers", "villager", "village", "town", "好人", "好人阵营"), "good"),
    **dict.fromkeys(("werewolves", "werewolf", "wolf", "mafia", "狼人", "狼人阵营"), "wolves"),
}
_PHASES = ("day", "election", "night")
_STAGED = ("speak", "interrupt", "vote", "bid")


@dataclass(frozen=True, eq=False)
class Entry:
    """One decision of a record. `stage` is its phase, ballot and turn, where it has them."""

    number: int
    round: int
    seat: int | None
    question: str
    stage: tuple[str, int, int] | None
    action: Action
    verb: str  # The action as written, even where a null target makes it a pass.
    draws: dict[str, int]

    def __str__(self) -> str:
        who = f"seat {self.seat}" if self.seat else "the pack"
        target = f" {self.action.target}" if isinstance(self.action.target, int) else ""
        return f"Decision {self.number} (round {self.round}, {who}: {self.verb}{target})"


@dataclass(frozen=True)
class Record:
    """One game as it was written down, checked for form but not yet against the rules."""

    board: Board
    roles: tuple[str, ...]
    seed: int
    entries: list[Entry]
    last_round: int
    agents: tuple[str, ...]
    stated_winner: str | None
    introduced: Introduced | None
    stated_draws: dict[str, int]  # The seat drawn, by the key that `Draws` gives the draw.
    deal_key: int | None


def record_id(data: object, default: str) -> str | int:
    given = (
        next((v for k, v in data.items() if fold(k) == "id"), None)
        if isinstance(data, dict)
        else None
    )
    if isinstance(given, int):
        return given
    return default if given is None else _printable(given)


def parse_record(
    data: object, ruleset: Ruleset | None = None, overrides: Mapping[str, object] | None = None
) -> Record:
    """`overrides` are settings that take the place of the record's own."""
    fields = _fields(data, _RECORD_KEYS, "record")
    roles, decisions = fields.get("roles"), fields.get("decisions")
    if not isinstance(roles, list) or not isinstance(decisions, list):
        raise InputError('A record needs "roles", a list by seat, and "decisions", a list.')
    rules = fields.get("rules") or {}
    if not isinstance(rules, dict):
        raise InputError(f'"rules" must be an object such as {{"win": "all"}}, not {brief(rules)}.')
    replaced = {fold(name) for name in overrides or ()}
    rules = {name: value for name, value in rules.items() if fold(name) not in replaced}
    rules.update(overrides or {})
    board = make_board(fields.get("board") or roles, rules, ruleset)
    _refuse_stray_settings(data, board, replaced)
    if len(decisions) > (limit := _most_decisions(board)):
        raise InputError(f"A record with these rules holds at most {limit:,} decisions.")

    entries, last_round = [], 0
    for number, decision in enumerate(decisions, 1):
        try:
            entry = _entry(number, _fields(decision, _DECISION_KEYS, "decision"), board)
            _refuse_stray_text(decision, entry, board)
        except InputError as error:
            raise InputError(f"Decision {number}: {error}") from None
        last_round = max(last_round, entry.round)
        entries.append(entry)

    winner, deal_key = fields.get("winner"), fields.get("deal_key")
    return Record(
        board,
        checked_deal(roles, board),
        whole_number("seed", fields.get("seed") or 0, -MAX_SEED, MAX_SEED),
        entries,
        last_round,
        _for_each_seat("agents", fields, board) or ("human",) * board.size,
        _side(winner, board.ruleset.results) if winner else None,
        introduction(
            _for_each_seat("player_names", fields, board),
            _for_each_seat("player_personas", fields, board, LONGEST_PERSONA),
        ),
        _stated_draws(fields.get("stated_draws") or [], board),
        None if deal_key is None else whole_number("deal_key", deal_key, -MAX_SEED, MAX_SEED),
    )


def _most_decisions(board: Board) -> int:
    """More than any game on this board can have, so that every exported game reads back."""
    rules = board.settings
    bids = rules.bid_turns if rules.talk_order == "bid" else 0
    turns_a_round = 2 * (bids + rules.discussion_rounds + rules.wolf_talk) + 30
    return max(MAX_DECISIONS, board.size * (rules.max_rounds + 1) * turns_a_round)


def _side(name: object, results: Collection[str]) -> str:
    if fold(name) not in results:
        name = _OTHER_NAMES_OF_SIDES.get(fold(name), name)
    return one_of("winner", name, results)


def _refuse_stray_settings(record: Any, board: Board, overridden: Collection[str]) -> None:
    """Outside "rules" a setting would be passed over as a key of the writer's own."""
    for key, value in record.items():
        if fold(key) in _RECORD_KEYS:
            continue
        for given, setting in value.items() if isinstance(value, Mapping) else [(key, value)]:
            if fold(given) not in overridden and _would_change(board, fold(given), setting):
                raise InputError(
                    f'{brief(given)} is a setting, but it is not in "rules". Move it there, '
                    "or rename it if it is a note of your own."
                )


def _would_change(board: Board, name: str, value: object) -> bool:
    names_the_sheriff = name == "sheriff" and fold(value) not in ("true", "false")
    if name not in Settings.__struct_fields__ or names_the_sheriff:
        return False
    try:
        return amended(board.settings, {name: value}, board.ruleset) != board.settings
    except InputError:
        return isinstance(value, str)  # It may be a misspelt value.


def _refuse_stray_text(decision: Any, entry: Entry, board: Board) -> None:
    """Words under another key would turn a speech into silence."""
    if board.ruleset.verbs[entry.verb].takes == "text" and not entry.action.text:
        for key, value in decision.items():
            if value and fold(key) in _OTHER_KEYS_FOR_TEXT:
                raise InputError(f'The words of a speech go under "text". Rename {brief(key)}.')


def _for_each_seat(
    key: str, fields: dict[str, Any], board: Board, longest: int = MAX_NAME
) -> tuple[str, ...]:
    names = fields.get(key) or []
    if not isinstance(names, list) or len(names) not in (0, board.size):
        raise InputError(f'"{key}" must name who held each of the {board.size} seats.')
    return tuple(_printable(name, longest) for name in names)


def _stated_draws(items: object, board: Board) -> dict[str, int]:
    shape = InputError(
        '"stated_draws" must be a list such as [{"round": 2, "draw": "exile", "seat": 5}].'
    )
    if not isinstance(items, list):
        raise shape
    draws: dict[str, int] = {}
    for item in items:
        fields = _fields(item, ("round", "draw", "seat"), "stated draw")
        if len(fields) < 3:
            raise shape
        round = whole_number("The round of a draw", fields["round"], 0, MAX_ROUNDS)
        purpose = _printable(fields["draw"]).strip().lower()
        seat = seat_number("The seat drawn", fields["seat"], board.size)
        if (earlier := draws.setdefault(f"{purpose}/{round}", seat)) != seat:
            raise InputError(
                f"The draw {purpose!r} of round {round} is stated as seat {earlier} and as "
                f"seat {seat}. Keep one."
            )
    return draws


def _printable(name: object, longest: int = MAX_NAME) -> str:
    return "".join(char if char.isprintable() else "?" for char in str(name)[:longest])


def _fields(data: object, known: Collection[str], what: str) -> dict[str, Any]:
    """Keys of the writer's own, such as "note", are passed over. A near miss is a typing error."""
    if not isinstance(data, Mapping):
        raise InputError(f"A {what} must be a JSON object, not {brief(data)}.")
    fields = {}
    for key, value in data.items():
        name = key if key in known else fold(key)
        if name in fields:
            raise InputError(f"The key {name!r} is given twice. Keep one.")
        if name in known:
            fields[name] = value
        elif get_close_matches(name[:50], known, cutoff=0.74):
            raise unknown(f"key in a {what}:", key, known)
    return fields


def _entry(number: int, fields: dict[str, Any], board: Board) -> Entry:
    for key in ("round", "action"):
        if fields.get(key) is None:
            raise InputError(f'It needs its "{key}".')
    verbs = board.ruleset.verbs
    verb = one_of("action", fields["action"], verbs)
    takes = verbs[verb].takes
    passes = verb == "pass" or (
        takes in ("target", "targets", "amount") and fields.get(takes, 0) is None
    )
    if not passes and takes not in (None, "text") and takes not in fields and verb != "explode":
        raise InputError(f'{verb} needs its "{takes}". Write null for a pass.')

    question = verbs[verb].question
    replaces_a_speech = question == "speak" and verb != "speak"
    if fields.get("question") is not None and (verb == "pass" or replaces_a_speech):
        question = one_of("question", fields["question"], questions_of(board.ruleset))
    seat = None
    try:
        if fields.get("seat") is not None:
            seat = seat_number("seat", fields["seat"], board.size)
        elif verb != "kill":
            raise InputError(f'{verb} needs the "seat" that does it.')
    except InputError:
        if not passes:
            raise
        question = ""  # A pass with no valid seat is harmless, and answers no question.
    return Entry(
        number,
        whole_number("round", fields["round"], 0, MAX_ROUNDS),
        seat,
        question,
        _stage(question, fields),
        _action("pass" if passes else verb, fields, board),
        verb,
        _draws(fields, board) if verb == "peek" else {},
    )


@cache
def questions_of(ruleset: Ruleset) -> tuple[str, ...]:
    own = dict.fromkeys(verb.question for verb in ruleset.verbs.values() if verb.question)
    return ("interrupt", "concede", *own)


def stage_of(question: str, phase: str, ballot: int, turn: int) -> tuple[str, int, int] | None:
    """What tells apart the times that one seat is asked `question` in one round."""
    if question in _STAGED:
        return phase, ballot, turn
    return None if question in questions_of(built_in_rules()) else ("day", ballot, turn)


def _stage(question: str, fields: dict[str, Any]) -> tuple[str, int, int] | None:
    def given(key: str, default: object) -> object:
        return default if fields.get(key) is None else fields[key]

    if not question or stage_of(question, "day", 1, 1) is None:
        return None
    return stage_of(
        question,
        one_of("phase", given("phase", "day"), _PHASES),
        whole_number("ballot", given("ballot", 1), 1, 3),
        whole_number("turn", given("turn", 1), 1, MAX_TURNS),
    )


def _action(verb: str, fields: dict[str, Any], board: Board) -> Action:
    """The engine checks the rest when the decision is played."""
    given = {k: v for k, v in fields.items() if k in Action.__struct_fields__ and v is not None}
    given["action"] = verb
    if verb == "pass":
        arguments = ("target", "targets", "direction", "amount")
        given = {key: value for key, value in given.items() if key not in arguments}
    for key in ("text", "reasoning"):
        if isinstance(given.get(key), str) and len(given[key]) > MAX_STORED_TEXT:
            raise InputError(f"{key} is over the limit of {MAX_STORED_TEXT:,} characters.")
    if "target" in given:
        given["target"] = seat_number("target", given["target"], board.size)
    if "direction" in given and verb in built_in_rules().verbs:
        given["direction"] = one_of("direction", given["direction"], ("up", "down"))
    if isinstance(given.get("badge_plan"), int | str):
        given["badge_plan"] = [given["badge_plan"]] if given["badge_plan"] else []
    if given.get("claim") == "":
        del given["claim"]
    for key in ("checks", "reads", "beliefs"):
        if isinstance(given.get(key), list):
            given[key] = [
                {fold(k): v for k, v in item.items()} if isinstance(item, dict) else item
                for item in given[key]
            ]
    return Action(**given)


def _draws(fields: dict[str, Any], board: Board) -> dict[str, int]:
    draws = {}
    if fields.get("caught") is not None:
        draws["caught"] = int(truth("caught", fields["caught"]))
    if fields.get("saw") is not None:
        if draws.setdefault("caught", 0):
            raise InputError("A little girl who is caught sees nobody. Give caught or saw.")
        draws["saw"] = seat_number("saw", fields["saw"], board.size)
    return draws
