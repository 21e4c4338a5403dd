"""The public state, with the clues that the bots draw from it as events arrive."""

from collections.abc import Hashable
from functools import lru_cache
from typing import Any, ClassVar

from werewolf_sim.engine import events as ev
from werewolf_sim.engine.boards import Board
from werewolf_sim.engine.public import PublicState
from werewolf_sim.language.hearing.speeches import understood

KnownSides = dict[int, bool]  # For some seats, whether each is a wolf.


class Conclusions(dict[Hashable, Any]):
    """A cache of what follows from one revision of the notes, by what else it assumes."""


class Notes(PublicState):
    """The public state as the bots read it. `revision` rises whenever a clue changes.

    The bots at a table share their notes, so they go on with `notes_after` and never change them.
    """

    containers: ClassVar[tuple[str, ...]] = (
        *PublicState.containers,
        *("shown", "shown_gods", "dead_after_each_wave", "god_claims", "claimants"),
        *("first_reports", "sensed", "accused", "vouched", "contradicted", "confessed"),
        *("backers", "vague", "calls"),
    )

    def __init__(self, board: Board) -> None:
        super().__init__(board)
        self.seats, self.wolves = range(1, board.size + 1), board.wolves
        outside_the_pack = self.ruleset.wolf_team - self.ruleset.wolves
        # With a possessed on the board, a false claim does not prove that a player is a wolf.
        self.has_possessed = not outside_the_pack.isdisjoint(board.cards)
        self.revision, self.conclusions = 0, Conclusions()
        self.shown: KnownSides = {}  # The sides that public events have proven.
        self.shown_gods: dict[str, int] = {}
        self.dead: set[int] = set()
        self.dead_after_each_wave: list[list[int]] = []
        # Only a claim to a god on the board counts here. Reporting a check is a claim to the seer.
        self.god_claims: dict[int, str] = {}
        self.claimants: dict[str, list[int]] = {}  # All who have ever claimed each god, in order.
        self.first_reports: dict[int, KnownSides] = {}  # What each seat first said of each check.
        self.sensed: dict[int, KnownSides] = {}  # What each claimed medium says of the exiled.
        self.accused: set[int] = set()  # Whoever a reported check has called a wolf.
        self.vouched: dict[int, int] = {}  # Whom each claimed witch calls good.
        self.contradicted: set[int] = set()  # Whoever has contradicted himself.
        self.confessed: set[int] = set()
        self.backers: dict[int, int] = {}  # The claimed seer whom each seat last backed or elected.
        self.vague: set[int] = set()  # Whoever gave no view of his own in his latest day speech.
        self.calls: dict[int, int] = {}  # Today's calls since the last claim or accusation.
        self.latest_text = ""  # What the last speaker said.
        self._in_wave = False

    @property
    def claimed_seers(self) -> list[int]:
        return self.claimants.get("seer", [])

    def see(self, event: ev.Event) -> None:
        """Take in the next public event. Of a speech, both the words and the fields count."""
        self.take_in(
            understood(event, self.board, self.names) if type(event) is ev.Speech else event
        )

    def take_in(self, event: ev.Event) -> None:
        """Like `see`, for an event whose words have already been turned into statements."""
        if type(event) is ev.Speech:
            self.latest_text = event.text or self.latest_text
            if not self.is_idle(event):
                self._hear(event)
                self._note_speech(event)
        elif type(event) is ev.Voted:
            super().see(event)
            if event.target and event.phase == "day":
                self.calls[event.seat] = event.target
        elif type(event) is ev.NightFell:
            super().see(event)
            self.calls = {}
        else:
            deaths, proofs = len(self.deaths), len(self.proofs)
            super().see(event)
            self.revision += type(event) not in _NO_CLUE
            if len(self.deaths) > deaths:
                self._note_deaths()
            elif type(event) is ev.Ballot and event.phase == "election":
                seers = self.claimed_seers
                self.backers |= {s: seer for s, seer in event.votes if seer and seer in seers}
            for proof in self.proofs[proofs:]:
                self._note_proof(proof.seat, proof.roles, proof.wolf)
        self._in_wave = type(event) in _DEATHS

    def has_spoken_today(self, seat: int) -> bool:
        return seat in self.day_speeches and self.day_speeches[seat].round == self.round

    def passed_over(self, seer: int) -> int | None:
        """The seat that a seer who died at night had planned to check, if it did not get his badge."""
        if seer not in self.heirs or not any(seer in dead for dead in self.nights):
            return None
        planned = [s for s in self.badge_plans.get(seer, ()) if s not in self.reports.get(seer, ())]
        return planned[0] if planned and planned[0] != self.heirs[seer] else None

    def is_idle(self, speech: ev.Speech) -> bool:
        """Whether a speech states nothing on day 0 or on a spare turn. That is not suspicious."""
        if speech.has_statements:
            return False
        later_turn = self.board.settings.pass_ends_talk and self.has_spoken_today(speech.seat)
        return later_turn or not speech.round

    def _note_speech(self, speech: ev.Speech) -> None:
        seat, claim, call = speech.seat, speech.claim, speech.call
        accuses = False
        for read in speech.reads:
            accuses = accuses or self.ruleset.accuses(read.verdict)
            if read.verdict == "seer" and read.seat not in (seat, self.backers.get(seat)):
                self.backers[seat] = read.seat
                self.revision += 1
        if speech.phase == "day":
            # Anyone can say that he is a villager, or that others are good, so neither is a view.
            own_view = (
                accuses
                or claim in self.ruleset.gods
                or speech.checks
                or (call and call not in self.calls.values())
            )
            if own_view and seat in self.vague:
                self.vague.remove(seat)
                self.revision += 1
            elif not own_view and seat not in self.vague:
                self.vague.add(seat)
                self.revision += 1
        if claim in self.ruleset.wolf_team:
            if seat not in self.confessed:
                self.confessed.add(seat)
                self.revision += 1
                self.calls = {}
        elif claim and claim != "villager":
            self._note_claim(seat, claim)
        elif speech.checks and seat not in self.god_claims:
            self._note_claim(seat, "seer")
        if call and speech.phase != "election":
            self.calls[seat] = call
        for check in speech.checks:
            wolf = self.ruleset.accuses(check.verdict)
            if self.god_claims.get(seat) == "medium":
                if check.seat not in (sensed := self.sensed.get(seat, {})):
                    self.revision += 1
                    self.sensed[seat] = sensed | {check.seat: wolf}
            else:
                self._note_report(seat, check.seat, wolf)
        if self.god_claims.get(seat) == "witch" and seat not in self.vouched:
            trusted = [read.seat for read in speech.reads if read.verdict == "good"]
            if saved := speech.saved or (trusted[0] if len(trusted) == 1 else None):
                self.vouched[seat] = saved
                self.revision += 1

    def _note_claim(self, seat: int, role: str) -> None:
        if self.god_claims.get(seat) == role:
            return
        self.revision += 1
        self.calls.clear()  # They were made without knowing of this claim.
        possible = role in self.ruleset.gods and role in self.board.cards
        if seat in self.god_claims or not possible:
            self.contradicted.add(seat)
        if possible:
            self.god_claims[seat] = role
            if seat not in (claimants := self.claimants.get(role, [])):
                self.claimants[role] = [*claimants, seat]

    def _note_report(self, seat: int, target: int, wolf: bool) -> None:
        reports = self.first_reports.setdefault(seat, {})
        if target not in reports and len(reports) >= self.round:  # Nobody checks twice a night.
            self.revision += seat not in self.contradicted
            self.contradicted.add(seat)
        elif reports.get(target) != wolf:
            self.revision += 1
            if wolf:
                self.accused.add(target)
                self.calls.clear()
            if target in reports:
                self.contradicted.add(seat)
            else:
                self.first_reports[seat] = reports | {target: wolf}

    def _note_proof(self, seat: int, roles: tuple[str, ...], wolf: bool | None) -> None:
        if wolf is not None:
            self.shown[seat] = wolf
        if len(roles) == 1 and roles[0] in self.ruleset.gods:
            self.shown_gods[roles[0]] = seat
            self._note_claim(seat, roles[0])

    def _note_deaths(self) -> None:
        # Deaths that are told one straight after another are one wave.
        if self._in_wave and self.dead_after_each_wave:
            self.dead_after_each_wave.pop()
        self.dead = {death.seat for death in self.deaths}
        self.dead_after_each_wave.append(sorted(self.dead))


@lru_cache(maxsize=64)
def blank_notes(board: Board) -> Notes:
    return Notes(board)


@lru_cache(maxsize=512)
def notes_after(notes: Notes, event: ev.Event) -> Notes:
    later = notes.copy()
    later.see(event)
    if later.revision != notes.revision:
        later.conclusions = Conclusions()
    return later


_DEATHS = frozenset((ev.Dawn, ev.Died))
_NO_CLUE = frozenset(
    (ev.DayBroke, ev.TalkBegan, ev.Stood, ev.Withdrew, ev.Elected, ev.NobodyExiled)
)
