"""A model of how people on the good side vote, fitted by `experiments/fitting/fit_listener.py`.

It is a conditional logit: each candidate has features, as the voter knows them, and his chance of
getting the vote grows with their weighted sum. A speaker who names several seats divides one weight
among them.
"""

import json
from collections.abc import Mapping
from functools import cache
from math import exp
from operator import countOf
from pathlib import Path

from werewolf_sim.agents.bots.memory import Memory
from werewolf_sim.engine import events as ev
from werewolf_sim.engine.observation import Observation
from werewolf_sim.language.hearing.speeches import understood

Features = dict[str, float]
_EACH_BACKER = 0.7  # What one more supporter adds to the log-odds of a claimed seer being believed.


@cache
def fitted_weights() -> Mapping[str, float]:
    return dict(json.loads(Path(__file__).with_suffix(".json").read_text("utf-8")))


def vote_chances(
    observation: Observation, weights: Mapping[str, float] | None = None
) -> dict[int, float]:
    """The chance that a person in this good seat would now vote to exile each other player."""
    weights = weights or fitted_weights()
    odds = {
        seat: exp(sum(weights.get(name, 0) * value for name, value in features.items()))
        for seat, features in features_of(observation).items()
    }
    total = sum(odds.values())
    return {seat: own / total for seat, own in odds.items()}


def features_of(observation: Observation) -> dict[int, Features]:
    """The features of each candidate on the ballot, or between votes of each living player."""
    question, seats = observation.question, observation.alive
    if question and question.kind == "vote":
        seats = tuple(option.target or 0 for option in question.options)
    view = _VotersView(observation)
    return {
        seat: view.secrets(seat) | view.claims(seat) | view.talk(seat) | view.ballots(seat)
        for seat in seats
        if seat != observation.seat
    }


