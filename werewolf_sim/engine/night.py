"""The night."""

from collections import Counter

from werewolf_sim.engine.actions import SPEAK, on_each
from werewolf_sim.engine.deaths import with_consequences
from werewolf_sim.engine.effects import Night
from werewolf_sim.engine.events import EVERYONE, Attacked, Choices, NightFell
from werewolf_sim.engine.parts import PACK_WAKES
from werewolf_sim.engine.speech import say
from werewolf_sim.engine.table import Script, Table, Wave


def play_night(table: Table) -> Script[Wave]:
    """Wake each role in turn. Returns who dies at dawn."""
    table.phase = "night"
    table.tell(NightFell(table.round, EVERYONE))
    night = Night()
    yield from _wake(table, night, before_the_pack=True)
    if table.wolves:  # A third side can outlive the pack.
        yield from _pack_talks(table)
        yield from _pack_attacks(table, night)
    yield from _wake(table, night, before_the_pack=False)
    return with_consequences(table, night.resolve())


def _wake(table: Table, night: Night, before_the_pack: bool) -> Script[None]:
    wakers = [
        (wakes, seat)
        for seat in table.alive
        if (wakes := table.players[seat].wakes) is not None
        and (wakes < PACK_WAKES) == before_the_pack
    ]
    for _, seat in sorted(wakers):
        yield from table.players[seat].at_night(table, night)


def _pack_talks(table: Table) -> Script[None]:
    if len(table.wolves) == 1:
        return
    for turn in range(1, table.settings.wolf_talk + 1):
        for seat in table.draws.speakers((table.round, "night", 1, turn), table.wolves):
            words = yield from table.ask(seat, "speak", (SPEAK,), turn=turn)
            say(table, seat, words, "night", table.wolves)


def _pack_attacks(table: Table, night: Night) -> Script[None]:
    answers = yield from table.ask_together(table.wolves, "kill", on_each("kill", table.alive))
    choices = tuple([(seat, answer.target) for seat, answer in answers.items()])
    night.attacked = _victim(table, choices)
    table.tell(Attacked(table.round, table.wolves, choices, night.attacked))


def _victim(table: Table, choices: Choices) -> int | None:
    named = Counter([target for _, target in choices if target is not None])
    most = max(named.values(), default=0)
    if not most or (table.settings.wolf_kill == "unanimous" and most < len(choices)):
        return None
    tied = sorted([seat for seat, count in named.items() if count == most])
    return tied[0] if len(tied) == 1 else table.draws.pick("victim", table.round, tied)
