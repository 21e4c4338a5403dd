"""Making a speech heard."""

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
        )
    )
