"""Playing a plan into a run's folder, from where it stood."""

from collections.abc import Callable, Coroutine, Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from werewolf_sim.base.errors import RunError, WerewolfError
from werewolf_sim.base.safe import without_folders
from werewolf_sim.engine.game import GameState
from werewolf_sim.experiment.plan import Plan
from werewolf_sim.experiment.schedule import Fixture
from werewolf_sim.runner.async_game import Conductor, play_async
from werewolf_sim.runner.batches import Pool, play_in_pool
from werewolf_sim.runner.coroutines import window
from werewolf_sim.runner.job import Job, Watcher
from werewolf_sim.runner.memories import Memories
from werewolf_sim.runner.pacing import Pacer
from werewolf_sim.runner.plain_game import pack
from werewolf_sim.runner.snapshots import Snapshots
from werewolf_sim.runner.stalls import AgentError
from werewolf_sim.runner.workers import local_pool
from werewolf_sim.store.database import BACKGROUND_FOLDER
from werewolf_sim.store.rows import INTERRUPTED, GameRow, PackedGame
from werewolf_sim.store.writer import Writer


class Venue(Protocol):
    """Where people take part in a run."""

    async def hold(self, writer: Writer, play: Callable[[], Coroutine[Any, Any, None]]) -> None:
        """Be open to them for as long as `play` takes."""

    def conductor(self, fixture: Fixture) -> Conductor | None:
        """None for a game without people."""

    def stored(self, game: int) -> None: ...


@dataclass(frozen=True)
class RunOptions:
    """The ways of playing a plan that do not change its games."""

    workers: int | None = None
    scheduler: str | None = None
    allow_changes: bool = False
    watch: Watcher | None = None
    on_move: Callable[[GameState], None] | None = None  # With it, games are played in this process.
    only: int | None = None
    venue: Venue | None = None


class _Lane(NamedTuple):
    """Games that wait for the same agents. A line-up with people or learners has its `slot` to itself."""

    agents: frozenset[str]
    slot: int | None


def play_plan(plan: Plan, folder: Path, options: RunOptions) -> str | None:
    """Play what is missing. Returns why games were left unfinished, if any were."""
    with Job(plan.roster, plan.budget, options.watch) as job:
        [writer] = job.open({folder: plan.meta()}, options.allow_changes)
        writer.add_sources(plan.own_files.sources())
        plan.write_copies(folder)
        tournament, why = _Tournament(plan, job, writer, options), None
        failed, crash = False, None
        try:
            why = tournament.play()
        except (WerewolfError, KeyboardInterrupt) as error:
            why = str(error).partition("\n")[0] or INTERRUPTED
            failed = isinstance(error, WerewolfError)
            crash = error if isinstance(error, AgentError) else None
            raise
        finally:
            with suppress(RunError):
                tournament.snapshots.store(every_one=True)
                if crash and crash.so_far:
                    writer.add_unfinished([crash.so_far])
                if (why or tournament.decided) and (meta := writer.read_meta()):
                    meta.stopped, meta.decided = why and without_folders(why), tournament.decided
                    meta.failed, meta.crashed = failed, crash.game if crash else None
                    writer.write_meta(meta)
        deals = tournament.decided or max((row.deal for row in writer.games()), default=0)
    if deals and not options.only and (alone := plan.background_alone(deals)):
        # The run itself has accepted any change to the background.
        own = RunOptions(options.workers, options.scheduler, allow_changes=True)
        play_plan(alone, folder / BACKGROUND_FOLDER, own)
    return why


