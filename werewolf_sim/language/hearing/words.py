"""Splitting a speech into passages, and a passage into words with their concepts."""

import re
import tomllib
import unicodedata
from collections.abc import Container
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from werewolf_sim.engine.boards import Board

SEAT, ME, BREAK, QUESTION = "SEAT", "ME", "BREAK", "QUESTION"
_NUMERALS = (
    *("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven"),
    *("twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen"),
    "twenty",
)
_DIGITS = "一二三四五六七八九"
_CONTRACTIONS = {
    **{"can't": "cannot", "won't": "will not", "let's": "let us", "n't": " not", "'m": " am"},
    **{"'re": " are", "'ll": " will", "'ve": " have", "'d": " would", "im": "i am"},
    **{"dont": "do not", "isnt": "is not", "cant": "cannot"},
}
_CONTRACTION = re.compile(
    r"can't|won't|let's|n't|'(?:m|re|ll|ve|d)\b|\b(?:im|dont|isnt|cant)\b"
    r"|(?:(?<=he)|(?<=that)|(?<=who)|(?<=\bit))'s|'s(?= (?:an?|the|not|my|our) )"
)
_SENTENCE = re.compile(
    r"(?:[^.!?。！？\n]++|(?<=\bno)\.(?= ?\d)|(?<=\d)\.(?=\d)|(?<=\b[dm]r)\.)++[.!?。！？]*"
)
_JAPANESE = re.compile("[ぁ-ヿ]{2}")
_REFERS_BACK = re.compile(
    r"\b(?:he|she|they|him|her|them|his|their|you|your|that|this|it)\b|[他她]"
)
_NAMES_A_SEAT = re.compile(rf"\d|[{_DIGITS}十]号|(?:player|number|seat) ")
_SPELT_OUT = re.compile(rf"[{_DIGITS}十][号號]|(?:player|number|seat)\s+[a-z]")
_TOKEN = re.compile(
    rf"""(?:(?:players?|seats?|numbers?|no\.?|\bp|\#|玩家|agent)\s*\[?)*
        (?P<digits>\d+(?:\.\d+)?)\]?(?P<marked>[号號](?:玩家|牌|位)?)?
    | (?:player|seat|number)\s+(?P<numeral>{"|".join(_NUMERALS)})\b
    | (?P<chinese>二?十[{_DIGITS}]?|[{_DIGITS}])[号號](?:玩家|牌|位)?
    | [a-z]+ | [^\W_] | [,;:、?&/—]""",
    re.VERBOSE,
)
_NOT_A_SEAT_BEFORE = re.compile(r"(?:\b(?:day|night|round|turn|ballot|[dn]|of the|all|are) ?|第)\Z")
_NOT_A_SEAT_AFTER = re.compile(
    r" ?(?:%|(?:st|nd|rd|th|votes|(?:were)?wolves|players|people|villagers|gods|days|nights)\b"
    r"|(?:of us|are still|are left)\b"
    r"|[天晚夜轮票个张名位头瓶人次]|[狼神民](?![人面坑]))"
)
_JOINS_SEATS = ("、", ",", "and", "&", "/", "和", "与", "跟", "及", "以及", "or", "或", "或者")
_PUNCTUATION = {",": BREAK, ";": BREAK, ":": BREAK, "—": BREAK, "?": QUESTION}
# To tell of one's own night action is to claim the first of these roles that is on the board.
ACTORS = {
    **{"CHECK": ("seer",), "SAVE": ("witch", "guard"), "POISON": ("witch",)},
    **{"PROTECT": ("guard",), "SHOOT": ("hunter",)},
}
_ARTICLES = frozenset(("a", "an", "the"))


class Word(NamedTuple):
    """A word or set phrase. One that names `seats` or a `role` is what a statement can be about."""

    text: str
    concept: str | None
    seats: tuple[int, ...] = ()
    role: str | None = None


class _Vocabulary(NamedTuple):
    phrases: dict[tuple[str, ...], Word]
    longest: dict[str, int]  # The most tokens in a phrase, by its first.


def passages(text: str) -> list[str]:
    """The sentences in lower case. One that only says "he" is joined to the one that names him."""
    plain = text if text.isascii() else unicodedata.normalize("NFKC", text).replace("’", "'")
    if _JAPANESE.search(plain):  # It shares characters with Chinese, and would be misheard.
        return []
    found: list[str] = []
    can_join = False
    for sentence in _SENTENCE.findall(plain.lower()):
        names_a_seat, refers_back = _references(sentence)
        if can_join and refers_back and not names_a_seat:
            found[-1] += "," + sentence
        else:
            found.append(sentence.strip())
        can_join = names_a_seat
    return list(dict.fromkeys(found))


