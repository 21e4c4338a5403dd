"""Reading the JSON values in a text. A faulty one does not stop the rest."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from werewolf_sim.base.errors import InputError
from werewolf_sim.base.input_files import too_deep
from werewolf_sim.records.record import MAX_DECISIONS

_RECORD_LINE = re.compile(r'^\{.*"(roles|decisions)"', re.MULTILINE | re.IGNORECASE)
_ROLES_KEY = re.compile(r'"roles"', re.IGNORECASE)
_SPACE = re.compile(r"\s*")
_MOST_BRACKETS = 2_000_000  # In one record.


def json_values(text: str, path: Path, first_line: int = 1) -> Iterator[Any]:
    """Each value, or an InputError in its place.

    Making a JSON error takes time linear in the text before it, so each record is parsed apart.
    """
    decoder = json.JSONDecoder(strict=False, object_pairs_hook=_without_repeats)
    start = 0
    while start < len(text):
        following = _RECORD_LINE.search(text, start + 1)
        part = text[start : following.start() if following else None]
        position = _skip_space(part, 0)
        while position < len(part):
            # A list may hold a record on each line, so it needs the rest of the text.
            if part[position] == "[" and start + len(part) < len(text):
                part = text[start:]
            try:
                if not position:
                    _check_size(part)
                value, end = decoder.raw_decode(part, position)
            except (ValueError, RecursionError, MemoryError) as error:
                yield _explained(error, path, first_line, part[:position])
                if part[position] == "[":
                    return
                following = _RECORD_LINE.search(part, position + 1)
                part = part[: following.start() if following else None]
                break
            yield value
            position = _skip_space(part, end)
        start, first_line = start + len(part), first_line + part.count("\n")


def _check_size(text: str) -> None:
    """Parsing takes up to thirty times a text's size in memory, so count its brackets first."""
    if (brackets := text.count("{") + text.count("[")) > _MOST_BRACKETS:
        records = sum(1 for _ in _ROLES_KEY.finditer(text))
        if brackets > _MOST_BRACKETS * max(1, records):
            raise ValueError(
                f"it has {brackets:,} objects and lists. A record holds at most "
                f"{MAX_DECISIONS:,} decisions, or as many as its rules allow"
            )


def _skip_space(text: str, position: int) -> int:
    found = _SPACE.match(text, position)
    return found.end() if found else position


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        [(repeated, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"the key {repeated[:50]!r} is given twice")
    return fields


def _explained(error: Exception, path: Path, first_line: int, before: str) -> InputError:
    if isinstance(error, RecursionError):
        return too_deep(path)
    if isinstance(error, MemoryError):
        return InputError(
            f"{path} does not fit in memory. Split it, or put one record on each line."
        )
    if isinstance(error, json.JSONDecodeError):
        if error.doc.startswith("```", error.pos):
            return InputError(f"{path} has lines that start with ```, as in Markdown. Delete them.")
        # A record that is cut short fails at its own end, and not on the next line.
        read = error.doc[: min(error.pos, len(error.doc.rstrip()))]
        line, column = first_line + read.count("\n"), len(read) - read.rfind("\n")
        return InputError(
            f"{path}, line {line}, column {column}, is not valid JSON: {error.msg}. "
            "JSON has straight double quotes, no comments and no comma before a closing bracket."
        )
    line = first_line + before.count("\n")
    return InputError(f"{path}, in the record that starts on line {line}: {error}.")
