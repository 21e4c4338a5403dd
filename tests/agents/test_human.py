"""A person at the terminal."""

import io
import re

import pytest
from support.internals import HumanAgent
from support.table import play

from werewolf_sim import Action, Game, Verdict, load_run

GAME = play("XWSTCVV", "kill 7; 3 stand", sheriff=True)


@pytest.mark.parametrize(
    ("question", "seat", "typed", "action"),
    [
        ("vote", 3, "2", Action("vote", 2)),
        ("vote", 3, "vot 2\n\n7\n99\nVote 2号", Action("vote", 2)),
        ("potion", 4, "7\nsave 7", Action("save", 7)),
        ("link", 5, "1\n4，2", Action("link", targets=(2, 4))),
        ("stand", 3, "y", Action("stand")),
        ("stand", 3, "n", Action("pass")),
        ("order", 3, "down", Action("order", direction="down")),
        ("speak", 1, "/explod\n/explode 3", Action("explode", 3)),
        ("speak", 3, "", Action("pass")),
        (
            "speak",
            3,
            "1 and/or 2 /claim 预言家 /check 1 wolf /call 1",
            Action("speak", text="1 and/or 2", claim="seer", checks=(Verdict(1, "wolf"),), call=1),
        ),
    ],
)
def test_typed_moves_and_typos(monkeypatch, capsys, question, seat, typed, action):
    monkeypatch.setattr("sys.stdin", io.StringIO(typed + "\n"))
    assert HumanAgent().act(GAME.before(question, seat)) == action
    assert capsys.readouterr().out.count("Try again") == typed.count("\n")


def test_person_sees_their_seat_alone_and_the_game_is_stored(werewolf, monkeypatch):
    seat = Game(seed=4321).roles.index("villager") + 1
    monkeypatch.setattr("sys.stdin", io.StringIO("pass\n" * 99))
    result = werewolf("play", "--seed", 4321, "--seat", f"{seat}=human", "--out", "run")
    during = re.split("The wolves win|The good side wins", result.out)[0]
    assert not any(
        secret in during for secret in ("4321", "to the pack", "heuristic", "werewolf", "#1")
    )
    assert list(load_run("run").seats.query("agent == 'human'").seat) == [seat]


def test_end_of_input_is_no_move(werewolf, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO(""))
    result = werewolf("play", "--seat", "3=human")
    assert (result.status, "input ended" in result.err) == (1, True)
