"""A typed file is read rightly, or its message names the doubt and the fix."""

import json
from pathlib import Path

import pytest
from support.internals import load_experiment, nearest, read_text, read_toml

from werewolf_sim import InputError

RECORD = {
    "roles": ["werewolf", "seer", "villager", "villager", "villager"],
    "decisions": [{"round": 1, "action": "kill", "target": 2}],
}
SPEECH = {"round": 1, "seat": 3, "action": "speak"}


@pytest.mark.parametrize(
    ("text", "fix"),
    [
        ("board: standard-9\ngames: 4\n", "The line is: board: standard-9"),
        ('games = 4\n[agents.qwen3:8b]\ntype = "random"', "The line is: [agents.qwen3:8b]"),
        ("board = “quick-6”", "(at line 1, column 9)"),
        ("games = 4\ngames = 5", "The line is: games = 5"),
        ("[agents.m]\nheaders = { X = sk-abc123def456ghi }", '"quotes".'),
        ('[agents.qwen2.5]\ntype = "random"', '[agents."qwen2.5"]'),
        ('[agents.a]\ntype = "random"\n[agents.a.1.2]\ntype = "random"', '[agents."a.1.2"]'),
        ('[agents.m]\ntype = "agents\\new.py:Bot"', "forward slashes"),
        ("a" + ".a" * 30_000 + " = 1", "nested deeper"),
        ("[a" + ' . "b"' * 30_000 + "]", "nested deeper"),
    ],
    ids=lambda value: value[:20],
)
def test_a_mistake_is_shown_with_its_line_unless_that_may_hold_a_key(text, fix):
    Path("typed.toml").write_text(text, "utf-8")
    with pytest.raises(InputError) as refusal:
        load_experiment("typed.toml")
    assert fix in str(refusal.value)
    assert "sk-" not in str(refusal.value)


def test_dots_in_text_and_comments_are_no_key():
    dots = "a." * 100
    Path("dots.toml").write_text(f'# {dots}\na = \'{dots}\'\nb = """\n"{dots}"""', "utf-8")
    assert read_toml(Path("dots.toml")) == {"a": dots, "b": f'"{dots}'}


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((word, "cp1252") for word in ("Größe", "Müller", "José")),
        *((word, "gbk") for word in ("基线", "B队", "qwen模型", "婷婷", "狼")),
        *((word, "utf-8") for word in ("café à £5", "Привет", "تجربة", "★☆♠♣", "原始", "ԭʼ")),
        ("狼", "utf-8-sig"),
        ("狼", "utf-16"),
    ],
)
def test_short_text_is_read_rightly(text, encoding):
    Path("short").write_bytes(f'name = "{text}"'.encode(encoding))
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
