"""Seating by role, grids and several boards, and the statistics that each gets."""

import itertools
import re
from pathlib import Path

import pytest
from support.internals import letters, load_experiment, schedule_of

from werewolf_sim import InputError, load_run, run_experiment

# As a wolf it never attacks and votes for its pack if it is `idle`, and so loses. `mood` changes nothing.
IDLER = """
from werewolf_sim import Action, RandomAgent

class Idler(RandomAgent):
    def __init__(self, idle=False, mood=""):
        self.idle = idle

    def act(self, view):
        if self.idle and view.is_wolf:
            own = [a for a in view.legal_actions if a.action == "vote" and a.target in view.pack]
            return own[0] if own else Action("pass")
        return super().act(view)
"""


def play(out="run", **keys):
    Path("idler.py").write_text(IDLER, "utf-8")
    return run_experiment({"board": "quick-6", "seed": 1} | keys, out, workers=1, progress=False)


def idler(**keys):
    return {"type": "idler.py:Idler"} | keys


def test_every_combination_of_roles_plays_each_deal():
    lineup = {"狼人": ["a", "b"], "Seer": ["a", "c"], "others": "table"}
    agents = dict.fromkeys(["a", "b", "c", "table"], "random")
    schedule = schedule_of(load_experiment({"design": "roles", "lineup": lineup, "agents": agents}))
    seen = []
    for fixture in map(schedule.fixture, range(1, 5)):
        held = {
            role: {a for a, r in zip(fixture.lineup, fixture.roles, strict=True) if r == role}
            for role in fixture.roles
        }
        seen.append((*held.pop("werewolf"), *held.pop("seer")))
        assert fixture.deal == 1
        assert set().union(*held.values()) == {"table"}
    assert seen == [("a", "a"), ("a", "c"), ("b", "a"), ("b", "c")]


@pytest.mark.slow
def test_a_difference_is_found_in_its_own_role_alone():
    agents = {"keen": idler(), "idle": idler(params={"idle": True}), "table": "random"}
    lineup = {"wolves": ["keen", "idle"], "seer": ["keen", "idle"], "others": "table"}
    run = play(design="roles", lineup=lineup, agents=agents, games=200)
    report, seats = run.report(), run.seats
    rows = report.differences.set_index("role")
    assert rows.distinct.to_dict() == {"wolves": True, "seer": False}
    for role, card in (("wolves", "werewolf"), ("seer", "seer")):
        rates = seats[seats.role == card].groupby("agent").won.mean()
        assert rows.difference[role] == pytest.approx(rates["keen"] - rates["idle"])
    assert report.findings[0].startswith("keen wins more often than idle as wolves")
    assert list(report.leaderboard.group) == ["a", "b", "a", "a"]
    early = play(
        "early",
        design="roles",
        lineup=lineup | {"seer": "keen"},
        agents=agents,
        games=2000,
        stop="decided",
    )
    assert early.report().games < 2000


def test_a_grid_plays_a_fixed_opponent():
    grid = {"model": ["x", "y", "z"], "style": ["direct", "coached"], "temperature": [0, 0.7]}
    experiment = load_experiment({"agents": {"m": {"type": "llm", "grid": grid}}})
    assert len(experiment.agents) == 13
    assert experiment.agents["m-y-coached-temperature-0.7"].temperature == 0.7
    slots = schedule_of(experiment).slots
    assert len(slots) == 25
    assert all("heuristic" in slot for slot in slots)
    everyone = {"matchups": [["m", "m"]], "agents": {"m": {"type": "llm", "grid": grid}}}
    assert len(schedule_of(load_experiment(everyone)).slots) == 144


def test_a_grid_gets_its_opponent_also_when_matchups_is_none():
    agents = {"m": {"grid": {"type": ["random", "bayes"]}}}
    assert "heuristic" in load_experiment({"matchups": None, "agents": agents}).agents


def test_a_level_can_set_several_keys():
    levels = {"small": {"model": "x", "base_url": "http://127.0.0.1:1/v1"}, "big": {"model": "y"}}
    grid = {"size": levels, "persona": {"calm": "Keep calm."}, "extra_body": {"top_k": [5]}}
    table = {"type": "llm", "extra_body": {"seed": 1}, "grid": grid}
    spec = load_experiment({"agents": {"m": table}}).agents["m-small-calm-top_k-5"]
    assert (spec.model, spec.persona, spec.extra_body) == (
        "x",
        "Keep calm.",
        {"seed": 1, "top_k": 5},
    )


