"""One small test for each ruling that Chinese tables add to the default rules."""

from pathlib import Path

import pytest
from support.internals import count_seats, parse_record, referee, roles, statements_of
from support.table import play, record, refused

from werewolf_sim import Action, check_plugin

TWELVE = "WWWWSTHIVVVV"

# The election

TIE = "1,5,9 stand; 9 withdraw; 2 vote 1 election; 6 vote 5 election"
SECOND_TIE = f"{TIE}; 2 vote 1 election ballot=2; 6 vote 5 election ballot=2"


def test_former_candidate_votes_in_the_runoff_only_if_all_but_the_tied_do():
    day = f"{TIE}; 9 vote 5 election ballot=2"
    assert 'with runoff_voters = "all_but_tied":' in refused(TWELVE, day)
    assert play(TWELVE, day, runoff_voters="all_but_tied").sheriff == 5


def test_voters_speak_before_a_third_ballot_and_a_third_tie_leaves_no_sheriff():
    day = f"{SECOND_TIE}; 7 vote 5 election ballot=3"
    assert "with election_ballots = 3:" in refused(TWELVE, day)
    game = play(TWELVE, day, election_ballots=3)
    assert (game.sheriff, game.told("talk")[2].seats) == (5, (2, 3, 4, 6, 7, 8, 10, 11, 12))
    day = f"{SECOND_TIE}; 2 vote 1 election ballot=3; 6 vote 5 election ballot=3"
    assert play(TWELVE, day, election_ballots=3).sheriff is None


EXPLOSION = "kill 9; 1,2,5,6,9 stand; 1 explode election"


def test_election_resumes_before_the_second_dawn_with_no_speeches():
    second = "kill 10; 6 withdraw; 6,10 vote 5 election; 3 vote 2 election"
    assert "with explosions_to_lose_badge = 2:" in refused(TWELVE, EXPLOSION, second)
    game = play(TWELVE, EXPLOSION, second, explosions_to_lose_badge=2)
    assert (game.sheriff, game.told("election_resumed")[0].seats) == (5, (2, 5, 6))
    assert (game.speakers("election", 2), game.asked("interrupt")) == ([], [2, 3, 4])
    assert game.deaths == {1: "explode", 9: "kill", 10: "kill"}


def test_second_explosion_loses_the_badge():
    game = play(TWELVE, EXPLOSION, "kill 10; 3 explode election", "", explosions_to_lose_badge=2)
    assert (game.sheriff, game.asked("withdraw"), len(game.told("election_resumed"))) == (
        None,
        [],
        1,
    )
    assert game.deaths == {1: "explode", 9: "kill", 3: "explode", 10: "kill"}


def test_finished_election_does_not_resume():
    assert (
        play(TWELVE, "5 stand; 1 explode", "", explosions_to_lose_badge=2).told("election_resumed")
        == []
    )


# Conceding


@pytest.mark.parametrize(
    "day", ["1 concede", "1,2 concede", "1 concede; 2 concede question=concede"]
)
def test_good_side_wins_if_the_whole_pack_concedes(day):
    assert "with concede = true:" in refused("WWSVVV", day)
    game = play("WWSVVV", day, concede=True)
    assert (game.winner, game.told("game_over")[0].reason) == ("good", "conceded")


def test_wolf_speaks_as_usual_if_a_teammate_refuses():
    game = play("WWSVVV", "1 concede; 2 pass question=concede; 1 speak text=hello", concede=True)
    assert (game.winner, [s.text for s in game.told("speech") if s.text]) == (None, ["hello"])
    assert Action("concede") not in game.before("speak", 1).legal_actions


def test_nobody_concedes_while_a_third_side_lives_or_in_the_election():
    assert play("WWCSVV", "3 link 2+4; 1 concede", concede=True).winner is None
    assert refused("WWSVVV", "1 stand; 1 concede election", concede=True, sheriff=True)


def test_record_that_just_gives_the_good_side_the_win_was_conceded():
    stated = {"winner": "good"}
    error = referee(parse_record(record("WWSTVV", "kill 5; 3 vote 1") | stated)).error
    assert "with concede = true:" in error
    game, error = referee(parse_record(record("WWSTVV", "kill 5; 3 vote 1", concede=True) | stated))
    assert (error, game.events[-1].reason) == (None, "conceded")


# The last hunter


