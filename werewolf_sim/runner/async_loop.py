"""Games on the event loop: those with a model, an async agent or a person."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from contextlib import nullcontext
from typing import Any, Protocol

from werewolf_sim.engine.actions import Action
from werewolf_sim.engine.game import Game, has_won, moves_of
from werewolf_sim.errors import RunError
from werewolf_sim.experiment.roster import Roster, server_limits
from werewolf_sim.experiment.schedule import Fixture
from werewolf_sim.llm.addresses import server_of
from werewolf_sim.llm.client import GameCalls, SeatClient
from werewolf_sim.llm.endpoint import Endpoint
from werewolf_sim.llm.gate import Gate
from werewolf_sim.llm.ledger import Ledger
from werewolf_sim.runner.coroutines import all_of
from werewolf_sim.runner.player import Player
from werewolf_sim.runner.watchdog import Watchdog
from werewolf_sim.store.writer import Writer

# How long a stopping run waits for replies that are already being paid for.
GRACE_SECONDS = 30


class Conductor(Protocol):
    """It asks the seats of a game with people, in its own time."""

    async def answers(self, game: Game, players: Mapping[int, Player]) -> dict[int, Action]:
        """One for each pending seat."""

    async def finish(self, game: Game) -> None: ...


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
        self._watchdog: Watchdog = beside._watchdog if beside else Watchdog(self.ledger)
        self._guards = not beside and any(e.is_users_own for e in (everyone or roster).values())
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

    def player(
        self, name: str, calls: GameCalls, seat: int, seed: int, memory: bytes | None = None
    ) -> Player:
        client = SeatClient(self.endpoints[name], calls, seat) if name in self.endpoints else None
        gate = self.gates.get(name)
        return Player(self.roster[name], calls, seed, client, gate, memory, self._watchdog)

    async def play(
        self,
        game: Game,
        fixture: Fixture,
        on_move: Callable[[Game], None] | None = None,
        before_call: Callable[[], Awaitable[None]] | None = None,
        memories: Mapping[str, bytes] | None = None,
        conductor: Conductor | None = None,
    ) -> dict[str, bytes]:
        """Returns the `memories` of the agents that learn, as the game leaves them."""
        learnt = dict(memories or {})
        calls, seeds = GameCalls(fixture.number, self.ledger), fixture.agent_seeds()
        players = {
            seat: self.player(name, calls, seat, seeds[seat - 1], learnt.get(name))
            for seat, name in enumerate(fixture.lineup, 1)
        }
        for seat, _ in moves_of(game):  # A fork starts in mid-game.
            if client := players[seat].client:
                client.move += 1
        while not game.over:
            if on_move:
                on_move(game)
            if before_call and any(players[seat].client for seat in game.pending):
                await before_call()
            answers = await (conductor.answers if conductor else _answers)(game, players)
            for seat, action in answers.items():
                game.act(seat, action)
        if conductor:
            await conductor.finish(game)
        if on_move:
            on_move(game)
        for seat, name in enumerate(fixture.lineup, 1):
            if self.roster[name].wants_the_result:
                ending = game.observe(seat), has_won(game, seat), learnt.get(name)
                if memory := await players[seat].finish(*ending):
                    learnt[name] = memory
        return learnt

    async def supervise(self, work: Coroutine[Any, Any, None], tick: Callable[[], None]) -> None:
        """Run `work` until it ends or the run is stopped, then let the calls in flight land."""
        with self._watchdog.guarding() if self._guards else nullcontext():
            await self._supervise(work, tick)

    async def _supervise(self, work: Coroutine[Any, Any, None], tick: Callable[[], None]) -> None:
        ledger = self.ledger
        working = asyncio.create_task(work)
        stopping = asyncio.create_task(ledger.stopped.wait())
        ticking = asyncio.create_task(_repeat(tick, self._watchdog.tick))
        try:
            await asyncio.wait([working, stopping, ticking], return_when=asyncio.FIRST_COMPLETED)
            for task in (working, ticking):
                if task.cancelled():
                    ledger.stop(RunError("An agent cancelled one of the run's own asyncio tasks."))
                elif task.done() and (error := task.exception()):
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


async def _answers(game: Game, players: Mapping[int, Player]) -> dict[int, Action]:
    views = {seat: game.observe(seat) for seat in game.pending}
    answers = {s: await players[s].move(views[s]) for s in views if players[s].is_inline}
    waiting = [seat for seat in views if seat not in answers]
    moves = await all_of([players[seat].move(views[seat]) for seat in waiting])
    return answers | dict(zip(waiting, moves, strict=True))


async def _repeat(*ticks: Callable[[], None]) -> None:
    while True:
        for tick in ticks:
            tick()
        await asyncio.sleep(0.2)
