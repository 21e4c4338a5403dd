"""The hunter, who may shoot as he dies."""

from typing import ClassVar

from werewolf_sim.plugins import (
    EVERYONE,
    Board,
    Event,
    Revelations,
    Role,
    Script,
    Table,
    Verb,
    Wave,
)

# A hunter who dies of one of these cannot shoot.
_DISARMING = ("poison", "heartbreak", "explode", "duel")


class Shot(Event, frozen=True, tag="shot"):
    seat: int
    target: int

    def reveals(self, board: Board) -> Revelations:
        """The shooter could hold any role that can shoot."""
        roles = board.ruleset.roles.items()
        return {self.seat: [name for name, role in roles if Shot in role.events]}


class Hunter(Role):
    name = "hunter"
    aliases: ClassVar[tuple[str, ...]] = ("獵人",)
    verbs: ClassVar[tuple[Verb, ...]] = (
        Verb(
            "shoot",
            "a hunter or wolf king may shoot one living player as he dies, unless the game is over "
            "or he died of poison, heartbreak, his explosion or a duel",
            intent="harm",
            aliases="开枪 带走",
        ),
    )
    events: ClassVar[tuple[type[Event], ...]] = (Shot,)
    words = {
        "en": {
            "name": "hunter",
            "rule": 'The hunter may shoot one player as he dies, unless he dies of poison{{ " or '
            'heartbreak" if "cupid" in cards or "wolf_beauty" in cards }}'
            "{% if rules.last_hunter_shoots %}. If his death would give the wolves the win, he "
            "shoots first, and the good side wins if no wolf is then left"
            "{% else %}, or his death ends the game{% endif %}.",
            "advice": "Stay hidden until you are about to be exiled, then claim. Shoot a likely wolf; "
            "a blind shot usually hits a good player.",
            "questions": {"shoot": "You are dying. Decide whether to shoot someone."},
            "declined": {"shoot": "he does not shoot"},
            "events": {"shot": "{seat} shoots {target}."},
            "deaths": {"shot": "{seat} dies of the shot."},
            "causes": {"shot": "shot"},
            "proofs": {"shot": "fired a shot"},
        },
        "zh": {
            "name": "猎人",
            "rule": "猎人出局时可以开枪带走一名玩家；"
            '被毒死{{ "、殉情" if "cupid" in cards or "wolf_beauty" in cards }}'
            "{% if rules.last_hunter_shoots %}时不能开枪。若他的出局会让狼人获胜，他先开枪，"
            "此后场上无狼则好人获胜{% else %}或游戏已经结束时不能开枪{% endif %}。",
            "advice": "先藏好身份，快被抗推时再拍。枪口对准狼面最大的人，盲带多半会带走好人。",
            "questions": {"shoot": "你已出局。请决定是否开枪。"},
            "passes": {"shoot": '"pass"：不开枪'},
            "declined": {"shoot": "不开枪"},
            "events": {"shot": "{seat}开枪带走{target}。"},
            "deaths": {"shot": "{seat}中枪出局。"},
            "causes": {"shot": "中枪"},
            "proofs": {"shot": "开过枪"},
        },
    }

    def acts_before_defeat(self, table: Table, cause: str) -> bool:
        return (
            table.settings.last_hunter_shoots and self.group != "wolf" and cause not in _DISARMING
        )

    def on_death(self, table: Table, cause: str) -> Script[Wave]:
        target = yield from self.choose(table, "shoot", () if cause in _DISARMING else table.alive)
        if target is None:
            return {}
        table.tell(Shot(table.round, EVERYONE, self.seat, target))
        return {target: "shot"}
