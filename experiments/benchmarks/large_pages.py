"""The processor time of `report` with many agents, and of a very large game's page."""

import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from msgspec import structs

from werewolf_sim import HeuristicAgent, run_experiment

GAMES = 1600


class Wordy(HeuristicAgent):
    """It speaks at length and never votes, so that the game lasts."""

    def act(self, view):
        action = super().act(view)
        if view.question.kind == "vote":
            return view.legal_actions[-1]
        more = (
            f"I wonder about Player {self.rng.choice(view.alive)}, for reason {self.rng.random()}."
            for _ in range(25)
        )
        return (
            structs.replace(action, text=" ".join([action.text, *more])) if action.text else action
        )


def werewolf(*words):
    before = os.times()
    subprocess.run(
        [sys.executable, "-m", "werewolf_sim", *map(str, words)], check=True, capture_output=True
    )
    return sum(os.times()[2:4]) - sum(before[2:4])


def played(folder, agents, **keys):
    experiment = {"board": "standard-9", "games": GAMES, "agents": agents} | keys
    return run_experiment(experiment, folder, workers=1, progress=False)


def with_named_players(run, folder):
    if not folder.exists():
        rng, lines = random.Random(0), []
        for record in run.records.drop(columns=["game", "deal_key"]).to_dict("records"):
            names = [f"player {number}" for number in rng.sample(range(100), 9)]
            lines.append(json.dumps(record | {"agents": names}))
        folder.with_suffix(".jsonl").write_text("\n".join(lines), "utf-8")
        werewolf("referee", folder.with_suffix(".jsonl"), "--out", folder)
    return folder


def main(scratch):
    names = [
        f"Qwen2.5-{n // 2}B-Instruct-{('direct', 'coached')[n % 2]}-temperature-0.7"
        for n in range(20)
    ]
    two, twenty = (played(scratch / str(n), dict.fromkeys(names[:n], "random")) for n in (2, 20))
    for name, run in (
        ("2 agents", two.path),
        ("20 agents", twenty.path),
        ("100 players", with_named_players(two, scratch / "100")),
    ):
        print(f"report on {GAMES:,} games of {name}: {werewolf('report', run):.1f} s")
    board, rules = (
        "werewolf=7, seer, witch, hunter, guard, villager=13",
        {"max_rounds": 10, "explode": "never", "win": "all"},
    )
    large = played(scratch / "large", {"wordy": Wordy}, board=board, rules=rules, games=1)
    seconds = werewolf("show", large.path, 1, "--html", scratch / "large.html")
    size = f"{large.games.rounds[0]} days and {len(large.speeches)} speeches"
    print(f"show --html of 24 seats, {size}: {seconds:.1f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
