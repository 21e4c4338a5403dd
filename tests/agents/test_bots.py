"""The built-in bots and `check_agent`."""

import copy
import pickle
import random
import re
from collections import Counter
from copy import deepcopy
from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import example, given, settings
from support.internals import (
    Notes,
    fields_disagree,
    make_board,
    memory,
    posterior,
    suspicion,
    transcript_of,
)
from support.strategies import any_move, boards, seeds
from support.table import RULES, Played, play, play_out

from werewolf_sim import (
    Action,
    Agent,
    BayesAgent,
    Game,
    HeuristicAgent,
    RandomAgent,
    check_agent,
    wolf_chances,
)

BOTS = [RandomAgent, HeuristicAgent, BayesAgent]


@pytest.mark.slow
@pytest.mark.parametrize("bot", BOTS)
def test_bots_pass_their_own_check(bot):
    check_agent(bot, games=1)


@given(boards(max_rounds=4), seeds)
@settings(max_examples=40)
def test_bots_play_legally_on_any_board_beside_any_nonsense(board, seed):
    game = Game(board, seed)
    bots = [HeuristicAgent, HeuristicAgent, None] + [BayesAgent] * (
        board.size <= 12 or seed % 4 == 0
    )
    seated = {s: bots[(s + seed) % len(bots)] for s in range(1, board.size + 1)}
    agents = {seat: bot and bot.seeded(seat) for seat, bot in seated.items()}
    while not game.over:
        view = game.observe(game.pending[0])
        game.act(
            view.seat, agents[view.seat].act(view) if agents[view.seat] else any_move(view, seed)
        )
    assert game.winner


def seated(bot, game, seed):
    return {seat: bot.seeded(seed * 100 + seat) for seat in range(1, game.board.size + 1)}


def play_on(game, agents, moves=None, send=lambda view: view):
    for _ in range(moves or 10_000):
        if not game.over:
            seat = game.pending[0]
            game.act(seat, agents[seat].act(send(game.observe(seat))))
    return game


@pytest.mark.parametrize("bot", [HeuristicAgent, BayesAgent])
@pytest.mark.parametrize("seed", range(3))
def test_pickling_the_observations_changes_no_move(bot, seed):
    game = Game(seed=seed)
    play_on(game, seated(bot, game, seed), send=lambda view: pickle.loads(pickle.dumps(view)))
    assert game.events == play_out(Game(seed=seed), bot, seed).events


@pytest.mark.parametrize("bot", [HeuristicAgent, BayesAgent])
@pytest.mark.parametrize("clone", [deepcopy, lambda value: pickle.loads(pickle.dumps(value))])
def test_game_and_bots_copied_in_mid_game_play_on_alike(bot, clone):
    game = Game(seed=4)
    agents = seated(bot, game, 4)
    twins = clone((play_on(game, agents, 60), agents))
    assert not game.over
    assert play_on(*twins).events == play_on(game, agents).events


def test_wolf_chances_does_not_depend_on_the_call_before():
    game = Game(seed=2)
    agents = seated(HeuristicAgent, game, 2)
    views = [play_on(game, agents, 12).observe(seat) for seat in range(1, 8)]
    forwards = [wolf_chances(view) for view in views]
    assert [wolf_chances(view) for view in reversed(views)] == forwards[::-1]


def test_random_agent_keeps_its_stated_rates():
    made = [
        d
        for s in range(150)
        for d in transcript_of(play_out(Game(seed=s), RandomAgent, s)).decisions
    ]
    counts = Counter((decision.question, decision.action.action) for decision in made)
    assert counts["vote", "pass"] / (
        counts["vote", "pass"] + counts["vote", "vote"]
    ) == pytest.approx(0.05, abs=0.01)
    assert counts["stand", "stand"] / (150 * 12) == pytest.approx(0.35, abs=0.04)
    assert 0 < counts["speak", "explode"] < 0.02 * counts["speak", "speak"]


@pytest.fixture(
    scope="module", params=[(HeuristicAgent, "en"), (BayesAgent, "zh")], ids=["heuristic", "bayes"]
)
def games(request):
    return [
        play_out(Game(seed=seed), request.param[0], seed, request.param[1]) for seed in range(60)
    ]


def public_speeches(game):
    return [e for e in game.events if e.kind == "speech" and e.phase != "night"]


