"""Names and numbers as people type them."""

import re
import unicodedata
from collections.abc import Collection
from contextlib import suppress
from numbers import Real

from werewolf_sim.base.errors import InputError, brief, unknown

_SEAT = re.compile(r"(?:player|seat|p|no\.?|#|玩家)?_?#?(\d{1,9})_?(?:号|號|号玩家|号位)?")
_CHINESE_SEAT = re.compile(r"([一二]?十)?([一二三四五六七八九])?号(?:玩家)?")
_MENTION = re.compile(
    r"(?<![\d第])(?<!day )(?<!night )(?<!round )(?<!turn )(?<!\d\.)\d{1,2}(?![\d%]|\.\d)"
    r"|[一二三四五六七八九十]{1,3}号"
)


def fold(name: object) -> str:
    """One spelling for any letter case, character width and word separator."""
    text = unicodedata.normalize("NFKC", str(name)).replace("\u200b", "").strip().lower()
    return re.sub(r"[\s_-]+", "_", text)


def one_of(kind: str, name: object, known: Collection[str]) -> str:
    """The known name that `name` spells."""
    if isinstance(name, str) and name in known:
        return name
    folded = fold(name)
    for candidate in known:
        if fold(candidate) == folded:
            return candidate
    raise unknown(kind, name, known)


def whole_number(what: str, value: object, low: int, high: int) -> int:
    """An integer in a range, given as a number or in quotes."""
    number = None
    if isinstance(value, str) and re.fullmatch(r"[+-]?\d{1,30}(\.0*)?", value.strip()):
        number = int(value.strip().partition(".")[0])
    elif isinstance(value, Real) and not isinstance(value, bool) and value % 1 == 0:
        number = int(value)  # type: ignore[call-overload]
    if number is None or not low <= number <= high:
        raise InputError(f"{what} must be a whole number from {low} to {high}, not {brief(value)}.")
    return number


def chance(what: str, value: object) -> float:
    """A number from 0 to 1."""
    try:
        number = float(value) if isinstance(value, str | Real) else -1.0
    except (ValueError, OverflowError):
        number = -1.0
    if isinstance(value, bool) or not 0 <= number <= 1:
        raise InputError(f"{what} must be a number from 0 to 1, not {brief(value)}.")
    return number


def truth(what: str, value: object) -> bool:
    """True or false, also in quotes."""
    word = fold(value)
    if word in ("true", "yes", "on", "1"):
        return True
    if word in ("false", "no", "off", "0"):
        return False
    raise InputError(f"{what} must be true or false, not {brief(value)}.")


def seat_number(what: str, value: object, seats: int) -> int:
    """A seat, given as 3, "3", "Player 3", "3号" or "三号"."""
    if type(value) is int and 1 <= value <= seats:
        return value
    if isinstance(value, str) and not value.strip().startswith("-"):
        word = fold(value)
        if match := _SEAT.fullmatch(word):
            value = int(match[1])
        elif match := _CHINESE_SEAT.fullmatch(word):
            tens = {None: 0, "十": 10, "一十": 10, "二十": 20}[match[1]]
            value = tens + "零一二三四五六七八九".index(match[2] or "零")
    return whole_number(what, value, 1, seats)


def seats_mentioned(text: str) -> set[int]:
    """The numbers in a speech that may be seats. "Day 2" and "50%" are not."""
    seats = set()
    for word in set(_MENTION.findall(unicodedata.normalize("NFKC", text).lower())):
        with suppress(InputError):
            seats.add(seat_number("seat", word, 99))
    return seats
