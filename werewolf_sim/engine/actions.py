"""What a player can do, and the rule behind each action."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from msgspec import Struct


class Verdict(Struct, frozen=True, gc=False):
    """A speaker's word on a seat: "wolf", "good" or a role."""

    seat: int
    verdict: str


class Belief(Struct, frozen=True, gc=False):
    """A player's private chance that a seat is a wolf."""

    seat: int
    wolf: float


class Action(Struct, frozen=True, omit_defaults=True, repr_omit_defaults=True):
    """One decision.

    `claim`, `checks`, `reads` and `call` are a speech's public statements. `reasoning`, `beliefs`
    and `fallback` (why this pass stands in for an unusable reply) reach the researcher alone.
    A game also takes lists for the tuples, and dicts for verdicts and beliefs.
    """

    action: str
    target: int | None = None
    targets: tuple[int, ...] = ()
    direction: str | None = None
    text: str = ""
    claim: str | None = None
    checks: tuple[Verdict, ...] = ()
    reads: tuple[Verdict, ...] = ()
    call: int | None = None
    reasoning: str = ""
    beliefs: tuple[Belief, ...] = ()
    fallback: str | None = None


class Verb(NamedTuple):
    question: str  # the kind of question that it answers
    takes: str | None  # the field that completes it
    rule: str


VERBS = {
    "link": Verb("link", "targets", "Cupid links two different players, on night 1 only"),
    "kill": Verb("kill", "target", "each living wolf names one living player a night"),
    "peek": Verb("peek", None, "the living little girl may peek once a night"),
    "guard": Verb(
        "guard",
        "target",
        "the guard shields one living player a night, and not the same one two nights running",
    ),
    "check": Verb("check", "target", "the seer checks one other living player a night"),
    "save": Verb(
        "potion",
        "target",
        "the witch may save the attacked player, once a game, herself only as witch_self_save "
        "allows, and never uses two potions in a night",
    ),
    "poison": Verb(
        "potion",
        "target",
        "the witch may poison another living player, once a game, "
        "and never uses two potions in a night",
    ),
    "stand": Verb("stand", None, "players stand on day 1 of a game with a sheriff"),
    "withdraw": Verb("withdraw", None, "a candidate may withdraw after the candidates' speeches"),
    "order": Verb("order", "direction", "the sheriff gives the order of talk, up or down"),
    "speak": Verb("speak", "text", "a living player speaks once in each of his turns"),
    "explode": Verb(
        "speak",
        "target",
        "a living wolf may explode in the election or the day as the explode setting allows, "
        "and only the white wolf king takes another living player along",
    ),
    "duel": Verb(
        "speak",
        "target",
        "the knight may duel another living player, once a game, in place of a speech in the day",
    ),
    "vote": Verb(
        "vote",
        "target",
        "a living voter votes once in each ballot that is held, for one of its candidates; "
        "those who stood do not elect, a flipped idiot has no vote, "
        "and the tied vote only if tied_players_vote is set",
    ),
    "flip": Verb("flip", None, "the idiot may flip his card when he is exiled"),
    "shoot": Verb(
        "shoot",
        "target",
        "a hunter or wolf king may shoot one living player as he dies, unless the game is over "
        "or he died of poison, heartbreak, his explosion or a duel",
    ),
    "badge": Verb(
        "badge", "target", "a sheriff who dies or flips hands the badge to a living voter"
    ),
    "last_words": Verb(
        "last_words",
        "text",
        "last words are for night 1's dead and those who die by day, "
        "except in an explosion or as the game ends",
    ),
    "pass": Verb("", None, "passing is always legal"),
}

PASS = Action("pass")
SPEAK = Action("speak")


@lru_cache(maxsize=16384)
def on_each(verb: str, seats: tuple[int, ...]) -> tuple[Action, ...]:
    """The action `verb` aimed at each of `seats`."""
    return tuple([_aimed(verb, seat) for seat in seats])


@lru_cache(maxsize=1024)
def _aimed(verb: str, seat: int) -> Action:
    return Action(verb, seat)


def describe(actions: Iterable[Action]) -> str:
    """A short list of actions for a message: "vote 1, 2, 5; pass"."""
    choices: dict[str, list[str]] = {}
    for action in actions:
        choice = action.target or action.direction or "+".join(map(str, action.targets))
        choices.setdefault(action.action, []).append(str(choice))
    parts = []
    for verb, values in choices.items():
        shown = [value or "alone" for value in values[:24]] if any(values) else []
        parts.append(f"{verb} {', '.join(shown)}{', …' if len(values) > 24 else ''}".strip())
    return "; ".join(parts)
