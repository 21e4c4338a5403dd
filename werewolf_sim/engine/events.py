"""Everything that can happen. Stored runs hold these by kind and field name, so neither changes."""

from typing import Any

import msgspec
from msgspec import Struct

from werewolf_sim.engine.actions import Verdict

Seats = tuple[int, ...]
Choices = tuple[tuple[int, int | None], ...]  # (seat, its target or None for a pass)
EVERYONE = None
MODERATOR: Seats = ()


class Event(Struct, frozen=True, gc=False, omit_defaults=True, tag_field="kind"):
    """`audience` is the seats that see it: None for all, empty for the moderator alone."""

    round: int
    audience: Seats | None

    @property
    def kind(self) -> str:
        return str(self.__struct_config__.tag)

    def is_seen_by(self, seat: int) -> bool:
        return self.audience is None or seat in self.audience

    def to_dict(self) -> dict[str, Any]:
        fields = msgspec.json.decode(msgspec.json.encode(msgspec.structs.asdict(self)))
        return {"kind": self.kind, **fields}


class Dealt(Event, frozen=True, tag="dealt"):
    seat: int
    role: str


class PackMet(Event, frozen=True, tag="pack"):
    seats: Seats
    roles: tuple[str, ...]


class NightFell(Event, frozen=True, tag="night"):
    pass


class Linked(Event, frozen=True, tag="link"):
    seat: int
    targets: Seats


class LoversMet(Event, frozen=True, tag="lovers"):
    seats: Seats
    roles: tuple[str, ...]


class Attacked(Event, frozen=True, tag="attack"):
    choices: Choices
    target: int | None


class Peeked(Event, frozen=True, tag="peek"):
    seat: int
    caught: bool
    saw: int | None


class GirlCaught(Event, frozen=True, tag="caught"):
    seat: int


class Guarded(Event, frozen=True, tag="guard"):
    seat: int
    target: int


class Checked(Event, frozen=True, tag="check"):
    seat: int
    target: int
    verdict: str


class WitchTold(Event, frozen=True, tag="witch_told"):
    seat: int
    target: int | None


class Saved(Event, frozen=True, tag="save"):
    seat: int
    target: int


class Poisoned(Event, frozen=True, tag="poison"):
    seat: int
    target: int


class DayBroke(Event, frozen=True, tag="day"):
    pass


class Stood(Event, frozen=True, tag="stand"):
    seats: Seats


class Withdrew(Event, frozen=True, tag="withdraw"):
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
    seat: int
    role: str


class Shot(Event, frozen=True, tag="shot"):
    seat: int
    target: int


class BadgePassed(Event, frozen=True, tag="badge"):
    seat: int
    target: int | None


class TalkBegan(Event, frozen=True, tag="talk"):
    phase: str
    ballot: int
    turn: int
    seats: Seats


class Speech(Event, frozen=True, tag="speech"):
    """One turn to speak. `phase` is "night", "election", "day" or "last_words"."""

    seat: int
    phase: str
    text: str = ""
    claim: str | None = None
    checks: tuple[Verdict, ...] = ()
    reads: tuple[Verdict, ...] = ()
    call: int | None = None
    cut: bool = False

    @property
    def silent(self) -> bool:
        return not (self.text or self.claim or self.checks or self.reads or self.call)


class Ballot(Event, frozen=True, tag="ballot"):
    """A ballot, shown once all have voted. `leaders` got the most: several on a tie."""

    phase: str
    ballot: int
    candidates: Seats
    votes: Choices
    sheriff: int | None
    leaders: Seats


class NobodyExiled(Event, frozen=True, tag="no_exile"):
    pass


class Flipped(Event, frozen=True, tag="flip"):
    seat: int


class Exploded(Event, frozen=True, tag="explode"):
    seat: int
    target: int | None


class Dueled(Event, frozen=True, tag="duel"):
    seat: int
    target: int
    wolf: bool


class GameOver(Event, frozen=True, tag="game_over"):
    winner: str
    reason: str
    roles: tuple[str, ...]
