"""What a player can do, and the rule behind each action."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from functools import lru_cache
from typing import Literal

from msgspec import Struct

_OWN_NAME = "<name>"


MISSED_DEADLINE = "timeout"  # The fallback of a person who did not answer in time.


class Verdict(Struct, frozen=True, gc=False):
    """What a speaker says that a seat is: "wolf", "good" or a role."""

    seat: int
    verdict: str


class Belief(Struct, frozen=True, gc=False):
    """A player's private chance that a seat is a wolf."""

    seat: int
    wolf: float


class Action(Struct, frozen=True, omit_defaults=True, repr_omit_defaults=True):
    """One decision.

    `claim`, `checks`, `reads`, `call`, `saved` and `badge_plan` are a speech's public statements.
    `reasoning`, `beliefs` and `fallback` (why this pass stands in for an unusable reply) reach the
    researcher alone. A game also takes lists for the tuples, and dicts for verdicts and beliefs.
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
    saved: int | None = None
    badge_plan: tuple[int, ...] = ()
    amount: int | None = None


@dataclass(frozen=True)
class Verb:
    """A kind of action. `rule` is quoted when a use of it is refused.

    `takes` is the field of an Action that completes it. `question` is the kind of question that it
    answers, by default one of its own name. `intent` lets the bots use a verb that is new to them.
    `aliases` are other names by which a model's reply may call it. A `compulsory` one gets a
    drawn target in place of a pass, where the setting `may_pass` is false.
    """

    name: str
    rule: str
    _: KW_ONLY
    takes: Literal["target", "targets", "direction", "amount", "text"] | None = "target"
    question: str = _OWN_NAME
    intent: Literal["harm", "protect", "inspect"] | None = None
    aliases: str = ""
    compulsory: bool = False

    def __post_init__(self) -> None:
        if self.question == _OWN_NAME:
            object.__setattr__(self, "question", self.name)


# The actions of the flow itself. Each role and protocol brings its own.
FLOW_VERBS = (
    Verb(
        "kill",
        "a wolf names one living player a night, as wolf_kill and kill_targets allow, "
        "and never one whose card exempts him",
        intent="harm",
        aliases="attack eliminate 刀 刀人 杀 杀人 杀死 击杀 袭击",
        compulsory=True,
    ),
    Verb(
        "stand",
        "players stand on day 1 of a game with a sheriff",
        takes=None,
        aliases="run run_for_sheriff stand_for_sheriff 上警 竞选",
    ),
    Verb(
        "withdraw",
        "a candidate may withdraw after the candidates' speeches",
        takes=None,
        aliases="退水 退选",
    ),
    Verb("order", "the sheriff gives the order of talk, up or down", takes="direction"),
    Verb(
        "speak",
        "a living player speaks once in each turn that the order of talk or the bids give him",
        takes="text",
        aliases="say speech talk last_words 发言",
    ),
    Verb(
        "vote",
        "a living voter votes once in each ballot that is held, for one of its candidates. None is "
        "held on day 0 or for a lone candidate. By default those who stood do not elect, and the "
        "tied and a flipped idiot have no vote",
        aliases="vote_for 投 投票 投给 投票给",
        compulsory=True,
    ),
    Verb(
        "badge",
        "a sheriff who dies or flips hands the badge to a living voter",
        aliases="pass_badge give_badge transfer_badge 移交警徽 传警徽",
    ),
    Verb(
        "last_words",
        "last words are for night 1's dead and those who die by day, "
        "except in an explosion or as the game ends",
        takes="text",
        aliases="speak say speech talk 遗言 发言",
    ),
    Verb(
        "concede",
        "a wolf may propose to concede in place of a speech in the day, if concede is set",
        takes=None,
        question="speak",
        aliases="surrender resign give_up 交牌 认输 投降",
    ),
    Verb("pass", "passing is always legal", takes=None, question=""),
)

PASS = Action("pass")
SPEAK = Action("speak")
STATEMENTS = ("claim", "checks", "reads", "call", "saved", "badge_plan")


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
        choices.setdefault(action.action, []).append(
            str(choice if action.amount is None else action.amount)
        )
    parts = []
    for verb, values in choices.items():
        shown = [value or "alone" for value in values[:24]] if any(values) else []
        parts.append(f"{verb} {', '.join(shown)}{', …' if len(values) > 24 else ''}".strip())
    return "; ".join(parts)
