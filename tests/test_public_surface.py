"""What released programs and stored runs rely on. Lines may be added to `pinned/`, never changed."""

import inspect
import json
import os
import shutil
from dataclasses import fields
from hashlib import sha256
from pathlib import Path

import pytest
import typer

import werewolf_sim
from werewolf_sim import cli, load_run, rl
from werewolf_sim.analysis.report import Report
from werewolf_sim.analysis.tables import TABLES
from werewolf_sim.engine.boards import BOARDS
from werewolf_sim.engine.events import Event
from werewolf_sim.engine.questions import Question
from werewolf_sim.engine.roles import CARDS
from werewolf_sim.engine.settings import Settings
from werewolf_sim.llm.options import Price
from werewolf_sim.runner.experiment import AgentSpec, Experiment

PINNED = Path(__file__).parent / "pinned"


def signature(function):
    parameters = inspect.signature(function).parameters.values()
    return f"({', '.join(p.name + '=' * (p.default is not p.empty) for p in parameters)})"


def python_names():
    for module in (werewolf_sim, rl):
        for name in module.__all__:
            item, full = getattr(module, name), f"{module.__name__}.{name}"
            yield full + (signature(item) if callable(item) and not inspect.isclass(item) else "")
            members = (
                inspect.get_annotations(item) | dict(vars(item)) if inspect.isclass(item) else {}
            )
            for member, value in members.items():
                if member == "__init__" or not member.startswith("_"):
                    value = getattr(value, "__func__", value)
                    yield f"{full}.{member}" + (
                        signature(value) if inspect.isfunction(value) else ""
                    )


def surface(report):
    yield from python_names()
    for name, command in typer.main.get_command(cli.app).commands.items():
        yield from (f"werewolf {name} {word}" for each in command.params for word in each.opts)
        yield f"werewolf {name}"
    for prefix, model in (("", Experiment), ("agents.", AgentSpec), ("agents.price.", Price)):
        for key, field in model.model_fields.items():
            yield f"experiment {prefix}{key}" + (
                "" if field.is_required() else f" = {field.default!r}"
            )
    yield from (
        f"rule {name} = {getattr(Settings(), name)!r}" for name in Settings.__struct_fields__
    )
    yield from (f"role {name}" for name in CARDS)
    yield from (f"board {name}" for name in BOARDS)
    yield from (f"question {name}" for name in Question.__struct_fields__)
    for kind in Event.__subclasses__():
        yield from (f"event {kind.__struct_config__.tag} {name}" for name in kind.__struct_fields__)
    yield from (
        f"table {name} {column}" for name, table in TABLES.items() for column in table.types
    )
    for field in fields(Report):
        yield f"report {field.name}"
        columns = getattr(getattr(report, field.name), "columns", ())
        yield from (f"report {field.name} {column}" for column in columns)


def test_public_surface_is_just_what_is_pinned(bots):
    now = sorted(set(surface(bots.report())))
    pinned = (PINNED / "surface.txt").read_text("utf-8").splitlines()
    if os.environ.get("UPDATE"):
        pinned = sorted({*pinned, *now})
        (PINNED / "surface.txt").write_text("\n".join(pinned) + "\n", "utf-8")
    assert sorted(set(pinned) - set(now)) == [], "this breaks released programs"
    assert sorted(set(now) - set(pinned)) == [], (
        "if it is meant to be public for good, run with UPDATE=1"
    )


@pytest.mark.parametrize("fixture", sorted(PINNED.glob("format-*")), ids=lambda path: path.name)
def test_run_stored_by_a_release_opens_whole(werewolf, fixture):
    shutil.copytree(fixture, "run")
    expected = json.loads((fixture / "expected.json").read_text("utf-8"))
    for table, pinned in expected.items():
        rows = [
            [row.get(column) for column in pinned["columns"]]
            for row in werewolf("export", "run", table).lines
        ]
        assert len(rows) == pinned["rows"] == len(getattr(load_run("run"), table)) > 0
        assert sha256(json.dumps(rows, sort_keys=True).encode()).hexdigest() == pinned["sha256"]
    for words in (["verify"], ["report"], ["show", 1], ["show", 1, "--html", "game.html"]):
        assert werewolf(words[0], "run", *words[1:]).status == 0
