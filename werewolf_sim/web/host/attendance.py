"""Who is ready, whom each game waits for, and what the researcher does about someone who has left."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

from werewolf_sim.experiment.spec import Hosting
from werewolf_sim.store.reader import Reader
from werewolf_sim.web.host.people import Booking, Person
from werewolf_sim.web.host.table import ABSENT

_SECONDS_TO_COME_BACK = 60


class Attendance:
    """Call `changed` after any change to a person. `tell` takes each line for the researcher."""

    def __init__(self, people: list[Person], hosting: Hosting, tell: Callable[[str], None]) -> None:
        self.people, self._hosting, self._tell = people, hosting, tell
        self.bookings: dict[int, dict[int, Booking]] = {}  # By game and seat.
        for booking in (booking for person in people for booking in person.bookings):
            self.bookings.setdefault(booking.fixture.number, {})[booking.seat] = booking
        self._changed = asyncio.Event()

    def changed(self, person: Person) -> None:
        person.changed()
        self._changed.set()

    def restore(self, run: Reader) -> None:
        rows = {(row.game, row.seat): row for row in run.people()}
        for game, bookings in self.bookings.items():
            for seat, booking in bookings.items():
                row = rows.get((game, seat))
                booking.is_ready = bool(row and row.person == booking.person.pseudonym)
                booking.person.has_agreed |= booking.is_ready
                if run.has_game(game):
                    self.finish(booking, has_answered=bool(row and row.answers))
                    if booking.is_last or not booking.is_debriefed:  # His page may still show it.
                        played = run.transcript(game)
                        booking.events = [e for e in played.events if e.is_seen_by(seat)]
                        booking.sides = played.sides

    def finish(self, booking: Booking, has_answered: bool = False) -> None:
        """A person stays at a finished game until he answers its questions, or their time is up."""
        asks = self._hosting.which_were_models or self._hosting.questions
        booking.is_finished = True
        booking.is_debriefed = (
            has_answered or not booking.is_ready or (booking.is_last and not asks)
        )
        if (seconds := self._hosting.answer_seconds) and not booking.is_debriefed:
            booking.answers_due = time.monotonic() + seconds
            asyncio.get_running_loop().call_later(seconds, self.debrief, booking)
        self.changed(booking.person)

    def debrief(self, booking: Booking) -> None:
        booking.is_debriefed = True
        self.changed(booking.person)

    def release(self, person: Person) -> None:
        """Treat a person as not having joined, and ask him nothing more about finished games."""
        for booking in person.bookings:
            booking.is_debriefed |= booking.is_finished
            booking.is_ready &= booking.is_finished
        self.changed(person)

    def skip(self, person: Person) -> None:
        person.is_skipped = True
        if (asked := person.booking.asked) and not asked.answer.done():
            asked.answer.set_result(ABSENT)
        self.release(person)

    async def gather(self, game: int) -> None:
        """Wait until everyone has said that he is ready, and up to a minute for closed pages."""
        bookings = self.bookings[game].values()

        def wanted() -> list[Booking]:
            return [booking for booking in bookings if not booking.person.is_skipped]

        await self._wait_for(
            lambda: [b for b in wanted() if not b.is_ready], f"Game {game} waits for"
        )
        await self.until(lambda: any(b.person.listeners for b in wanted()))
        with suppress(TimeoutError):
            async with asyncio.timeout(_SECONDS_TO_COME_BACK):
                await self._wait_for(
                    lambda: [b for b in wanted() if not b.person.listeners],
                    f"Game {game} waits up to a minute for the closed page of",
                )
        self._tell(f"Game {game} is under way.")

    async def await_answers(self) -> None:
        bookings = [booking for person in self.people for booking in person.bookings]
        if all(booking.is_finished for booking in bookings):
            await self._wait_for(
                lambda: [booking for booking in bookings if not booking.is_debriefed],
                "All games are finished. Waiting for the answers of",
            )

    async def until(self, holds: Callable[[], bool]) -> None:
        while not holds():
            self._changed.clear()
            await self._changed.wait()

    async def _wait_for(self, missing: Callable[[], list[Booking]], words: str) -> None:
        """Say who is missing, and say it again whenever that changes."""
        told = None
        while names := ", ".join(booking.person.pseudonym for booking in missing()):
            if names != told:
                self._tell(f"{words} {(told := names)}.")
            self._changed.clear()
            await self._changed.wait()
