"""Experiment files, designs, users' agents, and resuming."""

import asyncio
import shlex
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
from support.internals import load_annotation, load_experiment, plan_of, schedule_of

from werewolf_sim import InputError, RandomAgent, load_run, run_experiment

EXAMPLES = Path(__file__).parents[2] / "experiments"
THREE = dict.fromkeys("abc", "random")
CLEAN = """
board = { werewolf = 2, seer = 1, villager = 3 }
games = 4
design = "mixed"
[rules]
win = "all"
[agents."甲"]
type = "random"
"""
MINE = """
from werewolf_sim import Action, Agent

class Plain(Agent):
    def __init__(self, word="hi"):
        self.word = f"{word} {self.rng.random() < 2}"

    def act(self, observation):
        if observation.question.kind == "speak":
            return Action("speak", text=self.word)
        return self.rng.choice(observation.legal_actions)

class Async(Plain):
    async def act(self, observation):
        return Plain.act(self, observation)

class Crashes(Plain):
    def act(self, observation):
        return 1 / 0 if observation.round == 4 else super().act(observation)

class Cheats(Plain):
    def act(self, observation):
        return Action("vote", 99) if observation.round == 4 else super().act(observation)

class AsyncCheats(Cheats):
    async def act(self, observation):
        return Cheats.act(self, observation)
"""


def fixtures(games, **keys):
    schedule = schedule_of(load_experiment({"board": "standard-9", "agents": THREE} | keys))
    return [schedule.fixture(number) for number in range(1, games + 1)]


def pairs(games):
    return [(f.lineup[f.roles.index("werewolf")], f.lineup[f.roles.index("seer")]) for f in games]


def test_sides_plays_each_deal_with_every_ordered_pair():
    deal = fixtures(9)
    assert pairs(deal) == [(a, b) for a in "abc" for b in "abc"]
    assert len({(fixture.deal, fixture.roles) for fixture in deal}) == 1
    assert all(a != b for a, b in pairs(fixtures(12, self_play=False)))
    assert pairs(fixtures(3, matchups=[["b", "A"], ["c", "c"]])) == [
        ("b", "a"),
        ("c", "c"),
        ("b", "a"),
    ]


def test_mixed_gives_each_agent_every_seat_once_in_even_shares():
    games = fixtures(8, design="mixed", agents=dict.fromkeys("abcd", "random"))
    for deal in (games[:4], games[4:]):
        assert all(
            sorted(seat) == list("abcd") for seat in zip(*(f.lineup for f in deal), strict=True)
        )
    assert all(sorted(Counter(fixture.lineup).values()) == [2, 2, 2, 3] for fixture in games)


def test_seat_design_shares_one_seat_and_runs_through_the_roles():
    games = fixtures(18, design="seat", background="c")
    assert all(fixture.lineup.count("c") == 8 for fixture in games)
    assert [f.lineup.index("a") for f in games[::2]] == [f.lineup.index("b") for f in games[1::2]]
    assert sorted(f.roles[f.lineup.index("a")] for f in games[::2]) == sorted(games[0].roles)


def test_deals_depend_on_board_and_seed_alone():
    alone = fixtures(2, agents={"z": "heuristic"}, rules={"win": "all"})
    assert [f.roles for f in alone] == [f.roles for f in fixtures(6, design="mixed")[::3]]
    assert fixtures(1, seed=2)[0].roles != alone[0].roles


