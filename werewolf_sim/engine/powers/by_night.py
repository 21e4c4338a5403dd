"""The roles that wake at night."""

from itertools import combinations

from werewolf_sim.engine import events
from werewolf_sim.engine.actions import Action, on_each
from werewolf_sim.engine.powers.base import Power
from werewolf_sim.engine.table import Night, Script, Table


class Cupid(Power):
    def at_night(self, table: Table, night: Night) -> Script[None]:
        if table.round > 1:
            return
        pairs = tuple(Action("link", targets=pair) for pair in combinations(table.alive, 2))
        if lovers := (yield from table.ask(self.seat, "link", pairs)).targets:
            table.lovers = lovers
            table.tell(events.Linked(table.round, (self.seat,), self.seat, lovers))
            table.tell(events.LoversMet(table.round, lovers, lovers, table.roles_of(lovers)))


class LittleGirl(Power):
    seen: tuple[int, ...] = ()

    def at_night(self, table: Table, night: Night) -> Script[None]:
        # She is asked even with no wolf left to see: not asking would tell her so.
        if (yield from table.ask(self.seat, "peek", (Action("peek"),))).action == "pass":
            return
        caught = table.moderator.happens("caught", table.round, table.settings.peek_risk)
        unseen = [wolf for wolf in table.wolves if wolf not in self.seen]
        saw = None
        if unseen and not caught:
            saw = table.moderator.pick("saw", table.round, unseen)
            self.seen += (saw,)
        table.tell(events.Peeked(table.round, (self.seat,), self.seat, caught, saw))
        if caught:
            night.attacked = None
            night.doomed[self.seat] = "caught"
            table.tell(events.GirlCaught(table.round, table.wolves, self.seat))


class Guard(Power):
    last_guarded: int | None = None

    def at_night(self, table: Table, night: Night) -> Script[None]:
        options = on_each("guard", table.others(self.last_guarded))
        target = (yield from table.ask(self.seat, "guard", options)).target
        night.guarded = self.last_guarded = target
        if target is not None:
            table.tell(events.Guarded(table.round, (self.seat,), self.seat, target))


class Seer(Power):
    def at_night(self, table: Table, night: Night) -> Script[None]:
        options = on_each("check", table.others(self.seat))
        target = (yield from table.ask(self.seat, "check", options)).target
        if target is not None:
            verdict = "wolf" if target in table.wolves else "good"
            table.tell(events.Checked(table.round, (self.seat,), self.seat, target, verdict))


class Witch(Power):
    has_antidote = True
    has_poison = True

    def at_night(self, table: Table, night: Night) -> Script[None]:
        if self.has_antidote or table.settings.witch_told == "always":
            table.tell(events.WitchTold(table.round, (self.seat,), self.seat, night.attacked))
        options: tuple[Action, ...] = ()
        if night.attacked is not None and self._may_save(table, night.attacked):
            options += on_each("save", (night.attacked,))
        if self.has_poison:
            options += on_each("poison", table.others(self.seat))

        action = yield from table.ask(self.seat, "potion", options)
        if action.target is None:
            return
        if action.action == "save":
            self.has_antidote = False
            night.saved = True
            table.tell(events.Saved(table.round, (self.seat,), self.seat, action.target))
        else:
            self.has_poison = False
            night.doomed[action.target] = "poison"
            table.tell(events.Poisoned(table.round, (self.seat,), self.seat, action.target))

    def _may_save(self, table: Table, attacked: int) -> bool:
        rule = table.settings.witch_self_save
        may_save_herself = rule == "always" or (rule == "first_night" and table.round == 1)
        return self.has_antidote and (attacked != self.seat or may_save_herself)
