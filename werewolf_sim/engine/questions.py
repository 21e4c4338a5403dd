"""Questions and legality: an action is legal if its question lists it."""

from collections.abc import Iterable, Mapping
from typing import Any

from msgspec import Struct

from werewolf_sim.base.errors import IllegalActionError, InputError, brief
from werewolf_sim.base.spelling import chance, seat_number, whole_number
from werewolf_sim.engine.actions import Action, Belief, Verdict, describe
from werewolf_sim.engine.boards import Board
from werewolf_sim.engine.settings import MAX_STORED_TEXT

MAX_STATEMENTS = 100
LONGEST_BADGE_PLAN = 2
SPEECHES = ("speak", "last_words")


class Question(Struct, frozen=True, gc=False):
    """What a seat is being asked.

    `kind` is "link", "kill", "peek", "guard", "check", "potion", "stand", "withdraw", "order",
    "speak", "interrupt", "vote", "flip", "shoot", "badge", "last_words", "bid", "concede",
    "silence", "charm", or one of a plug-in's.
    `phase` is "night", "election" or "day". `ballot` numbers a vote or the talk before it, and
    `turn` a round of talk.
    """

    kind: str
    phase: str
    legal_actions: tuple[Action, ...]
    ballot: int = 1
    turn: int = 1

    @property
    def wants_speech(self) -> bool:
        """Whether it is answered by a speech, whose action is then named like its `kind`."""
        return self.kind in SPEECHES

    @property
    def options(self) -> tuple[Action, ...]:
        """The legal actions other than a speech and a pass."""
        return self.legal_actions[self.kind in SPEECHES : -1]


def is_compulsory(kind: str, board: Board) -> bool:
    """Whether a pass on this kind of question gives way to a drawn target."""
    return not board.settings.may_pass and kind in board.ruleset.compulsory


def accept(question: Question, action: Action, board: Board) -> Action:
    """`action` in its one clean, immutable form. Raises IllegalActionError if it is not legal."""
    if not isinstance(action, Action):
        raise IllegalActionError(f"An answer must be an Action, not {brief(action)}.")
    # Many speeches are plain words that are already clean, and need not be rebuilt.
    text, kind = action.text, question.kind
    is_clean = type(text) is str and text.isascii() and len(text) <= MAX_STORED_TEXT
    if is_clean and kind in SPEECHES and action == Action(kind, None, (), None, text):
        return action
    try:
        seats, listed = len(board.cards), _listed_form(question, action, board)
        speech = listed.action in SPEECHES
        stated = speech and board.settings.statements
        return Action(
            listed.action,
            listed.target,
            listed.targets,
            listed.direction,
            _text("text", action.text) if speech else "",
            board.ruleset.role_named(action.claim) if stated and action.claim is not None else None,
            _verdicts("checks", action.checks, board) if stated and action.checks else (),
            _verdicts("reads", action.reads, board) if stated and action.reads else (),
            _seat("call", action.call, seats) if stated else None,
            _text("reasoning", action.reasoning) if action.reasoning else "",
            _beliefs(action.beliefs, seats) if action.beliefs else (),
            _text("fallback", action.fallback) if action.fallback else None,
            _seat("saved", action.saved, seats) if stated else None,
            _badge_plan(action.badge_plan, seats) if stated and action.badge_plan else (),
            listed.amount,
        )
    except InputError as error:
        raise IllegalActionError(str(error)) from None


def _listed_form(question: Question, action: Action, board: Board) -> Action:
    seats, targets = len(board.cards), action.targets
    if hasattr(targets, "tolist"):  # It is a numpy array.
        targets = targets.tolist()
    bare = Action(
        action.action,
        _seat("target", action.target, seats),
        tuple(sorted(_seats("targets", targets, seats))) if targets else (),
        action.direction,
        amount=None if action.amount is None else whole_number("amount", action.amount, 0, 10**9),
    )
    if bare in question.legal_actions:
        return bare
    verb = board.ruleset.verbs.get(action.action) if isinstance(action.action, str) else None
    if verb is None:
        problem = f"There is no action {brief(action.action)}"
    else:
        on_topic = verb.question in (question.kind, "")
        why = verb.rule if on_topic else f"the question is {question.kind!r}"
        problem = f"'{describe([bare])}' is not legal: {why}"
    raise InputError(f"{problem}. Legal now: {describe(question.legal_actions)}.")


def _seat(what: str, value: object, seats: int) -> int | None:
    return None if value is None else seat_number(what, value, seats)


def _seats(what: str, values: object, seats: int) -> list[int]:
    return [seat_number(what, seat, seats) for seat in _items(what, values)]


def _badge_plan(values: object, seats: int) -> tuple[int, ...]:
    plan = _seats("badge_plan", values, seats)
    if len(plan) > LONGEST_BADGE_PLAN or len(set(plan)) < len(plan):
        raise InputError(f"badge_plan must be one seat or two different ones, not {brief(values)}.")
    return tuple(plan)


def _text(what: str, text: object) -> str:
    if text is None:
        return ""
    if not isinstance(text, str):
        raise InputError(f"{what} must be a string, not {brief(text)}.")
    if len(text) > MAX_STORED_TEXT:
        text = text[:MAX_STORED_TEXT]
    # A lone surrogate cannot be stored or sent on.
    return text if type(text) is str and text.isascii() else text.encode(errors="replace").decode()


def _items(what: str, items: object) -> Iterable[Any]:
    if not isinstance(items, (list, tuple)) or len(items) > MAX_STATEMENTS:
        kind = {"checks": "Verdicts", "reads": "Verdicts", "beliefs": "Beliefs"}.get(what, "seats")
        raise InputError(
            f"{what} must be a list of at most {MAX_STATEMENTS} {kind}, not {brief(items)}."
        )
    return items


def _pair(what: str, item: object, key: str) -> tuple[object, object]:
    if isinstance(item, (Verdict, Belief)) and hasattr(item, key):
        return item.seat, getattr(item, key)
    if isinstance(item, Mapping) and item.keys() == {"seat", key}:
        return item["seat"], item[key]
    raise InputError(f"Each of {what} needs just 'seat' and {key!r}, not {brief(item)}.")


def _verdicts(what: str, items: object, board: Board) -> tuple[Verdict, ...]:
    verdicts, where, seats = [], "A seat in " + what, len(board.cards)
    for item in _items(what, items):
        seat, word = (
            (item.seat, item.verdict) if type(item) is Verdict else _pair(what, item, "verdict")
        )
        verdicts.append(Verdict(seat_number(where, seat, seats), board.ruleset.verdict_named(word)))
    return tuple(verdicts)


def _beliefs(items: object, seats: int) -> tuple[Belief, ...]:
    pairs = [_pair("beliefs", item, "wolf") for item in _items("beliefs", items)]
    return tuple(
        Belief(seat_number("A seat in beliefs", seat, seats), chance("A belief", wolf))
        for seat, wolf in pairs
    )
