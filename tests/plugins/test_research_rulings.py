"""One small test for each ruling that the research set-ups need."""

from collections import Counter

import pytest
from support.table import play, refused

from werewolf_sim import Action, Game, InputError

NO_TALK = {"discussion_rounds": 0}

# The opening


def test_day_zero_has_talk_but_no_vote_and_night_one_only_a_check():
    game = play("WWSGTVVV", "", "3 check 1", opening="day_zero")
    questions = [(d.round, d.phase, d.question) for d in game.transcript.decisions]
    assert list(dict.fromkeys(questions)) == [
        *[(0, "night", "speak"), (0, "day", "speak")],
        *[(1, "night", "speak"), (1, "night", "check"), (1, "day", "speak"), (1, "day", "vote")],
    ]


def test_scripted_night_kills_a_drawn_villager_and_shows_the_seer_the_wolf():
    games = [play("WSVV", "", opening="scripted", seed=seed) for seed in range(12)]
    assert {tuple(game.deaths) for game in games} == {(3,), (4,)}
    assert games[0].before("speak", 2).checks == {1: "wolf"}
    assert games[0].asked("kill") == games[0].asked("check") == []


@pytest.mark.parametrize("cards", ["werewolf,seer,witch,hunter", "werewolf,seer,witch,villager"])
def test_scripted_night_must_leave_a_game_to_play(cards):
    with pytest.raises(InputError, match="Add a villager"):
        Game(cards, rules={"opening": "scripted"})


# The night


def test_one_drawn_wolf_chooses_the_victim():
    asked = {
        tuple(play("WWSVVV", "kill 4", wolf_kill="drawn_wolf", seed=s).asked("kill"))
        for s in range(12)
    }
    assert asked == {(1,), (2,)}


@pytest.mark.parametrize("wolf", [1, 2])
def test_record_says_which_wolf_was_drawn(wolf):
    assert play("WWSVVV", f"{wolf} kill 4", wolf_kill="drawn_wolf").deaths == {4: "kill"}


def test_wolves_in_turn_see_earlier_votes_and_the_start_moves_up():
    game = play("WWWSVVVVVV", "1 kill 5", "", "", "", wolf_kill="in_turn", **NO_TALK)
    assert [game.asked("kill", night) for night in (1, 2, 3, 4)] == [
        [1, 2, 3],
        [2, 3, 1],
        [3, 1, 2],
        [1, 2, 3],
    ]
    seen = play("WWSVVV", "1 kill 5", wolf_kill="in_turn").before("kill", 2).events[-1]
    assert (seen.kind, seen.seat, seen.target) == ("vote", 1, 5)


def test_tied_attack_may_kill_nobody():
    assert play("WWSVVV", "1 kill 4; 2 kill 5", kill_tie="none").deaths == {}


def test_good_targets_are_all_but_the_pack():
    assert "kill_targets" in refused("WWPSVVV", "kill 2", kill_targets="good")
    assert play("WWPSVVV", "kill 3", kill_targets="good").deaths == {3: "kill"}


def test_guards_self_and_repeats():
    assert "guard_self = true" in refused("WSGVV", "3 guard 3", guard_self=False)
    assert play("WSGVV", "3 guard 2", "kill 2; 3 guard 2", guard_repeat=True).deaths == {}


@pytest.mark.parametrize(
    ("night", "told"),
    [("kill 2", 1), ("kill 5", 0), ("kill 2; 4 save 2", 0), ("kill 2; 4 poison 2", 0)],
)
def test_guard_is_told_only_of_a_life_that_he_saved(night, told):
    game = play("WSGTVV", f"{night}; 3 guard 2", guard_told=True)
    assert [event.audience for event in game.told("attack_stopped")] == [(3,)] * told


def test_seer_may_learn_roles_and_be_barred_from_repeats():
    game = play("WSGVV", "2 check 3", "2 check 1", seer_learns="role")
    assert game.before("vote", 2).checks == {3: "guard", 1: "werewolf"}
    assert "seer_repeat = true" in refused("WSGVV", "2 check 3", "2 check 3", seer_repeat=False)


