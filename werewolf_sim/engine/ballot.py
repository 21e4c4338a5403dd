"""One ballot, for sheriff or for exile."""

from msgspec import structs

from werewolf_sim.engine.events import EVERYONE, MODERATOR, Ballot, Seats, plain_counts
from werewolf_sim.engine.table import Script, Table


def hold_ballot(table: Table, voters: Seats, candidates: Seats, number: int) -> Script[Ballot]:
    """Returns the ballot, whose audience is everyone unless it is secret."""
    votes = yield from table.voting.collect(table, voters, candidates, number)
    plain = plain_counts(votes, table.sheriff)
    counts = plain.copy()
    for role in table.with_hook["extra_votes"]:
        for seat, extra in role.extra_votes(table).items():
            if seat in candidates:
                counts[seat] = counts.get(seat, 0) + extra
    leaders = table.voting.leaders(table, counts)
    unusual = () if counts == plain else tuple(counts.items())
    stage = (table.round, EVERYONE, table.phase, number)
    ballot = Ballot(*stage, candidates, votes, table.sheriff, leaders, unusual)
    told = len(table.events)
    table.voting.announce(table, ballot)
    if not any(isinstance(event, Ballot) for event in table.events[told:]):
        # The players may not see a secret ballot, but the researcher's tables need it.
        ballot = structs.replace(ballot, audience=MODERATOR)
        table.tell(ballot)
    return ballot
