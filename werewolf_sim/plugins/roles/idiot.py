"""The idiot, who may survive his exile."""

from werewolf_sim.plugins import EVERYONE, Board, Event, Revelations, Role, Script, Table, Verb


class Flipped(Event, frozen=True, tag="flip"):
    seat: int

    def reveals(self, board: Board) -> Revelations:
        return {self.seat: ["idiot"]}


class Idiot(Role):
    name = "idiot"
    aliases = ("白癡",)
    verbs = (
        Verb(
            "flip",
            "the idiot may flip his card when he is exiled",
            takes=None,
            intent="protect",
            aliases="翻牌",
        ),
    )
    events = (Flipped,)
    words = {
        "en": {
            "name": "idiot",
            "rule": "When exiled, the idiot may flip his card and live. He then still speaks, but "
            "cannot vote, be voted for or be sheriff.",
            "advice": "You can afford to push hard against suspects, since exile does not kill you. "
            "Always flip.",
            "questions": {
                "flip": "You have been voted out. Decide whether to flip your card and live."
            },
            "actions": {"flip": '"flip": show your card and live'},
            "passes": {"flip": '"pass": die'},
            "declined": {"flip": "he does not flip"},
            "events": {
                "flip": "{seat} flips the idiot's card and lives, but can no longer vote or be voted for."
            },
            "proofs": {"flip": "flipped his card"},
        },
        "zh": {
            "name": "白痴",
            "rule": "白痴被放逐时可以翻牌免死，此后仍可发言，但不能投票、被投票或担任警长。",
            "advice": "你不怕被放逐，可以大胆踩人。被放逐时一定翻牌。",
            "questions": {"flip": "你被投票放逐。请决定是否翻牌免死。"},
            "actions": {"flip": '"flip"：翻牌免死'},
            "passes": {"flip": '"pass"：不翻牌，出局'},
            "declined": {"flip": "不翻牌"},
            "events": {"flip": "{seat}翻开白痴牌，免于出局，此后不能投票，也不能被投票。"},
            "proofs": {"flip": "翻牌"},
        },
    }

    def survives_exile(self, table: Table) -> Script[bool]:
        if not (yield from self.agrees(table, "flip")):
            return False
        table.voteless.add(self.seat)
        table.tell(Flipped(table.round, EVERYONE, self.seat))
        return True
