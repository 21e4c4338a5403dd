"""A stored game is never silently replayed, or retold, under other rules."""

import numpy as np
import pytest
from support.table import play_out

from werewolf_sim import Action, Game, HeuristicAgent, InputError, RandomAgent, run_experiment


@pytest.fixture
def changed_rules(monkeypatch):
    monkeypatch.setattr("werewolf_sim.engine.deaths._NO_LAST_WORDS", ("explode", "taken", "exile"))


def test_changed_rules_refuse_every_replay(bots, changed_rules):
    for replay in (
        lambda: bots.game(4),
        lambda: bots.fork(4, 2, "fork", progress=False),
        lambda: bots.quiz("random", progress=False),
    ):
        with pytest.raises(InputError, match=r"differs.*can be read, but not replayed"):
            replay()


def test_changed_rules_leave_a_transcript_as_it_was(werewolf, bots, request):
    before = werewolf("show", bots.path, 4).out
    request.getfixturevalue("changed_rules")
    assert ".5" in before
    assert werewolf("show", bots.path, 4).out == before


def test_only_a_new_version_of_a_bot_refuses_a_resume(monkeypatch):
    def run(games):
        experiment = {"board": "quick-6", "agents": {"bot": "heuristic"}}
        return run_experiment(experiment, "run", games=games, workers=1, progress=False)

    run(1)
    monkeypatch.setattr("werewolf_sim.store.rows.VERSION", "9.0.0")
    assert len(run(2).games) == 2
    monkeypatch.setattr(HeuristicAgent, "_version", 9)
    with pytest.raises(InputError, match=r"agents\.bot\.version changed from \d to 9"):
        run(3)


@pytest.mark.parametrize(
    ("before", "after"),
    [({1, 2}, {1, 3}), (np.zeros(2000), np.eye(1, 2000, 1000)[0]), ({(1, 2): 0}, {(1, 2): 1})],
    ids=["set", "array", "tuple keys"],
)
def test_changed_constant_of_a_scripts_agent_is_noticed(before, after):
    from support.internals import find_code

    script = {"__name__": "__main__"}
    exec("class Mine:\n def act(self, view):\n  return LIKED", script)
    digests = []
    for script["LIKED"] in (before, before.copy(), after):
        digests.append(find_code(script["Mine"]).digest)
    assert digests[0] == digests[1] != digests[2]


def test_refusal_names_the_file_that_changed(werewolf, write, tmp_path):
    code = "import own_habits\nfrom werewolf_sim import RandomAgent\nclass Mine(RandomAgent): pass"
    (tmp_path / "mine.py").write_text(code, "utf-8")
    file = write(agents={"mine": {"type": "mine.py:Mine"}})
    for habit in ("LOUD = 1", "LOUD = 2"):
        (tmp_path / "own_habits.py").write_text(habit, "utf-8")
        result = werewolf("run", file, "--out", "run")
    assert (result.status, "code changed, in own_habits.py." in result.err) == (2, True)


def test_copy_with_a_new_seed_keeps_the_past_and_draws_another_future():
    def first_speakers(game):
        while not game.over:
            game.act(game.pending[0], Action("pass"))
        return tuple(event.seats[0] for event in game.events if event.kind == "talk")

    game = Game("standard-9", 3, {"max_rounds": 4})
    while game.round < 2:
        game.act(np.int64(game.pending[0]), Action("pass"))
    copies = [game.copy(seed=seed) for seed in range(5)]
    assert all((copy.events, copy.roles) == (game.events, game.roles) for copy in copies)
    assert len(set(map(first_speakers, copies))) > 1
    assert first_speakers(game.copy()) == first_speakers(game)


def test_numpy_numbers_are_seats():
    game = Game(deal=["werewolf", "seer", "villager", "villager"])
    game.act(np.int64(1), Action("kill", np.int32(3)))
    assert game.observe(np.int64(2)) == game.observe(2)
    attack = next(e for e in play_out(game, RandomAgent).events if e.kind == "attack")
    assert attack.to_dict()["choices"] == [[1, 3]]


@pytest.mark.slow
def test_fork_and_quiz_from_python_agree_with_the_commands(werewolf, bots):
    printed = werewolf("quiz", bots.path, "--agent", "heuristic", "--limit", 30, "--json").lines[0]
    assert bots.quiz(HeuristicAgent, limit=30, progress=False) | {"agent": "heuristic"} == printed
    fork = bots.fork(4, 30, "fork", force="pass", agent="random", games=3, progress=False)
    words = ("--force", "pass", "--agent", "random", "--games", 3, "--out", "same")
    assert werewolf("fork", bots.path, 4, "--at", 30, *words).status == 0
    assert werewolf("export", "same", "events").out == werewolf("export", fork.path, "events").out
    assert set(fork.decisions.query("decision == 30").action) == {"pass"}
