"""Games on the event loop: those with a model, an async agent or a person."""

import asyncio
import inspect
import threading
from collections.abc import AsyncIterator, Callable, Coroutine
from concurrent.futures import Future
from contextlib import asynccontextmanager, nullcontext, suppress
from typing import Any, TypeVar

from werewolf_sim.engine.actions import Action
from werewolf_sim.engine.game import Game, moves_of
from werewolf_sim.engine.observation import Observation
from werewolf_sim.engine.questions import accept
from werewolf_sim.errors import InputError, RunError
from werewolf_sim.llm.client import GameCalls, SeatClient
from werewolf_sim.llm.endpoint import Endpoint
from werewolf_sim.llm.gate import Gate
from werewolf_sim.llm.ledger import Ledger, UnfinishedError
from werewolf_sim.runner.match import blame
from werewolf_sim.runner.roster import Entrant, Roster
from werewolf_sim.runner.schedule import Fixture
from werewolf_sim.store.writer import Writer

T = TypeVar("T")

# How long a stopping run waits for replies that are already being paid for.
GRACE_AFTER_INTERRUPT, GRACE_AFTER_FAILURE = 30, 5


class Session:
    def __init__(self, roster: Roster, writer: Writer, budget: float | None) -> None:
        self.roster = roster
        self.ledger = Ledger(writer, budget)
        self.endpoints = {
            n: Endpoint(n, e.spec, self.ledger) for n, e in roster.items() if e.is_model
        }
        self.gates = {
            name: Gate(entrant.spec.concurrency)
            for name, entrant in roster.items()
            if entrant.is_async and not entrant.is_model
        }

    async def play(
        self, game: Game, fixture: Fixture, on_move: Callable[[Game], None] | None = None
    ) -> None:
        calls = GameCalls(fixture.number, self.ledger)
        players = {
            seat: Player(self, self.roster[fixture.lineup[seat - 1]], calls, seat, seed)
            for seat, seed in enumerate(fixture.agent_seeds(), 1)
        }
        for seat, _ in moves_of(game):  # a fork starts in mid-game
            if client := players[seat].client:
                client.move += 1
        while not game.over:
            if on_move:
                on_move(game)
            views = {seat: game.observe(seat) for seat in game.pending}
            answers = {s: await players[s].move(views[s]) for s in views if players[s].is_inline}
            waiting = [seat for seat in views if seat not in answers]
            moves = await all_of([players[seat].move(views[seat]) for seat in waiting])
            for seat, action in (answers | dict(zip(waiting, moves, strict=True))).items():
                game.act(seat, action)
        if on_move:
            on_move(game)

    async def supervise(self, work: Coroutine[Any, Any, None], tick: Callable[[], None]) -> None:
        """Run `work` until it ends or the run is stopped, then let the calls in flight land."""
        ledger, grace = self.ledger, GRACE_AFTER_FAILURE
        working = asyncio.create_task(work)
        stopping = asyncio.create_task(ledger.stopped.wait())
        ticking = asyncio.create_task(_repeat(tick))
        try:
            await asyncio.wait([working, stopping, ticking], return_when=asyncio.FIRST_COMPLETED)
            for task in (working, ticking):
                if task.done() and (error := task.exception()):
                    ledger.stop(error)
        except asyncio.CancelledError:
            grace = GRACE_AFTER_INTERRUPT
            raise
        finally:
            ledger.stopped.set()
            working.cancel()
            try:
                await ledger.drain(grace)
            finally:
                ticking.cancel()
                await asyncio.gather(working, stopping, ticking, return_exceptions=True)
                for endpoint in self.endpoints.values():
                    await endpoint.close()
        if ledger.failure:
            raise ledger.failure
        tick()


