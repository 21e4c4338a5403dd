"""Rough token counts, with no tokenizer."""

import re
from collections.abc import Iterable, Mapping

Messages = list[dict[str, str]]

_CHINESE = re.compile("[\u4e00-\u9fff]+")
_REPEATS = re.compile(r"(.)\1+")


def estimate(text: str) -> float:
    """About 3.7 characters a token in English, and 1.3 in Chinese."""
    wide = (len(text.encode(errors="replace")) - len(text)) / 2
    return (len(text) - wide) / 3.7 + wide / 1.3


def estimate_prompt(messages: Iterable[Mapping[str, object]]) -> float:
    return sum(estimate(str(message.get("content", ""))) + 4 for message in messages)


def fewest(messages: Iterable[Mapping[str, object]]) -> float:
    """A count that real tokenizers exceed: one for each word, and for two Chinese characters."""
    text = " ".join(str(message.get("content", "")) for message in messages)
    chinese = "" if text.isascii() else _REPEATS.sub(r"\1", "".join(_CHINESE.findall(text)))
    return max(1, len(text.split()) + len(chinese) / 2)
