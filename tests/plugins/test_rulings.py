"""One small test for each ruling of docs/reference/rules.md."""

from itertools import pairwise

import pytest
from support.table import play, refused

ELECT_3 = "3 stand"

# The pack


def test_most_named_player_is_attacked_and_passes_do_not_count():
    assert play("WWWWSTHVVV", "1,2 kill 8; 3 kill 9").deaths == {8: "kill"}


def test_tied_attack_is_drawn_from_the_seed():
    victims = {tuple(play("WWSVVV", "1 kill 4; 2 kill 5", seed=s).deaths) for s in range(20)}
    assert victims == {(4,), (5,)}


@pytest.mark.parametrize(
    ("night", "dead"), [("kill 4", 1), ("1 kill 4", 0), ("kill 4; 2 kill 5", 0)]
)
def test_unanimous_kill_needs_every_living_wolf(night, dead):
    assert len(play("WWSVVV", night, wolf_kill="unanimous").deaths) == dead


def test_wolves_may_kill_one_of_their_own():
    assert play("WWSVVV", "kill 2").deaths == {2: "kill"}


def test_wolves_know_each_others_roles_and_nobody_else_does():
    game = play("WKSVVV", "")
    assert game.told("pack", 1)[0].roles == ("werewolf", "wolf_king")
    assert game.told("pack", 3) == []


def test_wolf_talk_has_its_turns_and_a_lone_wolf_skips_it():
    game = play("WWSVVV", "3 vote 1", "", wolf_talk=2)
    assert (game.speakers("night", 1), game.speakers("night", 2)) == ([1, 2, 1, 2], [])
    assert play("WWSVVV", "", wolf_talk=0).speakers("night") == []


# Seer, guard and witch


def test_seer_learns_the_side_and_cannot_check_himself():
    assert play("WKSVVV", "3 check 2").told("check", 3)[0].verdict == "wolf"
    assert "one other living player" in refused("WWSVVV", "3 check 3")


def test_attacked_players_still_act_that_night():
    assert play("WWTSVVV", "kill 3; 3 poison 1").deaths == {1: "poison", 3: "kill"}


def test_guard_stops_the_attack_but_not_poison():
    assert play("WWGTVV", "kill 3; 3 guard 3").deaths == {}
    assert play("WWGTVV", "3 guard 5; 4 poison 5").deaths == {5: "poison"}


def test_guard_cannot_repeat_on_the_next_night_but_can_on_the_one_after():
    assert "two nights running" in refused("WWGVVV", "3 guard 4", "3 guard 4")
    assert play("WWGVVV", "3 guard 4", "", "3 guard 4; kill 4").deaths == {}


@pytest.mark.parametrize(("setting", "deaths"), [("dies", {5: "kill"}), ("lives", {})])
def test_guard_and_antidote_together(setting, deaths):
    assert (
        play("WWGTVV", "kill 5; 3 guard 5; 4 save 5", guard_and_antidote=setting).deaths == deaths
    )


def test_each_potion_is_used_once_and_never_both_in_a_night():
    assert "once a game" in refused("WWTVVV", "kill 4; 3 save 4", "kill 5; 3 save 5")
    assert "once a game" in refused("WWTVVV", "3 poison 4", "3 poison 5")
    assert "two potions" in refused("WWTVVV", "kill 4; 3 save 4; 3 poison 1")


def test_witch_cannot_poison_herself_or_save_the_unharmed():
    assert "another living player" in refused("WWTVVV", "3 poison 3")
    assert "the attacked player" in refused("WWTVVV", "kill 4; 3 save 5")


@pytest.mark.parametrize(
    ("setting", "nights"), [("first_night", [1]), ("never", []), ("always", [1, 2])]
)
def test_witch_saving_herself(setting, nights):
    def may_save(*rounds):
        seen = play("WWTSVV", *rounds, witch_self_save=setting).before("potion", 3)
        return seen.legal_actions[0].action == "save"

    assert [n for n in (1, 2) if may_save(*[""] * (n - 1), "kill 3")] == nights


@pytest.mark.parametrize(("setting", "told"), [("always", [4, 5]), ("with_antidote", [4])])
def test_witch_is_told_of_the_attack(setting, told):
    game = play("WWTVVV", "kill 4; 3 save 4", "kill 5", witch_told=setting)
    assert [event.target for event in game.told("witch_told", 3)] == told


