"""The research boards and house rules in every part of the product."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from support.internals import (
    Prompter,
    PromptStyle,
    load_experiment,
    parse_move,
    plan_of,
    question_schema,
)
from support.strategies import boards, seeds
from support.table import play, play_out

from werewolf_sim import (
    Action,
    BayesAgent,
    Game,
    HeuristicAgent,
    InputError,
    ReplyError,
    load_run,
    read_reply,
    run_experiment,
)

ROOT = Path(__file__).parents[2]
EXAMPLES = sorted((ROOT / "experiments" / "setups").glob("*.toml"))


@pytest.mark.slow
@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
def test_example_is_played_read_forked_and_quizzed(werewolf, example):
    run = run_experiment(example, "run", games=4, workers=1, progress=False)
    assert werewolf("verify", "run").status == 0
    assert werewolf("show", "run", 1, "--html", "game.html").status == 0
    assert "Player 1" in werewolf("show", "run", 1, "--seat", 1, "--lang", "en").out
    assert len(run.fork(1, at=3, out="fork", games=2, workers=1, progress=False).games) == 2
    assert run.quiz("bayes", limit=3)["positions"] == 3


@pytest.mark.parametrize(("board", "language"), [("arena-8", "en"), ("aiwolf-5", "zh")])
def test_model_plays_a_whole_game(model, board, language):
    experiment = {"board": board, "language": language, "games": 1, "agents": {"m": model()}}
    rules = {"rules": {"bid_turns": 1, "discussion_rounds": 1}}
    run = run_experiment(experiment | rules, "run", progress=False)
    assert set(run.calls.outcome) == {"ok"}
    assert run.decisions.amount.notna().any() == (board == "arena-8")


@given(boards(max_rounds=4), seeds)
@settings(max_examples=30)
def test_bots_play_every_board_and_never_concede(board, seed):
    for bot in (HeuristicAgent, BayesAgent) if board.size <= 12 else (HeuristicAgent,):
        assert "concede" not in {
            event.kind for event in play_out(Game(board, seed), bot, seed).events
        }


@pytest.mark.parametrize(
    "text",
    [
        "werewolf=2,seer=1,villager=4",
        "2 werewolves, seer, 4 villagers",
        "Mafioso x2 + detective + villager*4",
        '{"werewolf": 2, "seer": 1, "villager": 4}',
        "2狼人，预言家、平民×4",
        "wolf,wolf,seer,villager=3,villager",
    ],
)
def test_board_may_be_typed_as_role_counts(text):
    assert Game(text).board.counts == {"werewolf": 2, "seer": 1, "villager": 4}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("werewolf=-1,seer", "count of werewolf"),
        ("2 wolfs,seer", "Unknown role"),
        ("arena-9", "arena-8"),
    ],
)
def test_mistyped_board_is_explained(text, message):
    with pytest.raises(InputError, match=message):
        Game(text)


def test_boards_prints_one_boards_rules_and_settings(werewolf):
    out = werewolf("boards", "Arena 8", "--rule", "bid_turns=3").out
    assert out.startswith("# Rules")
    assert "The discussion has 3 turns" in out
    assert 'exile_needs = "majority"' in out
    assert "狼美人" in werewolf("boards", "wolf_beauty,villager=4", "--lang", "zh").out


BID = play("WSVV", "", talk_order="bid").before("bid", 2)
SPEAK = play("WSTVV", "").before("speak", 2)


@pytest.mark.parametrize(
    ("reply", "amount"),
    [
        ('{"action": "bid", "amount": 3}', 3),
        ('{"action": "bid", "amount": "0", "target": null}', 0),
        ('{"action": "bid", "bid": 0}', 0),
        ('{"bid": 4}', 4),
        ('{"amount": 2.0}', 2),
        ('{"action": "出价", "target": 1}', 1),
        ('{"action": "bid 2"}', 2),
    ],
)
def test_bid_is_read(reply, amount):
    assert read_reply(reply, BID) == Action("bid", amount=amount)


@pytest.mark.parametrize(
    "reply", ['{"action": "bid", "amount": 5}', '{"action": "bid"}', '{"bid": 1, "amount": 0}']
)
def test_doubtful_bid_is_asked_again(reply):
    with pytest.raises(ReplyError):
        read_reply(reply, BID)


@pytest.mark.parametrize("plan", [[4, 1], "4, 1", ["4号", "Player 1", 2]])
def test_saved_and_badge_plan_are_read(plan):
    reply = json.dumps({"action": "speak", "text": "Hi", "saved": "5", "badge_plan": plan})
    assert read_reply(reply, SPEAK) == Action("speak", text="Hi", saved=5, badge_plan=(4, 1))


def test_person_types_a_bid_and_the_new_statements():
    assert parse_move("0", BID).amount == "0"
    move = parse_move("Hi /saved 5 /badge_plan 4 1", SPEAK)
    assert (move.saved, move.badge_plan) == ("5", ["4", "1"])


def test_schema_offers_no_pass_where_a_choice_is_compulsory():
    view = play("WSVV", "", may_pass=False).before("check", 2)
    assert question_schema(view.board, view.question, False, False)["properties"]["action"][
        "enum"
    ] == ["check"]


def test_prompt_keeps_day_zero_and_dates_a_secret_by_day():
    game = play("WSVVV", "2 speak text=Hello", "2 vote 3", "", opening="day_zero", ballots="hidden")
    text = Prompter("en", PromptStyle()).messages(game.before("speak", 2))[1]["content"]
    assert "## Day 0" in text
    assert 'Player 2 says: "Hello"' in text
    assert "- Day 1: Player 2 votes for Player 3." in text


def test_rules_template_is_warned_of_the_roles_and_settings_that_it_leaves_out(model):
    Path("own").mkdir()
    Path("own/rules.j2").write_text("The seer checks. {{ rules.wolf_majority }}", "utf-8")
    plan = plan_of(load_experiment({"board": "aiwolf-9", "agents": {"m": model(templates="own")}}))
    (warning,) = plan.warnings()
    assert "medium" in warning and "seer" not in warning
    assert "opening" in warning
    assert "wolf_majority" not in warning


LOG = """0,status,1,WEREWOLF,ALIVE,ash1,Ana
0,status,2,POSSESSED,ALIVE,birch1,Wei
0,status,3,SEER,ALIVE,cedar1,Omar
0,status,4,VILLAGER,ALIVE,elm1,Ida
0,status,5,VILLAGER,ALIVE,fir1,Lev
0,talk,0,0,4,Well, "hello", all
0,talk,1,0,2,Skip
0,talk,2,0,1,Over
0,talk,3,1,2,Late, sorry
0,divine,3,1,WEREWOLF
1,vote,1,4
1,vote,3,1
1,execute,{exiled},VILLAGER
1,attackVote,1,{victim}
1,attack,{dead},true
2,vote,3,1
2,execute,1,WEREWOLF
2,divine,3,5,HUMAN
3,result,2,0,VILLAGER"""


def referee_log(werewolf, text, *flags):
    Path("logs").mkdir(exist_ok=True)
    Path("logs/1.log").write_bytes(text.encode())
    Path("logs/server.log").write_text("listening", "utf-8")
    return werewolf("referee", "logs", "--json", *flags)


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(("victim", "dead", "deaths"), [(5, 5, [4, 1, 5]), (1, -1, [4, 1])])
def test_aiwolf_log_is_imported_with_its_talk_teams_and_names(
    werewolf, ending, victim, dead, deaths
):
    text = LOG.format(exiled=4, victim=victim, dead=dead).replace("\n", ending)
    (line,) = referee_log(werewolf, text, "--out", "run").lines
    assert (line["winner"], [death["seat"] for death in line["deaths"]]) == ("good", deaths)
    run = load_run("run")
    assert list(run.speeches.text) == ['Well, "hello", all', "Late, sorry"]
    assert list(run.seats.agent) == ["ash1", "birch1", "cedar1", "elm1", "fir1"]
    assert "Omar (3)" in werewolf("show", "run", 1).out
    assert run.game(1).copy().events == run.game(1).events


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("1,execute,4", "1,execute,2", "among seats 1, 4"),
        ("1,attack,5", "1,attack,2", "The file's dead are"),
        ("0,talk,1,0,2,Skip", "Skip", "line 7"),
        ("SEER,ALIVE", "FOX,ALIVE", "Unknown role 'FOX'"),
    ],
)
def test_aiwolf_log_that_contradicts_itself_is_refused(werewolf, old, new, message):
    result = referee_log(werewolf, LOG.format(exiled=4, victim=5, dead=5).replace(old, new))
    assert (result.status, message in result.lines[0]["error"]) == (2, True)


def test_referee_takes_settings_over_the_records_own(werewolf):
    decisions = [{"round": n, "seat": 3, "action": "guard", "target": 2} for n in (1, 2)]
    record = {"roles": ["mafioso", "detective", "doctor", "villager"], "decisions": decisions}
    Path("game.json").write_text(json.dumps(record | {"rules": {"Guard_Repeat": False}}), "utf-8")
    assert "guard_repeat = true" in werewolf("referee", "game.json").err
    assert werewolf("referee", "game.json", "--rule", "guard_repeat=true").status == 0


def test_teammates_in_single_games_are_not_compared(werewolf):
    for number in range(9):
        log = LOG.format(exiled=4, victim=5, dead=5).replace("ash1", f"ash{number}")
        Path(f"{number}.log").write_text(log, "utf-8")
    werewolf("referee", ".", "--out", "run")
    report = load_run("run").report()
    assert (report.games, len(report.differences), len(report.findings)) == (9, 0, 1)