def test_pass_gives_way_to_a_drawn_target_that_only_its_seat_hears_of():
    game = play("WSGTVVV", "", may_pass=False, self_vote=False)
    assert [len(game.told(kind)) for kind in ("guard", "check", "save", "poison")] == [1, 1, 0, 0]
    assert game.told("attack")[0].target
    assert all(target not in (None, seat) for seat, target in game.told("ballot")[0].votes)
    assert all(event.audience == (event.seat,) for event in game.told("target_drawn"))


# The possessed and the medium


def test_possessed_is_human_to_a_check_and_for_parity_but_wins_with_the_wolves():
    rules = {"win": "all", "wolf_majority": "parity"}
    game = play("WPSVV", "kill 4; 3 check 2; 1 vote 5", **rules)
    assert (game.told("check")[0].verdict, game.winner) == ("good", None)
    game = play("WPSVV", "kill 4; 1 vote 5", "kill 2", **rules)
    assert (game.winner, game.transcript.sides[1]) == ("wolves", "wolves")
    assert play("WPSVV", "3 vote 1", **rules).winner == "good"


def test_living_medium_learns_each_exiled_players_side_next_morning():
    game = play(
        "WWMPSVVVVV", "3 vote 1", "3 vote 4", "", "3 vote 6", "kill 3", win="all", **NO_TALK
    )
    assert [(e.round, e.audience, e.target, e.verdict) for e in game.told("sense")] == [
        (2, (3,), 1, "wolf"),
        (3, (3,), 4, "good"),
    ]


# Talk


def test_highest_bidder_speaks_and_does_not_bid_for_the_next_turn():
    bids = "2 bid amount=4; 3 bid amount=3; 3 bid amount=1 turn=2; 2 bid amount=2 turn=3"
    game = play("WSVV", bids, talk_order="bid", bid_turns=3)
    assert game.speakers() == [2, 3, 2]
    assert game.asked("bid") == [1, 2, 3, 4, 1, 3, 4, 1, 2, 4]


@pytest.mark.parametrize(
    ("speech", "share"),
    [
        (Action("speak", text="I doubt Player 4."), 1 / 2),
        (Action("speak", text="我怀疑四号"), 1 / 2),
        (Action("speak", call=4), 1 / 2),
        (Action("speak", text="By day 4 it is 4.5 to 14."), 1 / 3),
    ],
)
def test_tied_bid_weighs_double_for_whoever_was_just_named(speech, share):
    winners, board = Counter(), Game("werewolf,seer,villager=2", rules={"talk_order": "bid"}).board
    for seed in range(400):
        game = Game(board, seed)
        while sum(event.kind == "turn_won" for event in game.events) < 2:
            view = game.observe(game.pending[0])
            moves = {"bid": Action("bid", amount=int(view.seat == 1)), "speak": speech}
            game.act(view.seat, moves.get(view.question.kind, Action("pass")))
        winners[game.pending[0]] += 1
    assert winners[4] / 400 == pytest.approx(share, abs=0.07)


def test_rotating_start_moves_to_the_next_living_seat_each_day():
    game = play("WSVVVV", "", "kill 2", "", talk_order="rotate", discussion_rounds=2, win="all")
    assert game.speakers() == [1, 2, 3, 4, 5, 6] * 2
    assert (game.speakers(round=2)[:5], game.speakers(round=3)[:5]) == (
        [3, 4, 5, 6, 1],
        [4, 5, 6, 1, 3],
    )


@pytest.mark.parametrize(("order", "orders"), [("shuffle_round", 4), ("shuffle_day", 2)])
def test_order_is_shuffled_for_each_round_or_day(order, orders):
    game = play("WWSVVVVVV", "", "", talk_order=order, discussion_rounds=2)
    assert len({talk.seats for talk in game.told("talk")}) == orders


def test_free_talk_follows_the_record():
    turns = "2 speak; 2 speak turn=2; 1 speak turn=3"
    speakers = play("WSVV", turns, talk_order="free", discussion_rounds=2).speakers()
    assert (speakers[:3], sorted(speakers)) == ([2, 2, 1], [1, 1, 2, 2, 3, 3, 4, 4])


