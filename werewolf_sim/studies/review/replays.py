"""A review as a job: who plays on, and the replays themselves."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from werewolf_sim.analysis.intervals import wilson
from werewolf_sim.base.errors import InputError, RunError
from werewolf_sim.base.spelling import whole_number
from werewolf_sim.engine.actions import PASS, describe
from werewolf_sim.engine.game import GameState
from werewolf_sim.engine.transcript import Transcript
from werewolf_sim.experiment.casting import AgentLike, Casting
from werewolf_sim.experiment.plan import Plan
from werewolf_sim.experiment.roster import load_roster
from werewolf_sim.models.job_state import how_to_go_on
from werewolf_sim.runner.async_game import play_async
from werewolf_sim.runner.coroutines import window
from werewolf_sim.runner.estimate import Estimate, estimate, stored_calls
from werewolf_sim.runner.job import Job, Watcher
from werewolf_sim.runner.plain_game import play_plain
from werewolf_sim.runner.rehearsal import Rehearsal
from werewolf_sim.runner.stalls import Activity
from werewolf_sim.store import designs
from werewolf_sim.store.reader import Reader
from werewolf_sim.studies.fork import (
    EVERYONE,
    Fork,
    digest,
    digest_of,
    move_starts,
    players_of,
    position_at,
    replayable,
)
from werewolf_sim.studies.review.findings import Chance, Mark, Review, review_file, stored_review
from werewolf_sim.studies.review.search import most_replays, search

_METHOD = 1  # Raise it when the search changes, so that stored reviews are measured again.


@dataclass(frozen=True)
class ReviewPlan:
    """`midway` plays all the replays from the middle of the game, which is their average length."""

    source: Transcript
    midway: Plan
    replays: int
    method: str
    file: Path

    @property
    def store(self) -> Path:
        """Where models' replies are kept."""
        return self.file.with_suffix("")

    def estimate(self) -> dict[str, Estimate]:
        calls = Rehearsal(self.midway).of_games(list(range(1, self.midway.games + 1)))
        return estimate(self.midway.roster, calls, stored_calls([self.store]))


def plan_review(
    run: Reader,
    game: int,
    casting: Casting,
    *,
    agent: AgentLike | None,
    seats: Mapping[Any, AgentLike],
    replays: int,
    budget: float | None,
) -> ReviewPlan:
    source, replays = replayable(run, game), whole_number("replays", replays, 1, 100_000)
    players = players_of(run, game, casting, agent, seats, replace_any=True)
    starts = move_starts(source)
    middle = position_at(source, starts[len(starts) // 2] + 1 if starts else 1, None)[0]
    roster = load_roster(casting.specs, run.meta.language, [source.board])
    midway = Plan(
        Fork((source.board,), 0, (players,), middle, source.seed, {"source": digest_of(source)}),
        roster,
        run.meta.language,
        most_replays(replays),
        casting.budget if budget is None else budget,
        plugins=run.plugins,
    )
    method = digest(_METHOD, replays, players, [each.fingerprint() for each in roster.values()])
    is_named = agent or seats or not all(each.is_bot for each in roster.values())
    file = review_file(run.folder, game, method if is_named else "")
    return ReviewPlan(source, midway, replays, method, file)


def review(plan: ReviewPlan, watch: Watcher | None) -> Review:
    """The stored review, or else a new one, which is then stored."""
    stored = stored_review(plan.file, plan.source)
    if stored and stored.method == plan.method:
        return stored
    midway = plan.midway
    has_models = any(entrant.is_model for entrant in midway.roster.values())
    if has_models and midway.budget is None:
        raise InputError(
            f"A review plays up to {midway.games:,} games, so a model needs --budget-usd. "
            "--dry-run gives the cost, and a lower --replays cuts it."
        )
    with Job(midway.roster, midway.budget, watch) as job:
        if has_models:
            job.open(
                {plan.store: msgspec.structs.replace(midway.meta(), design=designs.REVIEW)}, False
            )
        job.planned, replays = midway.games, _Replays(plan, job)
        job.run(replays.review())
    if not replays.result:
        why = job.why_unfinished or "it was stopped"
        raise RunError(f"The review is unfinished: {why}. {how_to_go_on(why)}")
    with suppress(OSError):  # A run that cannot be written to can still be reviewed.
        plan.file.parent.mkdir(exist_ok=True)
        plan.file.write_bytes(msgspec.json.encode(replays.result))
    return replays.result


class _Replays:
    """Each replay has its own number, which seeds its agents and finds its stored replies."""

    def __init__(self, plan: ReviewPlan, job: Job) -> None:
        self._plan, self._job = plan, job
        self._begun = 0
        self.result: Review | None = None

    async def review(self) -> None:
        plan, source = self._plan, self._plan.source
        cuts = [*move_starts(source), len(source.decisions)]
        with self._job.attempt():
            points, marked = await search(self._measure, cuts, self._options, plan.replays)
            players = plan.midway.schedule.slots[0]
            self.result = Review(digest_of(source), plan.method, players, points, marked)
            self._job.planned = self._job.done

    async def _measure(self, made: int, replays: int, force: str | None) -> Chance:
        position = position_at(self._plan.source, made + 1, force)[0]
        if position.over:
            won = float(position.winner == "wolves")
            return Chance(won, won, won, 0)
        games = [position.copy() for _ in range(replays)]
        models = (each.spec.concurrency for each in self._job.roster.values() if each.is_async)
        async with window(sum(models) or 1) as start:
            for game in games:
                self._begun += 1
                await start(self._play(game, self._begun))
        rate = sum(game.winner == "wolves" for game in games) / replays
        low, high = wilson(np.array(rate), np.array(replays))
        return Chance(round(rate, 4), round(float(low), 4), round(float(high), 4), replays)

    async def _play(self, game: GameState, number: int) -> None:
        job, schedule = self._job, self._plan.midway.schedule
        # A negative seed keeps these games apart from those of a `fork` that checks them.
        fixture = replace(schedule, seed=-1).fixture(number)
        if all(entrant.is_bot for entrant in job.roster.values()):
            play_plain(game, fixture, job.roster, Activity())
        else:
            await play_async(job, game, fixture, lambda _: None, None, {}, None)
        job.done += 1

    def _options(self, mark: Mark) -> tuple[list[str], bool]:
        """Where both sides have a part in a move, its alternatives are those of the side that it hurt."""
        source = self._plan.source
        made = source.decisions[mark.first - 1 : mark.last]
        legal = []
        for number, decision in enumerate(made, mark.first):
            view = position_at(source, number, None)[0].observe(decision.seat)
            assert view.question is not None
            legal += [describe([action]) for action in (*view.question.options, PASS)]
        same = {describe([decision.action]) for decision in made}
        others = [move for move in dict.fromkeys(legal) if {move} != same]
        sides = {source.roles[each.seat - 1] in source.board.ruleset.wolf_team for each in made}
        for_wolves = sides.pop() if len(sides) == 1 else mark.after.chance < mark.before.chance
        return [f"{EVERYONE} {move}" if len(made) > 1 else move for move in others], for_wolves
