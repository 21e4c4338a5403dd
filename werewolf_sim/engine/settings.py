"""The points on which groups of players disagree."""

from collections.abc import Mapping
from typing import Literal, get_args, get_type_hints

import msgspec
from msgspec import Struct, structs

from werewolf_sim.base.errors import InputError
from werewolf_sim.base.spelling import chance, one_of, truth, whole_number
from werewolf_sim.engine.ruleset import Ruleset

MAX_ROUNDS = 100
MAX_TEXT = 100_000
MAX_STORED_TEXT = 1_000_000  # A decision keeps this much of a speech or of its reasoning.
MAX_TURNS = 10_000


class Settings(Struct, frozen=True, kw_only=True, gc=False):
    """Every setting of the rules, with its default. `docs/reference/rules.md` explains each."""

    sheriff: bool = True
    win: Literal["side", "all"] = "side"
    wolf_majority: Literal["off", "parity", "outnumber"] = "off"
    max_rounds: int = 20
    wolf_talk: int = 1
    wolf_kill: Literal["plurality", "unanimous", "drawn_wolf", "in_turn"] = "plurality"
    peek_risk: float = 0.25
    witch_told: Literal["always", "with_antidote"] = "always"
    witch_self_save: Literal["first_night", "never", "always"] = "first_night"
    guard_and_antidote: Literal["dies", "lives"] = "dies"
    reveal_on_death: bool = False
    discussion_rounds: int = 1
    speech_limit: int = 2000
    statements: bool = True
    tied_players_vote: bool = False
    max_ballots: int = 3
    explode: Literal["own_turn", "any_time", "never"] = "own_turn"
    talk_order: str = "seats"
    ballots: str = "shown"
    opening: Literal["night", "day_zero", "scripted", "day"] = "night"
    kill_targets: Literal["any", "good"] = "any"
    kill_tie: Literal["draw", "none", "always_draw"] = "draw"
    guard_self: bool = True
    guard_repeat: bool = False
    guard_told: bool = False
    seer_learns: Literal["side", "role"] = "side"
    seer_repeat: bool = True
    bid_turns: int = 8
    pass_ends_talk: bool = False
    last_words: bool = True
    self_vote: bool = True
    may_pass: bool = True
    exile_needs: Literal["plurality", "majority", "more_than_nobody"] = "plurality"
    vote_tie: Literal["none", "draw", "always_draw"] = "none"
    runoff_voters: Literal["same", "all_but_tied"] = "same"
    election_ballots: int = 2
    explosions_to_lose_badge: int = 1
    concede: bool = False
    last_hunter_shoots: bool = False
    cupid_side: Literal["good", "follows_pair", "third_if_any_wolf"] = "good"
    last_words_for: Literal["usual", "every_death"] = "usual"
    reveal_by_night: Literal["role", "side", "nothing"] = "role"
    reveal_by_day: Literal["role", "side", "nothing"] = "role"


_TYPES = get_type_hints(Settings)
_RANGES = {
    "max_rounds": (1, MAX_ROUNDS),
    "wolf_talk": (0, 10),
    "discussion_rounds": (0, 100),
    "speech_limit": (1, MAX_TEXT),
    "max_ballots": (1, 3),
    "bid_turns": (0, 1000),
    "election_ballots": (2, 3),
    "explosions_to_lose_badge": (1, 2),
}


def unusual(settings: Settings, usual: Settings | None = None) -> dict[str, object]:
    """The settings that differ from `usual`, or else from the defaults."""
    defaults = structs.asdict(usual or Settings())
    return {
        name: value for name, value in structs.asdict(settings).items() if value != defaults[name]
    }


def choices_of(name: str) -> tuple[object, ...]:
    """Every value of a setting that has a short, fixed list of them."""
    if _TYPES[name] is int:
        return tuple(range(_RANGES[name][0], _RANGES[name][1] + 1))
    return (True, False) if _TYPES[name] is bool else get_args(_TYPES[name])


def as_typed(name: str, value: object) -> str:
    """A setting as it is written in an experiment file."""
    return f"{name} = {msgspec.json.encode(value).decode()}"


def amended(settings: Settings, rules: Mapping[str, object], ruleset: Ruleset) -> Settings:
    """`settings` with some of them changed, each change checked."""
    changes: dict[str, object] = {}
    for key, value in rules.items():
        name = one_of("setting", key, _TYPES)
        if name in changes:
            raise InputError(f"The setting {name!r} is given twice. Keep one.")
        changes[name] = _parse(name, value, ruleset)
    return structs.replace(settings, **changes)


def _parse(name: str, value: object, ruleset: Ruleset) -> object:
    kind = _TYPES[name]
    if kind is bool:
        return truth(name, value)
    if kind is int:
        return whole_number(name, value, *_RANGES[name])
    if kind is float:
        return chance(name, value)
    protocols = {"talk_order": list(ruleset.talks), "ballots": list(ruleset.votings)}
    try:
        return one_of(f"value of {name}", value, protocols.get(name) or get_args(kind))
    except InputError as error:
        hint = " For a protocol of your own, name its file with --plugin or plugins = [...]."
        raise InputError(f"{error}{hint if name in protocols else ''}") from None
