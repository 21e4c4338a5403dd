"""Which event each decision led to. Transcripts and the tables' keys both rest on it."""

from itertools import pairwise

from werewolf_sim.engine import events as ev
from werewolf_sim.engine.transcript import Decision, Transcript

_ALWAYS_TOLD = ("speak", "last_words", "vote", "kill", "stand", "badge", "bid")


def effects(transcript: Transcript) -> dict[int, int]:
    """By a decision's number, the number of its event. A pass that no event shows has none."""
    events = transcript.events
    ends = dict(pairwise(sorted({made.after for made in transcript.decisions} | {len(events)})))
    found = {}
    for number, made in enumerate(transcript.decisions, 1):
        if made.after < len(events) and (made.action.action != "pass" or _is_told(made, events)):
            # A simultaneous answer may have a private effect: the first event that its seat sees.
            following = range(made.after, ends[made.after])
            seen = (index for index in following if events[index].is_seen_by(made.seat))
            found[number] = next(seen, made.after) + 1
    return found


def speech_decisions(transcript: Transcript) -> dict[int, int]:
    """By a speech's number among the events, the number of the decision to make it."""
    return {
        event: decision
        for decision, event in effects(transcript).items()
        if type(speech := transcript.events[event - 1]) is ev.Speech
        and speech.seat == transcript.decisions[decision - 1].seat
    }


def _is_told(passed: Decision, events: list[ev.Event]) -> bool:
    effect = events[passed.after]
    own_draw = isinstance(effect, ev.TargetDrawn) and effect.seat == passed.seat
    shown = passed.question in _ALWAYS_TOLD or isinstance(effect, ev.Withdrew) or own_draw
    return shown and passed.question != "interrupt"