@pytest.mark.parametrize(
    "content",
    [
        ("\ufeff" + CLEAN.replace("\n", "\r\n")).encode(),
        CLEAN.encode("utf-16"),
        CLEAN.encode("gbk"),
        CLEAN.upper().encode(),
        CLEAN.replace("werewolf", '"狼人"')
        .replace("seer", '"预言家"')
        .replace("4", '"4"')
        .encode(),
    ],
    ids=range(5),
)
def test_file_as_people_save_it_reads_like_a_clean_one(content):
    Path("clean.toml").write_text(CLEAN, "utf-8")
    Path("saved.toml").write_bytes(content)
    assert load_experiment("saved.toml").resolved() == load_experiment("clean.toml").resolved()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"gmaes": 3}, "'gmaes'. Did you mean 'games'?"),
        ({"board": "standard12"}, "Did you mean 'standard-12'?"),
        ({"board": {"werewolf": 1, "wich": 1, "villager": 3}}, "Did you mean 'witch'?"),
        ({"board": {"werewolf": 4}}, "won at the deal"),
        ({"design": "side"}, "Did you mean 'sides'?"),
        ({"games": 0}, "games: input should be greater than or equal to 1"),
        ({"games": True}, "games: give a number"),
        ({"games": 10**12}, "less than or equal to 10000000"),
        ({"win": "all"}, "Move it from the experiment to [rules]"),
        ({"language": "fr"}, "Choose from: en, zh"),
        ({"agents": {}}, "1 to 100 agents"),
        ({"agents": {"a": {"type": "heuristc"}}}, "Did you mean 'heuristic'?"),
        ({"agents": {"a": {"type": "llm", "modle": "x"}}}, "Did you mean 'model'?"),
        ({"agents": {"a": {"type": "random", "boldness": 1}}}, "go in params"),
        ({"agents": {"a": {"type": "llm."}}}, "Did you mean 'llm'?"),
        ({"agents": {"a": {"type": "llm"}}}, "needs a model"),
        ({"agents": {"a": {"type": "random", "timeout": 1}}}, "is move_timeout"),
        ({"move_timeout": 1}, "under that [agents.NAME]"),
        ({"rules": {"ballots": "secret"}}, "name its file with --plugin"),
        ({"agents": {"a": {"type": "llm", "model": "x"}}}, "Set OPENAI_API_KEY"),
        ({"agents": {"a": {"type": "random", "model": "x"}}}, "model is for model agents"),
        ({"agents": {"a": {"type": "random", "games": 3}}}, "Move it to the top"),
        ({"agents": {"a": {"type": "human"}}}, "werewolf play"),
        ({"agents": {"a": {"type": "mine.py"}}}, "Name the class too"),
        ({"agents": {"a": {"type": "mine.py:Plane"}}}, "Did you mean 'Plain'?"),
        ({"agents": {"a": {"type": "gone.py:A"}}}, "Cannot read"),
        ({"agents": {"a": {"type": "no_such_module:A"}}}, "Cannot import no_such_module"),
        ({"agents": {"a": {"type": "mine.py:Plain", "params": {"wrod": 1}}}}, "Plain(word='hi')"),
        ({"matchups": [["bot", "bott"]]}, "Did you mean 'bot'?"),
        ({"matchups": ["bot", "bot"]}, "[wolves, good] pairs"),
        ({"design": "seat"}, "go together"),
        ({"self_play": False}, "at least two agents"),
    ],
)
def test_bad_experiment_gets_one_message_before_any_game(werewolf, write, keys, message):
    Path("mine.py").write_text(MINE, "utf-8")
    result = werewolf("run", write(**keys))
    assert (result.status, result.err.count("\n"), Path("results").exists()) == (2, 1, False)
    assert message in result.err


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("games = \n", "line 1"),
        ("a = " + "[" * 9999, "nested deeper"),
        ("#" * 2**21, "over the limit"),
    ],
    ids=range(3),
)
def test_unreadable_experiment(content, message):
    Path("bad.toml").write_text(content, "utf-8")
    with pytest.raises(InputError, match=message):
        load_experiment("bad.toml")


@pytest.mark.parametrize(
    "path",
    sorted(path for path in EXAMPLES.rglob("*.toml") if path.parent.name != "fitting"),
    ids=lambda path: path.name,
)
def test_shipped_experiments_are_valid(path):
    text = path.read_text("utf-8")
    if "\nkind = " in text:
        assert load_annotation(path, None).answer
    else:
        assert plan_of(load_experiment(path), with_people="human" in text).games > 0


def test_own_class_plays_the_same_from_a_file_or_a_module_plain_or_async(write):
    Path("sub").mkdir()
    for path in ("sub/mine.py", "my_module.py"):
        Path(path).write_text(MINE, "utf-8")
    runs = [
        run_experiment(
            write("sub/x.toml", agents={"a": {"type": kind, "params": {"word": "yo"}}}),
            f"run{n}",
            workers=1,
        )
        for n, kind in enumerate(["mine.py:Plain", "mine.py:Async", "my_module:Plain"])
    ]
    assert set(runs[0].speeches.text) == {"yo True"}
    assert all(run.events.equals(runs[0].events) for run in runs)


