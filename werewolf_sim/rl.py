"""A PettingZoo environment: the chosen seats learn, and other agents fill the rest.

`encode`, `action_mask` and `decode` are what the environment itself uses, so a trained policy can
be wrapped as an `Agent` and entered in a tournament. `docs/reference/python.md` gives the layout.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import combinations
from os import PathLike
from random import Random
from typing import Any, ClassVar

import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from werewolf_sim.agents.base import Agent
from werewolf_sim.agents.bots.memory import Memory
from werewolf_sim.agents.bots.voice import Voice
from werewolf_sim.agents.heuristic import HeuristicAgent
from werewolf_sim.api.game import Game
from werewolf_sim.base.errors import IllegalActionError, InputError
from werewolf_sim.base.languages import parse_language
from werewolf_sim.base.spelling import seat_number
from werewolf_sim.engine.actions import Action, Verb, Verdict
from werewolf_sim.engine.boards import Board, verbs_in_play
from werewolf_sim.engine.draws import derive
from werewolf_sim.engine.game import transcript_of
from werewolf_sim.engine.observation import Observation
from werewolf_sim.language.narrator import narrator
from werewolf_sim.plugins.boards import DEFAULT_BOARD, BoardLike, make_board

try:
    from gymnasium import spaces
    from pettingzoo import AECEnv
except ImportError:
    raise ImportError(
        'werewolf_sim.rl needs PettingZoo. In the clone, run: pip install ".[rl]"'
    ) from None

__all__ = ["SEAT_FEATURES", "WerewolfEnv", "action_mask", "actions", "decode", "encode"]

SEAT_FEATURES = (
    *("is_me", "alive", "sheriff", "known_wolf", "known_good", "my_lover", "attacked_tonight"),
    *("died_at_night", "claims_seer", "claims_other_god", "claim_contested", "reported_wolf"),
    *("reported_good", "states_nothing", "calls_today", "votes_last_ballot", "voted_against_me"),
    "pack_proposes",
)
# Spelt out, so that a role added to the game shifts no trained policy's inputs.
_QUESTIONS = (
    *("link", "kill", "peek", "guard", "check", "potion", "stand", "withdraw", "order"),
    *("speak", "interrupt", "vote", "flip", "shoot", "badge", "last_words"),
)
_VERBS_OF_VERSION_1 = (*_QUESTIONS, "save", "poison", "explode", "duel", "pass")
HIGHEST_AMOUNT = 9
_PHASES = ("night", "election", "day")


def actions(board: BoardLike) -> tuple[Action, ...]:
    """What each index of the action space means. A `speak` also serves as last words."""
    return _actions(make_board(board))


@cache
def _actions(board: Board) -> tuple[Action, ...]:
    seats, cards = range(1, board.size + 1), board.cards
    verbs = {verb.name for verb in verbs_in_play(board)}
    aimed = ["kill", "vote", "check", "guard", "save", "poison", "shoot", "badge"]
    aimed += ["duel"] * ("duel" in verbs) + ["explode"] * ("white_wolf_king" in cards)
    return (
        *(Action(verb) for verb in ("pass", "stand", "withdraw", "explode", "peek", "flip")),
        *(Action("order", direction=direction) for direction in ("up", "down")),
        *(Action(verb, seat) for verb in aimed for seat in seats),
        *(Action("speak", claim=role) for role in board.counts),
        *(Action("speak", call=seat) for seat in seats),
        *(
            Action("speak", claim="seer", checks=(Verdict(seat, verdict),))
            for verdict in ("wolf", "good")
            for seat in seats
        ),
        *(Action("link", targets=pair) for pair in combinations(seats, 2) if "link" in verbs),
        *(action for verb in _added_verbs(board) for action in _every_use(verb, seats)),
        *(
            Action("speak", claim="medium", checks=(Verdict(seat, verdict),))
            for verdict in ("wolf", "good")
            for seat in seats
            if "medium" in cards
        ),
    )


@cache
def _added_verbs(board: Board) -> list[Verb]:
    """The verbs of later roles and of plug-ins. Their actions and questions come after all others."""
    return [verb for verb in verbs_in_play(board) if verb.name not in _VERBS_OF_VERSION_1]


def _every_use(verb: Verb, seats: range) -> list[Action]:
    if verb.takes == "targets":
        return [Action(verb.name, targets=pair) for pair in combinations(seats, 2)]
    if verb.takes == "amount":
        return [Action(verb.name, amount=amount) for amount in range(HIGHEST_AMOUNT + 1)]
    if verb.takes == "direction":
        return [Action(verb.name, direction=direction) for direction in ("up", "down")]
    return [Action(verb.name), *(Action(verb.name, seat) for seat in seats if verb.takes)]


@cache
def _indices(board: Board) -> dict[Action, list[int]]:
    indices = {action: [index] for index, action in enumerate(actions(board))}
    speeches = [index for index, action in enumerate(actions(board)) if action.action == "speak"]
    return indices | {Action("speak"): speeches, Action("last_words"): speeches}


def action_mask(observation: Observation) -> NDArray[np.int8]:
    indices = _indices(observation.board)
    mask = np.zeros(len(actions(observation.board)), np.int8)
    mask[[index for action in observation.legal_actions for index in indices[action]]] = 1
    return mask


def decode(observation: Observation, index: int, language: str = "en") -> Action:
    """The action that an index stands for. A speech is put into words, for models to read."""
    table = actions(observation.board)
    if not 0 <= index < len(table) or not action_mask(observation)[index]:
        raise IllegalActionError(f"Action {index} is masked out now.")
    action = table[index]
    if action.action != "speak":
        return action
    assert observation.question is not None
    rng, verb = Random(len(observation.events)), observation.question.kind
    voice = Voice(parse_language(language), rng, Memory(observation).notes, observation.seat)
    return voice.to_table(structs.replace(action, action=verb))


def encode(observation: Observation) -> NDArray[np.float32]:
    """A row of `SEAT_FEATURES` for each seat, then the role, phase, question, potions and round."""
    memory, board = Memory(observation), observation.board
    notes = memory.notes
    known = notes.shown | memory.known
    if memory.pack:
        known = {seat: seat in memory.pack for seat in notes.seats}
    exile_ballots = [ballot for ballot in notes.ballots if ballot.phase == "day"]
    last_votes = dict(exile_ballots[-1].votes) if exile_ballots else {}
    reports = [item for reports in notes.first_reports.values() for item in reports.items()]
    latest = notes.day_speeches
    silent = [s for s, said in latest.items() if not (said.claim or said.reads or said.call)]
    calls = [said.call for said in latest.values() if said.round == observation.round]
    voted = list(last_votes.values())

    values: list[float] = []
    for seat in notes.seats:
        claim = notes.god_claims.get(seat)
        values += (
            seat == observation.seat,
            seat in observation.alive,
            seat == observation.sheriff,
            known.get(seat) is True,
            known.get(seat) is False,
            seat == memory.lover,
            seat == memory.attacks.get(observation.round),
            any(seat in dead for dead in notes.nights),
            claim == "seer",
            claim not in (None, "seer"),
            claim is not None and len(notes.claimants[claim]) > 1,
            (seat, True) in reports,
            (seat, False) in reports,
            seat in silent,
            calls.count(seat) / board.size,
            voted.count(seat) / board.size,
            last_votes.get(seat) == observation.seat,
            seat in memory.proposals.get(observation.round, ()),
        )
    kind = observation.question and observation.question.kind
    values += [role == observation.role for role in board.counts]
    values += [phase == observation.phase for phase in _PHASES]
    values += [question == kind for question in _QUESTIONS]
    values += [potion in observation.potions for potion in ("antidote", "poison")]
    values.append(observation.round / board.settings.max_rounds)
    added = [verb.question for verb in _added_verbs(board)] + ["concede"] * board.settings.concede
    values += [question == kind for question in dict.fromkeys(added) if question not in _QUESTIONS]
    if board.settings.ballots == "in_turn":
        cast = list(notes.open_votes.values())
        values += [cast.count(seat) / board.size for seat in notes.seats]
    if "silencing_elder" in board.cards:
        values += [seat in notes.silenced for seat in notes.seats]
    return np.array(values, np.float32)


class WerewolfEnv(AECEnv):  # type: ignore[misc]
    """`learners` are seats, all by default. `others` is the plain agent class that plays the rest.

    A learner stays in `agents` after its death, since it wins or loses with its side: the reward
    is 1 or -1 at the end, and 0 for a draw.
    """

    metadata: ClassVar = {
        "name": "werewolf_v0",
        "render_modes": ["ansi"],
        "is_parallelizable": False,
    }

    def __init__(
        self,
        board: BoardLike = DEFAULT_BOARD,
        rules: Mapping[str, object] | None = None,
        learners: Sequence[int] | None = None,
        others: type[Agent] = HeuristicAgent,
        render_mode: str | None = None,
        *,
        plugins: Sequence[str | PathLike[str]] = (),
    ) -> None:
        super().__init__()
        self.board = Game(board, rules=rules, plugins=plugins).board
        self.render_mode, self._others = render_mode, others
        seats = range(1, self.board.size + 1) if learners is None else learners
        numbers = sorted({seat_number("A learner's seat", seat, self.board.size) for seat in seats})
        if not numbers:
            raise InputError("learners is empty. Give at least one seat.")
        self._seats = {f"player_{seat}": seat for seat in numbers}
        self.possible_agents = list(self._seats)
        inputs, outputs = len(encode(Game(self.board).observe(1))), len(actions(self.board))
        self.action_spaces = {name: spaces.Discrete(outputs) for name in self._seats}
        self.observation_spaces = {
            name: spaces.Dict(
                observation=spaces.Box(0, 1, (inputs,), np.float32),
                action_mask=spaces.Box(0, 1, (outputs,), np.int8),
            )
            for name in self._seats
        }
        self._seed = Random().getrandbits(53)

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self._seed = derive(self._seed, "next") if seed is None else seed
        self.game = Game(self.board, self._seed)
        self._fillers = {
            seat: self._others.seeded(derive(self._seed, "agents", seat))
            for seat in range(1, self.board.size + 1)
            if seat not in self._seats.values()
        }
        self.agents = list(self.possible_agents)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos = {
            name: {"role": self.game.roles[seat - 1]} for name, seat in self._seats.items()
        }
        self._play_to_a_learner()

    def observe(self, agent: str) -> dict[str, NDArray[Any]]:
        observation = self.game.observe(self._seats[agent])
        return {"observation": encode(observation), "action_mask": action_mask(observation)}

    def step(self, action: int | None) -> None:
        name: str = self.agent_selection
        if self.terminations[name]:
            self._was_dead_step(action)
            return
        seat = self._seats[name]
        self.game.act(seat, decode(self.game.observe(seat), -1 if action is None else int(action)))
        self._play_to_a_learner()

    def render(self) -> str:
        """The moderator's view."""
        return "\n".join(map(narrator("en", self.board.ruleset).line, self.game.events))

    def close(self) -> None:
        pass

    def _play_to_a_learner(self) -> None:
        game = self.game
        while not game.over:
            seat = game.pending[0]
            if seat not in self._fillers:
                self.agent_selection = f"player_{seat}"
                return
            game.act(seat, self._fillers[seat].act(game.observe(seat)))  # type: ignore[arg-type]
        sides = transcript_of(game).sides
        for name, seat in self._seats.items():
            won = sides[seat - 1] == game.winner
            self.rewards[name] = 0.0 if game.winner == "draw" else 1.0 if won else -1.0
            self.terminations[name] = True
        self.agent_selection = self.agents[0]
        self._accumulate_rewards()