def test_pass_ends_a_players_talk_but_a_skip_or_an_unusable_reply_does_not():
    turns = "1 speak; 2 pass question=speak fallback=empty; 1 speak night"
    game = play("WWSVV", turns, pass_ends_talk=True, discussion_rounds=3, wolf_talk=3)
    assert Counter(game.speakers()) == {1: 2, 2: 2, 3: 1, 4: 1, 5: 1}
    assert game.speakers("night") == [1, 2, 1]


def test_last_words_can_be_turned_off():
    assert play("WSVVV", "kill 5; 1 vote 4", last_words=False).asked("last_words") == []


# The vote


def test_votes_in_turn_are_seen_as_they_are_cast_and_the_start_moves_up():
    game = play("WSVVV", "", "2 vote 4", ballots="in_turn")
    assert (game.asked("vote", 1), game.asked("vote", 2)) == ([1, 2, 3, 4, 5], [2, 3, 4, 5, 1])
    assert game.before("vote", 3).events[-1].target == 4


def test_hidden_ballot_tells_a_voter_only_his_own_vote():
    game = play("WSVVV", "1,2 vote 3", ballots="hidden")
    assert (game.told("ballot", 2), game.deaths) == ([], {3: "exile"})
    assert [(vote.seat, vote.target) for vote in game.told("vote", 2)] == [(2, 3)]


def test_self_vote_can_be_barred():
    assert "self_vote = true" in refused("WSVV", "1 vote 1", self_vote=False)


@pytest.mark.parametrize(("voters", "dead"), [("1,2,3", 0), ("1,2,3,4", 1)])
def test_majority_is_more_than_half_the_living(voters, dead):
    assert len(play("WSVVVV", f"{voters} vote 6", exile_needs="majority").deaths) == dead


def test_last_tie_may_be_drawn():
    rules = {"vote_tie": "draw", "max_ballots": 1}
    exiled = {tuple(play("WSVVV", "1 vote 3; 2 vote 4", seed=s, **rules).deaths) for s in range(12)}
    assert exiled == {(3,), (4,)}
    assert play("WSVVV", "", **rules).deaths == {}


def test_record_may_state_a_draw_that_could_have_happened():
    rules, tie = {"vote_tie": "draw", "max_ballots": 1}, "1 vote 3; 2 vote 4"
    for seat in (3, 4):
        assert play("WSVVV", tie, draws=[(1, "exile", seat)], **rules).deaths == {seat: "exile"}
    assert "among seats 3, 4" in refused("WSVVV", tie, draws=[(1, "exile", 5)], **rules)
    assert "No draw 'exile'" in refused("WSVVV", "1 vote 3", draws=[(1, "exile", 3)], **rules)


def test_nobody_wins_a_ballot_unless_a_player_has_more_votes():
    def exiled(votes):
        return play("WWSVVVV", votes, exile_needs="more_than_nobody").deaths

    assert exiled("1,2,3 vote 4; 5 vote 1") == {}
    assert exiled("1,2,3 vote 4; 5,6 vote 1") == {4: "exile"}
    tie = play("WWSVVVV", "1,2 vote 4; 4,5 vote 1", exile_needs="more_than_nobody")
    assert len(tie.told("ballot")) == 1


def test_every_death_may_have_last_words():
    def speakers(**rules):
        return play("WWSTVVVV", "", "kill 5; 1 explode", **rules).asked("last_words")

    assert (speakers(), speakers(last_words_for="every_death")) == ([], [5, 1])


def test_a_game_may_open_with_a_day():
    game = play("WWSTVVV", "3 speak", opening="day")
    assert {made.phase for made in game.transcript.decisions if made.round == 1} == {"day"}


def test_free_talk_may_have_more_than_ten_turns():
    game = play("WSVV", "3 speak", talk_order="free", discussion_rounds=25)
    assert len(game.speakers()) == 4 * 25
