"""Playing a plan into a run's folder, from where it stood."""

from collections import Counter
from collections.abc import Callable, Coroutine, Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from werewolf_sim.engine.game import Game
from werewolf_sim.errors import RunError, WerewolfError
from werewolf_sim.experiment.plan import Plan
from werewolf_sim.experiment.roster import check_models
from werewolf_sim.experiment.schedule import Fixture
from werewolf_sim.llm.ledger import BUDGET_SPENT, Ledger, UnfinishedError
from werewolf_sim.runner.async_loop import AsyncLoop, Conductor
from werewolf_sim.runner.batches import Pool, play_in_pool
from werewolf_sim.runner.coroutines import run_to_end, window
from werewolf_sim.runner.memories import Memories
from werewolf_sim.runner.pacing import Pacer
from werewolf_sim.runner.resume import begin_or_resume
from werewolf_sim.runner.snapshots import Snapshots
from werewolf_sim.runner.sync_loop import pack
from werewolf_sim.runner.workers import local_pool
from werewolf_sim.store.database import BACKGROUND_FOLDER
from werewolf_sim.store.rows import INTERRUPTED, GameRow, PackedGame
from werewolf_sim.store.writer import Writer
from werewolf_sim.wording.safe import without_folders

# A progress callback, given the games finished, the games planned, and the ledger.
Watcher = Callable[[int, int, Ledger], None]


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
    on_move: Callable[[Game], None] | None = None  # With it, games are played in this process.
    only: int | None = None
    # It is given finished games, and returns the deal after which to stop, once there is one.
    stop_rule: Callable[[Iterable[GameRow]], int | None] | None = None
    venue: Venue | None = None


class _Lane(NamedTuple):
    """Games that wait for the same agents. A line-up with people or learners has its `slot` to itself."""

    agents: frozenset[str]
    slot: int | None


def play_plan(plan: Plan, folder: Path, options: RunOptions) -> str | None:
    """Play what is missing. Returns why games were left unfinished, if any were."""
    check_models(plan.roster, plan.budget)
    with Writer(folder) as writer:
        begin_or_resume(writer, plan.meta(), options.allow_changes)
        writer.add_sources(plan.own_files.sources())
        plan.write_copies(folder)
        tournament, why = _Tournament(plan, writer, options), None
        failed = False
        try:
            why = run_to_end(tournament.play())
        except (WerewolfError, KeyboardInterrupt) as error:
            why = str(error).partition("\n")[0] or INTERRUPTED
            failed = isinstance(error, WerewolfError)
            raise
        finally:
            with suppress(RunError):
                tournament.snapshots.store(every_one=True)
                if (why or tournament.decided) and (meta := writer.read_meta()):
                    meta.stopped, meta.decided = why and without_folders(why), tournament.decided
                    meta.failed = failed
                    writer.write_meta(meta)
        deals = tournament.decided or max((row.deal for row in writer.games()), default=0)
    if deals and not options.only and (alone := plan.background_alone(deals)):
        # The run itself has accepted any change to the background.
        own = RunOptions(options.workers, options.scheduler, allow_changes=True)
        play_plan(alone, folder / BACKGROUND_FOLDER, own)
    return why


class _Tournament:
    """Games queue in lanes, by their agents that may be slow. No lane waits for another."""

    def __init__(self, plan: Plan, writer: Writer, options: RunOptions) -> None:
        self.plan, self.writer, self.options = plan, writer, options
        self.stored = bytearray(plan.games + 1)
        for game in writer.game_numbers():
            if game <= plan.games:
                self.stored[game] = 1
        self.finished = sum(self.stored)
        self.reasons: Counter[str] = Counter()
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
        self.decided = options.stop_rule(writer.games()) if options.stop_rule else None

    async def play(self) -> str | None:
        if self.decided:
            return None
        self.loop = AsyncLoop(self.plan.roster, self.writer, self.plan.budget)
        self.pacer = Pacer(self.plan, self.loop.ledger, self._model_games_of)
        lanes = [lane for lane in dict.fromkeys(self.lane_of_slot) if any(self._queue(lane))]
        plain = [lane for lane in lanes if not self._on_loop(lane)]
        with ExitStack() as stack:
            pool = self._open_pool(stack) if plain else None
            play, venue = partial(self._play_lanes, lanes, plain, pool), self.options.venue
            await self.loop.supervise(
                venue.hold(self.writer, play) if venue else play(), self._tick
            )
        reasons = [] if self.decided else self.reasons.most_common(3)
        return "; ".join(reason for reason, _ in reasons) or None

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
            for number in self._queue(lane):
                if self.plan.budget is not None and self._calls_models(lane):
                    await self.pacer.admit(number)
                if reason := self._cannot_go_on(lane):
                    self.reasons[reason] += 1
                    break
                await start(self._play_game(number))
                if in_order and not self.stored[number]:
                    break
        self.closed.add(lane)
        self.pacer.write_off(lambda number: self._lane_of(number) == lane)

    async def _play_game(self, number: int) -> None:
        fixture = self.plan.schedule.fixture(number)
        game = self.plan.schedule.start(fixture)
        pace = None if self.plan.budget is None else partial(self.pacer.before_call, number)

        def on_move(game: Game) -> None:
            if not self.stored[number]:
                self.snapshots.note(game, fixture)
            if self.options.on_move:
                self.options.on_move(game)

        try:
            known, venue = self.memories.before(number), self.options.venue
            conductor = venue.conductor(fixture) if venue else None
            learnt = await self.loop.play(game, fixture, on_move, pace, known, conductor)
            if not self.stored[number]:
                memories = self.memories.after(number, learnt)
                self._keep([pack(game, fixture)._replace(memories=memories)])
                if venue:
                    venue.stored(number)
        except UnfinishedError as error:
            self.reasons[str(error)] += 1
        except Exception as error:
            self.loop.ledger.stop(error)
        self.pacer.ended(number, game.over)

    def _cannot_go_on(self, lane: _Lane) -> str | None:
        if self._calls_models(lane) and self.loop.ledger.exhausted:
            return BUDGET_SPENT
        endpoints = self.loop.endpoints
        return next(filter(None, (endpoints[n].down for n in lane.agents if n in endpoints)), None)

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
        self.finished += len(games)
        for game in games:
            self.stored[game.row.game] = 1
            self.snapshots.forget(game.row.game)
        if self.options.stop_rule:
            self.decided = self.options.stop_rule(game.row for game in games)
            if self.decided:
                self.loop.ledger.stopped.set()

    def _tick(self) -> None:
        self.snapshots.store()
        if self.options.watch:
            self.options.watch(self.finished, self.plan.games, self.loop.ledger)
