"""The documented names that programs, files and trained policies may rely on, as lines of text."""

import inspect
import re
from dataclasses import fields, is_dataclass
from hashlib import sha256
from pathlib import Path
from string import Formatter
from typing import get_args, get_type_hints

import typer

import werewolf_sim
from support.table import RULES, play
from werewolf_sim import Game, Report, cli, plugins, rl, training
from werewolf_sim.analysis.answers import SIGHTS
from werewolf_sim.analysis.behaviour import MEASURES
from werewolf_sim.analysis.quiz import quiz_score
from werewolf_sim.analysis.tables import TABLES
from werewolf_sim.engine.game import GameState
from werewolf_sim.engine.settings import Settings
from werewolf_sim.experiment.agent_code import BUILT_IN
from werewolf_sim.experiment.file import load_experiment
from werewolf_sim.experiment.schedule import schedule_of
from werewolf_sim.experiment.spec import AgentSpec, Experiment, Hosting
from werewolf_sim.language.prompter import Prompter, PromptStyle
from werewolf_sim.models.options import BACKENDS, ModelOptions, Price
from werewolf_sim.plugins.boards import make_board
from werewolf_sim.plugins.named_boards import BOARDS
from werewolf_sim.plugins.phrasebook import load_phrases
from werewolf_sim.records import record
from werewolf_sim.records.referee import summary
from werewolf_sim.studies.annotation.file import Annotation
from werewolf_sim.studies.annotation.form import AnswerField

_PAGES = (Path(__file__).parents[2] / "docs").rglob("*.md")
_CODE = re.findall(r"```.*?```|`[^`]+`", "".join(p.read_text("utf-8") for p in _PAGES), re.DOTALL)
DOCUMENTED = set(re.findall(r"\b[A-Za-z]\w*", " ".join(_CODE)))


def surface(report):
    game = play(
        "WWWSTHVVV",
        "1 speak night call=7; kill 7; 4 check 1; 5 save 7; 4 speak claim=seer call=1; "
        "1 speak claim=seer call=4; 5 speak claim=witch; 2 speak call=4; 4,5,6 vote 1; 1,2 vote 4",
        "kill 8; 4 check 9; 4 vote 2",
    )
    for lines in (_python(), _commands(), _files(), _rules(), _prompts(game), _policies(game)):
        yield from lines
    yield from _results(report, game)


def _python():
    for module in (werewolf_sim, plugins, rl, training):
        for name in module.__all__:
            item, full = getattr(module, name), f"{module.__name__}.{name}"
            yield from _member(full, item)
            ours = [c for c in getattr(item, "__mro__", ()) if c is item or c is GameState]
            members = {}
            for cls in reversed(ours):
                members |= inspect.get_annotations(cls) | vars(cls)
            for member, value in members.items():
                if member in DOCUMENTED or (member == "__init__" and _is_made_by_users(item)):
                    yield from _member(f"{full}.{member}", getattr(value, "__func__", value))


def _is_made_by_users(cls):
    return not is_dataclass(cls) and cls is not training.Episode


def _member(name, item):
    """A line for each parameter, so that a later release can add one."""
    yield name + (" async" if inspect.iscoroutinefunction(item) else "")
    parameters = inspect.signature(item).parameters.values() if inspect.isfunction(item) else ()
    for place, each in enumerate(p for p in parameters if p.name not in ("self", "cls")):
        kind = each.kind.description + ("" if "KEYWORD_ONLY" in each.kind.name else f" {place}")
        default = getattr(each.default, "__name__", repr(each.default))
        yield f"{name}({each.name}) {kind}" + (
            "" if each.default is each.empty else f" = {default}"
        )


def _commands():
    for name, command in typer.main.get_command(cli.app).commands.items():
        yield f"werewolf {name}"
        for each in command.params:
            default = f" = {each.default}" if each.default else ""
            yield from (f"werewolf {name} {word}{default}" for word in each.opts)


