"""One engine's bare loop with 12 seats and random agents: python loops.py ENGINE SECONDS

Prints decisions and games a second of CPU time. A speech counts as a decision.
"""

import itertools
import os
import random
import sys
import time


def ours(bot):
    import werewolf_sim

    cls = getattr(werewolf_sim, bot)

    def play(seed):
        game, decisions = werewolf_sim.Game("standard-12", seed), 0
        agents = {seat: cls.seeded(seed * 12 + seat) for seat in range(1, 13)}
        while not game.over:
            for seat in game.pending:
                game.act(seat, agents[seat].act(game.observe(seat)))
                decisions += 1
        return decisions

    return play


def textarena():
    import textarena

    def play(seed):
        env = textarena.make("SecretMafia-v0-raw", discussion_rounds=1, mafia_ratio=1 / 3)
        env.reset(num_players=12, seed=seed)
        rng, done, decisions = random.Random(seed), False, 0
        while not done:
            env.get_observation()
            talking = env.phase.name == "DAY_DISCUSSION"
            done, _ = env.step(
                "I have nothing to add yet."
                if talking
                else f"[{rng.choice(env.state.game_state['alive_players'])}]"
            )
            decisions += 1
        env.close()
        return decisions

    return play


def kaggle():
    os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"  # or its import goes to the network
    from kaggle_environments import make

    roles = ["Werewolf"] * 4 + ["Seer", "Doctor"] + ["Villager"] * 6
    agents = [{"id": f"p{n}", "role": role, "agent_id": "random"} for n, role in enumerate(roles)]

    def play(seed):
        random.seed(seed)
        steps = make("werewolf", configuration={"agents": agents}).run(["random"] * 12)
        return sum(player.status == "ACTIVE" for step in steps for player in step)

    return play


def rates(play, seeds, seconds):
    """Decisions and games a second of CPU time."""
    started, decisions, games = time.process_time(), 0, 0
    while (elapsed := time.process_time() - started) < seconds:
        decisions, games = decisions + play(next(seeds)), games + 1
    return decisions / elapsed, games / elapsed


ENGINES = {"ours": lambda: ours("RandomAgent"), "textarena": textarena, "kaggle": kaggle}

if __name__ == "__main__":
    play = ENGINES[sys.argv[1]]()
    play(0)
    print(*rates(play, itertools.count(1), float(sys.argv[2])))