def test_witch_is_told_of_a_guarded_victim_too():
    assert play("WWGTVV", "kill 5; 3 guard 5").told("witch_told", 4)[0].target == 5


def test_witch_with_no_potion_is_not_asked():
    assert play("WWTVVV", "kill 4; 3 save 4", "3 poison 5", "").asked("potion") == [3, 3]


def test_attacked_and_poisoned_player_dies_of_poison():
    assert play("WWTVVV", "kill 4; 3 poison 4").deaths == {4: "poison"}


# The little girl and the lovers


def test_caught_girl_dies_and_the_attack_does_not_happen():
    game = play("WWLTGVV", "kill 6; 3 peek caught=true; 5 guard 3")
    assert game.deaths == {3: "caught"}
    assert game.told("witch_told", 4)[0].target is None
    assert [len(game.told("caught", seat)) for seat in (1, 4)] == [1, 0]


def test_caught_and_poisoned_girl_dies_of_poison():
    assert play("WWLTVV", "3 peek caught=true; 4 poison 3").deaths == {3: "poison"}


def test_girl_sees_each_wolf_once():
    game = play("WWLVVV", "3 peek", "3 peek", "3 peek", peek_risk=0)
    sightings = [event.saw for event in game.told("peek", 3)]
    assert (sorted(sightings[:2]), sightings[2]) == ([1, 2], None)
    assert "not yet seen" in refused("WWLVVV", "3 peek saw=1", "3 peek saw=1")


def test_girl_is_caught_at_the_stated_risk():
    caught = sum(bool(play("WWLSVV", "3 peek", seed=seed).deaths) for seed in range(600))
    assert 115 < caught < 185


def test_lovers_learn_each_other_and_cupid_does_not():
    game = play("WWCSVV", "3 link 1+4")
    assert game.told("lovers", 4)[0].roles == ("werewolf", "seer")
    assert game.told("lovers", 3) == []


def test_cupid_links_on_night_one_only():
    assert "night 1 only" in refused("WWCSVV", "", "3 link 1+4")


def test_lover_dies_of_heartbreak_unless_already_in_the_wave():
    assert play("WWCTVVV", "3 link 5+6; kill 5").deaths == {5: "kill", 6: "heartbreak"}
    assert play("WWCTVVV", "3 link 5+6; kill 5; 4 poison 6").deaths == {5: "kill", 6: "poison"}


def test_mixed_lovers_block_every_other_win_and_win_as_the_last_two():
    game = play("WCVV", "2 link 1+3; kill 2", "kill 4")
    assert (game.winner, game.transcript.rounds) == ("lovers", 2)
    assert game.transcript.sides == ("lovers", "good", "lovers", "good")


def test_dead_mixed_lovers_have_lost_and_the_usual_test_applies():
    game = play("WCVV", "2 link 1+3; 2 vote 1")
    assert (game.winner, game.transcript.sides[2]) == ("good", "lovers")


def test_lovers_of_one_side_stay_on_it():
    assert "lovers" not in play("WWCSVV", "3 link 1+2").transcript.sides


# Shots


def test_hunter_shoots_after_a_kill_or_exile():
    assert play("WWHSVV", "kill 3; 3 shoot 1").deaths == {1: "shot", 3: "kill"}
    assert play("WWHSVV", "1 vote 3; 3 shoot 1").deaths == {1: "shot", 3: "exile"}


def test_poisoned_hunter_cannot_shoot():
    assert play("WWHTVV", "4 poison 3").asked("shoot") == []


def test_heartbroken_hunter_cannot_shoot():
    assert play("WWHCVVV", "4 link 3+5; kill 5").asked("shoot") == []


def test_game_ends_before_the_shot():
    game = play("WHVV", "kill 2")
    assert (game.winner, game.asked("shoot")) == ("wolves", [])


def test_wolf_king_shoots_unless_he_exploded_or_lost_a_duel():
    assert play("WKNSVV", "3 vote 2; 2 shoot 5").deaths == {2: "exile", 5: "shot"}
    assert play("WKNSVV", "2 explode").asked("shoot") == []
    assert play("WKNSVV", "3 duel 2").asked("shoot") == []


