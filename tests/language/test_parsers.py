"""Any input gives a parser's result or our own error, at a cost in step with its size."""

import json
import tomllib
from contextlib import suppress
from copy import deepcopy
from functools import cache
from pathlib import Path

import pytest
import tomli_w
from hypothesis import given, settings
from hypothesis import strategies as st
from support.internals import (
    AgentSpec,
    Experiment,
    Settings,
    Writer,
    load_experiment,
    parse_record,
    referee,
    schedule_of,
    sources,
    to_record,
    transcript_of,
)
from support.strategies import any_move, play_randomly

from werewolf_sim import Action, Game, InputError, ReplyError, read_reply

WORDS = [
    *Action.__struct_fields__,
    *Settings.__struct_fields__,
    *Experiment.model_fields,
    *AgentSpec.model_fields,
    *["seat", "round", "verdict", "wolf", "vote", "pass", "seer", "grid", "random", "quick-6"],
    *["", "3号", "²", "-1", "\0", "~x/a.py:A", "9" * 5000, "http://["],
]
KEYS = st.sampled_from(WORDS) | st.text(max_size=4)
VALUES = st.recursive(
    KEYS | st.booleans() | st.integers(-2, 13) | st.integers() | st.floats() | st.none(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=5,
)
AIWOLF = """0,status,1,WEREWOLF,ALIVE,a,Ann
0,status,2,SEER,ALIVE,b,Bob
0,status,3,VILLAGER,ALIVE,c,Cy
0,status,4,VILLAGER,ALIVE,d,Di
0,status,5,POSSESSED,ALIVE,e,Ed
0,talk,0,0,2,Hello, all
0,divine,2,1,WEREWOLF
1,talk,0,0,2,Over
1,vote,1,3
1,vote,2,3
1,vote,3,1
1,execute,3,VILLAGER
1,attackVote,1,2
1,attack,2,true
2,vote,1,4
2,vote,5,4
2,execute,4,VILLAGER
3,result,1,1,WEREWOLF"""
SHIPPED = Path(__file__).parents[2] / "experiments"
EXPERIMENTS = [
    *(tomllib.loads(file.read_text("utf-8")) for file in sorted(SHIPPED.glob("setups/*.toml"))),
    *(
        tomllib.loads((SHIPPED / name).read_text("utf-8"))
        for name in ("by-role.toml", "with-people.toml")
    ),
    {
        "board": "mini-mafia-4",
        "names": ["Ana", "Wei", "Omar", "Priya"],
        "agents": {"m": {"type": "llm", "model": "m", "grid": {"temperature": [0.3, 1.0]}}},
    },
]


@st.composite
def mangled(draw, value):
    """`value` with one of its parts replaced, removed or added to."""
    if not isinstance(value, dict | list) or not value or draw(st.integers(0, 9)) == 9:
        return draw(VALUES)
    value = deepcopy(value)
    key = draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    change = draw(st.integers(0, 5))
    if change == 4:
        del value[key]
    elif change == 5 and isinstance(value, dict):
        value[draw(KEYS)] = draw(VALUES)
    else:
        value[key] = draw(mangled(value[key]))
    return value


@st.composite
def mistyped(draw, text):
    start = draw(st.integers(0, len(text)))
    noise = draw(st.text(",:.\"'{}[]\\\n -019<>`a号“", max_size=3) | KEYS)
    return text[:start] + noise + text[start + draw(st.integers(0, 9)) :]


@cache
def questions():
    game, seen = Game("lovers-12", 3), {}
    while not game.over:
        view = game.observe(game.pending[0])
        seen[view.question.kind] = view
        game.act(view.seat, any_move(view, 3))
    return list(seen.values())


@cache
def played_record():
    played = transcript_of(play_randomly(Game("quick-6", 1), 1))
    return json.loads(json.dumps(to_record(played, "id", ["a"] * 6)))


def judged(text, name="game.json"):
    Path(name).write_text(text, "utf-8", "replace")
    return list(sources.judge_all([Path(name)]))


@given(st.data())
@settings(max_examples=200)
def test_any_reply_is_a_legal_move_or_a_reply_error(data):
    view = data.draw(st.sampled_from(questions()))
    move = view.legal_actions[0]
    reply = {"action": move.action, "target": move.target, "text": "Hi", "reads": [{"seat": 2}]}
    text = data.draw(mangled(reply).map(json.dumps) | mistyped(json.dumps(reply)) | st.text())
    with suppress(ReplyError):
        read = read_reply(text, view)
        assert (read.action, read.target) in [(a.action, a.target) for a in view.legal_actions]


@given(st.data())
@settings(max_examples=200)
def test_any_record_gets_a_verdict(data):
    record = played_record()
    text = data.draw(mangled(record).map(json.dumps) | mistyped(json.dumps(record)))
    verdicts = judged(text)
    assert verdicts
    assert all(each.error or each.transcript for each in verdicts)


@given(mistyped(AIWOLF).flatmap(mistyped))
@settings(max_examples=200)
def test_any_aiwolf_log_gets_a_verdict(text):
    verdicts = judged(text, "game.log")
    assert verdicts
    assert all(each.error or each.transcript for each in verdicts)


@given(st.data())
@settings(max_examples=250)
def test_any_experiment_is_a_schedule_or_an_input_error(data):
    source = data.draw(st.sampled_from(EXPERIMENTS))
    if data.draw(st.booleans()):
        Path("typed.toml").write_text(
            data.draw(mistyped(tomli_w.dumps(source))), "utf-8", "replace"
        )
        source = "typed.toml"
    elif not isinstance(source := data.draw(mangled(source)), dict):
        source = {"agents": source}
    with suppress(InputError):
        fixture = schedule_of(load_experiment(source)).fixture(1)
        assert len(fixture.lineup) == len(fixture.roles)


def test_the_samples_are_sound():
    assert judged(AIWOLF, "game.log")[0].error is None
    assert judged(json.dumps(played_record()))[0].error is None


def test_faulty_line_costs_only_its_own_length(monkeypatch):
    lengths, describe = [], json.JSONDecodeError.__init__

    def measured(self, message, text, position):
        lengths.append(len(text))
        describe(self, message, text, position)

    monkeypatch.setattr(json.JSONDecodeError, "__init__", measured)
    torn = '{"roles": ["seer", '
    errors = [each.error for each in judged(f"{torn}\n" * 300)]
    assert (len(errors), max(lengths)) == (300, len(torn) + 1)
    assert "line 300," in errors[-1]


def test_names_that_differ_are_not_all_written_again_for_each_record(werewolf, monkeypatch):
    names, write_meta = [], Writer.write_meta

    def counted(self, meta):
        names.append(len(meta.agents))
        write_meta(self, meta)

    monkeypatch.setattr(Writer, "write_meta", counted)
    record = {"roles": ["werewolf", "seer", "villager", "villager"], "decisions": []}
    lines = (record | {"id": n, "agents": [f"{n}{seat}" for seat in "abcd"]} for n in range(300))
    Path("many.jsonl").write_text("\n".join(map(json.dumps, lines)), "utf-8")
    assert "300 new" in werewolf("referee", "many.jsonl", "--out", "run").err
    assert (names[-1], sum(names) < 300 * 120) == (1200, True)
    assert werewolf("verify", "run").status == 0


def test_export_over_the_limit_for_a_file_reads_back(werewolf, bots, monkeypatch):
    werewolf("export", bots.path, "records", "--out", "all.jsonl")
    monkeypatch.setattr(sources, "MAX_FILE_BYTES", Path("all.jsonl").stat().st_size // 4)
    assert [line["error"] for line in werewolf("referee", "all.jsonl", "--json").lines] == [
        None
    ] * 40


@pytest.mark.parametrize("words", ["a" * 1_000_001, "\ud800\0\u2028\r"], ids=["long", "strange"])
def test_whatever_an_agent_says_exports_and_reads_back(words):
    game = Game("quick-6", 1, {"max_rounds": 1})
    while not game.over:
        view = game.observe(game.pending[0])
        speaks = view.question.kind == "speak" and view.seat == view.alive[0]
        game.act(
            view.seat, Action("speak", text=words, reasoning=words) if speaks else Action("pass")
        )
    record = json.loads(json.dumps(to_record(transcript_of(game), "id", ["a"] * 6)))
    assert referee(parse_record(record)) == (transcript_of(game), None)
