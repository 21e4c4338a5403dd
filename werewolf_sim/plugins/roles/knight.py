"""The knight, who may duel once."""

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
    on_each,
)


class Dueled(Event, frozen=True, tag="duel"):
    seat: int
    target: int
    wolf: bool

    def reveals(self, board: Board) -> Revelations:
        return {self.seat: ["knight"], self.target: ["wolf" if self.wolf else "good"]}


class Knight(Role):
    name = "knight"
    aliases = ("騎士",)
    verbs = (
        Verb(
            "duel",
            "the knight may duel another living player, once a game, in place of a speech in the day",
            question="speak",
            intent="harm",
            aliases="challenge 决斗",
        ),
    )
    events = (Dueled,)
    words = {
        "en": {
            "name": "knight",
            "rule": "Once a game, in place of a speech in the day's talk, the knight may duel "
            "another player. A wolf dies and night falls; otherwise the knight dies and the "
            "day goes on.",
            "advice": "Save your duel for one of two rival seers: whichever way it goes, the table "
            "learns which is true.",
            "actions": {
                "duel_target": '"duel" in place of your speech, with target one of: {choices}'
            },
            "events": {
                "duel": "{seat} is the knight and duels {target}, who is a wolf.",
                "duel_none": "{seat} is the knight and duels {target}, who is good.",
            },
            "deaths": {"duel": "{seat} dies in the duel."},
            "causes": {"duel": "duel"},
            "proofs": {"duel": "the duel"},
        },
        "zh": {
            "name": "骑士",
            "rule": "骑士可以在白天轮到自己发言时（警上除外）与一名玩家决斗，整局一次。"
            "对方是狼人则对方出局并直接天黑，否则骑士出局，白天继续。",
            "advice": "把决斗留给对跳的预言家之一：无论戳中与否，真假预言家都会水落石出。",
            "actions": {
                "duel_target": '"duel"：不发言，发起决斗，target 从这些号码中选一个：{choices}'
            },
            "events": {
                "duel": "{seat}翻开骑士牌与{target}决斗：对方是狼人。",
                "duel_none": "{seat}翻开骑士牌与{target}决斗：对方是好人。",
            },
            "deaths": {"duel": "{seat}死于决斗。"},
            "causes": {"duel": "死于决斗"},
            "proofs": {"duel": "决斗"},
        },
    }

    has_dueled = False

    def instead_of_speaking(self, table: Table) -> tuple[Action, ...]:
        ready = table.phase == "day" and not self.has_dueled
        return on_each("duel", table.others(self.seat)) if ready else ()

    def use(self, table: Table, action: Action) -> tuple[Wave, bool]:
        assert action.target is not None
        self.has_dueled = True
        wolf = action.target in table.wolves
        table.tell(Dueled(table.round, EVERYONE, self.seat, action.target, wolf))
        return {action.target if wolf else self.seat: "duel"}, wolf
