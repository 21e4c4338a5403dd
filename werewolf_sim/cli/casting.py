"""Turning the AGENT words of a command line into named agents."""

from dataclasses import dataclass, field
from pathlib import Path

from werewolf_sim.agents.llm import LLMAgent
from werewolf_sim.cli.common import pairs
from werewolf_sim.engine.spelling import fold, seat_number
from werewolf_sim.errors import InputError, unknown
from werewolf_sim.runner.agent_code import BUILT_IN, find_code
from werewolf_sim.runner.experiment import AgentSpec, load_experiment, parse_agent


@dataclass
class Casting:
    experiment: Path | None
    model: str | None
    base_url: str | None
    api_key_env: str | None
    allow_unusable: bool
    specs: dict[str, AgentSpec] = field(default_factory=dict)

    def __post_init__(self) -> None:
        source = self.source = load_experiment(self.experiment) if self.experiment else None
        self.named = source.agents if source else {}
        self.budget = source.budget_usd if source else None
        self._flags_used = False

    def cast(self, word: str) -> str:
        """The name under which the agent `word` plays."""
        name, spec = (word, self.named[word]) if word in self.named else self._from_flags(word)
        spec = spec.allowing_unusable(self.allow_unusable)
        while self.specs.setdefault(name, spec) != spec:
            name += "'"
        return name

    def seats(self, given: list[str] | None, size: int) -> dict[int, str]:
        return {
            seat_number("--seat", seat, size): self.cast(word)
            for seat, word in pairs("--seat", "N=AGENT", given).items()
        }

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
        name = word.rpartition(":")[2][-100:] if ":" in word else fold(word)[-100:]
        spec = parse_agent(name or "agent", word, Path.cwd())
        if issubclass(find_code(spec.type).load(), LLMAgent):
            flags = {
                "model": self.model,
                "base_url": self.base_url,
                "api_key_env": self.api_key_env,
            }
            given = {key: value for key, value in flags.items() if value}
            spec, self._flags_used = parse_agent(name, {"type": word, **given}, Path.cwd()), True
        return name, spec
