"""The ways to hold a ballot."""

from werewolf_sim.engine.events import Ballot, Choices, Voted
from werewolf_sim.engine.seating import Rotation
from werewolf_sim.plugins import EVERYONE, Script, Seats, Table, Voting


class ShownBallots(Voting):
    name = "shown"
    words = {
        "en": {"rule": "All vote at once, and then the votes are shown."},
        "zh": {"rule": "所有人同时投票，投完后公布票型。"},
    }


class HiddenBallots(Voting):
    name = "hidden"
    words = {
        "en": {"rule": "All vote at once. The votes and their counts are never shown."},
        "zh": {"rule": "所有人同时投票，票型和票数都不公布。"},
    }

    def announce(self, table: Table, ballot: Ballot) -> None:
        """Each voter is reminded of his own vote, so that his observation holds it."""
        for seat, target in ballot.votes:
            table.tell(Voted(table.round, (seat,), seat, table.phase, target))


class BallotsInTurn(Voting):
    name = "in_turn"
    words = {
        "en": {
            "rule": "Players vote one by one up the seats, in sight of all. The lowest seat starts "
            "on the first day, and the next one up on each later day."
        },
        "zh": {
            "rule": "玩家按号码从小到大依次公开投票。第一天从最小的号码开始，此后每天由下一名玩家开始。"
        },
    }

    def __init__(self) -> None:
        self._rotation = Rotation()

    def collect(
        self, table: Table, voters: Seats, candidates: Seats, ballot: int
    ) -> Script[Choices]:
        votes: Choices = ()
        stage = (table.round, table.phase, ballot, 1)
        for voter in table.draws.in_turn("vote", stage, self._rotation.order(table.round, voters)):
            for seat, target in (yield from super().collect(table, (voter,), candidates, ballot)):
                table.tell(Voted(table.round, EVERYONE, seat, table.phase, target))
                votes += ((seat, target),)
        return votes
