"""Playing one game between plain agents, in a tight loop."""

from werewolf_sim.base.errors import PluginError
from werewolf_sim.engine.game import GameState, has_won, transcript_of
from werewolf_sim.experiment.roster import Roster
from werewolf_sim.experiment.schedule import Fixture
from werewolf_sim.runner.stalls import Activity, Mover
from werewolf_sim.store.rows import PackedGame, pack_game


def play_plain(game: GameState, fixture: Fixture, roster: Roster, activity: Activity) -> None:
    """Only users' agents are noted in `activity`, since noting costs a bot much of its speed."""
    entrants = dict(enumerate((roster[name] for name in fixture.lineup), 1))
    watched = not all(entrant.is_bot for entrant in entrants.values())
    seat, number, note = 0, fixture.number, activity.note
    try:
        agents = {}
        for seat, seed in enumerate(fixture.agent_seeds(), 1):
            note(number, seat)
            agents[seat] = entrants[seat].new(seed)
        observe, act = game.observe, game.act
        while not game.over:
            for seat in game.pending:
                if watched:
                    note(number, seat)
                act(seat, agents[seat].act(observe(seat)))
        for seat, entrant in entrants.items():
            if entrant.wants_the_result:
                note(number, seat)
                agents[seat].on_game_end(observe(seat), has_won(game, seat))
    except PluginError:
        raise
    except BaseException as error:  # A worker ignores Ctrl-C, so even that would be the agent's.
        raise mover_in(fixture, seat).blamed_for(error, entrants[seat].spec.secrets()) from error
    finally:
        note(number, 0)


def mover_in(fixture: Fixture, seat: int) -> Mover:
    return Mover(fixture.lineup[seat - 1], fixture.number, seat, fixture.roles[seat - 1])


def pack(game: GameState, fixture: Fixture) -> PackedGame:
    return pack_game(
        fixture.number, fixture.deal, fixture.seed, fixture.lineup, transcript_of(game)
    )
