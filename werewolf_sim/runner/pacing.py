"""Under a budget, start a deal only if the deals already begun can still be finished."""

import asyncio
from collections.abc import Callable

from werewolf_sim.llm.ledger import Ledger


class Pacer:
    def __init__(self, ledger: Ledger, guess: float, owed_in: Callable[[int], list[int]]) -> None:
        """`guess` is a game's cost until one is known. `owed_in` gives a deal's unplayed games."""
        self._ledger = ledger
        self._owed_in = owed_in
        self._guess = guess
        self._spent, self._finished = 0.0, 0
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
            self._spent += self._ledger.charged_by_game.get(game, 0)
            self._finished += 1
        self._changed.set()

    def write_off(self, is_lost: Callable[[int], bool]) -> None:
        """Stop waiting for games that will not be played."""
        self._owed = {game for game in self._owed if not is_lost(game)}
        self._changed.set()

    def _affordable(self, games: list[int]) -> bool:
        ledger = self._ledger
        typical = self._spent / self._finished if self._finished else self._guess
        # A game that has passed the typical cost is not over yet: allow it a quarter more.
        ahead = sum(
            max(typical - ledger.charged_by_game.get(game, 0), typical / 4)
            for game in (*self._owed, *games)
        )
        return ledger.budget is None or ledger.totals.charged + ahead <= ledger.budget
