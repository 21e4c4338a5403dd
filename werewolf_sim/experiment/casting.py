"""Turning the agents that a command line or a caller gives into named agents."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

from werewolf_sim.agents.llm import LLMAgent
from werewolf_sim.base.errors import InputError, unknown
from werewolf_sim.base.spelling import fold, seat_number
from werewolf_sim.experiment.agent_code import BUILT_IN, find_code
from werewolf_sim.experiment.file import load_experiment, parse_agent
from werewolf_sim.experiment.helper_modules import claim_helper_modules
from werewolf_sim.experiment.spec import MAX_NAME, AgentSpec, type_name
from werewolf_sim.models.addresses import checked_url

# A word as on the command line, a class, or the keys of an `[agents.NAME]` table.
AgentLike = str | type | Mapping[str, Any]


@dataclass
class Casting:
    """Collects in `specs` the agents that a command asks for, each under a name of its own.

    With an `experiment`, an agent may also be given by its name in that file.
    """

    experiment: str | PathLike[str] | Mapping[str, Any] | None = None
    model: str | None = None
    base_url: str | None = None
    api_key_env: str | None = None
    allow_unusable: bool = False
    specs: dict[str, AgentSpec] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.base_url:
            try:
                checked_url(self.base_url)
            except ValueError as error:
                raise InputError(f"The base URL cannot be used: {error}.") from None
        source = self.source = load_experiment(self.experiment) if self.experiment else None
        self.named = source.agents if source else {}
        self.budget = source.budget_usd if source else None
        self.plugins = source.plugins if source else []
        self._flags_used = False

    def cast(self, agent: AgentLike) -> str:
        """The name under which `agent` plays."""
        if not isinstance(agent, str):
            spec = parse_agent("agent", agent, Path.cwd(), self.plugins)
            name = (spec.model or type_name(spec.type).rpartition(":")[2])[-MAX_NAME:]
        elif agent in self.named:
            name, spec = agent, self.named[agent]
        else:
            name, spec = self._from_flags(agent)
        spec = spec.allowing_unusable(self.allow_unusable)
        while self.specs.setdefault(name, spec) != spec:
            name += "'"
        return name

    def cast_all(self, agents: Iterable[AgentLike]) -> list[str]:
        """Their distinct names. The name of a grid stands for each of its agents."""
        groups = (
            self.source.members(agent) if self.source and isinstance(agent, str) else [agent]
            for agent in agents
        )
        return list(dict.fromkeys(self.cast(agent) for group in groups for agent in group))

    def seats(self, given: Mapping[Any, AgentLike], size: int) -> dict[int, str]:
        return {seat_number("A seat", seat, size): self.cast(who) for seat, who in given.items()}

    def model_flags(self) -> dict[str, str]:
        """The keys that the command line gives a model agent."""
        flags = {"model": self.model, "base_url": self.base_url, "api_key_env": self.api_key_env}
        self._flags_used = True
        return {key: value for key, value in flags.items() if value}

    def check_flags_used(self) -> None:
        if (self.model or self.base_url or self.api_key_env) and not self._flags_used:
            raise InputError(
                "--model, --base-url and --api-key-env need a seat with the agent llm."
            )

    def _from_flags(self, word: str) -> tuple[str, AgentSpec]:
        if not any(mark in word for mark in ":.") and fold(word) not in BUILT_IN:
            raise unknown(
                "agent", word, [*self.named, *BUILT_IN, "file.py:Class", "package.module:Class"]
            )
        name = (word.rpartition(":")[2] if ":" in word else fold(word))[-MAX_NAME:]
        spec = parse_agent(name or "agent", word, Path.cwd())
        code = find_code(spec.type)
        claim_helper_modules({name: code})
        if issubclass(code.load(), LLMAgent):
            spec = parse_agent(name, {"type": word, **self.model_flags()}, Path.cwd())
        return name, spec
