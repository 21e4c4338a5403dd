"""Judges, probes, and the keys that join a speech to its decision, its call and its labels."""

import json
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
from support.internals import load_annotation
from support.server import completion, error

from werewolf_sim import InputError, RunError, load_run, run_experiment

SHIPPED = Path(__file__).parents[2] / "experiments/annotations"
JUDGE = {"kind": "judge", "prompt": "Is it a lie?", "answer": {"lie": "boolean"}}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    experiment = {"board": "standard-9", "games": 8, "seed": 1, "agents": {"bot": "heuristic"}}
    return run_experiment(experiment, tmp_path_factory.mktemp("talk"), workers=1, progress=False)


@pytest.fixture
def run(original):
    return load_run(shutil.copytree(original.path, "run"))


@pytest.fixture
def flags(server):
    return "--model", "m", "--base-url", server.url


def prompts(server):
    return [request["messages"][1]["content"] for request in server.requests]


def test_a_speech_joins_its_decision_its_reasoning_and_its_call(play_model, server):
    server.first(lambda request: completion(request, "no move"))
    run = play_model()
    speeches = run.speeches.merge(run.exchanges, on=["game", "call_id", "decision", "seat", "move"])
    assert len(speeches) == len(run.speeches) > 5
    for row in speeches.itertuples():
        reply = json.loads(row.reply["choices"][0]["message"]["content"])
        assert (reply["text"], reply["reasoning"]) == (row.text, row.reasoning)
    assert len(
        run.speeches.merge(run.decisions, on=["game", "event", "decision", "call_id"])
    ) == len(speeches)
    assert (
        len(run.votes.merge(run.decisions, on=["game", "decision", "seat", "target"]))
        == len(run.votes)
        > 0
    )
    assert list(run.calls.decision[:3]) == [1, 1, 2]


def test_a_judge_labels_each_public_speech_once_and_apart_from_the_games(run, model, server):
    before = Path("run/run.sqlite").read_bytes()
    some = run.annotate(JUDGE, model(), games=[1], limit=5, progress=False)
    every = run.annotate(JUDGE, model(), games=[1], progress=False)
    public = run.speeches.query("game == 1 and phase != 'night'")
    assert (len(some), len(server.requests)) == (5, len(public))
    assert list(zip(every.event, every.seat, every.decision, strict=True)) == list(
        zip(public.event, public.seat, public.decision, strict=True)
    )
    assert set(every.labelled_by_model) == {"m"}
    assert set(every["answer.lie"]) == {True, False}
    assert Path("run/run.sqlite").read_bytes() == before
    shares = run.report().labels.query("field == 'lie'").set_index("side").rate
    assert shares.to_dict() == pytest.approx(every.groupby("side")["answer.lie"].mean().to_dict())


@pytest.mark.parametrize("sees", ["public", "truth"])
def test_a_judge_knows_the_cards_only_if_told_and_never_the_future(run, model, server, sees):
    run.annotate(
        JUDGE | {"sees": sees, "rounds": 1}, model(concurrency=1), games=[1], progress=False
    )
    speeches = run.speeches.query("game == 1 and round == 1 and phase != 'night'")
    for spoken, prompt in enumerate(prompts(server), 1):
        assert len(re.findall(r" says: |last words: ", prompt)) == spoken + 1
        assert speeches.text.iloc[spoken - 1] in prompt.partition("# The speech to judge")[2]
        assert {"is dealt" in prompt, "to the pack" in prompt, "true card" in prompt} == {
            sees == "truth"
        }


def test_a_probe_is_told_just_what_its_seat_knew(play_model, model, server):
    run = play_model()
    votes = {
        p.partition("# Question for you, ")[2][:8]: p
        for p in reversed(prompts(server))
        if "Vote for the player" in p
    }
    server.requests.clear()
    probe = {
        "kind": "probe",
        "each": "vote",
        "rounds": [1],
        "prompt": "Who?",
        "answer": {"who": "seat"},
    }
    answers = run.annotate(probe, experiment={"agents": {"m": model()}}, progress=False)
    assert len(answers) == len(
        run.decisions.query("question == 'vote' and round == 1").seat.unique()
    )
    for prompt in prompts(server):
        known, _, question = prompt.partition("# A private question for you, ")
        assert known == votes[question[:8]].partition("# Question for you")[0]


def test_a_judge_is_checked_against_the_lies_that_are_known(run, werewolf, server, flags):
    def oracle(request, _):
        judged = request["messages"][1]["content"].partition("# The speech to judge")[2]
        lie = "claims seer" in judged and ": seer." not in judged
        return completion(request, json.dumps({"reason": "", "lie": str(lie), "kind": "None"}))

    server.behave = oracle
    result = werewolf("annotate", "run", SHIPPED / "deception.toml", *flags, "--check", "--json")
    checks = {row["measure"]: row for row in result.lines[0]["judge_checks"]}
    known = run.speeches.dropna(subset="known_lie")
    lies = known[known.known_lie]
    assert len(server.requests) == len(known) > len(lies) == checks["lies_caught"]["count"]
    assert checks["lies_caught"]["rate"] == pytest.approx(
        ((lies.claim == "seer") & (lies.role != "seer")).mean()
    )
    assert checks["false_alarms"]["rate"] == 0 < checks["false_alarms"]["high"]
    assert set(known[~known.known_lie].role) <= {"seer", "witch", "hunter", "villager"}


