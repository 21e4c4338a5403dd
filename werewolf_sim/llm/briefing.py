"""The values that the prompt templates can use, all taken from one seat's observation."""

from collections import defaultdict
from collections.abc import Container
from typing import Any

from werewolf_sim.engine import events as ev
from werewolf_sim.engine.actions import VERBS, Verdict
from werewolf_sim.engine.boards import Board
from werewolf_sim.engine.observation import Observation
from werewolf_sim.engine.roles import WOLVES, accuses
from werewolf_sim.wording.narrator import Narrator, voters_by_target


class _Claims:
    """One seat's claims to a role and its reported checks, in the order in which they changed."""

    def __init__(self) -> None:
        self._roles: list[str] = []
        self._checks: dict[int, Verdict] = {}
        self._retracted: list[Verdict] = []

    def hear(self, speech: ev.Speech) -> None:
        if speech.claim and self._roles[-1:] != [speech.claim]:
            self._roles.append(speech.claim)
        for check in speech.checks:
            earlier = self._checks.get(check.seat, check)
            if accuses(earlier.verdict) != accuses(check.verdict):
                self._retracted.append(earlier)
            self._checks[check.seat] = check

    def summary(self, seat: int, alive: bool, proof: dict[str, Any] | None) -> dict[str, Any]:
        role = self._roles[-1] if self._roles else None
        possible = proof["roles"] if proof and role else None
        return {
            "seat": seat,
            "alive": alive,
            "role": role,
            "earlier_roles": list(dict.fromkeys(self._roles[:-1])),
            "checks": list(self._checks.values()),
            "earlier_checks": list(dict.fromkeys(self._retracted)),
            "proven": possible == [role],
            "disproven": possible is not None and role not in possible,
        }


def _shown_by(event: ev.Event, board: Board) -> list[tuple[int, list[str]]]:
    """The seats that a public event proves something of, each with the roles that it may have."""
    shown: dict[int, Container[str]] = {}
    match event:
        case ev.Revealed():
            shown = {event.seat: [event.role]}
        case ev.Flipped():
            shown = {event.seat: ["idiot"]}
        case ev.Shot():
            shown = {event.seat: ["hunter", "wolf_king"]}
        case ev.Exploded():
            shown = {event.seat: ["white_wolf_king"] if event.target else WOLVES}
        case ev.Dueled():
            others = set(board.cards) - WOLVES - {"knight"}
            shown = {event.seat: ["knight"], event.target: WOLVES if event.wolf else others}
    return [(seat, [r for r in board.counts if r in roles]) for seat, roles in shown.items()]


def _by_side(proof: dict[str, Any]) -> dict[str, Any]:
    """A proof of a whole side names the side, and not each of its roles."""
    sides = {"wolf" if role in WOLVES else "good" for role in proof["roles"]}
    return proof | {"roles": list(sides)} if len(sides) == 1 < len(proof["roles"]) else proof


def table_summary(observation: Observation) -> dict[str, Any]:
    """What everyone knows."""
    dead: list[dict[str, Any]] = []
    peaceful, ballots, flipped = [], [], None
    claims: dict[int, _Claims] = defaultdict(_Claims)
    proofs: dict[int, dict[str, Any]] = {}
    order: tuple[int, ...] = ()
    for event in observation.events:
        if event.audience is not None:
            continue
        for seat, roles in _shown_by(event, observation.board):
            # The narrowest proof stands: a card that is shown says more than a shot.
            if seat not in proofs or len(roles) < len(proofs[seat]["roles"]):
                proofs[seat] = {"seat": seat, "roles": roles, "how": event.kind}
        if isinstance(event, ev.Speech):
            if event.claim or event.checks:
                claims[event.seat].hear(event)
        elif isinstance(event, ev.TalkBegan):
            order = event.seats
        elif isinstance(event, ev.Dawn):
            dead += [{"seat": seat, "round": event.round, "cause": None} for seat in event.seats]
            peaceful += [] if event.seats else [event.round]
        elif isinstance(event, ev.Died):
            dead.append({"seat": event.seat, "round": event.round, "cause": event.cause})
        elif isinstance(event, ev.Flipped):
            flipped = event.seat
        elif isinstance(event, ev.Ballot) and event.votes:
            ballots.append(event)

    question = observation.question
    speaking = question and question.kind == "speak" and question.phase != "night"
    later = order[order.index(observation.seat) + 1 :] if speaking else ()
    return {
        "round": observation.round,
        "phase": observation.phase,
        "alive": observation.alive,
        "sheriff": observation.sheriff,
        "dead": dead,
        "peaceful": peaceful,
        "flipped": flipped,
        "claims": [
            claims[seat].summary(seat, seat in observation.alive, proofs.get(seat))
            for seat in sorted(claims)
        ],
        "proofs": [_by_side(proofs[seat]) for seat in sorted(proofs)],
        "ballots": [
            {"round": b.round, "phase": b.phase, "number": b.ballot, "voters": voters_by_target(b)}
            for b in ballots
        ],
        "to_speak": [seat for seat in later if seat in observation.alive],
    }


def own_position(observation: Observation) -> dict[str, Any]:
    side = "wolves" if observation.is_wolf else "good"
    for event in observation.events:
        if isinstance(event, ev.LoversMet) and len({role in WOLVES for role in event.roles}) == 2:
            side = "lovers"
    return {
        "seat": observation.seat,
        "my_role": observation.role,
        "side": side,
        "lover": observation.lover,
        "potions": observation.potions,
    }


def legal_lines(observation: Observation, narrator: Narrator) -> list[str]:
    """One line for each kind of legal action, with its name in quotes."""
    assert observation.question is not None
    phrases, passes = narrator.phrases["actions"], narrator.phrases["passes"]
    groups: dict[tuple[str, bool], set[int]] = {}
    for action in observation.legal_actions[:-1]:
        seats = (action.target,) if action.target else action.targets
        groups.setdefault((action.action, bool(seats)), set()).update(seats)
    lines = []
    for (verb, aimed), choices in groups.items():
        takes = VERBS[verb].takes or ""
        phrase = phrases.get(f"{verb}_target" if aimed else verb) or phrases[takes]
        lines.append(phrase.format(action=verb, choices=", ".join(map(str, sorted(choices)))))
    return [*lines, passes.get(observation.question.kind, passes["default"])]
