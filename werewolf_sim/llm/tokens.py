"""Rough token counts, and noticing a server that drops part of a prompt without a word."""

from collections import deque
from collections.abc import Iterable, Mapping
from statistics import median

Messages = list[dict[str, str]]

_SMALLEST_CONTEXT = 2048


def estimate(text: str) -> float:
    """About 3.7 characters a token in English, and 1.3 in Chinese."""
    wide = (len(text.encode(errors="replace")) - len(text)) / 2
    return (len(text) - wide) / 3.7 + wide / 1.3


def estimate_prompt(messages: Iterable[Mapping[str, object]]) -> float:
    return sum(estimate(str(message.get("content", ""))) + 4 for message in messages)


class TruncationWatch:
    """Learns how a server counts tokens, and flags a count that is too low for its prompt."""

    def __init__(self) -> None:
        self._ratios: deque[float] = deque(maxlen=15)
        self._counts: deque[int] = deque(maxlen=15)
        self._at_ceiling: dict[int, float] = {}

    def judge(self, estimated: float, reported: int | None) -> str:
        """ "whole", "truncated", or "suspect" if the server's counts have never made sense."""
        if not reported:
            return "whole"
        at_ceiling = (
            reported >= _SMALLEST_CONTEXT - 1 and (reported + reported % 2).bit_count() == 1
        )
        if at_ceiling:
            first = self._at_ceiling.setdefault(reported, estimated)
            if abs(estimated / first - 1) > 0.03:
                return "truncated"
        if len(set(self._counts)) > 1:
            expected = estimated * median(self._ratios)
            if reported < expected * (0.87 if at_ceiling else 0.6) and expected > 1000:
                return "truncated"
        if reported < estimated * 0.4:
            return "suspect"
        self._ratios.append(reported / estimated)
        self._counts.append(reported)
        return "whole"
