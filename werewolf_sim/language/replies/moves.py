"""The move in one JSON object."""

import re
from typing import Any, NamedTuple

from msgspec import structs

from werewolf_sim.base.errors import IllegalActionError, brief
from werewolf_sim.engine.actions import PASS, STATEMENTS, Action
from werewolf_sim.engine.names import with_seat_numbers
from werewolf_sim.engine.observation import Observation
from werewolf_sim.engine.questions import accept
from werewolf_sim.language.replies.loose_json import unescape
from werewolf_sim.language.replies.statements import StatementReader
from werewolf_sim.language.replies.thinking import has_unbounded_thought, spoken_part
from werewolf_sim.language.replies.unusable import UnusableError, ambiguous
from werewolf_sim.language.replies.vocabulary import (
    DIRECTIONS,
    FIELDS,
    is_blank,
    means_nobody,
    read_seat,
    seats_named_in,
    verb_names,
    with_names_as_seats,
    word,
)

_WRAPPERS = ("action", "move", "statements", "arguments", "parameters", "params", "行动")
_ANSWERS = ("reply", "response", "answer", "decision", "output", "result", "properties")
_VERB_AND_SEAT = re.compile(r"(.+?)[_:(]*((?:player|seat|玩家)?_?\d+号?(?:玩家)?)\)?")
_DENIALS = ("no", "否", "不")
_ONESELF = ("myself", "self", "me", "自己", "我自己")
_AFFIRMATIONS = ("true", "yes", "是")


class Reading(NamedTuple):
    """A legal action, the kinds of repair that reading it took, and its dropped statements."""

    action: Action
    repairs: frozenset[str]
    dropped: int
    declines: bool = False  # True for a pass that declines just one action, as in "poison nobody".


