"""Public talk, in which a power may take the place of a speech."""

from werewolf_sim.engine.actions import SPEAK, Action
from werewolf_sim.engine.deaths import settle
from werewolf_sim.engine.events import EVERYONE, Seats, TalkBegan
from werewolf_sim.engine.parts import Talk
from werewolf_sim.engine.speech import say
from werewolf_sim.engine.table import NightFalls, Script, Table, Wave

_ORDERS = (Action("order", direction="up"), Action("order", direction="down"))


class RoundTheTable(Talk):
    """All speak in seat order: from a drawn seat, or as the sheriff directs."""

    name = "seats"
    words = {
        "en": {
            "rule": "Each living player speaks "
            '{{ "once" if rules.discussion_rounds == 1 else rules.discussion_rounds ~ " times" }}, in turn.'
        },
        "zh": {"rule": "存活玩家依次发言，共{{ rules.discussion_rounds }}轮。"},
    }

    def discuss(self, table: Table, night: Wave) -> Script[None]:
        order = yield from self._speaking_order(table, night)
        for turn in range(1, table.settings.discussion_rounds + 1):
            yield from give_turns(table, table.living(order), turn=turn)

    def _speaking_order(self, table: Table, night: Wave) -> Script[Seats]:
        size, sheriff = len(table.roles), table.sheriff
        if sheriff is None:
            first = table.alive.index(table.draws.pick("first_speaker", table.round, table.alive))
            return table.alive[first:] + table.alive[:first]
        step = -1 if (yield from table.ask(sheriff, "order", _ORDERS)).direction == "down" else 1
        beside = next(iter(night)) if len(night) == 1 else sheriff
        return (*sorted(table.others(sheriff), key=lambda s: (s - beside) * step % size), sheriff)


def give_turns(table: Table, speakers: Seats, ballot: int = 1, turn: int = 1) -> Script[None]:
    """Give each of `speakers` who still lives a turn. A day's calls must differ in `turn`."""
    phase = table.phase
    order = table.draws.speakers((table.round, phase, ballot, turn), speakers)
    if order:
        table.tell(TalkBegan(table.round, EVERYONE, phase, ballot, turn, order))
    for seat in order:
        if seat not in table.alive:
            continue
        options = (SPEAK, *table.players[seat].instead_of_speaking(table))
        action = yield from table.ask(seat, "speak", options, ballot, turn)
        if action.action in ("speak", "pass"):
            say(table, seat, action, phase, EVERYONE)
        else:
            yield from _use_power(table, seat, action)
        if table.settings.explode == "any_time":
            yield from _let_wolves_interrupt(table, ballot, turn)


def _let_wolves_interrupt(table: Table, ballot: int, turn: int) -> Script[None]:
    for seat in table.wolves:
        options = table.players[seat].instead_of_speaking(table)
        action = yield from table.ask(seat, "interrupt", options, ballot, turn)
        if action.action != "pass":
            yield from _use_power(table, seat, action)


def _use_power(table: Table, seat: int, action: Action) -> Script[None]:
    wave, ends_the_day = table.players[seat].use(table, action)
    yield from settle(table, wave)
    if ends_the_day:
        raise NightFalls
