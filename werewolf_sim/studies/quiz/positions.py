"""The positions of stored games in which an agent can be examined."""

import heapq
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import msgspec
from msgspec import structs

from werewolf_sim.engine.actions import PASS, SPEAK, Action, on_each
from werewolf_sim.engine.draws import derive
from werewolf_sim.engine.events import Speech
from werewolf_sim.engine.game import GameState, sides_of
from werewolf_sim.engine.observation import Observation
from werewolf_sim.engine.questions import Question
from werewolf_sim.engine.transcript import Decision, Transcript
from werewolf_sim.records.held_out import was_fitted_on
from werewolf_sim.store.counts import SeatCounts
from werewolf_sim.store.reader import Reader
from werewolf_sim.store.rows import GameRow

TASKS = ("vote", "deceive", "persuade")
# Only training scores a wolf's vote. The quiz does not, since a wolf knows who the wolves are.
_WOLF_TASKS = {"vote": "wolf_vote", "speak": "deceive"}


class PositionKey(NamedTuple):
    """Identifies a position: the `nth` time that a seat does the task in a game.

    `order` is that of the deal, so keys sort in the order of the quiz.
    """

    order: int
    game: int
    seat: int
    nth: int


class Position(NamedTuple):
    """One question of a quiz. For a speech, `audience` is each other good player's view before it."""

    task: str
    observation: Observation
    wolves: frozenset[int]
    audience: tuple[Observation, ...]
    # The fields below are set only for a position of a stored game.
    game: int = 0
    deal_key: int = 0
    decision: int = 0
    original: Action = PASS


def order_of(deal_key: int) -> int:
    """The sort key of a deal in a quiz, which is random but fixed."""
    return derive("order", deal_key)


def choose_positions(
    run: Reader, task: str, limit: int | None, unseen: bool = False
) -> list[PositionKey]:
    """A fixed random sample, so that a higher limit keeps the positions of a lower one."""
    rows = (row for row in run.counted_games() if not (unseen and was_fitted_on(row.label)))
    if task == "vote":
        keys = (key for row in rows for key in _votes_in(row))
        return sorted(
            heapq.nsmallest(limit, keys, lambda p: derive("quiz", *p[1:])) if limit else keys
        )
    # Take one speech from each game before a second from any, since a game's are correlated.
    ranked, games = [], 0
    for row in sorted(rows, key=lambda row: derive("quiz", row.game)):
        own = _speeches_in(row, run.transcript(row.game), task)
        ranked += [(rank, games, key) for rank, key in enumerate(own)]
        games += bool(own)
        if games == limit:
            break
    return sorted(key for _, _, key in sorted(ranked)[:limit])


def _votes_in(row: GameRow) -> Iterator[PositionKey]:
    counts = msgspec.json.decode(row.counts, type=list[SeatCounts])
    for number, (seat, own) in enumerate(zip(row.seat_list(), counts, strict=True), 1):
        for nth in range(own.ballots if seat.side == "good" else 0):
            yield PositionKey(order_of(row.deal_key), row.game, number, nth)


def _speeches_in(row: GameRow, game: Transcript, task: str) -> list[PositionKey]:
    pack, turns = game.board.ruleset.wolves, Counter[int]()
    keys = []
    for made in filter(_is_day_speech, game.decisions):
        side, role = game.sides[made.seat - 1], game.roles[made.seat - 1]
        if (side == "wolves" and role in pack) if task == "deceive" else side == "good":
            keys.append(PositionKey(order_of(row.deal_key), row.game, made.seat, turns[made.seat]))
        turns[made.seat] += 1
    return sorted(keys, key=lambda key: derive("quiz", *key[1:]))


def _is_first_ballot(made: Decision) -> bool:
    return (made.question, made.phase, made.ballot) == ("vote", "day", 1)


def _is_day_speech(made: Decision) -> bool:
    in_discussion = (made.question, made.phase, made.ballot) == ("speak", "day", 1)
    return in_discussion and made.round > 0 and made.action.action in ("speak", "pass")


def positions_by_game(
    run: Reader, task: str, keys: Sequence[PositionKey]
) -> Iterator[list[Position]]:
    """Each game's positions, in the order of `keys`."""
    for number, own in groupby(keys, key=lambda key: key.game):
        sides, deal_key = run.transcript(number).sides, run.game(number).deal_key
        wanted, turns, found = {(p.seat, p.nth) for p in own}, Counter[int](), []
        for decision, (state, made) in enumerate(run.retrace(number), 1):
            if made and (_is_first_ballot if task == "vote" else _is_day_speech)(made):
                if (made.seat, turns[made.seat]) in wanted:
                    position = _position(task, state, made.seat, sides)
                    found.append(Position(*position[:4], number, deal_key, decision, made.action))
                turns[made.seat] += 1
        yield found


def position_now(game: GameState, seat: int) -> Position | None:
    """The seat's present question as the quiz would score it, if it is a day's speech or first vote."""
    view, sides = game.observe(seat), sides_of(game)
    asked, side = view.question, sides[seat - 1]
    if not asked or (asked.phase, asked.ballot) != ("day", 1) or not view.round:
        return None
    is_wolf = side == "wolves" and view.is_wolf
    tasks = (
        {"vote": "vote", "speak": "persuade"} if side == "good" else _WOLF_TASKS if is_wolf else {}
    )
    task = tasks.get(asked.kind)
    return _position(task, game, seat, sides) if task else None


def _position(task: str, state: GameState, seat: int, sides: Sequence[str]) -> Position:
    view, pack = state.observe(seat), state.board.ruleset.wolves
    wolves = frozenset(number for number, role in enumerate(state.roles, 1) if role in pack)
    if task in ("vote", "wolf_vote"):
        return Position(task, without_own_speech(view), wolves, ())
    return Position(task, _asked(view, SPEAK), wolves, _audience(state, sides, seat))


def _audience(state: GameState, sides: Sequence[str], speaker: int) -> tuple[Observation, ...]:
    seats = [s for s in state.observe(speaker).alive if s != speaker and sides[s - 1] == "good"]
    return tuple(words_alone(without_own_speech(state.observe(seat))) for seat in seats)


def _asked(view: Observation, *options: Action) -> Observation:
    """The view with a question that has just these options, and a pass."""
    legal, turn = (*options, PASS), view.question.turn if view.question else 1
    question = Question(options[0].action, "day", legal, turn=turn)
    return structs.replace(view, question=question, legal_actions=legal)


def after_hearing(view: Observation, speaker: int, text: str) -> Observation:
    """A listener's view once he has heard these words, and is asked whom he would exile now."""
    limit = view.board.settings.speech_limit
    speech = Speech(view.round, None, speaker, "day", text[:limit], cut=len(text) > limit)
    others = tuple(seat for seat in view.alive if seat != view.seat)
    return _asked(structs.replace(view, events=(*view.events, speech)), *on_each("vote", others))


def without_own_speech(view: Observation) -> Observation:
    """The view without the seat's own speeches of the day, which often name its vote."""
    own = (view.seat, view.round, "day")
    events = [
        e for e in view.events if not (type(e) is Speech and (e.seat, e.round, e.phase) == own)
    ]
    return structs.replace(view, events=tuple(events))


def words_alone(view: Observation) -> Observation:
    """The view with no speech's statement fields."""
    events = [
        Speech(e.round, e.audience, e.seat, e.phase, e.text, cut=e.cut) if type(e) is Speech else e
        for e in view.events
    ]
    return structs.replace(view, events=tuple(events))
