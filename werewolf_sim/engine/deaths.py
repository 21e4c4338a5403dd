"""Waves of deaths, and what follows them: shots, the badge and last words."""

from werewolf_sim.engine.actions import Action, on_each
from werewolf_sim.engine.events import EVERYONE, MODERATOR, BadgePassed, Dawn, Died, Revealed
from werewolf_sim.engine.speech import say
from werewolf_sim.engine.table import Script, Table, Wave, Won
from werewolf_sim.engine.winning import Result

_LAST_WORDS = (Action("last_words"),)
_NO_LAST_WORDS = ("explode", "taken")


def settle(table: Table, wave: Wave) -> Script[None]:
    """Settle a wave and all that it sets off. A night not yet announced joins it."""
    speakers = yield from _kill(table, wave)
    yield from pass_badge_if_lost(table)
    if not (speakers and table.settings.last_words):
        return
    # The first to die tells this wave's last words from those of another that day.
    stage = (table.round, table.phase, 1, speakers[0])
    for seat in table.draws.in_turn("last_words", stage, tuple(speakers)):
        words = yield from table.ask(seat, "last_words", _LAST_WORDS)
        say(table, seat, words, "last_words", EVERYONE)


def with_consequences(table: Table, wave: Wave) -> Wave:
    """The wave and all who die because it does, as a lover does. Nobody dies twice."""
    whole, size = {seat: cause for seat, cause in wave.items() if seat in table.alive}, 0
    while size < len(whole):
        size = len(whole)
        for role in table.with_hook["also_dying"]:
            for seat, cause in role.also_dying(table, whole).items():
                if seat in table.alive:
                    whole.setdefault(seat, cause)
    return whole


def pass_badge_if_lost(table: Table) -> Script[None]:
    sheriff = table.sheriff
    if sheriff is not None and sheriff not in table.voters():
        heir = (yield from table.ask(sheriff, "badge", on_each("badge", table.voters()))).target
        table.sheriff = heir
        table.tell(BadgePassed(table.round, EVERYONE, sheriff, heir))


def _kill(table: Table, wave: Wave, parting_shot: bool = False) -> Script[list[int]]:
    """Kill a wave and let its dead use their powers. Returns who gets last words."""
    is_dawn, by_night = table.unannounced is not None, _call_dawn(table)
    by_day = wave and _without(with_consequences(table, _without(wave, by_night)), by_night)
    for seat, cause in by_day.items():
        table.tell(Died(table.round, EVERYONE, seat, cause))
    dead = by_night | by_day
    result = table.result_after(dead)
    defenders = _last_defenders(table, dead) if result and result.winner == "wolves" else []
    table.bury(dead)
    for seat in dead if table.settings.reveal_on_death else ():
        _reveal(table, seat, seat in by_night)
    if result and not defenders:
        # A defender whose shot kills the last wolf turns the wolves' win into a loss.
        turned = parting_shot and result.winner == "wolves" and not table.wolves
        raise Won(Result("good", "no_wolves") if turned else result)
    if is_dawn:
        # Roles go in waking order, since seat order would hint at who holds them.
        for role in sorted(
            table.with_hook["at_dawn"], key=lambda role: (role.wakes or 0, role.name)
        ):
            role.at_dawn(table)

    everyone = table.settings.last_words_for == "every_death"
    speakers = list(by_night) if everyone or table.round == 1 else []
    speakers += [seat for seat, cause in by_day.items() if everyone or cause not in _NO_LAST_WORDS]
    for seat in [*sorted(defenders), *sorted(dead.keys() - defenders)]:
        revenge = yield from table.players[seat].on_death(table, dead[seat])
        if revenge or seat in defenders:
            speakers += yield from _kill(table, revenge, seat in defenders)
    return speakers


def _reveal(table: Table, seat: int, by_night: bool) -> None:
    shown = table.settings.reveal_by_night if by_night else table.settings.reveal_by_day
    role = table.roles[seat - 1]
    if shown == "side":
        role = "wolf" if role in table.board.ruleset.wolves else "good"
    if shown != "nothing":
        table.tell(Revealed(table.round, EVERYONE, seat, role))


def _without(wave: Wave, dead: Wave) -> Wave:
    return {seat: cause for seat, cause in wave.items() if seat not in dead} if dead else wave


def _last_defenders(table: Table, dead: Wave) -> list[int]:
    """The dead who may still act, and whose death is what gives the wolves the win."""
    defenders = []
    for seat, cause in dead.items():
        if table.players[seat].acts_before_defeat(table, cause):
            otherwise = table.result_after({other: dead[other] for other in dead if other != seat})
            defenders += [] if otherwise and otherwise.winner == "wolves" else [seat]
    return defenders


def _call_dawn(table: Table) -> Wave:
    if table.unannounced is None:
        return {}
    # The dead are named in seat order, since any other would hint at the causes.
    night = dict(sorted(table.unannounced.items()))
    table.unannounced = None
    table.phase = "day"
    table.tell(Dawn(table.round, EVERYONE, tuple(night)))
    for seat, cause in night.items():
        table.tell(Died(table.round, MODERATOR, seat, cause))
    return night
