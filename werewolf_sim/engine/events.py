"""What can happen in the flow itself. Each role and protocol brings its own events.

Stored runs hold these by kind and field name, so neither changes.
"""

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any, ClassVar

import msgspec
from msgspec import Struct

from werewolf_sim.base.plain import plain
from werewolf_sim.engine.actions import Verdict

if TYPE_CHECKING:
    from werewolf_sim.engine.boards import Board

Seats = tuple[int, ...]
Choices = tuple[tuple[int, int | None], ...]  # Each seat with its target, or None for a pass.
Revelations = Mapping[int, Collection[str]]
EVERYONE = None
MODERATOR: Seats = ()


class Event(Struct, frozen=True, gc=False, cache_hash=True, omit_defaults=True, tag_field="kind"):
    """Something that happened.

    `audience` is the seats that see it: None for all, and empty for the moderator alone.
    """

    round: int
    audience: Seats | None
    _optional: ClassVar[tuple[str, ...]] = ()  # `to_dict` leaves these fields out while empty.

    @property
    def kind(self) -> str:
        return str(self.__struct_config__.tag)

    def is_seen_by(self, seat: int) -> bool:
        return self.audience is None or seat in self.audience

    def reveals(self, board: "Board") -> Revelations:
        """For each seat that it proves something of, what that seat may be: roles, "wolf" or "good".

        By default an event with a `target` and a `verdict` reveals the one to be the other.
        """
        target, verdict = getattr(self, "target", None), getattr(self, "verdict", None)
        return {target: [verdict]} if target and verdict else {}

    def new_side(self, board: "Board") -> str | None:
        """The side that a secret event's audience is on from now, if it changes that."""
        return None

    def phrase(self) -> str | None:
        """Its key among the phrases for events, where that is not simply its kind."""
        return None

    def to_dict(self) -> dict[str, Any]:
        fields = plain(msgspec.structs.asdict(self))
        for name in self._optional:
            if not fields[name]:
                del fields[name]
        return {"kind": self.kind, **fields}


class Dealt(Event, frozen=True, tag="dealt"):
    seat: int
    role: str

    def reveals(self, board: "Board") -> Revelations:
        return {self.seat: [self.role]}


class PackMet(Event, frozen=True, tag="pack"):
    seats: Seats
    roles: tuple[str, ...]

    def reveals(self, board: "Board") -> Revelations:
        return {seat: [role] for seat, role in zip(self.seats, self.roles, strict=True)}


class Introduced(Event, frozen=True, tag="names"):
    """The names that the players go by and who each is said to be, in seat order. Either may be empty."""

    names: tuple[str, ...]
    personas: tuple[str, ...] = ()
    _optional: ClassVar = ("personas",)


class NightFell(Event, frozen=True, tag="night"):
    pass


class Attacked(Event, frozen=True, tag="attack"):
    choices: Choices
    target: int | None


class DayBroke(Event, frozen=True, tag="day"):
    pass


class Stood(Event, frozen=True, tag="stand"):
    seats: Seats


class Withdrew(Event, frozen=True, tag="withdraw"):
    seats: Seats


class ElectionResumed(Event, frozen=True, tag="election_resumed"):
    seats: Seats


class Elected(Event, frozen=True, tag="sheriff"):
    seat: int | None


class Dawn(Event, frozen=True, tag="dawn"):
    """The night's dead, in seat order and without causes."""

    seats: Seats


class Died(Event, frozen=True, tag="death"):
    """Public by day. The cause of a night's death is the moderator's secret."""

    seat: int
    cause: str


class Revealed(Event, frozen=True, tag="reveal"):
    """Where only the side is shown, `role` is "wolf" or "good"."""

    seat: int
    role: str

    def phrase(self) -> str | None:
        return "reveal_side" if self.role in ("wolf", "good") else None

    def reveals(self, board: "Board") -> Revelations:
        return {self.seat: [self.role]}


class BadgePassed(Event, frozen=True, tag="badge"):
    seat: int
    target: int | None


