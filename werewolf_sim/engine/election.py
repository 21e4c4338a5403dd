"""The sheriff's election, held before the night's deaths are known."""

from werewolf_sim.engine.actions import Action
from werewolf_sim.engine.ballot import hold_ballot
from werewolf_sim.engine.events import EVERYONE, Elected, ElectionResumed, Seats, Stood, Withdrew
from werewolf_sim.engine.table import Script, Table
from werewolf_sim.engine.talk import give_turns, let_interrupt


def elect_sheriff(table: Table) -> Script[None]:
    table.phase = "election"
    stood = table.candidates = yield from _who_will(table, table.alive, "stand")
    table.tell(Stood(table.round, EVERYONE, stood))
    yield from give_turns(table, stood)
    yield from _offer_withdrawal(table)
    yield from _vote(table, voters=_all_but(table, stood))


def resume_election(table: Table) -> Script[None]:
    """Finish on day 2 an election that an explosion cut short, if the badge takes two (双爆吞警徽)."""
    if not table.candidates or table.settings.explosions_to_lose_badge == 1:
        return
    table.phase = "election"
    table.candidates = table.living(table.candidates)
    if table.candidates:
        table.tell(ElectionResumed(table.round, EVERYONE, table.candidates))
        yield from let_interrupt(table, table.wolves)
        yield from _offer_withdrawal(table)
    yield from _vote(table, voters=_all_but(table, table.candidates))


def _offer_withdrawal(table: Table) -> Script[None]:
    if withdrew := (yield from _who_will(table, table.candidates, "withdraw")):
        table.tell(Withdrew(table.round, EVERYONE, withdrew))
        table.candidates = tuple(seat for seat in table.candidates if seat not in withdrew)


def _vote(table: Table, voters: Seats) -> Script[None]:
    for number in range(1, table.settings.election_ballots + 1):
        if len(table.candidates) < 2:
            break
        if number > 1:
            yield from give_turns(table, table.candidates if number == 2 else voters, number)
            if table.settings.runoff_voters == "all_but_tied":
                voters = _all_but(table, table.candidates)
        table.candidates = (yield from hold_ballot(table, voters, table.candidates, number)).leaders
    table.sheriff = table.candidates[0] if len(table.candidates) == 1 else None
    table.candidates = ()
    table.tell(Elected(table.round, EVERYONE, table.sheriff))


def _all_but(table: Table, seats: Seats) -> Seats:
    return tuple([seat for seat in table.alive if seat not in seats])


def _who_will(table: Table, seats: Seats, verb: str) -> Script[Seats]:
    answers = yield from table.ask_together(seats, verb, (Action(verb),))
    return tuple([seat for seat, answer in answers.items() if answer.action == verb])
