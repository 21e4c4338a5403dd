"""The moments at which a role can act. The flow calls these and names no role."""

from werewolf_sim.engine.actions import Action
from werewolf_sim.engine.table import Night, Script, Table, Wave


class Power:
    """A villager's power: none. There is one instance a seat, and it holds the power's state."""

    def __init__(self, seat: int) -> None:
        self.seat = seat

    def at_night(self, table: Table, night: Night) -> Script[None]:
        """Called while he lives, if his role is in the waking order."""
        yield from ()

    def instead_of_speaking(self, table: Table) -> tuple[Action, ...]:
        """What he may do in place of a speech in the election or the day."""
        return ()

    def use(self, table: Table, action: Action) -> tuple[Wave, bool]:
        """Do one of those actions. Returns who dies of it, and whether the day ends."""
        raise NotImplementedError

    def survives_exile(self, table: Table) -> Script[bool]:
        yield from ()
        return False

    def on_death(self, table: Table, cause: str) -> Script[Wave]:
        """Called if the game goes on after his death. Returns whom he kills."""
        yield from ()
        return {}