def test_a_shot_is_settled_in_full_and_can_set_off_another():
    game = play("WKHSVVV", "kill 3; 3 shoot 2; 2 shoot 5")
    assert game.deaths == {2: "shot", 3: "kill", 5: "shot"}
    assert game.speakers("last_words") == [3, 2, 5]


def test_shooters_of_one_wave_go_in_seat_order():
    assert play("XHKSVVVW", "kill 3; 2 stand; 1 stand; 1 explode 2 election", sheriff=True).asked(
        "shoot"
    ) == [2, 3]


# Dawn and last words


def test_dawn_names_the_dead_in_seat_order_without_causes():
    game = play("WWTVVVV", "kill 6; 3 poison 4")
    assert (game.told("dawn", 5)[0].seats, game.told("death", 5)) == ((4, 6), [])


def test_last_words_are_for_night_one_and_the_day():
    game = play("WWSHVVVV", "kill 5; 1 vote 6", "kill 4; 4 shoot 7")
    assert (game.speakers("last_words", 1), game.speakers("last_words", 2)) == ([5, 6], [7])


def test_roles_are_shown_at_death_only_if_set():
    assert play("WWSVVV", "kill 4").told("reveal") == []
    assert play("WWSVVV", "kill 4", reveal_on_death=True).told("reveal", 3)[0].role == "villager"


# The election and the sheriff


def election(*rounds, roles="WWSHVVV", **rules):
    return play(roles, *rounds, sheriff=True, **rules)


def test_a_list_of_roles_has_a_sheriff_from_ten_seats():
    assert [bool(play("WWS" + "V" * n, "").asked("stand")) for n in (6, 7)] == [False, True]


def test_lone_candidate_speaks_and_is_elected():
    game = election(ELECT_3)
    assert (game.sheriff, game.speakers("election")) == (3, [3])


def test_nights_victim_takes_part_unawares_and_hands_on_the_badge():
    game = election("kill 3; 3,4 stand; 5 vote 3 election; 3 badge 6")
    assert (game.sheriff, game.told("badge")[0].target) == (3, 6)


def test_there_is_no_election_if_the_night_decides_the_game():
    game = play("WSVV", "kill 2", sheriff=True)
    assert (game.winner, game.asked("stand")) == ("wolves", [])


def test_those_who_withdrew_do_not_vote():
    game = election("1,3,4 stand; 4 withdraw; 5 vote 1 election")
    assert (game.sheriff, game.asked("vote")[:4]) == (1, [2, 5, 6, 7])


@pytest.mark.parametrize("day", ["", "3 stand; 3 withdraw", "3,4 stand", "1,2,3,4,5,6,7 stand"])
def test_no_candidate_or_no_vote_leaves_no_sheriff(day):
    assert election(day).sheriff is None


def test_tied_election_is_held_once_more():
    tie = "1,3,4 stand; 5 vote 3 election; 6 vote 4 election"
    again = election(f"{tie}; 7 vote 4 election ballot=2")
    assert (again.sheriff, again.speakers("election")) == (4, [1, 3, 4, 3, 4])
    assert (
        election(f"{tie}; 5 vote 3 election ballot=2; 6 vote 4 election ballot=2").sheriff is None
    )


def test_sheriffs_vote_counts_one_and_a_half():
    assert election(f"{ELECT_3}; 3 vote 1; 1 vote 3").deaths == {1: "exile"}
    assert election(f"{ELECT_3}; 3 vote 1; 1,2 vote 5").deaths == {5: "exile"}


@pytest.mark.parametrize(
    ("day", "order"),
    [
        ("", [4, 5, 6, 7, 1, 2, 3]),
        ("3 order down", [2, 1, 7, 6, 5, 4, 3]),
        ("kill 6", [7, 1, 2, 4, 5, 3]),
        ("kill 6; 3 order down", [5, 4, 2, 1, 7, 3]),
        ("kill 4; 4 shoot 6", [5, 7, 1, 2, 3]),
    ],
)
def test_sheriff_gives_the_order_and_speaks_last(day, order):
    assert election(f"{ELECT_3}; {day or '1 pass'}").speakers() == order


def test_talk_starts_beside_the_sheriff_if_several_died():
    assert election(f"{ELECT_3}; kill 6; 4 poison 1", roles="WWSTVVV").speakers() == [4, 5, 7, 2, 3]


