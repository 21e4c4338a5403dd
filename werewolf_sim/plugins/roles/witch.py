"""The witch, with one antidote and one poison."""

from werewolf_sim.plugins import Action, Event, Night, Role, Script, Table, Verb, on_each


class WitchTold(Event, frozen=True, tag="witch_told"):
    seat: int
    target: int | None


class Saved(Event, frozen=True, tag="save"):
    seat: int
    target: int


class Poisoned(Event, frozen=True, tag="poison"):
    seat: int
    target: int


class Witch(Role):
    name = "witch"
    wakes = 60
    verbs = (
        Verb(
            "save",
            "the witch may save the attacked player, once a game, herself only as witch_self_save "
            "allows, and never uses two potions in a night",
            question="potion",
            intent="protect",
            aliases="heal antidote use_antidote rescue 救 救人 解药 用解药 使用解药",
        ),
        Verb(
            "poison",
            "the witch may poison another living player, once a game, "
            "and never uses two potions in a night",
            question="potion",
            intent="harm",
            aliases="use_poison 毒 毒杀 毒人 毒药 用毒 使用毒药",
        ),
    )
    events = (WitchTold, Saved, Poisoned)
    words = {
        "en": {
            "name": "witch",
            "rule": 'The witch is told who was attacked{{ " as long as she has her antidote" if '
            'rules.witch_told == "with_antidote" else ", every night" }}. '
            "She has one antidote to save him and "
            "one poison to kill any other player, each once a game and never both in one "
            "night. She can use them on the night of her own death. "
            'She may {{ {"first_night": "save herself on night 1 only", "never": '
            '"never save herself", "always": "save herself on any '
            'night"}[rules.witch_self_save] }}.{% if "guard" in cards %} A player who is '
            "both guarded and saved {{ rules.guard_and_antidote }}. Guarding does not stop "
            "poison.{% endif %}",
            "advice": "Saving on night 1 is usually right, and the player you saved is probably good. "
            "Poison only a very likely wolf, such as a false seer, but do not die with it "
            "unused. Claim when you are about to be exiled.",
            "questions": {"potion": "Decide whether to use a potion tonight."},
            "declined": {"potion": "no potion is used"},
            "events": {
                "witch_told": "The witch is told that {target} was attacked.",
                "witch_told_none": "The witch is told that nobody was attacked.",
                "save": "{seat} saves {target} with the antidote.",
                "poison": "{seat} poisons {target}.",
            },
            "deaths": {"poison": "{seat} dies of poison."},
        },
        "zh": {
            "name": "女巫",
            "rule": '女巫{{ "在解药未用时" if rules.witch_told == "with_antidote" else "每晚" }}得知刀口。'
            "她有一瓶解药可救刀口，一瓶毒药可毒自己以外的任何人，各限一次，同一晚不能双药，中刀当晚也能用药。"
            "女巫{{ "
            '{"first_night": "只有首夜可以自救", '
            '"never": "不能自救", "always": "每晚都可以自救"}[rules.witch_self_save] }}。'
            '{% if "guard" in cards %}同守同救，'
            '该玩家{{ "死亡（奶穿）" if rules.guard_and_antidote == "dies" else "存活" }}。'
            "守卫挡不住毒药。{% endif %}",
            "advice": "首夜通常开解药，银水多半是好人，但要提防自刀。毒药留给悍跳狼这类把握大的目标，"
            "也别带着毒出局。快被抗推时再亮身份。",
            "questions": {"potion": "请决定今晚是否用药。"},
            "passes": {"potion": '"pass"：不用药'},
            "declined": {"potion": "不用药"},
            "events": {
                "witch_told": "女巫得知今晚的刀口是{target}。",
                "witch_told_none": "女巫得知今晚没有刀口。",
                "save": "{seat}用解药救了{target}。",
                "poison": "{seat}用毒药毒了{target}。",
            },
            "deaths": {"poison": "{seat}被毒死。"},
        },
    }

    has_antidote = True
    has_poison = True

    def at_night(self, table: Table, night: Night) -> Script[None]:
        if self.has_antidote or table.settings.witch_told == "always":
            table.tell(WitchTold(table.round, (self.seat,), self.seat, night.attacked))
        options: tuple[Action, ...] = ()
        if night.attacked is not None and self._may_save(table, night.attacked):
            options += on_each("save", (night.attacked,))
        if self.has_poison:
            options += on_each("poison", table.others(self.seat))

        action = yield from table.ask(self.seat, "potion", options)
        if action.target is None:
            return
        if action.action == "save":
            self.has_antidote = False
            night.protect(action.target, only_alone=table.settings.guard_and_antidote == "dies")
            table.tell(Saved(table.round, (self.seat,), self.seat, action.target))
        else:
            self.has_poison = False
            night.doom(action.target, "poison")
            table.tell(Poisoned(table.round, (self.seat,), self.seat, action.target))

    def _may_save(self, table: Table, attacked: int) -> bool:
        rule = table.settings.witch_self_save
        may_save_herself = rule == "always" or (rule == "first_night" and table.round == 1)
        return self.has_antidote and (attacked != self.seat or may_save_herself)
