"""Playing a record through the engine."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from msgspec import structs

from werewolf_sim.base.errors import IllegalActionError, InputError
from werewolf_sim.engine import events as ev
from werewolf_sim.engine.actions import PASS, Action
from werewolf_sim.engine.game import GameState, transcript_of
from werewolf_sim.engine.observation import Observation
from werewolf_sim.engine.settings import as_typed
from werewolf_sim.engine.transcript import Transcript
from werewolf_sim.plugins.boards import make_board
from werewolf_sim.plugins.roles.little_girl import Peeked
from werewolf_sim.records.decisions import Decisions, Period
from werewolf_sim.records.record import Entry, Record
from werewolf_sim.records.recorded_draws import RecordedDraws
from werewolf_sim.records.remedies import Change, changes_of_outcome, changes_that_permit

_CONCEDE = Action("concede")


class Ruling(NamedTuple):
    """The game as far as the record could be followed, and what was wrong with it."""

    transcript: Transcript
    error: str | None


def referee(record: Record) -> Ruling:
    attempt = _Attempt(record)
    error = attempt.error
    if error and (remedies := _remedies(attempt)):
        error += f' It is allowed with {" or ".join(remedies)}: set that in "rules" or with --rule.'
    transcript = transcript_of(attempt.game)
    # The engine has already begun the night after the record's last day.
    last_round = attempt.game.round if attempt.game.over else record.last_round
    events = [event for event in transcript.events if event.round <= last_round]
    return Ruling(structs.replace(transcript, events=events), error)


class _Attempt:
    """A record played as far as it goes. `faulty` is the decision that `error` is about, if any."""

    def __init__(self, record: Record) -> None:
        self.record, self._decisions = record, Decisions(record)
        self._draws = RecordedDraws(record, self._decisions)
        self.game = GameState(record.board, record.roles, self._draws, record.introduced)
        self.played: set[Entry] = set()
        self.faulty: Entry | None = None
        self.error: str | None = None
        settings = record.board.settings
        # Where the good side wins with no decision to show how, the wolves have conceded.
        self._conceded = record.stated_winner == "good" and settings.concede and settings.may_pass
        try:
            self._check_repeats()
            self._follow()
            self._check_winner()
        except InputError as fault:
            self.error = str(fault)

    def _follow(self) -> None:
        game, checked = self.game, Period(0, is_day=False)
        while not game.over and game.round <= self.record.last_round + self._conceded:
            self._draws.check(at_the_end=False)
            observation = game.observe(game.pending[0])
            period = Period(game.round, is_day=observation.phase != "night")
            # A decision that was never asked for often explains a later illegal one, so it comes first.
            if period != checked:
                self._check_all_used(period)
                checked = period
            if entry := self._decisions.take(observation):
                self._play(entry, observation.seat)
            else:
                game.act(observation.seat, self._unrecorded(observation))
        self._draws.check(at_the_end=False)
        self._check_all_used(None)
        self._draws.check(at_the_end=True)

    def _unrecorded(self, observation: Observation) -> Action:
        """A missing decision is a pass, but one wolf's concession stands for the pack."""
        assert observation.question is not None
        implied = self._conceded and not self._decisions.unused
        concedes = observation.question.kind == "concede" or implied
        return _CONCEDE if concedes and _CONCEDE in observation.legal_actions else PASS

    def _play(self, entry: Entry, seat: int) -> None:
        try:
            self.game.act(seat, entry.action)
        except IllegalActionError as error:
            raise self._fault(entry, f": {error}") from None
        if "saw" in entry.draws:
            peek = next(event for event in reversed(self.game.events) if isinstance(event, Peeked))
            if peek.saw != entry.draws["saw"]:
                rule = "the little girl sees a living wolf whom she has not yet seen"
                raise self._fault(entry, f": {rule}.")
        self.played.add(entry)

    def _check_repeats(self) -> None:
        if self._decisions.repeat:
            entry, earlier = self._decisions.repeat
            rule = self.record.board.ruleset.verbs[entry.verb].rule
            raise self._fault(entry, f" repeats decision {earlier.number}: {rule}.")

    def _check_all_used(self, before: Period | None) -> None:
        for entry in self._decisions.left_over(before):
            # The pack's kill goes unused where each wolf has a choice of his own.
            attacks = (e.round for e in self.game.events if isinstance(e, ev.Attacked))
            if entry.seat is not None or entry.round not in attacks:
                raise self._fault(entry, f" was never asked for: {self._why_not(entry)}.")

    def _check_winner(self) -> None:
        game, stated = self.game, self.record.stated_winner
        if stated not in (None, game.winner):
            result = f"the winner is {game.winner}" if game.over else "the game is not over"
            raise InputError(
                f"The file gives the winner as {stated}, but by its decisions {result}."
            )

    def _fault(self, entry: Entry, problem: str) -> InputError:
        self.faulty = entry
        return InputError(f"{entry}{problem}")

    def _why_not(self, entry: Entry) -> str:
        game = self.game
        rule = game.board.ruleset.verbs[entry.verb].rule
        if game.over and game.round < entry.round:
            return f"the game ended in round {game.round}"
        deaths = {
            e.seat: e for e in game.events if isinstance(e, ev.Died) and e.round <= entry.round
        }
        if entry.seat is None:
            return rule
        who = f"seat {entry.seat} is the {game.roles[entry.seat - 1].replace('_', ' ')}"
        if death := deaths.get(entry.seat):
            who += f" and died in round {death.round} ({death.cause})"
        elif ev.Silenced(entry.round, ev.EVERYONE, entry.seat) in game.events:
            who += " and was silenced that day"
        if game.over and game.round == entry.round:
            who += ", and the game ended in this round"
        return f"{who}. The rule: {rule}"


def _remedies(failed: _Attempt) -> list[str]:
    """The changes of one setting that allow the faulty decision, or else the whole record."""
    record, entry = failed.record, failed.faulty
    permitting = changes_that_permit(entry, record.board.settings) if entry else ()
    remedies = [typed for typed, attempt in _retries(record, permitting) if entry in attempt.played]
    outcomes = changes_of_outcome(record.board.settings, record.last_round)
    return remedies or [typed for typed, attempt in _retries(record, outcomes) if not attempt.error]


def _retries(record: Record, changes: Iterable[Change]) -> Iterator[tuple[str, _Attempt]]:
    """Each change as a user would type it, and the record played again under it."""
    for name, value in changes:
        with suppress(InputError):  # The board may not allow that setting.
            changed = replace(record, board=make_board(record.board, {name: value}))
            yield as_typed(name, value), _Attempt(changed)


def summary(transcript: Transcript | None) -> dict[str, object]:
    events = transcript.events if transcript else []
    deaths = sorted((e.round, e.seat, e.cause) for e in events if isinstance(e, ev.Died))
    return {
        "winner": transcript and transcript.winner,
        "sheriff": next((e.seat for e in events if isinstance(e, ev.Elected)), None),
        "deaths": [{"round": round, "seat": seat, "cause": cause} for round, seat, cause in deaths],
    }
