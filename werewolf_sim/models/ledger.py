"""What a job has spent on model calls, against its budget."""

from collections import Counter
from dataclasses import dataclass

from werewolf_sim.store.rows import CallRow
from werewolf_sim.store.writer import Writer


@dataclass
class Totals:
    """Sums over the whole run. A sum is None until some reply has reported its part."""

    calls: int = 0
    tokens: int | None = None
    cached_tokens: int | None = None
    cost: float | None = None
    unpriced: int = 0
    charged: float = 0

    def add(self, row: CallRow) -> None:
        self.calls += 1
        if row.prompt_tokens is not None:
            self.tokens = (self.tokens or 0) + row.prompt_tokens + (row.completion_tokens or 0)
        if row.cached_tokens is not None:
            self.cached_tokens = (self.cached_tokens or 0) + row.cached_tokens
        if row.cost is None:
            self.unpriced += 1
        else:
            self.cost = (self.cost or 0) + row.cost


class Ledger:
    """The calls of one or more stores, and what the budget was charged for them."""

    def __init__(self, budget: float | None) -> None:
        self.budget = budget
        self.totals = Totals()
        self.charged_by_game: dict[int, float] = {}
        self.calls_by_game: Counter[int] = Counter()

    def count_stored(self, writer: Writer) -> None:
        """A budget covers earlier attempts at the job too."""
        for row in writer.calls():
            self.count(row)
        for game, charge in writer.unanswered_charges():
            self.charge(game, charge)

    @property
    def exhausted(self) -> bool:
        return self.budget is not None and self.totals.charged >= self.budget

    def count(self, row: CallRow) -> None:
        self.totals.add(row)
        self.calls_by_game[row.game] += 1
        self.charge(row.game, row.charge)

    def charge(self, game: int, dollars: float) -> None:
        self.totals.charged += dollars
        self.charged_by_game[game] = self.charged_by_game.get(game, 0) + dollars