class TalkBegan(Event, frozen=True, tag="talk"):
    phase: str
    ballot: int
    turn: int
    seats: Seats

    def phrase(self) -> str | None:
        return "talk_tie" if self.ballot > 1 else "talk_again" if self.turn > 1 else None


class Speech(Event, frozen=True, tag="speech", cache_hash=True):
    """One turn to speak. `phase` is "night", "election", "day" or "last_words"."""

    seat: int
    phase: str
    text: str = ""
    claim: str | None = None
    checks: tuple[Verdict, ...] = ()
    reads: tuple[Verdict, ...] = ()
    call: int | None = None
    cut: bool = False
    saved: int | None = None
    badge_plan: Seats = ()
    _optional: ClassVar = ("saved", "badge_plan")

    @property
    def silent(self) -> bool:
        return not (self.text or self.has_statements)

    @property
    def has_statements(self) -> bool:
        return bool(
            self.claim or self.checks or self.reads or self.call or self.saved or self.badge_plan
        )


class Silenced(Event, frozen=True, tag="silenced"):
    target: int


class Voted(Event, frozen=True, tag="vote"):
    """One vote, where it is told by itself. At night it is a wolf's vote for a victim."""

    seat: int
    phase: str
    target: int | None


class TargetDrawn(Event, frozen=True, tag="target_drawn"):
    """A seat passed where it had to choose, so the moderator chose for it."""

    seat: int
    target: int


class TieDrawn(Event, frozen=True, tag="tie_drawn"):
    seats: Seats
    target: int


class ConcessionProposed(Event, frozen=True, tag="concede"):
    seat: int


class ConcessionFailed(Event, frozen=True, tag="no_concession"):
    pass


class Ballot(Event, frozen=True, tag="ballot"):
    """A ballot, shown once all have voted. `leaders` got the most: several on a tie.

    `counts` is each seat's votes as announced. It is left empty where `plain_counts` gives them.
    """

    phase: str
    ballot: int
    candidates: Seats
    votes: Choices
    sheriff: int | None
    leaders: Seats
    counts: tuple[tuple[int, float], ...] = ()
    _optional: ClassVar = ("counts",)

    @property
    def totals(self) -> dict[int, float]:
        return dict(self.counts) or plain_counts(self.votes, self.sheriff)

    def voters_by_target(self) -> list[tuple[int | None, list[int]]]:
        """Who voted for whom: the most votes first, and the abstentions last."""
        totals = self.totals
        groups: dict[int | None, list[int]] = {seat: [] for seat in totals}
        for seat, target in self.votes:
            groups.setdefault(target, []).append(seat)
        return sorted(groups.items(), key=lambda g: (not g[0], -totals.get(g[0] or 0, 0), g[0]))

    def phrase(self) -> str | None:
        return "ballot_election" if self.phase == "election" else None


def plain_counts(votes: Choices, sheriff: int | None) -> dict[int, float]:
    """One for each vote and 1.5 for the sheriff's. Stored ballots rely on it, so it never changes."""
    counts: dict[int, float] = {}
    for seat, target in votes:
        if target is not None:
            counts[target] = counts.get(target, 0) + (1.5 if seat == sheriff else 1)
    return counts


class NobodyExiled(Event, frozen=True, tag="no_exile"):
    pass


class GameOver(Event, frozen=True, tag="game_over"):
    winner: str
    reason: str
    roles: tuple[str, ...]

    def reveals(self, board: "Board") -> Revelations:
        return {seat: [role] for seat, role in enumerate(self.roles, 1)}


FLOW_EVENTS: tuple[type[Event], ...] = (
    *(Dealt, PackMet, NightFell, Attacked, DayBroke, Stood, Withdrew, Elected, Dawn, Died),
    *(Revealed, BadgePassed, TalkBegan, Speech, Ballot, NobodyExiled, GameOver, Introduced),
    *(ElectionResumed, Silenced, Voted, TargetDrawn, TieDrawn),
    *(ConcessionProposed, ConcessionFailed),
)
