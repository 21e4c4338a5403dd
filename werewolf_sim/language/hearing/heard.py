"""The statements in a speech's words."""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from typing import Any, TypeVar

from msgspec import Struct

from werewolf_sim.base.errors import InputError, brief
from werewolf_sim.base.spelling import seat_number
from werewolf_sim.engine.actions import Verdict
from werewolf_sim.engine.boards import Board
from werewolf_sim.engine.names import checked_names, with_seat_numbers
from werewolf_sim.engine.questions import LONGEST_BADGE_PLAN
from werewolf_sim.engine.settings import MAX_TEXT
from werewolf_sim.language.hearing.model import odds_in
from werewolf_sim.language.hearing.words import passages
from werewolf_sim.plugins.boards import DEFAULT_BOARD, BoardLike, make_board

# The odds above which a statement is taken as made. Those that can be scored as lies need more.
_OPINION, _FACT, _CONFESSION = 0.7, 1.0, 4.0
_BY_NIGHT = ("kill", "will_claim")
T = TypeVar("T")


class Heard(Struct, frozen=True, gc=False, omit_defaults=True, repr_omit_defaults=True):
    """What a speech seems to state, in the fields of an Action. A checked seat is among the reads too."""

    claim: str | None = None
    checks: tuple[Verdict, ...] = ()
    reads: tuple[Verdict, ...] = ()
    call: int | None = None
    saved: int | None = None
    badge_plan: tuple[int, ...] = ()


NOTHING = Heard()


def hear(
    text: str,
    speaker: int | None = None,
    board: BoardLike = DEFAULT_BOARD,
    *,
    names: Sequence[str] = (),
) -> Heard:
    """The statements in a public speech in English or Chinese, as a small fitted model infers them.

    `speaker` is his seat, since players often speak of themselves by number, and `names` are the
    players' in seat order. The result can be wrong: `docs/reference/benchmarks.md` says how often.
    """
    if not isinstance(text, str) or len(text) > MAX_TEXT:
        raise InputError(
            f"hear takes a speech of up to {MAX_TEXT:,} characters, not {brief(text)}."
        )
    made = make_board(board)
    return by_day(
        with_seat_numbers(text, checked_names(names, made.ruleset)[: made.size]),
        None if speaker is None else seat_number("speaker", speaker, made.size),
        made,
    )


def by_day(text: str, speaker: int | None, board: Board) -> Heard:
    odds = _odds(text, speaker, board)
    if not odds:
        return NOTHING
    # A confession needs high odds, but then it overrides any other claim.
    confessions = {
        r: odds["claim"].pop(r) for r in list(odds["claim"]) if r in board.ruleset.wolf_team
    }
    claim = _likeliest(confessions, _CONFESSION) or _likeliest(odds["claim"], _FACT)
    reads = tuple(_reads(odds, board))
    sides = {read.seat: "wolf" if read.verdict == "wolf" else "good" for read in reads}
    checks = [Verdict(s, sides[s]) for s, o in odds["check"].items() if o > _FACT and s in sides]
    plan = [seat for seat, own in odds["plan"].items() if own > _FACT][:LONGEST_BADGE_PLAN]
    # Anyone may retell a check or a rescue, so one counts only from a player who could have made it.
    inspects = claim is None or claim == "medium" or _inspects(claim, board)
    return Heard(
        claim,
        tuple(checks) if inspects else (),
        reads,
        _likeliest(odds["call"], _OPINION),
        _likeliest(odds["saved"], _FACT)
        if claim in (None, "witch") and "witch" in board.cards
        else None,
        tuple(plan) if claim in (None, "seer") and board.settings.sheriff else (),
    )


def by_night(text: str, speaker: int, board: Board) -> Heard:
    """In the pack's talk, `claim` is the role that a wolf means to claim and `call` his victim."""
    odds = _odds(text, speaker, board)
    return Heard(_likeliest(odds["will_claim"], _FACT), call=_likeliest(odds["kill"], _OPINION))


def says_only(
    stated: Container[tuple[str, object]], text: str, speaker: int, at_night: bool, board: Board
) -> bool:
    """Whether the odds of all other statements together are too low for any to be heard."""
    others = [
        odds
        for passage in passages(text)
        for kind, about, odds in odds_in(passage, speaker, board)
        if (kind in _BY_NIGHT) == at_night and (kind, about) not in stated
    ]
    return sum(others) <= _OPINION


def _odds(text: str, speaker: int | None, board: Board) -> "defaultdict[str, dict[Any, float]]":
    """By kind of statement and then by seat or role, in the order of first mention."""
    total: defaultdict[str, dict[Any, float]] = defaultdict(dict)
    for passage in passages(text):
        for kind, about, odds in odds_in(passage, speaker, board):
            own = total[kind]
            own[about] = own.get(about, 0) + odds
    return total


def _reads(odds: "defaultdict[str, dict[Any, float]]", board: Board) -> Iterator[Verdict]:
    wolves, good = odds["wolf"], odds["good"]
    gods = [role for role in board.cards if role in odds and role in board.ruleset.gods]
    for seat in sorted(wolves.keys() | good.keys()):
        if wolves.get(seat, 0) > max(_OPINION, good.get(seat, 0)):
            yield Verdict(seat, "wolf")
        elif good.get(seat, 0) > _OPINION:
            role = _likeliest({role: odds[role].get(seat, 0) for role in gods}, _OPINION)
            yield Verdict(seat, role or "good")


def _likeliest(odds: dict[T, float], bar: float) -> T | None:
    best = max(odds, key=odds.__getitem__, default=None)
    return best if best is not None and odds[best] > bar else None


def _inspects(role: str, board: Board) -> bool:
    return any(verb.intent == "inspect" for verb in board.ruleset.roles[role].verbs)
