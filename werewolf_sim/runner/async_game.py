"""Playing one game on the event loop: one with a model, an async agent or a person."""

from collections import Counter
from collections.abc import Awaitable, Callable, Mapping
from typing import Protocol

from werewolf_sim.engine.actions import Action
from werewolf_sim.engine.game import GameState, has_won, moves_of
from werewolf_sim.experiment.schedule import Fixture
from werewolf_sim.runner.coroutines import all_of
from werewolf_sim.runner.job import Job
from werewolf_sim.runner.player import Player


class Conductor(Protocol):
    """It asks the seats of a game with people, in its own time."""

    async def answers(self, game: GameState, players: Mapping[int, Player]) -> dict[int, Action]:
        """One for each pending seat."""

    async def finish(self, game: GameState) -> None: ...


async def play_async(
    job: Job,
    game: GameState,
    fixture: Fixture,
    on_move: Callable[[GameState], None],
    before_call: Callable[[], Awaitable[None]] | None,
    memories: Mapping[str, bytes],
    conductor: Conductor | None,
) -> dict[str, bytes]:
    """Returns the `memories` of the agents that learn, as the game leaves them."""
    learnt, seats, seeds = dict(memories), job.seats(fixture.number), fixture.agent_seeds()
    moves_made = Counter(seat for seat, _ in moves_of(game))  # A fork starts in mid-game.
    players = {
        seat: seats.player(name, seat, seeds[seat - 1], moves_made[seat], learnt.get(name))
        for seat, name in enumerate(fixture.lineup, 1)
    }
    while not game.over:
        on_move(game)
        if before_call and any(players[seat].is_model for seat in game.pending):
            await before_call()
        answers = await (conductor.answers if conductor else _answers)(game, players)
        for seat, action in answers.items():
            game.act(seat, action)
    if conductor:
        await conductor.finish(game)
    on_move(game)
    for seat, name in enumerate(fixture.lineup, 1):
        if job.roster[name].wants_the_result:
            ending = game.observe(seat), has_won(game, seat), learnt.get(name)
            if memory := await players[seat].finish(*ending):
                learnt[name] = memory
    return learnt


async def _answers(game: GameState, players: Mapping[int, Player]) -> dict[int, Action]:
    views = {seat: game.observe(seat) for seat in game.pending}
    answers = {s: await players[s].move(views[s]) for s in views if players[s].is_inline}
    waiting = [seat for seat in views if seat not in answers]
    moves = await all_of([players[seat].move(views[seat]) for seat in waiting])
    return answers | dict(zip(waiting, moves, strict=True))
