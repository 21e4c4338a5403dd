"""Reading a move from a model's reply, as generously as is safe."""

import ast
import json
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, TypeVar

from werewolf_sim.engine.actions import VERBS, Action, Belief, Verdict
from werewolf_sim.engine.observation import Observation
from werewolf_sim.engine.questions import MAX_STATEMENTS, accept
from werewolf_sim.engine.roles import parse_role, parse_verdict
from werewolf_sim.engine.spelling import chance, fold, seat_number
from werewolf_sim.errors import IllegalActionError, InputError, brief
from werewolf_sim.llm.completion import without_thoughts

T = TypeVar("T")

_MOST_STARTS = 200
_LONGEST_REPAIR = 50_000
_NOTHING = ("", "none", "null", "nobody", "no_one", "n/a", "0", "_1", "无", "abstain", "pass")
_VERB_NAMES = {
    alias: verb
    for verb, aliases in {
        "pass": "abstain skip none 过 弃票 过麦",
        "speak": "say speech talk 发言",
        "vote": "exile 投票",
        "kill": "attack 刀",
        "check": "inspect investigate 查验",
        "guard": "protect 守护",
        "save": "heal antidote 救",
        "poison": "毒",
        "explode": "自爆",
        "stand": "run 上警",
        "withdraw": "退水",
        "shoot": "开枪",
    }.items()
    for alias in aliases.split()
}
_REFUSAL = re.compile(
    r"(i('m| am) sorry|sorry|i (cannot|can't|won't|am unable)|as an ai|抱歉|对不起|我(无法|不能))",
    re.IGNORECASE,
)
_decoder = json.JSONDecoder(strict=False)


class UnusableError(Exception):
    """`outcome` is "malformed", "illegal" or "refused". `phrase` words the next request."""

    def __init__(self, outcome: str, detail: str = "", phrase: str | None = None) -> None:
        self.outcome = outcome
        self.detail = detail
        self.phrase = phrase or outcome


def read_action(text: str, thinking: str, observation: Observation) -> Action:
    """The legal action in a reply. Raises UnusableError if there is none."""
    fields = _find_move(text)
    assert observation.question is not None
    action = _action(fields, thinking, observation)
    try:
        return accept(observation.question, action, observation.board)
    except IllegalActionError:
        raise _why_illegal(action, observation) from None


def _why_illegal(action: Action, observation: Observation) -> UnusableError:
    if all(legal.action != action.action for legal in observation.legal_actions):
        return UnusableError("illegal", brief(action.action, 30), "illegal_action")
    seat = _attempt(seat_number, "target", action.target, observation.board.size)
    if seat and seat not in observation.alive:
        return UnusableError("illegal", str(seat), "dead_target")
    choice = action.target or action.targets or action.direction
    return UnusableError("illegal", brief(choice, 30) if choice else "null", "illegal_choice")


def _find_move(text: str) -> dict[str, Any]:
    """The last object with an action: a model that drafts aloud ends on its answer."""
    objects = list(_objects(text)) or list(_repaired(text))
    for found in reversed(objects):
        for candidate in (found, *(inner for inner in found.values() if isinstance(inner, dict))):
            fields = {fold(key): value for key, value in candidate.items()}
            if isinstance(fields.get("action"), str):
                return fields
    if not objects and _REFUSAL.match(text.replace("’", "'")):
        raise UnusableError("refused")
    raise UnusableError("malformed", "action is missing" if objects else "no valid JSON")


def _objects(text: str) -> Iterator[dict[str, Any]]:
    end = 0
    for start in islice(re.finditer(r'\{\s*"', text), _MOST_STARTS):
        if start.start() >= end:
            with suppress(ValueError, RecursionError):
                found, end = _decoder.raw_decode(text, start.start())
                if "seat" not in found or len(found) > 2:  # not a statement from a broken reply
                    yield found


