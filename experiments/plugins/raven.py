"""The raven: each night he may curse a player, who gets two more votes in the day's exile ballots."""

from werewolf_sim.plugins import EVERYONE, Event, Role, Verb


class Cursed(Event, tag="curse"):
    seat: int
    target: int


class Marked(Event, tag="mark"):
    target: int


class Raven(Role):
    name = "raven"
    wakes = 55
    verbs = (Verb("curse", "the raven curses one other living player a night", intent="harm"),)
    events = (Cursed, Marked)
    words = {
        "en": {
            "name": "raven",
            "rule": "The raven may curse one other player each night. The curse is announced at "
            "dawn, and counts as two votes against that player in the day's exile ballots.",
            "questions": {"curse": "Choose whom to curse tonight."},
            "declined": {"curse": "nobody is cursed"},
            "events": {"curse": "{seat} curses {target}.", "mark": "{target} is cursed today."},
        },
        "zh": {
            "name": "乌鸦",
            "rule": "乌鸦每晚可以诅咒另一名玩家。诅咒在天亮时公布，该玩家当天的放逐投票中多计两票。",
            "questions": {"curse": "请选择今晚要诅咒的玩家。"},
            "declined": {"curse": "不诅咒"},
            "events": {"curse": "{seat}诅咒{target}。", "mark": "{target}今天被诅咒。"},
        },
    }
    cursed = None  # The round of his latest curse, and its target.

    def at_night(self, table, night):
        if target := (yield from self.choose(table, "curse", table.others(self.seat))):
            self.cursed = (table.round, target)
            table.tell(Cursed(table.round, (self.seat,), self.seat, target))

    def at_dawn(self, table):
        for seat in self.extra_votes(table):
            table.tell(Marked(table.round, EVERYONE, seat))

    def extra_votes(self, table):
        today = [seat for seat in table.alive if self.cursed == (table.round, seat)]
        return dict.fromkeys(today, 2) if table.phase == "day" else {}
