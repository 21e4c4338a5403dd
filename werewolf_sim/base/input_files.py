"""Reading files as people really save them."""

import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from werewolf_sim.base.api_keys import may_show_a_key
from werewolf_sim.base.errors import InputError

MAX_TOML_BYTES = 1024**2
MAX_NESTING = 32
_OTHER_ENCODINGS = ["utf_16", "gb18030", "cp1252"]
# The closing quotes are optional, so that an unclosed string is scanned only once.
_STRING_OR_COMMENT = re.compile(
    r'"""(?:[^"\\]|\\.|"(?!""))*+"{0,5}|"(?:[^"\\\n]|\\.)*+"?'
    r"|'''(?:[^']|'(?!''))*+'{0,5}|'[^'\n]*+'?|#[^\n]*+",
    re.DOTALL,
)
_DEEP_KEY = re.compile(rf"(?:\.[ \t]*+[\w-]++[ \t]*+){{{MAX_NESTING + 1}}}")


def read_text(path: Path, max_bytes: int) -> str:
    """The text of a file in UTF-8, UTF-16, GBK or Windows-1252, with or without a BOM, with any line ends."""
    try:
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if len(data) > max_bytes:
        raise InputError(f"{path} is over the limit of {max_bytes // 1024**2} MiB. Split it.")
    return _text_of(data, path)


def read_lines(path: Path, max_bytes: int) -> Iterator[str]:
    """The lines of a file that is too large to read at once. `max_bytes` is the limit for each."""
    try:
        with path.open("rb") as file:
            while line := file.readline(max_bytes + 1):
                if len(line) > max_bytes:
                    raise InputError(f"A line of {path} is over {max_bytes // 1024**2} MiB.")
                yield _text_of(line, path)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def _text_of(data: bytes, path: Path) -> str:
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        from charset_normalizer import from_bytes

        # The keys are English in any file, so its apparent language must not decide.
        text = str(
            from_bytes(data, cp_isolation=_OTHER_ENCODINGS, language_threshold=0.9).best() or "\0"
        )
    if "\0" in text:
        raise InputError(f"{path} is not text in a known encoding. Save it as UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path, MAX_TOML_BYTES)
    # The memory that tomllib takes grows with the square of a dotted key's length.
    if _DEEP_KEY.search(_STRING_OR_COMMENT.sub("s", text)):
        raise too_deep(path)
    try:
        data = tomllib.loads(text)
    except RecursionError:
        raise too_deep(path) from None
    except ValueError as error:
        raise InputError(
            f"{path} is not valid TOML: {str(error)[:200]}. Write key = value, and put text and "
            f'unusual names in straight "quotes".{_faulty_line(text, error)}'
        ) from None
    check_nesting(data, path)
    return data


def _faulty_line(text: str, error: ValueError) -> str:
    found = re.search(r"\(at line (\d+)", str(error))
    line = text.split("\n")[int(found[1]) - 1] if found else text.rstrip().rpartition("\n")[2]
    return "" if may_show_a_key(line[:200]) else f" The line is: {line[:200]}"


def check_nesting(data: object, source: object) -> None:
    level = [data]
    for _ in range(MAX_NESTING + 1):
        level = [
            item
            for parent in level
            if isinstance(parent, dict | list)
            for item in (parent.values() if isinstance(parent, dict) else parent)
        ]
        if not level:
            return
    raise too_deep(source)


def too_deep(source: object) -> InputError:
    return InputError(f"{source} is nested deeper than the limit of {MAX_NESTING} levels.")
