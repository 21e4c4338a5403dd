"""The day: election, dawn, discussion and exile."""

from contextlib import suppress

from werewolf_sim.engine.ballot import hold_ballot
from werewolf_sim.engine.deaths import pass_badge_if_lost, settle
from werewolf_sim.engine.election import elect_sheriff
from werewolf_sim.engine.events import EVERYONE, DayBroke, NobodyExiled
from werewolf_sim.engine.table import NightFalls, Script, Table, Wave
from werewolf_sim.engine.talk import give_turns


def play_day(table: Table, night: Wave) -> Script[None]:
    table.tell(DayBroke(table.round, EVERYONE))
    table.unannounced = night
    with suppress(NightFalls):
        if table.round == 1 and table.settings.sheriff and not table.result_after(night):
            yield from elect_sheriff(table)
        yield from settle(table, {})
        if table.settings.discussion_rounds:
            yield from table.talk.discuss(table, night)
        yield from _vote_to_exile(table)


def _vote_to_exile(table: Table) -> Script[None]:
    leaders = yield from hold_ballot(table, table.voters(), table.voters(), 1)
    for ballot in range(2, table.settings.max_ballots + 1):
        if len(leaders) < 2:
            break
        tied = leaders
        everyone_else = tuple(seat for seat in table.alive if seat not in tied)
        yield from give_turns(table, tied if ballot == 2 else everyone_else, ballot)
        voters = tuple(
            seat for seat in table.voters() if table.settings.tied_players_vote or seat not in tied
        )
        leaders = yield from hold_ballot(table, voters, table.living(tied), ballot)

    if len(leaders) != 1:
        table.tell(NobodyExiled(table.round, EVERYONE))
    elif (yield from table.players[leaders[0]].survives_exile(table)):
        yield from pass_badge_if_lost(table)
    else:
        yield from settle(table, {leaders[0]: "exile"})