class Player:
    """One agent in one seat. What goes wrong in `move` is blamed on the agent or on the server."""

    def __init__(
        self, session: Session, entrant: Entrant, calls: GameCalls, seat: int, seed: int
    ) -> None:
        self.is_inline = entrant.is_bot or entrant.spec.type == "human"
        self._entrant, self._game, self._seed = entrant, calls.game, seed
        self._ledger = session.ledger
        self._gate = session.gates.get(entrant.name)
        self._agent: Any = None
        endpoint = session.endpoints.get(entrant.name)
        self.client = SeatClient(endpoint, calls, seat) if endpoint else None

    async def move(self, observation: Observation) -> Action:
        assert observation.question is not None
        if self.client:
            self.client.move += 1
        try:
            action = await self._act(observation)
            if self.client and self.client.fault:
                raise self.client.fault
            return accept(observation.question, action, observation.board)
        except (Exception, SystemExit) as error:
            cause = (self.client and self.client.fault) or error
            if isinstance(cause, UnfinishedError):
                raise cause from None
            if not isinstance(cause, RunError):
                name, seat = self._entrant.name, observation.seat
                cause = blame(name, self._game, seat, observation.role, error)
                cause.__cause__ = error
            self._ledger.stop(cause)
            raise UnfinishedError("the run was stopped") from None

    async def _act(self, observation: Observation) -> Any:
        entrant = self._entrant
        if self._agent is None:
            wiring = {"_client": self.client, "_prompter": entrant.prompter} if self.client else {}
            self._agent = entrant.new(self._seed, **wiring)
        async with self._gate.slot(self._game) if self._gate else nullcontext():
            if self.is_inline or entrant.is_async:
                action = self._agent.act(observation)
            else:
                action = await asyncio.wrap_future(in_thread(lambda: self._agent.act(observation)))
            return await action if inspect.isawaitable(action) else action


async def all_of(jobs: list[Coroutine[Any, Any, T]]) -> list[T]:
    """Await them all, even if one fails: the others' replies are being paid for."""
    if len(jobs) < 2:
        return [await job for job in jobs]
    results = []
    for result in await asyncio.gather(*jobs, return_exceptions=True):
        if isinstance(result, BaseException):
            raise result
        results.append(result)
    return results


@asynccontextmanager
async def window(size: int) -> AsyncIterator[Callable[[Coroutine[Any, Any, None]], Any]]:
    """Gives `await start(job)`, which returns once there is room for one more job."""
    tasks: set[asyncio.Task[None]] = set()

    async def make_room(at_most: int) -> None:
        while len(tasks) > at_most:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            for task in done:
                tasks.remove(task)
                task.result()

    async def start(job: Coroutine[Any, Any, None]) -> None:
        tasks.add(asyncio.create_task(job))
        await make_room(size - 1)

    try:
        yield start
        await make_room(0)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


def in_thread(job: Callable[[], T]) -> Future[T]:
    """A daemon thread of its own, so that a slow or stuck agent holds up nothing else."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(job())
        except (StopIteration, SystemExit) as error:  # a future cannot carry these
            future.set_exception(RuntimeError(repr(error)))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


def run_to_end(main: Coroutine[Any, Any, T]) -> T:
    """asyncio.run, also where a loop is already running, as in Jupyter."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        return _run_beside(main)
    return asyncio.run(main)


def _run_beside(main: Coroutine[Any, Any, T]) -> T:
    handle: Future[Callable[[], object]] = Future()

    async def interruptible() -> T:
        loop, task = asyncio.get_running_loop(), asyncio.ensure_future(main)
        handle.set_result(lambda: loop.call_soon_threadsafe(task.cancel))
        return await task

    result = in_thread(lambda: asyncio.run(interruptible()))
    try:
        return result.result()
    except KeyboardInterrupt:
        with suppress(RuntimeError):
            handle.result()()
        result.exception()
        raise


def check_models(roster: Roster, budget: float | None) -> None:
    """What can be known to be wrong before any call is made."""
    for name, entrant in roster.items():
        if entrant.is_model:
            entrant.spec.api_key(name)
            if budget is not None and entrant.spec.price is None:
                raise InputError(
                    f"A budget needs the price of {name!r}. Add price = {{ input = …, output = … }} "
                    "in USD per million tokens, with zeros for a free model."
                )


async def _repeat(tick: Callable[[], None]) -> None:
    while True:
        tick()
        await asyncio.sleep(0.2)