def _repaired(text: str) -> Iterator[dict[str, Any]]:
    """JSON with a trailing comma, or written as a Python dict."""
    body = text[text.find("{") : text.rfind("}") + 1]
    if not body or len(body) > _LONGEST_REPAIR:
        return
    as_python = re.sub(r"(?<=[:,\[])(\s*)null(?=\s*[,}\]])", r"\1None", body)
    with warnings.catch_warnings(action="ignore"):
        try:
            found = ast.literal_eval(as_python)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return
    if isinstance(found, dict):
        yield found


def _action(fields: dict[str, Any], thinking: str, observation: Observation) -> Action:
    seats = observation.board.size
    verb = _verb(fields["action"], observation)
    takes = VERBS[verb].takes if verb in VERBS else None
    text, said_aloud = without_thoughts(_spoken(fields) if takes == "text" else "")
    reasoning = "\n\n".join(filter(None, (thinking, _words(fields.get("reasoning")), said_aloud)))

    aims = [action.target for action in observation.legal_actions if action.action == verb]
    target = _single(fields.get("target")) if any(aims) else None
    if target is None and any(aims) and None not in aims:
        target = _single(fields.get("targets")) or (aims[0] if verb == "save" else None)
        if target is None and "target" in fields:
            verb = "pass"  # as in a record, a null target is a pass

    def seat(value: object) -> int:
        return seat_number("seat", value, seats)

    def verdicts(name: str) -> tuple[Verdict, ...]:
        return _each(fields.get(name), "verdict", lambda s, v: Verdict(seat(s), parse_verdict(v)))

    # A statement that makes no sense is dropped, so that the speech itself is still heard.
    return Action(
        verb,
        target,
        (fields.get("targets") or fields.get("target") or ()) if takes == "targets" else (),
        fold(fields.get("direction") or "") if takes == "direction" else None,
        text,
        _attempt(parse_role, fields.get("claim")),
        verdicts("checks"),
        verdicts("reads"),
        _attempt(seat, _single(fields.get("call"))),
        reasoning,
        _each(fields.get("beliefs"), "wolf", lambda s, p: Belief(seat(s), _probability(p))),
    )


def _verb(name: str, observation: Observation) -> str:
    verb = _VERB_NAMES.get(fold(name), fold(name))
    first = observation.legal_actions[0].action
    speeches = ("speak", "last_words")
    return first if verb in speeches and first in speeches else verb


def _spoken(fields: dict[str, Any]) -> str:
    for key in ("text", "speech", "message", "content"):
        value = fields.get(key)
        if isinstance(value, str) and value:
            return value
        # Only a string is spoken: a nested object might hold the model's reasoning.
        if value:
            raise UnusableError("malformed", f"{key} must be a string")
    if (
        not any(fields.get(key) for key in ("claim", "checks", "reads", "call"))
        and "text" not in fields
    ):
        raise UnusableError("malformed", "text is missing")
    return ""


def _words(value: object) -> str:
    return "" if value is None else value if isinstance(value, str) else str(value)


def _single(value: Any) -> Any:
    if isinstance(value, list) and len(value) < 2:
        value = value[0] if value else None
    return None if fold(value) in _NOTHING else value


def _probability(value: object) -> float:
    if isinstance(value, str) and re.fullmatch(r"\d{1,3}(\.\d+)?%", value.strip()):
        value = float(value.strip()[:-1]) / 100
    return chance("belief", value)


def _attempt(parse: Callable[..., T], *values: object) -> T | None:
    try:
        return None if None in values else parse(*values)
    except InputError:
        return None


def _each(items: object, key: str, parse: Callable[[Any, Any], T]) -> tuple[T, ...]:
    """Statements as a list of objects, as one object, or as a map from seat to value."""
    if isinstance(items, dict):
        items = [items] if "seat" in items else [{"seat": s, key: v} for s, v in items.items()]
    if not isinstance(items, list):
        return ()
    parsed = [
        _attempt(parse, item.get("seat"), item.get(key))
        for item in items[:MAX_STATEMENTS]
        if isinstance(item, dict)
    ]
    return tuple(dict.fromkeys(item for item in parsed if item is not None))
