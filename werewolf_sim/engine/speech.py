"""Turning a player's speech into an event."""

from werewolf_sim.engine.actions import Action
from werewolf_sim.engine.events import Seats, Speech
from werewolf_sim.engine.table import Table


def say(table: Table, seat: int, action: Action, phase: str, audience: Seats | None) -> None:
    """Tell a speech, cut at the limit. A pass is a silent one."""
    limit = table.settings.speech_limit
    table.tell(
        Speech(
            table.round,
            audience,
            seat,
            phase,
            action.text[:limit],
            action.claim,
            action.checks,
            action.reads,
            action.call,
            len(action.text) > limit,
            action.saved,
            action.badge_plan,
        )
    )


def has_finished(table: Table, action: Action) -> bool:
    """Whether a speaker has given up his later turns. An unusable reply costs just the one."""
    return table.settings.pass_ends_talk and action.action == "pass" and not action.fallback
