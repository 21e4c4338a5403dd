"""Asking a quiz's positions, deal by deal, and stopping once its comparisons are decided."""

from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from math import comb
from statistics import fmean
from typing import Any

import pandas as pd

from werewolf_sim.agents.heuristic import HeuristicAgent
from werewolf_sim.agents.random_agent import RandomAgent
from werewolf_sim.analysis.intervals import fewest_deals
from werewolf_sim.analysis.quiz import (
    Answer,
    Marked,
    against_the_originals,
    quiz_differences,
    quiz_score,
)
from werewolf_sim.analysis.report import records_of
from werewolf_sim.analysis.sequences import Comparison, all_decided
from werewolf_sim.analysis.usage import calls_in, fallback_note, spent_by
from werewolf_sim.engine.actions import Action
from werewolf_sim.engine.draws import derive
from werewolf_sim.engine.observation import Observation
from werewolf_sim.records.held_out import was_fitted_on
from werewolf_sim.runner.coroutines import all_of, window
from werewolf_sim.runner.job import GameSeats, Job, Watcher
from werewolf_sim.runner.resume import meta_for_calls
from werewolf_sim.store.designs import QUIZ
from werewolf_sim.store.reader import Reader
from werewolf_sim.studies.quiz import marking
from werewolf_sim.studies.quiz.plan import QuizPlan
from werewolf_sim.studies.quiz.positions import Position, after_hearing, order_of, positions_by_game


@dataclass
class QuizResult:
    """`stopped` says why positions were left unanswered. `decided` means that it stopped early.

    `models` is the report's table of that name, for the quiz's stores.
    """

    quiz: QuizPlan
    marked: list[Marked]
    notes: list[str]
    stopped: str | None
    decided: bool
    models: pd.DataFrame

    def to_dict(self) -> dict[str, Any]:
        """What `quiz --json` prints: one agent's score, or else a list of them and their differences."""
        quiz = self.quiz
        unanswered = 0 if self.decided else len(quiz.keys) - len(self.marked)
        shared: dict[str, Any] = {"task": quiz.task, "unanswered": unanswered, "notes": self.notes}
        shared["models"] = records_of(self.models)
        shared["originals"] = against_the_originals(self.marked, quiz.agents)
        if quiz.task != "vote":
            shared |= {"listener": quiz.listener or marking.FITTED, "listener_hears": self.hearing}
            shared |= {
                f"listener_{key}": value for key, value in self._about(quiz.listener).items()
            }
        scores = [
            {"agent": name, **quiz_score(self.marked, name, quiz.task), **self._about(name)}
            for name in quiz.agents
        ]
        if len(scores) == 1:
            return scores[0] | shared
        differences = quiz_differences(self.marked, quiz.agents, quiz.margin is not None)
        return shared | {
            "positions": len(self.marked),
            "agents": scores,
            "differences": differences,
        }

    @property
    def hearing(self) -> str:
        """What the listener can hear."""
        entrant = self.quiz.roster.get(self.quiz.listener or "")
        if not entrant or issubclass(entrant.cls, HeuristicAgent):
            return "claims, checks, accusations and calls to vote, and no argument"
        return "nothing" if entrant.cls is RandomAgent else "every word"

    def _about(self, name: str | None) -> dict[str, Any]:
        model = self.quiz.roster[name].spec.model if name else None
        return {"model": model} | spent_by(self.models[self.models["agent"] == name])


def take_quiz(
    run: Reader, quiz: QuizPlan, allow_changes: bool, watch: Watcher | None
) -> QuizResult:
    """A model's calls are stored, and a second sitting is answered from them."""
    with Job(quiz.roster, quiz.budget, watch) as job:
        for game in {key.game for key in quiz.keys} if quiz.folders else ():
            run.position(game)  # A game that does not replay must fail before anything is paid.
        stores = {
            folder: meta_for_calls(
                QUIZ, quiz.roster[name], run.meta.boards, quiz.roster[name].as_examined()
            )
            for name, folder in quiz.folders.items()
        }
        job.open(stores, allow_changes)
        sitting = _Sitting(run, quiz, job)
        job.run(sitting.ask_all())
    marked, (models, about_calls) = sitting.marked(), calls_in(stores)
    notes = [
        *_about_fitting(run, quiz),
        *_too_few_deals(marked, quiz),
        *sitting.notes(),
        *about_calls,
    ]
    stopped = None if sitting.decided else job.why_unfinished
    return QuizResult(quiz, marked, notes, stopped, sitting.decided, models)


