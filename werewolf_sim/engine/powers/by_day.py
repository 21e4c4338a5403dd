"""The powers that are used in the open."""

from werewolf_sim.engine import events
from werewolf_sim.engine.actions import Action, on_each
from werewolf_sim.engine.events import EVERYONE
from werewolf_sim.engine.powers.base import Power
from werewolf_sim.engine.table import Script, Table, Wave

_EXPLODE = (Action("explode"),)
_DISARMING = ("poison", "heartbreak", "explode", "duel")


class Werewolf(Power):
    def instead_of_speaking(self, table: Table) -> tuple[Action, ...]:
        return () if table.settings.explode == "never" else _EXPLODE

    def use(self, table: Table, action: Action) -> tuple[Wave, bool]:
        table.tell(events.Exploded(table.round, EVERYONE, self.seat, None))
        return {self.seat: "explode"}, True


class WhiteWolfKing(Werewolf):
    def instead_of_speaking(self, table: Table) -> tuple[Action, ...]:
        # Names are offered even if he can take nobody: why not may be the night's secret.
        alone = super().instead_of_speaking(table)
        return alone and alone + on_each("explode", table.others(self.seat))

    def use(self, table: Table, action: Action) -> tuple[Wave, bool]:
        pack = [wolf for wolf in table.wolves if wolf not in (table.unannounced or ())]
        if action.target is None or self.seat not in pack or len(pack) == 1:
            return super().use(table, action)
        table.tell(events.Exploded(table.round, EVERYONE, self.seat, action.target))
        return {self.seat: "explode", action.target: "taken"}, True


class Hunter(Power):
    def on_death(self, table: Table, cause: str) -> Script[Wave]:
        options = () if cause in _DISARMING else on_each("shoot", table.alive)
        target = (yield from table.ask(self.seat, "shoot", options)).target
        if target is None:
            return {}
        table.tell(events.Shot(table.round, EVERYONE, self.seat, target))
        return {target: "shot"}


class WolfKing(Werewolf, Hunter):
    pass


class Knight(Power):
    has_dueled = False

    def instead_of_speaking(self, table: Table) -> tuple[Action, ...]:
        ready = table.phase == "day" and not self.has_dueled
        return on_each("duel", table.others(self.seat)) if ready else ()

    def use(self, table: Table, action: Action) -> tuple[Wave, bool]:
        assert action.target is not None
        self.has_dueled = True
        wolf = action.target in table.wolves
        table.tell(events.Dueled(table.round, EVERYONE, self.seat, action.target, wolf))
        return {action.target if wolf else self.seat: "duel"}, wolf


class Idiot(Power):
    def survives_exile(self, table: Table) -> Script[bool]:
        if (yield from table.ask(self.seat, "flip", (Action("flip"),))).action == "pass":
            return False
        table.voteless.add(self.seat)
        table.tell(events.Flipped(table.round, EVERYONE, self.seat))
        return True
