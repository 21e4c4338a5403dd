"""The agents of a run, loaded and checked before any game starts."""

import inspect
import random
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from werewolf_sim.agents.base import Agent, create, wants_the_result
from werewolf_sim.base.api_keys import expand
from werewolf_sim.base.errors import InputError
from werewolf_sim.engine.boards import Board
from werewolf_sim.engine.game import new_game
from werewolf_sim.engine.ruleset import Ruleset
from werewolf_sim.experiment.agent_code import BOTS, Code, find_code
from werewolf_sim.experiment.helper_modules import claim_helper_modules
from werewolf_sim.experiment.spec import AgentSpec, type_name
from werewolf_sim.models.addresses import server_of
from werewolf_sim.models.options import OPERATIONAL, ModelOptions
from werewolf_sim.models.prices import quote

if TYPE_CHECKING:
    from werewolf_sim.language.prompter import Prompter


@dataclass(frozen=True)
class Entrant:
    """One named agent of a run. It makes a new instance for each seat that it takes."""

    name: str
    spec: AgentSpec
    code: Code
    language: str
    ruleset: Ruleset

    @cached_property
    def cls(self) -> type[Any]:
        return self.code.load()

    @cached_property
    def prompter(self) -> "Prompter":
        from werewolf_sim.language.prompter import Prompter

        return Prompter(self.language, self.spec.prompt_style, self.ruleset)

    @property
    def is_bot(self) -> bool:
        return self.spec.type in BOTS

    @property
    def is_person(self) -> bool:
        return bool(self.spec.type == "human")

    @property
    def is_users_own(self) -> bool:
        """Whether its moves run the user's code."""
        return bool(self.code.digest)

    @property
    def is_model(self) -> bool:
        return self.spec.model is not None

    @property
    def is_async(self) -> bool:
        hooks = (self.cls.act, getattr(self.cls, "on_game_end", None))
        return self.is_model or any(map(inspect.iscoroutinefunction, hooks))

    @cached_property
    def wants_the_result(self) -> bool:
        return wants_the_result(self.cls)

    @property
    def remembers(self) -> bool:
        """Whether it carries its `memory` from game to game."""
        return getattr(self.cls, "remembers", False) is True

    def new(self, seed: int, **attributes: Any) -> Any:
        attributes |= {"rng": random.Random(seed), "language": self.language}
        if self.remembers:
            attributes.setdefault("memory", {})
        return create(self.cls, attributes, self.spec.params and expand(self.spec.params))

    def fingerprint(self) -> dict[str, Any]:
        """All that decides how this agent plays. Paths and server addresses do not."""
        kind = type_name(self.spec.type)
        identity: dict[str, Any] = {"type": kind.rpartition("/")[2]}
        # A user's class changes with the built-in agent that it extends.
        ours = (base for base in self.cls.__mro__ if base.__module__.startswith("werewolf_sim."))
        version = getattr(next(ours, None), "_version", 1)
        if self.code.digest:
            identity["code"] = self.code.digest
        if version > 1 or not self.code.digest:
            identity["version"] = version
        left_out = {"type", "style", "files", "factors", "templates", "move_timeout", *OPERATIONAL}
        keys = self.spec.model_dump(mode="json", exclude_defaults=True, exclude=left_out)
        identity |= self.spec.secrets().redact(keys)
        if self.remembers:
            identity["remembers"] = True
        if self.is_model:
            identity["prompts"] = self.prompter.fingerprint()
            if (style := self.spec.prompt_style.style) != "reasoned":
                identity["style"] = style
        return identity

    def as_examined(self) -> dict[str, Any]:
        """Its fingerprint in a quiz or as a judge, where another server may mean another model."""
        return self.fingerprint() | ({"address": self.spec.address_digest} if self.is_model else {})

    def prices(self) -> list[dict[str, Any]]:
        """Today's price as a run records it, if it has one."""
        quoted = quote(self.spec) if self.is_model else None
        return [quoted.record()] if quoted else []

    def __getstate__(self) -> dict[str, Any]:
        """Leave out the cached class and prompter. A worker loads its own."""
        return {name: getattr(self, name) for name in self.__dataclass_fields__}


Roster = dict[str, Entrant]


def load_roster(specs: Mapping[str, AgentSpec], language: str, boards: Sequence[Board]) -> Roster:
    roster = {}
    for name, spec in specs.items():
        with _blaming(name):
            roster[name] = Entrant(
                name, spec, find_code(spec.type, spec.files), language, boards[0].ruleset
            )
    claim_helper_modules({name: entrant.code for name, entrant in roster.items()})
    for name, entrant in roster.items():
        with _blaming(name):
            for board in boards:
                _check(entrant, board)
    return roster


@contextmanager
def _blaming(name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"Agent {name!r}: {error}") from error.__cause__


def server_limits(roster: Roster) -> dict[tuple[str, int], int]:
    """The most concurrent calls to each server. Where its agents disagree, the lowest limit holds."""
    limits: dict[tuple[str, int], int] = {}
    for entrant in roster.values():
        if limit := entrant.spec.server_concurrency:
            server = server_of(entrant.spec.url)
            limits[server] = min(limit, limits.get(server, limit))
    return limits


def refuse_people(specs: Mapping[str, AgentSpec]) -> None:
    if any(spec.type == "human" for spec in specs.values()):
        raise InputError(
            "People play with `werewolf host EXPERIMENT.toml`, or one game with "
            "`werewolf play --seat 1=human`."
        )


def _check(entrant: Entrant, board: Board) -> None:
    from werewolf_sim.agents.llm import LLMAgent

    cls, spec = entrant.cls, entrant.spec
    if getattr(cls, "act", Agent.act) is Agent.act:
        raise InputError(f"{cls.__name__} needs a method act(self, observation).")
    if spec.files and not entrant.is_users_own:
        raise InputError("files are for a class of your own, and a built-in agent reads none.")
    if entrant.is_person and spec.move_timeout:
        raise InputError("move_timeout is not for people. Give move_seconds in the [host] table.")
    if entrant.remembers and not entrant.wants_the_result:
        raise InputError(
            f"{cls.__name__} remembers, but only on_game_end(self, observation, won) can change "
            "its memory. Add that method."
        )
    if spec.params or cls.__init__ is not object.__init__:
        try:
            inspect.signature(cls).bind(**expand(spec.params))
        except TypeError as error:
            raise InputError(
                f"params do not fit {cls.__name__}{inspect.signature(cls)}: {error}."
            ) from None

    if issubclass(cls, LLMAgent):
        if spec.model is None:
            raise InputError('a model agent needs a model: model = "NAME", or --model NAME.')
        _try_prompts(entrant, board)
        return
    allowed = {"concurrency"} if entrant.is_async else set()
    if stray := sorted(spec.model_fields_set & (ModelOptions.model_fields.keys() - allowed)):
        advice = (
            "The deadline for any agent's move is move_timeout."
            if stray[0] == "timeout"
            else "Arguments for a class of your own go in params."
        )
        raise InputError(
            f'{stray[0]} is for model agents: type = "llm", or a subclass of LLMAgent. {advice}'
        )


def _try_prompts(entrant: Entrant, board: Board) -> None:
    """Render a whole game's prompts, so that a faulty template fails before anything is paid."""
    from werewolf_sim.agents.heuristic import HeuristicAgent

    game = new_game(board)
    agents = {seat: HeuristicAgent.seeded(seat) for seat in range(1, board.size + 1)}
    while not game.over:
        observation = game.observe(game.pending[0])
        entrant.prompter.messages(observation)
        if not entrant.spec.templates:
            return
        game.act(observation.seat, agents[observation.seat].act(observation))