class _Sitting:
    """One attempt at a quiz. A position counts only once every agent has answered it."""

    def __init__(self, run: Reader, quiz: QuizPlan, job: Job) -> None:
        self._run, self._quiz, self._job = run, quiz, job
        job.planned, games = len(quiz.keys), {key.game for key in quiz.keys}
        self._seated = {n: [seat.agent for seat in run.game(n).seat_list()] for n in games}
        self._moves, self._fallbacks = Counter[str](), Counter[str]()
        self._done: dict[int, list[Marked]] = {key.order: [] for key in quiz.keys}
        # Each deal that the stopping rule has yet to see, with its number of positions.
        self._unjudged = deque(Counter(key.order for key in quiz.keys).items())
        pairs: list[tuple[str, str | None]] = [*combinations(quiz.agents, 2)]
        pairs = pairs or [(quiz.agents[0], None)]
        self._comparisons = {
            pair: Comparison(quiz.margin, len(pairs)) for pair in pairs if quiz.margin
        }
        self.decided = False

    def marked(self) -> list[Marked]:
        """After an early stop, only the deals that decided it."""
        left_out = {order for order, _ in self._unjudged} if self.decided else set()
        deals = (own for order, own in self._done.items() if order not in left_out)
        return [each for own in deals for each in sorted(own, key=lambda m: (m.game, m.decision))]

    def notes(self) -> Iterator[str]:
        for name, count in (+self._fallbacks).items():
            yield fallback_note(name, count / self._moves[name])
        if margin := self._quiz.margin:
            whom = "each pair" if len(self._quiz.agents) > 1 else "the agent and the original"
            outcome = "It stopped early, once" if self.decided else "It ran out of positions before"
            yield f"{outcome} {whom} could be told apart or shown to be within {100 * margin:g} points."

    async def ask_all(self) -> None:
        quiz = self._quiz
        async with window(max(each.spec.concurrency for each in quiz.roster.values())) as start:
            for positions in positions_by_game(self._run, quiz.task, quiz.keys):
                seats = self._job.seats(positions[0].game)
                for position in positions:
                    await start(self._examine(position, seats))

    async def _examine(self, position: Position, seats: GameSeats) -> None:
        with self._job.attempt():
            marked = await self._mark(position, seats)
            self._done[order_of(position.deal_key)].append(marked)
            self._job.done += 1
            self._judge_complete_deals()

    async def _mark(self, position: Position, seats: GameSeats) -> Marked:
        view, agents = position.observation, self._quiz.agents
        actions = await all_of([self._ask(name, view, position, seats) for name in agents])
        if self._quiz.task == "vote":
            baselines = marking.vote_baselines(position)
            answers = [
                Answer(a, a.target in position.wolves, marking.belief_errors(position, a))
                for a in actions
            ]
        else:
            others = marking.speech_baselines(position, self._quiz.roster[agents[0]].language)
            texts = list(dict.fromkeys([*others.values(), *(a.text for a in actions)]))
            heard = await all_of([self._listen(position, text, seats) for text in texts])
            scores = dict(zip(texts, heard, strict=True))
            baselines = {name: scores[text] for name, text in others.items()}
            answers = [Answer(action, scores[action.text]) for action in actions]
        where = (position.game, position.deal_key, position.decision, view.seat, view.role)
        by_agent = dict(zip(agents, answers, strict=True))
        wolves, agent = tuple(sorted(position.wolves)), self._seated[position.game][view.seat - 1]
        return Marked(*where, wolves, position.original, baselines, by_agent, agent)

    async def _ask(
        self, name: str, view: Observation, position: Position, seats: GameSeats
    ) -> Action:
        """A fresh agent's move. Its seed depends on the position alone, so speeches are paired."""
        seed = derive(position.deal_key, view.seat, position.decision)
        action = await seats.player(name, view.seat, seed, position.decision - 1).move(view)
        self._moves[name] += 1
        self._fallbacks[name] += bool(action.fallback)
        return action

    async def _listen(self, position: Position, text: str, seats: GameSeats) -> float:
        if not (name := self._quiz.listener):
            return marking.speech_score(self._quiz.task, marking.fitted_hits(position, text))
        views = [after_hearing(view, position.observation.seat, text) for view in position.audience]
        votes = await all_of([self._ask(name, view, position, seats) for view in views])
        return marking.speech_score(self._quiz.task, [v.target in position.wolves for v in votes])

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
                self.decided = True
                self._job.stop()


def _too_few_deals(marked: list[Marked], quiz: QuizPlan) -> Iterator[str]:
    deals = len({each.deal_key for each in marked})
    if 0 < deals < (fewest := fewest_deals(max(1, comb(len(quiz.agents), 2)))):
        yield (
            f"No gap can show in fewer than {fewest} deals, and these positions come from {deals}. "
            "Use a run with more deals, or a higher --limit."
        )


def _about_fitting(run: Reader, quiz: QuizPlan) -> Iterator[str]:
    games = {key.game for key in quiz.keys}
    seen = sum(was_fitted_on(row.label) for row in run.summaries() if row.game in games)
    fitted = [name for name, each in quiz.roster.items() if issubclass(each.cls, HeuristicAgent)]
    fitted += ["the listener"] * (quiz.task != "vote" and not quiz.listener)
    if seen and fitted:
        yield (
            f"{seen:,} of these {len(games):,} games were used to fit {' and '.join(fitted)}, which "
            "flatters the scores. Add --unseen to use only the others."
        )
