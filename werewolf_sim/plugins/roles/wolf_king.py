"""The wolf king: a werewolf with the hunter's gun."""

from werewolf_sim.plugins.roles.hunter import Hunter
from werewolf_sim.plugins.roles.werewolf import Werewolf


class WolfKing(Werewolf, Hunter):
    name = "wolf_king"
    repeatable = False
    aliases = ("黑狼王", "狼枪")
    verbs = Werewolf.verbs + Hunter.verbs
    events = Werewolf.events + Hunter.events
    words = {
        "en": {
            "name": "wolf king",
            "rule": "The wolf king is a wolf who may shoot one player as he dies, unless he dies of "
            "poison, heartbreak, a duel or his own explosion, or his death ends the game.",
        },
        "zh": {
            "name": "狼王",
            "rule": "狼王属于狼队，出局时可以开枪带走一名玩家；"
            "被毒死、殉情、自爆、死于决斗或游戏已经结束时不能开枪。",
        },
    }
