"""A speech's fields and its words, taken together."""

from functools import lru_cache

from msgspec import structs

from werewolf_sim.engine.actions import Verdict
from werewolf_sim.engine.boards import Board
from werewolf_sim.engine.events import Speech
from werewolf_sim.engine.names import Names, with_seat_numbers
from werewolf_sim.language.hearing.heard import NOTHING, Heard, by_day, by_night
from werewolf_sim.language.hearing.words import passages, words_of


def heard_in(speech: Speech, board: Board, names: Names) -> Heard:
    return _heard(
        with_seat_numbers(speech.text, names), speech.seat, speech.phase == "night", board
    )


@lru_cache(maxsize=4096)
def _heard(text: str, speaker: int, at_night: bool, board: Board) -> Heard:
    return (by_night if at_night else by_day)(text, speaker, board)


@lru_cache(maxsize=4096)
def understood(speech: Speech, board: Board, names: Names) -> Speech:
    """The speech with what its words add to its fields. Every seat that hears it gets the same.

    Where the two conflict the fields stand, as they are exact. Only a spoken confession overrides.
    """
    heard = heard_in(speech, board, names)
    if heard == NOTHING:
        return speech
    pack = board.ruleset.wolf_team
    confesses = heard.claim in pack and speech.claim not in pack and speech.phase != "night"
    checks = _with_others(speech.checks, heard.checks, ())
    return structs.replace(
        speech,
        claim=heard.claim if confesses else speech.claim or heard.claim,
        checks=checks,
        reads=_with_others(speech.reads, heard.reads, checks),
        call=speech.call or heard.call,
        saved=speech.saved or heard.saved,
        badge_plan=speech.badge_plan or heard.badge_plan,
    )


def inferred(speech: Speech, board: Board, names: Names) -> Speech:
    """The speech with only those statements that were heard in its words and are not in its fields."""
    whole = understood(speech, board, names)
    implied = (speech.call, speech.saved)  # A call or a rescue is always heard as a read too.
    return structs.replace(
        speech,
        claim=None if whole.claim == speech.claim else whole.claim,
        checks=whole.checks[len(speech.checks) :],
        reads=tuple(read for read in whole.reads[len(speech.reads) :] if read.seat not in implied),
        call=None if speech.call else whole.call,
        saved=None if speech.saved else whole.saved,
        badge_plan=() if speech.badge_plan else whole.badge_plan,
    )


def fields_disagree(speech: Speech, board: Board, names: Names) -> bool:
    """Whether a speech's words and fields seem to differ.

    They do if the words make a claim, check or call that the fields lack, if the fields name a seat
    or a god's role that the words lack, or if the two put a seat on different sides.
    """
    heard, accuses = heard_in(speech, board, names), board.ruleset.accuses
    stated = {verdict.seat: accuses(verdict.verdict) for verdict in (*speech.reads, *speech.checks)}
    if (
        heard.claim not in (None, speech.claim or "villager")
        or heard.call not in (None, speech.call)
        or any(check.seat not in stated for check in heard.checks)
        or any(stated.get(r.seat) == (not accuses(r.verdict)) for r in heard.reads)
    ):
        return True
    unheard = {*stated, *_named_in(speech)} - {None, "villager", speech.seat}
    unheard -= {*_named_in(heard), *(read.seat for read in heard.reads)}
    for passage in passages(with_seat_numbers(speech.text, names)) if unheard else ():
        for word in words_of(passage, speech.seat, board):
            unheard -= {word.role, *word.seats}
    return bool(unheard)


def _named_in(said: Speech | Heard) -> tuple[int | str | None, ...]:
    return said.claim, said.call, said.saved, *said.badge_plan


def _with_others(
    stated: tuple[Verdict, ...], heard: tuple[Verdict, ...], covered: tuple[Verdict, ...]
) -> tuple[Verdict, ...]:
    seats = {verdict.seat for verdict in (*stated, *covered)}
    return (*stated, *[verdict for verdict in heard if verdict.seat not in seats])
