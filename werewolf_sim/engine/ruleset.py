"""The roles and protocols that a game can use, as one value that a board carries."""

from collections.abc import Callable, Iterable
from types import MappingProxyType
from typing import Any, NamedTuple, Self, TypeVar

from werewolf_sim.base.errors import InputError, unknown
from werewolf_sim.base.spelling import fold
from werewolf_sim.engine.actions import FLOW_VERBS
from werewolf_sim.engine.events import FLOW_EVENTS
from werewolf_sim.engine.parts import Part, Role, Talk, Voting

# Raise it whenever the same actions can give other events. Each run and transcript records it.
RULES_VERSION = 1

T = TypeVar("T")
P = TypeVar("P", bound=Part)
_SIDE_WORDS = {
    **dict.fromkeys(("wolf", "狼", "查杀", "bad"), "wolf"),
    **dict.fromkeys(("good", "好人", "金水"), "good"),
}


class Plugin(NamedTuple):
    """A file of parts. It has no `source` in a stored run, whose parts are mere descriptions."""

    name: str
    digest: str
    source: str | None = None


class Ruleset:
    """Immutable. Two are equal if they have the same plug-ins.

    `remake` makes it again from `plugins`. That is how it reaches a worker, file and all.
    """

    def __init__(
        self,
        parts: Iterable[type[Part]],
        plugins: tuple[Plugin, ...] = (),
        remake: Callable[[tuple[Plugin, ...]], "Ruleset"] | None = None,
    ) -> None:
        self.parts, self.plugins, self._remake = tuple(parts), plugins, remake
        self.roles = _named("role", self.parts, Role)
        self.talks = _named("talk protocol", self.parts, Talk)
        self.votings = _named("ballot protocol", self.parts, Voting)
        verbs = (*FLOW_VERBS, *(verb for part in self.parts for verb in part.verbs))
        self.verbs = _unique("action", ((verb.name, verb) for verb in verbs))
        self.compulsory = frozenset(verb.question for verb in verbs if verb.compulsory)
        events = (*FLOW_EVENTS, *(event for part in self.parts for event in part.events))
        self.events = _unique("event", ((str(e.__struct_config__.tag), e) for e in events))

        roles = self.roles.items()
        self.wolves = frozenset(name for name, role in roles if role.group == "wolf")
        self.sides = MappingProxyType(
            {
                name: role.side or ("wolves" if name in self.wolves else "good")
                for name, role in roles
            }
        )
        self.good = (
            frozenset(name for name in self.roles if self.sides[name] == "good") - self.wolves
        )
        self.gods = frozenset(name for name in self.good if self.roles[name].group == "god")
        # How each role counts toward a win. An outsider is neither in the pack nor on the good side.
        self.groups = MappingProxyType(
            {
                name: role.group if name in self.good | self.wolves else "outsider"
                for name, role in roles
            }
        )
        # Whom the wolves' agent plays: the pack, and any role that wins with it from outside.
        self.wolf_team = self.wolves | {name for name, role in roles if role.side == "wolves"}
        usual = ("good", "wolves", "lovers")
        self.results = tuple(dict.fromkeys((*usual, *self.sides.values(), "draw")))
        self._spellings = _unique(
            "role", ((fold(word), name) for name, role in roles for word in _names_of(role))
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Ruleset) and self.plugins == other.plugins

    def __hash__(self) -> int:
        return hash(self.plugins)

    def __repr__(self) -> str:
        return f"<Ruleset {' + '.join(['built-in', *(plugin.name for plugin in self.plugins)])}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return self._remake, (self.plugins,)

    def __deepcopy__(self, _: object) -> Self:
        return self

    def role_named(self, name: object) -> str:
        """The role that a name stands for, in English or Chinese."""
        if type(name) is str and name in self.roles:
            return name
        role = self._spellings.get(fold(name))
        if role is None:
            raise unknown("role", name, self.roles if str(name).isascii() else self._spellings)
        return role

    def verdict_named(self, name: object) -> str:
        """What a speaker says that a player is: "wolf", "good" or a role."""
        is_exact = type(name) is str and (name in _SIDE_WORDS or name in self._spellings)
        word = str(name) if is_exact else fold(name)
        verdict = _SIDE_WORDS.get(word) or self._spellings.get(word)
        if verdict is None:
            raise unknown("verdict", name, ("wolf", "good", *self.roles))
        return verdict

    def accuses(self, verdict: str) -> bool:
        """Whether a verdict puts its player in the pack."""
        return verdict == "wolf" or verdict in self.wolves

    def is_true(self, verdict: str, role: str) -> bool:
        """Whether a verdict is true of a player who holds `role`. Any wolf is a "werewolf"."""
        if verdict in ("wolf", "werewolf", "good"):
            return self.accuses(verdict) == (role in self.wolves)
        return verdict == role


def _names_of(role: type[Role]) -> list[str]:
    own = [words["name"] for words in role.words.values() if "name" in words]
    return [role.name, *own, *role.aliases]


def _named(what: str, parts: Iterable[type[Part]], kind: type[P]) -> MappingProxyType[str, type[P]]:
    return _unique(what, ((part.name, part) for part in parts if issubclass(part, kind)))


def _unique(what: str, pairs: Iterable[tuple[str, T]]) -> MappingProxyType[str, T]:
    found: dict[str, T] = {}
    for name, item in pairs:
        if found.setdefault(name, item) != item:
            raise InputError(f"There are two kinds of {what} named {name!r}. Rename yours.")
    return MappingProxyType(found)