def test_badge_is_passed_after_the_shots_and_before_last_words():
    game = election("4 stand; kill 4; 4 shoot 5")
    order = [d.question for d in game.transcript.decisions if d.seat == 4][-3:]
    assert order == ["shoot", "badge", "last_words"]
    assert game.told("badge")[0].target is None


# Discussion and ballots


def test_without_a_sheriff_the_first_speaker_is_drawn_and_the_order_holds():
    orders = [play("WSVV", "", seed=seed, discussion_rounds=2).speakers() for seed in range(30)]
    assert {order[0] for order in orders} == {1, 2, 3, 4}
    assert all(b == a % 4 + 1 for order in orders for a, b in pairwise(order))
    assert {len(order) for order in orders} == {8}


def test_long_speech_is_cut_and_the_cut_is_recorded():
    speech = next(
        s for s in play("WSVV", "2 speak text=abcdef", speech_limit=4).told("speech") if s.text
    )
    assert (speech.text, speech.cut) == ("abcd", True)


@pytest.mark.parametrize(("setting", "claim"), [(True, "seer"), (False, None)])
def test_statements_can_be_switched_off(setting, claim):
    game = play("WSVV", "2 speak text=hi claim=seer", statements=setting)
    assert next(speech.claim for speech in game.told("speech") if speech.text) == claim


def test_player_may_vote_for_himself_but_not_for_the_dead():
    assert play("WWSVVV", "4 vote 4").deaths == {4: "exile"}
    assert "Legal now: vote 1, 2, 3, 5, 6" in refused("WWSVVV", "kill 4; 1 vote 4")


def test_ballot_with_no_vote_exiles_nobody():
    game = play("WWSVVV", "")
    assert (game.deaths, len(game.told("ballot"))) == ({}, 1)


TIE = "3 vote 1; 1 vote 3"
TIE_AGAIN = f"{TIE}; 4 vote 1 ballot=2; 2 vote 3 ballot=2"


def test_tied_speak_before_ballot_two_and_the_others_before_ballot_three():
    game = play("WWSVVV", f"{TIE_AGAIN}; 5 vote 1 ballot=3")
    assert (game.speakers()[6:], game.deaths) == ([1, 3, 2, 4, 5, 6], {1: "exile"})


def test_tied_players_vote_only_if_set():
    assert "tied_players_vote" in refused("WWSVVV", f"{TIE}; 3 vote 1 ballot=2")
    assert play("WWSVVV", f"{TIE}; 3 vote 1 ballot=2", tied_players_vote=True).deaths == {
        1: "exile"
    }


@pytest.mark.parametrize(("limit", "day"), [(1, TIE), (2, TIE_AGAIN)])
def test_tie_in_the_last_ballot_exiles_nobody(limit, day):
    game = play("WWSVVV", day, max_ballots=limit)
    assert (game.deaths, len(game.told("ballot"))) == ({}, limit)


def test_flipped_idiot_lives_and_speaks_but_is_out_of_the_ballots():
    game = play("WWISVV", "1 vote 3; 3 flip", "")
    ballot = game.told("ballot")[-1]
    assert (game.deaths, 3 in game.speakers(round=2)) == ({}, True)
    assert 3 not in (*ballot.candidates, *dict(ballot.votes))


def test_flipped_idiot_gives_up_the_badge_and_cannot_inherit_it():
    flip = "3 stand; 1 vote 3; 3 flip; 3 badge 4"
    assert election(flip, roles="WWISVV").told("badge")[0].target == 4
    assert "living voter" in refused("WWISVV", flip, "kill 4; 4 badge 3", sheriff=True)


def test_wolves_must_still_kill_the_flipped_idiot():
    assert play("WISVV", "kill 3; 1 vote 2; 2 flip", "").winner is None
    assert play("WISVV", "kill 3; 1 vote 2; 2 flip", "kill 2").winner == "wolves"


def test_idiot_who_does_not_flip_dies():
    assert play("WWISVV", "1 vote 3").deaths == {3: "exile"}


# Explosions and duels


def test_explosion_ends_the_day_with_no_vote_and_no_last_words():
    game = play("WWSVVV", "1 explode")
    assert (game.deaths, game.told("ballot"), game.speakers("last_words")) == (
        {1: "explode"},
        [],
        [],
    )


