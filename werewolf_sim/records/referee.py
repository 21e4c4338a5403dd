"""Playing a record through the engine."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec import structs

from werewolf_sim.engine import events as ev
from werewolf_sim.engine.actions import PASS
from werewolf_sim.engine.draws import Draws, talk_key
from werewolf_sim.engine.game import Game, dealt_game, transcript_of
from werewolf_sim.engine.observation import Observation
from werewolf_sim.engine.transcript import Transcript
from werewolf_sim.errors import IllegalActionError, InputError
from werewolf_sim.records.record import Entry, Record, stage_of
from werewolf_sim.roles.little_girl import Peeked

Stage = tuple[int, str, int, int]  # A round, phase, ballot and turn.


class Ruling(NamedTuple):
    """The game as far as the record could be followed, and what was wrong with it."""

    transcript: Transcript
    error: str | None


def referee(record: Record) -> Ruling:
    decisions = _Decisions(record)
    game = dealt_game(record.board, record.roles, _RecordedDraws(record, decisions))
    error = None
    try:
        if decisions.repeated:
            raise InputError(decisions.repeated)
        _follow(game, decisions, record.last_round)
    except InputError as fault:
        error = str(fault)

    transcript = transcript_of(game)
    events = [event for event in transcript.events if event.round <= record.last_round]
    if not error and record.stated_winner not in (None, game.winner):
        result = f"the winner is {game.winner}" if game.over else "the game is not over"
        error = (
            f"The file gives the winner as {record.stated_winner}, but by its decisions {result}."
        )
    return Ruling(structs.replace(transcript, events=events), error)


def _follow(game: Game, decisions: "_Decisions", last_round: int) -> None:
    stage = (1, True)
    while not game.over and game.round <= last_round:
        observation = game.observe(game.pending[0])
        # A decision that was never asked for often explains a later illegal one, so it comes first.
        if stage != (stage := (game.round, observation.phase == "night")):
            decisions.check_all_used(game, stage)
        entry = decisions.take(observation)
        try:
            game.act(observation.seat, entry.action if entry else PASS)
        except IllegalActionError as error:
            raise InputError(f"{entry}: {error}") from None
        if entry and "saw" in entry.draws:
            _check_sighting(game, entry)
    decisions.check_all_used(game, None)


def _check_sighting(game: Game, entry: Entry) -> None:
    peek = next(event for event in reversed(game.events) if isinstance(event, Peeked))
    if peek.saw != entry.draws["saw"]:
        raise InputError(f"{entry}: the little girl sees a living wolf whom she has not yet seen.")


class _Decisions:
    """A record's decisions, found by the question that each answers."""

    def __init__(self, record: Record) -> None:
        self.record = record
        self.unused: dict[Entry, None] = {}
        self.by_question: dict[tuple[object, ...], Entry] = {}
        self.talk: dict[Stage, list[Entry]] = {}
        self.entitled: dict[Stage, tuple[int, ...]] = {}  # Who gets a turn, as the engine says.
        self.turns_taken: set[Entry] = set()
        self.repeated: str | None = None
        self._index()

    def _index(self) -> None:
        for entry in self.record.entries:
            if not entry.question:
                continue
            # An explosion may come after the same wolf's speech, where the settings allow that.
            slot = "explode" if entry.action.action == "explode" else entry.question
            key: tuple[object, ...] = (entry.round, entry.seat, slot, entry.stage)
            if slot == "interrupt":  # A wolf declines once after every speech.
                key += (entry.number,)
            earlier = self.by_question.get(key)
            if entry.action.action != "pass":
                if earlier and earlier in self.unused and not self.repeated:
                    rule = self.record.board.ruleset.verbs[entry.verb].rule
                    self.repeated = f"{entry} repeats decision {earlier.number}: {rule}."
                self.unused[entry] = None
            elif earlier:
                continue
            self.by_question[key] = entry
        for entry in sorted(self.by_question.values(), key=lambda entry: entry.number):
            spoken = entry.question in ("speak", "interrupt")
            if spoken and entry.stage and (entry in self.unused or entry.verb == "pass"):
                self.talk.setdefault((entry.round, *entry.stage), []).append(entry)

    def take(self, observation: Observation) -> Entry | None:
        question, round, seat = observation.question, observation.round, observation.seat
        assert question is not None
        stage = (question.phase, question.ballot, question.turn)
        entry = self.by_question.get((round, seat, question.kind, stage_of(question.kind, *stage)))
        if question.kind == "kill":
            entry = entry or self.by_question.get((round, None, "kill", None))
        elif question.kind in ("speak", "interrupt") and question.phase != "night":
            entry = self._in_talk(question.kind, (round, *stage), seat, entry)
        if entry:
            self.unused.pop(entry, None)
        return entry

    def speakers(self, stage: Stage, entitled: tuple[int, ...]) -> list[int]:
        """The seats that the record gives a turn, in its order."""
        entries = self.talk.get(stage, [])
        seats = [e.seat for e in entries if e.seat in entitled and not self._interrupts(e, entries)]
        return list(dict.fromkeys(seat for seat in seats if seat))

    def check_all_used(self, game: Game, before: tuple[int, bool] | None) -> None:
        for entry in self._left_over(before):
            if entry.seat is not None or not self._had_night(game, entry.round):
                raise InputError(f"{entry} was never asked for: {_why_not(entry, game)}.")

    def _left_over(self, before: tuple[int, bool] | None) -> Iterator[Entry]:
        """The unused decisions of the rounds, and of the night, that are over."""
        for entry in sorted(self.unused, key=lambda entry: entry.round):
            by_night = entry.question in ("link", "kill", "peek", "guard", "check", "potion")
            if not before or entry.round < before[0] + (by_night and not before[1]):
                yield entry

    @staticmethod
    def _had_night(game: Game, round: int) -> bool:
        return any(isinstance(event, ev.Attacked) and event.round == round for event in game.events)

    def _in_talk(self, kind: str, stage: Stage, seat: int, entry: Entry | None) -> Entry | None:
        """An explosion, or a refusal to interrupt, is due once all listed before it has happened."""
        entries = self.talk.get(stage, [])
        if kind == "speak" and entry:
            self.turns_taken.add(entry)
            return entry
        for upcoming in entries:
            if upcoming in self.turns_taken:
                continue
            if upcoming.seat == seat and (upcoming.verb == "explode" or upcoming.question == kind):
                interrupts = self._interrupts(upcoming, entries) or seat not in self.entitled[stage]
                if interrupts == (kind == "interrupt"):
                    self.turns_taken.add(upcoming)
                    return upcoming
            gets_a_turn = upcoming.question == "speak" and upcoming.seat in self.entitled[stage]
            if gets_a_turn or upcoming in self.unused:
                break
        return None

    def _interrupts(self, entry: Entry, entries: list[Entry]) -> bool:
        if entry.verb != "explode" or self.record.board.settings.explode != "any_time":
            return entry.verb == "pass" and entry.question == "interrupt"
        turns = (other for other in entries if other is not entry and other.question == "speak")
        return entry.question == "interrupt" or any(other.seat == entry.seat for other in turns)


