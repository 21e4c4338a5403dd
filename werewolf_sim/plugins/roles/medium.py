"""The medium, who learns whether each exiled player was a wolf."""

from werewolf_sim.plugins import Event, Role, Table


class Sensed(Event, frozen=True, tag="sense"):
    seat: int
    target: int
    verdict: str


class Medium(Role):
    name = "medium"
    aliases = ("灵媒", "靈媒師", "通灵者")
    events = (Sensed,)
    words = {
        "en": {
            "name": "medium",
            "rule": "Each morning the medium learns whether the player exiled the day before was "
            "a wolf.",
            "advice": "Claim once you have a result that tests a seer's word, and report each "
            "result as a check.",
            "events": {"sense": "{seat} learns what the exiled {target} was: {verdict}."},
        },
        "zh": {
            "name": "灵媒师",
            "rule": "灵媒师每天早上得知前一天被放逐的玩家是不是狼人。",
            "advice": "拿到能验证预言家真假的结果后再起跳，并把每个结果当作查验报出来。",
            "events": {"sense": "{seat}得知被放逐的{target}是{verdict}。"},
        },
    }

    def at_dawn(self, table: Table) -> None:
        exiled = table.exiled.get(table.round - 1)
        if exiled and self.seat in table.alive:
            table.tell(Sensed(table.round, (self.seat,), self.seat, exiled, table.seen_as(exiled)))
