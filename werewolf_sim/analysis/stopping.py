"""Ending a run once its comparisons are settled."""

from collections.abc import Iterable

from werewolf_sim.analysis.differences import Key, gaps_by_deal, most_comparisons
from werewolf_sim.analysis.sample import Played, seats_frame
from werewolf_sim.analysis.sequences import Comparison, all_decided
from werewolf_sim.store.rows import GameRow, Meta


class StopRule:
    """Takes a run's games in any order, and tests its complete deals in the order of their numbers.

    The stopping point therefore depends on the results alone, and a resumed run stops there too.
    """

    def __init__(self, meta: Meta, margin: float) -> None:
        self._meta, self._margin = meta, margin
        self._agents = [name for name in meta.agents if name != meta.background]
        self._waiting: dict[int, list[GameRow]] = {}
        self._judged = 0
        self._comparisons: dict[Key, Comparison] = {}
        self._decided: int | None = None

    def __call__(self, rows: Iterable[GameRow]) -> int | None:
        """Take in more games. Returns the deal after which the run is decided, once there is one."""
        for row in rows:
            self._waiting.setdefault(row.deal, []).append(row)
        while not self._decided and (games := self._next_deals()):
            by_deal: dict[int, list[tuple[Key, float]]] = {}
            for key, deals, gaps in gaps_by_deal(seats_frame(games), self._agents):
                for deal, gap in zip(deals.tolist(), gaps.tolist(), strict=True):
                    by_deal.setdefault(deal, []).append((key, gap))
            self._decided = next(
                (deal for deal in sorted(by_deal) if self._judge(by_deal[deal])), None
            )
        return self._decided

    def _next_deals(self) -> list[Played]:
        games: list[Played] = []
        while (
            len(self._waiting.get(self._judged + 1, ())) == self._meta.per_deal
            and len(games) < 2000
        ):
            self._judged += 1
            rows = self._waiting.pop(self._judged)
            games += [Played(row, row.seat_list(), self._meta, True) for row in rows]
        return games

    def _judge(self, gaps: list[tuple[Key, float]]) -> bool:
        """A pair is judged over both sides, or else on each side or role for which it has a gap."""
        comparisons = self._comparisons
        for key, gap in gaps:
            if key not in comparisons:
                comparisons[key] = Comparison(self._margin, most_comparisons(self._meta))
            comparisons[key].add(gap)
        return all_decided(
            comparison
            for (agent, other, side), comparison in comparisons.items()
            if side == "both" or (agent, other, "both") not in comparisons
        )
