"""Agents that are told the result, and that carry memory from game to game."""

from pathlib import Path

import pytest

from werewolf_sim import InputError, RandomAgent, RunError, check_agent, run_experiment

EXAMPLE = Path(__file__).parents[2] / "experiments/agents/experienced.py"


class Diarist(RandomAgent):
    """It says what it remembers, and tries to pass a note to its own other seats."""

    remembers = True

    def act(self, view):
        assert self.memory.setdefault("note", view.seat) == view.seat
        self.rng.seed(len(self.memory.get("games", ())) + self.rng.random())
        return super().act(view)

    def on_game_end(self, view, won):
        ending = view.events[-1]
        assert won == (ending.winner == ("wolves" if view.is_wolf else "good"))
        assert "note" not in self.memory
        self.memory.setdefault("games", []).append(" ".join(ending.roles))


def play(out, games, agent=Diarist, **keys):
    experiment = {"board": "standard-9", "games": games, "agents": {"d": agent, "r": "random"}}
    return run_experiment(experiment | keys, out, workers=1, progress=False)


def test_a_learner_meets_each_deal_once_and_in_order():
    run = play("run", 12)
    deals = run.seats.groupby("game").role.agg(" ".join)
    assert list(run.memories.game) == [1, 2, 3, 5, 6, 7, 9, 10, 11]
    for game, memory in zip(run.memories.game, run.memories.memory, strict=True):
        seats = (run.seats.query(f"game == {game}").agent == "d").sum()
        assert memory["games"] == [
            deals[n] for n in range(game % 4, game + 1, 4) for _ in range(seats)
        ]
    assert any("history of learning" in note for note in run.report().notes)


@pytest.mark.slow
def test_a_resumed_learner_plays_the_same_games():
    whole, _, resumed = play("whole", 12), play("parts", 6), play("parts", 12)
    assert resumed.decisions.equals(whole.decisions)
    assert resumed.memories.equals(whole.memories)


def test_a_plain_agent_in_a_worker_is_told_the_result():
    class Told(RandomAgent):
        def on_game_end(self, view, won):
            raise ValueError(f"{view.events[-1].kind} {won in (True, False)}")

    with pytest.raises(RunError, match="game_over True"):
        play("run", 1, Told)
    with pytest.raises(AssertionError, match="on_game_end raised"):
        check_agent(Told, board="quick-6", games=1)


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"on_game_end": lambda self, view, won: self.memory.update({3: "x"})}, "text as keys"),
        ({"__init__": lambda self: setattr(self, "memory", {})}, "replaces self.memory"),
        ({"on_game_end": RandomAgent.on_game_end}, "Add that method"),
    ],
)
def test_memory_that_would_be_lost_is_refused(members, message):
    with pytest.raises((RunError, InputError), match=message):
        play("run", 1, type("Faulty", (Diarist,), members))


@pytest.mark.slow
def test_the_example_reads_its_lessons_and_pays_for_none_twice(werewolf, write, model, server):
    file = write(agents={"m": model(type=f"{EXAMPLE}:Experienced")}, games=1)
    assert werewolf("run", file).status == 0
    first = len(server.requests)
    assert "From an earlier game" not in str(server.requests)
    assert werewolf("run", file, "--games", 2).status == 0
    assert (
        "From an earlier game: A plain answer" in server.requests[first]["messages"][1]["content"]
    )
    paid, again = len(server.requests), ("play", "--experiment", file, "--game", 2)
    assert "remembers game 1" in werewolf(*again).err
    assert werewolf(*again, "--out", "results/test").status == 0
    assert len(server.requests) == paid
