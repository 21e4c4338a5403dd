"""The names and personas that players may go by, and finding a name in a text."""

import re
from collections.abc import Sequence
from functools import lru_cache

from werewolf_sim.base.errors import InputError, brief
from werewolf_sim.base.spelling import fold
from werewolf_sim.engine.events import EVERYONE, Event, Introduced
from werewolf_sim.engine.ruleset import Ruleset

Names = tuple[str, ...]  # They are in seat order, and empty where players have only numbers.
LONGEST_NAME, LONGEST_PERSONA = 40, 500
# These names are ordinary words too, so they count only as they are spelt.
_ALSO_WORDS = ("will", "may", "mark", "hope", "faith", "grace", "frank", "bill", "rose", "max")
_RESERVED = ("i", "me", "he", "she", "you", "no", "none", "nobody", "player", "up", "down", "good")
_LETTER = "A-Za-zÀ-ɏЀ-ӿ"


def introduction(names: Sequence[str], personas: Sequence[str]) -> Introduced | None:
    return Introduced(0, EVERYONE, tuple(names), tuple(personas)) if names or personas else None


def names_in(events: Sequence[Event]) -> Names:
    return events[0].names if events and type(events[0]) is Introduced else ()


def checked_names(given: object, ruleset: Ruleset) -> Names:
    """Raise unless each name differs from the others, from numbers and from the game's words."""
    names, seen = _texts("names", given, LONGEST_NAME), set()
    for name in names:
        if not _can_be_found(name):
            raise InputError(f"A name has two letters or more and no digit, unlike {brief(name)}.")
        if fold(name) in seen:
            raise InputError(f"names lists {brief(name)} twice. Keep one.")
        if fold(name) in (*_RESERVED, *ruleset.verbs) or _is_a_verdict(name, ruleset):
            raise InputError(f"The name {brief(name)} is a word of the game. Choose another.")
        seen.add(fold(name))
    return names


def checked_personas(given: object) -> tuple[str, ...]:
    return _texts("personas", given, LONGEST_PERSONA)


def with_seat_numbers(text: str, names: Names, form: str = "Player {}") -> str:
    """`text` with each name, and any seat's number written beside it, put into `form`."""
    if not names or not (pattern := _pattern(names)):
        return text
    return pattern.sub(lambda found: form.format((found.lastgroup or "")[1:]), text)


def with_names(text: str, names: Names) -> str:
    """The reverse, for a text that says "Player 3" or "3号" of seats at the table."""
    if not names:
        return text
    return re.sub(r"Player (\d+)|(\d+)号", lambda n: _spoken(n, names[int(n[1] or n[2]) - 1]), text)


def _spoken(number: re.Match[str], name: str) -> str:
    return name if _can_be_found(name) else number[0]


def _can_be_found(name: str) -> bool:
    return sum(map(str.isalpha, name)) > 1 and not any(map(str.isdigit, name))


@lru_cache(maxsize=256)
def _pattern(names: Names) -> re.Pattern[str] | None:
    """The longest name comes first, so that "Ana Maria" is not taken for "Ana"."""
    choices = []
    for seat, name in sorted(enumerate(names, 1), key=lambda pair: -len(pair[1])):
        if _can_be_found(name) and names.count(name) == 1:
            spelt = f"(?-i:{name})" if name.lower() in _ALSO_WORDS else re.escape(name)
            number = rf"(?:player ?|seat ?|#)?{seat}号?"
            choices.append(
                rf"(?P<s{seat}>(?<!\d){number} ?[(（]{spelt}[)）]"
                rf"|(?:player |(?<!\d){seat}号)?{spelt}(?![{_LETTER}])(?: ?[(（]{number}[)）])?)"
            )
    either = "|".join(choices)
    return re.compile(rf"(?<![{_LETTER}])(?:{either})", re.IGNORECASE) if choices else None


def _texts(key: str, given: object, longest: int) -> tuple[str, ...]:
    if not isinstance(given, list | tuple) or not all(isinstance(each, str) for each in given):
        raise InputError(f'{key} is a list of texts, such as {key} = ["…", "…"].')
    texts = tuple(" ".join(each.split()) for each in given)
    for text in texts:
        if not 0 < len(text) <= longest or not text.isprintable():
            raise InputError(
                f"Each of {key} is 1 to {longest} printable characters: {brief(text)}."
            )
    return texts


def _is_a_verdict(name: str, ruleset: Ruleset) -> bool:
    try:
        return bool(ruleset.verdict_named(name))
    except InputError:
        return False
