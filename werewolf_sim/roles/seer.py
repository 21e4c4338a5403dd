"""The seer, who learns one player's side each night."""

from werewolf_sim.plugins import Event, Night, Role, Script, Table, Verb


class Checked(Event, frozen=True, tag="check"):
    seat: int
    target: int
    verdict: str


class Seer(Role):
    name = "seer"
    wakes = 50
    aliases = ("預言家",)
    verbs = (
        Verb(
            "check",
            "the seer checks one other living player a night",
            intent="inspect",
            aliases="inspect investigate divine 查验 验 验人 查",
        ),
    )
    events = (Checked,)
    words = {
        "en": {
            "name": "seer",
            "rule": 'The seer may check one other player, and learns "good" or "wolf".',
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
            "rule": "预言家可以查验另一名玩家，得知他是好人还是狼人。",
            "advice": '尽早起跳{{ "、上警" if rules.sheriff }}，报出每一晚的金水和查杀。'
            "多半会有狼悍跳，不必浪费查验在他身上，"
            '去验看不清的玩家{{ "。留好警徽流，出局时把警徽给金水" if rules.sheriff }}。',
            "questions": {"check": "请选择今晚要查验的玩家。"},
            "declined": {"check": "不查验"},
            "events": {"check": "{seat}查验{target}：{verdict}。"},
        },
    }

    def at_night(self, table: Table, night: Night) -> Script[None]:
        if target := (yield from self.choose(table, "check", table.others(self.seat))):
            table.tell(Checked(table.round, (self.seat,), self.seat, target, table.seen_as(target)))
