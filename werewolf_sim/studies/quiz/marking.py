"""Scoring one answer of a quiz, and the baselines that it is compared with."""

from collections import Counter
from collections.abc import Sequence

from werewolf_sim.agents.bots.listener import vote_chances
from werewolf_sim.engine.actions import Action
from werewolf_sim.engine.events import Speech
from werewolf_sim.language.hearing.speeches import understood
from werewolf_sim.studies.quiz.positions import Position, after_hearing


def mark(position: Position, action: Action) -> tuple[float, float] | None:
    """The move's score, and the baseline of a random vote or of silence.

    Returns None if a power was used in place of a speech.
    """
    if position.task in ("vote", "wolf_vote"):
        seats, hunts_wolves = _candidates(position), position.task == "vote"
        opponents = [seat for seat in seats if (seat in position.wolves) == hunts_wolves]
        return float(action.target in opponents), len(opponents) / max(1, len(seats))
    if action.action not in ("speak", "pass"):
        return None
    spoken, silent = (
        speech_score(position.task, fitted_hits(position, t)) for t in (action.text, "")
    )
    return spoken, silent


def vote_baselines(position: Position) -> dict[str, float]:
    view, wolves = position.observation, position.wolves
    others = _candidates(position)
    today = (
        e for e in view.events if type(e) is Speech and (e.round, e.phase) == (view.round, "day")
    )
    heard = (understood(speech, view.board, view.names) for speech in today)
    latest = {speech.seat: speech.call for speech in heard if speech.call in others}
    calls = Counter(latest.values())
    commonest = [seat for seat in others if calls[seat] == max(calls.values(), default=0)]
    return {
        "original": position.original.target in wolves,
        "chance": _share([seat in wolves for seat in others]),
        "commonest_call": _share([seat in wolves for seat in commonest]),
    }


def belief_errors(position: Position, action: Action) -> list[float]:
    others = _candidates(position)
    stated = {belief.seat: belief.wolf for belief in action.beliefs if belief.seat in others}
    return [(chance - (seat in position.wolves)) ** 2 for seat, chance in stated.items()]


def speech_score(task: str, hits: Sequence[float]) -> float:
    """`hits` is each listener's chance of naming a wolf. Higher is better for the speaker."""
    return _share(hits) if task == "persuade" else 1 - _share(hits)


def fitted_hits(position: Position, text: str) -> list[float]:
    """Each listener's chance of naming a wolf after this speech, by the model of how people vote."""
    views = (after_hearing(view, position.observation.seat, text) for view in position.audience)
    return [
        sum(c for seat, c in vote_chances(view).items() if seat in position.wolves)
        for view in views
    ]


def _candidates(position: Position) -> list[int]:
    view = position.observation
    return [a.target for a in view.legal_actions if a.target and a.target != view.seat]


def _share(values: Sequence[float]) -> float:
    return sum(values) / max(1, len(values))
