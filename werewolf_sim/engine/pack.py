"""What the wolves do together: talk, choose a victim, and concede."""

from werewolf_sim.engine.actions import SPEAK, Action, on_each
from werewolf_sim.engine.events import (
    Attacked,
    Choices,
    ConcessionFailed,
    ConcessionProposed,
    Seats,
    Voted,
    plain_counts,
)
from werewolf_sim.engine.seating import rotated
from werewolf_sim.engine.speech import has_finished, say
from werewolf_sim.engine.table import Options, Script, Table, Won
from werewolf_sim.engine.winning import Result

_CONCEDE = (Action("concede"),)


def let_the_pack_talk(table: Table) -> Script[None]:
    talking = table.wolves if len(table.wolves) > 1 else ()
    for turn in range(1, table.settings.wolf_talk + 1):
        for seat in table.draws.speakers((table.round, "night", 1, turn), talking):
            words = yield from table.ask(seat, "speak", (SPEAK,), turn=turn)
            say(table, seat, words, "night", table.wolves)
            if has_finished(table, words):
                talking = tuple(wolf for wolf in talking if wolf != seat)


def choose_victim(table: Table) -> Script[int | None]:
    exempt = table.wolves
    if table.settings.kill_targets == "any":
        exempt = tuple([wolf for wolf in exempt if not table.players[wolf].may_be_attacked])
    targets = tuple([seat for seat in table.alive if seat not in exempt]) if exempt else table.alive
    choices = yield from _WAYS_TO_NAME[table.settings.wolf_kill](table, on_each("kill", targets))
    victim = _most_named(table, choices, targets)
    table.tell(Attacked(table.round, table.wolves, choices, victim))
    return victim


def _all_at_once(table: Table, options: Options) -> Script[Choices]:
    answers = yield from table.ask_together(table.wolves, "kill", options)
    return tuple([(seat, answer.target) for seat, answer in answers.items()])


def _one_drawn_wolf(table: Table, options: Options) -> Script[Choices]:
    wolf = table.draws.pick("killer", table.round, table.wolves)
    return ((wolf, (yield from table.ask(wolf, "kill", options)).target),)


def _in_turn(table: Table, options: Options) -> Script[Choices]:
    began = [event.choices[0][0] for event in table.events if isinstance(event, Attacked)]
    choices, order = [], rotated(table.wolves, after=began[-1] if began else 0)
    for wolf in table.draws.in_turn("kill", (table.round, "night", 1, 1), order):
        target = (yield from table.ask(wolf, "kill", options)).target
        table.tell(Voted(table.round, table.wolves, wolf, "night", target))
        choices.append((wolf, target))
    return tuple(choices)


_WAYS_TO_NAME = {
    "plurality": _all_at_once,
    "unanimous": _all_at_once,
    "drawn_wolf": _one_drawn_wolf,
    "in_turn": _in_turn,
}


def _most_named(table: Table, choices: Choices, targets: Seats) -> int | None:
    named = plain_counts(choices, None)
    if not named and targets and table.settings.kill_tie == "always_draw":
        return table.draws.pick("victim", table.round, targets)
    most = max(named.values(), default=0)
    if not most or (table.settings.wolf_kill == "unanimous" and most < len(choices)):
        return None
    tied = sorted([seat for seat, count in named.items() if count == most])
    if len(tied) == 1:
        return tied[0]
    return (
        None if table.settings.kill_tie == "none" else table.draws.pick("victim", table.round, tied)
    )


def concession_open_to(table: Table, seat: int) -> Options:
    """It is offered even while a third side lives, because withholding it would tell him so."""
    on_the_wolves_side = seat in table.wolves and table.sides[seat - 1] == "wolves"
    return _CONCEDE if on_the_wolves_side and table.phase == "day" else ()


def propose_to_concede(table: Table, seat: int) -> Script[None]:
    """End the game if the whole pack agrees and no third side lives (交牌)."""
    table.tell(ConcessionProposed(table.round, table.wolves, seat))
    others = tuple(wolf for wolf in table.wolves if wolf != seat)
    answers = yield from table.ask_together(others, "concede", _CONCEDE)
    agreed = all(answer.action == "concede" for answer in answers.values())
    if agreed and all(table.sides[other - 1] in ("good", "wolves") for other in table.alive):
        raise Won(Result("good", "conceded"))
    table.tell(ConcessionFailed(table.round, table.wolves))
