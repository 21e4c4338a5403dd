"""How often `stop = "decided"` errs, and how much it saves.

Usage: python experiments/benchmarks/stopping.py [RUNS]

Each run draws its deals from a pool that intervals.py simulates, with a known gap. A run looks after
every tenth deal, and may go on for four times the size that a 5-point gap needs.
"""

import sys
from multiprocessing import Pool

import numpy as np
from intervals import DEALS, simulate

from werewolf_sim.analysis.differences import SIDES, comparisons_among, gaps_by_deal
from werewolf_sim.analysis.intervals import Paired
from werewolf_sim.analysis.sample import seats_frame
from werewolf_sim.analysis.sequences import Comparison

POOL, MARGIN, LOOK = 3000, 0.05, 10


def deals_with(design, gap):
    """A row for each deal and a column for each of SIDES. It is NaN where a deal gives no gap."""
    pool = np.full((POOL, len(SIDES)), np.nan)
    seats = seats_frame(simulate(design, 1, gap, POOL))
    for (*_, side), deals, gaps in gaps_by_deal(seats, ["a", "b"]):
        pool[deals - 1, SIDES.index(side)] = gaps
    return pool


def one_run(pool, most, rng):
    """The deals that it took, and whether it told the agents apart, overall or on a side."""
    comparisons, played = [Comparison(MARGIN, comparisons_among(2)) for _ in SIDES], 0
    while played < most and not comparisons[0].is_decided:
        played += LOOK
        for comparison, gaps in zip(
            comparisons, pool[rng.integers(len(pool), size=LOOK)].T, strict=True
        ):
            if (known := gaps[~np.isnan(gaps)]).size:
                comparison.add(*known)
    return played, any(comparison.is_distinct for comparison in comparisons)


def measure(design, runs):
    equal, apart, rng = deals_with(design, 0), deals_with(design, 0.2), np.random.default_rng(0)
    spread = Paired()
    spread.add(equal[:, 0])
    size = spread.deals_needed(MARGIN)
    equal = np.concatenate([equal, -equal])  # This makes the pool's own gap exactly 0.
    (null_deals, errors), (deals, found) = (
        np.mean([one_run(pool, 4 * size, rng) for _ in range(runs)], axis=0)
        for pool in (equal, apart)
    )
    return (
        f"{design}: a fixed run takes {size} deals. Equal agents: told apart in {errors:.1%}, after "
        f"{null_deals / size:.0%} of that. A gap of {100 * apart[:, 0].mean():.1f} points: found in "
        f"{found:.1%}, after {deals / size:.0%}."
    )


if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 1000
    with Pool(len(DEALS)) as pool:
        print("\n".join(pool.starmap(measure, [(design, runs) for design in DEALS])))