def test_only_wolves_explode_and_only_if_allowed():
    assert "living wolf" in refused("WWSVVV", "3 explode")
    assert "explode setting" in refused("WWSVVV", "1 explode", explode="never")
    assert "white wolf king" in refused("WWSVVV", "1 explode 3")


def test_any_time_lets_a_wolf_explode_after_anothers_speech():
    day = "1 speak text=a; 3 speak text=b; 1 explode"
    assert play("WWSVVV", day, explode="any_time").deaths == {1: "explode"}
    assert "never asked for" in refused("WWSVVV", day)


def test_any_time_asks_every_wolf_after_every_turn():
    assert play("WWSVVV", "", explode="any_time").asked("interrupt") == [1, 2] * 6


def test_white_wolf_king_takes_a_player_unless_he_is_the_last_wolf():
    game = play("WXSHVV", "2 explode 3")
    assert (game.deaths, game.speakers("last_words")) == ({2: "explode", 3: "taken"}, [])
    assert play("XSHVV", "1 explode 2").deaths == {1: "explode"}


def test_taken_hunter_shoots():
    assert play("WXSHVV", "2 explode 4; 4 shoot 1").winner == "good"


def test_election_explosion_leaves_no_sheriff_and_joins_the_night():
    game = election("kill 5; 1,3 stand; 1 explode election")
    assert (game.sheriff, game.deaths, game.speakers()) == (None, {1: "explode", 5: "kill"}, [])
    assert game.speakers("last_words") == [5]


def test_whoever_is_in_both_keeps_the_nights_cause():
    game = election("kill 5; 2 stand; 2 explode 5 election", roles="WXSHVVV")
    assert game.deaths == {2: "explode", 5: "kill"}


@pytest.mark.parametrize("poisoned", [1, 2])
def test_king_takes_nobody_if_the_night_killed_him_or_left_him_last(poisoned):
    game = election(f"4 poison {poisoned}; 2 stand; 2 explode 5 election", roles="WXSTVVV")
    assert 5 not in game.deaths


def test_duel_with_a_wolf_kills_him_and_ends_the_day():
    game = play("WWNSVV", "3 duel 1")
    assert (game.deaths, game.told("ballot"), game.speakers("last_words")) == ({1: "duel"}, [], [1])


def test_duel_with_a_good_player_kills_the_knight_and_the_day_goes_on():
    assert play("WWNSVV", "3 duel 5; 4 vote 1").deaths == {1: "exile", 3: "duel"}


def test_knight_duels_once_and_not_in_the_election():
    assert "once a game" in refused("WWNSVV", "3 duel 1", "3 duel 2")
    assert "in the day" in refused("WWNSVV", "3 stand; 3 duel 1 election", sheriff=True)


def test_ballot_is_still_held_with_one_living_candidate():
    game = play("WWNSVV", f"{TIE}; 3 duel 5 ballot=2; 4 vote 1 ballot=2")
    assert (game.told("ballot")[1].candidates, game.deaths[1]) == ((1,), "exile")


def test_ballot_with_no_living_candidate_exiles_nobody():
    game = play("WWNCSVV", f"4 link 1+3; {TIE}; 3 duel 6 ballot=2")
    assert (game.deaths, len(game.told("no_exile"))) == ({1: "heartbreak", 3: "duel"}, 1)


# Winning


def test_good_wins_when_no_wolf_lives():
    assert play("WSVV", "2 vote 1").winner == "good"


@pytest.mark.parametrize(("roles", "victim"), [("WSVV", 2), ("WSHV", 4)])
def test_wolves_win_by_either_side_or_only_by_all(roles, victim):
    assert play(roles, f"kill {victim}").winner == "wolves"
    assert play(roles, f"kill {victim}", win="all").winner is None


def test_a_group_that_the_board_never_had_does_not_count():
    assert play("WVVV", "kill 2").winner is None


@pytest.mark.parametrize(("majority", "rounds"), [("parity", 1), ("outnumber", 2), ("off", 3)])
def test_wolf_majority(majority, rounds):
    nights = ["kill 3", "kill 4", "kill 5"][:rounds]
    assert play("WWVVV", *nights, wolf_majority=majority).winner == "wolves"


def test_wolves_win_a_wave_that_meets_both_conditions():
    assert play("WTVV", "kill 2; 2 poison 1").winner == "wolves"


def test_undecided_game_is_a_draw():
    assert play("WSVV", "", "", max_rounds=2).winner == "draw"