class _Tournament:
    """Games queue in lanes, by their agents that may be slow. No lane waits for another."""

    def __init__(self, plan: Plan, job: Job, writer: Writer, options: RunOptions) -> None:
        self.plan, self.job, self.writer, self.options = plan, job, writer, options
        self.stored = bytearray(plan.games + 1)
        for game in writer.game_numbers():
            if game <= plan.games:
                self.stored[game] = 1
        job.done, job.planned = sum(self.stored), plan.games
        self.pacer = Pacer(plan, job.state.ledger, self._model_games_of)
        self.snapshots = Snapshots(writer)
        self.memories = Memories(plan, writer, options.only)
        people = {name for name, entrant in plan.roster.items() if entrant.is_person}
        self.lane_of_slot = [
            _Lane(
                frozenset(name for name in agents if not plan.roster[name].is_bot),
                slot if self.memories.before(slot + 1) or people.intersection(agents) else None,
            )
            for slot, agents in enumerate(plan.schedule.slots)
        ]
        self.closed: set[_Lane] = set()
        self.stop_rule = None if options.only else _stop_rule(plan)
        self.decided = self.stop_rule(writer.games()) if self.stop_rule else None

    def play(self) -> str | None:
        if self.decided:
            return None
        lanes = [lane for lane in dict.fromkeys(self.lane_of_slot) if any(self._queue(lane))]
        plain = [lane for lane in lanes if not self._on_loop(lane)]
        with ExitStack() as stack:
            pool = self._open_pool(stack) if plain else None
            play, venue = partial(self._play_lanes, lanes, plain, pool), self.options.venue
            self.job.run(venue.hold(self.writer, play) if venue else play(), self.snapshots.store)
        return None if self.decided else self.job.why_unfinished

    async def _play_lanes(self, lanes: list[_Lane], plain: list[_Lane], pool: Pool | None) -> None:
        async with window(len(lanes) + 2) as start:
            if pool:
                queues = [self._queue(lane) for lane in plain]
                await start(play_in_pool(pool, queues, self._keep))
            for lane in lanes:
                if lane not in plain:
                    await start(self._play_lane(lane))

    async def _play_lane(self, lane: _Lane) -> None:
        # A game is not always waiting for a call, so it takes more games than slots to fill them.
        size = sum(self.plan.roster[name].spec.concurrency for name in lane.agents) * 3 // 2
        in_order = lane.slot is not None
        async with window(1 if in_order else size or 1) as start:
            with self.job.attempt():
                for number in self._queue(lane):
                    if self._calls_models(lane):
                        await self._admit(number, lane)
                    await start(self._play_game(number))
                    if in_order and not self.stored[number]:
                        break
        self.closed.add(lane)
        self.pacer.write_off(lambda number: self._lane_of(number) == lane)

    async def _play_game(self, number: int) -> None:
        fixture = self.plan.schedule.fixture(number)
        game = self.plan.schedule.start(fixture)
        pace = None if self.plan.budget is None else partial(self.pacer.before_call, number)

        def on_move(game: GameState) -> None:
            if not self.stored[number]:
                self.snapshots.note(game, fixture)
            if self.options.on_move:
                self.options.on_move(game)

        with self.job.attempt():
            known, venue = self.memories.before(number), self.options.venue
            conductor = venue.conductor(fixture) if venue else None
            learnt = await play_async(self.job, game, fixture, on_move, pace, known, conductor)
            if not self.stored[number]:
                memories = self.memories.after(number, learnt)
                self._keep([pack(game, fixture)._replace(memories=memories)])
                if venue:
                    venue.stored(number)
        self.pacer.ended(number, game.over)

    async def _admit(self, number: int, lane: _Lane) -> None:
        """Wait until the budget has room for a game. Raises if its models cannot be called."""
        if self.plan.budget is not None:
            await self.pacer.admit(number)
        self.job.state.check()
        for name in lane.agents & self.job.endpoints.keys():
            if failure := self.job.endpoints[name].failure:
                raise failure

    def _queue(self, lane: _Lane) -> Iterator[int]:
        if self.options.only:
            return iter([self.options.only] if self._lane_of(self.options.only) == lane else [])
        per_deal = len(self.lane_of_slot)
        slots = [slot for slot, other in enumerate(self.lane_of_slot) if other == lane]
        numbers = (
            first + slot for first in range(1, self.plan.games + 1, per_deal) for slot in slots
        )
        return (n for n in numbers if n <= self.plan.games and not self.stored[n])

    def _model_games_of(self, deal: int) -> list[int]:
        per_deal = len(self.lane_of_slot)
        return [
            number
            for number in range(
                (deal - 1) * per_deal + 1, min(deal * per_deal, self.plan.games) + 1
            )
            if not self.stored[number]
            and self.options.only in (None, number)
            and self._calls_models(lane := self._lane_of(number))
            and lane not in self.closed
        ]

    def _lane_of(self, number: int) -> _Lane:
        return self.lane_of_slot[(number - 1) % len(self.lane_of_slot)]

    def _on_loop(self, lane: _Lane) -> bool:
        is_async = any(self.plan.roster[name].is_async for name in lane.agents)
        return is_async or bool(self.options.on_move) or lane.slot is not None

    def _calls_models(self, lane: _Lane) -> bool:
        return any(self.plan.roster[name].is_model for name in lane.agents)

    def _open_pool(self, stack: ExitStack) -> Pool:
        schedule = self.plan.schedule
        roster = {name: each for name, each in self.plan.roster.items() if not each.is_async}
        if not self.options.scheduler:
            return stack.enter_context(local_pool(self.options.workers, schedule, roster))
        from werewolf_sim.runner.cluster import cluster_pool

        return stack.enter_context(cluster_pool(self.options.scheduler, schedule, roster))

    def _keep(self, games: list[PackedGame]) -> None:
        self.writer.add_games(games)
        self.job.done += len(games)
        for game in games:
            self.stored[game.row.game] = 1
            self.snapshots.forget(game.row.game)
        if self.stop_rule:
            self.decided = self.stop_rule(game.row for game in games)
            if self.decided:
                self.job.stop()


def _stop_rule(plan: Plan) -> Callable[[Iterable[GameRow]], int | None] | None:
    if plan.margin is None:
        return None
    from werewolf_sim.analysis.stopping import StopRule  # It brings in pandas.

    return StopRule(plan.meta(), plan.margin)
