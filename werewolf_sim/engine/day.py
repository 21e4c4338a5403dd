"""The day: election, dawn, discussion and exile."""

from contextlib import suppress

from werewolf_sim.engine.actions import Action
from werewolf_sim.engine.ballot import hold_ballot
from werewolf_sim.engine.deaths import pass_badge_if_lost, settle
from werewolf_sim.engine.election import elect_sheriff
from werewolf_sim.engine.events import EVERYONE, DayBroke, NobodyExiled, Seats
from werewolf_sim.engine.table import NightFalls, Script, Table, Wave
from werewolf_sim.engine.talk import talk

_ORDERS = (Action("order", direction="up"), Action("order", direction="down"))


def play_day(table: Table, night: Wave) -> Script[None]:
    table.tell(DayBroke(table.round, EVERYONE))
    table.unannounced = night
    with suppress(NightFalls):
        if table.round == 1 and table.settings.sheriff and not table.result_after(night):
            yield from elect_sheriff(table)
        yield from settle(table, {})
        yield from _discuss(table, night)
        yield from _vote_to_exile(table)


def _discuss(table: Table, night: Wave) -> Script[None]:
    if not table.settings.discussion_rounds:
        return
    order = yield from _speaking_order(table, night)
    for turn in range(1, table.settings.discussion_rounds + 1):
        yield from talk(table, _living(table, order), turn=turn)


def _speaking_order(table: Table, night: Wave) -> Script[Seats]:
    size, sheriff = len(table.roles), table.sheriff
    if sheriff is None:
        first = table.alive.index(table.moderator.pick("first_speaker", table.round, table.alive))
        return table.alive[first:] + table.alive[:first]
    step = -1 if (yield from table.ask(sheriff, "order", _ORDERS)).direction == "down" else 1
    beside = next(iter(night)) if len(night) == 1 else sheriff
    return (*sorted(table.others(sheriff), key=lambda s: (s - beside) * step % size), sheriff)


def _vote_to_exile(table: Table) -> Script[None]:
    leaders = yield from hold_ballot(table, table.voters(), table.voters(), 1)
    for ballot in range(2, table.settings.max_ballots + 1):
        if len(leaders) < 2:
            break
        tied = leaders
        everyone_else = tuple(seat for seat in table.alive if seat not in tied)
        yield from talk(table, tied if ballot == 2 else everyone_else, ballot)
        voters = tuple(
            seat for seat in table.voters() if table.settings.tied_players_vote or seat not in tied
        )
        leaders = yield from hold_ballot(table, voters, _living(table, tied), ballot)

    if len(leaders) != 1:
        table.tell(NobodyExiled(table.round, EVERYONE))
    elif (yield from table.powers[leaders[0]].survives_exile(table)):
        yield from pass_badge_if_lost(table)
    else:
        yield from settle(table, {leaders[0]: "exile"})


def _living(table: Table, seats: Seats) -> Seats:
    return tuple([seat for seat in seats if seat in table.alive])
