"""One sealed ballot, for sheriff or for exile."""

from werewolf_sim.engine.actions import on_each
from werewolf_sim.engine.events import EVERYONE, Ballot, Choices, Seats
from werewolf_sim.engine.table import Script, Table

SHERIFFS_WEIGHT = 1.5


def hold_ballot(table: Table, voters: Seats, candidates: Seats, number: int) -> Script[Seats]:
    """Returns who got the most votes: nobody if none was cast, several on a tie."""
    answers = yield from table.ask_together(voters, "vote", on_each("vote", candidates), number)
    votes = tuple([(seat, answer.target) for seat, answer in answers.items()])
    counts = count_votes(votes, table.sheriff)
    most = max(counts.values(), default=0)
    leaders = tuple(sorted([seat for seat, count in counts.items() if count == most]))
    table.tell(
        Ballot(
            table.round, EVERYONE, table.phase, number, candidates, votes, table.sheriff, leaders
        )
    )
    return leaders


def count_votes(votes: Choices, sheriff: int | None) -> dict[int, float]:
    counts: dict[int, float] = {}
    for seat, target in votes:
        if target is not None:
            counts[target] = counts.get(target, 0) + (SHERIFFS_WEIGHT if seat == sheriff else 1)
    return counts