def test_sentences_name_the_seats_that_the_statements_do(games):
    for speech in (speech for game in games for speech in public_speeches(game)):
        stated = {each.seat for each in speech.checks + speech.reads} | {speech.call, speech.saved}
        assert set(map(int, re.findall(r"\d+", speech.text))) >= {*stated, *speech.badge_plan} - {
            None
        }
        assert not fields_disagree(speech, games[0].board, ())
    assert len({speech.text for speech in public_speeches(games[0])}) > 20


def test_no_statement_gives_its_side_away(games):
    sides = {}
    for game in games:
        for speech in public_speeches(game):
            for statement in (
                speech.claim,
                *(("check", c.verdict) for c in speech.checks),
                *(r.verdict for r in speech.reads),
            ):
                sides.setdefault(statement, set()).add(game.roles[speech.seat - 1] in RULES.wolves)
    assert [statement for statement, made_by in sides.items() if len(made_by) == 1] == []


def test_seers_true_and_false_keep_one_story_with_a_check_a_night(games):
    for game in games:
        told = {}
        for speech in (speech for speech in public_speeches(game) if speech.checks):
            assert speech.checks[: len(told.get(speech.seat, ()))] == told.get(speech.seat, ())
            assert len(speech.checks) <= speech.round
            told[speech.seat] = speech.checks


@pytest.mark.parametrize("bot", [HeuristicAgent, BayesAgent])
def test_standard_lines(bot):
    def move(game, question, seat):
        return bot.seeded(0).act(game.before(question, seat))

    seer = play(
        "WWSTVVVV", "3 check 7; 3 stand; 3 speak election claim=seer", "kill 3", sheriff=True
    )
    assert move(seer, "stand", 3) == Action("stand")
    assert move(seer, "badge", 3) == Action("badge", 7)
    assert move(play("WWSTVV", "3 check 2"), "vote", 3).target == 2
    assert move(play("WWSTGVV", "kill 6"), "potion", 4) == Action("save", 6)
    assert move(play("WWSTVV", "kill 5"), "potion", 4) == Action("pass")  # kept for the seer
    assert move(play("WWSHVV", "1 speak claim=hunter", "kill 4"), "shoot", 4) == Action("shoot", 1)
    assert move(play("WWSGVVV", "3 speak claim=seer", ""), "guard", 4) == Action("guard", 3)
    assert move(play("WWSIVV", "1 vote 4"), "flip", 4) == Action("flip")


@pytest.mark.parametrize("bot", [HeuristicAgent, BayesAgent])
def test_wolves_hunt_the_gods_unless_the_villagers_are_fewer(bot):
    def victim(deal):
        claims = "3 speak claim=seer; 4 speak claim=witch; 5 speak claim=hunter"
        night_two = play(deal, claims, "").before("kill", 1)
        return deal[bot.seeded(0).act(night_two).target - 1]

    assert victim("WWSTHVVVVV") in "ST" and victim("WWSTHV") == "V"


def test_heuristic_suspects_one_who_only_echoes_a_call():
    talk = "3 speak claim=villager; 4 speak claim=villager call=6; 5 speak claim=villager call=7"
    view = play("WWSVVVV", f"{talk}; 2 speak call=6; 1 speak call=3").before("vote", 5)
    notes = memory.Memory(view).notes
    chances = suspicion.SeerHypotheses(notes).assessment(notes, {}).chances
    assert chances[2] > 1.5 * chances[1] == 1.5 * chances[4]


def test_nobody_answers_the_dead_or_opens_as_the_last_speaker_did(games):
    answers = 0
    for game in games:
        dead, openings = set(), []
        for event in game.events:
            if event.kind == "died":
                dead.add(event.seat)
            if event.kind == "speech" and event.audience is None and event.text:
                openings.append(re.split(r"[.。]", event.text)[0])
                answered = re.findall(
                    r"(\d+)(?:: exiling me| wants me out|号想出我|号：出我)", event.text
                )
                answers += len(answered)
                assert dead.isdisjoint(map(int, answered))
        assert all(one != other for one, other in pairwise(openings))
    assert answers > 10


def test_a_copy_of_the_notes_shares_nothing_that_it_changes(games):
    notes = Notes(games[0].board)
    for event in (event for game in games[:1] for event in game.events if event.audience is None):
        before = copy.deepcopy(
            vars(notes), {id(notes.board): notes.board, id(notes.ruleset): notes.ruleset}
        )
        later = notes.copy()
        later.see(event)
        assert vars(notes) == before
        notes = later


