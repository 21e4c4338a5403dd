"""Playing one game between plain agents, in a tight loop."""

from werewolf_sim.engine.game import Game, has_won, transcript_of
from werewolf_sim.errors import IllegalActionError, PluginError, RunError
from werewolf_sim.experiment.roster import Roster
from werewolf_sim.experiment.schedule import Fixture
from werewolf_sim.store.rows import PackedGame, pack_game
from werewolf_sim.user_code import explain


class AgentError(RunError):
    """An agent raised, or returned an illegal action."""

    def __init__(self, message: str, game: int) -> None:
        super().__init__(message, game)
        self.game = game

    def __str__(self) -> str:
        return str(self.args[0])


def blame(agent: str, game: int, seat: int, role: str, error: BaseException) -> AgentError:
    if isinstance(error, IllegalActionError):
        deed = f"returned an illegal action. {error}"
    else:
        deed = f"raised {explain(error)}"
    return AgentError(f"Agent {agent!r} in game {game}, seat {seat} ({role}), {deed}", game)


def play_plain(game: Game, fixture: Fixture, roster: Roster) -> None:
    seat = 0
    try:
        agents = {}
        for seat, seed in enumerate(fixture.agent_seeds(), 1):
            agents[seat] = roster[fixture.lineup[seat - 1]].new(seed)
        observe, act = game.observe, game.act
        while not game.over:
            for seat in game.pending:
                act(seat, agents[seat].act(observe(seat)))
        for seat, name in enumerate(fixture.lineup, 1):
            if roster[name].wants_the_result:
                agents[seat].on_game_end(observe(seat), has_won(game, seat))
    except PluginError:
        raise
    except (Exception, SystemExit) as error:
        raise blame_seat(fixture, seat, error) from error


def blame_seat(fixture: Fixture, seat: int, error: BaseException) -> AgentError:
    return blame(fixture.lineup[seat - 1], fixture.number, seat, fixture.roles[seat - 1], error)


def pack(game: Game, fixture: Fixture) -> PackedGame:
    return pack_game(
        fixture.number, fixture.deal, fixture.seed, fixture.lineup, transcript_of(game)
    )
