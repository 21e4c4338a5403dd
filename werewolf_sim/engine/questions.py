"""Questions and legality: an action is legal if its question lists it."""

from collections.abc import Iterable, Mapping
from typing import Any

from msgspec import Struct

from werewolf_sim.engine.actions import VERBS, Action, Belief, Verdict, describe
from werewolf_sim.engine.boards import Board
from werewolf_sim.engine.roles import CARDS, parse_role, parse_verdict
from werewolf_sim.engine.spelling import chance, seat_number
from werewolf_sim.errors import IllegalActionError, InputError, brief

MAX_STATEMENTS = 100
_VERDICTS = frozenset(("wolf", "good", *CARDS))


class Question(Struct, frozen=True, gc=False):
    """What a seat is being asked.

    `kind` is "link", "kill", "peek", "guard", "check", "potion", "stand", "withdraw", "order",
    "speak", "interrupt", "vote", "flip", "shoot", "badge" or "last_words". `phase` is "night",
    "election" or "day". `ballot` numbers a vote or the talk before it, `turn` a round of talk.
    """

    kind: str
    phase: str
    legal_actions: tuple[Action, ...]
    ballot: int = 1
    turn: int = 1


def accept(question: Question, action: Action, board: Board) -> Action:
    """`action` in its one clean, immutable form. Raises IllegalActionError if it is not legal."""
    if not isinstance(action, Action):
        raise IllegalActionError(f"An answer must be an Action, not {brief(action)}.")
    if action.action == "speak" and _is_clean_speech(action, question, board):
        return action
    try:
        listed = _listed_form(question, action, board.size)
        speech = VERBS[listed.action].takes == "text"
        stated = speech and board.settings.statements
        seats = board.size
        return Action(
            listed.action,
            listed.target,
            listed.targets,
            listed.direction,
            _text("text", action.text) if speech else "",
            _claim(action.claim) if stated else None,
            _verdicts("checks", action.checks, seats) if stated and action.checks else (),
            _verdicts("reads", action.reads, seats) if stated and action.reads else (),
            seat_number("call", action.call, seats) if stated and action.call is not None else None,
            _text("reasoning", action.reasoning) if action.reasoning else "",
            _beliefs(action.beliefs, seats) if action.beliefs else (),
            _text("fallback", action.fallback) if action.fallback else None,
        )
    except InputError as error:
        raise IllegalActionError(str(error)) from None


def _is_clean_speech(action: Action, question: Question, board: Board) -> bool:
    """Most speeches are clean as they come, and need not be taken apart and rebuilt."""
    if question.kind != "speak" or type(action.text) is not str:
        return False
    if not action.text.isascii() and not action.text.isprintable():
        return False
    claim, checks, reads, call = action.claim, action.checks, action.reads, action.call
    if action != Action("speak", None, (), None, action.text, claim, checks, reads, call):
        return False
    if claim is None and call is None and checks == reads == ():
        return True
    seats = len(board.cards)
    if not (
        board.settings.statements
        and (claim is None or (type(claim) is str and claim in CARDS))
        and (call is None or (type(call) is int and 0 < call <= seats))
        and type(checks) is type(reads) is tuple
        and len(checks) + len(reads) <= MAX_STATEMENTS
    ):
        return False
    for item in checks + reads:
        if not (
            type(item) is Verdict
            and type(item.seat) is int
            and 0 < item.seat <= seats
            and type(item.verdict) is str
            and item.verdict in _VERDICTS
        ):
            return False
    return True


def _listed_form(question: Question, action: Action, seats: int) -> Action:
    verb = VERBS.get(action.action) if isinstance(action.action, str) else None
    if verb is None:
        raise InputError(
            f"There is no action {brief(action.action)}. "
            f"Legal now: {describe(question.legal_actions)}."
        )
    bare = Action(
        action.action,
        None if action.target is None else seat_number("target", action.target, seats),
        _seats(action.targets, seats) if action.targets else (),
        action.direction,
    )
    if bare not in question.legal_actions:
        on_topic = verb.question in (question.kind, "")
        why = verb.rule if on_topic else f"the question is {question.kind!r}"
        raise InputError(
            f"'{describe([bare])}' is not legal: {why}. "
            f"Legal now: {describe(question.legal_actions)}."
        )
    return bare


def _seats(targets: object, seats: int) -> tuple[int, ...]:
    return tuple(sorted(seat_number("targets", seat, seats) for seat in _items("targets", targets)))


def _claim(claim: object) -> str | None:
    if claim is None or (type(claim) is str and claim in CARDS):
        return claim
    return parse_role(claim)


def _text(what: str, text: object) -> str:
    if text is None:
        return ""
    if not isinstance(text, str):
        raise InputError(f"{what} must be a string, not {brief(text)}.")
    # A lone surrogate cannot be stored or sent on.
    return text if type(text) is str and text.isascii() else text.encode(errors="replace").decode()


def _items(what: str, items: object) -> Iterable[Any]:
    if not isinstance(items, list | tuple) or len(items) > MAX_STATEMENTS:
        kind = {"targets": "seats", "beliefs": "Beliefs"}.get(what, "Verdicts")
        raise InputError(
            f"{what} must be a list of at most {MAX_STATEMENTS} {kind}, not {brief(items)}."
        )
    return items


def _pair(what: str, item: object, key: str) -> tuple[object, object]:
    if isinstance(item, Verdict | Belief) and hasattr(item, key):
        return item.seat, getattr(item, key)
    if isinstance(item, Mapping) and item.keys() == {"seat", key}:
        return item["seat"], item[key]
    raise InputError(f"Each of {what} needs just 'seat' and {key!r}, not {brief(item)}.")


def _verdicts(what: str, items: object, seats: int) -> tuple[Verdict, ...]:
    pairs = [_pair(what, item, "verdict") for item in _items(what, items)]
    return tuple(
        Verdict(seat_number(f"A seat in {what}", seat, seats), parse_verdict(verdict))
        for seat, verdict in pairs
    )


def _beliefs(items: object, seats: int) -> tuple[Belief, ...]:
    pairs = [_pair("beliefs", item, "wolf") for item in _items("beliefs", items)]
    return tuple(
        Belief(seat_number("A seat in beliefs", seat, seats), chance("A belief", wolf))
        for seat, wolf in pairs
    )
