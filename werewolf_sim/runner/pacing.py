"""Spending a budget on games and deals that can be finished, the lowest numbers first."""

import asyncio
from bisect import insort
from collections.abc import Callable, Iterable
from typing import NamedTuple

from werewolf_sim.experiment.plan import Plan
from werewolf_sim.models.ledger import Ledger
from werewolf_sim.models.prices import quote
from werewolf_sim.runner.rehearsal import Rehearsal

_MARGIN = 1.3
_REHEARSED_DEALS = 2
_PRIOR_WEIGHT_IN_GAMES = 3  # The weight of the rehearsal's estimate, beside finished games.


class _Guess(NamedTuple):
    calls: float
    cost: float


class Pacer:
    """Holds back a deal, or a game in mid-play, while those before it need what money is left."""

    def __init__(self, plan: Plan, ledger: Ledger, owed_in: Callable[[int], list[int]]) -> None:
        """`owed_in` gives a deal's unplayed games that call a model."""
        self._plan, self._ledger, self._owed_in = plan, ledger, owed_in
        self._rehearsal = Rehearsal(plan)
        self._guesses: dict[int, _Guess] = {}
        self._finished, self._spent, self._guessed = 0, 0.0, 0.0
        self._open_deals = 0
        self._owed: set[int] = set()
        self._playing: list[int] = []
        self._changed = asyncio.Event()

    async def admit(self, game: int) -> None:
        """Wait until the game's deal may begin."""
        while game > self._open_deals * len(self._plan.schedule.slots):
            games = self._owed_in(self._open_deals + 1)
            if self._owed and not self._can_finish([*self._owed, *games]):
                await self._next_change()
            else:
                self._owed.update(games)
                self._open_deals += 1

    async def before_call(self, game: int) -> None:
        """Wait until the budget can finish this game as well as those under way before it."""
        if game not in self._playing:
            insort(self._playing, game)
        while self._playing[0] != game and not self._ledger.exhausted:
            if self._can_finish(self._playing[: self._playing.index(game) + 1]):
                return
            await self._next_change()

    def ended(self, game: int, finished: bool) -> None:
        self._owed.discard(game)
        if game in self._playing:
            self._playing.remove(game)
            if finished:
                self._finished += 1
                self._spent += self._ledger.charged_by_game.get(game, 0)
                self._guessed += self._guess(game).cost
        self._changed.set()

    def write_off(self, is_lost: Callable[[int], bool]) -> None:
        """Stop waiting for games that will not be played."""
        self._owed = {game for game in self._owed if not is_lost(game)}
        self._changed.set()

    async def _next_change(self) -> None:
        self._changed.clear()
        await self._changed.wait()

    def _can_finish(self, games: Iterable[int]) -> bool:
        left = (self._ledger.budget or 0) - self._ledger.totals.charged
        for game in games:
            left -= self._still_needs(game)
            if left < 0:
                return False
        return True

    def _still_needs(self, game: int) -> float:
        guess, charged = self._guess(game), self._ledger.charged_by_game.get(game, 0)
        ratio = self._spent / self._guessed if self._guessed else 1
        scale = (ratio * self._finished + _PRIOR_WEIGHT_IN_GAMES) / (
            self._finished + _PRIOR_WEIGHT_IN_GAMES
        )
        # A model that thinks costs many times the guess, and its first calls show that.
        at_this_rate = charged * guess.calls / max(1, self._ledger.calls_by_game[game])
        return max(_MARGIN * max(scale * guess.cost, at_this_rate) - charged, charged / 4)

    def _guess(self, game: int) -> _Guess:
        """From a rehearsal of the same line-up in the first deals, with no cache hits."""
        per_deal = len(self._plan.schedule.slots)
        slot = (game - 1) % per_deal
        if slot not in self._guesses:
            calls = cost = 0.0
            for deal in range(_REHEARSED_DEALS):
                for name, own in self._rehearsal.of_game(deal * per_deal + slot + 1).items():
                    quoted = quote(self._plan.roster[name].spec)
                    calls += own.calls
                    cost += quoted.price.of(own.prompt, 0, own.completion) if quoted else 0
            self._guesses[slot] = _Guess(calls / _REHEARSED_DEALS, cost / _REHEARSED_DEALS)
        return self._guesses[slot]
