"""One game in which some seats answer in text, and agents play the rest."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from werewolf_sim.agents.llm import THOUGHTS_RECALLED
from werewolf_sim.base.errors import IllegalActionError, InputError, brief
from werewolf_sim.engine.actions import Action
from werewolf_sim.engine.game import GameState, has_won
from werewolf_sim.engine.observation import Observation
from werewolf_sim.language.prompter import Prompter
from werewolf_sim.language.tokens import Messages
from werewolf_sim.studies.quiz.positions import position_now
from werewolf_sim.training.rewards import Scoring, Step

Policy = Callable[[Observation], Action]


class _Turn(NamedTuple):
    view: Observation
    text: str
    step: Step


class Episode:
    """`pending` holds the learning seats that are to move. Leave `seat` out for the first of them.

    `game` and the scores in `steps` know every card, so a policy is to be shown only the messages.
    """

    game: GameState
    learners: tuple[int, ...]

    def __init__(
        self, game: GameState, others: Mapping[int, Policy], prompter: Prompter, scoring: Scoring
    ) -> None:
        self.game, self._others, self._prompter, self._scoring = game, others, prompter, scoring
        self.learners = tuple(s for s in range(1, game.board.size + 1) if s not in others)
        self._turns: list[_Turn] = []
        self._play_the_others()

    @property
    def pending(self) -> tuple[int, ...]:
        return tuple(seat for seat in self.game.pending if seat in self.learners)

    @property
    def over(self) -> bool:
        return self.game.over

    @property
    def steps(self) -> list[Step]:
        return [turn.step for turn in self._turns]

    @property
    def won(self) -> dict[int, bool]:
        """For each learner. It is False until the game is over, and in a draw."""
        return {seat: has_won(self.game, seat) for seat in self.learners}

    @property
    def rewards(self) -> dict[int, float]:
        """For each learner, the sum of its steps' rewards and of the win, if it has won."""
        return {
            seat: self._scoring.win * won + sum(turn.step.reward for turn in self._turns_of(seat))
            for seat, won in self.won.items()
        }

    def messages(self, seat: int | None = None) -> Messages:
        """The whole prompt for the seat's present move, as the `llm` agent would get it."""
        seat = self._asked(seat)
        thoughts = [
            self._prompter.dated(step.action.reasoning, view.round, view.phase)
            for view, _, step in self._turns_of(seat)
            if step.action.reasoning
        ]
        return self._prompter.messages(self.game.observe(seat), thoughts[-THOUGHTS_RECALLED:])

    def conversation(self, seat: int | None = None) -> Messages:
        """The seat's game as one chat that only grows: each later question brings just what is new."""
        seat = (self.pending or self.learners)[0] if seat is None else seat
        if seat not in self.learners:
            raise InputError(
                f"Seat {brief(seat)} is not a learner. Those are {list(self.learners)}."
            )
        turns = self._turns_of(seat)
        views = [turn.view for turn in turns] + [self.game.observe(seat)] * (seat in self.pending)
        chat = self._prompter.messages(views[0]) if views else []
        for number, (view, text, step) in enumerate(turns, 1):
            chat.append({"role": "assistant", "content": text})
            if number < len(views):
                news = self._prompter.update(views[number], len(view.events), step.error)
                chat.append({"role": "user", "content": news})
        return chat

    def step(self, text: str, seat: int | None = None) -> Step:
        """Play the model's reply, and then the other seats until a learner is asked again."""
        seat = self._asked(seat)
        view, position = self.game.observe(seat), position_now(self.game, seat)
        step = self._scoring.judge(text, view, position, self._prompter.language)
        self.game.act(seat, step.action)
        self._turns.append(_Turn(view, text or "", step))
        self._play_the_others()
        return step

    def _asked(self, seat: int | None) -> int:
        if self.over:
            raise IllegalActionError("The game is over. Begin another with reset or group.")
        if seat is not None and seat not in self.pending:
            raise IllegalActionError(
                f"Seat {brief(seat)} is not to move: {list(self.pending)} are."
            )
        return self.pending[0] if seat is None else seat

    def _turns_of(self, seat: int) -> list[_Turn]:
        return [turn for turn in self._turns if turn.step.seat == seat]

    def _play_the_others(self) -> None:
        game = self.game
        while seats := [seat for seat in game.pending if seat in self._others]:
            game.act(seats[0], self._others[seats[0]](game.observe(seats[0])))
