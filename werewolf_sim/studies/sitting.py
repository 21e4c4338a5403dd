"""Asking a quiz's positions, deal by deal, and stopping once its comparisons are decided."""

import asyncio
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from statistics import fmean

from werewolf_sim.analysis.quiz import Answer, Marked
from werewolf_sim.analysis.sequences import Comparison, all_decided
from werewolf_sim.engine.actions import Action
from werewolf_sim.engine.draws import derive
from werewolf_sim.engine.observation import Observation
from werewolf_sim.experiment.roster import Roster
from werewolf_sim.llm.client import GameCalls
from werewolf_sim.llm.ledger import UnfinishedError
from werewolf_sim.runner.async_loop import AsyncLoop
from werewolf_sim.runner.coroutines import all_of, window
from werewolf_sim.runner.tournament import Watcher
from werewolf_sim.store.reader import Reader
from werewolf_sim.store.writer import Writer
from werewolf_sim.studies import marking
from werewolf_sim.studies.positions import (
    Position,
    PositionKey,
    after_hearing,
    order_of,
    positions_by_game,
)

Calls = dict[str, GameCalls]  # One game's stored calls, by agent.


@dataclass(frozen=True)
class QuizPlan:
    """What to ask, and of whom. `folders` holds each model's calls.

    With no `listener`, speeches are scored by the fitted model of how people vote. With a `margin`
    the quiz may stop early.
    """

    task: str
    places: list[PositionKey]
    roster: Roster
    agents: list[str]
    listener: str | None
    folders: dict[str, Path]
    budget: float | None
    margin: float | None

    def positions(self, run: Reader) -> Iterator[list[Position]]:
        """Each game's, in the order of the deals."""
        return positions_by_game(run, self.task, self.places)


class Sitting:
    """One attempt at a quiz. A position counts only once every agent has answered it."""

    def __init__(
        self, run: Reader, quiz: QuizPlan, writers: dict[str, Writer], scratch: Writer
    ) -> None:
        """`scratch` stands in as the store of the agents that call no model."""
        self._run, self._quiz = run, quiz
        plain = {name: entrant for name, entrant in quiz.roster.items() if name not in writers}
        self._main_loop = AsyncLoop(plain, scratch, quiz.budget, everyone=quiz.roster)
        self._loops = dict.fromkeys(plain, self._main_loop) | {
            name: AsyncLoop({name: quiz.roster[name]}, writer, quiz.budget, beside=self._main_loop)
            for name, writer in writers.items()
        }
        self._done: dict[int, list[Marked]] = {place.order: [] for place in quiz.places}
        # Each deal that the stopping rule has yet to see, with its number of positions.
        self._unjudged = deque(Counter(place.order for place in quiz.places).items())
        pairs: list[tuple[str, str | None]] = [*combinations(quiz.agents, 2)]
        pairs = pairs or [(quiz.agents[0], None)]
        self._comparisons = {
            pair: Comparison(quiz.margin, len(pairs)) for pair in pairs if quiz.margin
        }
        self.stopped: str | None = None
        self.decided = False

    async def hold(self, watch: Watcher | None) -> None:
        def tick() -> None:
            if watch:
                watch(
                    sum(map(len, self._done.values())),
                    len(self._quiz.places),
                    self._main_loop.ledger,
                )

        # The loops share one stop signal. Once the main one ends, each finishes its calls in flight.
        others = [
            loop for loop in dict.fromkeys(self._loops.values()) if loop is not self._main_loop
        ]
        outcomes = await asyncio.gather(
            self._main_loop.supervise(self._ask_all(), tick),
            *(loop.supervise(_until_stopped(loop), tick) for loop in others),
            return_exceptions=True,
        )
        for failure in filter(None, outcomes):
            raise failure

    def marked(self) -> list[Marked]:
        """After an early stop, only the deals that decided it."""
        left_out = {order for order, _ in self._unjudged} if self.decided else set()
        deals = (own for order, own in self._done.items() if order not in left_out)
        return [each for own in deals for each in sorted(own, key=lambda m: (m.game, m.decision))]

    def notes(self) -> Iterator[str]:
        if margin := self._quiz.margin:
            whom = "each pair" if len(self._quiz.agents) > 1 else "the agent and the original"
            outcome = "It stopped early, once" if self.decided else "It ran out of positions before"
            yield f"{outcome} {whom} could be told apart or shown to be within {100 * margin:g} points."

    async def _ask_all(self) -> None:
        quiz = self._quiz
        async with window(
            max(entrant.spec.concurrency for entrant in quiz.roster.values())
        ) as start:
            for positions in quiz.positions(self._run):
                game = positions[0].game
                calls = {name: GameCalls(game, loop.ledger) for name, loop in self._loops.items()}
                for position in positions:
                    await start(self._examine(position, calls))
                await asyncio.sleep(0)

    async def _examine(self, position: Position, calls: Calls) -> None:
        view, agents = position.observation, self._quiz.agents
        try:
            actions = await all_of([self._ask(name, view, position, calls) for name in agents])
            if self._quiz.task == "vote":
                baselines = marking.vote_baselines(position)
                answers = [
                    Answer(a, a.target in position.wolves, marking.belief_errors(position, a))
                    for a in actions
                ]
            else:
                texts = list(
                    dict.fromkeys([position.original.text, "", *(a.text for a in actions)])
                )
                heard = await all_of([self._listen(position, text, calls) for text in texts])
                scores = dict(zip(texts, heard, strict=True))
                baselines = {"original": scores[position.original.text], "silent": scores[""]}
                answers = [Answer(action, scores[action.text]) for action in actions]
        except UnfinishedError as error:
            self.stopped = None if self.decided else self.stopped or str(error)
            return
        place = (position.game, position.deal_key, position.decision, view.seat, view.role)
        by_agent = dict(zip(agents, answers, strict=True))
        marked = Marked(
            *place, tuple(sorted(position.wolves)), position.original, baselines, by_agent
        )
        self._done[order_of(position.deal_key)].append(marked)
        self._judge_complete_deals()

    async def _ask(self, name: str, view: Observation, position: Position, calls: Calls) -> Action:
        """A fresh agent's move. Its seed depends on the position alone, so speeches are paired."""
        seed = derive(position.deal_key, view.seat, position.decision)
        player = self._loops[name].player(name, calls[name], view.seat, seed)
        if player.client:
            player.client.move = position.decision - 1
        return await player.move(view)

    async def _listen(self, position: Position, text: str, calls: Calls) -> float:
        if not (name := self._quiz.listener):
            return marking.speech_score(self._quiz.task, marking.fitted_hits(position, text))
        views = [after_hearing(view, position.observation.seat, text) for view in position.audience]
        votes = await all_of([self._ask(name, view, position, calls) for view in views])
        return marking.speech_score(
            self._quiz.task, [vote.target in position.wolves for vote in votes]
        )

    def _judge_complete_deals(self) -> None:
        while self._comparisons and self._unjudged and not self.decided:
            order, size = self._unjudged[0]
            if len(deal := self._done[order]) < size:
                return
            self._unjudged.popleft()
            for (agent, other), comparison in self._comparisons.items():
                theirs = (
                    m.answers[other].score if other else m.baselines["original"] for m in deal
                )
                comparison.add(fmean(m.answers[agent].score for m in deal) - fmean(theirs))
            if all_decided(self._comparisons.values()):
                self.decided, self.stopped = True, None
                self._main_loop.ledger.stopped.set()


async def _until_stopped(loop: AsyncLoop) -> None:
    await loop.ledger.stopped.wait()