@lru_cache(maxsize=8192)
def _references(sentence: str) -> tuple[bool, bool]:
    return bool(_NAMES_A_SEAT.search(sentence)), bool(_REFERS_BACK.search(sentence))


@lru_cache(maxsize=8192)
def seats_named(passage: str) -> Container[int]:
    """A quick guess that errs toward more."""
    if _SPELT_OUT.search(passage):
        return range(100)
    return {int(digits) for digits in re.findall(r"\d{1,2}", passage)}


def words_of(passage: str, speaker: int | None, board: Board) -> list[Word]:
    tokens = _tokens(passage, speaker, board.size)
    phrases, longest = _vocabulary(board)
    texts, words, index = [token.text for token in tokens], [], 0
    while index < len(tokens):
        word, length = tokens[index], 1
        for size in range(longest.get(word.text, 0), 0, -1):
            if phrase := phrases.get(tuple(texts[index : index + size])):
                word, length = phrase, size
                break
        index += length
        if word.text not in _ARTICLES:
            words.append(word)
    return _with_lists_joined(words)


def _tokens(text: str, speaker: int | None, seats: int) -> list[Word]:
    text = _CONTRACTION.sub(lambda found: _CONTRACTIONS.get(found[0], " is"), text)
    tokens = []
    for found in _TOKEN.finditer(text):
        if not found.lastgroup:
            tokens.append(Word(found[0], _PUNCTUATION.get(found[0])))
        elif not 1 <= (seat := _seat_in(found)) <= seats:
            tokens.append(Word("0", None))
        else:
            tokens.append(Word("@", ME) if seat == speaker else Word("#", SEAT, (seat,)))
    return tokens


def _seat_in(found: re.Match[str]) -> int:
    """The number that it names, or 0 if that counts something else, such as days or votes."""
    if found["numeral"]:
        return _NUMERALS.index(found["numeral"]) + 1
    if numeral := found["chinese"]:
        tens = 0 if "十" not in numeral else 20 if numeral.startswith("二") else 10
        return tens + _DIGITS.find(numeral[-1]) + 1
    text, start = found.string, found.start()
    is_bare = found[0] == found["digits"]
    counts = is_bare and (
        _NOT_A_SEAT_BEFORE.search(text[max(0, start - 9) : start])
        or _NOT_A_SEAT_AFTER.match(text, found.end())
    )
    return (
        0 if counts or "." in found["digits"] or len(found["digits"]) > 2 else int(found["digits"])
    )


def _with_lists_joined(words: list[Word]) -> list[Word]:
    """Make one word of "3, 4 and 5", so that each seat has the whole list's context."""
    joined: list[Word] = []
    for index, word in enumerate(words):
        if not word.seats:
            joined.append(word)
            continue
        gap = [each.text for each in joined[-2:]][::-1]
        links = next((n for n, text in enumerate(gap) if text not in _JOINS_SEATS), len(gap))
        first = joined[-links - 1] if len(joined) > links else None
        following = [each.text for each in words[index + 1 : index + 2]]
        # A comma between two seats may as well end a clause, unless the list goes on or ends there.
        ends_a_clause = "," in gap[:links] and following and following[0] not in _JOINS_SEATS
        if first and first.seats and not (ends_a_clause and len(first.seats) == 1):
            either = first.text == "#or" or not {"or", "或", "或者"}.isdisjoint(gap[:links])
            del joined[-links - 1 :]
            word = Word("#or" if either else "##", SEAT, first.seats + word.seats)
        joined.append(word)
    return joined


@lru_cache(maxsize=64)
def _vocabulary(board: Board) -> _Vocabulary:
    concepts = tomllib.loads(Path(__file__).with_name("concepts.toml").read_text("utf-8"))
    other_names, ruleset = concepts.pop("roles"), board.ruleset
    actors = {
        concept: next((role for role in roles if role in board.cards), None)
        for concept, roles in ACTORS.items()
    }
    meanings = {
        phrase: Word(phrase, concept, role=actors.get(concept))
        for concept, line in concepts.items()
        for phrase in line.split(", ")
    }
    for role in dict.fromkeys(("werewolf", "villager", *board.cards)):
        card = ruleset.roles[role]
        group = "wolf" if role in ruleset.wolf_team else card.group
        kind = "SEER" if role == "seer" else group.upper()
        names = [role, *card.aliases, *(words.get("name", role) for words in card.words.values())]
        for name in (*names, *other_names.get(role, role).split(", ")):
            meanings[name.lower()] = Word(kind, kind, role=role)
    phrases = {
        tuple(token.text for token in _tokens(p, None, 0)): word for p, word in meanings.items()
    }
    longest: dict[str, int] = {}
    for phrase in filter(None, phrases):
        longest[phrase[0]] = max(len(phrase), longest.get(phrase[0], 0))
    return _Vocabulary(phrases, longest)
