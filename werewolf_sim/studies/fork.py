"""Playing on from a position of a stored game."""

from collections.abc import Mapping
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any

import msgspec

from werewolf_sim.base.errors import IllegalActionError, InputError, brief
from werewolf_sim.base.spelling import whole_number
from werewolf_sim.engine.actions import Action, describe
from werewolf_sim.engine.draws import derive
from werewolf_sim.engine.game import GameState, forget_planned_draws
from werewolf_sim.engine.observation import Observation
from werewolf_sim.engine.transcript import Decision
from werewolf_sim.experiment.agent_code import BOTS
from werewolf_sim.experiment.casting import AgentLike, Casting
from werewolf_sim.experiment.file import parse_agent
from werewolf_sim.experiment.plan import Plan
from werewolf_sim.experiment.roster import load_roster, refuse_people
from werewolf_sim.experiment.schedule import Fixture, Schedule
from werewolf_sim.experiment.sharing import RESOLVED
from werewolf_sim.experiment.spec import MAX_GAMES
from werewolf_sim.language.typed_moves import parse_move
from werewolf_sim.store import designs
from werewolf_sim.store.reader import Reader

_PEOPLE = ("human", "recorded")
_STANDS_IN = "heuristic plays on for the recorded players. Choose another with --agent."


@dataclass(frozen=True)
class Fork(Schedule):
    """The agents' seeds differ from game to game. The moderator's draws stay the original's."""

    design = designs.FORK
    position: GameState
    source_seed: int
    digests: dict[str, str]

    def fixture(self, number: int) -> Fixture:
        seed = derive(self.source_seed, "fork", self.seed, number)
        return Fixture(number, number, seed, self.boards[0], self.position.roles, self.slots[0])

    def start(self, fixture: Fixture) -> GameState:
        return self.position.copy()

    def identity(self) -> dict[str, Any]:
        return super().identity() | self.digests


def plan_fork(
    run: Reader,
    game: int,
    at: int,
    casting: Casting,
    *,
    force: Action | str | None,
    agent: AgentLike | None,
    seats: Mapping[Any, AgentLike],
    games: int,
    seed: int,
    budget: float | None,
) -> Plan:
    """Decisions before number `at` stand. That one is forced, or else is asked again."""
    source = run.transcript(game)
    chosen = casting.seats(seats, source.board.size)
    held = {number: seat.agent for number, seat in enumerate(run.game(game).seat_list(), 1)}
    left = [] if agent else [name for number, name in held.items() if number not in chosen]
    stand_ins = {name: _stand_in(run, name, casting) for name in left}
    lineup = tuple(
        chosen.get(number) or casting.cast(agent or stand_ins[name])
        for number, name in held.items()
    )
    casting.check_flags_used()
    refuse_people(casting.specs)
    if not 1 <= at <= len(source.decisions):
        raise InputError(f"This game has decisions 1 to {len(source.decisions)}, and no {at}.")

    run.position(game)  # A fork is compared with the original's result, so all of it must replay.
    position, original = run.position(game, at - 1), source.decisions[at - 1]
    played, fate = source.decisions[: at - 1], "is made anew"
    if force:
        view = position.observe(original.seat)
        forced = _parse_forced(force, view) if isinstance(force, str) else force
        try:
            position.act(original.seat, forced)
        except IllegalActionError as error:
            raise InputError(f"Decision {at} is seat {original.seat}'s. {error}") from None
        played.append(msgspec.structs.replace(original, action=forced))
        fate = "stays" if forced == original.action else f"becomes {_quoted(forced)}"
    forget_planned_draws(position)

    digests = {
        "source": _digest(source.seed, source.roles, source.decisions),
        "position": _digest(played),
    }
    origin = (
        f"Forked from game {game} of {run.name}. Decision {at}, seat "
        f"{original.seat}'s {_quoted(original.action)}, {fate}. "
        f"The original result: {source.winner or 'none'}."
    )
    replaced = any(name != stand_in for name, stand_in in stand_ins.items())
    return Plan(
        Fork((position.board,), seed, (lineup,), position, source.seed, digests),
        load_roster(casting.specs, run.meta.language, [position.board]),
        run.meta.language,
        whole_number("games", games, 1, MAX_GAMES),
        casting.budget if budget is None else budget,
        notes=(origin, _STANDS_IN) if replaced else (origin,),
        plugins=run.plugins,
    )


def _quoted(action: Action) -> str:
    return brief(f"{describe([action])} {action.text}".strip())


def _stand_in(run: Reader, name: str, casting: Casting) -> str:
    """Who plays on for a seat's agent.

    A run may be a stranger's, so no code or server that it names is used unless the user names it.
    """
    kind = run.meta.agents.get(name, {}).get("type")
    if name in casting.named:
        return name
    if kind in BOTS:
        casting.named[name] = parse_agent(name, kind, Path.cwd())
        return name
    if kind in _PEOPLE:
        return "heuristic"
    resolved = run.folder / RESOLVED
    own = f"{resolved} if you trust this run" if resolved.is_file() else "FILE"
    raise InputError(
        f"The agent {name!r} is not a built-in bot, and nothing that a run names is executed or "
        f"called unasked. Give --experiment {own}, or seat another with --agent or --seat."
    )


def _parse_forced(text: str, observation: Observation) -> Action:
    """An action as "pass", "poison 5", "link 2 7", "order down", "speak WORDS" or JSON."""
    if not text.lstrip().startswith("{"):
        return parse_move("/" + text.strip().removeprefix("/"), observation)
    try:
        fields = msgspec.json.decode(text.encode(errors="replace"))
        # A decision copied from a record also says where it belongs, which `at` does here.
        return Action(**{k: fields[k] for k in fields if k not in Decision.__struct_fields__[:-1]})
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(f"--force {brief(text)} is not a decision in JSON: {error}.") from None


def _digest(*values: object) -> str:
    return sha256(msgspec.json.encode(values, enc_hook=lambda v: v.tolist())).hexdigest()[:16]
