"""The cards: each role's name, group and other names. What a role can do is in `powers`."""

from typing import Literal, NamedTuple

from werewolf_sim.engine.spelling import fold
from werewolf_sim.errors import unknown


class Card(NamedTuple):
    group: Literal["wolf", "villager", "god"]
    aliases: tuple[str, ...]


CARDS = {
    "werewolf": Card("wolf", ("狼人", "狼", "普狼", "小狼", "wolf", "werewolves", "wolves")),
    "white_wolf_king": Card("wolf", ("白狼王",)),
    "wolf_king": Card("wolf", ("狼王", "黑狼王", "狼枪")),
    "seer": Card("god", ("预言家", "預言家")),
    "witch": Card("god", ("女巫",)),
    "hunter": Card("god", ("猎人", "獵人")),
    "guard": Card("god", ("守卫", "守衛")),
    "idiot": Card("god", ("白痴", "白癡")),
    "cupid": Card("god", ("丘比特", "邱比特")),
    "little_girl": Card("god", ("小女孩",)),
    "knight": Card("god", ("骑士", "騎士")),
    "villager": Card("villager", ("村民", "平民", "民", "villagers")),
}
WOLVES = frozenset(role for role, card in CARDS.items() if card.group == "wolf")
GODS = frozenset(role for role, card in CARDS.items() if card.group == "god")
REPEATABLE = ("werewolf", "villager")

_BY_NAME = {name: role for role, card in CARDS.items() for name in (role, *card.aliases)}


def parse_role(name: object) -> str:
    """The role that a name stands for, in English or Chinese."""
    role = _BY_NAME.get(fold(name))
    if role is None:
        raise unknown("role", name, CARDS if str(name).isascii() else _BY_NAME)
    return role


def parse_verdict(name: object) -> str:
    """What a speaker says that a player is: "wolf", "good" or a role."""
    word = fold(name)
    if word in ("wolf", "狼", "查杀", "bad"):
        return "wolf"
    if word in ("good", "好人", "金水"):
        return "good"
    if word not in _BY_NAME:
        raise unknown("verdict", name, ("wolf", "good", *CARDS))
    return _BY_NAME[word]


def accuses(verdict: str) -> bool:
    """Whether a verdict puts its player among the wolves."""
    return verdict == "wolf" or verdict in WOLVES
