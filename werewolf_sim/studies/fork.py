"""Playing on from a position of a stored game."""

from collections.abc import Mapping
from dataclasses import dataclass
from hashlib import sha256
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

import msgspec

from werewolf_sim.base.errors import IllegalActionError, InputError, brief
from werewolf_sim.base.spelling import fold, whole_number
from werewolf_sim.engine.actions import Action, describe
from werewolf_sim.engine.draws import derive
from werewolf_sim.engine.game import GameState, forget_planned_draws
from werewolf_sim.engine.observation import Observation
from werewolf_sim.engine.replay import retrace
from werewolf_sim.engine.transcript import Decision, Transcript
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

EVERYONE = "all"  # Before a forced move, it stands for each seat that takes part in the move.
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
    source, lineup = run.transcript(game), players_of(run, game, casting, agent, seats)
    if not 1 <= at <= len(source.decisions):
        raise InputError(f"This game has decisions 1 to {len(source.decisions)}, and no {at}.")

    position, played = position_at(replayable(run, game), at, force)
    original, forced = source.decisions[at - 1], played[at - 1 :]
    if len(forced) > 1:
        fate = f"and the rest of that move up to decision {len(played)}, are forced: {brief(force)}"
    elif forced:
        same = forced[0].action == original.action
        fate = "stays" if same else f"becomes {_quoted(forced[0].action)}"
    else:
        fate = "is made anew"
    digests = {"source": digest_of(source), "position": digest(played)}
    origin = (
        f"Forked from game {game} of {run.name}. Decision {at}, seat "
        f"{original.seat}'s {_quoted(original.action)}, {fate}. "
        f"The original result: {source.winner or 'none'}."
    )
    held = (run.meta.agents.get(seat.agent, {}).get("type") for seat in run.game(game).seat_list())
    replaced = not agent and any(
        kind in _PEOPLE and name == "heuristic" for kind, name in zip(held, lineup, strict=True)
    )
    return Plan(
        Fork((position.board,), seed, (lineup,), position, source.seed, digests),
        load_roster(casting.specs, run.meta.language, [position.board]),
        run.meta.language,
        whole_number("games", games, 1, MAX_GAMES),
        casting.budget if budget is None else budget,
        notes=(origin, _STANDS_IN) if replaced else (origin,),
        plugins=run.plugins,
    )


def players_of(
    run: Reader,
    game: int,
    casting: Casting,
    agent: AgentLike | None,
    seats: Mapping[Any, AgentLike],
    replace_any: bool = False,
) -> tuple[str, ...]:
    """Who plays on in each seat. With `replace_any`, a bot stands in for any agent that is not named."""
    held = [seat.agent for seat in run.game(game).seat_list()]
    chosen = casting.seats(seats, len(held))
    lineup = tuple(
        chosen.get(number) or casting.cast(agent or _stand_in(run, name, casting, replace_any))
        for number, name in enumerate(held, 1)
    )
    casting.check_flags_used()
    refuse_people(casting.specs)
    return lineup


def move_starts(game: Transcript) -> list[int]:
    """The decisions made before each move. Those made at once are one move, and so is an open ballot."""

    def key(made: Decision) -> object:
        when = made.round, made.phase, made.ballot, made.question
        return when if made.question == "vote" else (when, made.turn, made.after)

    keys = [None, *map(key, game.decisions)]
    return [index for index, (one, other) in enumerate(pairwise(keys)) if one != other]


def replayable(run: Reader, game: int) -> Transcript:
    """The game with its plug-ins loaded. Forks are compared with its result, so all of it must replay."""
    return msgspec.structs.replace(run.transcript(game), board=run.position(game).board)


def position_at(
    source: Transcript, at: int, force: Action | str | None
) -> tuple[GameState, list[Decision]]:
    """The game before decision `at`, or after `force` has replaced it, with the decisions so far."""
    position = next(islice(retrace(source), at - 1, None))[0]
    played, last = source.decisions[: at - 1], at if force else 0
    if isinstance(force, str) and fold(force.strip().partition(" ")[0]) == EVERYONE:
        force = force.strip().partition(" ")[2]
        last = next((made for made in move_starts(source) if made >= at), len(source.decisions))
    refusals = []
    for number, original in enumerate(source.decisions[at - 1 : last], at):
        view = position.observe(original.seat)
        forced = _parse_forced(force, view) if isinstance(force, str) else force or original.action
        try:
            position.act(original.seat, forced)
        except IllegalActionError as error:  # Nobody can vote for himself, so he votes as he did.
            refusals.append(f"Decision {number} is seat {original.seat}'s. {error}")
            position.act(original.seat, forced := original.action)
        played.append(msgspec.structs.replace(original, action=forced))
    if refusals and len(refusals) == last - at + 1:
        raise InputError(refusals[0])
    forget_planned_draws(position)
    return position, played


def _quoted(action: Action) -> str:
    return brief(f"{describe([action])} {action.text}".strip())


def _stand_in(run: Reader, name: str, casting: Casting, replace_any: bool) -> str:
    """Who plays on for a seat's agent.

    A run may be a stranger's, so no code or server that it names is used unless the user names it.
    """
    kind = run.meta.agents.get(name, {}).get("type")
    if name in casting.named:
        return name
    if kind in BOTS:
        casting.named[name] = parse_agent(name, kind, Path.cwd())
        return name
    if kind in _PEOPLE or replace_any:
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


def digest_of(game: Transcript) -> str:
    return digest(game.seed, game.roles, game.decisions)


def digest(*values: object) -> str:
    return sha256(msgspec.json.encode(values, enc_hook=lambda v: v.tolist())).hexdigest()[:16]
