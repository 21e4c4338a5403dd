"""Under a budget, start a deal only if the deals already begun can still be finished."""

import asyncio
from collections.abc import Callable, Sequence

from werewolf_sim.llm.ledger import Ledger

_MARGIN = 1.3


class Pacer:
    def __init__(
        self, ledger: Ledger, guesses: Sequence[float], owed_in: Callable[[int], list[int]]
    ) -> None:
        """`guesses` are the costs of a deal's games. `owed_in` gives a deal's unplayed games."""
        self._ledger = ledger
        self._guesses = guesses
        self._owed_in = owed_in
        self._spent = self._guessed = sum(guesses)  # of finished games, and one deal as guessed
        self._open_deals = 0
        self._owed: set[int] = set()
        self._changed = asyncio.Event()

    async def admit(self, deal: int) -> None:
        while deal > self._open_deals:
            games = self._owed_in(self._open_deals + 1)
            if self._owed and not self._affordable(games):
                self._changed.clear()
                await self._changed.wait()
            else:
                self._owed.update(games)
                self._open_deals += 1

    def ended(self, game: int, finished: bool) -> None:
        self._owed.discard(game)
        if finished:
            self._spent += self._charged(game)
            self._guessed += self._guess(game)
        self._changed.set()

    def write_off(self, is_lost: Callable[[int], bool]) -> None:
        """Stop waiting for games that will not be played."""
        self._owed = {game for game in self._owed if not is_lost(game)}
        self._changed.set()

    def _affordable(self, games: list[int]) -> bool:
        # Short games finish first, so the games still going count too, at their guess or more.
        spent = self._spent + sum(max(self._charged(g), self._guess(g)) for g in self._owed)
        scale = spent / (self._guessed + sum(map(self._guess, self._owed)) or 1)
        ahead = sum(
            max(_MARGIN * scale * self._guess(game) - self._charged(game), self._charged(game) / 4)
            for game in (*self._owed, *games)
        )
        return self._ledger.totals.charged + ahead <= (self._ledger.budget or 0)

    def _guess(self, game: int) -> float:
        return self._guesses[(game - 1) % len(self._guesses)]

    def _charged(self, game: int) -> float:
        return self._ledger.charged_by_game.get(game, 0)
