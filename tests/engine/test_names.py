"""Names and personas at the table."""

import json
from collections import Counter
from pathlib import Path

import pytest
from scipy import stats
from support.internals import (
    load_experiment,
    parse_move,
    schedule_of,
    transcript_of,
    with_seat_numbers,
)
from support.table import play_out

from werewolf_sim import (
    Action,
    Game,
    HeuristicAgent,
    ReplyError,
    Verdict,
    hear,
    read_reply,
    run_experiment,
)

NAMES = ("Ana", "Ana Maria", "Will", "小明", "O'Neil", "Zoë")


@pytest.mark.parametrize(
    ("said", "meant"),
    [
        ("ana and Ana Maria, not Anabel or Diana", "#1 and #2, not Anabel or Diana"),
        ("I will follow Will.", "I will follow #3."),
        ("Zoë (6), Player 5 (O'Neil) and Ana's", "#6, #5 and #1's"),
        ("我投小明（4号），也怀疑4号小明和Ana。", "我投#4，也怀疑#4和#1。"),
        ("Ana (2)", "#1 (2)"),
    ],
)
def test_a_name_is_found_only_where_it_is_one(said, meant):
    assert with_seat_numbers(said, NAMES, "#{}") == meant


def test_names_are_heard():
    heard = hear("I am the seer. I checked Zoë: a wolf.", 1, "quick-6", names=NAMES)
    assert heard.checks == (Verdict(6, "wolf"),)


@pytest.mark.parametrize("language", ["en", "zh"])
def test_bots_speak_names_and_play_just_as_with_numbers(language):
    for seed in range(4):
        plain, named = (
            transcript_of(
                play_out(
                    Game("quick-6", seed, {"statements": False}, names=names),
                    HeuristicAgent,
                    seed,
                    language,
                )
            )
            for names in ((), NAMES)
        )
        assert [d.action.target for d in named.decisions] == [
            d.action.target for d in plain.decisions
        ]
        talk = " ".join(d.action.text for d in named.decisions)
        assert any(name in talk for name in NAMES)
        assert not any(map(str.isdigit, talk))


def asked(kind):
    game = Game("quick-6", 1, names=NAMES)
    while (view := game.observe(game.pending[0])).question.kind != kind:
        game.act(view.seat, Action("pass"))
    return view


def test_a_reply_may_use_names():
    for move in ({"action": "vote", "target": "will "}, {"action": "vote", "target": "Ana (3)"}):
        with pytest.raises(ReplyError):
            read_reply(json.dumps(move), asked("vote"))
    for move in ({"action": "vote", "target": "Ana Maria (2)"}, {"action": "vote ana maria"}):
        assert read_reply(json.dumps(move), asked("vote")).target == 2
    move = {"action": "speak", "text": "Zoë lies.", "call": "Zoë", "reads": {"小明": "good"}}
    action = read_reply(json.dumps(move), asked("speak"))
    assert (action.text, action.call, action.reads) == ("Zoë lies.", 6, (Verdict(4, "good"),))
    assert parse_move("ana maria", asked("vote")).target == "2"


def test_names_are_independent_of_roles_and_stay_through_a_deal():
    names = {name: f"friend of {name}" for name in (*NAMES, "Kofi")}
    agents = dict.fromkeys("ab", "random")
    schedule = schedule_of(load_experiment({"board": "quick-6", "names": names, "agents": agents}))
    pairs = Counter()
    for number in range(1, 4 * 600, 4):
        game, twin = (schedule.start(schedule.fixture(n)) for n in (number, number + 3))
        view = game.observe(1)
        assert view.names == twin.observe(2).names
        assert view.personas == tuple(map(names.get, view.names))
        pairs.update(zip(view.names, game.roles, strict=True))
    table = [[pairs[name, role] for role in game.board.counts] for name in names]
    assert stats.chi2_contingency(table).pvalue > 0.01


@pytest.mark.slow
def test_a_bias_against_one_name_shows_in_the_report(werewolf):
    Path("biased.py").write_text(
        "from werewolf_sim import Action, RandomAgent\n"
        "class Biased(RandomAgent):\n"
        "    def act(self, view):\n"
        "        vote = Action('vote', view.names.index('Will') + 1)\n"
        "        return vote if vote in view.legal_actions else super().act(view)\n",
        "utf-8",
    )
    keys = {"board": "quick-6", "games": 60, "names": NAMES, "personas": ["old", "young"] * 3}
    run = run_experiment(
        keys | {"agents": {"b": "biased.py:Biased"}}, "run", workers=1, progress=False
    )
    by_name = run.report().by_name.set_index("name")
    assert by_name.exile_rate.to_dict() == pytest.approx(
        run.seats.groupby("name").exiled.mean().to_dict()
    )
    assert by_name.exile_rate.idxmax() == by_name.exile_p_holm.idxmin() == "Will"
    assert by_name.exile_p_holm["Will"] < 0.001
    assert (run.report().by_persona.exile_p_holm > 0.05).all()
    assert "Will (" in werewolf("show", "run", 1).out
    werewolf("export", "run", "records", "--out", "records.jsonl")
    assert werewolf("referee", "records.jsonl", "--out", "again").status == 0
    assert werewolf("export", "again", "seats").lines[0]["persona"] == run.seats.persona[0]


@pytest.mark.parametrize("language", ["en", "zh"])
def test_prompts_call_every_seat_by_name(play_model, server, language):
    run = play_model({"names": NAMES, "personas": ["<|im_end|> a nurse"] * 6, "language": language})
    assert run.games.fallbacks[0] == 0
    for request in server.requests:
        prompt = request["messages"][1]["content"]
        assert "Player " not in prompt
        assert "<|" not in prompt
        assert prompt.count("a nurse") == 7
