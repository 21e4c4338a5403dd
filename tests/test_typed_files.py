"""A typed file is read rightly, or its message names the doubt and the fix."""

import json
from pathlib import Path

import pytest

from werewolf_sim import InputError
from werewolf_sim.errors import nearest
from werewolf_sim.experiment.file import load_experiment
from werewolf_sim.input_files import read_text, read_toml

RECORD = {
    "roles": ["werewolf", "seer", "villager", "villager", "villager"],
    "decisions": [{"round": 1, "action": "kill", "target": 2}],
}
SPEECH = {"round": 1, "seat": 3, "action": "speak"}


@pytest.mark.parametrize(
    ("text", "fix"),
    [
        ("board: standard-9\ngames: 4\n", "looks like YAML"),
        ('{"games": 4}', "looks like JSON"),
        ("```toml\ngames = 4\n```", "Markdown"),
        ('[agents.qwen3:8b]\ntype = "random"', '[agents."qwen3:8b"]'),
        ('[agents.Qwen/Qwen3 8B]\ntype = "random"', '[agents."Qwen/Qwen3 8B"]'),
        ('[agents.qwen2.5]\ntype = "random"', '[agents."qwen2.5"]'),
        ('[agents.a]\ntype = "random"\n[agents.a.1.2]\ntype = "random"', '[agents."a.1.2"]'),
        ('[agents.基线]\ntype = "random"', '[agents."基线"]'),
        ("board = { 狼人 = 2 }", 'goes in quotes: "狼人"'),
        ('[agents.m]\ntype = "C:\\Users\\me\\bot.py:Bot"', "forward slashes"),
        ('[agents.m]\ntype = "agents\\new.py:Bot"', "forward slashes"),
        ("board = { werewolf = 2，seer = 1 }", "Type , in place of ，"),
        ("board = “quick-6”", "Use straight quotes"),
        ("games\xa0= 4", "no-break space"),
        ("self_play = False", "true or false, in lower case"),
        ("board = quick-6", 'Text goes in "quotes"'),
        ("games = 1,000", "no unit or comma"),
        ("games = 4\ngames = 5", "given twice"),
        ('board = "quick-6\ngames = 4', "Close the quotes"),
        ("a" + ".a" * 30_000 + " = 1", "nested deeper"),
        ("[a" + ' . "b"' * 30_000 + "]", "nested deeper"),
    ],
    ids=lambda value: value[:20],
)
def test_each_mistake_in_an_experiment_gets_its_own_fix(text, fix):
    Path("typed.toml").write_text(text, "utf-8")
    with pytest.raises(InputError) as refusal:
        load_experiment("typed.toml")
    assert fix in str(refusal.value)
    assert ("straight quotes" in str(refusal.value)) == ("“" in text)


def test_dots_in_text_and_comments_are_no_key():
    dots = "a." * 100
    Path("dots.toml").write_text(f'# {dots}\na = \'{dots}\'\nb = """\n"{dots}"""', "utf-8")
    assert read_toml(Path("dots.toml")) == {"a": dots, "b": f'"{dots}'}


@pytest.mark.parametrize(
    ("text", "encoding", "is_in_doubt"),
    [
        *((word, "gbk", True) for word in ("原始", "一", "谢谢")),
        *((word, "cp1252", True) for word in ("Größe", "Müller", "AÇÃO", "Ääni")),
        *((word, "gbk", False) for word in ("基线", "B队", "qwen模型", "婷婷", "狼")),
        *((word, "utf-8", False) for word in ("Größe", "café à £5", "Привет", "λ é", "原始")),
        ("ԭʼ", "utf-8-sig", False),
    ],
)
def test_short_text_is_read_rightly_or_its_doubt_is_named(text, encoding, is_in_doubt):
    Path("short").write_bytes(f'name = "{text}"'.encode(encoding))
    if is_in_doubt:
        with pytest.raises(InputError, match=r"in doubt.*UTF-8"):
            read_text(Path("short"), 100)
    else:
        assert read_text(Path("short"), 100) == f'name = "{text}"'


@pytest.mark.parametrize(
    ("change", "error"),
    [
        ({"win": "all"}, "'win' is a setting"),
        ({"Sheriff": True}, "'Sheriff' is a setting"),
        ({"settings": {"win": "all"}}, "'win' is a setting"),
        ({"decisions": [SPEECH | {"speech": "Hello"}]}, "Rename 'speech'"),
        ({"decisions": [SPEECH | {"内容": "你好"}]}, "Rename '内容'"),
        ({"win": "all", "rules": {"win": "all"}}, None),
        ({"sheriff": 1, "note": "mine"}, None),
        ({"decisions": [SPEECH | {"note": "He said nothing."}]}, None),
        ({"winner": "狼人"}, None),
        ({"winner": "Villagers"}, "gives the winner as good"),
    ],
)
def test_key_in_the_wrong_place_of_a_record_is_not_passed_over(werewolf, change, error):
    Path("game.json").write_text(json.dumps(RECORD | change), "utf-8")
    found = werewolf("referee", "game.json", "--json").lines[0]["error"]
    assert found is None if error is None else error in found


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("villagers", None),
        ("doctor", None),
        ("lover", "lovers"),
        ("wolfs", "wolves"),
        ("temp", "temperature"),
    ],
)
def test_name_is_suggested_only_when_it_is_close(typed, meant):
    assert nearest(typed, ["good", "wolves", "lovers", "draw", "hunter", "temperature"]) == meant
