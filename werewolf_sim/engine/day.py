"""The day: election, dawn, discussion and exile."""

from contextlib import suppress

from werewolf_sim.engine.ballot import hold_ballot
from werewolf_sim.engine.deaths import pass_badge_if_lost, settle
from werewolf_sim.engine.election import elect_sheriff, resume_election
from werewolf_sim.engine.events import (
    EVERYONE,
    Ballot,
    DayBroke,
    NobodyExiled,
    TieDrawn,
    plain_counts,
)
from werewolf_sim.engine.table import NightFalls, Script, Table, Wave
from werewolf_sim.engine.talk import give_turns, let_the_silenced_act


def play_day(table: Table, night: Wave) -> Script[None]:
    table.tell(DayBroke(table.round, EVERYONE))
    table.unannounced = night
    with suppress(NightFalls):
        if table.settings.sheriff and table.round <= 2 and not table.result_after(night):
            yield from (elect_sheriff if table.round == 1 else resume_election)(table)
        yield from settle(table, {})
        yield from _discuss(table, night)
        yield from _vote_to_exile(table)


def play_day_zero(table: Table) -> Script[None]:
    table.phase = "day"
    table.tell(DayBroke(table.round, EVERYONE))
    with suppress(NightFalls):
        yield from _discuss(table, {})


def _discuss(table: Table, night: Wave) -> Script[None]:
    if table.settings.discussion_rounds:
        yield from table.talk.discuss(table, night)
        yield from let_the_silenced_act(table)


def _vote_to_exile(table: Table) -> Script[None]:
    ballot = yield from hold_ballot(table, table.voters(), table.voters(), 1)
    for number in range(2, table.settings.max_ballots + 1):
        needs = table.settings.exile_needs
        nobody_wins = needs == "more_than_nobody" and not has_enough(
            ballot, needs, len(table.alive)
        )
        if len(tied := ballot.leaders) < 2 or nobody_wins:
            break
        everyone_else = tuple(seat for seat in table.alive if seat not in tied)
        yield from give_turns(table, tied if number == 2 else everyone_else, number)
        voters = tuple(
            seat for seat in table.voters() if table.settings.tied_players_vote or seat not in tied
        )
        ballot = yield from hold_ballot(table, voters, table.living(tied), number)

    exiled = _voted_out(table, ballot)
    if exiled is None:
        table.tell(NobodyExiled(table.round, EVERYONE))
    elif (yield from table.players[exiled].survives_exile(table)):
        yield from pass_badge_if_lost(table)
    else:
        table.exiled[table.round] = exiled
        yield from settle(table, {exiled: "exile"})


def has_enough(ballot: Ballot, exile_needs: str, living: int) -> bool:
    """Whether a ballot's leaders have the votes that an exile takes."""
    if exile_needs == "plurality":
        return True
    most = max((ballot.totals.get(seat, 0) for seat in ballot.leaders), default=0)
    if exile_needs == "more_than_nobody":
        passes = tuple((seat, 0) for seat, target in ballot.votes if target is None)
        return most > plain_counts(passes, ballot.sheriff).get(0, 0)
    return 2 * most > living


def _voted_out(table: Table, ballot: Ballot) -> int | None:
    needs, leaders = table.settings.exile_needs, ballot.leaders
    if not has_enough(ballot, needs, len(table.alive)):
        return None
    if not leaders and table.settings.vote_tie == "always_draw":
        leaders = ballot.candidates
    if len(leaders) > 1 and table.settings.vote_tie != "none":
        drawn = table.draws.pick("exile", table.round, leaders)
        table.tell(TieDrawn(table.round, ballot.audience, leaders, drawn))
        return drawn
    return leaders[0] if len(leaders) == 1 else None