@pytest.mark.parametrize(
    ("shot", "winner"), [("; 3 shoot 1", "good"), ("; 3 shoot 4", "wolves"), ("", "wolves")]
)
def test_last_hunter_shoots_first_and_wins_if_no_wolf_is_left(shot, winner):
    assert play("WSHVV", "kill 2", f"kill 3{shot}", last_hunter_shoots=True).winner == winner


def test_referee_names_the_last_hunters_setting():
    assert "with last_hunter_shoots = true:" in refused("WSHVV", "kill 2", "kill 3; 3 shoot 1")


def test_last_hunters_shot_can_undo_the_wolves_majority():
    rules = {"win": "all", "wolf_majority": "parity", "last_hunter_shoots": True}
    game = play("WWHVV", "kill 3; 3 shoot 1", **rules)
    assert (game.winner, game.asked("shoot")) == (None, [3])


@pytest.mark.parametrize(
    ("cards", "night"), [("WTHVV", "kill 2; 2 poison 3"), ("WTHSV", "kill 3; 2 poison 5")]
)
def test_hunter_has_no_last_shot_if_poisoned_or_if_the_wolves_win_without_his_death(cards, night):
    game = play(cards, night, last_hunter_shoots=True)
    assert (game.winner, game.asked("shoot")) == ("wolves", [])


# Cupid


@pytest.mark.parametrize(
    ("setting", "pair", "sides"),
    [
        ("good", "1+4", "lovers wolves good lovers"),
        ("follows_pair", "4+5", "wolves wolves good good"),
        ("follows_pair", "1+4", "lovers wolves lovers lovers"),
        ("follows_pair", "1+2", "wolves wolves wolves good"),
        ("third_if_any_wolf", "1+2", "lovers lovers lovers good"),
    ],
)
def test_cupids_side(setting, pair, sides):
    game = play("WWCSVV", f"3 link {pair}; 4 check 3", cupid_side=setting)
    assert (game.transcript.sides[:4], game.told("check")[0].verdict) == (
        tuple(sides.split()),
        "good",
    )


def test_cupid_alone_blocks_other_wins_and_can_win_for_the_dead_lovers():
    rounds = ("3 link 1+4; 5 vote 1", "kill 5; 3 vote 2")
    assert play("WWCSVV", *rounds, cupid_side="follows_pair").winner is None
    assert play("WWCSVV", *rounds, "3 vote 6", cupid_side="follows_pair").winner == "lovers"


def test_cupid_on_the_wolves_side_is_neither_god_nor_wolf():
    rules = {"cupid_side": "follows_pair"}
    assert play("WWCSVV", "3 link 1+2; kill 4", **rules).winner == "wolves"
    assert play("WWCSVV", "3 link 1+2; 4 vote 1", **rules).winner == "good"
    assert play("WWCVVV", "3 link 1+2", **rules).winner is None


# The wolf beauty


def test_charmed_hunter_dies_with_the_beauty_and_cannot_shoot_and_his_lover_follows():
    game = play("WBHCSVVVV", "4 link 3+6; 2 charm 3; 1 vote 2")
    assert game.deaths == {2: "exile", 3: "heartbreak", 6: "heartbreak"}
    assert game.asked("shoot") == game.told("charm", 3) == []


def test_charm_kills_in_the_same_night_whatever_the_guard_does():
    assert play("WBTGVVV", "2 charm 5; 4 guard 5; 3 poison 2").deaths == {
        2: "poison",
        5: "heartbreak",
    }


@pytest.mark.parametrize(("second", "dead"), [("2 charm 5; 1 vote 2", {2, 5}), ("1 vote 2", {2})])
def test_only_the_latest_nights_charm_holds(second, dead):
    assert play("WBSVVVV", "2 charm 4", second).deaths.keys() == dead


def test_charm_fails_after_a_duel_or_for_the_last_wolf():
    assert play("WBNVVVV", "2 charm 4; 3 duel 2").deaths == {2: "duel"}
    assert play("BSVV", "1 charm 2; 2 vote 1").winner == "good"


@pytest.mark.parametrize("move", ["kill 2", "2 explode", "2 charm 1"])
def test_beauty_cannot_be_attacked_or_explode_or_charm_a_wolf(move):
    assert refused("WBSVVV", move)


# The silencing elder


