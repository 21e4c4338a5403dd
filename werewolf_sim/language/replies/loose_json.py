"""Finding JSON objects in a reply, and reading them despite slips of punctuation.

Repair libraries always return something: json-repair reads `3 or 4` as 3, closes a speech that was
cut off, and drops words after a stray quote. This parser changes only punctuation, and gives up
where the text could be read in two ways.
"""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from werewolf_sim.language.replies.vocabulary import FIELDS, word

_DEEPEST = 16
_LONGEST_BARE_VALUE = 4  # In words. Longer text needs quotes to show where it ends.

_QUOTED_KEY = r"""["'“‘]([^"'“”‘’\n{}]{1,40})["'”’]\s*[:：]"""
_BARE_KEY = r"(\w{1,40})\s*[:：]"
_START = re.compile(rf"\{{\s*(?://[^\n{{]{{0,200}}\n\s*)?(?:{_QUOTED_KEY}|{_BARE_KEY})")
_KEY = re.compile(f"{_QUOTED_KEY}|{_BARE_KEY}")
_GAP = re.compile(r"(?:[\s\ufeff\u200b]+|(?://|# )[^\n]*|/\*.{0,500}?\*/)*", re.DOTALL)
_BARE_VALUE = re.compile(r"""(?:(?!//|/\*|# |```)[^,，{}\[\]"“\n])*""")
_END_OF_REPLY = re.compile(r"(?:```\s*)?\Z")
_MARK_IN_STRING = re.compile(r"""\\.|\{(?=\s*["'])|[}"'“”’]""", re.DOTALL)
# What a string runs into when the reader has missed its end: another field, or a second string.
_PAST_THE_END = re.compile(
    rf"""["'][a-z_]{{1,20}}["']\s*:|"\s*\+\s*"|(?<=")""|"""
    rf"""["'”][\s,，;；]{{0,40}}["'“]?({"|".join(FIELDS)})["'”]?\s*[:："“]""",
    re.IGNORECASE,
)
_LABELLED = re.compile(r"(?:[-* ]{0,4}(\w{1,20})\*{0,2}[:：]\*{0,2}|<(\w{1,20})>)(.*?)(?:</\2>)?")
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f"} | {c: c for c in "\"'\\/"}
_CLOSING_QUOTES = {'"': '"”', "“": '"”', "'": "'", "‘": "'’"}
_LITERALS = {"true": True, "false": False, "null": None, "none": None}


class Found(NamedTuple):
    """An object's place in the text. `fields` is None if it is beyond repair."""

    start: int
    end: int
    fields: dict[str, Any] | None
    repaired: bool


def objects_in(text: str) -> Iterator[Found]:
    """The outermost objects, in order."""
    if not _START.search(text):
        yield from _without_braces(text)
    position = 0
    while opening := _START.search(text, position):
        found = _object_at(text, opening.start())
        position = found.end
        yield found


