"""The werewolf. The pack's talk and attack are part of the night's flow."""

from typing import ClassVar

from werewolf_sim.plugins import (
    EVERYONE,
    Action,
    Board,
    Event,
    Revelations,
    Role,
    Table,
    Verb,
    Wave,
)

_EXPLODE = (Action("explode"),)


class Exploded(Event, frozen=True, tag="explode"):
    """`target` is whom a white wolf king takes along."""

    seat: int
    target: int | None

    def reveals(self, board: Board) -> Revelations:
        return {self.seat: ["white_wolf_king" if self.target else "wolf"]}


class Werewolf(Role):
    name = "werewolf"
    group = "wolf"
    repeatable = True
    aliases: ClassVar[tuple[str, ...]] = (
        "狼",
        "普狼",
        "小狼",
        "wolf",
        "werewolves",
        "wolves",
        "mafioso",
        "人狼",
    )
    verbs: ClassVar[tuple[Verb, ...]] = (
        Verb(
            "explode",
            "a living wolf other than the wolf beauty may explode in the election or the day as the "
            "explode setting allows, "
            "and only the white wolf king takes another living player along",
            question="speak",
            aliases="self_destruct 自爆",
        ),
    )
    events: ClassVar[tuple[type[Event], ...]] = (Exploded,)
    words = {
        "en": {
            "name": "werewolf",
            "events": {"explode_none": "{seat} explodes: he is a wolf."},
            "deaths": {"explode": "{seat} dies of his explosion."},
            "causes": {"explode": "exploded"},
            "proofs": {"explode": "exploded"},
            "actions": {"explode": '"explode": show that you are a wolf, die, and end the day'},
        },
        "zh": {
            "name": "狼人",
            "events": {"explode_none": "{seat}自爆：他是狼人。"},
            "deaths": {"explode": "{seat}自爆出局。"},
            "causes": {"explode": "自爆"},
            "proofs": {"explode": "自爆"},
            "actions": {"explode": '"explode"：自爆，亮明狼人身份出局，直接天黑'},
        },
    }

    def instead_of_speaking(self, table: Table) -> tuple[Action, ...]:
        return () if table.settings.explode == "never" else _EXPLODE

    def use(self, table: Table, action: Action) -> tuple[Wave, bool]:
        table.tell(Exploded(table.round, EVERYONE, self.seat, None))
        return {self.seat: "explode"}, True
