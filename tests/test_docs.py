"""The commands, code and files that the docs show all work."""

import ast
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import typer
from intervals import one_run
from support.internals import (
    BOARDS,
    MEASURES,
    TABLES,
    AgentSpec,
    Annotation,
    Experiment,
    Hosting,
    Settings,
    load_annotation,
    load_experiment,
)
from support.table import RULES

from werewolf_sim import cli, run_experiment

ROOT = Path(__file__).parents[1]
PAGES = sorted(
    [
        *ROOT.glob("README*.md"),
        *ROOT.glob("docs/**/*.md"),
        *ROOT.glob("results/published/*.md"),
        ROOT / "CHANGELOG.md",
    ]
)
LOCAL_SERVER = "http://127.0.0.1:11434/v1"
# These wait for a person, or need a cluster or a data set. Other tests run them.
ONLY_PARSED = ("view", "host", "3=human", "--scheduler", "makto/", "aiwolf/")
pages = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def save_files_shown_in(page):
    shown = r"Save this as `(.*?)`:\s+```\w+\n(.*?)```"
    for name, text in re.findall(shown, page.read_text("utf-8"), re.DOTALL):
        Path(name).write_text(text, "utf-8")


@pytest.fixture(scope="module")
def baselines(tmp_path_factory):
    folder = tmp_path_factory.mktemp("baselines")
    return run_experiment(
        ROOT / "experiments/baselines.toml", folder, games=9, workers=1, progress=False
    ).path


@pages
@pytest.mark.slow
def test_commands(page, werewolf, server, baselines, monkeypatch):
    monkeypatch.setenv("OLLAMA_BASE_URL", server.url)
    shutil.copytree(baselines, "results/baselines")
    shutil.copytree(ROOT / "experiments", "experiments")
    shutil.copytree(ROOT / "results/published", "results/published")
    for local in Path("experiments").rglob("*.toml"):
        text = local.read_text("utf-8").replace(LOCAL_SERVER, server.url)
        local.write_text(
            text.replace('backend = "transformers"', f'base_url = "{server.url}"'), "utf-8"
        )

    save_files_shown_in(page)

    for line in "".join(blocks(page, "sh")).replace(LOCAL_SERVER, server.url).splitlines():
        if found := re.search(r"(?:^|/)werewolf (.*?)(?: > \S+)?$", line):
            words = shlex.split(found[1], comments=True)
            if set(words) & set(ONLY_PARSED):
                typer.main.get_command(cli.app).commands[words[0]].make_context(words[0], words[1:])
                continue
            games = ("--games", 9 if re.search("baselines|by-role", line) else 4, "--workers", 1)
            few = {"run": games, "fork": games, "bench": ("--deals", 2), "review": ("--replays", 5)}
            result = werewolf(*words, *few.get(words[0], ()))
            assert result.status == 0, (line, result.err)


@pages
@pytest.mark.slow
def test_code_and_experiments(page):
    shutil.copytree(ROOT / "experiments" / "plugins", "experiments/plugins")
    save_files_shown_in(page)
    for code in blocks(page, "python"):
        exec(code, {"__name__": "__main__"})
    for text in blocks(page, "toml"):
        Path("shown.toml").write_text(text, "utf-8")
        if re.search("^kind = ", text, re.MULTILINE):
            assert load_annotation("shown.toml", None).answer
        else:
            assert load_experiment("shown.toml").agents


@pytest.mark.slow
def test_the_readmes_show_what_their_first_command_prints(werewolf):
    printed = werewolf("run", ROOT / "experiments/by-role.toml").out
    for readme in ROOT.glob("README*.md"):
        assert blocks(readme, "text")[0].split() == printed.split()


@pages
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings
            ]


def test_every_name_is_documented():
    text = "".join(page.read_text("utf-8") for page in PAGES)
    events = [kind.__struct_config__.tag for kind in RULES.events.values()]
    names = [*RULES.roles, *BOARDS, *Settings.__struct_fields__, *TABLES, *MEASURES, *events]
    names += [
        *Experiment.model_fields,
        *AgentSpec.model_fields,
        *Annotation.model_fields,
        *Hosting.model_fields,
    ]
    assert [name for name in names if f"`{name}`" not in text] == []


@pytest.mark.parametrize(
    ("script", "arguments", "made"),
    [
        ("plot_run.py", ["results/baselines"], "results/baselines/win-rates.png"),
        ("train_policy.py", ["--train", "5", "--games", "4"], "results/policy/run.sqlite"),
    ],
)
@pytest.mark.slow
def test_example_scripts(baselines, script, arguments, made):
    shutil.copytree(baselines, "results/baselines")
    subprocess.run([sys.executable, ROOT / "experiments" / script, *arguments], check=True)
    assert Path(made).stat().st_size > 0


def test_the_simulation_behind_the_benchmarks_of_intervals_runs():
    assert one_run(("sides", 0))["covers the rating"]


def test_scripts_import_only_names_that_exist():
    """The benchmarks are too slow to run here, so a rename could break one unnoticed."""
    for script in (ROOT / "experiments").rglob("*.py"):
        for node in ast.walk(ast.parse(script.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("werewolf_sim"):
                exec(compile(ast.Module([node], []), script, "exec"), {})