def unescape(text: str) -> str:
    """Decode JSON's escapes, and leave a backslash that starts none."""

    def decode(found: re.Match[str]) -> str:
        code = found[1]
        return chr(int(code[1:], 16)) if len(code) == 5 else _ESCAPED.get(code, found[0])

    # Going through UTF-16 joins the two halves of an emoji.
    return _ESCAPE.sub(decode, text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _without_braces(text: str) -> Iterator[Found]:
    """A whole reply that is one object but for its braces, or has a line or tag for each field."""
    if (inner := text.strip().removeprefix("｛")).startswith(tuple("\"'“")):
        braced = "{" + re.sub("｝$", "}", inner)
        found = _object_at(braced, 0)
        if found.fields and found.end == len(braced):
            yield Found(0, len(text), found.fields, repaired=True)
        return
    lines = [_LABELLED.fullmatch(line.strip()) for line in text.splitlines() if line.strip()]
    labels = [word(line[1] or line[2]) for line in lines if line]
    # A line with no known label might be a private remark as well as a part of the speech.
    if len(set(labels)) == len(lines) > 1 and FIELDS.keys() >= set(labels):
        values = [line[3].strip() for line in lines if line]
        fields = {k: _LITERALS.get(v.lower(), v) for k, v in zip(labels, values, strict=True)}
        yield Found(0, len(text), fields, repaired=True)


def _object_at(text: str, start: int) -> Found:
    try:
        fields, end = _STRICT.raw_decode(text, start)
        return Found(start, end, fields, repaired=False)
    except (ValueError, RecursionError):
        parser = _Parser(text, start)
    try:
        fields = parser.object(depth=1)
        return Found(start, parser.position, fields, repaired=True)
    except ValueError:
        return Found(start, _end_of_braces(text, start), None, repaired=True)


def _end_of_braces(text: str, start: int) -> int:
    depth = 0
    for brace in re.compile("[{}]").finditer(text, start):
        depth += 1 if brace[0] == "{" else -1
        if not depth:
            return brace.end()
    return len(text)


def _without_contradictions(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for key, value in pairs:
        if fields.setdefault(key, value) is not value and fields[key] != value:
            raise ValueError("a key has two values")
    return fields


def _number(digits: str) -> int | float:
    """Python refuses to convert or print an integer of thousands of digits."""
    return int(digits) if len(digits) < 16 else float(digits)


_STRICT = json.JSONDecoder(
    strict=False, object_pairs_hook=_without_contradictions, parse_int=_number
)


class _Parser:
    """Recursive descent. Each method raises ValueError if it cannot go on."""

    def __init__(self, text: str, position: int) -> None:
        self.text = text
        self.position = position
        self._bare_keys = False

    def object(self, depth: int) -> dict[str, Any]:
        self._take("{")
        pairs = []
        while not self._take("}"):
            key = _KEY.match(self.text, self.position)
            if key is None:
                raise ValueError("a key is missing")
            self.position, self._bare_keys = key.end(), key[2] is not None
            pairs.append((key[1] or key[2], self._value(depth, "}")))
            if not self._take(",，") and depth == 1 and self._ends_reply(self.position):
                break
        return _without_contradictions(pairs)

    def _array(self, depth: int) -> list[Any]:
        self._take("[")
        items = []
        while not self._take("]"):
            items.append(self._value(depth, "]"))
            self._take(",，")
        return items

    def _value(self, depth: int, closer: str) -> Any:
        if depth > _DEEPEST:
            raise ValueError("it is nested too deeply")
        self.position = self._after_gap(self.position)
        first = self.text[self.position : self.position + 1]
        if first == "{":
            return self.object(depth + 1)
        if first == "[":
            return self._array(depth + 1)
        return self._string(first, closer) if first in _CLOSING_QUOTES else self._bare_value()

    def _bare_value(self) -> Any:
        found = _BARE_VALUE.match(self.text, self.position)
        if not found or not 0 < len(found[0].split()) <= _LONGEST_BARE_VALUE:
            raise ValueError("a value is missing")
        self.position, value = found.end(), found[0].strip()
        if re.fullmatch(r"-?[0-9]+", value):
            return _number(value)
        if re.fullmatch(r"-?[0-9]*\.[0-9]+", value):
            return float(value)
        return _LITERALS.get(value.lower(), value)

    def _string(self, opener: str, closer: str) -> str:
        """It ends at the first quote that closes no quotation inside it and is followed by JSON."""
        start = self.position + 1
        braces, curly_quotes, in_quotation = 0, 0, False
        for found in _MARK_IN_STRING.finditer(self.text, start):
            mark = found[0]
            if mark in "{}":
                braces = max(0, braces + (1 if mark == "{" else -1))
            elif braces:
                continue
            elif mark == "“" or (mark == "”" and curly_quotes):
                curly_quotes += 1 if mark == "“" else -1
            elif mark in _CLOSING_QUOTES[opener]:
                if not in_quotation and self._ends_value(found.end(), closer):
                    self.position = found.end()
                    return unescape(self.text[start : found.start()])
                # Without its closing quote, a speech would swallow the private field after it.
                if _PAST_THE_END.match(self.text, found.start()):
                    break
                in_quotation ^= mark in '"”'
        raise ValueError("a string does not end")

    def _ends_value(self, position: int, closer: str) -> bool:
        position = self._after_gap(position)
        comma = self.text.startswith((",", "，"), position)
        position = self._after_gap(position + comma)
        if self.text.startswith(closer, position) or self._ends_reply(position):
            return True
        if closer == "]":
            return comma and self.text.startswith(tuple("\"'“{[0123456789"), position)
        key = _KEY.match(self.text, position)
        return key is not None and (key[1] is not None or (comma and self._bare_keys))

    def _ends_reply(self, position: int) -> bool:
        return _END_OF_REPLY.match(self.text, position) is not None

    def _take(self, marks: str) -> bool:
        self.position = self._after_gap(self.position)
        taken = self.text.startswith(tuple(marks), self.position)
        self.position += taken
        return taken

    def _after_gap(self, position: int) -> int:
        gap = _GAP.match(self.text, position)
        return gap.end() if gap else position
