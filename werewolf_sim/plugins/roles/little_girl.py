"""The little girl, who may peek at the wolves and be caught."""

from werewolf_sim.plugins import Board, Event, Night, Revelations, Role, Script, Table, Verb


class Peeked(Event, frozen=True, tag="peek"):
    seat: int
    caught: bool
    saw: int | None

    def reveals(self, board: Board) -> Revelations:
        return {self.saw: ["wolf"]} if self.saw else {}

    def phrase(self) -> str | None:
        return "peek_caught" if self.caught else None


class GirlCaught(Event, frozen=True, tag="caught"):
    seat: int

    def reveals(self, board: Board) -> Revelations:
        return {self.seat: ["little_girl"]}


class LittleGirl(Role):
    name = "little_girl"
    wakes = 30
    verbs = (
        Verb(
            "peek",
            "the living little girl may peek once a night",
            takes=None,
            intent="inspect",
            aliases="偷看",
        ),
    )
    events = (Peeked, GirlCaught)
    words = {
        "en": {
            "name": "little girl",
            "rule": "The little girl may peek, and sees one wolf she has not seen yet. But with a "
            'chance of {{ "%g" % (rules.peek_risk * 100) }}% she is caught: then she dies, '
            "nothing can protect her, and the attack does not happen.",
            "advice": "Peek while little is known, and stop once the wolves are found. Tell the table "
            "what you saw when it can decide a vote.",
            "questions": {"peek": "Decide whether to peek at the wolves."},
            "actions": {"peek": '"peek": look, and risk being caught'},
            "declined": {"peek": "she does not peek"},
            "events": {
                "peek": "{seat} peeks and sees a wolf: {saw}.",
                "peek_none": "{seat} peeks and sees no new wolf.",
                "peek_caught": "{seat} peeks and is caught.",
                "caught": "The wolves catch {seat} peeking. She dies, and their attack does not happen.",
            },
            "deaths": {"caught": "{seat} dies for peeking."},
        },
        "zh": {
            "name": "小女孩",
            "rule": "小女孩可以偷看，看到一名还没见过的狼人。"
            '但有{{ "%g" % (rules.peek_risk * 100) }}%的概率被抓：她当夜死亡，'
            "无法被守护或解救，原定的刀口作废。",
            "advice": "信息少时偷看，狼坑清楚了就停手。在能左右投票的时候说出你看到的狼。",
            "questions": {"peek": "请决定是否偷看狼人。"},
            "actions": {"peek": '"peek"：偷看，有被抓的风险'},
            "declined": {"peek": "不偷看"},
            "events": {
                "peek": "{seat}偷看，看到{saw}是狼人。",
                "peek_none": "{seat}偷看，没有看到新的狼人。",
                "peek_caught": "{seat}偷看时被狼人发现。",
                "caught": "狼队发现{seat}在偷看。她将死亡，今晚原定的刀口作废。",
            },
            "deaths": {"caught": "{seat}因偷看被抓而死。"},
        },
    }

    seen: tuple[int, ...] = ()

    def at_night(self, table: Table, night: Night) -> Script[None]:
        # She is asked even with no wolf left to see, because not asking would tell her so.
        if not (yield from self.agrees(table, "peek")):
            return
        caught = table.draws.happens("caught", table.round, table.settings.peek_risk)
        unseen = [wolf for wolf in table.wolves if wolf not in self.seen]
        saw = None
        if unseen and not caught:
            saw = table.draws.pick("saw", table.round, unseen)
            self.seen += (saw,)
        table.tell(Peeked(table.round, (self.seat,), self.seat, caught, saw))
        if caught:
            night.attacked = None
            night.doom(self.seat, "caught")
            table.tell(GirlCaught(table.round, table.wolves, self.seat))