class _VotersView:
    def __init__(self, observation: Observation) -> None:
        self._me, self._role = observation.seat, observation.role
        self._memory = Memory(observation)
        notes = self._notes = self._memory.notes
        self._known = notes.shown | self._memory.known
        # Whether one seat last called another a wolf.
        self._stances: dict[int, dict[int, bool]] = {}
        self._calls: dict[int, int] = {}  # Today's calls, in the order made.
        for event in observation.events:
            if type(event) is ev.Speech and event.audience is None:
                self._hear(understood(event, observation.board, notes.names), observation.round)
        self._seers = notes.claimed_seers
        self._liars = {seat for seat in notes.seats if seat != self._me and self._has_lied(seat)}
        self._belief = self._belief_in_seers()

    def _hear(self, speech: ev.Speech, today: int) -> None:
        seat, accuses = speech.seat, self._notes.ruleset.accuses
        stances = self._stances.setdefault(seat, {})
        stances |= {
            v.seat: accuses(v.verdict) for v in (*speech.reads, *speech.checks) if v.seat != seat
        }
        if speech.call and speech.call != seat:
            stances[speech.call] = True
            if speech.round == today and seat != self._me:
                self._calls.pop(seat, None)
                self._calls[seat] = speech.call

    def _has_lied(self, seat: int) -> bool:
        notes = self._notes
        reports = notes.first_reports.get(seat, {})
        return (
            self._known.get(seat, False)
            or seat in notes.confessed
            or seat in notes.claimants.get(self._role, ())
            or any(self._known.get(target, wolf) != wolf for target, wolf in reports.items())
        )

    def _belief_in_seers(self) -> dict[int, float]:
        """The voter's belief in each claimed seer, estimated from how the others have sided."""
        odds = {}
        for seer in self._seers:
            if seer not in self._liars:
                sides = [
                    v.get(seer)
                    for s, v in self._stances.items()
                    if s not in (*self._seers, *self._liars)
                ]
                odds[seer] = exp(_EACH_BACKER * (sides.count(False) - sides.count(True)))
        return {seer: odds.get(seer, 0) / (sum(odds.values()) or 1) for seer in self._seers}

    def secrets(self, seat: int) -> Features:
        theirs = self._stances.get(seat, {})
        return {
            "I know he is a wolf": self._known.get(seat) is True,
            "I know he is good": self._known.get(seat) is False,
            "I know he was attacked": seat in self._memory.attacks.values(),
            "I know he has lied": seat in self._liars,
            "claims my role": seat in self._notes.claimants.get(self._role, ()),
            "trusts a liar": any(theirs.get(liar) is False for liar in self._liars),
            "accuses a liar": any(theirs.get(liar) for liar in self._liars),
        }

    def claims(self, seat: int) -> Features:
        notes, belief = self._notes, self._belief
        role = notes.god_claims.get(seat)
        contested = role is not None and len(notes.claimants[role]) > 1
        reports = {seer: notes.first_reports.get(seer, {}).get(seat) for seer in self._seers}
        theirs = self._stances.get(seat, {})
        return {
            "confessed": seat in notes.confessed,
            "contradicted himself": seat in notes.contradicted,
            "the only seer": role == "seer" and not contested,
            "a contested seer": role == "seer" and contested,
            "a contested seer, as believed": belief[seat] if role == "seer" and contested else 0,
            "a seer who cleared me": notes.first_reports.get(seat, {}).get(self._me) is False,
            "an uncontested god": role not in (None, "seer") and not contested,
            "a contested god": role not in (None, "seer") and contested,
            "vouched for by a witch": seat in notes.vouched.values(),
            "reported as a wolf": seat in notes.accused,
            "reported as a wolf, as believed": sum(belief[s] for s in belief if reports[s]),
            "cleared, as believed": sum(belief[s] for s in belief if reports[s] is False),
            "backs the believed seer": sum(belief[s] for s in belief if theirs.get(s) is False),
            "accuses the believed seer": sum(belief[s] for s in belief if theirs.get(s)),
            "backs a doubted seer": sum(1 - belief[s] for s in belief if theirs.get(s) is False),
        }

    def talk(self, seat: int) -> Features:
        notes, mine, theirs = (
            self._notes,
            self._stances.get(self._me, {}),
            self._stances.get(seat, {}),
        )
        callers = [caller for caller, call in self._calls.items() if call == seat]
        honest = [caller for caller in callers if caller not in self._liars]
        gods = [
            seats[0]
            for role, seats in notes.claimants.items()
            if len(seats) == 1 and role != "seer"
        ]
        opinions = {True: 0.0, False: 0.0}
        for speaker, stances in self._stances.items():
            if seat in stances and speaker != self._me and speaker not in self._liars:
                opinions[stances[seat]] += 1 / countOf(stances.values(), stances[seat])
        return {
            "called at all": bool(callers),
            "share of the calls": len(honest) / max(len(self._calls), 3),
            "called by a liar": len(callers) > len(honest),
            "called by the believed seer": sum(self._belief.get(caller, 0) for caller in callers),
            "called by an uncontested god": any(god in honest for god in gods),
            "called by one I trusted": any(mine.get(caller) is False for caller in honest),
            "called by one who accuses me": any(self._stances[c].get(self._me) for c in callers),
            "called last": list(self._calls.values())[-1:] == [seat],
            "accused": opinions[True] / len(notes.alive),
            "trusted": opinions[False] / len(notes.alive),
            "accuses me": theirs.get(self._me) is True,
            "calls for my exile": self._calls.get(seat) == self._me,
            "trusts me": theirs.get(self._me) is False,
            "I accused him before": mine.get(seat) is True,
            "I trusted him before": mine.get(seat) is False,
            "gave no view": seat in notes.vague,
        }

    def ballots(self, seat: int) -> Features:
        exiles = [dict(ballot.votes) for ballot in self._notes.ballots if ballot.phase == "day"]
        votes = exiles[-1] if exiles else {}
        his, mine = votes.get(seat), votes.get(self._me)
        return {
            "I voted for him": mine == seat,
            "voted for me": his == self._me,
            "voted with me": his is not None and his == mine,
            "voted for the believed seer": self._belief.get(his or 0, 0),
        }