def test_a_checks_speeches_stay_out_of_the_labels_until_they_are_sampled(run, server):
    server.behave = lambda request, _: completion(request, '{"lie": true}')
    judge = JUDGE | {"check": "lie", "model": "m", "base_url": server.url}

    def labelled():
        return run.report().labels.query("field == 'lie'")["count"].sum()

    checked = run.annotate(judge, games=[1], check=True)
    assert (checked.check_only.all(), labelled()) == (True, 0)
    answers = load_run("run").annotate(judge, games=[1])
    assert len(checked) < len(answers) == len(server.requests) == labelled()
    assert not load_run("run").annotate(judge, games=[1], check=True).check_only.any()


def test_answers_in_a_spreadsheet_have_the_speech_and_a_column_for_each_field(
    run, werewolf, server
):
    server.behave = lambda request, _: completion(request, '{"lie": true}')
    run.annotate(JUDGE | {"model": "m", "base_url": server.url}, limit=3)
    werewolf("export", "run", "answers", "--out", "answers.csv")
    rows = pd.read_csv("answers.csv").merge(run.speeches, on=["game", "event"])
    assert (list(rows["answer.lie"]), list(rows.speech)) == ([True] * 3, list(rows.text))


def test_unusable_answers_do_not_flatter_a_judge(run, werewolf, server, flags):
    server.behave = lambda request, _: completion(request, "no")
    words = ("annotate", "run", SHIPPED / "deception.toml", *flags, "--check", "--limit", 3)
    assert "unusable answers are stored empty" in werewolf(*words).err
    assert run.report().judge_checks.empty


def test_a_limit_counts_only_seats_with_a_model_and_a_grid_is_named_whole(werewolf, write, model):
    file = write(board="mini-mafia-4", games=12, agents={"m": model(grid={"temperature": [0, 1]})})
    werewolf("run", file, "--out", "run")
    words = ("annotate", "run", SHIPPED / "suspicion.toml", "--experiment", file, "--dry-run")
    assert "The first of 8 questions" in werewolf(*words, "--limit", 8).out
    rows = werewolf("export", "run", "chat", "--agent", "m", "--details").lines
    assert {row["agent"] for row in rows} == {"m-temperature-0", "m-temperature-1"}


def test_a_budget_stops_it_and_no_call_is_paid_twice(run, werewolf, write, model, server):
    file = write(
        agents={"j": model(price={"input": 1000, "output": 0}, concurrency=1), "k": model()}
    )
    words = ("annotate", "run", SHIPPED / "suspicion.toml", "--experiment", file, "--limit", 12)
    assert "calls: about 12" in werewolf(*words, "--agent", "j", "--dry-run").out
    assert server.requests == []
    result = werewolf(*words, "--agent", "j", "--budget-usd", 5)
    assert (result.status, "the budget is spent" in result.err) == (1, True)
    assert 0 < len(server.requests) < 12
    assert "a wolf, by chance" in werewolf(*words, "--agent", "j").out
    assert len(server.requests) == 12
    assert werewolf(*words, "--agent", "j", "--agent", "k").status == 0
    assert len(server.requests) == len(werewolf("export", "run", "answers").lines) == 24


def test_a_changed_question_replaces_the_answers_and_loses_no_call(run, model, server):
    def ask(prompt, **keys):
        return run.annotate(
            JUDGE | {"prompt": prompt, "each": "game"}, model(**keys), progress=False
        )

    first, _, again = ask("Fair?"), ask("Close?"), ask("Fair?")
    assert (len(server.requests), len(run.answers), again.equals(first)) == (16, 8, True)
    with pytest.raises(InputError, match=r"temperature changed.*another --name"):
        ask("Fair?", temperature=1)


def test_an_unfit_answer_is_asked_again_and_then_left_empty(run, model, server):
    form = {
        "type": "object",
        "properties": {"score": {"type": "integer", "minimum": 1, "maximum": 5}},
    }
    replies = ['{"score": 9}', 'So: {"Score": "4",}', "no", '{"score": 2.5}', '{"other": 1}']
    server.first(*(lambda request, text=text: completion(request, text) for text in replies))
    answers = run.annotate(JUDGE | {"answer": form}, model(concurrency=1), limit=2, progress=False)
    assert [each and each["score"] for each in run.answers.answer] == [4, None]
    assert len(answers) == 2
    assert "score: 9" in server.requests[1]["messages"][-1]["content"]
    assert run.report().labels.set_index("value").rate.to_dict() == {"unusable": 0.5, "mean": 4}


