"""Whether an experiment's design, agents, boards and names fit together."""

from collections.abc import Mapping
from math import prod
from typing import Any

from werewolf_sim.base.errors import InputError
from werewolf_sim.base.spelling import fold, one_of
from werewolf_sim.engine.names import checked_names, checked_personas
from werewolf_sim.engine.ruleset import Ruleset
from werewolf_sim.experiment.spec import Experiment
from werewolf_sim.store.designs import OTHERS, WOLVES, lineup_key

MAX_LINEUPS, MAX_NAMES = 10_000, 1000


def checked_design(experiment: Experiment) -> Experiment:
    """The experiment with every agent under its exact name, and each grid's name as its agents."""
    names, design, boards = list(experiment.agents), experiment.design, experiment.made_boards
    changes = _names_and_personas(experiment)
    if len({(board.cards, board.settings) for board in boards}) < len(boards):
        raise InputError("boards lists a board twice, which would repeat its games. Keep one.")
    if design != "sides" and (experiment.matchups or not experiment.self_play):
        raise InputError('matchups and self_play belong to design = "sides". Remove them.')
    if (design == "seat") != (experiment.background is not None):
        raise InputError(
            'design = "seat" and background = "NAME" go together. Give both or neither.'
        )
    if experiment.each_role and (design != "seat" or len({frozenset(b.cards) for b in boards}) > 1):
        raise InputError('each_role needs design = "seat", and the same roles on every board.')
    if (design == "roles") != (experiment.lineup is not None):
        raise InputError('design = "roles" and a [lineup] table go together. Give both or neither.')
    if (design == "shuffled") != (experiment.seats is not None):
        raise InputError(
            'design = "shuffled" and a [seats] table go together. Give both or neither.'
        )
    if design != "shuffled" and experiment.tables:
        raise InputError('tables belongs to design = "shuffled". Remove it.')
    if experiment.seats is not None:
        changes["seats"] = _seats(experiment, experiment.seats)
    if experiment.background is not None:
        changes["background"] = one_of("agent in background:", experiment.background, names)
    compared = len(names) - 1 if design == "seat" else len(names)
    if experiment.lineup is not None:
        changes["lineup"] = _lineup(experiment, experiment.lineup)
        compared = max(map(len, changes["lineup"].values()))
    if experiment.matchups:
        changes["matchups"] = _matchups(experiment, experiment.matchups)
    elif len(names) < 2 and (design == "seat" or not experiment.self_play):
        raise InputError("This design needs at least two agents. Add one.")
    elif design == "sides" and all(spec.factors for spec in experiment.agents.values()):
        raise InputError(
            "Every agent has factors, so it has no opponent. Add an agent without them, "
            "or list matchups."
        )
    if experiment.stop == "decided" and compared < 2:
        raise InputError(
            'stop = "decided" needs two agents to compare, beside any background. Add one.'
        )
    if "margin" in experiment.model_fields_set and experiment.stop != "decided":
        raise InputError('margin belongs to stop = "decided". Add that, or remove it.')
    if design == "mixed" and len(names) > (seats := min(board.size for board in boards)):
        raise InputError(
            f'{len(names)} agents cannot share {seats} seats. Use a larger board, or design = "seat".'
        )
    return experiment.model_copy(update=changes)


def _agents_named(experiment: Experiment, name: object, where: str) -> list[str]:
    grids = (
        str(spec.factors["grid"]) for spec in experiment.agents.values() if "grid" in spec.factors
    )
    known = dict.fromkeys([*grids, *experiment.agents])
    return experiment.members(one_of(f"agent in {where}:", name, known))


def _matchups(experiment: Experiment, given: list[tuple[str, str]]) -> list[tuple[str, str]]:
    pairs: dict[tuple[str, str], None] = {}
    for pair in given:
        wolves, good = (_agents_named(experiment, name, "matchups") for name in pair)
        own = dict.fromkeys((one, other) for one in wolves for other in good)
        if own.keys() & pairs.keys():
            raise InputError("matchups lists a pair twice, which would repeat its games. Keep one.")
        pairs |= own
    return list(pairs)


