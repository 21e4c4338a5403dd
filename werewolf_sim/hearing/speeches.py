"""A speech's fields and its words, taken together."""

from functools import lru_cache

from msgspec import structs

from werewolf_sim.engine.actions import Verdict
from werewolf_sim.engine.boards import Board
from werewolf_sim.engine.events import Speech
from werewolf_sim.hearing.heard import Heard, by_day, by_night
from werewolf_sim.hearing.words import passages, words_of


@lru_cache(maxsize=4096)
def heard_in(speech: Speech, board: Board) -> Heard:
    return (by_night if speech.phase == "night" else by_day)(speech.text, speech.seat, board)


@lru_cache(maxsize=4096)
def understood(speech: Speech, board: Board) -> Speech:
    """The speech with what its words add to its fields. Every seat that hears it gets the same.

    Where the two conflict the fields stand, as they are exact. Only a spoken confession overrides.
    """
    heard = heard_in(speech, board)
    confesses = heard.claim in board.ruleset.wolves
    checks = _with_others(speech.checks, heard.checks, ())
    call = speech.call or heard.call
    return structs.replace(
        speech,
        claim=heard.claim
        if confesses and speech.claim not in board.ruleset.wolves
        else speech.claim or heard.claim,
        checks=checks,
        reads=_with_others(speech.reads, heard.reads, checks),
        call=call,
        saved=speech.saved or heard.saved,
        badge_plan=speech.badge_plan or heard.badge_plan,
    )


def fields_disagree(speech: Speech, board: Board) -> bool:
    """Whether the words make a claim, check or call that the fields do not, or the fields name
    a seat or a god's card that the words do not, or the two put a seat on different sides.
    """
    heard, accuses = heard_in(speech, board), board.ruleset.accuses
    stated = {verdict.seat: accuses(verdict.verdict) for verdict in (*speech.reads, *speech.checks)}
    if (
        heard.claim not in (None, speech.claim or "villager")
        or heard.call not in (None, speech.call)
        or any(check.seat not in stated for check in heard.checks)
        or any(stated.get(r.seat) == (not accuses(r.verdict)) for r in heard.reads)
    ):
        return True
    unheard: set[int | str | None] = {
        *stated,
        speech.call,
        speech.saved,
        *speech.badge_plan,
        speech.claim,
    }
    unheard -= {
        None,
        "villager",
        speech.seat,
        heard.claim,
        heard.call,
        heard.saved,
        *heard.badge_plan,
    }
    unheard -= {read.seat for read in heard.reads}
    for passage in passages(speech.text) if unheard else ():
        for word in words_of(passage, speech.seat, board):
            unheard -= {word.role, *word.seats}
    return bool(unheard)


def _with_others(
    stated: tuple[Verdict, ...], heard: tuple[Verdict, ...], covered: tuple[Verdict, ...]
) -> tuple[Verdict, ...]:
    seats = {verdict.seat for verdict in (*stated, *covered)}
    return (*stated, *[verdict for verdict in heard if verdict.seat not in seats])
