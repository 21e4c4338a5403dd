"""Bidding for each turn to speak, as in Werewolf Arena (arXiv 2407.13943)."""

from werewolf_sim.base.spelling import seats_mentioned
from werewolf_sim.engine.events import Speech
from werewolf_sim.engine.names import Names, names_in, with_seat_numbers
from werewolf_sim.plugins import (
    EVERYONE,
    MODERATOR,
    Action,
    Event,
    Script,
    Table,
    Talk,
    Verb,
    Wave,
    give_turns,
)

HIGHEST_BID = 4
_BIDS = tuple(Action("bid", amount=amount) for amount in range(HIGHEST_BID + 1))


class BidsMade(Event, frozen=True, tag="bids"):
    """Each bidder's seat and bid. No player ever sees them."""

    turn: int
    bids: tuple[tuple[int, int], ...]


class TurnWon(Event, frozen=True, tag="turn_won"):
    turn: int
    seat: int


class Bidding(Talk):
    name = "bid"
    verbs = (
        Verb(
            "bid",
            f"before each speech, every living player but the last speaker bids 0 to {HIGHEST_BID}",
            takes="amount",
            aliases="出价 竞价",
        ),
    )
    events = (BidsMade, TurnWon)
    words = {
        "en": {
            "rule": "{% if rules.bid_turns %}The discussion has {{ rules.bid_turns }} turns. Before "
            "each, every living player but the last speaker bids 0 to 4 in secret, and the highest "
            "bidder speaks. A tie is drawn, and favours anyone whom the last speech named. Bids "
            "cost nothing.{% endif %}",
            "questions": {
                "bid": "Bid for the next turn to speak: 0 if you would rather listen, up to 4 if "
                "you must speak now."
            },
            "passes": {"bid": '"pass": the same as a bid of 0'},
            "events": {
                "bids": "Bids for turn {turn}: {bids}.",
                "turn_won": "Turn {turn} goes to {seat}.",
            },
        },
        "zh": {
            "rule": "{% if rules.bid_turns %}每天共有{{ rules.bid_turns }}次发言。每次发言前，"
            "除上一位发言者外的存活玩家暗中出价0到4，出价最高者发言。"
            "并列时抽签，被上一段发言点到的玩家更容易抽中。出价没有代价。{% endif %}",
            "questions": {"bid": "请为下一次发言出价：0表示想先听，4表示必须马上发言。"},
            "passes": {"bid": '"pass"：等同于出价0'},
            "events": {
                "bids": "第{turn}次发言的出价：{bids}。",
                "turn_won": "第{turn}次发言归{seat}。",
            },
        },
    }

    def discuss(self, table: Table, night: Wave) -> Script[None]:
        out, speaker, named = set(table.silenced), None, set[int | None]()
        for turn in range(1, table.settings.bid_turns + 1):
            bidders = tuple(seat for seat in table.others(speaker) if seat not in out)
            answers = yield from table.ask_together(bidders, "bid", _BIDS, turn=turn)
            if not answers:
                return
            bids = {seat: answer.amount or 0 for seat, answer in answers.items()}
            table.tell(BidsMade(table.round, MODERATOR, turn, tuple(bids.items())))
            highest = [seat for seat in bids if bids[seat] == max(bids.values())]
            lots = highest + [seat for seat in highest if seat in named]
            speaker = table.draws.next_speaker(table.round, turn, lots)
            table.tell(TurnWon(table.round, EVERYONE, turn, speaker))
            out |= yield from give_turns(table, (speaker,), turn=turn, announce=False)
            named = _named_in(table.events[-1], names_in(table.events))


def _named_in(speech: Event, names: Names) -> set[int | None]:
    """The seats in a speech's words and statements. A power used in its place names none."""
    if not isinstance(speech, Speech):
        return set()
    judged = (verdict.seat for verdict in (*speech.checks, *speech.reads))
    spoken = seats_mentioned(with_seat_numbers(speech.text, names))
    return {*spoken, *judged, *speech.badge_plan, speech.call, speech.saved}
