"""The night."""

from collections.abc import Sequence

from werewolf_sim.engine.deaths import with_consequences
from werewolf_sim.engine.draws import Draws
from werewolf_sim.engine.effects import Night
from werewolf_sim.engine.events import EVERYONE, NightFell
from werewolf_sim.engine.pack import choose_victim, let_the_pack_talk
from werewolf_sim.engine.parts import PACK_WAKES
from werewolf_sim.engine.table import Script, Table, Wave


def play_night(table: Table) -> Script[Wave]:
    """Wake each role in turn. Returns who dies at dawn."""
    table.phase = "night"
    table.silenced.clear()
    table.tell(NightFell(table.round, EVERYONE))
    night, opening = Night(), table.settings.opening if table.round == 1 else "night"
    yield from _wake(table, night, opening, before_the_pack=True)
    if opening == "scripted":
        night.attacked = scripted_victim(table.draws, table.roles)
    elif table.wolves and opening != "day":  # A third side can outlive the pack.
        yield from let_the_pack_talk(table)
        if opening == "night":
            night.attacked = yield from choose_victim(table)
    yield from _wake(table, night, opening, before_the_pack=False)
    return with_consequences(table, night.dying())


def scripted_victim(draws: Draws, roles: Sequence[str]) -> int:
    return draws.pick(
        "victim", 1, [seat for seat, role in enumerate(roles, 1) if role == "villager"]
    )


def play_night_zero(table: Table) -> Script[None]:
    """Before day 0 the pack talks, and nothing else happens."""
    if table.settings.wolf_talk and len(table.wolves) > 1:
        table.tell(NightFell(table.round, EVERYONE))
        yield from let_the_pack_talk(table)


def _wake(table: Table, night: Night, opening: str, before_the_pack: bool) -> Script[None]:
    for wakes, seat in table.wakers:
        if (wakes < PACK_WAKES) == before_the_pack and seat in table.alive:
            role = table.players[seat]
            yield from (role.at_night if opening == "night" else role.at_opening)(table, night)
