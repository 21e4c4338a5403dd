"""Public talk, in which a power may take the place of a speech."""

from werewolf_sim.engine.actions import SPEAK, Action
from werewolf_sim.engine.deaths import settle
from werewolf_sim.engine.events import EVERYONE, Seats, TalkBegan
from werewolf_sim.engine.pack import concession_open_to, propose_to_concede
from werewolf_sim.engine.speech import has_finished, say
from werewolf_sim.engine.table import NightFalls, Script, Table


def give_turns(
    table: Table, speakers: Seats, ballot: int = 1, turn: int = 1, *, announce: bool = True
) -> Script[set[int]]:
    """Give a turn to each of `speakers` who is alive and not silenced.

    A day's calls must differ in `turn`. Returns those who want no more turns today, which a pass
    means under the setting `pass_ends_talk`.
    """
    phase, settings, finished = table.phase, table.settings, set()
    if table.silenced:
        speakers = tuple(seat for seat in speakers if seat not in table.silenced)
    order = table.draws.speakers((table.round, phase, ballot, turn), speakers)
    if order and announce:
        table.tell(TalkBegan(table.round, EVERYONE, phase, ballot, turn, order))
    for seat in order:
        if seat not in table.alive:
            continue
        options = (SPEAK, *table.players[seat].instead_of_speaking(table))
        concession = concession_open_to(table, seat) if settings.concede else ()
        action = yield from table.ask(seat, "speak", options + concession, ballot, turn)
        if action.action == "concede":
            yield from propose_to_concede(table, seat)
            action = yield from table.ask(seat, "speak", options, ballot, turn)
        if action.action in ("speak", "pass"):
            say(table, seat, action, phase, EVERYONE)
            if has_finished(table, action):
                finished.add(seat)
        else:
            yield from _use_power(table, seat, action)
        if settings.explode == "any_time":
            yield from let_interrupt(table, table.wolves, ballot, turn)
    return finished


def let_interrupt(table: Table, seats: Seats, ballot: int = 1, turn: int = 1) -> Script[None]:
    """Offer each seat, in secret, the powers that it could use in place of a speech."""
    for seat in seats:
        options = table.players[seat].instead_of_speaking(table) if seat in table.alive else ()
        action = yield from table.ask(seat, "interrupt", options, ballot, turn)
        if action.action != "pass":
            yield from _use_power(table, seat, action)


def let_the_silenced_act(table: Table) -> Script[None]:
    """The silenced have no turn in which to use a power, so they get a chance after the talk."""
    if table.silenced:
        already_asked = table.wolves if table.settings.explode == "any_time" else ()
        yield from let_interrupt(table, tuple(sorted(table.silenced.difference(already_asked))))


def _use_power(table: Table, seat: int, action: Action) -> Script[None]:
    wave, ends_the_day = table.players[seat].use(table, action)
    yield from settle(table, wave)
    if ends_the_day:
        raise NightFalls
