"""The seer, who learns one player's side or role each night."""

from werewolf_sim.plugins import Event, Night, Role, Script, Table, Verb


class Checked(Event, frozen=True, tag="check"):
    seat: int
    target: int
    verdict: str


class Seer(Role):
    name = "seer"
    wakes = 50
    aliases = ("預言家", "detective")
    verbs = (
        Verb(
            "check",
            "the seer checks one other living player a night, and again only if seer_repeat is set",
            intent="inspect",
            aliases="inspect investigate divine 查验 验 验人 查",
            compulsory=True,
        ),
    )
    events = (Checked,)
    words = {
        "en": {
            "name": "seer",
            "rule": 'The seer {{ "may check" if rules.may_pass else "checks" }} one other player'
            '{{ " whom he has not checked before" if not rules.seer_repeat }}, and learns '
            '{% if rules.seer_learns == "role" %}his role{% else %}"good" or "wolf"{% endif %}.',
            "advice": 'Claim early{{ ", stand for sheriff" if rules.sheriff }} and report every check. '
            "Expect a wolf to claim seer too. Check players who are hard to read, not your "
            'rival, and say whom you will check next{{ "; if you die, hand the badge to a '
            'player you cleared" if rules.sheriff }}.',
            "questions": {"check": "Choose whom to check tonight."},
            "declined": {"check": "nobody is checked"},
            "events": {"check": "{seat} checks {target}: {verdict}."},
        },
        "zh": {
            "name": "预言家",
            "rule": '预言家{{ "可以" if rules.may_pass }}查验另一名{{ "没验过的" if not rules.seer_repeat }}'
            '玩家，得知{{ "他的具体身份" if rules.seer_learns == "role" else "他是好人还是狼人" }}。',
            "advice": '尽早起跳{{ "、上警" if rules.sheriff }}，报出每一晚的金水和查杀。'
            "多半会有狼悍跳，不必浪费查验在他身上，"
            '去验看不清的玩家{{ "。留好警徽流，出局时把警徽给金水" if rules.sheriff }}。',
            "questions": {"check": "请选择今晚要查验的玩家。"},
            "declined": {"check": "不查验"},
            "events": {"check": "{seat}查验{target}：{verdict}。"},
        },
    }

    checked: tuple[int, ...] = ()

    def at_night(self, table: Table, night: Night) -> Script[None]:
        barred = () if table.settings.seer_repeat else self.checked
        seats = [seat for seat in table.others(self.seat) if seat not in barred]
        if target := (yield from self.choose(table, "check", seats)):
            self._learn(table, target)

    def at_opening(self, table: Table, night: Night) -> Script[None]:
        if table.settings.opening == "scripted":
            self._learn(table, table.draws.pick("found", table.round, table.wolves))
        elif table.settings.opening == "day_zero":
            yield from self.at_night(table, night)

    def _learn(self, table: Table, target: int) -> None:
        self.checked += (target,)
        verdict = table.seen_as(target)
        if table.settings.seer_learns == "role":
            # A role with a disguise is seen as the plain card of the side that it imitates.
            plain_card = "werewolf" if verdict == "wolf" else "villager"
            verdict = plain_card if table.players[target].seen_as else table.roles[target - 1]
        table.tell(Checked(table.round, (self.seat,), self.seat, target, verdict))
