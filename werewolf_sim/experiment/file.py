"""Reading an experiment, from its file or from a dict."""

import os
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from werewolf_sim.base.errors import InputError, brief
from werewolf_sim.base.input_files import read_toml
from werewolf_sim.base.languages import parse_language
from werewolf_sim.base.spelling import fold, one_of
from werewolf_sim.experiment.agent_code import short_name
from werewolf_sim.experiment.design import checked_design
from werewolf_sim.experiment.grid import expanded
from werewolf_sim.experiment.keys import known_keys, refuse_misplaced, validate
from werewolf_sim.experiment.spec import (
    MAX_AGENTS,
    MAX_NAME,
    AgentSpec,
    Experiment,
    Hosting,
    SurveyQuestion,
)
from werewolf_sim.models.options import BACKENDS, SERVED, Price
from werewolf_sim.plugins.loading import backends_in
from werewolf_sim.plugins.named_boards import BOARDS

DEFAULT_OPPONENT = "heuristic"
_FILE_KEYS = {*Experiment.model_fields, *AgentSpec.model_fields}
# Servers take fields of these names too.
_REQUEST_KEYS = {
    "model",
    "temperature",
    "reasoning_effort",
    "max_tokens",
    "stream",
    "timeout",
    "seed",
    "stop",
    "plugins",
    "language",
    "background",
}


def load_experiment(
    source: str | PathLike[str] | Mapping[str, Any], games: int | None = None
) -> Experiment:
    """Read and check an experiment. Paths in it become absolute."""
    if isinstance(source, Mapping):
        return _parse(source, Path.cwd(), games)
    path = Path(source)
    if not os.path.lexists(path) and os.path.lexists(meant := f"{path}.toml"):
        raise InputError(f"There is no file {path}. Did you mean {meant}?")
    data = read_toml(path)
    try:
        return _parse(data, path.resolve().parent, games)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def parse_agent(name: str, section: object, folder: Path, plugins: Sequence[str] = ()) -> AgentSpec:
    where = f"agents.{name}"
    if not 0 < len(name.strip()) <= MAX_NAME or not name.isprintable():
        raise InputError(f"An agent's name is 1 to {MAX_NAME} printable characters: {brief(name)}.")
    fields = known_keys(
        {"type": section} if isinstance(section, str | type) else section, AgentSpec, where
    )
    if not isinstance(fields.get("type"), str | type):
        raise InputError(f'{where} needs a type, such as type = "heuristic".')
    refuse_misplaced(fields.get("headers"), f"{where}.headers", _FILE_KEYS - {"timeout", "type"})
    if fold(fields.get("backend", "auto")) in SERVED:
        refuse_misplaced(
            fields.get("extra_body"), f"{where}.extra_body", _FILE_KEYS - _REQUEST_KEYS
        )
    if fields.get("price") is not None:
        fields["price"] = known_keys(fields["price"], Price, f"{where}.price")
    fields["type"] = short_name(fields["type"])
    if isinstance(fields["type"], str):
        fields["type"] = _resolve_type(fields["type"].strip(), folder)
    if isinstance(fields.get("templates"), str | Path):
        fields["templates"] = absolute(fields["templates"], folder)
    if isinstance(fields.get("backend"), str):
        fields["backend"] = _resolve_backend(fields["backend"], folder, plugins)
    spec: AgentSpec = validate(AgentSpec, fields, f"{where}.")
    return spec.model_copy(update={"files": [absolute(file, folder) for file in spec.files]})


def _parse(data: Mapping[str, Any], folder: Path, games: int | None) -> Experiment:
    fields = known_keys(data, Experiment, "the experiment")
    if _lists_boards(fields.get("board")) and "boards" not in fields:
        fields["boards"] = fields.pop("board")
    refuse_misplaced(fields.get("names"), "names", Experiment.model_fields)
    if "board" in fields and "boards" in fields:
        raise InputError("board and boards both say what is played. Keep one.")
    fields["language"] = parse_language(fields.get("language", "en"))
    plugins = fields.get("plugins", [])
    plugins = [plugins] if isinstance(plugins, str | PathLike) else plugins
    if not isinstance(plugins, list | tuple) or not all(isinstance(p, str | Path) for p in plugins):
        raise InputError('plugins is a list of files, such as plugins = ["raven.py"].')
    fields["plugins"] = [absolute(file, folder) for file in plugins]
    fields["agents"] = _parse_agents(fields, folder)
    if "host" in fields:
        fields["host"] = _parse_hosting(fields["host"])
    if games is not None:
        fields["games"] = games
    experiment: Experiment = validate(Experiment, fields, "")
    experiment._folder = folder
    return checked_design(experiment)