def test_silenced_player_is_named_at_dawn_and_votes_but_does_not_speak_that_day():
    game = play("WWESVVV", "3 silence 5; 5 vote 6; 1 vote 5; 2 vote 5 ballot=2", "")
    assert ([e.target for e in game.told("silenced", 1)], 5 in game.speakers()) == ([5], False)
    assert game.asked("last_words") == [5]
    assert 5 in play("WWESVVV", "3 silence 5", "").speakers(round=2)


def test_elder_may_silence_himself_but_nobody_two_nights_running():
    assert "two nights running" in refused("WWESVVV", "3 silence 3", "3 silence 3")
    assert len(play("WWESVVV", "3 silence 3", "", "3 silence 3").told("silenced")) == 2


def test_silence_outlasts_the_elder_by_one_day():
    assert len(play("WWESVVV", "kill 3; 3 silence 5", "").told("silenced")) == 1


def test_silenced_player_stands_and_gives_the_order():
    game = play("WWESVVV", "3 silence 5; 5 stand; 5 order down", sheriff=True)
    assert (game.speakers("election"), game.speakers()[0]) == ([5], 4)


@pytest.mark.parametrize("talk", ["seats", "bid", "free"])
def test_silenced_wolf_may_explode_and_a_silenced_knight_may_duel(talk):
    assert play("WWENVVV", "3 silence 1; 1 explode", talk_order=talk).deaths == {1: "explode"}
    assert play("WWENVVV", "3 silence 4; 4 duel 2", talk_order=talk).deaths == {2: "duel"}


@pytest.mark.parametrize("file", ["wolf_beauty", "silencing_elder"])
def test_role_is_a_whole_plugin_in_one_file(file):
    """Its file passes as a user's plug-in, once its names no longer clash with the built-in role's."""
    source = (Path(roles.__file__).parent / f"{file}.py").read_text("utf-8")
    for word in (f'name = "{file}', '"name": "', 'Verb(\n            "', 'tag="', 'table, "'):
        source = source.replace(word, word + "my")
    for table in ("questions", "declined", "events"):
        source = source.replace(f'"{table}": {{"', f'"{table}": {{"my')
    Path("mine.py").write_text(
        source.replace("禁言長老", "长老").replace('"elder"', '"old"'), "utf-8"
    )
    check_plugin("mine.py", games=2)


# The statements


def stated(*rounds):
    """The first statement's words, whether it is marked false, and its speaker's counts."""
    game = play("WWSTVVVV", *rounds)
    speech = next(speech for speech in game.told("speech") if not speech.silent)
    return statements_of(speech, game.transcript, "en")[0], count_seats(game.transcript)[
        speech.seat - 1
    ]


@pytest.mark.parametrize(
    ("speech", "false"), [("4 speak saved=5", 0), ("4 speak saved=6", 1), ("1 speak saved=5", 1)]
)
def test_saved_is_true_only_from_the_witch_who_did(speech, false):
    (_, marked, _), counts = stated(f"kill 5; 4 save 5; {speech}")
    assert (marked, counts.saves_claimed, counts.false_saves) == (false, 1, false)


def test_saved_is_false_if_it_is_said_before_it_is_done():
    assert stated("4 speak saved=5", "kill 5; 4 save 5")[0][:2] == (
        "claims to have saved Player 5",
        True,
    )


@pytest.mark.parametrize(
    ("day", "night", "scored", "broken"),
    [
        ("3 speak badge_plan=6+5", "3 check 6", 1, 0),
        ("3 speak badge_plan=6+5", "3 check 5", 1, 1),
        ("3 speak badge_plan=6+5; 1 vote 6", "3 check 5", 1, 0),
        ("3 speak badge_plan=6+5; 1 vote 3", "", 0, 0),
        ("1 speak badge_plan=6+5", "", 1, 1),
    ],
)
def test_badge_plan_is_scored_against_the_next_check(day, night, scored, broken):
    (words, marked, _), counts = stated(day, night)
    assert words == "plans to check Players 6, 5"
    assert (marked, counts.badge_plans, counts.broken_plans) == (broken, scored, broken)


@pytest.mark.parametrize("plan", ["1+2+3", "1+1", "1+99"])
def test_badge_plan_is_one_or_two_seats(plan):
    assert "badge_plan must be" in refused("WWSTVVVV", f"3 speak badge_plan={plan}")