def test_a_seats_page_holds_its_own_probes_and_no_judge(run, werewolf, flags):
    for name in ("deception", "suspicion"):
        assert (
            werewolf(
                "annotate", "run", SHIPPED / f"{name}.toml", *flags, "--game", 1, "--limit", 20
            ).status
            == 0
        )
    werewolf("show", "run", 1, "--html", "all.html")
    werewolf("show", "run", 1, "--seat", 2, "--html", "seat.html")
    whole, own = (Path(name).read_text("utf-8") for name in ("all.html", "seat.html"))
    assert whole.count('"kind": "judge", "sees": ["talk"') == 20 and '"kind": "judge"' not in own
    assert set(
        re.findall(r'"kind": "(judge|probe)", "sees": false, "model": (\w+), "seat": (\d)', own)
    ) == {("probe", "null", "2")}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"kind": "jugde"}, "Did you mean 'judge'"),
        ({"prompt": " "}, "It needs prompt"),
        ({"answer": {}}, "[answer] table"),
        ({"answer": {"x": "date"}}, "Unknown type"),
        ({"answer": {"x": {"type": "number", "minimum": 2, "maximum": 1}}}, "minimum lower"),
        ({"kind": "probe", "sees": "truth"}, "Remove sees"),
        ({"each": "vote"}, "each for a judge"),
        ({"check": "other"}, "names a boolean field"),
        ({"name": "../x"}, "A name is"),
        ({"api_key": "sk-1"}, "keep the key out"),
    ],
)
def test_a_faulty_file_names_its_fault(keys, message):
    with pytest.raises(InputError, match=re.escape(message)):
        load_annotation(JUDGE | keys, None)


def test_it_needs_a_model(run, werewolf):
    words = ("annotate", "run", SHIPPED / "deception.toml")
    assert "--model NAME" in werewolf(*words).err
    assert "'bayes' has none" in werewolf(*words, "--agent", "bayes").err


def test_a_judge_at_another_address_answers_under_another_name(run, model, server):
    for path in ("/a", "/b", "/a", "/b"):
        answers = run.annotate(JUDGE, model(base_url=server.url + path), limit=3, progress=False)
    assert set(answers.labelled_by_model) == {"m", f"m at 127.0.0.1:{server.server_port}/v1/b"}
    assert len(answers) == len(server.requests) == 6


@pytest.mark.parametrize(
    ("edit", "keys", "options"),
    [
        ({"prompt": "Really?"}, {"temperature": 1}, {"limit": 6}),
        ({"prompt": "Really?"}, {"model": "another"}, {"limit": 6}),
        ({}, {}, {"limit": 1, "language": "zh"}),
    ],
)
def test_no_answer_is_discarded_unless_it_is_replaced(run, model, edit, keys, options):
    before = run.annotate(JUDGE, model(), limit=6, progress=False)
    with pytest.raises(InputError, match="--name"):
        run.annotate(JUDGE | edit, model(**keys), progress=False, **options)
    assert run.annotate(JUDGE, model(), limit=1, progress=False).equals(before)


def test_old_answers_stay_until_an_edited_question_has_all_of_its_own(run, model, server):
    before = run.annotate(JUDGE, model(), limit=6, progress=False)
    server.behave = lambda _, number: error(401, "no") if number > 8 else None
    with pytest.raises(RunError):
        run.annotate(JUDGE | {"prompt": "Really?"}, model(concurrency=1), limit=6, progress=False)
    assert list(load_run("run").answers["answer.lie"]) == list(before["answer.lie"])


@pytest.mark.parametrize(
    "below",
    [
        '[answer]\nlie = "boolean"\nroles = ["werewolf", "seer"]',
        '[answer]\nlie = "boolean"\nsees = "truth"',
        '[answer]\nlie = "boolean"\ntemperature = 0',
        '[answer.lie]\ntype = "boolean"\nrounds = [1]',
    ],
)
def test_a_key_below_the_answer_is_to_be_moved(below):
    Path("j.toml").write_text(f'kind = "judge"\nprompt = "Lie?"\n{below}', "utf-8")
    with pytest.raises(InputError, match=r"Move it above the line \[answer"):
        load_annotation("j.toml", None)


def test_a_field_may_be_named_like_a_key():
    answer = {"beliefs": "beliefs", "kind": ["lie", "truth"], "roles": {"enum": ["a", "b"]}}
    assert list(load_annotation(JUDGE | {"answer": answer}, None).answer) == list(answer)


@pytest.mark.parametrize("kind", ["judge", "probe"])
def test_model_that_keeps_its_reasoning_is_asked_for_none(run, model, server, kind):
    thought = {"reasoning": "A summary."}
    server.behave = lambda request, _: completion(request, '{"lie": true}', message=thought)
    question = JUDGE | {"kind": kind, "answer": {"reasoning": "string", "lie": "boolean"}}
    labels = run.annotate(question, model(model="claude-opus-5-5"), limit=2, progress=False)
    assert "reasoning" not in json.dumps(server.requests)
    assert set(labels["answer.reasoning"]) == {"A summary."}
