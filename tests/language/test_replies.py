"""Reading a move out of whatever a model writes."""

import json
import re
from pathlib import Path

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.internals import UnusableError, read_completion, read_move
from support.server import completion
from support.table import play

from werewolf_sim import Action, Belief, InputError, ReplyError, Verdict, read_reply

GAME = play("XWSTCVV", "kill 7; 4 pass", sheriff=False)
VOTE, SPEAK = GAME.before("vote", 3), GAME.before("speak", 1)
POTION, LINK, LAST = GAME.before("potion", 4), GAME.before("link", 5), GAME.before("last_words", 7)

# Seat 3 is elected sheriff, and then exiled.
LARGE = play("XWSTCVVHGNVV", "kill 7; 3,6 stand; 1 vote 3 election; 1,2,4 vote 3")
ELECTION = play("XWSTCVVHGNVV", "kill 7; 3,6 stand; 1 explode").before("vote", 5)
CASES = [
    json.loads(line)
    for line in (Path(__file__).parents[1] / "cases/replies.jsonl").read_text("utf-8").splitlines()
]


def read(content, observation=VOTE):
    return read_reply(content, observation)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["case"])
def test_reply_from_a_server_becomes_the_move_that_was_meant(case):
    message = case["reply"] if isinstance(case["reply"], dict) else {"content": case["reply"]}
    choice = {"message": message, "finish_reason": case["finish_reason"]}
    said = read_completion({"choices": [choice]})
    observation = LARGE.before(case["question"], case["seat"])
    try:
        action = read_move(said.text, said.thinking, observation, said.outcome == "cut_off").action
    except UnusableError:
        assert case["right"] == "re-ask"
    else:
        public = msgspec.structs.replace(action, reasoning="")
        assert json.loads(msgspec.json.encode(public)) == case["right"]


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
        '{"target": 3}',
        "｛“action”：“vote”，“target”：３｝",
        '"action": "vote", "target": 3}',
        "**Action:** vote\n**Target:** 3",
        "行动：投票\n目标：3号",
        "<action>vote</action>\n<target>3</target>",
        '{"action": "vote", "target": "myself"}',
        '{"action": "vote", "target": 3',
        '{"action": "vote for Player 3"}',
        '{"action": "投3号"}',
        '{"action": "vote", "target": null, "call": 3}',
        '{"action": "vote", "seat": 3, "target": 3}',
        "{action: vote, target: Player 3}",
        "{“action”：“vote”，“target”：3}",
        '[{"action": "vote", "target": 3}]',
        '{"action": "vote", "target": 3}\n{"action": "vote", "target": "3"}',
        'The format is {"action": "vote", "target": ...}. Mine:\n{"action": "vote", "target": 3}',
        '{"action": "vote", "target": 3}\nAlternatively: {"action": "vote", "target": 2}',
        '{"action": "vote", "target": 2}\n不对，改投：{"action": "vote", "target": 3}',
        '{"action": "vote", "target": 3}\nMy read was {"seat": 2, "verdict": "wolf"}',
    ],
)
def test_a_vote_is_understood(reply):
    assert read(reply) == Action("vote", 3)


