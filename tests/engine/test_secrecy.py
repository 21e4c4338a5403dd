"""Two games that differ only in what a seat may not know look the same from that seat."""

import random

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from msgspec import structs
from support.internals import (
    GameState,
    Hunter,
    Prompter,
    PromptStyle,
    Table,
    deaths,
    events,
    load_experiment,
    retrace,
    schedule_of,
    talk,
    tournament,
)
from support.strategies import boards, seeds
from support.table import RULES, play

from werewolf_sim import Action, Game, run_experiment

PROMPTERS = [Prompter(language, PromptStyle(style="coached")) for language in ("en", "zh")]


class Witness:
    """Looks from one seat after every single action, whoever made it."""

    def __init__(self, seat):
        self.seat, self.views = seat, []

    def look(self, game):
        view = game.observe(self.seat)
        if not self.views or view != self.views[-1][0]:
            prompts = [prompter.messages(view) for prompter in PROMPTERS] if view.question else None
            self.views.append((view, view.to_dict(), prompts))


def alike(one, other):
    """Equal whenever the seat is asked, and whenever it has seen as much in both games.

    Between its turns one game may pause where the other does not, which a seat never witnesses.
    """

    def asked(views):
        return [view for view in views if view[0].question]

    theirs = {len(view[0].events): view for view in other if not view[0].question}
    idle = [view for view in one if not view[0].question]
    return asked(one) == asked(other) and all(theirs.get(len(v[0].events), v) == v for v in idle)


def seen_from(seat, played):
    witness = Witness(seat)
    for game, decision in retrace(played.transcript):
        if decision:
            witness.look(game)
    return witness.views


ROLES = "WXSTHGVVV"
ELECTION = "2,8 stand; 9 vote 8 election"
(DRAWN,) = play(ROLES, "1 vote 7; 2 vote 8", vote_tie="draw", max_ballots=1).deaths
# Each: the seat, the rules, and the two games as roles and rounds.
PAIRS = {
    "other seats' roles": (9, {}, (ROLES, "kill 7; 8 vote 1"), ("SHWGXTVVV", "kill 7; 8 vote 1")),
    "guarded or saved": (9, {}, (ROLES, "kill 7; 6 guard 7"), (ROLES, "kill 7; 4 save 7")),
    "spared or not attacked": (7, {}, (ROLES, "kill 7; 4 save 7"), (ROLES, "")),
    "the wolves learn not why": (1, {}, (ROLES, "kill 7; 6 guard 7"), (ROLES, "kill 7; 4 save 7")),
    "the witch learns of no guard": (
        4,
        {},
        (ROLES, "kill 7; 6 guard 7; 4 save 7"),
        (ROLES, "kill 7; 6 guard 8; 4 save 7"),
    ),
    "the seer's check": (1, {}, (ROLES, "3 check 1"), (ROLES, "3 check 9")),
    "wolf talk": (
        3,
        {},
        (ROLES, "1 speak night text=a"),
        (ROLES, "2 speak night text=b claim=seer"),
    ),
    "causes at dawn": (9, {}, (ROLES, "kill 7; 4 poison 8"), (ROLES, "kill 8; 4 poison 7")),
    "a declined shot": (9, {}, (ROLES, "kill 5"), ("WXSTGHVVV", "kill 5")),
    "a forbidden shot": (9, {}, (ROLES, "kill 5"), (ROLES, "4 poison 5")),
    "a declined flip": (6, {}, ("WWISVV", "1 vote 3"), ("WWSIVV", "1 vote 3")),
    "who may interrupt": (9, {"explode": "any_time"}, (ROLES, ""), ("SHWGXTVVV", "")),
    "an unseen peek": (1, {}, ("WWLSVV", "3 peek saw=1"), ("WWLSVV", "")),
    "lovers": (6, {}, ("WWCSVV", "3 link 1+4"), ("WWCSVV", "3 link 4+5")),
    "a charm": (5, {}, ("WBSTVVV", "2 charm 5"), ("WBSTVVV", "2 charm 3")),
    "a refused concession": (
        9,
        {"concede": True},
        (ROLES, "1 concede; 2 pass question=concede; 1 speak"),
        (ROLES, "1 speak"),
    ),
    "a third side, to a wolf who may concede": (
        1,
        {"concede": True},
        ("WWCSVV", "3 link 2+4"),
        ("WWCSVV", "3 link 4+5"),
    ),
    "Cupid's own side": (
        3,
        {"cupid_side": "follows_pair"},
        ("WWCSVVVV", "3 link 1+4"),
        ("VWCSWVVV", "3 link 1+4"),
    ),
    "the possessed, to a wolf": (1, {}, ("WPSVV", ""), ("WVSVP", "")),
    "the wolves, to the possessed": (2, {}, ("WPSVV", ""), ("VPSVW", "")),
    "which wolf was drawn": (
        9,
        {"wolf_kill": "drawn_wolf"},
        (ROLES, "1 kill 7"),
        (ROLES, "2 kill 7"),
    ),
    "the wolves' votes in turn": (
        9,
        {"wolf_kill": "in_turn"},
        (ROLES, "1 kill 7"),
        (ROLES, "2 kill 7"),
    ),
    "a silenced player's card": (6, {}, ("WWESVVV", "3 silence 1"), ("VWESWVV", "3 silence 1")),
    "hidden ballots": (
        9,
        {"ballots": "hidden"},
        (ROLES, "1,2,3,4 vote 7; 9 vote 1", ""),
        (ROLES, "5,6 vote 7; 8 vote 2; 9 vote 1", ""),
    ),
    "a drawn tie in a hidden ballot": (
        9,
        {"ballots": "hidden", "vote_tie": "draw", "max_ballots": 1},
        (ROLES, "1 vote 7; 2 vote 8", ""),
        (ROLES, f"1 vote {DRAWN}", ""),
    ),
    "a drawn vote": (
        4,
        {"ballots": "hidden", "may_pass": False},
        ("WSVVVVV", "kill 7; 2 check 3; 1,2,3,4,5 vote 6"),
        ("WSVVVVV", "kill 7; 2 check 3; 1,2,3,4,5 vote 6; 6 vote 1"),
    ),
    "sealed bids": (
        9,
        {"talk_order": "bid", "bid_turns": 2},
        (ROLES, "3 bid amount=4; 4 bid amount=3; 5 bid amount=1 turn=2"),
        (ROLES, "3 bid amount=1; 5 bid amount=4 turn=2; 1 bid amount=2 turn=2"),
    ),
    "private reasoning": (9, {}, (ROLES, "8 vote 1 reasoning=a"), (ROLES, "8 vote 1 reasoning=b")),
}
# The witch sees whether her saved player lives, so that pair is compared up to dawn, like these.
UNTIL = {
    "the witch learns of no guard": "dawn",
    "an unannounced victim": "dawn",
    "the king's own fate": "dawn",
    "ballots not yet shown": "ballot",
}
PAIRS |= {
    "an unannounced victim": (
        9,
        {"sheriff": True},
        (ROLES, f"kill 8; {ELECTION}"),
        (ROLES, ELECTION),
    ),
    "the king's own fate": (
        2,
        {"sheriff": True},
        (ROLES, f"4 poison 1; {ELECTION}"),
        (ROLES, ELECTION),
    ),
    "ballots not yet shown": (9, {}, (ROLES, "1,2 vote 3"), (ROLES, "3 vote 1")),
}


