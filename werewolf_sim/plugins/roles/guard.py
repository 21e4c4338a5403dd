"""The guard, who shields one player each night."""

from werewolf_sim.plugins import Event, Night, Role, Script, Table, Verb


class Guarded(Event, frozen=True, tag="guard"):
    seat: int
    target: int


class AttackStopped(Event, frozen=True, tag="attack_stopped"):
    seat: int
    target: int


class Guard(Role):
    name = "guard"
    wakes = 40
    aliases = ("守衛", "doctor", "bodyguard", "医生")
    verbs = (
        Verb(
            "guard",
            "the guard shields one living player a night: the same one two nights running only if "
            "guard_repeat is set, and himself only if guard_self is",
            intent="protect",
            aliases="protect shield save heal 守 守护 保护",
            compulsory=True,
        ),
    )
    events = (Guarded, AttackStopped)
    words = {
        "en": {
            "name": "guard",
            "rule": 'The guard {{ "may shield" if rules.may_pass else "shields" }} one '
            '{{ "other " if not rules.guard_self }}player from the attack'
            '{{ ", himself included" if rules.guard_self }}, '
            '{{ "and may choose" if rules.guard_repeat else "but not" }} the same one two nights '
            'running.{{ " He is told at dawn if he stopped the attack." if rules.guard_told }}',
            "advice": "Stay hidden. Guard the seer you believe on the nights he is most at risk"
            '{{ ", and remember that you cannot guard him twice running" if not rules.guard_repeat }}.',
            "questions": {"guard": "Choose whom to guard tonight."},
            "declined": {"guard": "nobody is guarded"},
            "events": {
                "guard": "{seat} guards {target}.",
                "attack_stopped": "{seat} is told that his shield saved {target}.",
            },
        },
        "zh": {
            "name": "守卫",
            "rule": '守卫{{ "可以" if rules.may_pass }}守护一名玩家免于狼刀，'
            '{{ "可以" if rules.guard_self else "不能" }}自守，'
            '{{ "可以" if rules.guard_repeat else "不能" }}连续两晚守同一人。'
            '{{ "守中时，他在天亮时得知。" if rules.guard_told }}',
            "advice": "藏好身份。在你站边的预言家最可能吃刀的那晚守他"
            '{{ "，记住不能连守" if not rules.guard_repeat }}。',
            "questions": {"guard": "请选择今晚要守护的玩家。"},
            "passes": {"guard": '"pass"：空守'},
            "declined": {"guard": "空守"},
            "events": {
                "guard": "{seat}守护{target}。",
                "attack_stopped": "{seat}得知自己守中了{target}。",
            },
        },
    }

    last_guarded: int | None = None
    blocked: int | None = None  # Whom he has shielded from tonight's attack.

    def at_night(self, table: Table, night: Night) -> Script[None]:
        rules = table.settings
        barred = (
            None if rules.guard_repeat else self.last_guarded,
            None if rules.guard_self else self.seat,
        )
        target = yield from self.choose(table, "guard", [s for s in table.alive if s not in barred])
        self.last_guarded = target
        if target is not None:
            self.blocked = target if target == night.attacked else None
            night.protect(target)
            table.tell(Guarded(table.round, (self.seat,), self.seat, target))

    def at_dawn(self, table: Table) -> None:
        saved, self.blocked = self.blocked, None
        if table.settings.guard_told and saved in table.alive and self.seat in table.alive:
            table.tell(AttackStopped(table.round, (self.seat,), self.seat, saved))
