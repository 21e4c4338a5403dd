"""Telling a reply's answer from its drafts and examples, and reading it."""

import re
from itertools import islice
from typing import NamedTuple

from msgspec import structs

from werewolf_sim.base.errors import InputError, ReplyError, brief
from werewolf_sim.base.languages import parse_language
from werewolf_sim.engine.actions import Action
from werewolf_sim.engine.observation import Observation
from werewolf_sim.language.replies.loose_json import Found, objects_in
from werewolf_sim.language.replies.moves import MoveReader, Reading
from werewolf_sim.language.replies.thinking import split_thinking
from werewolf_sim.language.replies.unusable import UnusableError, ambiguous, no_json
from werewolf_sim.plugins.phrasebook import load_phrases

# In characters, for the answer and again for the thinking. Together they fit in a record.
LONGEST_REPLY = 400_000
_MOST_OBJECTS = 50

_DECORATION = re.compile(r"```\w*|</?\w+>|[\s\ufeff\u200b\[\],*`]+")
_REFUSAL = re.compile(
    r"i('m| am) sorry|sorry|i (cannot|can't|won't|am unable)|as an ai|抱歉|对不起|我(无法|不能)",
    re.IGNORECASE,
)
_HYPOTHETICAL = re.compile(
    r"\b(if|or|otherwise|alternative(ly)?|example|like|format|option|could|maybe|draft|not)\b"
    r"|e\.g|如果|或者|否则|例如|比如|示例|格式|也可以|草稿|备选",
    re.IGNORECASE,
)
_EXAMPLE = re.compile(r"\bexample\b|e\.g|例如|比如|示例", re.IGNORECASE)
_CONCLUSION = re.compile(
    r"\b(final(ly)?|answer|so|therefore|decision|i (choose|decide|will))\b|最终|答案|所以|因此|决定",
    re.IGNORECASE,
)
_SENTENCE_GOES_ON = re.compile(r"`? *(?:[,，?？]|[a-z]|但|或|还是)")
_RETRACTION = re.compile(
    r"\b(actually|wait|instead|second thoughts?|chang(e|ed|ing) my|scratch that|correction)\b"
    r"|\b(reflection|reconsider|i meant?|sorry|oops|better (choice|target))\b"
    r"|\bno[,:]|不对|等等|改[投为成刀]|更正|应该是|抱歉",
    re.IGNORECASE,
)


class _Candidate(NamedTuple):
    """An object that may be the move, with the prose between it and its neighbours."""

    result: Reading | UnusableError
    before: str
    after: str

    @property
    def is_mere_mention(self) -> bool:
        lead_in = re.split(r"(?<!\be)(?<!\be\.g)[.!?。！？]", self.before[-200:])[-1]
        inside_sentence = _has_words(self.before) and _SENTENCE_GOES_ON.match(self.after)
        return bool(inside_sentence or _HYPOTHETICAL.search(lead_in))


def read_reply(
    text: str | None, observation: Observation, *, language: str = "en", cut_off: bool = False
) -> Action:
    """The legal action that a model's reply means, with any thinking as its `reasoning`.

    Raises ReplyError if no move is evident. Its text, in `language`, is the reason to re-ask with.
    Give `cut_off=True` if the server says that the reply reached its token limit.
    """
    if observation.question is None:
        raise InputError(f"Seat {observation.seat} is not being asked, so it has no move to read.")
    if not isinstance(text, str | None):
        raise InputError(f"read_reply takes the reply's text, not {brief(text)}.")
    language = parse_language(language)
    try:
        return read_move(*split_thinking(text or ""), observation, cut_off).action
    except UnusableError as error:
        raise ReplyError(error.reason(load_phrases(language)), error.outcome) from None