def looks_the_same(name, **extra):
    seat, rules, *games = PAIRS[name]
    one, other = (
        [
            view
            for view in seen_from(seat, play(*game, **rules, **extra))
            if all(event.kind != UNTIL.get(name) for event in view[0].events)
        ]
        for game in games
    )
    assert len(one) > 1
    return alike(one, other)


@pytest.mark.parametrize("name", PAIRS)
def test_pair_looks_the_same(name):
    assert looks_the_same(name)


def same_under_another_seed():
    games = [play(ROLES, "3 stand; kill 7", seed=seed, sheriff=True) for seed in (1, 2)]
    return seen_from(9, games[0]) == seen_from(9, games[1])


def test_seed_does_not_show():
    assert same_under_another_seed()


def test_no_agents_seed_gives_the_deal_or_is_anothers():
    schedule = schedule_of(load_experiment({"agents": {"a": "random", "b": "random"}}))
    fixtures = [schedule.fixture(number) for number in range(1, 9)]
    given_out = [seed for fixture in fixtures for seed in fixture.agent_seeds()]
    assert len(set(given_out)) == len(given_out)
    assert not {Game(seed=seed).roles for seed in given_out} & {f.roles for f in fixtures}


def test_background_keeps_its_seeds_through_a_deal_and_the_ranked_seat_does_not():
    experiment = {"design": "seat", "background": "c", "agents": dict.fromkeys("abc", "random")}
    one, other, next_deal = map(schedule_of(load_experiment(experiment)).fixture, (1, 2, 3))
    same = [a == b for a, b in zip(one.agent_seeds(), other.agent_seeds(), strict=True)]
    assert same == [agent == "c" for agent in one.lineup]
    assert not set(one.agent_seeds()) & set(next_deal.agent_seeds())


def same_under_other_names(server, model):
    def prompts(name):
        server.requests.clear()
        experiment = {
            "board": "quick-6",
            "games": 1,
            "agents": {name: model(model=name, concurrency=1)},
        }
        run_experiment(experiment, name, progress=False)
        return sorted(str(request["messages"]) for request in server.requests)

    return prompts("alpha") == prompts("beta")


def test_agent_and_model_names_do_not_show(server, model):
    assert same_under_other_names(server, model)


def discreet_move(view, seed):
    """Play that reveals no role, and whose public outcome does not depend on who holds which.

    It is None where the rules leave no such move.
    """
    question = view.question
    rng = random.Random(f"{seed}/{view.round}/{question.kind}/{question.ballot}/{view.seat}")
    victim = random.Random(f"{seed}/{view.round}").choice(view.alive)
    if question.kind == "kill":
        return Action("kill", victim) if Action("kill", victim) in view.legal_actions else None
    if question.kind in ("speak", "last_words"):
        return Action(question.kind, text=str(rng.random()))
    if question.kind in ("vote", "stand", "withdraw", "order", "badge", "check", "guard", "bid"):
        choices = view.legal_actions[: None if view.board.settings.may_pass else -1]
        harmless = [a for a in choices if (a.action, a.target) != ("guard", victim)]
        return rng.choice(harmless) if harmless else None
    return Action("pass")


