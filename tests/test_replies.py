"""Reading a move out of whatever a model writes."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.table import play

from werewolf_sim import Action, Belief, Verdict
from werewolf_sim.llm.completion import split_thinking
from werewolf_sim.llm.replies import UnusableError, read_action

GAME = play("XWSTCVV", "kill 7; 4 pass", sheriff=False)
VOTE, SPEAK = GAME.before("vote", 3), GAME.before("speak", 1)
POTION, LINK, LAST = GAME.before("potion", 4), GAME.before("link", 5), GAME.before("last_words", 7)


def read(content, observation=VOTE):
    return read_action(*split_thinking(content), observation)


@pytest.mark.parametrize(
    "reply",
    [
        '{"action": "vote", "target": 3}',
        '```json\n{"action": "vote", "target": 3}\n```',
        'Sure! Given {the votes}, here is my move: {"action": "vote", "target": 3} Good luck.',
        'Maybe {"action": "vote", "target": 2}? No: {"action": "vote", "target": 3}',
        '{"action": "vote", "target": "3"}',
        '{"action": "vote", "target": "Player 3"}',
        '{"action": "vote", "target": "3号"}',
        '{"action": "投票", "target": "三号"}',
        '{"Action": "VOTE", "Target": "#３"}',
        '{"action": "vote", "target": [3]}',
        '{"action": "vote", "target": 3.0, "targets": [], "text": "bye", "claim": null, "direction": "up"}',
        "{'action': 'vote', 'target': 3, 'claim': null,}",
        '{"reply": {"action": "vote", "target": 3}}',
    ],
)
def test_a_vote_is_understood(reply):
    assert read(reply) == Action("vote", 3)


@pytest.mark.parametrize(
    ("reply", "observation", "action"),
    [
        ('{"action": "pass", "target": 3}', VOTE, Action("pass")),
        ('{"action": "abstain"}', VOTE, Action("pass")),
        ('{"action": "vote", "target": null}', VOTE, Action("pass")),
        ('{"action": "save"}', POTION, Action("save", 7)),
        ('{"action": "link", "targets": ["Player 5", 2]}', LINK, Action("link", targets=(2, 5))),
        ('{"action": "explode", "target": null}', SPEAK, Action("explode")),
        ('{"action": "explode", "target": 3}', SPEAK, Action("explode", 3)),
        ('{"action": "speak", "text": "a\nb", "target": 3}', SPEAK, Action("speak", text="a\nb")),
        ('{"action": "speak", "text": "bye"}', LAST, Action("last_words", text="bye")),
        ('{"action": "speak", "text": "\\ud800"}', SPEAK, Action("speak", text="?")),
        (
            '{"action": "speak", "text": "x", "claim": "预言家", "call": 0, "checks": {"2号": "查杀"},'
            ' "reads": [{"seat": 99, "verdict": "wolf"}, {"seat": 4, "verdict": "unsure"}]}',
            SPEAK,
            Action("speak", text="x", claim="seer", checks=(Verdict(2, "wolf"),)),
        ),
        (
            '{"action": "vote", "target": 1, "beliefs": [{"seat": 1, "wolf": "70%"},'
            ' {"seat": 2, "wolf": 7}]}',
            VOTE,
            Action("vote", 1, beliefs=(Belief(1, 0.7),)),
        ),
    ],
)
def test_the_evident_meaning_is_taken(reply, observation, action):
    assert read(reply, observation) == action


@pytest.mark.parametrize(
    "reply",
    [
        '<think>SECRET {"action": "speak", "text": "SECRET"}</think>{"action": "speak", "text": "hi"}',
        'SECRET</think>\n{"action": "speak", "text": "hi"}',
        '{"action": "speak", "text": "<think>SECRET</think>hi"}',
        '{"action": "speak", "text": "hi<think>SECRET"}',
        '{"reasoning": "SECRET", "action": "speak", "text": "hi"}',
    ],
)
def test_thinking_is_kept_for_the_researcher_and_never_spoken(reply):
    action = read(reply, SPEAK)
    assert (action.text, "SECRET" in action.reasoning) == ("hi", True)


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        ("I vote for 3", "malformed"),
        ('{"target": 3}', "malformed"),
        ('{"action": "vote", "target": 3', "malformed"),
        ('<think>{"action": "vote", "target": 3}', "malformed"),
        ('{"a":' * 5000, "malformed"),
        ("I’m sorry, but I can't help with that.", "refused"),
        ('{"action": "vote"}', "illegal"),
        ('{"action": "vote", "target": 7}', "illegal"),
        ('{"action": "vote", "target": true}', "illegal"),
        ('{"action": "vote", "target": "3 or 4"}', "illegal"),
        ('{"action": "kill", "target": 3}', "illegal"),
    ],
    ids=range(11),
)
def test_nothing_is_guessed(reply, outcome):
    with pytest.raises(UnusableError) as error:
        read(reply)
    assert error.value.outcome == outcome


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["seat", "verdict", "wolf"]), inner)
    ),
    max_leaves=5,
)


@given(
    st.sampled_from([VOTE, SPEAK, POTION, LINK]),
    st.dictionaries(st.sampled_from(Action.__struct_fields__[1:]), VALUES),
)
def test_any_json_gives_a_legal_move_or_a_reason(observation, fields):
    try:
        action = read(
            json.dumps({"action": observation.legal_actions[0].action, **fields}), observation
        )
    except UnusableError as error:
        assert error.outcome in ("illegal", "malformed")
    else:
        assert Action(action.action, action.target, action.targets) in observation.legal_actions
        assert action.fallback is None