def _parse_agents(fields: Mapping[str, Any], folder: Path) -> dict[str, AgentSpec]:
    """Each grid becomes its agents. One with nobody to play against gets the default opponent."""
    sections = fields.get("agents")
    wrong_number = InputError(
        f"An experiment has 1 to {MAX_AGENTS} agents, each in a table such as "
        '[agents.baseline] with type = "heuristic".'
    )
    if not isinstance(sections, Mapping) or not sections:
        raise wrong_number
    agents: dict[str, AgentSpec] = {}
    for given, section in sections.items():
        if dotted := _dotted_name(str(given), section):
            raise InputError(
                f'A dot in a name opens another table. Put the name in quotes: [agents."{dotted}"].'
            )
        for name, own in expanded(str(given), section):
            if name in agents:
                raise InputError(f"Two agents are named {brief(name)}. Rename one.")
            agents[name] = parse_agent(name, own, folder, fields["plugins"])
        if len(agents) > MAX_AGENTS:
            raise wrong_number
    plays_everyone = fields.get("design", "sides") == "sides" and not fields.get("matchups")
    if plays_everyone and all(spec.factors for spec in agents.values()):
        agents.setdefault(DEFAULT_OPPONENT, AgentSpec(type=DEFAULT_OPPONENT))
    return agents


def _dotted_name(name: str, section: object) -> str | None:
    """TOML reads [agents.qwen2.5] as a table "5" inside the agent "qwen2"."""
    for key, inner in section.items() if isinstance(section, Mapping) else ():
        if isinstance(inner, Mapping) and fold(key) not in (*AgentSpec.model_fields, "grid"):
            if any(fold(own) in ("type", "grid") for own in inner):
                return f"{name}.{key}"
            if deeper := _dotted_name(f"{name}.{key}", inner):
                return deeper
    return None


def _parse_hosting(section: object) -> Hosting:
    fields = known_keys(section, Hosting, "host")
    if isinstance(questions := fields.get("questions"), list):
        questions = {str(number): each for number, each in enumerate(questions, 1)}
    if isinstance(questions, Mapping):
        refuse_misplaced(questions, "host.questions", Hosting.model_fields)
        fields["questions"] = {
            name: known_keys(
                {"text": each} if isinstance(each, str) else each,
                SurveyQuestion,
                f"host.questions.{name}",
            )
            for name, each in questions.items()
        }
    return validate(Hosting, fields, "host.")  # type: ignore[no-any-return]


def _lists_boards(board: object) -> bool:
    """Whether a list under `board` names boards. Such a list usually names roles."""
    names = set(map(fold, BOARDS))
    return isinstance(board, list | tuple) and any(fold(each) in names for each in board)


def _resolve_type(text: str, folder: Path) -> str:
    where, colon, class_name = text.rpartition(":")
    if not colon:
        return text if text.lower().endswith(".py") else fold(text)
    return f"{absolute(where, folder)}:{class_name}" if where.lower().endswith(".py") else text


def _resolve_backend(text: str, folder: Path, plugins: Sequence[str]) -> str:
    """A built-in backend's name, or else the file and the name of a plug-in's."""
    if ".py:" in text.lower():
        return _resolve_type(text, folder)
    own = {name: f"{file}:{name}" for file in plugins for name in backends_in(Path(file))}
    name = one_of("backend", text, [*BACKENDS, *own])
    return name if name in BACKENDS else own[name]


def absolute(path: str | Path, folder: Path) -> str:
    if any(char < " " for char in str(path)):  # TOML reads "bots\new.py" with a line break in it.
        raise InputError(
            f"The path {brief(str(path))} holds a control character. Write a Windows path with "
            "forward slashes, or in 'single quotes'."
        )
    try:
        return (folder / Path(str(path).replace("\\", "/")).expanduser()).resolve().as_posix()
    except (OSError, RuntimeError, UnicodeError) as error:
        raise InputError(f"The path {brief(str(path))} cannot be used: {error}") from None


def default_folder(experiment: Path) -> Path:
    return Path("results", experiment.stem)