@given(boards(reveal_on_death=False, max_rounds=3), seeds, st.randoms(use_true_random=False))
@settings(max_examples=40)
def test_shuffling_the_roles_that_a_seat_does_not_know_changes_nothing(board, seed, rng):
    roles, seat = Game(board, seed).roles, seed % board.size + 1
    knows_sides = roles[seat - 1] in (*RULES.wolves, "seer", "medium")
    assume(roles[seat - 1] != "seer" or board.settings.seer_learns == "side")
    free = [
        i
        for i, role in enumerate(roles)
        if i != seat - 1 and not (knows_sides and role in RULES.wolves)
        if role != "villager" or board.settings.opening != "scripted"  # One of them is seen to die.
    ]
    moved = dict(zip(free, rng.sample(free, len(free)), strict=True))

    witnesses, last_round = [], 99
    for deal in (roles, [roles[moved.get(index, index)] for index in range(board.size)]):
        game = Game(board, seed, deal=deal)
        witnesses.append(Witness(seat))
        while not game.over:
            witnesses[-1].look(game)
            if not (move := discreet_move(game.observe(game.pending[0]), seed)):
                break
            game.act(game.pending[0], move)
        last_round = min(last_round, game.round)
    # How the game ends is public, and does depend on the roles.
    one, other = ([v for v in witness.views if v[0].round < last_round] for witness in witnesses)
    assert alike(one, other)


# A leak of each kind, planted to show that the tests above would catch it.


def change_observations(monkeypatch, change):
    observe = GameState.observe
    monkeypatch.setattr(GameState, "observe", lambda game, seat: change(game, observe(game, seat)))


def test_gaps_in_event_numbers_are_caught(monkeypatch):
    def numbered(game, view):
        numbers = [n for n, event in enumerate(game.events) if event.is_seen_by(view.seat)]
        return structs.replace(view, board=structs.replace(view.board, name=str(numbers)))

    change_observations(monkeypatch, numbered)
    assert not looks_the_same("spared or not attacked")


def test_the_dead_in_order_of_cause_are_caught(monkeypatch):
    monkeypatch.setattr(deaths, "sorted", lambda items, key=None: list(items), raising=False)
    assert not looks_the_same("causes at dawn")


def test_options_that_omit_an_unannounced_victim_are_caught(monkeypatch):
    def others(table, seat):
        return tuple(s for s in table.alive if s != seat and s not in (table.unannounced or ()))

    monkeypatch.setattr(Table, "others", others)
    assert not looks_the_same("the king's own fate")


def test_an_event_that_shows_a_hunter_was_asked_is_caught(monkeypatch):
    def on_death(self, table, cause, honest=Hunter.on_death):
        table.tell(events.TalkBegan(table.round, None, "day", 1, 1, (self.seat,)))
        return honest(self, table, cause)

    monkeypatch.setattr(Hunter, "on_death", on_death)
    assert not looks_the_same("a declined shot")


def test_an_event_that_shows_a_wolf_was_asked_is_caught(monkeypatch):
    def ask(table, seats, *stage, honest=talk.let_interrupt):
        table.tell(events.Withdrew(table.round, None, seats))
        return honest(table, seats, *stage)

    monkeypatch.setattr(talk, "let_interrupt", ask)
    assert not looks_the_same("who may interrupt")


def test_ballots_seen_early_are_caught(monkeypatch):
    def with_tally(game, view):
        cast = tuple(a.target for a in game._answers.values() if a.action == "vote")
        return structs.replace(view, events=(*view.events, events.Stood(view.round, None, cast)))

    change_observations(monkeypatch, with_tally)
    assert not looks_the_same("ballots not yet shown")


@pytest.mark.parametrize(
    "name", ["hidden ballots", "a drawn tie in a hidden ballot", "sealed bids"]
)
def test_the_moderators_own_notes_told_aloud_are_caught(monkeypatch, name):
    def tell(table, event, honest=Table.tell):
        honest(table, structs.replace(event, audience=event.audience or None))

    monkeypatch.setattr(Table, "tell", tell)
    assert not looks_the_same(name)


def test_a_seed_in_the_observation_is_caught(monkeypatch):
    def with_seed(game, view):
        return structs.replace(
            view, board=structs.replace(view.board, name=str(game._table.draws.seed))
        )

    change_observations(monkeypatch, with_seed)
    assert not same_under_another_seed()


def test_agent_names_in_a_prompt_are_caught(monkeypatch, server, model):
    def play_with_names(job, game, fixture, *hooks, honest=tournament.play_async):
        game._table.tell(events.Speech(1, None, 1, "day", " ".join(fixture.lineup)))
        return honest(job, game, fixture, *hooks)

    monkeypatch.setattr(tournament, "play_async", play_with_names)
    assert not same_under_other_names(server, model)