class MoveReader:
    """Reads one object as an answer to the observation's question."""

    def __init__(self, given: dict[str, Any], observation: Observation) -> None:
        assert observation.question is not None
        self._observation, self._question = observation, observation.question
        self._seats = observation.board.size
        self._verbs = verb_names(self._question, observation.board.ruleset)
        self._takes = {name: verb.takes for name, verb in observation.board.ruleset.verbs.items()}
        self._repairs: set[str] = set()
        self._given = self._flattened(with_names_as_seats(given, observation.names))
        self._fields = self._by_usual_name()

    @property
    def is_move(self) -> bool:
        """False for an object that only holds notes or statements."""
        keys = {"action", "target", "targets", "direction", "amount", "text"} & self._fields.keys()
        statement = "action" not in self._fields and {"verdict", "wolf"} & self._given.keys()
        return bool((keys and not statement) or self._verb_keys())

    def read(self) -> Reading:
        """Raises UnusableError unless exactly one legal move is evident."""
        verb = self._verb()
        takes = self._takes[verb]
        if takes == "text":
            action = self._speech(verb)
        elif takes == "targets":
            action = self._pair(verb)
        elif takes == "direction":
            action = self._order(verb)
        elif takes == "amount":
            action = self._amount(verb)
        else:
            action = self._aimed(verb)
        action, dropped = self._with_statements(action)
        try:
            legal = accept(self._question, action, self._observation.board)
        except IllegalActionError:
            raise self._illegal(action.target or action.targets) from None
        declines = legal.action == "pass" and verb != "pass"
        return Reading(legal, frozenset(self._repairs), dropped, declines)

    def _flattened(self, given: dict[str, Any]) -> dict[str, Any]:
        """Lift the fields out of wrappers, as in {"action": {"type": "vote", "target": 3}}."""
        flat = {word(key): value for key, value in given.items()}
        for _ in range(2):
            for name in (*(() if "action" in flat else _ANSWERS), *_WRAPPERS, *self._verbs):
                if not isinstance(inner := flat.get(name), dict):
                    continue
                self._repairs.add("nesting")
                del flat[name]
                if name in self._verbs:
                    flat[name] = True
                for key, value in inner.items():
                    names_verb = FIELDS.get(name) == "action" and word(key) in ("type", "name")
                    field = "action" if names_verb else word(key)
                    if is_blank(flat.get(field)):
                        flat[field] = value
                    elif not is_blank(value) and word(value) != word(flat[field]):
                        raise ambiguous()
        return flat

    def _by_usual_name(self) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        for key, name in FIELDS.items():
            if key not in self._given or not is_blank(fields.get(name)):
                continue
            value = self._given[key]
            # "seat" and "player" are as often the speaker's own number as a target.
            own = read_seat(value, self._seats) == self._observation.seat
            if key in ("seat", "player") and (own or "target" in fields):
                continue
            if key != name and isinstance(value, bool):
                continue
            fields[name] = value
            if key != name:
                self._repairs.add("field name")
        return fields

    def _verb_keys(self) -> dict[str, Any]:
        """The legal actions that the object uses as keys, as in {"vote": 3}."""
        return {
            verb: value
            for key, value in self._given.items()
            if (verb := self._verbs.get(key)) and self._takes[verb] != "text"
        }

    def _verb(self) -> str:
        keyed = self._verb_keys()
        chosen = {
            verb: value
            for verb, value in keyed.items()
            if not (is_blank(value) or means_nobody(value) or word(value) in _DENIALS)
            or (self._takes[verb] == "amount" and word(value) == "0")
        }
        if is_blank(named := self._fields.get("action")):
            verb = self._implied_verb(keyed, chosen)
        else:
            verb = self._named_verb(named)
        denied = keyed.get(verb) is not None and verb not in chosen
        if denied or chosen.keys() - {verb}:
            raise ambiguous()
        if verb in chosen and word(chosen[verb]) not in _AFFIRMATIONS:
            self._supply(self._takes[verb] or "target", chosen[verb])
        return self._meant_by_pass() if verb == "pass" else verb

    def _named_verb(self, named: object) -> str:
        spelling = word(named)
        if spelling in self._verbs:
            if spelling != self._verbs[spelling]:
                self._repairs.add("action name")
            return self._verbs[spelling]
        if spelling in DIRECTIONS and "order" in self._verbs:
            self._supply("direction", spelling)
            return "order"
        if (parts := _VERB_AND_SEAT.fullmatch(spelling)) and parts[1] in self._verbs:
            self._supply("target", parts[2])
            return self._verbs[parts[1]]
        raise UnusableError("illegal", "illegal_action", _shown(named))

    def _implied_verb(self, keyed: dict[str, Any], chosen: dict[str, Any]) -> str:
        self._repairs.add("no action")
        if chosen:
            return next(iter(chosen))
        # The witch has two actions for one target, so her question implies neither.
        kind = self._question.kind
        if kind in self._verbs and not is_blank(self._fields.get(self._takes[kind] or "")):
            if kind in keyed:
                raise ambiguous()
            return kind
        if keyed.keys() == set(self._verbs.values()) - {"pass"}:
            return "pass"
        raise UnusableError("malformed", "missing", "action")

    def _supply(self, field: str, value: object) -> None:
        """Fill a field from another place in the object, unless the two disagree."""
        self._repairs.add("misplaced value")
        stated = self._fields.get(field)
        if is_blank(stated):
            self._fields[field] = value
        elif (read_seat(stated, self._seats) or stated) != (read_seat(value, self._seats) or value):
            raise ambiguous()

    def _meant_by_pass(self) -> str:
        """Players end a speech with "pass", and "pass" the badge to someone."""
        kind = self._question.kind
        text, target = self._fields.get("text"), self._fields.get("target")
        says_more = not (is_blank(text) or means_nobody(word(text).strip(".。") or text))
        named = word(self._fields.get("action"))
        if kind in self._verbs and self._takes[kind] == "text":
            meant = says_more
            if meant and named not in ("pass", "过"):
                raise ambiguous()
        else:
            meant = kind == "badge" and named == "pass" and bool(read_seat(target, self._seats))
            if not meant and read_seat(target, self._seats) in self._seats_in(text):
                raise ambiguous()
        if meant:
            self._repairs.add("action name")
        return kind if meant else "pass"

    def _speech(self, verb: str) -> Action:
        words = self._fields.get("text")
        if isinstance(words, list) and all(isinstance(sentence, str) for sentence in words):
            self._repairs.add("text")
            words = re.sub(r"(?<=[。！？，；]) ", "", " ".join(words))
        if is_blank(words):
            stray = any(isinstance(v, str) and v for k, v in self._given.items() if k not in FIELDS)
            states = any(not is_blank(self._fields.get(name)) for name in STATEMENTS)
            if stray or not ("text" in self._fields or states):
                raise UnusableError("malformed", "missing", "text")
            return Action(verb)
        # Only a string is spoken, because a nested object might hold the model's reasoning.
        if not isinstance(words, str):
            raise UnusableError("malformed", "not_text")
        if re.search(r"\\u[0-9a-fA-F]{4}", words):
            self._repairs.add("text")
            words = unescape(words)
        aloud, thought = spoken_part(words)
        if has_unbounded_thought(aloud) or aloud.startswith('{"'):
            raise UnusableError("malformed", "thought_in_text")
        if thought:
            self._repairs.add("thought in the speech")
            if not aloud:
                raise UnusableError("malformed", "missing", "text")
        return Action(verb, text=aloud, reasoning=thought)

    def _pair(self, verb: str) -> Action:
        given = self._first_of("targets", "target")
        if means_nobody(given):
            return PASS
        named = re.split(r"[,，、+&和]|\band\b", given) if isinstance(given, str) else given
        seats = [read_seat(each, self._seats) for each in named] if isinstance(named, list) else []
        if not seats or None in seats:
            raise self._illegal(given)
        return Action(verb, targets=tuple(filter(None, seats)))

    def _order(self, verb: str) -> Action:
        given = self._first_of("direction", "target")
        if word(given) not in DIRECTIONS:
            raise self._illegal(given)
        return Action(verb, direction=DIRECTIONS[word(given)])

    def _amount(self, verb: str) -> Action:
        given = self._first_of("amount", "target")
        if is_blank(given):
            raise UnusableError("illegal", "missing", "amount")
        for option in self._question.options:
            if option.action == verb and word(given) in (str(option.amount), f"{option.amount}.0"):
                return option
        raise UnusableError("illegal", "illegal_choice", _shown(given))

    def _aimed(self, verb: str) -> Action:
        aims = [each.target for each in self._question.legal_actions if each.action == verb]
        if not any(aims):
            self._refuse_stray_answer()
            return Action(verb)
        given = self._first_of("target", "targets")
        if word(given) in _ONESELF:
            given = str(self._observation.seat)
        listed = read_seat(self._fields.get("targets"), self._seats)
        if listed and listed != read_seat(given, self._seats):
            raise ambiguous()
        # A call names the victim at night and the player to exile by day, but never a sheriff.
        calls_target = verb == "kill" or (verb == "vote" and self._question.phase == "day")
        if is_blank(given) and calls_target and read_seat(self._fields.get("call"), self._seats):
            given = self._first_of("target", "call")
        if seat := read_seat(given, self._seats):
            if type(given) is not int:
                self._repairs.add("seat name")
            return Action(verb, seat)
        if not (is_blank(given) or means_nobody(given)):
            raise self._illegal(given)
        return self._unaimed(verb, aims, declined=not is_blank(given))

    def _unaimed(self, verb: str, aims: list[int | None], declined: bool) -> Action:
        """An action with no target. `declined` means that the reply says "nobody" outright."""
        has_target_key = "target" in self._fields
        if not declined:
            self._refuse_stray_answer()
            if verb == "save" and not has_target_key:
                return Action(verb, aims[0])
            # A null target beside a seat that is named elsewhere may be a slip.
            stated = any(self._fields.get(name) for name in ("call", "checks"))
            prose = f"{self._private_words()} {self._fields.get('text')}"
            if stated or verb == "save" or self._seats_in(prose) & set(aims):
                raise UnusableError("illegal", "missing", "target")
        if None in aims:
            return Action(verb)
        if self._question.kind == "speak" or not (declined or has_target_key):
            raise UnusableError("illegal", "missing", "target")
        return PASS

    def _refuse_stray_answer(self) -> None:
        """With no target to go by, a field of the model's own may hold its real answer."""
        for key, value in self._given.items():
            stray = key not in FIELDS and key not in self._verbs
            if stray and (word(value) in ("false", *_DENIALS) or read_seat(value, self._seats)):
                raise ambiguous()

    def _first_of(self, field: str, other: str) -> Any:
        if is_blank(self._fields.get(field)) and not is_blank(self._fields.get(other)):
            self._repairs.add("misplaced value")
            return self._fields[other]
        return self._fields.get(field)

    def _seats_in(self, prose: object) -> set[int]:
        numbered = with_seat_numbers(str(prose or ""), self._observation.names)
        return seats_named_in(numbered, self._seats)

    def _private_words(self) -> str:
        reasoning = self._fields.get("reasoning")
        return "" if is_blank(reasoning) else str(reasoning)

    def _with_statements(self, action: Action) -> tuple[Action, int]:
        reader, fields = StatementReader(self._observation.board), self._fields
        changes: dict[str, Any] = {
            "reasoning": "\n\n".join(filter(None, (self._private_words(), action.reasoning))),
            "beliefs": reader.beliefs(fields.get("beliefs")),
        }
        if self._takes[action.action] == "text" and self._observation.board.settings.statements:
            changes |= {
                "claim": reader.claim(fields.get("claim")),
                "checks": reader.verdicts(fields.get("checks")),
                "reads": reader.verdicts(fields.get("reads")),
                "call": reader.seat(fields.get("call")),
                "saved": reader.seat(fields.get("saved")),
                "badge_plan": reader.badge_plan(fields.get("badge_plan")),
            }
        return structs.replace(action, **changes), reader.dropped

    def _illegal(self, choice: object) -> UnusableError:
        seated = type(choice) is int and 0 < choice <= self._seats
        if seated and choice not in self._observation.alive:
            return UnusableError("illegal", "dead_target", str(choice))
        return UnusableError("illegal", "illegal_choice", _shown(choice))


def _shown(value: object) -> str:
    return "null" if value is None else brief(value, 30)
