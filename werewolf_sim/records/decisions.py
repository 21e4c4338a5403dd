"""Finding the decision of a record that answers each question of the engine."""

from collections.abc import Iterator
from typing import NamedTuple

from werewolf_sim.engine.draws import Stage
from werewolf_sim.engine.observation import Observation
from werewolf_sim.records.record import Entry, Record, stage_of

_BY_NIGHT = ("link", "kill", "charm", "peek", "guard", "check", "potion", "silence")


class Period(NamedTuple):
    """A round's night or its day. Periods sort in the order of play."""

    round: int
    is_day: bool


class Decisions:
    """A record's decisions. `unused` holds those that are not passes and have not been taken yet."""

    def __init__(self, record: Record) -> None:
        self.record = record
        self.unused: dict[Entry, None] = {}
        self.talk: dict[Stage, list[Entry]] = {}
        self.entitled: dict[Stage, tuple[int, ...]] = {}  # Who gets a turn, as the engine says.
        self.repeat: tuple[Entry, Entry] | None = None  # The first repeat, and what it repeats.
        self._by_question: dict[tuple[object, ...], Entry] = {}
        self._consents: dict[tuple[int, int | None], list[Entry]] = {}  # By round and seat.
        self._turns_taken: set[Entry] = set()
        self._index()

    def _index(self) -> None:
        for entry in self.record.entries:
            if entry.question == "concede":
                self._consents.setdefault((entry.round, entry.seat), []).append(entry)
                if entry.verb == "concede":
                    self.unused[entry] = None
            elif entry.question:
                self._file(entry)
        for entry in sorted(self._by_question.values(), key=lambda entry: entry.number):
            spoken = entry.question in ("speak", "interrupt")
            if spoken and entry.stage and (entry in self.unused or entry.verb == "pass"):
                self.talk.setdefault((entry.round, *entry.stage), []).append(entry)

    def _file(self, entry: Entry) -> None:
        # A wolf may both speak and explode, or both propose to concede and speak, in one turn.
        slot = entry.verb if entry.action.action in ("explode", "concede") else entry.question
        key: tuple[object, ...] = (entry.round, entry.seat, slot, entry.stage)
        if slot == "interrupt":  # A wolf declines once after every speech.
            key += (entry.number,)
        earlier = self._by_question.get(key)
        if entry.action.action != "pass":
            if earlier and earlier in self.unused and not self.repeat:
                self.repeat = (entry, earlier)
            self.unused[entry] = None
        elif earlier:
            return
        self._by_question[key] = entry

    def take(self, observation: Observation) -> Entry | None:
        question, round, seat = observation.question, observation.round, observation.seat
        assert question is not None
        stage = (question.phase, question.ballot, question.turn)
        entry = self._by_question.get((round, seat, question.kind, stage_of(question.kind, *stage)))
        if question.kind == "kill":
            entry = entry or self._by_question.get((round, None, "kill", None))
        elif question.kind == "concede":
            entry = self._consent(round, seat)
        elif question.kind in ("speak", "interrupt") and question.phase != "night":
            proposal = self._by_question.get((round, seat, "concede", stage))
            entry = proposal if proposal in self.unused else entry
            entry = self._in_talk(question.kind, (round, *stage), seat, entry)
        if entry:
            self.unused.pop(entry, None)
        return entry

    def speakers(self, stage: Stage, entitled: tuple[int, ...]) -> list[int]:
        """The seats that the record gives a turn, in its order."""
        entries = self.talk.get(stage, [])
        seats = [e.seat for e in entries if e.seat in entitled and not self._interrupts(e, entries)]
        return list(dict.fromkeys(seat for seat in seats if seat))

    def listed_order(self, question: str, stage: Stage, seats: tuple[int, ...]) -> list[int]:
        """Those of `seats` whose answer to this question the record has, in its order."""
        round, own = stage[0], stage_of(question, *stage[1:])
        entries = filter(None, (self._by_question.get((round, s, question, own)) for s in seats))
        return [e.seat for e in sorted(entries, key=lambda entry: entry.number) if e.seat]

    def left_over(self, before: Period | None) -> Iterator[Entry]:
        """The unused decisions that were due before this night or day. None gives them all."""
        for entry in sorted(self.unused, key=lambda entry: entry.round):
            due = Period(entry.round, is_day=entry.question not in _BY_NIGHT)
            if before is None or due < before:
                yield entry

    def _consent(self, round: int, seat: int) -> Entry | None:
        """His answer to a proposal to concede. A proposal of his own that day counts as a yes."""
        if answers := self._consents.get((round, seat)):
            return answers.pop(0)
        own = (e for e in self.unused if (e.round, e.seat, e.verb) == (round, seat, "concede"))
        return next(own, None)

    def _in_talk(self, kind: str, stage: Stage, seat: int, entry: Entry | None) -> Entry | None:
        """The seat's next decision in the day's talk.

        A power, or a refusal to interrupt, is due only once everything listed before it has happened.
        """
        entries, entitled = self.talk.get(stage, []), self.entitled.get(stage, ())
        if kind == "speak" and entry:
            self._turns_taken.add(entry)
            return entry
        for upcoming in entries:
            if upcoming in self._turns_taken:
                continue
            is_power = upcoming.verb not in ("speak", "pass", "concede")
            if upcoming.seat == seat and (is_power or upcoming.question == kind):
                interrupts = self._interrupts(upcoming, entries) or seat not in entitled
                if interrupts == (kind == "interrupt"):
                    self._turns_taken.add(upcoming)
                    return upcoming
            gets_a_turn = upcoming.question == "speak" and upcoming.seat in entitled
            if gets_a_turn or upcoming in self.unused:
                break
        return None

    def _interrupts(self, entry: Entry, entries: list[Entry]) -> bool:
        if entry.verb != "explode":
            return entry.question == "interrupt"
        turns = (other for other in entries if other is not entry and other.question == "speak")
        return self.record.board.settings.explode == "any_time" and (
            entry.question == "interrupt" or any(other.seat == entry.seat for other in turns)
        )
