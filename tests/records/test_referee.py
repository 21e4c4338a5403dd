"""Records and `werewolf referee`."""

import json
from pathlib import Path

import pytest
from support.internals import parse_record, referee, retrace, to_record
from support.table import play, record, refused

from werewolf_sim import load_run

FRIDAY = {
    "id": "friday",
    **record(
        "WSVTWV",
        "kill 3; 2 check 1; 2 speak text=1号是狼 claim=seer; 2,4 vote 1",
        "4 poison 5",
        win="all",
    ),
}
VERDICT = {
    "id": "friday",
    "winner": "good",
    "sheriff": None,
    "deaths": [
        {"round": 1, "seat": 1, "cause": "exile"},
        {"round": 1, "seat": 3, "cause": "kill"},
        {"round": 2, "seat": 5, "cause": "poison"},
    ],
    "error": None,
}
TEXT = json.dumps(FRIDAY, ensure_ascii=False)
PRETTY = json.dumps(FRIDAY, ensure_ascii=False, indent=2)


@pytest.fixture
def judge(werewolf):
    def judge_file(content, *flags):
        data = content if isinstance(content, str | bytes) else json.dumps(content)
        Path("games.json").write_bytes(data.encode() if isinstance(data, str) else data)
        return werewolf("referee", "games.json", "--json", *flags)

    return judge_file


@pytest.mark.parametrize(
    "content",
    [
        TEXT,
        f"[{PRETTY}]",
        "\ufeff" + PRETTY.replace("\n", "\r\n"),
        PRETTY.encode("utf-16"),
        PRETTY.encode("gbk"),
        TEXT.replace("werewolf", "狼人").replace("villager", "平民").replace('"seer"', '"预言家"'),
        TEXT.upper().replace("FRIDAY", "friday"),
        TEXT.replace('"seat": 2', '"seat": "2"').replace('"target": 1', '"target": "1号"'),
        TEXT.replace('"round": 1', '"round": 1.0, "note": "mine"'),
        FRIDAY | {"decisions": FRIDAY["decisions"][::-1]},
    ],
    ids=lambda content: type(content).__name__,
)
def test_file_as_people_save_it_reads_like_a_clean_one(judge, content):
    result = judge(content)
    assert (result.status, result.lines) == (0, [VERDICT])


def test_faulty_record_does_not_stop_the_others(judge):
    wrong = json.dumps(record("WSVV", "2 check 2"))
    result = judge("\n".join([TEXT, '{"id": "torn", "roles": [', wrong, TEXT]), "--out", "run")
    assert (result.status, [bool(line["error"]) for line in result.lines]) == (
        2,
        [False, True, True, False],
    )
    assert result.lines[2]["error"].startswith("Decision 1 (round 1, seat 2: check 2): ")
    assert len(load_run("run").games) == 1


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "holds no record"),
        (b"\x89PNG\xff\x00", "Save it as UTF-8"),
        (PRETTY.replace('"all"', "all"), "line 12"),
        ("[" * 100_000, "nested deeper"),
        (TEXT.replace('"win"', '"win": 1, "win"'), "given twice"),
        (TEXT.replace('"target"', '"taget"'), "Did you mean 'target'"),
        (TEXT.replace('"rules"', '"rule"'), "Did you mean 'rules'"),
        (TEXT.replace('"check"', '"chek"'), "Did you mean 'check'"),
        (TEXT.replace('"round": 2', '"round": 1000000000'), "from 0 to 100"),
        (TEXT.replace('"target": 3', '"target": 9'), "from 1 to 6"),
        (TEXT.replace('"target": 3', '"target": true'), "from 1 to 6"),
        (TEXT.replace(', "target": 3', ""), 'needs its "target"'),
        (TEXT.replace("1号是狼", "x" * 1_000_001), "over the limit"),
        (FRIDAY | {"roles": ["werewolf"] * 10_000}, "4 to 24 seats"),
        (FRIDAY | {"winner": "wolves"}, "by its decisions the winner is good"),
        (TEXT.replace('{"round"', '\n{"round"').replace("}]", "},]"), "not valid JSON"),
        ("[3]", "must be a JSON object"),
        (
            FRIDAY | {"stated_draws": [{"round": 1, "draw": "exile", "seat": s} for s in (1, 2)]},
            "stated as seat 1 and as seat 2",
        ),
    ],
    ids=range(18),
)
def test_bad_file_gets_one_clear_message(judge, content, message):
    result = judge(content)
    assert result.status == 2
    assert [message in line["error"] for line in result.lines] == [True]


