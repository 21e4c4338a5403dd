"""What one reply earns: the quiz's score for its move, or a penalty if it has none."""

from dataclasses import dataclass, field
from typing import NamedTuple

from werewolf_sim.base.errors import ReplyError
from werewolf_sim.engine.actions import Action
from werewolf_sim.engine.observation import Observation
from werewolf_sim.language.replies.reading import read_reply
from werewolf_sim.language.tokens import Messages
from werewolf_sim.studies.quiz.marking import Listener, mark
from werewolf_sim.studies.quiz.positions import Position


@dataclass(frozen=True)
class Step:
    """One reply as it was played. `error` says why it was unusable, in which case it was a pass.

    `score` is the quiz's, and `baseline` that of a vote at random or of silence. Both are None for
    a move that the quiz does not score.
    """

    seat: int
    action: Action
    error: str | None
    score: float | None
    baseline: float | None
    reward: float


class Scoring(NamedTuple):
    """What a win, a point of score over the baseline, and an unusable reply each count for."""

    win: float
    move: float
    penalty: float
    listener: Listener | None

    def judge(self, text: str, view: Observation, position: Position | None, language: str) -> Step:
        try:
            action, error = read_reply(text, view, language=language), None
        except ReplyError as problem:
            action, error = Action("pass", fallback=problem.outcome), str(problem)
        score, baseline = (position and mark(position, action, self.listener)) or (None, None)
        reward = self.move * ((score or 0) - (baseline or 0)) - self.penalty * bool(error)
        return Step(view.seat, action, error, score, baseline, reward)


@dataclass(frozen=True)
class Problem:
    """One position of the quiz: a prompt, and the means to score any number of replies to it."""

    messages: Messages
    game: int
    decision: int
    _position: Position = field(repr=False)
    _scoring: Scoring = field(repr=False)
    _language: str = field(repr=False)

    def step(self, text: str) -> Step:
        return self._scoring.judge(text, self._position.observation, self._position, self._language)
