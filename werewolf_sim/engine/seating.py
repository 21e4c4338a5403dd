"""Orders round the table."""

from werewolf_sim.engine.events import Seats


def rotated(seats: Seats, after: int) -> Seats:
    """`seats`, which rise, starting from the first one above `after` and wrapping round."""
    return tuple(sorted(seats, key=lambda seat: seat <= after))


class Rotation:
    """An order whose starting seat moves up by one eligible seat each round."""

    def __init__(self) -> None:
        self._round: int | None = None
        self._first = 0

    def order(self, round: int, seats: Seats) -> Seats:
        if round == self._round or not seats:
            return rotated(seats, after=self._first - 1)
        order = rotated(seats, after=self._first)
        self._round, self._first = round, order[0]
        return order
