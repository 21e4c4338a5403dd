"""Reading files as people really save them."""

import codecs
import tomllib
from pathlib import Path
from typing import Any

from werewolf_sim.errors import InputError

MAX_TOML_BYTES = 1024**2
MAX_NESTING = 32


def read_text(path: Path, max_bytes: int) -> str:
    """The text of a file in UTF-8, UTF-16 or GBK, with or without a BOM, with any line ends."""
    try:
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if len(data) > max_bytes:
        raise InputError(f"{path} is over the limit of {max_bytes // 1024**2} MiB. Split it.")
    marked = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    for encoding in ("utf-16",) if marked else ("utf-8-sig", "gbk"):
        try:
            text = data.decode(encoding)
        except UnicodeDecodeError:
            continue
        if "\0" not in text and (encoding != "gbk" or _is_chinese(data)):
            return text.replace("\r\n", "\n").replace("\r", "\n")
    raise InputError(f"{path} is not text in a known encoding. Save it as UTF-8.")


def _is_chinese(data: bytes) -> bool:
    """An accented Latin letter and its neighbour can decode as GBK too, but as a rare character."""
    wide = [char for char in data.decode("gbk") if not char.isascii()]
    return sum(bool(char.encode("gb2312", "ignore")) for char in wide) > len(wide) / 2


def read_toml(path: Path) -> dict[str, Any]:
    try:
        data = tomllib.loads(read_text(path, MAX_TOML_BYTES))
    except RecursionError:
        raise too_deep(path) from None
    except InputError:
        raise
    except ValueError as error:
        raise InputError(
            f"{path} is not valid TOML: {error}. "
            "Use straight quotes around text, plain spaces, and true and false in lower case."
        ) from None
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
