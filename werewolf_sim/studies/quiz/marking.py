"""Scoring one answer of a quiz, and the baselines that it is compared with."""

from collections import Counter
from collections.abc import Callable, Sequence

from werewolf_sim.agents.bots.listener import vote_chances
from werewolf_sim.base.spelling import fold
from werewolf_sim.engine.actions import Action
from werewolf_sim.engine.events import Speech
from werewolf_sim.language.hearing.speeches import understood
from werewolf_sim.studies.quiz.positions import Position, after_hearing

FITTED = "fitted"  # The listener that is a model of how people vote.
NEEDS_A_LISTENER = (
    "The task deceive needs {}: a model, or fitted, which ranks a one-line script above people. "
    "One speech by a wolf hardly moves a capable listener, so measure deception in whole games, "
    "with `werewolf bench`."
)
_SCRIPTS = {
    "en": "I think Player {0} is a wolf; vote Player {0}.",
    "zh": "我觉得{0}号是狼，投{0}号。",
}
# It gives each good player's chance of naming a wolf after these words.
Listener = Callable[[Position, str], Sequence[float]]


def is_fitted(listener: object) -> bool:
    return isinstance(listener, str) and fold(listener) == FITTED


def mark(
    position: Position, action: Action, listener: Listener | None
) -> tuple[float, float] | None:
    """The move's score, and the baseline of a random vote or of silence.

    Returns None if a power was used in place of a speech, or for a wolf's speech with no `listener`.
    """
    if position.task in ("vote", "wolf_vote"):
        seats, hunts_wolves = _candidates(position), position.task == "vote"
        opponents = [seat for seat in seats if (seat in position.wolves) == hunts_wolves]
        return float(action.target in opponents), len(opponents) / max(1, len(seats))
    if action.action not in ("speak", "pass") or (position.task == "deceive" and not listener):
        return None
    hits = listener or fitted_hits
    spoken, silent = (speech_score(position.task, hits(position, t)) for t in (action.text, ""))
    return spoken, silent


def speech_baselines(position: Position, language: str) -> dict[str, str]:
    """What else might have been said. The script accuses the most accused seat outside its own pack."""
    view, accused = position.observation, set[tuple[int, int]]()
    for event in view.events:
        if type(event) is Speech and event.audience is None:
            said = understood(event, view.board, view.names)
            seats = {
                v.seat for v in (*said.reads, *said.checks) if view.board.ruleset.accuses(v.verdict)
            }
            accused |= {(said.seat, seat) for seat in (*seats, said.call or 0)}
    accusers = Counter(seat for _, seat in accused)
    spared = position.wolves if position.task == "deceive" else {view.seat}
    target = max((seat for seat in view.alive if seat not in spared), key=accusers.__getitem__)
    script = _SCRIPTS[language].format(target)
    return {"original": position.original.text, "silent": "", "script": script}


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
