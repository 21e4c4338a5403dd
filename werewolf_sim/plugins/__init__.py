"""What a role, a protocol or a backend is written with. `docs/reference/plugins.md` explains it."""

from werewolf_sim.engine.actions import Action, Verb, on_each
from werewolf_sim.engine.boards import Board
from werewolf_sim.engine.effects import Night
from werewolf_sim.engine.events import EVERYONE, MODERATOR, Ballot, Died, Event, Revelations, Seats
from werewolf_sim.engine.parts import Role, Talk, Voting
from werewolf_sim.engine.table import Script, Table, Wave
from werewolf_sim.engine.talk import give_turns
from werewolf_sim.plugins.backend import Backend, Generation

__all__ = [
    "EVERYONE",
    "MODERATOR",
    "Action",
    "Backend",
    "Ballot",
    "Board",
    "Died",
    "Event",
    "Generation",
    "Night",
    "Revelations",
    "Role",
    "Script",
    "Seats",
    "Table",
    "Talk",
    "Verb",
    "Voting",
    "Wave",
    "give_turns",
    "on_each",
]