def test_game_is_played_to_the_end_of_the_last_round_mentioned():
    game = play("WWSVVV", "kill 4")
    assert (game.winner, game.transcript.events[-1].kind) == (None, "no_exile")


def test_pack_decision_holds_for_wolves_with_none_of_their_own():
    assert play("WWWSVVVV", "kill 5; 1 kill 6").told("attack")[0].choices == (
        (1, 6),
        (2, 5),
        (3, 5),
    )


def test_pass_or_null_target_is_never_an_error(judge):
    idle = [
        {"round": 1, "seat": 3, "action": "check", "target": None},
        {"round": 1, "seat": 2, "action": "check", "target": None},
        {"round": 2, "seat": 1, "action": "explode", "target": None},
        {"round": 9, "seat": 30, "action": "pass"},
    ]
    assert judge(FRIDAY | {"decisions": idle + FRIDAY["decisions"] + idle}).lines == [VERDICT]


def test_speeches_happen_in_the_order_listed():
    speakers = play(
        "WWSVVV", "5 speak text=a; 2 speak text=b; 6 speak text=c; 1 speak text=d"
    ).speakers()
    assert [seat for seat in speakers if seat in (1, 2, 5, 6)] == [5, 2, 6, 1]


def test_nobody_is_made_silent_before_a_listed_explosion():
    assert play("WWSVVV", "6 speak text=a; 1 explode").speakers() == [6]


@pytest.mark.parametrize(
    ("rounds", "message"),
    [
        (["3 vote 1; 3 vote 2"], "repeats decision 1"),
        (["kill 4; 4 vote 1"], "died in round 1 (kill)"),
        (["4 check 1"], "seat 4 is the villager"),
        (["3 stand"], "a game with a sheriff"),
        (["kill 3", "kill 4"], "the game ended in round 1"),
        (["1 explode; 3 speak text=late"], "Decision 2"),
        (["3 vote 1 ballot=2"], "each ballot that is held"),
    ],
)
def test_decision_that_was_never_asked_for_is_named_with_its_rule(rounds, message):
    assert message in refused("WWSVVV", *rounds)


def test_records_become_a_run_like_any_other(judge, werewolf):
    for _ in range(2):
        assert judge([FRIDAY, record("WWSVVV", "kill 4")], "--out", "run").status == 0
    assert "1号是狼" in werewolf("show", "run", 1).out
    assert werewolf("verify", "run").status == 0
    report = werewolf("report", "run", "--json").lines[0]
    assert (report["games"], report["unfinished"], report["win_rates"][0]["agent"]) == (
        1,
        1,
        "human",
    )
    assert judge(werewolf("export", "run", "records").out).lines[0] == VERDICT


def test_exported_run_is_refereed_into_the_same_run(bots, judge, werewolf):
    assert judge(werewolf("export", bots.path, "records").out, "--out", "again").status == 0
    again = load_run("again")
    assert again.events.equals(bots.events)
    assert again.seats.equals(bots.seats)


def makto_game(winner):
    def event(kind, **content):
        return {"event": kind, "content": content}

    roles = ["werewolf", "seer", "simple_villager", "simple_villager", "hunter"]
    labels = {"1": ["werewolf"], "3": ["NA"], "4": ["seer", "werewolf"], "5": ["hunter", "seer"]}
    return [
        *(event("roles", player=seat, role=role) for seat, role in enumerate(roles, 1)),
        event("werewolf_kill", night=1, target_player=3),
        event("inquired", night=1, player=1),
        event("speech", day="1-1", player=2, context="查杀1号"),
        event(
            "speech_summary",
            day="1-1",
            player=2,
            self_present=["seer"],
            identity_label=labels,
            call_for_vote=[1],
        ),
        event("voted", day="1-1", player=2, voted_to_player=4, reason="a slip"),
        {"event": "vote_results", "content": {"2": 1}},
        {"event": "end", "content": None, "winner": winner},
    ]


