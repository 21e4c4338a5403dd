"""One ballot, for sheriff or for exile."""

from msgspec import structs

from werewolf_sim.engine.events import EVERYONE, MODERATOR, Ballot, Seats, plain_counts
from werewolf_sim.engine.table import Script, Table

SHERIFFS_WEIGHT = 1.5


def hold_ballot(table: Table, voters: Seats, candidates: Seats, number: int) -> Script[Ballot]:
    """Returns the ballot, whose audience is everyone unless it is secret."""
    votes = yield from table.voting.collect(table, voters, candidates, number)
    counts: dict[int, float] = {}
    for seat, target in votes:
        if target is not None:
            weight = SHERIFFS_WEIGHT if seat == table.sheriff else 1
            counts[target] = counts.get(target, 0) + weight
    for role in table.players.values():
        for seat, extra in role.extra_votes(table).items():
            if seat in candidates:
                counts[seat] = counts.get(seat, 0) + extra
    leaders = table.voting.leaders(table, counts)
    unusual = () if counts == plain_counts(votes, table.sheriff) else tuple(counts.items())
    stage = (table.round, EVERYONE, table.phase, number)
    ballot = Ballot(*stage, candidates, votes, table.sheriff, leaders, unusual)
    told = len(table.events)
    table.voting.announce(table, ballot)
    if not any(isinstance(event, Ballot) for event in table.events[told:]):
        # The players may not see a secret ballot, but the researcher's tables need it.
        ballot = structs.replace(ballot, audience=MODERATOR)
        table.tell(ballot)
    return ballot
