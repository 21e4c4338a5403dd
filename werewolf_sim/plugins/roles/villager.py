"""The villager."""

from werewolf_sim.plugins import Role


class Villager(Role):
    name = "villager"
    group = "villager"
    repeatable = True
    aliases = ("村民", "民", "villagers")
    words = {"en": {"name": "villager"}, "zh": {"name": "平民"}}
