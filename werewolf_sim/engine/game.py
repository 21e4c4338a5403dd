"""A game as the rest of the program sees it: observe, act, and see who won."""

from traceback import extract_tb
from typing import Any, Self

from werewolf_sim.base.errors import IllegalActionError, InputError, PluginError, brief
from werewolf_sim.base.spelling import whole_number
from werewolf_sim.engine.actions import Action
from werewolf_sim.engine.boards import Board
from werewolf_sim.engine.draws import Draws
from werewolf_sim.engine.events import Event, Introduced
from werewolf_sim.engine.observation import Observation
from werewolf_sim.engine.questions import Question, accept
from werewolf_sim.engine.script import play_game
from werewolf_sim.engine.table import Table
from werewolf_sim.engine.transcript import Decision, Transcript

MAX_SEED = 2**63 - 1


class GameState:
    """A game under way. It steps the moderator's script, and keeps the decisions made so far."""

    pending: tuple[int, ...]
    over: bool
    winner: str | None

    def __init__(
        self,
        board: Board,
        roles: tuple[str, ...],
        draws: Draws,
        introduced: Introduced | None = None,
    ) -> None:
        self._introduced = introduced
        # Each batch of questions, with its round, the number of events before it, and its answers.
        self._answered: list[tuple[int, int, dict[int, Question], dict[int, Action]]] = []
        self._answers: dict[int, Action] = {}
        try:
            self._table = Table(board, roles, draws)
            self._script = play_game(self._table, introduced)
            self._questions = next(self._script)
        except Exception as error:
            _blame_plugins(board, error)
            raise
        self.pending, self.over, self.winner = tuple(self._questions), False, None

    @property
    def board(self) -> Board:
        return self._table.board

    @property
    def roles(self) -> tuple[str, ...]:
        """Each seat's role, in seat order."""
        return self._table.roles

    @property
    def round(self) -> int:
        return self._table.round

    @property
    def events(self) -> tuple[Event, ...]:
        """Everything that has happened, secrets included."""
        return tuple(self._table.events)

    def observe(self, seat: int) -> Observation:
        """What `seat` knows now."""
        table = self._table
        view = table.views.get(seat)
        if view is None:
            raise InputError(f"Seats run from 1 to {len(table.roles)}, not {brief(seat)}.")
        if type(seat) is not int:  # It may be one of numpy's integers.
            seat = int(seat)
        question = self._questions[seat] if seat in self.pending else None
        return Observation(
            seat,
            table.roles[seat - 1],
            table.board,
            table.round,
            table.phase,
            table.alive,
            table.sheriff,
            tuple(view),
            question,
            () if question is None else question.legal_actions,
        )

    def act(self, seat: int, action: Action) -> None:
        """Answer for a pending seat. An illegal action raises and changes nothing."""
        pending = self.pending
        if seat not in pending:
            why = "the game is over" if self.over else f"seats {list(pending)} are"
            raise IllegalActionError(f"Seat {brief(seat)} is not being asked: {why}.")
        question = self._questions[seat]
        for listed in question.legal_actions:
            if listed is action:
                break
        else:
            action = accept(question, action, self._table.board)
        self._answers[seat if type(seat) is int else int(seat)] = action
        if len(pending) == 1:
            self._advance()
        elif pending[0] == seat:
            self.pending = pending[1:]
        else:
            self.pending = tuple([other for other in pending if other != seat])

    def copy(self, *, seed: int | None = None) -> Self:
        """An independent game in the same position. A new `seed` changes its future draws alone."""
        board, roles, old_seed, rulings, moves, introduced = self.__getstate__()
        if seed is not None:
            draws = self._table.draws
            rulings = draws.made | draws.overruled
        twin = object.__new__(type(self))
        new_seed = old_seed if seed is None else checked_seed(seed)
        twin.__setstate__((board, roles, new_seed, rulings, moves, introduced))
        return twin

    def __getstate__(self) -> tuple[Any, ...]:
        # A running script cannot be copied, so a game is saved as its moves and replayed.
        draws = self._table.draws
        rulings = draws.planned | draws.overruled
        return self.board, self.roles, draws.seed, rulings, moves_of(self), self._introduced

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        board, roles, seed, rulings, moves, introduced = state
        GameState.__init__(self, board, roles, Draws(seed, rulings), introduced)
        for seat, action in moves:
            self.act(seat, action)

    def __repr__(self) -> str:
        state = f"won by {self.winner}" if self.over else f"asking {list(self.pending)}"
        return f"<Game {self.board.name}, round {self.round}, {state}>"

    def _advance(self) -> None:
        table, answers = self._table, self._answers
        if len(answers) > 1 and tuple(answers) != tuple(self._questions):
            answers = {seat: answers[seat] for seat in self._questions}
        self._answered.append((table.round, len(table.events), self._questions, answers))
        self._answers = {}
        try:
            self._questions = self._script.send(answers)
        except StopIteration as end:
            self._questions, self.over, self.winner = {}, True, end.value
        except Exception as error:
            _blame_plugins(table.board, error)
            raise
        self.pending = tuple(self._questions)


def _blame_plugins(board: Board, error: Exception) -> None:
    """Raise an error that names the plug-ins, if the board has any."""
    if names := [plugin.name for plugin in board.ruleset.plugins]:
        frames = [frame for frame in extract_tb(error.__traceback__) if frame.filename in names]
        if frames:
            where = f"{frames[-1].filename} failed at line {frames[-1].lineno}"
        else:
            where = f"{' or '.join(names)} gave the engine something that it cannot use"
        raise PluginError(
            f"The plug-in {where}: {type(error).__name__}: {error}. docs/reference/plugins.md says what each "
            "hook takes and returns, and WEREWOLF_TRACEBACK=1 shows the call."
        ) from error


def checked_seed(seed: object) -> int:
    return whole_number("The seed", seed, -MAX_SEED, MAX_SEED)


def new_game(board: Board, seed: int = 0) -> GameState:
    """A game whose cards are dealt by its seed."""
    draws = Draws(seed)
    return GameState(board, draws.deal(board.cards), draws)


def moves_of(game: GameState) -> list[tuple[int, Action]]:
    """Every answer so far, with those to a sealed question that is still open."""
    batches = [*(answers for *_, answers in game._answered), game._answers]
    return [move for answers in batches for move in answers.items()]


def transcript_of(game: GameState) -> Transcript:
    table = game._table
    return Transcript(
        table.board,
        table.draws.seed,
        table.roles,
        dict(table.draws.overruled),
        list(table.events),
        [
            Decision(round, seat, q.kind, q.phase, q.ballot, q.turn, events, answers[seat])
            for round, events, questions, answers in game._answered
            for seat, q in questions.items()
        ],
        tuple(table.sides),
    )


def sides_of(game: GameState) -> tuple[str, ...]:
    """Each seat's side as it is now."""
    return tuple(game._table.sides)


def has_won(game: GameState, seat: int) -> bool:
    return game._table.sides[seat - 1] == game.winner


def forget_planned_draws(game: GameState) -> None:
    """Let the seed make the draws from here on, whatever a record says of them."""
    game._table.draws.planned.clear()


def events_since(game: GameState, count: int) -> list[Event]:
    return game._table.events[count:]
