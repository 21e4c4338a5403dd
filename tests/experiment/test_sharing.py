"""A run that is sent on names no folder of its author's, and holds the code that played it."""

import shutil
from pathlib import Path

import pytest
from support.internals import without_folders

from werewolf_sim import load_run

ROOT = Path(__file__).parents[2]
AGENT = """
from pathlib import Path
from helper import Base

API_KEY = "sk-live-abc123def456ghi789"
service_token = "q7x9z2m4k8w1"

class Mine(Base):
    def act(self, view):
        assert Path(__file__).with_name("words.txt").read_text() == "hello"
        if view.round > 1 and Path("break").exists():
            raise OSError(f"no {Path('break').resolve()}")
        return super().act(view)
"""


@pytest.fixture
def project(write, model):
    Path("alice/study").mkdir(parents=True)
    shutil.copytree(ROOT / "prompts/en", "alice/study/prompts")
    shutil.copy(ROOT / "experiments/plugins/raven.py", "alice")
    files = {
        "mine.py": AGENT,
        "helper.py": "from werewolf_sim import RandomAgent as Base",
        "words.txt": "hello",
    }
    for name, text in files.items():
        Path("alice/study", name).write_text(text, "utf-8")
    agents = {
        "mine": {"type": "mine.py:Mine", "files": ["words.txt"]},
        "m": model(templates="prompts"),
    }
    return write(
        "alice/study/x.toml",
        agents=agents,
        plugins=["../raven.py"],
        matchups=[["m", "mine"]],
        games=2,
    )


def test_nothing_in_the_folder_names_the_author_or_a_key(werewolf, project, tmp_path):
    Path("break").touch()
    assert werewolf("run", project, "--out", "run").status == 1
    assert werewolf("report", "run").status == 0
    for file in filter(Path.is_file, Path("run").rglob("*")):
        for secret in ("alice", tmp_path.name, "abc123def456", "q7x9z2m4k8w1"):
            assert secret.encode() not in file.read_bytes(), (file, secret)
    run = load_run("run")
    assert run.experiment["plugins"] == ["../raven.py"]
    assert run.experiment["agents"]["mine"]["type"] == "mine.py:Mine"
    texts = dict(zip(run.sources.name, run.sources.text, strict=True))
    assert {"mine.py", "helper.py", "../raven.py", "prompts/rules.j2"} <= texts.keys()
    assert 'API_KEY = "[key]"' in texts["mine.py"]


@pytest.mark.slow
def test_the_folder_alone_repeats_the_run(werewolf, project):
    assert werewolf("run", project, "--out", "run").status == 0
    shutil.move("run", "sent")
    shutil.rmtree("alice")
    assert werewolf("run", "sent/resolved.toml", "--out", "again").status == 0
    assert (
        load_run("again")
        .decisions.drop(columns="call_id")
        .equals(load_run("sent").decisions.drop(columns="call_id"))
    )


@pytest.mark.slow
def test_changed_code_is_kept_beside_the_earlier(werewolf, project):
    werewolf("run", project, "--out", "run", "--games", 1)
    Path("alice/study/mine.py").write_text(AGENT + "# mended\n", "utf-8")
    werewolf("run", project, "--out", "run", "--allow-changes")
    texts = load_run("run").sources.set_index("name").text
    assert ["mended" in texts[name] for name in ("mine.py.1", "mine.py")] == [False, True]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("raised (/home/Ann Lee/x/mine.py, line 3)", "raised (mine.py, line 3)"),
        (r"no 'C:\Users\ann\mine.py'", "no 'mine.py'"),
        ("at http://host/v1/chat, 1/2 and/or 3", "at http://host/v1/chat, 1/2 and/or 3"),
    ],
)
def test_folders_are_cut_from_a_message(text, shown):
    assert without_folders(text) == shown


KEYED = """
from werewolf_sim import RandomAgent
class Mine(RandomAgent):
    def __init__(self, api_key, sort_key):
        assert api_key.endswith("7890abcd") and sort_key == "wins", api_key
"""


def everything_in(folder):
    return b"".join(path.read_bytes() for path in Path(folder).rglob("*") if path.is_file())


@pytest.mark.parametrize("given", ["sk-FAKE1234567890abcd", "${MY_KEY}"])
def test_a_key_in_params_or_in_a_data_file_is_not_stored(werewolf, write, monkeypatch, given):
    monkeypatch.setenv("MY_KEY", "sk-FAKE1234567890abcd")
    Path("keyed.py").write_text(KEYED, "utf-8")
    Path("keys.env").write_text("AZURE_OPENAI_API_KEY=FAKE456789abcdef0123456789abcdef", "utf-16")
    Path("table.txt").write_text("max_tokens = 10000000\nsort_key: wins", "utf-8")
    params, files = {"api_key": given, "sort_key": "wins"}, ["keys.env", "table.txt"]
    file = write(agents={"mine": {"type": "keyed.py:Mine", "params": params, "files": files}})
    result = werewolf("run", file, "--out", "run")
    assert (result.status, "keys.env seems to hold an API key" in result.out) == (0, True)
    assert b"FAKE" not in everything_in("run").replace(b"\0", b"")
    assert Path("run/sources/table.txt").exists()
    assert load_run("run").experiment["agents"]["mine"]["params"]["sort_key"] == "wins"


def test_an_agents_error_does_not_repeat_its_key(werewolf, write):
    Path("keyed.py").write_text(KEYED, "utf-8")
    params = {"api_key": "sk-FAKE1234567890", "sort_key": "wins"}
    result = werewolf("run", write(agents={"mine": {"type": "keyed.py:Mine", "params": params}}))
    assert "AssertionError: [key]" in result.err
    assert b"FAKE" not in everything_in("results")
