"""Reading files as people really save them."""

import codecs
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from werewolf_sim.errors import InputError
from werewolf_sim.toml_faults import fix_for

MAX_TOML_BYTES = 1024**2
MAX_NESTING = 32
_CODE_PAGES = ("cp1250", "cp1252", "cp1253", "cp1254", "cp1257", "cp1258")  # Latin and Greek.
_BEYOND_ASCII = re.compile(r"[^\x00-\x7f]+")
# Up to three accented letters of Windows-1252 beside a plain one, as in "Größe".
_WESTERN = re.compile(
    rb"(?<=[A-Za-z])[\xc0-\xff]{1,3}(?![\x80-\xff])|(?<![\x80-\xff])[\xc0-\xff]{1,3}(?=[A-Za-z])"
)
# The closing quotes are optional, so that an unclosed string is scanned only once.
_STRING_OR_COMMENT = re.compile(
    r'"""(?:[^"\\]|\\.|"(?!""))*+"{0,5}|"(?:[^"\\\n]|\\.)*+"?'
    r"|'''(?:[^']|'(?!''))*+'{0,5}|'[^'\n]*+'?|#[^\n]*+",
    re.DOTALL,
)
_DEEP_KEY = re.compile(rf"(?:\.[ \t]*+[\w-]++[ \t]*+){{{MAX_NESTING + 1}}}")


def read_text(path: Path, max_bytes: int) -> str:
    """The text of a file in UTF-8, UTF-16 or GBK, with or without a BOM, with any line ends."""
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
    text = _decoded(data, path)
    if text is None or "\0" in text:
        raise InputError(f"{path} is not text in a known encoding. Save it as UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _decoded(data: bytes, path: Path) -> str | None:
    """A few bytes can be valid in two encodings. Where both readings are likely, neither is taken."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return _as("utf-16", data)
    if data.startswith(codecs.BOM_UTF8):
        return _as("utf-8-sig", data)
    if (text := _as("utf-8", data)) is not None:
        if (odd := _odd_word(text)) and _as("gb2312", data):
            raise InputError(
                f"The encoding of {path} is in doubt: {odd!r} in UTF-8 is "
                f"{odd.encode().decode('gbk')!r} in GBK. Check that word, and save the file as "
                "UTF-8. If it is UTF-8 already, save it with a BOM."
            )
        return text
    if (text := _as("gbk", data)) is None:
        return None
    wide = "".join(_BEYOND_ASCII.findall(text))
    western = [found[0] for found in _WESTERN.finditer(data)]
    common = len(wide.encode("gb2312", "ignore")) // 2
    if common - sum(bool(_as("gb2312", run)) for run in western) > len(wide) / 2:
        return text
    raise InputError(
        f"The encoding of {path} is in doubt: it is not UTF-8, and may be Chinese (GBK) or "
        "Western (Windows-1252). Save it as UTF-8."
    )


def _as(encoding: str, data: bytes) -> str | None:
    try:
        return data.decode(encoding)
    except UnicodeDecodeError:
        return None


def _odd_word(text: str) -> str | None:
    """GBK that passes for UTF-8 has only two-byte characters, in runs that are no likely word."""
    if text.isascii() or max(text) >= "\u0800":
        return None
    for run in dict.fromkeys(_BEYOND_ASCII.findall(text)):
        if all(len(run.encode(page, "ignore")) < len(run) for page in _CODE_PAGES):
            return str(run[:20])
    return None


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
        fix = fix_for(text, str(error))
        raise InputError(f"{path} is not valid TOML: {str(error)[:200]}. {fix}".strip()) from None
    check_nesting(data, path)
    return data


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
