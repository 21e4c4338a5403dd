"""Discussions in which everyone speaks once in each round. They differ in the order."""

from collections.abc import Callable

from werewolf_sim.engine.seating import Rotation, rotated
from werewolf_sim.plugins import Action, Script, Seats, Table, Talk, Wave, give_turns

_ORDERS = (Action("order", direction="up"), Action("order", direction="down"))
_TIMES = '{{ "once" if rules.discussion_rounds == 1 else rules.discussion_rounds ~ " times" }}'


def _words(english: str, chinese: str) -> dict[str, dict[str, str]]:
    return {
        "en": {"rule": f"Each living player speaks {_TIMES}, {english}."},
        "zh": {"rule": "存活玩家依次发言，共{{ rules.discussion_rounds }}轮" + chinese + "。"},
    }


def _talk_in_rounds(table: Table, order_of: Callable[[int], Seats]) -> Script[None]:
    finished: set[int] = set()
    for turn in range(1, table.settings.discussion_rounds + 1):
        speakers = table.living([seat for seat in order_of(turn) if seat not in finished])
        finished |= yield from give_turns(table, speakers, turn=turn)


class RoundTheTable(Talk):
    """All speak in seat order: from a drawn seat, or as the sheriff directs."""

    name = "seats"
    words = _words(
        'in turn, from a seat drawn by lot{{ " unless there is a sheriff" if rules.sheriff }}',
        '，{{ "没有警长时" if rules.sheriff }}抽签决定谁先发言',
    )

    def discuss(self, table: Table, night: Wave) -> Script[None]:
        order = yield from self._speaking_order(table, night)
        yield from _talk_in_rounds(table, lambda _: order)

    def _speaking_order(self, table: Table, night: Wave) -> Script[Seats]:
        size, sheriff = len(table.roles), table.sheriff
        if sheriff is None:
            first = table.draws.pick("first_speaker", table.round, table.alive)
            return rotated(table.alive, after=first - 1)
        step = -1 if (yield from table.ask(sheriff, "order", _ORDERS)).direction == "down" else 1
        beside = next(iter(night)) if len(night) == 1 else sheriff
        return (*sorted(table.others(sheriff), key=lambda s: (s - beside) * step % size), sheriff)


class RotatingStart(Talk):
    name = "rotate"
    words = _words(
        "up the seats. The lowest seat starts on the first day, and the next one up on each later day",
        "，号码从小到大。第一天从最小的号码开始，此后每天由下一名存活玩家开始",
    )

    def __init__(self) -> None:
        self._rotation = Rotation()

    def discuss(self, table: Table, night: Wave) -> Script[None]:
        order = self._rotation.order(table.round, table.alive)
        yield from _talk_in_rounds(table, lambda _: order)


class ShuffledEachRound(Talk):
    name = "shuffle_round"
    words = _words("in an order that is drawn anew for each round", "，每轮重新抽签决定顺序")

    def discuss(self, table: Table, night: Wave) -> Script[None]:
        yield from _talk_in_rounds(
            table, lambda turn: table.draws.shuffle(f"order/{turn}", table.round, table.alive)
        )


class ShuffledEachDay(Talk):
    name = "shuffle_day"
    words = _words("in an order that is drawn once a day", "，每天抽签决定顺序")

    def discuss(self, table: Table, night: Wave) -> Script[None]:
        order = table.draws.shuffle("order", table.round, table.alive)
        yield from _talk_in_rounds(table, lambda _: order)
