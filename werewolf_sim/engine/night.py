"""The night."""

from collections import Counter

from werewolf_sim.engine.actions import PASS, SPEAK, on_each
from werewolf_sim.engine.deaths import with_heartbreak
from werewolf_sim.engine.events import EVERYONE, Attacked, Choices, NightFell
from werewolf_sim.engine.powers import AFTER_THE_PACK, BEFORE_THE_PACK
from werewolf_sim.engine.questions import Question
from werewolf_sim.engine.speech import say
from werewolf_sim.engine.table import Night, Script, Table, Wave


def play_night(table: Table) -> Script[Wave]:
    """Wake each role in turn. Returns who dies at dawn."""
    table.phase = "night"
    table.tell(NightFell(table.round, EVERYONE))
    night = Night()
    yield from _wake(table, BEFORE_THE_PACK, night)
    yield from _pack_talks(table)
    yield from _pack_attacks(table, night)
    yield from _wake(table, AFTER_THE_PACK, night)
    return with_heartbreak(table, _deaths(table, night))


def _wake(table: Table, roles: tuple[str, ...], night: Night) -> Script[None]:
    for role in roles:
        if role in table.roles and (seat := table.roles.index(role) + 1) in table.alive:
            yield from table.powers[seat].at_night(table, night)


def _pack_talks(table: Table) -> Script[None]:
    if len(table.wolves) == 1:
        return
    for turn in range(1, table.settings.wolf_talk + 1):
        question = Question("speak", "night", (SPEAK, PASS), 1, turn)
        for seat in table.moderator.speakers((table.round, "night", 1, turn), table.wolves):
            say(table, seat, (yield (seat,), question)[seat], "night", table.wolves)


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
    return tied[0] if len(tied) == 1 else table.moderator.pick("victim", table.round, tied)


def _deaths(table: Table, night: Night) -> Wave:
    if night.attacked is None:
        return night.doomed
    guarded = night.guarded == night.attacked
    if guarded and night.saved:
        survives = table.settings.guard_and_antidote == "lives"
    else:
        survives = guarded or night.saved
    return night.doomed if survives else {night.attacked: "kill"} | night.doomed
