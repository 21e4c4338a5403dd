"""Spending replays where the wolves' chance changes, and marking the changes that are beyond noise.

One set of replays chooses what to mark, and another measures it. The largest change in a noisy
series is partly luck, so the replays that found it would overstate it.
"""

from collections.abc import Awaitable, Callable, Sequence
from itertools import combinations, pairwise
from math import ceil, hypot, log2

from msgspec import structs

from werewolf_sim.studies.review.findings import Alternative, Chance, Mark

# It is given the decisions made, the number of replays, and a move to force next.
Measure = Callable[[int, int, str | None], Awaitable[Chance]]
# It gives the other moves open in a marked one, and whether the wolves would choose among them.
Options = Callable[[Mark], tuple[list[str], bool]]

_MOST_MARKED, _LEAST_CHANGE = 4, 0.1
_FIRST_POINTS, _MORE_POINTS = 10, 20
_MOST_STRETCHES = 2
_WORTH_A_LOOK, _WORTH_MEASURING = 0.15, 0.2
_COST_OF_DOUBLING = 0.06  # A stretch of twice the moves must change the chance by this much more.
# Several changes are tested in each game, so each must be beyond its 99% interval.
_WIDENING = 2.576 / 1.96
# These are shares of the replays behind a marked figure.
_TO_SEARCH, _TO_SCREEN = 0.4, 0.5


def most_replays(replays: int) -> int:
    marks = _MOST_MARKED * (3 + 2 * _TO_SCREEN) + _MOST_STRETCHES * 2
    return ceil(replays * (_TO_SEARCH * (_FIRST_POINTS + _MORE_POINTS) + marks))


async def search(
    measure: Measure, cuts: Sequence[int], options: Options, replays: int
) -> tuple[dict[int, Chance], list[Mark]]:
    """`cuts` counts the decisions made before each move, and at the end."""
    rough = await _survey(measure, cuts, ceil(replays * _TO_SEARCH))
    fine: dict[int, Chance] = {}
    marked: dict[tuple[int, int], Mark] = {}

    async def test(start: int, end: int) -> None:
        for index in (start, end):
            if index not in fine:
                fine[index] = await measure(cuts[index], replays, None)
        mark = Mark(cuts[start] + 1, cuts[end], fine[start], fine[end], end - start > 1)
        if is_beyond_noise(mark.before, mark.after):
            best = None if mark.is_stretch else await _best(measure, mark, *options(mark), replays)
            marked[start, end] = structs.replace(mark, alternative=best)

    spans = _by_change(rough)
    for start, end in [(a, b) for a, b in spans if b - a == 1][:_MOST_MARKED]:
        await test(start, end)
    # What no single move explains may have come in many small steps.
    taken = list(marked)
    for _ in range(min(_MOST_STRETCHES, _MOST_MARKED - len(marked))):
        free = ((a, b) for a, b in spans if b - a > 1 and all(b <= c or d <= a for c, d in taken))
        if stretch := next(free, None):
            taken.append(stretch)
            await test(*stretch)
    points = {cuts[index]: chance for index, chance in sorted((rough | fine).items())}
    return points, [marked[span] for span in sorted(marked)]


def is_beyond_noise(before: Chance, after: Chance) -> bool:
    """By Newcombe's interval for the difference of two rates."""
    lower, higher = sorted((before, after), key=lambda each: each.chance)
    noise = _WIDENING * hypot(lower.high - lower.chance, higher.chance - higher.low)
    return higher.chance - lower.chance > max(noise, _LEAST_CHANGE)


async def _survey(measure: Measure, cuts: Sequence[int], replays: int) -> dict[int, Chance]:
    """Measure evenly spaced moves, and then keep halving the gap in which the chance changes most."""
    last, points = len(cuts) - 1, dict[int, Chance]()
    for index in sorted({round(last * step / _FIRST_POINTS) for step in range(_FIRST_POINTS + 1)}):
        points[index] = await measure(cuts[index], replays, None)
    for _ in range(_MORE_POINTS):
        gaps = [(_change(points, a, b), a, b) for a, b in pairwise(sorted(points)) if b - a > 1]
        change, start, end = max(gaps, default=(0, 0, 0))
        if change < _WORTH_A_LOOK:
            break
        points[(start + end) // 2] = await measure(cuts[(start + end) // 2], replays, None)
    return points


def _by_change(points: dict[int, Chance]) -> list[tuple[int, int]]:
    """The spans between measured points, from the one with the largest change for its length."""
    scores = {
        (start, end): _change(points, start, end) - _COST_OF_DOUBLING * log2(end - start)
        for start, end in combinations(sorted(points), 2)
        if _change(points, start, end) >= _WORTH_MEASURING
    }
    return sorted(scores, key=scores.__getitem__, reverse=True)


def _change(points: dict[int, Chance], start: int, end: int) -> float:
    return abs(points[end].chance - points[start].chance)


async def _best(
    measure: Measure, mark: Mark, moves: list[str], for_wolves: bool, replays: int
) -> Alternative | None:
    """Screen all the moves, then the best third of them, and measure the winner afresh."""
    for keep in (ceil(len(moves) / 3), 1):
        if len(moves) > keep:
            each = ceil(replays * _TO_SCREEN / len(moves))
            tried = {move: (await measure(mark.first - 1, each, move)).chance for move in moves}
            moves = sorted(moves, key=tried.__getitem__, reverse=for_wolves)[:keep]
    if not moves:
        return None
    return Alternative(moves[0], await measure(mark.first - 1, replays, moves[0]))
