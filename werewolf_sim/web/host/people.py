"""The people of an experiment, and each one's seat in each of his games."""

import asyncio
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from werewolf_sim.base.errors import InputError
from werewolf_sim.engine.actions import Action
from werewolf_sim.engine.events import Event
from werewolf_sim.engine.questions import Question
from werewolf_sim.experiment.plan import Plan
from werewolf_sim.experiment.schedule import Fixture

MOST_GAMES, MOST_PEOPLE = 10_000, 1000


class Asked(NamedTuple):
    """A question that waits for a person. `move` numbers his moves, to detect a repeated answer."""

    move: int
    question: Question
    due: float | None
    answer: asyncio.Future[Action]


@dataclass(eq=False)
class Booking:
    """One person's seat in one game. `events` are those that he has been shown."""

    person: "Person"
    fixture: Fixture
    seat: int
    events: list[Event] = field(default_factory=list)
    sides: tuple[str, ...] = ()  # They are set when the game is over.
    asked: Asked | None = None
    taken: int = 0  # The number of his latest move that arrived in time.
    answers_due: float | None = None
    is_ready: bool = False
    is_finished: bool = False
    is_debriefed: bool = False

    @property
    def is_last(self) -> bool:
        return self is self.person.bookings[-1]


@dataclass(eq=False)
class Person:
    """One participant, with one link. He stays at one table, where each game has a new deal."""

    place: str  # Such as P3. Whoever takes over from him is P3-2.
    agent: str
    table: int
    bookings: list[Booking] = field(default_factory=list)
    successors: int = 0
    has_agreed: bool = False
    is_skipped: bool = False  # Until he says that he is ready, nobody waits for him.
    listeners: set[asyncio.Event] = field(default_factory=set)  # There is one for each open page.

    @property
    def pseudonym(self) -> str:
        return f"{self.place}-{self.successors + 1}" if self.successors else self.place

    @property
    def booking(self) -> Booking:
        """The game that his page shows: the first that he has not left, or else his last."""
        return next(
            (booking for booking in self.bookings if not booking.is_debriefed), self.bookings[-1]
        )

    def changed(self) -> None:
        for listener in self.listeners:
            listener.set()


def people_of(plan: Plan) -> list[Person]:
    """A `human` agent is as many people as it has seats at each table."""
    if plan.games > MOST_GAMES:
        raise InputError(f"People can play up to {MOST_GAMES:,} games in a run. Lower games.")
    people: dict[tuple[int, str, int], Person] = {}
    for fixture in map(plan.schedule.fixture, range(1, plan.games + 1)):
        table, taken = (fixture.number - 1) % len(plan.schedule.slots) + 1, Counter[str]()
        for seat, agent in enumerate(fixture.lineup, 1):
            if plan.roster[agent].is_person:
                taken[agent] += 1
                new = Person(f"P{len(people) + 1}", agent, table)
                person = people.setdefault((table, agent, taken[agent]), new)
                person.bookings.append(Booking(person, fixture, seat))
    if not 0 < len(people) <= MOST_PEOPLE:
        raise InputError(
            f"This experiment seats {len(people):,} people, and a host takes 1 to {MOST_PEOPLE:,}. "
            'A person is an agent with type = "human". Without any, use `werewolf run`.'
        )
    return list(people.values())
