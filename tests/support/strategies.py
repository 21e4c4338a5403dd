"""Random boards and settings, and random legal play on them."""

import random

from hypothesis import assume
from hypothesis import strategies as st
from msgspec import structs

from support.table import RULES
from werewolf_sim import InputError, Verdict
from werewolf_sim.engine.settings import choices_of
from werewolf_sim.plugins.boards import make_board

SETTINGS = {
    "sheriff": st.booleans(),
    "win": st.sampled_from(["side", "all"]),
    "wolf_majority": st.sampled_from(["off", "off", "parity", "outnumber"]),
    "max_rounds": st.sampled_from([8, 3]),
    "wolf_talk": st.integers(0, 2),
    "wolf_kill": st.sampled_from(["plurality", "unanimous", "drawn_wolf", "in_turn"]),
    "peek_risk": st.sampled_from([0, 0.25, 1]),
    "witch_told": st.sampled_from(["always", "with_antidote"]),
    "witch_self_save": st.sampled_from(["first_night", "never", "always"]),
    "guard_and_antidote": st.sampled_from(["dies", "lives"]),
    "reveal_on_death": st.booleans(),
    "discussion_rounds": st.sampled_from([1, 2, 0]),
    "speech_limit": st.sampled_from([2000, 3]),
    "statements": st.sampled_from([True, True, False]),
    "tied_players_vote": st.booleans(),
    "max_ballots": st.sampled_from([3, 2, 1]),
    "talk_order": st.sampled_from(list(RULES.talks)),
    "ballots": st.sampled_from(list(RULES.votings)),
    "explode": st.sampled_from(["own_turn", "any_time", "never"]),
    "bid_turns": st.sampled_from([3, 8, 0]),
    "opening": st.sampled_from(["night", "night", "day_zero", "scripted", "day"]),
    **{
        name: st.sampled_from(choices_of(name))
        for name in (
            *("kill_targets", "kill_tie", "guard_self", "guard_repeat", "guard_told"),
            *("seer_learns", "seer_repeat", "pass_ends_talk", "last_words", "self_vote"),
            *("may_pass", "exile_needs", "vote_tie", "runoff_voters", "election_ballots"),
            *("explosions_to_lose_badge", "concede", "last_hunter_shoots", "cupid_side"),
            *("last_words_for", "reveal_by_night", "reveal_by_day"),
        )
    },
}
seeds = st.integers(0, 2**32)


@st.composite
def boards(draw, **fixed):
    cards = [
        name for name, role in RULES.roles.items() if not role.repeatable and draw(st.booleans())
    ]
    cards += ["werewolf"] * draw(st.integers(0, 4)) + ["villager"] * draw(st.integers(0, 7))
    try:
        return make_board(cards, draw(st.fixed_dictionaries(SETTINGS)) | fixed)
    except InputError:
        return assume(False)


def any_move(observation, seed):
    """A function of the observation, so that it does not matter in which order seats are asked."""
    rng = random.Random(
        f"{seed}/{observation.seat}/{len(observation.events)}/{observation.question.kind}"
    )
    legal, kind = observation.legal_actions, observation.question.kind
    if kind == "interrupt":
        action = rng.choice(legal) if rng.random() < 0.02 else legal[-1]
    elif kind == "speak" and rng.random() > 0.08:
        action = rng.choice([legal[0], legal[0], legal[-1]])
    else:
        action = rng.choice(legal[:3] + legal[-1:] if kind == "vote" else legal)
    if action.action in ("speak", "last_words"):
        seat = rng.randint(1, observation.board.size)
        stated = {
            "claim": rng.choice([None, *RULES.roles]),
            "checks": (Verdict(seat, "wolf"),),
            "call": seat,
            "saved": rng.choice([None, seat]),
            "badge_plan": rng.choice([(), (seat,), (2, 1)]),
        }
        action = structs.replace(
            action, text=f"word {rng.random()}", **(stated if seat % 2 else {})
        )
    return structs.replace(action, reasoning="why") if rng.random() < 0.2 else action


def play_randomly(game, seed, order=lambda seats: seats):
    for _ in range(20_000):
        if game.over:
            return game
        for seat in order(game.pending):
            game.act(seat, any_move(game.observe(seat), seed))
    raise AssertionError("the game did not end")