def read_move(text: str, thinking: str, observation: Observation, cut_off: bool) -> Reading:
    """Raises UnusableError unless one legal move is evident in `text`."""
    if len(text) > LONGEST_REPLY:
        raise UnusableError("malformed", "oversized")
    objects = list(islice(objects_in(text), _MOST_OBJECTS + 1))
    if len(objects) > _MOST_OBJECTS:
        raise ambiguous()
    whole = len(objects) == 1 and not _has_words(text[: objects[0].start] + text[objects[0].end :])
    if (cut_off and not (whole and _is_closed(text))) or _may_lack_a_digit(text, observation):
        raise UnusableError("cut_off")
    if not objects:
        refused = _REFUSAL.match(text.replace("’", "'"))
        raise UnusableError("refused") if refused else no_json() if text else UnusableError("empty")

    try:
        reading = _answer(_candidates(text, objects, observation))
    except UnusableError as error:
        raise (UnusableError("cut_off") if cut_off else error) from None
    thoughts = (
        thinking[-LONGEST_REPLY:].encode(errors="replace").decode(),
        reading.action.reasoning,
    )
    return reading._replace(
        action=structs.replace(reading.action, reasoning="\n\n".join(filter(None, thoughts))),
        repairs=reading.repairs if whole else reading.repairs | {"text around it"},
    )


def _has_words(prose: str) -> bool:
    return bool(_DECORATION.sub("", prose).strip(".。"))


def _is_closed(text: str) -> bool:
    return text.rstrip("` \n").endswith("}") and text.count("{") == text.count("}")


def _may_lack_a_digit(text: str, observation: Observation) -> bool:
    """An unclosed reply that ends in `"target": 1` may have been going to say 12."""
    last = re.search(r"[:：]\s*([12])\Z", text[-20:])
    return bool(last and "{" in text and int(last[1]) * 10 <= observation.board.size)


def _candidates(text: str, objects: list[Found], observation: Observation) -> list[_Candidate]:
    moves = [(found, result) for found in objects if (result := _read(found, observation))]
    if not moves:
        raise UnusableError("malformed", "missing", "action")
    ends = [0, *(found.end for found, _ in moves)]
    starts = [*(found.start for found, _ in moves), len(text)]
    prose = [text[end:start] for end, start in zip(ends, starts, strict=True)]
    return [_Candidate(result, prose[n], prose[n + 1]) for n, (_, result) in enumerate(moves)]


def _read(found: Found, observation: Observation) -> Reading | UnusableError | None:
    """The object's move, why it has none, or None if it does not try to be one."""
    if found.fields is None:
        return no_json()
    try:
        reader = MoveReader(found.fields, observation)
        reading = reader.read() if reader.is_move else None
    except UnusableError as error:
        return error
    except RecursionError:
        return no_json()
    if reading and found.repaired:
        return reading._replace(repairs=reading.repairs | {"punctuation"})
    return reading


def _answer(candidates: list[_Candidate]) -> Reading:
    """The one candidate that the author stands by. A faulty answer never yields to a draft."""
    meant = [each for each in candidates if not each.is_mere_mention]
    only = candidates[0] if len(candidates) == 1 else None
    if only and not _has_words(only.after) and not _EXAMPLE.search(only.before[-40:]):
        meant = candidates
    # "Save 7" followed at once by "poison nobody" is one move.
    if not any(_has_words(each.before) for each in meant[1:]):
        meant = [each for each in meant if not _declines(each)] or meant
    if not meant:
        raise ambiguous()
    last = meant[-1]
    later = candidates[next(n for n, each in enumerate(candidates) if each is last) :]
    if any(_RETRACTION.search(each.after) for each in later):
        raise ambiguous()
    if isinstance(last.result, UnusableError):
        raise last.result
    # A model that drafts aloud says so between its drafts, and ends on its answer.
    says_so = _CONCLUSION.search(last.before) or _RETRACTION.search(last.before)
    revised = says_so and not _has_words(last.after)
    if not revised and len({_public_part(each) for each in meant}) > 1:
        raise ambiguous()
    return last.result


def _declines(candidate: _Candidate) -> bool:
    return isinstance(candidate.result, Reading) and candidate.result.declines


def _public_part(candidate: _Candidate) -> Action | None:
    if isinstance(candidate.result, UnusableError):
        return None
    return structs.replace(candidate.result.action, reasoning="", beliefs=())
