"""Do the report's intervals and tests mean what they say?

Results are drawn from a model whose true rates are known, on the real schedules, and go through the
report's own code. Each deal has a bias of its own, which all its games share.
"""

import json
import sys
from multiprocessing import Pool

import numpy as np
from scipy import special, stats

from werewolf_sim.analysis import sample
from werewolf_sim.analysis.differences import Differences
from werewolf_sim.analysis.intervals import Rates
from werewolf_sim.analysis.ratings import Ratings
from werewolf_sim.experiment.file import load_experiment
from werewolf_sim.experiment.schedule import schedule_of
from werewolf_sim.store.counts import FIELDS
from werewolf_sim.store.rows import GameRow, Meta, Seat

DEALS = {"sides": 60, "mixed": 120, "seat": 120}
WOLVES_WIN = 0.55  # between equal agents
SPREAD = 0.25  # a deal's own rate is within this of that
GAP = 0.10
# In `mixed`, a's lead in wolves' seats less its lead in good seats is 2.48 of 9 on average.
MIXED_SCALE = 9 / 2.48 / 2
TALLIES = json.dumps([[0] * len(FIELDS)] * 9)


def experiment_of(design, seed):
    agents = dict.fromkeys("abz" if design == "seat" else "ab", "random")
    background = {"background": "z"} if design == "seat" else {}
    keys = {"board": "standard-9", "design": design, "seed": seed, "agents": agents}
    return load_experiment(keys | background)


def edge(design, fixture):
    """How much of the gap this game gives the wolves, scaled so that a's win rate is GAP above b's."""
    signs = {"a": 0.5, "b": -0.5, "z": 0}
    shares = [
        (signs[n], role == "werewolf")
        for n, role in zip(fixture.lineup, fixture.roles, strict=True)
    ]
    wolves, good = ([sign for sign, wolf in shares if wolf == side] for side in (True, False))
    if design == "seat":
        return sum(wolves) - sum(good)
    tilt = np.mean(wolves) - np.mean(good)
    # In a mixed game an agent's seats help both sides, so it takes a larger effect to show the gap.
    return tilt if design == "sides" else np.sign(sum(wolves) - sum(good)) * MIXED_SCALE


def simulate(design, seed, gap, deals):
    experiment = experiment_of(design, seed)
    schedule, rng = schedule_of(experiment), np.random.default_rng([seed, int(gap * 100)])
    agents = {name: {} for name in experiment.agents}
    meta = Meta(
        design=schedule.design,
        language="en",
        boards=[],
        planned=0,
        agents=agents,
        schedule=schedule.identity(),
    )
    biases, games = rng.uniform(-SPREAD, SPREAD, deals + 1), []
    for number in range(1, deals * len(schedule.slots) + 1):
        fixture = schedule.fixture(number)
        chance = WOLVES_WIN + biases[fixture.deal] + gap * edge(design, fixture)
        winner = "wolves" if rng.random() < chance else "good"
        seats = [
            Seat(name, role, "wolves" if role == "werewolf" else "good")
            for name, role in zip(fixture.lineup, fixture.roles, strict=True)
        ]
        row = GameRow(number, fixture.deal, fixture.seed, None, winner, 0, 0, "", TALLIES)
        games.append(sample.Played(row, seats, meta, True))
    return games


def differences_of(seats):
    differences = Differences(["a", "b"])
    differences.add(seats)
    return differences.table()


def one_run(arguments):
    design, seed = arguments
    games = simulate(design, seed, 0, DEALS[design])
    seats = sample.seats_frame(games)
    rates, ratings = Rates(["agent", "role"], {"won": ("won", "one")}), Ratings(["a", "b", "z"])
    rates.add(seats)
    ratings.add(games)
    result = {"claims a difference": differences_of(seats).distinct.any()}
    for row in rates.table("won", once_a_game=True).query("agent == 'a'").itertuples():
        truth = WOLVES_WIN if row.role == "werewolf" else 1 - WOLVES_WIN
        result[f"covers {row.role}"] = row.low <= truth <= row.high
    rating = ratings.fit()[0].iloc[0]
    result["covers the rating"] = rating.low <= 0 <= rating.high

    gapped = differences_of(sample.seats_frame(simulate(design, seed, GAP, DEALS[design]))).iloc[0]
    return result | {
        "finds the gap": gapped.p < 0.05,
        "finds it after Holm": gapped.distinct,
        "gap": gapped.difference,
    }


def theory(design):
    """The paired t-test's power, from the mean and spread of a deal's difference in a huge run."""
    seats = sample.seats_frame(simulate(design, 10**6, GAP, 20_000))
    keys = ["deal_key", "agent", "team"] if design == "sides" else ["deal_key", "agent"]
    by_deal = seats.groupby(keys).won.mean().groupby(["deal_key", "agent"]).mean().unstack()
    gaps, degrees = by_deal.a - by_deal.b, DEALS[design] - 1
    shift = gaps.mean() / gaps.std() * np.sqrt(DEALS[design])
    return stats.nct.sf(special.stdtrit(degrees, 0.975), degrees, shift)


if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 1000
    with Pool() as pool:
        for design, power in zip(DEALS, pool.map(theory, DEALS), strict=True):
            results = pool.map(one_run, [(design, seed) for seed in range(runs)], 25)
            print(
                f"{design}: {runs} runs of {DEALS[design]} deals; theory finds the gap in {power:.1%}"
            )
            for key in results[0]:
                print(f"  {key:<22}{np.mean([r[key] for r in results if key in r]):7.1%}")
