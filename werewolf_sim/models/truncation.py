"""Noticing a server that drops part of a prompt without a word, as Ollama does.

The only evidence is its count of the prompt's tokens. A false verdict drops speeches or stops the
run, so each rule asks for a count that an honest server would not give.
"""

from collections.abc import Awaitable, Callable
from typing import Literal

_SMALLEST_CONTEXT = 1024
_TOO_FEW = 0.7  # As a share of the fewest tokens that the prompt could have.
_MEANINGLESS = 0.25  # The same share, below which a count may be a mere placeholder.
_LOWEST_CEILING = 256
# This many prompts with one count suggest a ceiling if their lengths differ widely, and twice as many
# if they differ at all. The seats of one ballot can share a count by chance, so probes decide.
_PROMPTS_AT_A_CEILING = 3

Fit = Literal["whole", "truncated", "suspect", "at_a_ceiling", "needs_a_probe"]


class TruncationWatch:
    """Judges one server's counts. `fewest` is always `tokens.fewest` of the prompt."""

    def __init__(self) -> None:
        self._lowest_ratio = 1.0
        self._longest_whole = 0.0
        self._highest_count = 0
        self._at_highest: set[float] = set()
        self._has_ceiling: bool | None = None  # It is None until probes have said.

    async def probe(self, count: Callable[[float], Awaitable[int | None]]) -> None:
        """`count` gives the server's count of the prompt at a multiple of its length.

        At a ceiling a longer prompt counts no more. If a shorter counts no less, counts mean nothing.
        """
        highest, longer = self._highest_count, await count(1.2)
        if longer is None or longer > highest:
            self._highest_count, self._at_highest = max(self._highest_count, highest + 1), set()
        else:
            self._has_ceiling = 0 < (await count(0.1) or 0) < highest

    def judge(self, fewest: float, reported: int | None, with_thinking: bool = False) -> Fit:
        """A count is "suspect" if it is far too low but the server has never given a better one.

        It is "at_a_ceiling" if this prompt and the earlier ones of that count were all cut. After
        "needs_a_probe", call `probe` and ask again.

        Ollama adds a model's thinking to the prompt's count, so that count may be too high.
        """
        if not reported:
            return "whole"
        # Thinking that fills the context also gives one count, but a far higher one.
        may_be_thinking = with_thinking and reported > 2 * fewest
        if not may_be_thinking and self._stays_at_a_ceiling(fewest, reported):
            if self._has_ceiling or (self._differ_widely() and _is_context_size(reported)):
                return "at_a_ceiling"
            if self._has_ceiling is None:
                return "needs_a_probe"
        has_counted_sensibly = self._longest_whole > 0
        too_few = reported < _TOO_FEW * self._lowest_ratio * fewest
        might_not_fit = fewest > max(self._longest_whole, _SMALLEST_CONTEXT)
        if too_few and might_not_fit and (has_counted_sensibly or _is_context_size(reported)):
            return "truncated"
        if reported < _MEANINGLESS * fewest:
            return "whole" if has_counted_sensibly else "suspect"
        self._lowest_ratio = min(self._lowest_ratio, reported / fewest)
        self._longest_whole = max(self._longest_whole, fewest)
        return "whole"

    def _stays_at_a_ceiling(self, fewest: float, reported: int) -> bool:
        """Prompts of different lengths all have one count, and none has counted more."""
        if reported > self._highest_count:
            self._highest_count, self._at_highest = reported, set()
        if reported < max(self._highest_count, _LOWEST_CEILING):
            return False
        self._at_highest.add(fewest)
        return len(self._at_highest) >= _PROMPTS_AT_A_CEILING * (1 if self._differ_widely() else 2)

    def _differ_widely(self) -> bool:
        return max(self._at_highest) > 1.05 * min(self._at_highest)


def _is_context_size(count: int) -> bool:
    """Most contexts are powers of two. A server cuts to one, or to half, give or take a few tokens."""
    return any(
        size >= _SMALLEST_CONTEXT and size.bit_count() == 1 for size in range(count - 4, count + 5)
    )
