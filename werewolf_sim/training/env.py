"""The text environment: episodes, groups of them, and the quiz's single positions."""

from collections.abc import Iterable, Mapping, Sequence
from math import isfinite
from os import PathLike
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Any, Self

from werewolf_sim.api.game import Game
from werewolf_sim.base.errors import InputError, brief
from werewolf_sim.base.spelling import fold, one_of, seat_number, whole_number
from werewolf_sim.engine.boards import Board
from werewolf_sim.engine.draws import derive
from werewolf_sim.engine.game import forget_planned_draws
from werewolf_sim.experiment.casting import AgentLike
from werewolf_sim.language.own_loop import prompter_for
from werewolf_sim.plugins.boards import DEFAULT_BOARD, BoardLike
from werewolf_sim.store.reader import Reader
from werewolf_sim.studies.quiz.marking import NEEDS_A_LISTENER
from werewolf_sim.studies.quiz.positions import TASKS, choose_positions, positions_by_game
from werewolf_sim.training.episode import Episode
from werewolf_sim.training.opponents import Opponents
from werewolf_sim.training.rewards import Problem, Scoring

if TYPE_CHECKING:
    from werewolf_sim.api.runs import Run

_MOST_TRIES = 50


class TextEnv:
    """Chat messages go to the model, and its text comes back.

    `learners` are seats, roles, "wolves" or "good"; by default one seat is drawn for each deal.
    `others` is the agent in the remaining seats, given as for `Run.fork`. A wolf's speech earns
    nothing unless `listener` is "fitted" or an agent.
    """

    board: Board

    def __init__(
        self,
        board: BoardLike = DEFAULT_BOARD,
        rules: Mapping[str, object] | None = None,
        learners: int | str | Sequence[int | str] | None = None,
        others: AgentLike = "heuristic",
        *,
        language: str = "en",
        style: str = "reasoned",
        templates: str | PathLike[str] | None = None,
        listener: AgentLike | None = None,
        win_weight: float = 1,
        move_weight: float = 1,
        penalty: float = 1,
        plugins: Iterable[str | PathLike[str]] = (),
        out: str | PathLike[str] | None = None,
        budget_usd: float | None = None,
    ) -> None:
        self._plugins = [plugins] if isinstance(plugins, str | PathLike) else list(plugins)
        self.board = Game(board, rules=rules, plugins=self._plugins).board
        win, move, penalty = map(_number, (win_weight, move_weight, penalty))
        self._prompter = prompter_for(self.board.ruleset, language, style, templates=templates)
        self._learners = [learners] if isinstance(learners, int | str) else learners
        if self._learners is not None and not self._seats(Game(self.board), 0):
            raise InputError(f"learners = {brief(learners)} names no seat of {self.board.name}.")
        folder = None if out is None else Path(out)
        self._opponents = Opponents(
            others, listener, self.board, self._prompter.language, folder, budget_usd
        )
        self._scoring = Scoring(win, move, penalty, self._opponents.listener)

    def reset(self, seed: int | None = None, *, position: Game | None = None) -> Episode:
        """A game that has been played up to a learner's first move."""
        return self.group(1, seed, position=position)[0]

    def group(
        self, size: int, seed: int | None = None, *, position: Game | None = None
    ) -> list[Episode]:
        """Episodes from one deal, or from one `position` such as `run.game(3, at=20)`.

        The other seats have the same seeds in each, so only the learners make them differ.
        """
        size = whole_number("size", size, 1, 100_000)
        seed = Random().getrandbits(53) if seed is None else seed
        if position is None:
            start = Game(self.board, seed)
            learners = self._seats(start, seed)
        else:
            start = self._checked(position).copy()
            forget_planned_draws(start)
            learners = (
                set(start.pending[:1]) if self._learners is None else self._seats(start, seed)
            )
        # If every learner dies before his first move there is little to learn, so try other seeds.
        for attempt in range(_MOST_TRIES):
            others = (seat for seat in range(1, start.board.size + 1) if seat not in learners)
            seeds = {seat: derive(seed, "others", attempt, seat) for seat in others}
            first = self._episode(start, seeds)
            alive = first.pending and learners.intersection(first.game.observe(1).alive)
            if alive or (first.pending and position):
                break
            start = start.copy(seed=derive(seed, "draws", attempt))
        else:
            raise InputError(
                f"Seats {sorted(learners)} never get to move from there. Choose others."
            )
        return [first, *(self._episode(start, seeds) for _ in range(size - 1))]

    def problems(
        self,
        run: "Run | str | PathLike[str]",
        task: str = "vote",
        *,
        limit: int | None = None,
        unseen: bool = False,
    ) -> list[Problem]:
        """The positions that `werewolf quiz` would ask, for trainers that take one prompt at a time."""
        task = one_of("task", task, TASKS)
        if task == "deceive" and not self._scoring.listener:
            raise InputError(NEEDS_A_LISTENER.format("TextEnv(listener=...)"))
        limit = None if limit is None else whole_number("limit", limit, 1, 2**62)
        with Reader(run if isinstance(run, str | PathLike) else run.path, self._plugins) as reader:
            games = positions_by_game(reader, task, choose_positions(reader, task, limit, unseen))
            return [
                Problem(
                    self._prompter.messages(position.observation),
                    position.game,
                    position.decision,
                    position,
                    self._scoring,
                    self._prompter.language,
                )
                for positions in games
                for position in positions
            ]

    def close(self) -> None:
        """Release the connections and store of a model or other async agent among the others."""
        self._opponents.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _episode(self, start: Game, seeds: Mapping[int, int]) -> Episode:
        return Episode(start.copy(), self._opponents.seated(seeds), self._prompter, self._scoring)

    def _checked(self, position: object) -> Game:
        if not isinstance(position, Game) or position.over:
            raise InputError("position is a Game that is not over, such as run.game(3, at=20).")
        if position.board.ruleset != self.board.ruleset:
            raise InputError("That position has other plug-ins. Give the environment the same.")
        return position

    def _seats(self, game: Game, seed: int) -> set[int]:
        ruleset, size = game.board.ruleset, game.board.size
        if self._learners is None:
            alive = game.observe(1).alive  # A scripted opening kills one before anyone moves.
            return {alive[derive(seed, "learner") % len(alive)]}
        teams = {"wolves": ruleset.wolf_team, "good": ruleset.good}
        seats = set()
        for each in self._learners:
            if isinstance(each, str) and not each.strip().isdigit():
                roles = teams.get(fold(each)) or {ruleset.role_named(each)}
                seats |= {seat for seat, role in enumerate(game.roles, 1) if role in roles}
            else:
                seats.add(seat_number("A learner's seat", each, size))
        return seats


def _number(weight: Any) -> float:
    if not isinstance(weight, int | float) or not isfinite(weight) or weight < 0:
        raise InputError(f"A weight or a penalty is a number from 0 up, not {brief(weight)}.")
    return float(weight)
