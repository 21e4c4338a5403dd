"""Pauses of a fixed length, so that a person cannot infer a role from how long he waits.

After some events a secret question may or may not be asked. Each of those opens a window of fixed
length. The question must be answered within it, and what follows is shown only once it has closed.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from werewolf_sim.engine import events as ev
from werewolf_sim.engine.boards import Board
from werewolf_sim.engine.observation import Observation
from werewolf_sim.engine.parts import PACK_WAKES, Role

# The whole table knows when these are asked, so they need no window.
_OPEN_QUESTIONS = ("speak", "last_words", "vote", "stand", "withdraw", "order", "badge", "bid")
# Deaths that happen together are announced together, with no pause between these events.
_PART_OF_A_WAVE = (ev.Died, ev.Revealed, ev.Silenced)
_SHARE_TO_INTERRUPT = 0.2  # The share of a turn in which a seat may decide to interrupt.


class Span(NamedTuple):
    """When a question is put, and when its answer is due."""

    start: float
    end: float


class Pauses:
    """One game's timetable. `turn` is the seconds allowed for one secret choice."""

    def __init__(self, board: Board, turn: float) -> None:
        self._board, self._turn, settings = board, turn, board.settings
        roles = [board.ruleset.roles[card] for card in board.cards]
        self._may_shoot = any(role.on_death is not Role.on_death for role in roles)
        self._may_flip = any(role.survives_exile is not Role.survives_exile for role in roles)
        # The night's timetable: how many turns each waking group has, whether it lives or not.
        self._turns = Counter(role.wakes for role in roles if role.wakes is not None)
        talk = board.wolves * settings.wolf_talk * (board.wolves > 1)
        self._turns[PACK_WAKES] += talk + (board.wolves if settings.wolf_kill == "in_turn" else 1)
        self._opened = self._closes = 0.0
        self._asked: Counter[int] = Counter()
        self._in_wave, self._silenced = False, 0

    def earliest(self, event: ev.Event) -> float:
        """When an event may be shown."""
        joins = self._in_wave and isinstance(event, _PART_OF_A_WAVE)
        if event.audience is not None or joins or isinstance(event, ev.TieDrawn):
            return 0
        return self._closes

    def shown(self, event: ev.Event, now: float) -> None:
        """Note that an event was shown, and open a window if a secret question could follow it."""
        if event.audience is not None and not isinstance(event, ev.Ballot | ev.PackMet):
            return
        if seconds := self._window_after(event):
            self._opened, self._closes = now, now + seconds
            self._asked.clear()
        died = isinstance(event, ev.Died) or (isinstance(event, ev.Dawn) and bool(event.seats))
        self._in_wave = died or (self._in_wave and isinstance(event, _PART_OF_A_WAVE))
        if isinstance(event, ev.NightFell):
            self._silenced = 0
        elif isinstance(event, ev.Silenced):
            self._silenced += 1

    def reopen(self, now: float, replayed: Sequence[ev.Event]) -> None:
        """After a restart, a night gets its whole time again, and a day's windows are past."""
        phases = [type(e) for e in replayed if isinstance(e, ev.NightFell | ev.DayBroke)]
        length = self._closes - self._opened if phases[-1:] == [ev.NightFell] else 0
        self._opened, self._closes = now, now + length

    def span(self, view: Observation, seconds: float, now: float) -> Span:
        """`seconds` is the time allowed if the whole table knows that this question is being asked."""
        assert view.question is not None
        kind = view.question.kind
        if view.question.phase == "night":
            wakes = (
                PACK_WAKES
                if kind in ("speak", "kill")
                else self._board.ruleset.roles[view.role].wakes or 0
            )
            self._asked[wakes] += 1
            begins = self._opened + self._turn * sum(
                n for other, n in self._turns.items() if other < wakes
            )
            start, due = max(now, begins), begins + self._turn * self._asked[wakes]
            return Span(start, max(due, start + self._turn / 2))
        if kind in _OPEN_QUESTIONS:
            return Span(max(now, self._closes), max(now, self._closes) + seconds)
        if kind == "interrupt":
            return Span(now, now + self._turn * _SHARE_TO_INTERRUPT * 0.95)
        return Span(now, max(self._closes, now + self._turn / 2))

    def _window_after(self, event: ev.Event) -> float:
        if isinstance(event, ev.PackMet):  # It ends the deal, and everyone has a card to read.
            return self._turn
        if isinstance(event, ev.NightFell):
            return self._turn * self._turns.total()
        if isinstance(event, ev.Died) or (isinstance(event, ev.Dawn) and event.seats):
            return self._turn * self._may_shoot
        if isinstance(event, ev.Ballot) and event.phase == "day":
            return self._turn * self._may_flip
        if isinstance(event, ev.Speech) and event.phase != "last_words":
            wolves = self._board.wolves * (self._board.settings.explode == "any_time")
            return self._turn * _SHARE_TO_INTERRUPT * (wolves + self._silenced)
        return 0
