"""The possessed, a human who wins with the wolves."""

from werewolf_sim.plugins import Role


class Possessed(Role):
    name = "possessed"
    group = "villager"
    side = "wolves"
    aliases = ("madman",)
    words = {
        "en": {
            "name": "possessed",
            "rule": "The possessed has no power, and is not a wolf to a check. He and the wolves "
            "do not know each other.",
            "advice": "Claim seer with false results, so that the table exiles good players, or you "
            "in a wolf's place. Never vote for a player whom you take for a wolf.",
        },
        "zh": {
            "name": "狂人",
            "rule": "狂人没有技能，查验结果不是狼人。他和狼人互不认识。",
            "advice": "悍跳预言家报假查验，让好人被抗推，或者替狼人挡一轮。不要投你认为是狼的玩家。",
        },
    }
