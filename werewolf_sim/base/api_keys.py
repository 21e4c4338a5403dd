"""Keeping keys out of all that is stored or shown, wherever an experiment puts them."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from typing import Any
from urllib.parse import unquote, urlsplit

from werewolf_sim.base.errors import InputError

HIDDEN = "[key]"
_SHORTEST_KEY = 6  # A shorter one, such as "none", would be found in ordinary text.

_VARIABLE = re.compile(r"\$\{([A-Z_][A-Z0-9_]*)\}")
_SECRET_NAME = re.compile(
    r"(?!.*(cache_key|[be]os_token|stop_token|pad_token)$)"
    r".*(key|token|secret|passw|auth(?!or(?!iz))|credential|cookie|signature)(?!s|iz|word|_id)",
    re.IGNORECASE,
)
_KEY_SHAPE = re.compile(
    r"(sk|pk|gsk|hf|xai)[-_][\w./+=-]{8,}|AIza[\w-]{20,}|[0-9a-fA-F-]{32,}"
    r"|(?=\S*\d)(?=\S*[a-zA-Z])\S*[a-zA-Z0-9]{20}\S*",
    re.ASCII,
)
_PREFIXED_KEY = re.compile(
    r"(?<![\w-])(?:(?:sk|pk|gsk|xai)[-_](?=[\w-]*\d)[\w-]{8,}|sk-[\w-]{12,}|hf_[A-Za-z]{30,}|AIza[\w-]{20,})",
    re.ASCII,
)
_ASSIGNED_TEXT = re.compile(r"""\b(\w{1,60})["']? ?[=:] ?["'](?:Bearer )?([^\s"']{8,500})["']""")
_SETTING_LINE = re.compile(
    r"""^[ \t]*+(?:export )?([\w.-]{1,60})[ \t]*+[=:][ \t]*+["']?([^\s"']{8,500})""", re.MULTILINE
)
_SURELY_SECRET_NAME = re.compile(r"api.?key|secret|passw", re.IGNORECASE)
_SHORT_WORD = re.compile(r"[a-zA-Z_]{1,11}")
_PLAIN_WORDS = re.compile(r"(?!.*(key|secret|token))[a-z]{1,15}([-_][a-z]{1,15})*")


def expand(value: Any) -> Any:
    """`value` with each ${VARIABLE} in its strings replaced from the environment."""

    def lookup(found: re.Match[str]) -> str:
        if not (text := os.environ.get(found[1], "").strip()):
            raise InputError(f"The environment variable {found[1]} is not set. Set it.")
        return text

    if isinstance(value, dict):
        return {key: expand(item) for key, item in value.items()}
    if isinstance(value, list):
        return [expand(item) for item in value]
    return _VARIABLE.sub(lookup, value) if isinstance(value, str) else value


def keys_in(value: Any, name: str = "") -> Iterator[str]:
    """The strings in `value` that come from the environment, or have a key's name or shape."""
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield from keys_in(item, name if _SECRET_NAME.match(name) else key)
    elif isinstance(value, list):
        for item in value:
            yield from keys_in(item, name)
    elif isinstance(value, str) and _VARIABLE.search(value):
        yield from (os.environ.get(each, "").strip() for each in _VARIABLE.findall(value))
    elif isinstance(value, str):
        bare = re.sub(r"^(Bearer|Basic|Token) +", "", value.strip(), flags=re.IGNORECASE)
        if _SECRET_NAME.match(name) or bare != value.strip() or looks_like_key(bare):
            yield bare


def keys_in_params(params: Any) -> Iterator[str]:
    """Like `keys_in`, but an ordinary word is no key, as in `sort_key = "wins"`."""
    for name, value in params.items() if isinstance(params, Mapping) else ():
        is_a_word = isinstance(value, str) and _SHORT_WORD.fullmatch(value)
        if not is_a_word or _SURELY_SECRET_NAME.search(name):
            yield from keys_in(value, name)


def holds_a_key(text: str) -> bool:
    """Whether a data file spells out a key: as a program would, as in a .env file, or alone."""
    lines = _SETTING_LINE.findall(text)
    return (
        any(keys_in_source(text))
        or any(_SECRET_NAME.match(name) and _may_be_a_key(value) for name, value in lines)
        or "PRIVATE KEY-----" in text
        or (len(text) < 500 and looks_like_key(text.strip()))
    )


def may_show_a_key(line: str) -> bool:
    """Whether a line that could not be parsed has a word with a key's name or shape."""
    words = re.findall(r"[\w+./-]+", line, re.ASCII)
    return any(
        _SECRET_NAME.match(word) or looks_like_key(word) or word == "headers" for word in words
    )


def _may_be_a_key(value: str) -> bool:
    return looks_like_key(value) or not (_SHORT_WORD.fullmatch(value) or value.isdigit())


def keys_in_source(text: str) -> Iterator[str]:
    """The keys that a program spells out: by a provider's prefix, or by the name they are given."""
    yield from _PREFIXED_KEY.findall(text)
    for name, value in _ASSIGNED_TEXT.findall(text):
        if _SECRET_NAME.match(name) and (looks_like_key(value) or re.search(r"\d", value)):
            yield from [value] * (not re.fullmatch(r"[A-Z]+\d*(_[A-Z\d]+)+", value))


def looks_like_key(text: str) -> bool:
    return _KEY_SHAPE.fullmatch(text) is not None


def keys_in_path(url: str) -> Iterator[str]:
    """Some gateways take the key as a part of the path. A long part that is not words counts."""
    for before, part in pairwise(urlsplit(url).path.split("/")):
        names_model = before in ("deployments", "models")
        if _VARIABLE.search(part):
            yield from keys_in(part)
        elif len(part) >= 12 and not (names_model or _PLAIN_WORDS.fullmatch(part)):
            yield from (part, unquote(part))


class Secrets:
    """Some keys, and the means to take them out of any JSON value."""

    def __init__(self, keys: Iterable[str | None]) -> None:
        self._keys = set(filter(None, keys))
        long_keys = [key for key in self._keys if len(key) >= _SHORTEST_KEY]
        patterns = ["".join(map(_spellings, key)) for key in sorted(long_keys, key=len)[::-1]]
        self._pattern = re.compile("|".join(patterns)) if patterns else None

    def without_placeholder_keys(self) -> "Secrets":
        """Without placeholders such as "anything", which a player may well say."""
        return Secrets(key for key in self._keys if not re.fullmatch(r"[a-zA-Z-]{,11}", key))

    def redact(self, value: Any, name: str = "") -> Any:
        if not self._keys:
            return value
        if isinstance(value, dict):
            return {self.redact(key): self.redact(item, key) for key, item in value.items()}
        if isinstance(value, list):
            return [self.redact(item, name) for item in value]
        if not isinstance(value, str):
            return value
        if name and value.rpartition(" ")[2] in self._keys and _SECRET_NAME.match(name):
            return HIDDEN
        return self._pattern.sub(HIDDEN, value) if self._pattern else value


def _spellings(character: str) -> str:
    """A server may echo a key inside JSON, a URL or HTML, with its punctuation escaped."""
    if character.isalnum():
        return character
    code = ord(character)
    escapes = rf"\\{{1,4}}u{code:04x}|%{code:02x}|&#x{code:x};|&#{code};"
    return rf"(?:\\{{0,4}}{re.escape(character)}|(?i:{escapes}))"
