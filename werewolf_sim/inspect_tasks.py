"""Tasks for Inspect: `inspect eval werewolf_sim/vote` and `inspect eval werewolf_sim/game`."""

import asyncio
from functools import cache
from tempfile import TemporaryDirectory
from typing import Any

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageAssistant, ChatMessageSystem, ChatMessageUser
from inspect_ai.scorer import Score, Scorer, Target, grouped, mean, scorer, stderr
from inspect_ai.solver import Generate, Solver, TaskState, solver

from werewolf_sim.api.game import Game
from werewolf_sim.api.runs import run_experiment
from werewolf_sim.engine.actions import describe
from werewolf_sim.language.tokens import Messages
from werewolf_sim.training import Problem, TextEnv

_SPEAKERS = {
    "system": ChatMessageSystem,
    "user": ChatMessageUser,
    "assistant": ChatMessageAssistant,
}
_BY_DEAL = [mean(), stderr(cluster="deal")]


@task
def vote(
    run: str | None = None,
    board: str = "standard-9",
    games: int = 50,
    seed: int = 0,
    positions: int | None = None,
    language: str = "en",
    style: str = "reasoned",
) -> Task:
    """The quiz's votes, in the positions of `run` or else of seeded games between `heuristic` bots."""
    with TemporaryDirectory() as scratch:
        bots = {"board": board, "games": games, "seed": seed, "language": language}
        source = run or run_experiment(
            bots | {"agents": {"bot": "heuristic"}}, scratch, progress=False
        )
        asked = TextEnv(language=language, style=style).problems(source, limit=positions)
    problems = {f"game {each.game}, decision {each.decision}": each for each in asked}
    samples = [
        Sample(_chat(each.messages), id=name, metadata={"deal": str(each._position.deal_key)})
        for name, each in problems.items()
    ]
    return Task(samples, scorer=_votes_for_a_wolf(problems.__getitem__))


@scorer(metrics={"wolf_vote": _BY_DEAL, "usable": [mean()]}, name="vote")
def _votes_for_a_wolf(problem_of: Any) -> Scorer:
    async def score(state: TaskState, target: Target) -> Score:
        problem: Problem = problem_of(state.sample_id)
        step = problem.step(state.output.completion)
        value = {"wolf_vote": step.score or 0, "usable": float(step.error is None)}
        return Score(value=value, answer=describe([step.action]), explanation=step.error)

    return score


@task
def game(
    board: str = "mini-mafia-4",
    others: str = "bayes",
    deals: int = 50,
    language: str = "en",
    style: str = "reasoned",
) -> Task:
    """Whole games. In each deal the model takes each role once, among copies of the agent `others`."""
    samples = []
    for deal in range(deals):
        dealt = Game(board, deal)
        cards = {seat: dealt.roles[seat - 1] for seat in dealt.observe(1).alive}
        for role in sorted(set(cards.values())):
            seats = [seat for seat, card in cards.items() if card == role]
            about = {"deal": deal, "role": role, "seat": seats[deal % len(seats)]}
            samples.append(Sample(f"Deal {deal} as {role}", id=f"{deal}-{role}", metadata=about))
    return Task(samples, solver=_plays(board, others, language, style), scorer=_wins())


@solver(name="play")
def _plays(board: str, others: str, language: str, style: str) -> Solver:
    @cache
    def table_around(seat: int) -> TextEnv:
        return TextEnv(board, learners=seat, others=others, language=language, style=style)

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        env = table_around(state.metadata["seat"])
        episode = await asyncio.to_thread(env.reset, state.metadata["deal"])
        while not episode.over:
            state.messages = _chat(episode.conversation())
            state = await generate(state)
            await asyncio.to_thread(episode.step, state.output.completion)
        usable = sum(step.error is None for step in episode.steps) / len(episode.steps)
        state.store.set("result", {"won": float(any(episode.won.values())), "usable": usable})
        return state

    return solve


_BY_ROLE = [
    grouped(mean(), "role", all=False),
    grouped(stderr(), "role", all=False, name_template="{group_name} stderr"),
]


@scorer(metrics={"won": [*_BY_DEAL, *_BY_ROLE], "usable": [mean()]}, name="game")
def _wins() -> Scorer:
    async def score(state: TaskState, target: Target) -> Score:
        """A game that a limit of Inspect's has cut short is not won."""
        return Score(value=state.store.get("result", {"won": 0.0, "usable": 0.0}))

    return score


def _chat(messages: Messages) -> list[Any]:
    return [_SPEAKERS[each["role"]](content=each["content"]) for each in messages]