def _lineup(experiment: Experiment, given: Mapping[str, Any]) -> dict[str, list[str]]:
    ruleset, lineup = experiment.made_boards[0].ruleset, dict[str, list[str]]()
    for word, listed in given.items():
        key = _key_named(word, ruleset)
        if key in lineup:
            raise InputError(f"lineup gives {key} twice. Keep one.")
        names = listed if isinstance(listed, list | tuple) else [listed]
        agents = [a for name in names for a in _agents_named(experiment, name, f"lineup.{key}")]
        if not agents or len(set(agents)) < len(agents):
            raise InputError(f"lineup.{key} needs at least one agent, and none of them twice.")
        lineup[key] = agents
    for board in experiment.made_boards:
        keys = {role: lineup_key(role, lineup, ruleset) for role in board.counts}
        rest = [role for role, key in keys.items() if key == OTHERS]
        if rest and OTHERS not in lineup:
            raise InputError(f'lineup seats nobody as {" or ".join(rest)}. Add others = "NAME".')
        for key in lineup.keys() - keys.values():
            if key != OTHERS or len(lineup[key]) > 1:
                raise InputError(f"lineup.{key} has no seat on {board.name}. Remove it.")
        if len(lineup.get(OTHERS, ())) > 1 and len({r in ruleset.wolf_team for r in rest}) > 1:
            raise InputError(
                "lineup.others holds seats of both sides, so its agents cannot be compared. "
                'Add wolves = "NAME".'
            )
    if (size := prod(map(len, lineup.values()))) > MAX_LINEUPS:
        raise InputError(f"lineup has {size:,} combinations, and the limit is {MAX_LINEUPS:,}.")
    return lineup


def _seats(experiment: Experiment, given: Mapping[str, int]) -> dict[str, int]:
    seats = {one_of("agent in seats:", name, experiment.agents): n for name, n in given.items()}
    size = experiment.made_boards[0].size
    for name, count in seats.items():
        if count < 1:
            raise InputError(f"seats.{name} is {count}. Give it at least one seat, or remove it.")
    if sum(seats.values()) != size:
        raise InputError(
            f"seats must share out the board's {size} seats, and gives {sum(seats.values())}."
        )
    if len(experiment.made_boards) > 1 or experiment.stop == "decided":
        raise InputError(
            'design = "shuffled" takes one board, and has no pairs for stop = "decided".'
        )
    return seats


def _key_named(word: str, ruleset: Ruleset) -> str:
    groups = {WOLVES: WOLVES, OTHERS: OTHERS, "other": OTHERS, "狼队": WOLVES, "其他": OTHERS}
    try:
        return groups.get(fold(word)) or ruleset.role_named(word)
    except InputError as error:
        raise InputError(f"lineup takes roles, {WOLVES} and {OTHERS}. {error}") from None


def _names_and_personas(experiment: Experiment) -> dict[str, Any]:
    """`names` is a list, or a table that ties a persona to each name."""
    names, personas = experiment.names, experiment.personas
    tied = isinstance(names, Mapping)
    if tied and personas is not None:
        raise InputError("A table of names already gives each one's persona. Remove personas.")
    if tied:
        personas, names = list(experiment.names.values()), list(names)
    ruleset, seats = experiment.made_boards[0].ruleset, max(b.size for b in experiment.made_boards)
    checked = {
        "names": None if names is None else list(checked_names(names, ruleset)),
        "personas": None if personas is None else list(checked_personas(personas)),
    }
    for key, own in checked.items():
        if own is not None and not seats <= len(own) <= MAX_NAMES:
            raise InputError(
                f"{key} lists {len(own):,}. Give at least one for each of the {seats} seats, and "
                f"at most {MAX_NAMES:,}."
            )
    if tied:
        return {"names": dict(zip(checked["names"] or (), checked["personas"] or (), strict=True))}
    return checked
