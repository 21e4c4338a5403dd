"""The other names that models give to fields, actions and seats, in English and Chinese."""

import re
from contextlib import suppress
from typing import Any

from werewolf_sim.base.errors import InputError
from werewolf_sim.base.spelling import fold, seat_number
from werewolf_sim.engine.names import Names, with_seat_numbers
from werewolf_sim.engine.questions import Question
from werewolf_sim.engine.ruleset import Ruleset


def _by_alias(names: dict[str, str]) -> dict[str, str]:
    return {alias: name for name, aliases in names.items() for alias in (name, *aliases.split())}


# Where a reply has several names for one field, the earliest here counts.
FIELDS = _by_alias(
    {
        "action": "move action_type 行动 动作 操作",
        "target": "target_seat target_player target_id player seat 目标 对象 目标玩家",
        "targets": "lovers players seats",
        "direction": "方向",
        "text": "speech say speak last_words message content words statement 发言 内容 发言内容 遗言",
        "reasoning": "reason thought thoughts thinking analysis rationale explanation "
        "思考 推理 理由 原因 分析",
        "claim": "自称",
        "checks": "",
        "reads": "",
        "call": "归票",
        "saved": "银水",
        "badge_plan": "警徽流",
        "beliefs": "",
        "amount": "bid_amount bid_value urgency 数值",
    }
)
STATEMENT_FIELDS = _by_alias(
    {
        "seat": "player target id 玩家 座位 号码",
        "value": "verdict wolf result role read probability chance prob p 结果 身份 概率",
    }
)
DIRECTIONS = _by_alias({"up": "ascending rising 从小到大 升序", "down": "descending 从大到小 降序"})

# Each verb has its own aliases. These hold for one question or phase: a vote to exile is no vote
# for sheriff. A name counts only while its action is legal, so "eliminate" can also be a kill.
_IN_CONTEXT = {
    "pass": "abstain skip none nothing do_nothing no_action 过 弃票 弃权 过麦 跳过 不行动",
    "pass/speak": "silent say_nothing 不发言",
    "pass/kill": "no_kill 空刀",
    "pass/guard": "空守",
    "pass/potion": "no_potion 不用药",
    "pass/stand": "not_stand do_not_stand 不上警",
    "pass/withdraw": "stay remain 不退水 继续竞选",
    "pass/badge": "tear tear_up tear_badge 撕警徽",
    "pass/shoot": "不开枪 压枪",
    "vote/day": "exile eliminate lynch banish vote_out 放逐 投票放逐 出",
    "vote/election": "elect 选举",
}
_NOBODY = frozenset(
    "none null nobody no_one n/a 0 _1 false abstain pass skip 无 没有 无人 弃票 弃权 过 空刀 空守".split()  # noqa: SIM905
)
_REMARK_ON_SEAT = re.compile(r"\s*(?:[(（][^\d一二三四五六七八九十()（）]{0,40}[)）]|[.。])\s*$")


def verb_names(question: Question, ruleset: Ruleset) -> dict[str, str]:
    """Each name that means one of the question's legal actions, with that action."""
    legal = dict.fromkeys(action.action for action in question.legal_actions)
    names = {
        alias: verb
        for verb in legal
        for key in (verb, f"{verb}/{question.kind}", f"{verb}/{question.phase}")
        for alias in f"{_IN_CONTEXT.get(key, '')} {ruleset.verbs[verb].aliases}".split()
    }
    return names | {verb: verb for verb in legal}


def word(value: object) -> str:
    """The folded spelling of a short value. Anything longer or nested spells nothing."""
    scalar = isinstance(value, str | int | float) and len(str(value)) <= 100
    return fold(value).replace("\\_", "_") if scalar else ""  # Markdown escapes an underscore.


def means_nobody(value: object) -> bool:
    return word(value) in _NOBODY


def is_blank(value: object) -> bool:
    return value is None or value in ("", [], {})


def with_names_as_seats(value: Any, names: Names) -> Any:
    """A reply's value with seats' numbers for players' names, except in its speech and reasoning."""
    if not names:
        return value
    if isinstance(value, dict):
        return {
            key if word(key) in FIELDS else with_names_as_seats(key, names): item
            if FIELDS.get(word(key)) in ("text", "reasoning")
            else with_names_as_seats(item, names)
            for key, item in value.items()
        }
    if isinstance(value, list):
        return [with_names_as_seats(item, names) for item in value]
    return with_seat_numbers(value, names, "{}") if isinstance(value, str) else value


def seats_named_in(prose: object, seats: int) -> set[int]:
    named = re.findall(r"\d{1,9}|[一二三四五六七八九十]{1,3}号", str(prose or ""))
    return {seat for name in set(named) if (seat := read_seat(name, seats))}


def read_seat(value: object, seats: int) -> int | None:
    """The seat in 3, "Player 3 (Alice)", "三号", [3] or {"seat": 3}."""
    if isinstance(value, dict):
        value = [item for key, item in value.items() if STATEMENT_FIELDS.get(word(key)) == "seat"]
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    with suppress(InputError):
        if word(value):
            plain = _REMARK_ON_SEAT.sub("", value) if isinstance(value, str) else value
            return seat_number("seat", plain, seats)
    return None
