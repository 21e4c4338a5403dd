"""The wolf beauty, whose death takes along the player that she last charmed."""

from werewolf_sim.plugins import Event, Night, Role, Script, Table, Verb, Wave


class Charmed(Event, frozen=True, tag="charm"):
    seat: int
    target: int


class WolfBeauty(Role):
    name = "wolf_beauty"
    group = "wolf"
    wakes = 25
    may_be_attacked = False
    verbs = (
        Verb(
            "charm",
            "the wolf beauty charms one living player outside the pack a night",
            intent="harm",
            aliases="seduce 魅惑 诱惑",
        ),
    )
    events = (Charmed,)
    words = {
        "en": {
            "name": "wolf beauty",
            "rule": "The wolf beauty is a wolf who may then charm one player outside the pack, "
            "unknown to him. When she dies, whoever she charmed in the latest night dies of "
            "heartbreak, unless she dies in a duel or as the last wolf. She cannot be attacked"
            '{{ " or explode" if rules.explode != "never" }}.',
            "advice": "Charm a god whom the pack is not attacking. Your exile is then a good trade, "
            "so you can afford to claim seer.",
            "questions": {"charm": "Choose whom to charm tonight."},
            "declined": {"charm": "nobody is charmed"},
            "events": {"charm": "{seat} charms {target}."},
        },
        "zh": {
            "name": "狼美人",
            "rule": "狼美人属于狼队，刀人之后可以魅惑一名狼队以外的玩家，对方并不知情。"
            "她出局时，最近一晚被魅惑的玩家殉情；她死于决斗或是最后一狼时除外。"
            '她不能被自刀{{ "，也不能自爆" if rules.explode != "never" }}。',
            "advice": "魅惑一名不是刀口的神职。这样你被放逐也不亏，可以放心悍跳。",
            "questions": {"charm": "请选择今晚要魅惑的玩家。"},
            "declined": {"charm": "不魅惑"},
            "events": {"charm": "{seat}魅惑{target}。"},
        },
    }

    charmed: int | None = None

    def at_night(self, table: Table, night: Night) -> Script[None]:
        outside_the_pack = [seat for seat in table.alive if seat not in table.wolves]
        self.charmed = yield from self.choose(table, "charm", outside_the_pack)
        if self.charmed:
            table.tell(Charmed(table.round, (self.seat,), self.seat, self.charmed))

    def also_dying(self, table: Table, wave: Wave) -> Wave:
        dies = wave.get(self.seat) not in (None, "duel")
        is_last = all(wolf in wave for wolf in table.wolves)
        return {self.charmed: "heartbreak"} if self.charmed and dies and not is_last else {}