def _files():
    for prefix, model in (
        ("", Experiment),
        ("agents.", AgentSpec),
        ("agents.price.", Price),
        ("host.", Hosting),
    ):
        for key, field in model.model_fields.items():
            default = "" if field.is_required() else f" = {field.default!r}"
            yield f"experiment {prefix}{key}{default}"
            yield from (f"experiment {prefix}{key} {v!r}" for v in _choices(field.annotation))
    for prefix, model in (("", Annotation), ("answer.", AnswerField)):
        for key in model.model_fields.keys() - ModelOptions.model_fields.keys():
            choices = _choices(model.model_fields[key].annotation)
            yield from (f"annotation {prefix}{key} {value}".strip() for value in ["", *choices])
    yield from (f"annotation sees {word}" for word in {*SIGHTS, *SIGHTS["thoughts"]})
    yield from (f"experiment agents.backend {name!r}" for name in BACKENDS)
    yield from (f"agent {name}" for name in BUILT_IN)
    yield from (f"record {key}" for key in record._RECORD_KEYS)
    yield from (f"record decision {key}" for key in record._DECISION_KEYS)


def _choices(kind):
    return (
        [kind] if isinstance(kind, str) else [c for part in get_args(kind) for c in _choices(part)]
    )


def _rules():
    for name, kind in get_type_hints(Settings).items():
        yield f"rule {name} = {getattr(Settings(), name)!r}"
        yield from (f"rule {name} {value!r}" for value in _choices(kind))
    yield from (f"role {name}" for name in RULES.roles)
    yield from (
        f"action {name} answers {verb.question or 'any'}" for name, verb in RULES.verbs.items()
    )
    for board in map(make_board, BOARDS):
        rules = f"sheriff={board.settings.sheriff} win={board.settings.win}"
        yield f"board {board.name} {board.counts} {rules}"
    for kind in RULES.events.values():
        yield from (f"event {kind.__struct_config__.tag} {name}" for name in kind.__struct_fields__)
    # Runs of different releases are paired on these.
    yield f"deal Game(seed=7) {' '.join(Game(seed=7).roles)}"
    for design in ({}, {"design": "mixed"}, {"design": "seat", "background": "b"}):
        experiment = load_experiment({"seed": 1, "agents": dict.fromkeys("abc", "random")} | design)
        fixture = schedule_of(experiment).fixture(11)
        yield f"deal {experiment.design} {fixture.seed} {' '.join(fixture.roles + fixture.lineup)}"


def _prompts(game):
    """A researcher's copy of the templates uses these. Causes of death and of winning are keys."""
    for table, phrases in load_phrases("en").items():
        for key, phrase in phrases.items():
            yield f"phrase {table}.{key}"
            if table in ("rules", "advice"):  # These are templates, with no blanks of their own.
                continue
            blanks = [blank for _, blank, _, _ in Formatter().parse(phrase) if blank]
            yield from (f"phrase {table}.{key} {{{blank}}}" for blank in blanks)
    prompter, variables = Prompter("en", PromptStyle()), set()
    prompter._render = lambda _, values: variables.update(values) or ""
    prompter.messages(game.before("vote", 4))
    yield from (f"template variable {name}" for name in variables & DOCUMENTED)
    yield from (f"template {name}" for name in prompter._sources)


def _policies(game):
    """The inputs and outputs that a trained policy has learnt."""
    yield f"rl features {' '.join(rl.SEAT_FEATURES)}"
    for question, seat in (("vote", 4), ("kill", 2), ("potion", 5), ("vote", 1)):
        inputs = rl.encode(game.before(question, seat)).tolist()
        yield f"rl encode {question} {seat} {_digest(inputs)}"
    for name in ("standard-9", "lovers-12", "wolf-king-12", "white-wolf-king-12"):
        yield f"rl actions {name} {_digest(rl.actions(name))}"


def _digest(value):
    return sha256(repr(value).encode()).hexdigest()[:12]


def _results(report, game):
    for name, table in TABLES.items():
        yield from (f"table {name} {column} {kind}" for column, kind in table.types.items())
    for field in (each for each in fields(Report) if not each.name.startswith("_")):
        value = getattr(report, field.name)
        keys = value if isinstance(value, dict) else getattr(value, "columns", ())
        yield from (f"report {field.name} {key}" for key in keys)
    yield from (f"report behaviour measure {name}" for name in MEASURES)
    yield from (f"json quiz {key}" for key in quiz_score([]) | quiz_score([], task="deceive"))
    yield from (f"json referee {key}" for key in summary(game.transcript))
