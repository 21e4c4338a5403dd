"""Cupid, who links two lovers."""

from itertools import combinations

from werewolf_sim.plugins import (
    MODERATOR,
    Action,
    Board,
    Event,
    Night,
    Revelations,
    Role,
    Script,
    Seats,
    Table,
    Verb,
    Wave,
)


class Linked(Event, frozen=True, tag="link"):
    seat: int
    targets: Seats


class LoversMet(Event, frozen=True, tag="lovers"):
    seats: Seats
    roles: tuple[str, ...]

    def reveals(self, board: Board) -> Revelations:
        return {seat: [role] for seat, role in zip(self.seats, self.roles, strict=True)}

    def new_side(self, board: Board) -> str | None:
        """Lovers from two sides form one of their own, and at some tables two wolves do."""
        one, other = (board.ruleset.sides[role] for role in self.roles)
        defect = board.settings.cupid_side == "third_if_any_wolf" and one == "wolves"
        return "lovers" if one != other or defect else None


class CupidJoined(Event, frozen=True, tag="cupid_joins"):
    """Cupid is not told, since it would show him the lovers' sides."""

    seat: int
    side: str

    def phrase(self) -> str | None:
        return "cupid_joins_wolves" if self.side == "wolves" else None


class Cupid(Role):
    name = "cupid"
    wakes = 10
    aliases = ("邱比特",)
    verbs = (
        Verb(
            "link",
            "Cupid links two different players, on night 1 only",
            takes="targets",
            aliases="连接 连情侣",
        ),
    )
    events = (Linked, LoversMet, CupidJoined)
    words = {
        "en": {
            "name": "Cupid",
            "rule": "On night 1 Cupid may link two lovers, who learn each other's role. When one "
            'dies, so does the other. {% if rules.cupid_side == "good" %}A wolf and a good player in '
            "love are a side of their own: nobody else can win while they live, and they win as "
            'the last two alive.{% else %}{{ "A wolf and a good player in love" if rules.cupid_side '
            '== "follows_pair" else "Lovers of whom one or both are wolves" }} form a third side with '
            "Cupid: nobody else can win while any of the three lives, and they win when only they "
            'are left.{{ " If both lovers are wolves, Cupid wins with the wolves." if '
            'rules.cupid_side == "follows_pair" }} Cupid is not told his side. Outside the good '
            "side he still checks as good, but counts as neither god nor wolf.{% endif %}"
            '{{ " As a lover the possessed counts as a wolf." if "possessed" in cards }}',
            "advice": "Linking yourself tells you one other player's role. Keep the lovers secret, "
            "since one attack kills both.",
            "questions": {"link": "Choose two players to be lovers."},
            "declined": {"link": "no lovers are linked"},
            "events": {
                "link": "{seat} links {targets} as lovers.",
                "lovers": "The lovers: {roles}.",
                "cupid_joins": "{seat} is now on the lovers' side.",
                "cupid_joins_wolves": "{seat} is now on the wolves' side.",
            },
            "deaths": {"heartbreak": "{seat} dies of heartbreak."},
            "causes": {"heartbreak": "heartbreak"},
            "winners": {"lovers": "The lovers win"},
            "reasons": {"lovers_alone": "nobody else is left alive"},
        },
        "zh": {
            "name": "丘比特",
            "rule": "丘比特首夜可以连两名情侣，情侣互知底牌。一方死亡，另一方殉情。"
            '{% if rules.cupid_side == "good" %}人狼恋自成第三方：'
            "他们存活时别人都不能获胜，场上只剩他们两人时获胜。{% else %}"
            '{{ "人狼恋" if rules.cupid_side == "follows_pair" else "情侣中只要有狼人，他们就" }}'
            "与丘比特组成第三方：三人中有人存活，别人都不能获胜；场上只剩他们时获胜。"
            '{{ "狼狼恋时丘比特随狼人获胜。" if rules.cupid_side == "follows_pair" }}'
            "丘比特不知道自己的阵营。不属于好人阵营时，他查验仍为好人，但既不算神也不算狼。{% endif %}"
            '{{ "狂人做情侣时按狼人算。" if "possessed" in cards }}',
            "advice": "连自己可以得知另一名玩家的底牌。不要暴露情侣，否则狼人一刀两命。",
            "questions": {"link": "请选择两名玩家连为情侣。"},
            "declined": {"link": "不连情侣"},
            "events": {
                "link": "{seat}把{targets}连为情侣。",
                "lovers": "情侣：{roles}。",
                "cupid_joins": "{seat}加入情侣的第三方阵营。",
                "cupid_joins_wolves": "{seat}加入狼人阵营。",
            },
            "deaths": {"heartbreak": "{seat}殉情而死。"},
            "causes": {"heartbreak": "殉情"},
            "winners": {"lovers": "情侣获胜"},
            "reasons": {"lovers_alone": "场上只剩他们的阵营"},
        },
    }

    lovers: Seats = ()

    def at_night(self, table: Table, night: Night) -> Script[None]:
        if table.round > 1:
            return
        pairs = tuple(Action("link", targets=pair) for pair in combinations(table.alive, 2))
        if lovers := (yield from table.ask(self.seat, "link", pairs)).targets:
            self.lovers = lovers
            table.tell(Linked(table.round, (self.seat,), self.seat, lovers))
            table.tell(LoversMet(table.round, lovers, lovers, table.roles_of(lovers)))
            side = table.sides[lovers[0] - 1]
            if table.settings.cupid_side != "good" and side != "good":
                table.change_side(self.seat, side)
                table.tell(CupidJoined(table.round, MODERATOR, self.seat, side))

    at_opening = at_night

    def also_dying(self, table: Table, wave: Wave) -> Wave:
        bereaved = not wave.keys().isdisjoint(self.lovers)
        return dict.fromkeys(self.lovers, "heartbreak") if bereaved else {}
