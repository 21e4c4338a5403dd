"""The kinds of store, and what each means for those who read it."""

from collections.abc import Collection
from typing import NamedTuple

from werewolf_sim.engine.ruleset import Ruleset

# The keys of a `[lineup]`, besides the names of roles.
WOLVES, OTHERS = "wolves", "others"


class Design(NamedTuple):
    """How a store's games came about. Its name is what the store records."""

    name: str
    holds_games: bool = True
    # One agent may hold a whole side, which makes the game a matchup of two agents.
    has_matchups: bool = False
    # Agents are compared in the roles that a line-up lists, and not by side.
    compares_roles: bool = False
    # Its games may be reported together with those of another design.
    pools_with_others: bool = True
    # Its games were played elsewhere, so they follow no schedule, and a pass may be a mere gap.
    is_imported: bool = False
    # All its games go on from one position of another run's game.
    is_fork: bool = False
    # Models and questions may be added to it freely.
    is_open_ended: bool = False


SIDES = Design("sides", has_matchups=True)
MIXED = Design("mixed")
SHUFFLED = Design("shuffled")
SEAT = Design("seat", pools_with_others=False)
ROLES = Design("roles", compares_roles=True, pools_with_others=False)
ONE_GAME = Design("table", has_matchups=True)
RECORDS = Design("records", has_matchups=True, is_imported=True)
FORK = Design("fork", has_matchups=True, pools_with_others=False, is_fork=True)
QUIZ = Design("quiz", holds_games=False)
ANNOTATION = Design("annotation", holds_games=False, is_open_ended=True)
ENVIRONMENT = Design("environment", holds_games=False)
REVIEW = Design("review", holds_games=False)

BY_NAME = {
    design.name: design
    for design in (
        SIDES,
        MIXED,
        SHUFFLED,
        SEAT,
        ROLES,
        ONE_GAME,
        RECORDS,
        FORK,
        QUIZ,
        ANNOTATION,
        ENVIRONMENT,
        REVIEW,
    )
}


def lineup_key(role: str, keys: Collection[str], ruleset: Ruleset) -> str:
    """The key of a `[lineup]` that seats this role. The role's own comes before `wolves`."""
    if role in keys:
        return role
    return WOLVES if WOLVES in keys and role in ruleset.wolf_team else OTHERS