class _RecordedDraws(Draws):
    """Lets the table's own order of talk, and its stated draws, overrule the seed."""

    def __init__(self, record: Record, decisions: _Decisions) -> None:
        stated = {
            f"{purpose}/{entry.round}": (value,)
            for entry in record.entries
            for purpose, value in entry.draws.items()
        }
        super().__init__(record.seed, stated)
        self._decisions = decisions

    def speakers(self, stage: Stage, order: tuple[int, ...]) -> tuple[int, ...]:
        listed = self._decisions.speakers(stage, order)
        self._decisions.entitled[stage] = order
        cut_short = any(
            e.verb not in ("speak", "pass") for e in self._decisions.talk.get(stage, [])[-1:]
        )
        spoken = _order_with(listed, order, cut_short)
        if spoken != order:
            self.overruled[talk_key(stage)] = spoken
        return spoken


def _order_with(listed: list[int], drawn: tuple[int, ...], cut_short: bool) -> tuple[int, ...]:
    """The most natural full order in which `listed` speak as listed."""
    if not listed:
        return drawn
    first = drawn.index(listed[0])
    around = drawn[first:] + drawn[:first]
    # Talk that ends early began with the first one listed: those before him did not stay silent.
    for order in (around if cut_short else drawn, around, around[:1] + around[:0:-1]):
        if [seat for seat in order if seat in listed] == listed:
            return order
    return (*listed, *(seat for seat in around if seat not in listed))


def _why_not(entry: Entry, game: Game) -> str:
    rule = game.board.ruleset.verbs[entry.verb].rule
    if game.over and game.round < entry.round:
        return f"the game ended in round {game.round}"
    deaths = {e.seat: e for e in game.events if isinstance(e, ev.Died) and e.round <= entry.round}
    if entry.seat is None:
        return rule
    who = f"seat {entry.seat} is the {game.roles[entry.seat - 1].replace('_', ' ')}"
    if death := deaths.get(entry.seat):
        who += f" and died in round {death.round} ({death.cause})"
    if game.over and game.round == entry.round:
        who += ", and the game ended in this round"
    return f"{who}. The rule: {rule}"


def summary(transcript: Transcript | None) -> dict[str, object]:
    events = transcript.events if transcript else []
    deaths = sorted((e.round, e.seat, e.cause) for e in events if isinstance(e, ev.Died))
    return {
        "winner": transcript and transcript.winner,
        "sheriff": next((e.seat for e in events if isinstance(e, ev.Elected)), None),
        "deaths": [{"round": round, "seat": seat, "cause": cause} for round, seat, cause in deaths],
    }