@pytest.mark.slow
def test_each_factors_effect_and_a_later_run_on_the_same_leaderboard(werewolf):
    def grid(*moods):
        return {
            "m": idler(grid={"params": {"idle": [False, True], "mood": moods}}),
            "table": "random",
        }

    run = play(agents=grid("calm", "loud"), games=9 * 40)
    effects = run.report().factors.set_index(["factor", "side"])
    assert set(effects[effects.distinct].index) == {("idle", "both"), ("idle", "wolves")}
    wolves = run.seats.query("role == 'werewolf' and agent != 'table'")
    rates = wolves.groupby(wolves.agent.str.contains("true")).won.mean()
    assert effects.difference["idle", "wolves"] == pytest.approx(rates[True] - rates[False])

    later = play("later", agents=grid("shy"), games=5 * 40)
    pooled = run.report(later)
    assert len(pooled.leaderboard) == 7
    assert pooled.leaderboard.rating.notna().all()
    assert set(pooled.factors.query("level == 'shy'").other) == {"calm", "loud"}
    assert load_experiment("run/resolved.toml").agents.keys() == run.experiment["agents"].keys()
    assert (
        len(
            werewolf(
                "quiz",
                "run",
                "--experiment",
                "run/resolved.toml",
                "--agent",
                "m",
                "--limit",
                2,
                "--json",
            ).lines[0]["agents"]
        )
        == 4
    )


@pytest.mark.parametrize("design", [{"self_play": False}, {"design": "seat", "background": "c"}])
@pytest.mark.slow
def test_each_board_plays_the_games_that_it_would_alone(design):
    agents = dict.fromkeys("abc" if "design" in design else "ab", "random")
    boards = ["quick-6", {"werewolf": 1, "villager": 4}]
    alone = [
        play(f"alone{n}", board=b, agents=agents, games=24, **design) for n, b in enumerate(boards)
    ]
    both = play(board=boards, agents=agents, games=48, **design)
    for run, label in zip(alone, ["quick-6", "1 werewolf, 4 villager"], strict=True):
        assert list(both.games.query(f"board == '{label}'").winner) == list(run.games.winner)
        own = both.report().by_board.query(f"board == '{label}'")
        assert list(own.rate) == pytest.approx(list(run.report().by_side.rate))
    if "self_play" in design:
        for table, column in (("differences", "difference"), ("by_side", "rate")):
            first, second = (getattr(run.report(), table)[column] for run in alone)
            assert list(getattr(both.report(), table)[column]) == pytest.approx(
                list((first + second) / 2)
            )
    else:
        assert both.report().background.games.sum() == 24
    with pytest.raises(InputError, match="board changed"):
        play(board=boards[::-1], agents=agents, games=48, **design)
    assert len(load_run("run").games) == 48


def test_two_agents_share_a_letter_exactly_if_they_cannot_be_told_apart():
    pairs = list(map(frozenset, itertools.combinations("pqrst", 2)))
    for chosen in itertools.product([False, True], repeat=len(pairs)):
        apart = set(itertools.compress(pairs, chosen))
        groups = dict(zip("pqrst", letters("pqrst", apart), strict=True))
        assert {
            pair for pair in pairs if not set.intersection(*(set(groups[a]) for a in pair))
        } == apart
        assert groups["p"][0] == "a"


def roles(**lineup):
    return {"design": "roles", "lineup": lineup}


def gridded(**grid):
    return {"agents": {"m": {"type": "llm", "model": "x", "grid": grid}}}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"design": "roles"}, "[lineup] table go together"),
        (roles(seer="a"), 'Add others = "NAME"'),
        (roles(sear="a", others="b"), "Did you mean 'seer'"),
        (roles(seer="c", others="b"), "Unknown agent in lineup.seer"),
        (roles(cupid="a", others="b"), "lineup.cupid has no seat on standard-12"),
        (roles(seer="a", others=["a", "b"]), "both sides"),
        (roles(seer=["a", "a"], others="b"), "twice"),
        (gridded(temperature=1), "Put it in [ ]"),
        (gridded(temperature=[1, 1.0]), "twice"),
        (gridded(temprature=[1]), "Did you mean 'temperature'"),
        (
            gridded(max_tokens=list(range(1, 999)), speech_words=list(range(1, 999))),
            "996,004 agents",
        ),
        (gridded(model=["y"], size={"big": {"model": "z"}}), "Two factors"),
        (gridded(params={"k": [1, 2]}, extra_body={"k": [3, 4]}), "two factors named k"),
        (gridded(params={"grid": [1, 2]}), "factor named grid"),
        (gridded(size={"big": {"model": "y", "Model": "z"}}), "gives model twice"),
        ({"agents": {"m": {"type": "llm", "Type": "x", "grid": {"model": ["y"]}}}}, "type twice"),
        ({"agents": {"heuristic": {"type": "bayes", "factors": {"k": 1}}}}, "has no opponent"),
        ({"design": "shuffled", "seats": {"a": 12, "b": 0}}, "seats.b is 0"),
        ({"boards": ["quick-6", "Quick-6"]}, "twice"),
        ({"boards": ["quick-6"], "board": "quick-6"}, "Keep one"),
        ({"names": ["Ana", "Wei"]}, "each of the 12 seats"),
        ({"names": ["Ana", "ANA"]}, "twice"),
        ({"names": ["Hunter"]}, "word of the game"),
        ({"names": ["R2D2"]}, "no digit"),
        ({"names": "Ana"}, "is a list"),
        ({"names": {"Ana": "a nurse"}, "personas": ["x"]}, "Remove personas"),
    ],
)
def test_a_faulty_design_names_its_fault(keys, message):
    with pytest.raises(InputError, match=re.escape(message)):
        load_experiment({"agents": {"a": "random", "b": "random"}} | keys)
