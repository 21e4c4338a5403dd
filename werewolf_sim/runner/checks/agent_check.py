"""`check_agent`: does a user's agent play legally, and the same way twice?"""

import inspect
import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any, TypeVar

from werewolf_sim.agents.base import create, wants_the_result
from werewolf_sim.agents.heuristic import HeuristicAgent
from werewolf_sim.agents.llm import LLMAgent
from werewolf_sim.agents.random_agent import RandomAgent
from werewolf_sim.base.errors import IllegalActionError, InputError, WerewolfError
from werewolf_sim.base.user_code import explain
from werewolf_sim.engine.actions import Action
from werewolf_sim.engine.boards import Board
from werewolf_sim.engine.game import has_won, new_game
from werewolf_sim.engine.observation import Observation
from werewolf_sim.engine.questions import accept
from werewolf_sim.plugins.boards import BoardLike, make_board
from werewolf_sim.plugins.named_boards import BOARDS
from werewolf_sim.runner.coroutines import run_to_end
from werewolf_sim.runner.memories import encode_memory

T = TypeVar("T")
Trial = tuple[Board, int, str]  # A board, a seed, and the role to play.
Moves = list[Action]


class CheckError(WerewolfError, AssertionError):
    """`problems` lists what `check_agent` or `check_plugin` found."""

    def __init__(self, name: str, problems: list[str]) -> None:
        super().__init__("\n- ".join([f"{name} failed its check:", *problems]))
        self.problems = problems


def check_agent(
    cls: type[Any],
    *,
    params: Mapping[str, Any] | None = None,
    board: BoardLike | None = None,
    rules: Mapping[str, object] | None = None,
    games: int = 4,
) -> None:
    """Play `cls` in each role of every board, or of `board`, `games` times.

    Raises an AssertionError that lists its illegal moves and exceptions, positions that a fresh
    instance cannot play, and games that do not repeat, here or in a new process.
    """
    if not isinstance(cls, type) or not hasattr(cls, "act"):
        raise InputError("check_agent takes the agent's class, such as check_agent(MyAgent).")
    if issubclass(cls, LLMAgent):
        raise InputError("A model agent needs its model. Try it with `werewolf play --model NAME`.")
    boards = [make_board(each, rules) for each in (BOARDS if board is None else [board])]
    trials = [(b, seed, role) for b in boards for role in b.counts for seed in range(games)]
    arguments = (cls, dict(params or {}), trials)

    first = _play_all(*arguments)
    # Faults that differ only in their seats are one fault.
    problems = {
        re.sub(r"\d+", "", re.split(r" Legal now| \(first seen", result)[0]): result
        for result in reversed(first)
        if isinstance(result, str)
    }
    found = list(reversed(problems.values()))[:10]
    found = found or list(_differences(trials, first, _play_all(*arguments), "a second time"))
    found = found or list(
        _differences(
            trials, first, in_new_process(_play_all, *arguments) or first, "in a new process"
        )
    )
    if found:
        raise CheckError(cls.__name__, found)


def _differences(
    trials: list[Trial], first: list[Moves | str], second: list[Moves | str], when: str
) -> Iterator[str]:
    for trial, one, other in zip(trials, first, second, strict=True):
        if one != other:
            yield (
                f"It played differently {when} ({_named(trial)}). Draw from self.rng alone, keep "
                "no state on the class, and do not iterate over sets of strings."
            )
            return


def in_new_process(function: Callable[..., list[T]], *arguments: Any) -> list[T] | None:
    """The results under another hash seed, or None if the arguments cannot be sent to a process."""
    import loky

    other_seed = "2" if os.environ.get("PYTHONHASHSEED") == "1" else "1"
    with (
        suppress(Exception),
        loky.ProcessPoolExecutor(1, env={"PYTHONHASHSEED": other_seed}) as pool,
    ):
        return list(pool.submit(function, *arguments).result())
    return None


def _play_all(cls: type[Any], params: dict[str, Any], trials: list[Trial]) -> list[Moves | str]:
    async def play_all() -> list[Moves | str]:
        return [await _play(cls, params, trial) for trial in trials]

    return run_to_end(play_all())


async def _play(cls: type[Any], params: dict[str, Any], trial: Trial) -> Moves | str:
    """The agent's moves, or what went wrong."""
    board, seed, role = trial
    game, moves = new_game(board, seed), []
    own = game.roles.index(role) + 1
    others = {
        s: (RandomAgent, HeuristicAgent)[(s + seed) % 2].seeded(s) for s in range(1, board.size + 1)
    }

    def new() -> Any:
        return create(cls, vars(RandomAgent.seeded(seed, ("en", "zh")[seed % 2])), params)

    who = "It"
    try:
        agent = new()
        while not game.over:
            observation = game.observe(game.pending[0])
            if observation.seat == own:
                who = "It"
                moves.append(await _move(agent, observation))
                who = "A fresh instance, seated in mid-game as a fork or quiz does,"
                await _move(new(), observation)
                game.act(own, moves[-1])
            else:
                game.act(observation.seat, await _move(others[observation.seat], observation))
        if wants_the_result(cls):
            who = "Its on_game_end"
            told = agent.on_game_end(game.observe(own), has_won(game, own))
            if inspect.isawaitable(told):
                await told
            if getattr(cls, "remembers", False) is True:
                encode_memory(agent.memory)
    except IllegalActionError as error:
        return f"{who} made an illegal move: {error} (first seen {_named(trial)})"
    except Exception as error:
        return f"{who} raised {explain(error)} (first seen {_named(trial)})"
    return moves


async def _move(agent: Any, observation: Observation) -> Action:
    assert observation.question is not None
    action = agent.act(observation)
    answer = await action if inspect.isawaitable(action) else action
    return accept(observation.question, answer, observation.board)


def _named(trial: Trial) -> str:
    return f"as the {trial[2]} on {trial[0].name}, seed {trial[1]}"
