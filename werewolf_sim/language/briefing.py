"""The values that the prompt templates can use, all taken from one seat's observation."""

from collections.abc import Iterable, Iterator
from typing import Any

from werewolf_sim.base import safe
from werewolf_sim.engine import events as ev
from werewolf_sim.engine.actions import Verdict
from werewolf_sim.engine.observation import Observation
from werewolf_sim.engine.public import Proof, PublicState
from werewolf_sim.engine.questions import is_compulsory
from werewolf_sim.language.narrator import Narrator


def table_summary(observation: Observation) -> dict[str, Any]:
    """What everyone knows."""
    state, question = PublicState.after(observation.events, observation.board), observation.question
    speaking = question and question.kind == "speak" and question.phase != "night"
    order = state.speakers if speaking and observation.seat in state.speakers else ()
    later = order[order.index(observation.seat) + 1 :] if order else ()
    proofs = [state.proof_of(seat) for seat in sorted({proof.seat for proof in state.proofs})]
    stating = {*state.claims, *state.reports, *state.saves, *state.badge_plans}
    return {
        "round": observation.round,
        "phase": observation.phase,
        "alive": observation.alive,
        "sheriff": observation.sheriff,
        "dead": [death._asdict() for death in state.deaths],
        "peaceful": [round for round, dead in enumerate(state.nights, 1) if not dead],
        "flipped": next((proof.seat for proof in state.proofs if proof.how == "flip"), None),
        "silenced": sorted(state.silenced.intersection(state.alive)),
        "claims": [_claims_of(seat, state) for seat in sorted(stating)],
        "proofs": [_by_side(proof) for proof in proofs if proof],
        "ballots": [
            {"round": b.round, "phase": b.phase, "number": b.ballot, "voters": b.voters_by_target()}
            for b in state.ballots
            if b.votes
        ],
        "to_speak": [seat for seat in later if seat in observation.alive],
    }


def _claims_of(seat: int, state: PublicState) -> dict[str, Any]:
    role, reports, proof = state.claim_of(seat), state.reports.get(seat, {}), state.proof_of(seat)
    accuses = state.ruleset.accuses
    truths = (
        {state.ruleset.is_true(role, held) for held in proof.roles} if proof and role else set()
    )
    return {
        "seat": seat,
        "alive": seat in state.alive,
        "role": role,
        "earlier_roles": list(dict.fromkeys(state.claims.get(seat, [])[:-1])),
        "checks": [Verdict(target, verdicts[-1]) for target, verdicts in reports.items()],
        "earlier_checks": [
            Verdict(target, verdict)
            for target, verdicts in reports.items()
            for verdict in dict.fromkeys(verdicts)
            if accuses(verdict) != accuses(verdicts[-1])
        ],
        "saved": state.saves.get(seat),
        "badge_plan": state.badge_plans.get(seat, ()),
        "proven": truths == {True},
        "disproven": truths == {False},
    }


def _by_side(proof: Proof) -> dict[str, Any]:
    """A proof of a whole side names the side, and not each of its roles."""
    whole_side = len(proof.roles) > 1 and proof.wolf is not None
    roles = ["wolf" if proof.wolf else "good"] if whole_side else list(proof.roles)
    return {"seat": proof.seat, "roles": roles, "how": proof.how}


def own_position(observation: Observation) -> dict[str, Any]:
    board, personas = observation.board, observation.personas
    side = board.ruleset.sides[observation.role]
    for event in observation.events:
        if event.audience is not None:
            side = event.new_side(board) or side
    return {
        "seat": observation.seat,
        "my_role": observation.role,
        "side": side,
        "in_pack": observation.is_wolf,
        "lover": observation.lover,
        "potions": observation.potions,
        "public_persona": personas and safe.for_prompt(personas[observation.seat - 1]),
    }


def secret_facts(events: Iterable[ev.Event]) -> Iterator[tuple[ev.Event, str | None]]:
    """Each secret event but the seat's own card, with "night" or "day", or None at the deal."""
    phase = None
    for event in events:
        if isinstance(event, ev.NightFell | ev.DayBroke):
            phase = event.kind
        elif event.audience is not None and not isinstance(event, ev.Dealt):
            yield event, phase


def legal_lines(observation: Observation, narrator: Narrator) -> list[str]:
    """One line for each kind of legal action, with its name in quotes."""
    question, board = observation.question, observation.board
    assert question is not None
    phrases, passes = narrator.phrases["actions"], narrator.phrases["passes"]
    groups: dict[tuple[str, bool], set[int]] = {}
    for action in observation.legal_actions[:-1]:
        seats = (action.target,) if action.target else action.targets
        choices = groups.setdefault((action.action, bool(seats)), set())
        choices.update(seats if action.amount is None else (action.amount,))
    lines = []
    for (verb, aimed), choices in groups.items():
        takes = board.ruleset.verbs[verb].takes or "plain"
        usual = phrases["plain" if takes == "target" and not aimed else takes]
        phrase = phrases.get(f"{verb}_target" if aimed else verb, usual)
        shown = narrator.player if aimed and narrator.names else str
        lines.append(phrase.format(action=verb, choices=", ".join(map(shown, sorted(choices)))))
    if is_compulsory(question.kind, board):
        return lines
    in_discussion = (
        question.kind == "speak" and question.phase != "election" and question.ballot == 1
    )
    key = "speak_for_good" if in_discussion and board.settings.pass_ends_talk else question.kind
    return [*lines, passes.get(key, passes["default"])]