def test_records_named_after_events_are_not_taken_for_one_makto_game(werewolf):
    Path("club").mkdir()
    for name in ("event", "event_1", "final"):
        Path(f"club/{name}.json").write_text(TEXT, "utf-8")
    assert werewolf("referee", "club").out.count("the good side wins") == 3


def test_makto_folder_gives_each_game_once_with_its_statements(werewolf):
    Path("set/game_1").mkdir(parents=True)
    for language in ("zh", "en"):
        Path(f"set/game_1/event_{language}.json").write_text(
            json.dumps(makto_game("villagers")), "utf-8"
        )
    assert [
        line["winner"] for line in werewolf("referee", "set", "--json", "--out", "run").lines
    ] == ["good"]
    speech = load_run("run").speeches.iloc[0]
    assert (speech.text, speech.claim, speech.call) == ("查杀1号", "seer", 1)
    assert speech.reads == [{"seat": 1, "verdict": "wolf"}, {"seat": 5, "verdict": "good"}]


def fanlang_game(**changes):
    state = {
        "roles": {"1": "Werewolf", "2": "Werewolf", "3": "Hunter", "4": "Seer", "5": "Villager"},
        "final": {"1": "shot", "2": "suicide", "3": "killed", "4": "in_game", "5": "in_game"},
        "Day 1 Night": {"Werewolf": 3, "Seer": -1},
        "Day 1 Daytime": {"Activate ability": 1, "suicide": 2},
        "Game Result": "The good side wins",
    }
    return {
        "game_state": state | changes,
        "audio": {"Day 1 Daytime - [4] is speaking": {"text": "过"}},
    }


def test_fanlang_shot_speech_and_explosion(judge):
    assert [death["cause"] for death in judge(fanlang_game()).lines[0]["deaths"]] == [
        "shot",
        "explode",
        "kill",
    ]


@pytest.mark.parametrize(
    ("game", "message"),
    [
        (makto_game("Werewolves"), "The file gives the winner as wolves"),
        (makto_game("villagers")[1:], "not laid out like"),
        (fanlang_game(**{"Game Result": "Werewolves Win"}), "The file gives the winner as wolves"),
        (fanlang_game(final={"4": "killed"}), "The file's dead are [4]"),
    ],
    ids=range(4),
)
def test_importers_report_a_result_that_differs_from_the_files_own(judge, game, message):
    assert message in judge(game).lines[0]["error"]


@pytest.mark.parametrize(
    ("rounds", "rules", "question", "order"),
    [
        (["kill 6; 4,3,2 vote 1; 1 vote 2"], {"ballots": "in_turn"}, "vote", [4, 3, 2, 1, 7, 5]),
        (["2 kill 5; 1 kill 6"], {"wolf_kill": "in_turn"}, "kill", [2, 1]),
        (["kill 5; 4 poison 6; 6,5 last_words"], {}, "last_words", [6, 5]),
    ],
)
def test_open_turns_keep_their_recorded_order(rounds, rules, question, order):
    played = play("WWSTVVV", *rounds, win="all", **rules)
    assert played.asked(question)[: len(order)] == order
    exported = to_record(played.transcript, "again", ["human"] * 7)
    assert referee(parse_record(exported)).transcript.decisions == played.transcript.decisions
    *_, (replayed, _) = retrace(played.transcript)
    assert replayed.events[: len(played.transcript.events)] == tuple(played.transcript.events)


@pytest.mark.parametrize("id", [{"id": "friday"}, {}], ids=["own id", "file's name"])
def test_a_corrected_record_is_refused_and_not_stored_twice(werewolf, id):
    statuses = []
    for victim in (3, 3, 4):
        Path("game.json").write_text(json.dumps(record("WSVVV", f"kill {victim}") | id), "utf-8")
        result = werewolf("referee", "game.json", "--out", "run")
        statuses.append(result.status)
    assert statuses == [0, 0, 2]
    assert id.get("id", "game.json") in result.err and "new --out" in result.err
    assert len(load_run("run").games) == 1


def test_a_record_of_millions_of_decisions_is_refused_before_it_is_parsed(werewolf):
    Path("big.json").write_text(
        '{"roles": [], "decisions": [' + "{}," * 2_100_000 + "{}]}", "utf-8"
    )
    result = werewolf("referee", "big.json")
    assert result.status == 2
    assert "objects and lists. A record holds at most 100,000 decisions" in result.err
