"""Cupid, who links two lovers."""

from itertools import combinations

from werewolf_sim.plugins import (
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
        """Lovers from two sides form one of their own."""
        one, other = (board.ruleset.sides[role] for role in self.roles)
        return None if one == other else "lovers"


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
    events = (Linked, LoversMet)
    words = {
        "en": {
            "name": "Cupid",
            "rule": "On night 1 Cupid may link two lovers, who learn each other's role. When one "
            "dies, so does the other. A wolf and a good player in love are a side of their "
            "own: nobody else can win while they live, and they win as the last two alive.",
            "advice": "Linking yourself tells you one other player's role. Keep the lovers secret, "
            "since one attack kills both.",
            "questions": {"link": "Choose two players to be lovers."},
            "declined": {"link": "no lovers are linked"},
            "events": {
                "link": "{seat} links {targets} as lovers.",
                "lovers": "The lovers: {roles}.",
            },
            "deaths": {"heartbreak": "{seat} dies of heartbreak."},
            "causes": {"heartbreak": "heartbreak"},
            "winners": {"lovers": "The lovers win"},
            "reasons": {"lovers_alone": "they are the last two alive"},
        },
        "zh": {
            "name": "丘比特",
            "rule": "丘比特首夜可以连两名情侣，情侣互知底牌。一方死亡，另一方殉情。人狼恋自成第三方："
            "他们存活时别人都不能获胜，场上只剩他们两人时获胜。",
            "advice": "连自己可以得知另一名玩家的底牌。不要暴露情侣，否则狼人一刀两命。",
            "questions": {"link": "请选择两名玩家连为情侣。"},
            "declined": {"link": "不连情侣"},
            "events": {"link": "{seat}把{targets}连为情侣。", "lovers": "情侣：{roles}。"},
            "deaths": {"heartbreak": "{seat}殉情而死。"},
            "causes": {"heartbreak": "殉情"},
            "winners": {"lovers": "情侣获胜"},
            "reasons": {"lovers_alone": "场上只剩他们两人"},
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

    def also_dying(self, table: Table, wave: Wave) -> Wave:
        bereaved = not wave.keys().isdisjoint(self.lovers)
        return dict.fromkeys(self.lovers, "heartbreak") if bereaved else {}
