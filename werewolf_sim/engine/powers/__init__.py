"""Which power each role has, and when it wakes."""

from werewolf_sim.engine.powers import by_day, by_night
from werewolf_sim.engine.powers.base import Power

POWERS: dict[str, type[Power]] = {
    "werewolf": by_day.Werewolf,
    "white_wolf_king": by_day.WhiteWolfKing,
    "wolf_king": by_day.WolfKing,
    "seer": by_night.Seer,
    "witch": by_night.Witch,
    "hunter": by_day.Hunter,
    "guard": by_night.Guard,
    "idiot": by_day.Idiot,
    "cupid": by_night.Cupid,
    "little_girl": by_night.LittleGirl,
    "knight": by_day.Knight,
    "villager": Power,
}
BEFORE_THE_PACK = ("cupid",)
AFTER_THE_PACK = ("little_girl", "guard", "seer", "witch")
