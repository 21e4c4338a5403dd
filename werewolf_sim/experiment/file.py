"""The experiment file."""

from collections.abc import Mapping
from difflib import get_close_matches
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args, get_origin

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, JsonValue, ValidationError

from werewolf_sim.engine.boards import DEFAULT_BOARD, Board, make_board
from werewolf_sim.engine.settings import Settings
from werewolf_sim.engine.spelling import fold, one_of
from werewolf_sim.errors import InputError, brief, unknown
from werewolf_sim.experiment.agent_code import short_name
from werewolf_sim.input_files import read_toml
from werewolf_sim.llm.options import ModelOptions, Price
from werewolf_sim.plugins.loading import load_ruleset
from werewolf_sim.wording.phrasebook import parse_language

MAX_GAMES, MAX_AGENTS, MAX_NAME = 10_000_000, 100, 100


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

    def allowing_unusable(self, allow: bool) -> Self:
        """This agent under the flag --allow-unusable."""
        return self.model_copy(update={"allow_unusable": True}) if allow and self.model else self


class Experiment(BaseModel):
    """The keys of an experiment file. `docs/experiments.md` explains each."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    board: Any = DEFAULT_BOARD
    games: Whole = Field(100, ge=1, le=MAX_GAMES)
    seed: Whole = Field(0, gt=-(2**63), lt=2**63)
    design: Literal["sides", "mixed", "seat"] = "sides"
    language: str = "en"
    self_play: bool = True
    matchups: list[tuple[str, str]] | None = Field(None, min_length=1)
    background: str | None = None
    budget_usd: float | None = Field(None, ge=0)
    stop: Literal["games", "decided"] = "games"
    margin: float = Field(0.05, gt=0, lt=1)
    plugins: list[str] = []
    rules: dict[str, Any] = {}
    agents: dict[str, AgentSpec]

    @cached_property
    def made_board(self) -> Board:
        return make_board(self.board, self.rules, load_ruleset(self.plugins))

    def resolved(self) -> dict[str, Any]:
        """The experiment as plain values, with every rule spelt out and no key."""
        board = self.made_board
        fields = self.model_dump(exclude_none=True, exclude={"agents"})
        if not self.plugins:
            del fields["plugins"]
        if self.stop == "games":
            del fields["stop"], fields["margin"]
        fields["board"] = board.counts if board.name == "custom" else board.name
        fields["rules"] = {
            name: getattr(board.settings, name) for name in Settings.__struct_fields__
        }
        fields["agents"] = {
            name: {"type": type_name(spec.type)}
            | spec.secrets().redact(spec.model_dump(exclude_defaults=True, exclude={"type"}))
            for name, spec in self.agents.items()
        }
        return fields


def type_name(agent: Any) -> str:
    return agent if isinstance(agent, str) else f"{agent.__module__}:{agent.__qualname__}"


def load_experiment(
    source: str | PathLike[str] | Mapping[str, Any], games: int | None = None
) -> Experiment:
    """Read and check an experiment. Paths in it become absolute."""
    if isinstance(source, Mapping):
        return _parse(source, Path.cwd(), games)
    path = Path(source)
    data = read_toml(path)
    try:
        return _parse(data, path.resolve().parent, games)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def parse_agent(name: str, table: object, folder: Path) -> AgentSpec:
    where = f"agents.{name}"
    if not 0 < len(name.strip()) <= MAX_NAME or not name.isprintable():
        raise InputError(f"An agent's name is 1 to {MAX_NAME} printable characters: {brief(name)}.")
    fields = _known_keys(
        {"type": table} if isinstance(table, str | type) else table, AgentSpec, where
    )
    if not isinstance(fields.get("type"), str | type):
        raise InputError(f'{where} needs a type, such as type = "heuristic".')
    if fields.get("price") is not None:
        fields["price"] = _known_keys(fields["price"], Price, f"{where}.price")
    fields["type"] = short_name(fields["type"])
    if isinstance(fields["type"], str):
        fields["type"] = _resolve_type(fields["type"].strip(), folder)
    if isinstance(fields.get("templates"), str | Path):
        fields["templates"] = _absolute(fields["templates"], folder)
    spec: AgentSpec = _validate(AgentSpec, fields, f"{where}.")
    return spec.model_copy(update={"files": [_absolute(file, folder) for file in spec.files]})


def _parse(data: Mapping[str, Any], folder: Path, games: int | None) -> Experiment:
    fields = _known_keys(data, Experiment, "the experiment")
    agents = fields.get("agents")
    if not isinstance(agents, Mapping) or not 0 < len(agents) <= MAX_AGENTS:
        raise InputError(
            f"An experiment has 1 to {MAX_AGENTS} agents, each in a table such as "
            '[agents.baseline] with type = "heuristic".'
        )
    fields["agents"] = {
        str(name): parse_agent(str(name), table, folder) for name, table in agents.items()
    }
    fields["language"] = parse_language(fields.get("language", "en"))
    plugins = fields.get("plugins", [])
    plugins = [plugins] if isinstance(plugins, str | PathLike) else plugins
    if not isinstance(plugins, list | tuple) or not all(isinstance(p, str | Path) for p in plugins):
        raise InputError('plugins is a list of files, such as plugins = ["raven.py"].')
    fields["plugins"] = [_absolute(file, folder) for file in plugins]
    if games is not None:
        fields["games"] = games
    experiment: Experiment = _validate(Experiment, fields, "")
    experiment.made_board  # noqa: B018
    return _check_design(experiment)


def _check_design(experiment: Experiment) -> Experiment:
    names, design = list(experiment.agents), experiment.design
    changes: dict[str, Any] = {}
    if design != "sides" and (experiment.matchups or not experiment.self_play):
        raise InputError('matchups and self_play belong to design = "sides". Remove them.')
    if (design == "seat") != (experiment.background is not None):
        raise InputError(
            'design = "seat" and background = "NAME" go together. Give both or neither.'
        )
    if experiment.background is not None:
        changes["background"] = one_of("agent in background:", experiment.background, names)
    if experiment.matchups:
        pairs = [
            tuple(one_of("agent in matchups:", name, names) for name in pair)
            for pair in experiment.matchups
        ]
        if len(set(pairs)) < len(pairs):
            raise InputError("matchups lists a pair twice, which would repeat its games. Keep one.")
        changes["matchups"] = pairs
    elif len(names) < 2 and (design == "seat" or not experiment.self_play):
        raise InputError("This design needs at least two agents. Add one.")
    if experiment.stop == "decided" and len(names) - (design == "seat") < 2:
        raise InputError(
            'stop = "decided" needs two agents to compare, beside any background. Add one.'
        )
    if "margin" in experiment.model_fields_set and experiment.stop != "decided":
        raise InputError('margin belongs to stop = "decided". Add that, or remove it.')
    if design == "mixed" and len(names) > experiment.made_board.size:
        raise InputError(
            f"{len(names)} agents cannot share {experiment.made_board.size} seats. "
            'Use a larger board, or design = "seat".'
        )
    return experiment.model_copy(update=changes)


def _known_keys(table: object, model: type[BaseModel], where: str) -> dict[str, Any]:
    if not isinstance(table, Mapping):
        raise InputError(f"{where} must be a table of keys, not {brief(table)}.")
    fields: dict[str, Any] = {}
    for key, value in table.items():
        name = fold(key)
        if name not in model.model_fields:
            raise _unknown_key(key, model, where)
        if name in fields:
            raise InputError(f"{where} gives {name} twice. Keep one.")
        kind = model.model_fields[name].annotation
        fields[name] = one_of(name, value, get_args(kind)) if get_origin(kind) is Literal else value
    return fields


def _unknown_key(key: str, model: type[BaseModel], where: str) -> InputError:
    name = fold(key)
    if name == "api_key":
        return InputError(
            f"{where}: keep the key out of the file. Put it in an environment variable, "
            "and name that variable with api_key_env."
        )
    if name in Settings.__struct_fields__:
        return InputError(f"{key} is a setting of the rules. Move it from {where} to [rules].")
    if name in Experiment.model_fields:
        return InputError(f"{key} is in {where}. Move it to the top, above the first [table].")
    if model is AgentSpec and not get_close_matches(name, model.model_fields):
        return InputError(
            f"Unknown key in {where}: {brief(key)}. Arguments for your own class go in "
            "params = { ... }, and more fields for a model's requests in extra_body."
        )
    return unknown(f"key in {where}:", key, model.model_fields)


def _validate(model: type[BaseModel], fields: dict[str, Any], prefix: str) -> Any:
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        problem = error.errors()[0]
        place = prefix + ".".join(map(str, problem["loc"][:2]))
        message = problem["msg"].removeprefix("Value error, ")
        secret = problem["loc"][0] in ("api_key_env", "base_url", "extra_body", "headers")
        given = (
            "" if secret or problem["type"] == "missing" else f" (given: {brief(problem['input'])})"
        )
        if problem["loc"][0] == "matchups":
            message = 'give a list of [wolves, good] pairs, such as [["a", "b"], ["b", "a"]]'
        raise InputError(f"{place}: {message[0].lower()}{message[1:]}{given}.") from None


def _resolve_type(text: str, folder: Path) -> str:
    where, colon, class_name = text.rpartition(":")
    if not colon:
        return text if text.lower().endswith(".py") else fold(text)
    return f"{_absolute(where, folder)}:{class_name}" if where.lower().endswith(".py") else text


def _absolute(path: str | Path, folder: Path) -> str:
    return (folder / Path(str(path).replace("\\", "/")).expanduser()).resolve().as_posix()


def default_folder(experiment: Path) -> Path:
    return Path("results", experiment.stem)