@pytest.mark.parametrize(
    ("reply", "observation", "action"),
    [
        ('{"action": "pass", "target": 3}', VOTE, Action("pass")),
        ('{"action": "tear_badge", "target": 4}', LARGE.before("badge", 3), Action("pass")),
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
        '[THINK]SECRET[/THINK]{"action": "speak", "text": "hi"}',
        '◁think▷SECRET◁/think▷{"action": "speak", "text": "hi"}',
        '<|channel|>analysis<|message|>SECRET<|channel|>final<|message|>{"speak": "hi"}',
        '{"action": "speak", "text": "（内心：3号（预言家）SECRET）hi"}',
        '{"action": "speak", "text": "hi (Private reasoning: SECRET)"}',
        '{"action": "speak", "text": "hi"}\n<think>Or {"action": "speak", "text": "SECRET"}</think>',
        '{"action": "speak", "text": "SECRET"}</think>{"action": "speak", "text": "hi"}',
        '{"action": "speak", "text": "<reasoning>a <think>b</think> SECRET</reasoning>hi"}',
        '{"action": "speak", "text": "hi" "reasoning": "SECRET"}',
    ],
)
def test_thinking_is_kept_for_the_researcher_and_never_spoken(reply):
    action = read(reply, SPEAK)
    assert (action.text, "SECRET" in action.reasoning) == ("hi", True)


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        ("I vote for 3", "malformed"),
        ('<think>{"action": "vote", "target": 3}', "empty"),
        ('{"action": "vote", "target": 3, "target": 4}', "malformed"),
        ('{"action": "vote", "target": 3, "vote": 4}', "malformed"),
        ('{"action": "vote", "target": 3}\n{"action": "vote", "target": 4}', "malformed"),
        ('{"action": "vote", "target": 3} Actually, I vote for 4.', "malformed"),
        ('{"action": "vote", "target": 3}\nFinal: {"action": "vote", "target": }', "malformed"),
        ('{"reasoning": {"action": "vote", "target": 3}}', "malformed"),
        ('{"reasoning": "Perhaps {"action": "vote", "target": 3} but', "malformed"),
        ('{"action": "vote", "target": 3, "reasoning": "' + "x" * 400_000 + '"}', "malformed"),
        ('{"action": "vote", "target": 3}\nFinal: {"action": "vote", "target": 7}', "illegal"),
        ('{"action": "vote", "target": 3 or 4}', "illegal"),
        ('{"action": "vote", "target": "3 (or 4)"}', "illegal"),
        ('{"reasoning": "I vote for 3.", "action": "vote", "target": null}', "illegal"),
        ('{"action": "vote", "target": ' + "1" * 5000 + "}", "illegal"),
        ('{"action": "vote", "target": "' + "1" * 5000 + '"}', "illegal"),
        ('{"a":' * 5000, "malformed"),
        ("I’m sorry, but I can't help with that.", "refused"),
        ('{"action": "vote"}', "illegal"),
        ('{"action": "vote", "target": 7}', "illegal"),
        ('{"action": "vote", "target": true}', "illegal"),
        ('{"action": "vote", "target": "3 or 4"}', "illegal"),
        ('{"action": "kill", "target": 3}', "illegal"),
    ],
    ids=lambda value: value[:40],
)
def test_nothing_is_guessed(reply, outcome):
    with pytest.raises(ReplyError) as error:
        read(reply)
    assert error.value.outcome == outcome