@pytest.mark.parametrize(
    ("name", "deed"),
    [
        ("Crashes", "ZeroDivisionError"),
        ("Cheats", "illegal action"),
        ("AsyncCheats", "illegal action"),
    ],
)
def test_faulty_agent_stops_the_run_with_a_command_that_reproduces_it(werewolf, write, name, deed):
    Path("mine.py").write_text(MINE, "utf-8")
    result = werewolf(
        "run", write(games=500, agents={"mine": {"type": f"mine.py:{name}"}}), "--workers", 1
    )
    complaint = next(line for line in result.err.splitlines() if line.startswith("Error"))
    assert (result.status, deed in complaint, "'mine' in game" in complaint) == (1, True, True)
    assert len(load_run("results/test").games) > 0
    again = werewolf(*shlex.split(result.err.rpartition("reproduce it: ")[2])[1:])
    assert complaint in again.err


@pytest.mark.slow
def test_extended_run_equals_a_long_one_whatever_the_workers(bots):
    for games, workers in ((13, 2), (40, 2), (20, 1)):
        run = run_experiment(bots.experiment, "run", games=games, workers=workers, progress=False)
    assert run.events.equals(bots.events)
    assert run.report().unfinished == 0


def test_changes_on_resume_are_refused_by_name(werewolf, write):
    Path("helper.py").write_text("X = 1", "utf-8")
    Path("mine.py").write_text("import helper\n" + MINE, "utf-8")
    keys = {"agents": {"a": {"type": "mine.py:Async"}}}
    assert werewolf("run", write(**keys)).status == 0
    for change, named in [
        ({"seed": 2}, "seed changed from 1 to 2"),
        ({"rules": {"max_ballots": 1}}, "rules.max_ballots"),
        ({"language": "zh"}, "language"),
    ]:
        result = werewolf("run", write(**keys, **change), "--allow-changes")
        assert (result.status, named in result.err) == (2, True)

    Path("helper.py").write_text("X = 2", "utf-8")
    assert "agents.a.code changed" in werewolf("run", write(**keys, games=8)).err
    assert werewolf("run", "test.toml", "--allow-changes").status == 0
    assert "after 4 games, agents.a.code changed" in load_run("results/test").report().notes[0]


def test_how_a_model_is_reached_may_change_on_resume_but_not_how_it_plays(play_model, server):
    play_model()
    url = server.url.replace("127.0.0.1", "localhost")
    play_model(
        {"games": 2, "budget_usd": 9},
        base_url=url,
        timeout=9,
        concurrency=2,
        price={"input": 1, "output": 1},
    )
    with pytest.raises(InputError, match=r"agents\.m\.temperature"):
        play_model(temperature=0.5)


def test_run_experiment_works_in_a_running_loop_with_a_class_defined_there():
    class Local(RandomAgent):
        pass

    async def cell():
        return run_experiment(
            {"board": "quick-6", "games": 3, "agents": {"a": Local}}, "run", workers=1
        )

    assert len(asyncio.run(cell()).games) == 3


def test_run_experiment_needs_no_main_guard(write):
    Path("script.py").write_text(
        f"import werewolf_sim as w\nprint(len(w.run_experiment({write()!r}).games))", "utf-8"
    )
    assert subprocess.check_output([sys.executable, "script.py"], text=True).split() == ["4"]


@pytest.mark.parametrize(
    "keys",
    [
        {"host": {"questions": {"consent": "May we?"}}},
        {"names": {"language": "zh"}},
        {"agents": {"m": {"type": "llm", "model": "m", "extra_body": {"style": "direct"}}}},
        {"agents": {"m": {"type": "llm", "model": "m", "headers": {"api_key_env": "KEY"}}}},
    ],
)
def test_a_key_that_a_free_table_swallowed_is_to_be_moved(keys):
    with pytest.raises(InputError, match="Move it above the line"):
        load_experiment({"agents": {"bot": "random"}} | keys)