def test_posterior_is_exact_on_hard_facts():
    game = play("WWSHVVV", "3 check 5; 1 explode", "kill 4; 4 shoot 6", reveal_on_death=False)
    chances = wolf_chances(game.before("vote", 3))
    assert [chances[seat] for seat in (1, 3, 4, 5, 6)] == [1, 0, 0, 0, 0]  # 6: the game goes on
    assert sum(chances.values()) == pytest.approx(2)
    assert wolf_chances(game.before("vote", 3), spectator=True)[5] > 0


@given(boards(max_rounds=4), seeds)
@settings(max_examples=30)
@example(
    make_board(
        "werewolf, idiot, cupid, little_girl",
        {"cupid_side": "follows_pair", "wolf_majority": "off", "max_rounds": 4},
    ),
    0,
)
def test_the_truth_is_never_ruled_out(board, seed):
    game = Game(board, seed)
    truth = np.array([[0, *(role in RULES.wolves for role in game.roles)]], float)
    while not game.over:
        view = game.observe(game.pending[0])
        own = memory.Memory(view)
        notes = own.notes
        assert not posterior.ruled_out(notes, truth)[0]
        assert all(truth[0, seat] == wolf for seat, wolf in (own.known | notes.shown).items())
        game.act(view.seat, any_move(view, seed))


def test_posterior_agrees_with_plain_enumeration():
    view = play(
        "WWSVVV", "1 speak claim=seer call=3; 3 speak claim=seer; 1,2 vote 4; 3,4,5 vote 1", ""
    ).before("kill", 2)
    notes, weights = Notes(view.board), dict(posterior.fitted_weights())
    reader, clues = posterior.Evidence(notes), []
    for event in (event for event in view.events if event.audience is None):
        clues += reader.clues_in(event)
        notes.see(event)
    clues += posterior.standing_clues(notes)

    def weight(wolves):
        terms = [
            (s * np.array(weights.get(n, [0] * 3)), a in wolves, b in wolves)
            for n, a, b, s in clues
        ]
        return np.exp(sum(w[0] * a + w[1] * b + w[2] * a * b for w, a, b in terms))

    sets = list(combinations(range(1, 7), 2))
    expected = [
        sum(weight(s) for s in sets if seat in s) / sum(map(weight, sets)) for seat in range(1, 7)
    ]
    assert list(wolf_chances(view, spectator=True).values()) == pytest.approx(expected, abs=1e-5)


def test_sampling_agrees_with_enumeration(monkeypatch):
    game = play_out(
        Game(["werewolf"] * 4 + ["seer", "witch"] + ["villager"] * 8, 1), HeuristicAgent
    )
    view = Played(transcript_of(game)).before("vote", game.roles.index("seer") + 1)
    enumerated = wolf_chances(view)
    monkeypatch.setattr(posterior, "ENUMERATED_SETS", 0)
    # A new posterior is used, since the shared one has its conclusions cached.
    monkeypatch.setattr("werewolf_sim.agents.bayes.blank_posterior", posterior.Posterior)
    assert enumerated != wolf_chances(view) == pytest.approx(enumerated, abs=0.08)


class Illegal(RandomAgent):
    def act(self, observation):
        return (
            Action("check", observation.seat)
            if observation.role == "seer"
            else super().act(observation)
        )


class Unseeded(Agent):
    def act(self, observation):
        return random.choice(observation.legal_actions)


class HashOrder(Agent):
    def act(self, observation):
        return max(observation.legal_actions, key=lambda action: hash(str(action)))


class NeedsItsPast(RandomAgent):
    def act(self, observation):
        if observation.round == 1:
            self.plan = super().act
        return self.plan(observation)


@pytest.mark.parametrize(
    ("agent", "problem"),
    [
        (Illegal, "illegal move.*as the seer"),
        (Unseeded, "differently a second time"),
        (HashOrder, "differently in a new process"),
        (NeedsItsPast, "A fresh instance"),
    ],
)
def test_check_agent_reports(agent, problem):
    with pytest.raises(AssertionError, match=problem):
        check_agent(agent, board="standard-9", games=2)


def test_check_agent_lists_each_kind_of_fault_once():
    class Careless(Illegal):
        def act(self, observation):
            return 1 / 0 if observation.role == "witch" else super().act(observation)

    with pytest.raises(AssertionError, match="Legal now: ") as failure:
        check_agent(Careless, board="standard-12", games=6)
    assert len(failure.value.problems) == 2