@pytest.mark.parametrize(
    ("reply", "observation"),
    [
        ('{"action": "speak", "text": "Hi.", reasoning: "I am a wolf"}', SPEAK),
        ('{"action": "speak", "text": "Hi."；"思考": "I am a wolf"}', SPEAK),
        ('{"action": "speak", "text": "Hi.", "reasoning" "I am a wolf"}', SPEAK),
        ('{"action": "speak", "text": "Reasoning: I am a wolf\\nSpeech: Hi."}', SPEAK),
        (json.dumps({"action": "speak", "text": '{"reason": "wolf", "text": "Hi."}'}), SPEAK),
        ("action: speak\ntext: Hi.\n\nNote: I am a wolf.", SPEAK),
        ('{"action": "explode", "victim": 3}', SPEAK),
        ('{"action": "save", "use": false}', POTION),
        ('{"action": "withdraw", "decision": "no"}', LARGE.before("withdraw", 3)),
        ('{"action": "vote", "target": 3, "targets": [6]}', VOTE),
        ('{"action": "pass", "target": 6, "text": "I vote 6"}', VOTE),
        ('{"reasoning": "三号是狼", "action": "vote", "target": null}', VOTE),
        ('{"action": "vote", "target": 3}\nSorry, I meant 6.', VOTE),
        ('{"vote": 3}\nUser: Day 2. Vote.\nAssistant: {"vote": 6}', VOTE),
        ('I cannot decide. Example: {"action": "vote", "target": 4}', VOTE),
        ('{"target": 7}', POTION),
        ('{"action": "save", "target": 3}', POTION),
        ('{"action": "save", "target": null}', POTION),
        ('{"action": "pass", "poison": 3}', POTION),
        ('{"action": "save", "target": 7}\n{"action": "poison", "target": 3}', POTION),
        ('{"action": "exile", "target": 3}', ELECTION),
        ('{"action": "vote", "target": null, "call": 3}', ELECTION),
        ('{"action": "vote", "target": 1', LARGE.before("vote", 5)),
        ('{"action": "duel", "target": null, "text": "Hello."}', LARGE.before("speak", 10)),
        ('{"action": "speak", "text": "Hello.", "explode": true}', SPEAK),
        ('{"action": "speak", "text": null, "utterance": "Hello."}', SPEAK),
        ('{"action": "speak", "text": {"thought": "I lie", "say": "Hello."}}', SPEAK),
        ('{"action": "speak", "text": "I am good, "reasoning": "I am a wolf"}', SPEAK),
        ('{"action": "speak", "text": "I am the', SPEAK),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_reply_that_could_mean_two_moves_is_asked_again(reply, observation):
    with pytest.raises(ReplyError):
        read(reply, observation)


@pytest.mark.parametrize(
    "move",
    [
        {"reasoning": "Not {1}.", "action": "explode", "target": 12},
        {
            "action": "speak",
            "text": 'I said "no" to 12.',
            "checks": [{"seat": 12, "verdict": "wolf"}],
        },
    ],
)
def test_cut_off_reply_is_never_completed(move):
    whole, observation = json.dumps(move), LARGE.before("speak", 1)
    for length in range(len(whole)):
        with pytest.raises(ReplyError) as error:
            read_reply(whole[:length], observation, cut_off=True)
        assert error.value.outcome == "cut_off"
    assert read_reply(whole + "\n" * 99, observation, cut_off=True).action == move["action"]


@pytest.mark.parametrize(
    ("numbers", "chances"),
    [
        ([80, 1], [0.8, 0.01]),
        ([1, 0], [1, 0]),
        ([8, 1], []),
        ([80, 0.5], []),
        (["80%", 1], [0.8, 1]),
    ],
)
def test_beliefs_are_read_on_one_scale_or_dropped(numbers, chances):
    move = {"action": "vote", "target": 3, "beliefs": dict(enumerate(numbers, 1))}
    assert [belief.wolf for belief in read(json.dumps(move)).beliefs] == chances


def test_the_reason_is_fit_to_re_ask_with():
    with pytest.raises(ReplyError, match=r"^7号已经出局。$"):
        read_reply('{"action": "vote", "target": 7}', VOTE, language="zh")
    with pytest.raises(InputError, match="not being asked"):
        read("{}", msgspec.structs.replace(VOTE, question=None))


def test_repairs_and_dropped_statements_are_counted(play_model, server, werewolf):
    reply = 'Here: {"action": "发言", "text": "hi", "claim": "king", "reads": {"2": "odd"},}'
    server.first(lambda request: completion(request, reply))
    run = play_model()
    assert (list(run.calls.repairs[:2]), list(run.calls.dropped_statements[:2])) == ([3, 0], [2, 0])
    assert run.report().models[["repairs", "dropped_statements"]].values.tolist() == [[3, 2]]
    assert "Statements dropped" in werewolf("report", "run").out


SPEECHES = st.lists(
    st.sampled_from(
        ["I", " ", "好人", ", ", "，", ": ", '"no"', "“过”", "it's", "3", "\n", "{x}", "😀"]
    ),
    min_size=1,
).map(lambda parts: "So " + "".join(parts) + ".")
PIECES = [*"{}[]\"'“”:,，\\ \n", '"action"', '"text"', '"target"', "vote", "3", "<think>", "\ud800"]


@given(SPEECHES, st.sampled_from([", ", "，", "\n"]), st.sampled_from(["}", ",}", ""]))
@settings(max_examples=300)
def test_speech_with_slips_of_punctuation_is_read_whole_or_not_at_all(speech, comma, end):
    fields = ['"action": "speak"', f'"text": "{speech}"', '"reasoning": "SECRET"', '"call": 3']
    try:
        action = read("{" + comma.join(fields) + end, SPEAK)
    except ReplyError:
        assert re.search(r'"no"\s*:', speech)  # This could as well be the next field's name.
    else:
        assert action == Action("speak", text=speech, call=3, reasoning="SECRET")


@given(st.sampled_from([VOTE, SPEAK, POTION]), st.lists(st.sampled_from(PIECES)).map("".join))
@settings(max_examples=300)
def test_any_text_gives_a_legal_move_or_a_reason(observation, text):
    try:
        action = read('{"action": ' + text, observation)
    except ReplyError as error:
        assert str(error).encode()
    else:
        assert Action(action.action, action.target) in observation.legal_actions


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
    except ReplyError as error:
        assert error.outcome in ("illegal", "malformed")
    else:
        assert Action(action.action, action.target, action.targets) in observation.legal_actions
        assert action.fallback is None
