"""The moderator's draws as a record states or implies them."""

from collections.abc import Sequence

from werewolf_sim.base.errors import InputError
from werewolf_sim.engine.draws import SPEAKER, Draws, Stage, order_key
from werewolf_sim.records.decisions import Decisions
from werewolf_sim.records.record import Record


class RecordedDraws(Draws):
    """Lets the table's own order of talk and of open votes, and its stated draws, overrule the seed."""

    def __init__(self, record: Record, decisions: Decisions) -> None:
        seats = _implied(record) | record.stated_draws
        super().__init__(record.seed, {key: (seat,) for key, seat in seats.items()})
        self._decisions, self._stated = decisions, record.stated_draws
        self._impossible: str | None = None

    def pick(self, purpose: str, round: int, seats: Sequence[int]) -> int:
        stated = self._stated.get(f"{purpose}/{round}")
        if stated and stated not in seats:
            self._impossible = self._impossible or (
                f"The draw {purpose!r} of round {round} is stated as seat {stated}, but it was "
                f"among seats {', '.join(map(str, sorted(set(seats))))}."
            )
        return super().pick(purpose, round, seats)

    def speakers(self, stage: Stage, order: tuple[int, ...]) -> tuple[int, ...]:
        listed = self._decisions.speakers(stage, order)
        self._decisions.entitled[stage] = order
        cut_short = any(
            e.verb not in ("speak", "pass") for e in self._decisions.talk.get(stage, [])[-1:]
        )
        return self._keep(order_key("talk", stage), _order_with(listed, order, cut_short), order)

    def in_turn(self, question: str, stage: Stage, order: tuple[int, ...]) -> tuple[int, ...]:
        recorded = _order_with(self._decisions.listed_order(question, stage, order), order, False)
        return self._keep(order_key(f"order of {question}", stage), recorded, order)

    def _keep(self, key: str, recorded: tuple[int, ...], usual: tuple[int, ...]) -> tuple[int, ...]:
        if recorded != usual:
            self.overruled[key] = recorded
        return recorded

    def check(self, at_the_end: bool) -> None:
        """Raises InputError if a stated draw could not have come out so, or was never made."""
        if self._impossible:
            raise InputError(self._impossible)
        for key in self._stated if at_the_end else ():
            if key not in self.made:
                purpose, _, round = key.rpartition("/")
                raise InputError(
                    f"No draw {purpose!r} was made in round {round}. Check the decisions that "
                    'should have led to it, or take it out of "stated_draws".'
                )


def _implied(record: Record) -> dict[str, int]:
    """The draws that the decisions imply, such as which wolf was drawn to make the kill."""
    draws: dict[str, int] = {}
    for entry in reversed(record.entries):
        draws |= {f"{purpose}/{entry.round}": value for purpose, value in entry.draws.items()}
        if entry.seat and entry.question == "kill":
            draws[f"killer/{entry.round}"] = entry.seat
        elif (
            entry.seat
            and entry.question == "speak"
            and entry.stage
            and entry.stage[:2] == ("day", 1)
        ):
            draws[f"{SPEAKER}/{entry.stage[2]}/{entry.round}"] = entry.seat
    return draws


def _order_with(listed: list[int], drawn: tuple[int, ...], cut_short: bool) -> tuple[int, ...]:
    """The most natural full order in which `listed` speak as listed."""
    if not listed:
        return drawn
    first = drawn.index(listed[0])
    around = drawn[first:] + drawn[:first]
    # Talk that ends early began with the first one listed: those before him did not stay silent.
    for order in (around if cut_short else drawn, around, around[:1] + around[:0:-1]):
        if [seat for seat in order if seat in listed] == listed:
            return order
    return (*listed, *(seat for seat in around if seat not in listed))
