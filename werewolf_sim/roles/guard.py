"""The guard, who shields one player each night."""

from werewolf_sim.plugins import Event, Night, Role, Script, Table, Verb


class Guarded(Event, frozen=True, tag="guard"):
    seat: int
    target: int


class Guard(Role):
    name = "guard"
    wakes = 40
    aliases = ("守衛",)
    verbs = (
        Verb(
            "guard",
            "the guard shields one living player a night, and not the same one two nights running",
            intent="protect",
            aliases="protect shield 守 守护 保护",
        ),
    )
    events = (Guarded,)
    words = {
        "en": {
            "name": "guard",
            "rule": "The guard may shield one player from the attack, himself included, but not the "
            "same one two nights running.",
            "advice": "Stay hidden. Guard the seer you believe on the nights he is most at risk, and "
            "remember that you cannot guard him twice running.",
            "questions": {"guard": "Choose whom to guard tonight."},
            "declined": {"guard": "nobody is guarded"},
            "events": {"guard": "{seat} guards {target}."},
        },
        "zh": {
            "name": "守卫",
            "rule": "守卫可以守护一名玩家免于狼刀，可以自守，但不能连续两晚守同一人。",
            "advice": "藏好身份。在你站边的预言家最可能吃刀的那晚守他，记住不能连守。",
            "questions": {"guard": "请选择今晚要守护的玩家。"},
            "passes": {"guard": '"pass"：空守'},
            "declined": {"guard": "空守"},
            "events": {"guard": "{seat}守护{target}。"},
        },
    }

    last_guarded: int | None = None

    def at_night(self, table: Table, night: Night) -> Script[None]:
        target = yield from self.choose(table, "guard", table.others(self.last_guarded))
        self.last_guarded = target
        if target is not None:
            night.protect(target)
            table.tell(Guarded(table.round, (self.seat,), self.seat, target))
