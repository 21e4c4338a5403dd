"""Whether the people at a hosted table could tell who was not a person."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from werewolf_sim.analysis.intervals import Paired, Rates
from werewolf_sim.analysis.people import people_rows
from werewolf_sim.store.reader import Reader

ALL_AGENTS = "all but people"
COLUMNS = (
    "agent is_person count deals rate low high chance over_chance over_chance_low over_chance_high"
)


def detection(runs: Sequence[Reader]) -> pd.DataFrame:
    """For each agent, the share of its seats that people named as models.

    `chance` is the share of all the other seats that those people named, which is what they would
    have hit at random.
    """
    columns = ["agent", "is_person", "named", "chance", "game", "deal_key", "one"]
    # A copy of a run has the same guesses, and they count once.
    distinct = dict(each for run in runs for each in _guesses(run))
    guesses = pd.DataFrame(list(distinct.values()), columns=columns)
    both = pd.concat(
        [guesses[~guesses["is_person"].astype(bool)].assign(agent=ALL_AGENTS), guesses]
    )
    rows = []
    for agent, own in both.groupby("agent", sort=False):
        rates, gap = Rates(["agent"], {"named": ("named", "one")}), Paired()
        rates.add(own)
        gap.add((own["named"] - own["chance"]).groupby(own["deal_key"]).mean().to_numpy(float))
        estimate = rates.table("named").iloc[0][["count", "deals", "rate", "low", "high"]]
        rows.append(
            (
                agent,
                own["is_person"].iloc[0],
                *estimate,
                own["chance"].mean(),
                gap.mean,
                *gap.interval(),
            )
        )
    return pd.DataFrame(rows, columns=COLUMNS.split())


def _guesses(run: Reader) -> Iterator[tuple[object, tuple[Any, ...]]]:
    for own in people_rows(run):
        if (named := own["named_as_models"]) is not None:
            game = run.game(own["game"])
            seats = game.seat_list()
            for number, seat in enumerate(seats, 1):
                if number != own["seat"]:
                    is_person = run.meta.agents[seat.agent].get("type") == "human"
                    guess = float(number in named), len(named) / (len(seats) - 1)
                    row = seat.agent, is_person, *guess, game.game, game.deal_key, 1
                    yield (game, own["seat"], number), row
