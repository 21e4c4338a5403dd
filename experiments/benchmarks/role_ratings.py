"""Whether the ratings by role cover the truth, and whether they give Mini-Mafia's published order.

python experiments/benchmarks/role_ratings.py [FOLDER WITH mini-mafia-wins.csv]
"""

import sys
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
from scipy.special import expit

from werewolf_sim.analysis.ratings import ELO
from werewolf_sim.analysis.role_ratings import RoleRatings

CARDS = ["werewolf"] * 2 + ["seer", "guard"] + ["villager"] * 4
ROLES, AGENTS = list(dict.fromkeys(CARDS)), 6
SKILLS = {"Deceive": "werewolf", "Disclose": "seer", "Detect": "villager"}


def played(deal, agents, cards, wolves_won):
    """As much of a game as the ratings read."""
    return SimpleNamespace(
        row=SimpleNamespace(deal_key=deal, winner="wolves" if wolves_won else "good"),
        seats=[SimpleNamespace(agent=str(a), role=r) for a, r in zip(agents, cards, strict=True)],
        wolf_team={"werewolf"},
        is_rated=True,
        is_background_alone=len(set(map(str, agents))) == 1,
        board=None,
    )


def at_random(rng, skills):
    return [rng.integers(AGENTS, size=len(CARDS))]


def in_leagues(rng, skills):
    """The strong mostly meet the strong, so all the raw rates look alike."""
    league = np.argsort(skills.mean(1)).reshape(2, -1)[rng.integers(2)]
    guests = rng.random(len(CARDS)) < 0.15
    return [np.where(guests, at_random(rng, skills)[0], rng.choice(league, len(CARDS)))]


def against_the_best(rng, skills):
    """Agent 0 is a wolf whenever the best seer is at the table."""
    table = at_random(rng, skills)[0]
    if table[2] == skills[:, 1].argmax():
        table[:2] = 0
    return [table]


def one_seat(rng, skills):
    """A deal of the `seat` design, whose games share their luck."""
    seat = CARDS.index(rng.choice(ROLES))
    return [np.where(np.arange(len(CARDS)) == seat, agent, 0) for agent in range(AGENTS)]


def coverage(schedule, games, spread, runs=200, seed=0):
    """The share of intervals that hold the true rating, and of runs that tell two equal agents apart."""
    rng, held, apart = np.random.default_rng(seed), [], []
    signs, columns = np.where(np.array(CARDS) == "werewolf", 1, -1), list(map(ROLES.index, CARDS))
    background = "0" if schedule is one_seat else None
    for _ in range(runs):
        skills, ratings, total = (
            rng.normal(0, spread, (AGENTS, len(ROLES))),
            RoleRatings(background),
            0,
        )
        for deal in count():
            tables, luck = schedule(rng, skills), rng.random()
            for table in tables:
                draw = luck if rng.random() < 0.7 else rng.random()
                won = draw < expit(0.3 + signs @ skills[table, columns])
                ratings.add([played(deal, table, CARDS, won)])
            if (total := total + len(tables)) >= games:
                break
        table, differences = ratings.fit()
        truth = ELO * (skills - (skills[0] if background else skills.mean(0)))
        for row in table[table["identified"] & (table["agent"] != background)].itertuples():
            held.append(row.low <= truth[int(row.agent), ROLES.index(row.role)] <= row.high)
        apart.append(differences["distinct"].any())
    return np.mean(held), np.mean(apart)


def mini_mafia(folder):
    """For each role, the rank correlation with the paper's skills."""
    wins, ratings, deals = pd.read_csv(folder / "mini-mafia-wins.csv"), RoleRatings(None), count()
    cells = wins.melt(["capability", "model"], var_name="table", value_name="wins")
    # A model among its own copies is one set of games, which the file lists under each skill.
    for row in cells[(cells.model != cells.table) | (cells.capability == "Deceive")].itertuples():
        cards = list(SKILLS.values())
        agents = [row.model if card == SKILLS[row.capability] else row.table for card in cards]
        results = ((game < row.wins) == (row.capability == "Deceive") for game in range(100))
        ratings.add([played(next(deals), agents, cards, result) for result in results])
    ours = ratings.fit()[0].pivot(index="agent", columns="role", values="rating")
    theirs = pd.read_csv(folder / "mini-mafia-scores.csv", index_col="Model")
    return {role: ours[role].corr(theirs[skill], "spearman") for skill, role in SKILLS.items()}


if __name__ == "__main__":
    for schedule in (at_random, in_leagues, against_the_best, one_seat):
        cells = [f"{coverage(schedule, games, 0.5)[0]:.1%}" for games in (100, 1500)]
        false_gaps = coverage(schedule, 1500, 0)[1]
        print(f"| {schedule.__name__} | {' | '.join(cells)} | {false_gaps:.1%} |", flush=True)
    for data in sys.argv[1:]:
        print({role: round(value, 2) for role, value in mini_mafia(Path(data)).items()})
