"""The keys of an experiment, and of each agent in it."""

from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    PrivateAttr,
    field_validator,
)

from werewolf_sim.base.api_keys import Secrets, keys_in_params
from werewolf_sim.engine.boards import Board
from werewolf_sim.engine.settings import Settings
from werewolf_sim.models.options import ModelOptions
from werewolf_sim.plugins.boards import DEFAULT_BOARD, make_board
from werewolf_sim.plugins.loading import load_ruleset

MAX_GAMES, MAX_AGENTS, MAX_NAME, MAX_BOARDS = 10_000_000, 100, 100, 20
MAX_TABLES = 100
Level = str | bool | int | float


def _not_a_bool(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("give a number")
    return value


Whole = Annotated[int, BeforeValidator(_not_a_bool)]


class AgentSpec(ModelOptions):
    """One `[agents.NAME]` table. From Python, `type` may also be the class itself."""

    type: Any
    params: dict[str, JsonValue] = {}
    files: list[str] = []
    move_timeout: float | None = Field(default=None, gt=0, le=86_400)
    factors: dict[str, Level] = {}  # Its place in a grid, which does not change how it plays.

    @field_validator("params")
    @classmethod
    def _check_params(cls, params: object) -> object:
        return cls._check_not_redacted(params)

    def secrets(self, *more: str | None) -> Secrets:
        return super().secrets(*keys_in_params(self.params), *more)

    def allowing_unusable(self, allow: bool) -> Self:
        """This agent under the flag --allow-unusable."""
        return self.model_copy(update={"allow_unusable": True}) if allow and self.model else self


Seconds = Annotated[float, Field(ge=0, le=86_400)]
Texts = str | dict[Literal["en", "zh"], str]  # One text for everyone, or one for each language.


class SurveyQuestion(BaseModel):
    """A question for people after a game. With no `choices` it is answered in words."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    text: Texts
    choices: list[Texts] = []


class Hosting(BaseModel):
    """The `[host]` table. `docs/guides/hosting.md` explains each key. A time of 0 is no limit."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    consent: Texts | None = None
    which_were_models: bool = True
    questions: dict[str, SurveyQuestion] = {}
    speech_seconds: Seconds = 90
    move_seconds: Seconds = 45
    night_seconds: Seconds = 20
    answer_seconds: Seconds = 300
    reading_seconds: Seconds = 1.5
    typing_speed: float = Field(default=0, ge=0)


class Experiment(BaseModel):
    """The keys of an experiment file. `docs/reference/experiments.md` explains each."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    board: Any = DEFAULT_BOARD
    boards: list[Any] | None = Field(default=None, min_length=1, max_length=MAX_BOARDS)
    games: Whole = Field(default=100, ge=1, le=MAX_GAMES)
    seed: Whole = Field(default=0, gt=-(2**63), lt=2**63)
    design: Literal["sides", "mixed", "seat", "roles", "shuffled"] = "sides"
    language: str = "en"
    self_play: bool = True
    matchups: list[tuple[str, str]] | None = Field(default=None, min_length=1)
    background: str | None = None
    each_role: bool = False
    budget_usd: float | None = Field(default=None, ge=0)
    stop: Literal["games", "decided"] = "games"
    margin: float = Field(default=0.05, gt=0, lt=1)
    plugins: list[str] = []
    names: Any = None
    personas: Any = None
    lineup: dict[str, Any] | None = None
    seats: dict[str, Whole] | None = None
    tables: Whole | None = Field(default=None, ge=1, le=MAX_TABLES)
    host: Hosting | None = None
    rules: dict[str, Any] = {}
    agents: dict[str, AgentSpec]
    _folder: Path = PrivateAttr(default_factory=Path.cwd)

    @property
    def folder(self) -> Path:
        """The folder that its paths were relative to."""
        return self._folder

    @cached_property
    def made_boards(self) -> tuple[Board, ...]:
        ruleset = load_ruleset(self.plugins)
        return tuple(make_board(each, self.rules, ruleset) for each in self.boards or [self.board])

    def members(self, name: str) -> list[str]:
        """The agents of the grid of this name, or else the name alone."""
        grid = [own for own, spec in self.agents.items() if spec.factors.get("grid") == name]
        return grid if grid and name not in self.agents else [name]

    def resolved(self) -> dict[str, Any]:
        """The experiment as plain values, with no key, and every rule that its boards share."""
        fields = self.model_dump(exclude_none=True, exclude={"agents", "board"})
        if not self.plugins:
            del fields["plugins"]
        if not self.each_role:
            del fields["each_role"]
        if self.stop == "games":
            del fields["stop"], fields["margin"]
        boards = [each.counts if each.name == "custom" else each.name for each in self.made_boards]
        fields = fields | {"boards": boards} if self.boards else {"board": boards[0]} | fields
        first, *others = (board.settings for board in self.made_boards)
        fields["rules"] = {
            name: getattr(first, name)
            for name in Settings.__struct_fields__
            if all(getattr(other, name) == getattr(first, name) for other in others)
        }
        fields["agents"] = {
            name: {"type": type_name(spec.type)}
            | spec.secrets().redact(spec.model_dump(exclude_defaults=True, exclude={"type"}))
            for name, spec in self.agents.items()
        }
        return fields


def type_name(agent: Any) -> str:
    return agent if isinstance(agent, str) else f"{agent.__module__}:{agent.__qualname__}"
