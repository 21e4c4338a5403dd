"""The moderator's script for a whole game."""

from werewolf_sim.engine.day import play_day, play_day_zero
from werewolf_sim.engine.events import EVERYONE, Dealt, GameOver, Introduced, PackMet
from werewolf_sim.engine.night import play_night, play_night_zero
from werewolf_sim.engine.table import Script, Table, Won
from werewolf_sim.engine.winning import Result


def play_game(table: Table, introduced: Introduced | None) -> Script[str]:
    """Returns the winner."""
    if introduced:
        table.tell(introduced)
    for seat, role in enumerate(table.roles, 1):
        table.tell(Dealt(0, (seat,), seat, role))
    table.tell(PackMet(0, table.wolves, table.wolves, table.roles_of(table.wolves)))

    result = Result("draw", "max_rounds")
    try:
        if table.settings.opening == "day_zero":
            yield from play_night_zero(table)
            yield from play_day_zero(table)
        while table.round < table.settings.max_rounds:
            table.round += 1
            night = yield from play_night(table)
            yield from play_day(table, night)
    except Won as won:
        result = won.result
    table.tell(GameOver(table.round, EVERYONE, result.winner, result.reason, table.roles))
    return result.winner
