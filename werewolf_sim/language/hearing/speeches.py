"""A speech's fields and its words, taken together."""

from functools import lru_cache

from msgspec import structs

from werewolf_sim.engine.actions import Verdict
from werewolf_sim.engine.boards import Board
from werewolf_sim.engine.events import Speech
from werewolf_sim.engine.names import Names, with_seat_numbers
from werewolf_sim.language.hearing.heard import NOTHING, Heard, by_day, by_night, says_only


def heard_in(speech: Speech, board: Board, names: Names) -> Heard:
    return _heard(
        with_seat_numbers(speech.text, names), speech.seat, speech.phase == "night", board
    )


@lru_cache(maxsize=1024)
def _heard(text: str, speaker: int, at_night: bool, board: Board) -> Heard:
    return (by_night if at_night else by_day)(text, speaker, board)


def _beyond_fields(speech: Speech, board: Board, names: Names) -> Heard:
    """What is heard, or NOTHING if the words can only repeat the fields, as a bot's do."""
    night, accuses = speech.phase == "night", board.ruleset.accuses
    stated: set[tuple[str, object]] = {
        ("will_claim" if night else "claim", speech.claim),
        ("kill" if night else "call", speech.call),
        ("saved", speech.saved),
    }
    for verdict in (*speech.reads, *speech.checks):
        stated.add(("wolf" if accuses(verdict.verdict) else "good", verdict.seat))
        stated.add((verdict.verdict, verdict.seat))
    stated.update([("check", check.seat) for check in speech.checks])
    stated.update([("plan", seat) for seat in speech.badge_plan])
    text = with_seat_numbers(speech.text, names)
    if says_only(stated, text, speech.seat, night, board):
        return NOTHING
    return _heard(text, speech.seat, night, board)


@lru_cache(maxsize=1024)
def understood(speech: Speech, board: Board, names: Names) -> Speech:
    """The speech with what its words add to its fields. Every seat that hears it gets the same.

    Where the two conflict the fields stand, as they are exact. Only a spoken confession overrides.
    A speaker who states any read or check has stated them all, and the rest is weighing up.
    """
    heard = _beyond_fields(speech, board, names)
    if heard == NOTHING:
        return speech
    pack = board.ruleset.wolf_team
    confesses = heard.claim in pack and speech.claim not in pack and speech.phase != "night"
    checks = speech.checks or heard.checks
    implied = (speech.call, speech.saved)
    reads = tuple(read for read in heard.reads if read.seat in implied or not speech.reads)
    return structs.replace(
        speech,
        claim=heard.claim if confesses else speech.claim or heard.claim,
        checks=checks,
        reads=_with_others(speech.reads, reads, checks),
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
    """Whether its words claim another role than its fields, or give a checked seat another side.

    What the words merely add or leave out is too often misheard to count.
    """
    heard, accuses = _beyond_fields(speech, board, names), board.ruleset.accuses
    stated = {check.seat: accuses(check.verdict) for check in speech.checks}
    roles = {speech.claim, heard.claim} - {None}
    return len(roles) > 1 or any(
        stated.get(c.seat) == (not accuses(c.verdict)) for c in heard.checks
    )


def _with_others(
    stated: tuple[Verdict, ...], heard: tuple[Verdict, ...], covered: tuple[Verdict, ...]
) -> tuple[Verdict, ...]:
    seats = {verdict.seat for verdict in (*stated, *covered)}
    return (*stated, *[verdict for verdict in heard if verdict.seat not in seats])
