"""Games on the event loop: those with a model, an async agent or a person."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import nullcontext
from typing import Any

from werewolf_sim.engine.actions import Action
from werewolf_sim.engine.game import Game, moves_of
from werewolf_sim.engine.observation import Observation
from werewolf_sim.engine.questions import accept
from werewolf_sim.errors import RunError
from werewolf_sim.experiment.roster import Entrant, Roster, server_limits
from werewolf_sim.experiment.schedule import Fixture
from werewolf_sim.llm.addresses import server_of
from werewolf_sim.llm.client import GameCalls, SeatClient
from werewolf_sim.llm.endpoint import Endpoint
from werewolf_sim.llm.gate import Gate
from werewolf_sim.llm.ledger import Ledger, UnfinishedError
from werewolf_sim.runner.coroutines import all_of, in_thread
from werewolf_sim.runner.sync_loop import blame
from werewolf_sim.store.writer import Writer

# How long a stopping run waits for replies that are already being paid for.
GRACE_SECONDS = 30


class AsyncLoop:
    """What the games of one run share: each model's endpoint, and the account."""

    def __init__(
        self,
        roster: Roster,
        writer: Writer,
        budget: float | None,
        *,
        everyone: Roster | None = None,
        beside: "AsyncLoop | None" = None,
    ) -> None:
        """A loop `beside` another shares its budget, and the servers' limits that `everyone` set there."""
        self.roster = roster
        self.ledger: Ledger = Ledger(writer, budget, beside.ledger if beside else None)
        limits = server_limits(everyone or roster)
        self.servers: dict[tuple[str, int], Gate] = (
            beside.servers if beside else {server: Gate(limit) for server, limit in limits.items()}
        )
        models = {name: entrant.spec for name, entrant in roster.items() if entrant.is_model}
        self.endpoints = {
            name: Endpoint(name, spec, self.ledger, self.servers.get(server_of(spec.url)))
            for name, spec in models.items()
        }
        self.gates = {
            name: Gate(entrant.spec.concurrency)
            for name, entrant in roster.items()
            if entrant.is_async and not entrant.is_model
        }

    async def play(
        self,
        game: Game,
        fixture: Fixture,
        on_move: Callable[[Game], None] | None = None,
        before_call: Callable[[], Awaitable[None]] | None = None,
    ) -> None:
        calls = GameCalls(fixture.number, self.ledger)
        players = {
            seat: Player(self, self.roster[fixture.lineup[seat - 1]], calls, seat, seed)
            for seat, seed in enumerate(fixture.agent_seeds(), 1)
        }
        for seat, _ in moves_of(game):  # A fork starts in mid-game.
            if client := players[seat].client:
                client.move += 1
        while not game.over:
            if on_move:
                on_move(game)
            views = {seat: game.observe(seat) for seat in game.pending}
            answers = {s: await players[s].move(views[s]) for s in views if players[s].is_inline}
            waiting = [seat for seat in views if seat not in answers]
            if before_call and any(players[seat].client for seat in waiting):
                await before_call()
            moves = await all_of([players[seat].move(views[seat]) for seat in waiting])
            for seat, action in (answers | dict(zip(waiting, moves, strict=True))).items():
                game.act(seat, action)
        if on_move:
            on_move(game)

    async def supervise(self, work: Coroutine[Any, Any, None], tick: Callable[[], None]) -> None:
        """Run `work` until it ends or the run is stopped, then let the calls in flight land."""
        ledger = self.ledger
        working = asyncio.create_task(work)
        stopping = asyncio.create_task(ledger.stopped.wait())
        ticking = asyncio.create_task(_repeat(tick))
        try:
            await asyncio.wait([working, stopping, ticking], return_when=asyncio.FIRST_COMPLETED)
            for task in (working, ticking):
                if task.done() and (error := task.exception()):
                    ledger.stop(error)
        finally:
            ledger.stopped.set()
            working.cancel()
            try:
                await ledger.drain(GRACE_SECONDS)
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
        self, loop: AsyncLoop, entrant: Entrant, calls: GameCalls, seat: int, seed: int
    ) -> None:
        self.is_inline = entrant.is_bot or entrant.spec.type == "human"
        self._entrant, self._game, self._seed = entrant, calls.game, seed
        self._ledger = loop.ledger
        self._gate = loop.gates.get(entrant.name)
        self._agent: Any = None
        endpoint = loop.endpoints.get(entrant.name)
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


async def _repeat(tick: Callable[[], None]) -> None:
    while True:
        tick()
        await asyncio.sleep(0.2)
