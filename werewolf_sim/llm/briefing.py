"""The values that the prompt templates can use, all taken from one seat's observation."""

from typing import Any

from werewolf_sim.engine import events as ev
from werewolf_sim.engine.actions import VERBS, Verdict
from werewolf_sim.engine.observation import Observation
from werewolf_sim.engine.roles import WOLVES
from werewolf_sim.wording.narrator import Narrator, voters_by_target


def table_summary(observation: Observation) -> dict[str, Any]:
    """What everyone knows."""
    dead: list[dict[str, Any]] = []
    peaceful, ballots, flipped = [], [], None
    roles: dict[int, str | None] = {}
    checks: dict[int, dict[int, Verdict]] = {}
    order: tuple[int, ...] = ()
    for event in observation.events:
        if event.audience is not None:
            continue
        if isinstance(event, ev.Speech):
            if event.claim or event.checks:
                roles[event.seat] = event.claim or roles.get(event.seat)
                checks.setdefault(event.seat, {}).update({c.seat: c for c in event.checks})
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
            {"seat": seat, "role": roles[seat], "checks": list(checks[seat].values())}
            for seat in sorted(roles)
        ],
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
