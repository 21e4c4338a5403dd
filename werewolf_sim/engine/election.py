"""The sheriff's election, held before the first night's deaths are known."""

from werewolf_sim.engine.actions import Action
from werewolf_sim.engine.ballot import hold_ballot
from werewolf_sim.engine.events import EVERYONE, Elected, Seats, Stood, Withdrew
from werewolf_sim.engine.table import Script, Table
from werewolf_sim.engine.talk import give_turns


def elect_sheriff(table: Table) -> Script[None]:
    table.phase = "election"
    stood = yield from _who_will(table, table.alive, "stand")
    table.tell(Stood(table.round, EVERYONE, stood))
    yield from give_turns(table, stood)
    withdrew = yield from _who_will(table, stood, "withdraw")
    if withdrew:
        table.tell(Withdrew(table.round, EVERYONE, withdrew))

    candidates = tuple(seat for seat in stood if seat not in withdrew)
    voters = tuple(seat for seat in table.alive if seat not in stood)
    if len(candidates) > 1:
        candidates = yield from hold_ballot(table, voters, candidates, 1)
    if len(candidates) > 1:
        yield from give_turns(table, candidates, ballot=2)
        candidates = yield from hold_ballot(table, voters, candidates, 2)
    table.sheriff = candidates[0] if len(candidates) == 1 else None
    table.tell(Elected(table.round, EVERYONE, table.sheriff))


def _who_will(table: Table, seats: Seats, verb: str) -> Script[Seats]:
    answers = yield from table.ask_together(seats, verb, (Action(verb),))
    return tuple([seat for seat, answer in answers.items() if answer.action == verb])
