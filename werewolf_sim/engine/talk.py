"""A round of public talk, in which a power may take the place of a speech."""

from werewolf_sim.engine.actions import PASS, SPEAK, Action
from werewolf_sim.engine.deaths import settle
from werewolf_sim.engine.events import EVERYONE, Seats, TalkBegan
from werewolf_sim.engine.questions import Question
from werewolf_sim.engine.speech import say
from werewolf_sim.engine.table import NightFalls, Script, Table


def talk(table: Table, speakers: Seats, ballot: int = 1, turn: int = 1) -> Script[None]:
    """Give each of `speakers` who still lives a turn."""
    phase = table.phase
    order = table.moderator.speakers((table.round, phase, ballot, turn), speakers)
    if order:
        table.tell(TalkBegan(table.round, EVERYONE, phase, ballot, turn, order))
    for seat in order:
        if seat not in table.alive:
            continue
        options = (SPEAK, *table.powers[seat].instead_of_speaking(table), PASS)
        action = (yield (seat,), Question("speak", phase, options, ballot, turn))[seat]
        if action.action in ("speak", "pass"):
            say(table, seat, action, phase, EVERYONE)
        else:
            yield from _use_power(table, seat, action)
        if table.settings.explode == "any_time":
            yield from _let_wolves_interrupt(table, ballot, turn)


def _let_wolves_interrupt(table: Table, ballot: int, turn: int) -> Script[None]:
    for seat in table.wolves:
        options = (*table.powers[seat].instead_of_speaking(table), PASS)
        action = (yield (seat,), Question("interrupt", table.phase, options, ballot, turn))[seat]
        if action.action != "pass":
            yield from _use_power(table, seat, action)


def _use_power(table: Table, seat: int, action: Action) -> Script[None]:
    wave, ends_the_day = table.powers[seat].use(table, action)
    yield from settle(table, wave)
    if ends_the_day:
        raise NightFalls
