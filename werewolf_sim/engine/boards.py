"""Boards: which cards are dealt, and under which settings."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cache

from msgspec import Struct, structs

from werewolf_sim.engine import winning
from werewolf_sim.engine.actions import FLOW_VERBS, Verb
from werewolf_sim.engine.parts import Part
from werewolf_sim.engine.ruleset import Ruleset, built_in_rules
from werewolf_sim.engine.settings import Settings, amended
from werewolf_sim.engine.spelling import one_of, whole_number
from werewolf_sim.errors import InputError, brief

MIN_SEATS, MAX_SEATS = 4, 24
SEATS_FOR_A_SHERIFF = 10
DEFAULT_BOARD = "standard-12"

# Each has its werewolves, villagers, other cards, and the settings that differ from the defaults.
BOARDS: dict[str, tuple[int, int, str, dict[str, object]]] = {
    "standard-12": (4, 4, "seer witch hunter guard", {}),
    "idiot-12": (4, 4, "seer witch hunter idiot", {}),
    "white-wolf-king-12": (3, 4, "white_wolf_king seer witch hunter guard", {}),
    "wolf-king-12": (3, 4, "wolf_king seer witch knight guard", {}),
    "lovers-12": (4, 3, "seer witch hunter cupid little_girl", {"win": "all"}),
    "standard-10": (3, 4, "seer witch hunter", {}),
    "standard-9": (3, 3, "seer witch hunter", {}),
    "guard-9": (3, 3, "seer witch guard", {}),
    "quick-6": (2, 2, "seer witch", {"win": "all"}),
}


class Board(Struct, frozen=True, gc=False, omit_defaults=True, repr_omit_defaults=True):
    """What every player knows before the deal. `cards` are in a fixed order, not by seat."""

    name: str
    cards: tuple[str, ...]
    settings: Settings
    _extended: Ruleset | None = None  # It is None without plug-ins, so such a board is plain data.

    @property
    def ruleset(self) -> Ruleset:
        return self._extended or built_in_rules()

    @property
    def size(self) -> int:
        return len(self.cards)

    @property
    def counts(self) -> dict[str, int]:
        return {card: self.cards.count(card) for card in dict.fromkeys(self.cards)}

    @property
    def wolves(self) -> int:
        return sum(map(self.ruleset.wolves.__contains__, self.cards))


BoardLike = str | Mapping[str, int] | Sequence[str] | Board


def make_board(
    board: BoardLike, rules: Mapping[str, object] | None = None, ruleset: Ruleset | None = None
) -> Board:
    """A board from its name, its role counts or a list of roles, with `rules` applied."""
    ruleset = ruleset or (board.ruleset if isinstance(board, Board) else built_in_rules())
    if isinstance(board, Board):
        made = board
    elif isinstance(board, str):
        made = _named(one_of("board", board, BOARDS))
    elif isinstance(board, Mapping):
        made = _of_cards("custom", _count_out(board, ruleset), ruleset)
    elif isinstance(board, Sequence):
        made = _of_cards("custom", board, ruleset)
    else:
        raise InputError(f"A board is a name, role counts or a list of roles, not {brief(board)}.")
    made = under(made, ruleset)
    if not rules:
        return made
    made = structs.replace(made, settings=amended(made.settings, rules, ruleset))
    sides = [ruleset.sides[card] for card in made.cards]
    if winning.result(made.cards, sides, range(1, made.size + 1), made.settings, ruleset):
        raise InputError(
            f"The wolves would win at the deal: they hold {made.wolves} of {made.size} seats and "
            f"wolf_majority is {made.settings.wolf_majority!r}. "
            "Add good players, or set wolf_majority to 'off'."
        )
    return made


def under(board: Board, ruleset: Ruleset) -> Board:
    """The same cards and settings, with the parts of `ruleset`."""
    return structs.replace(board, _extended=ruleset if ruleset.plugins else None)


def parts_in_play(board: Board) -> list[type[Part]]:
    ruleset, settings = board.ruleset, board.settings
    protocols = [ruleset.talks[settings.talk_order], ruleset.votings[settings.ballots]]
    return [*(ruleset.roles[card] for card in board.counts), *protocols]


def verbs_in_play(board: Board) -> list[Verb]:
    own = (verb for part in parts_in_play(board) for verb in part.verbs)
    return list(dict.fromkeys([*FLOW_VERBS, *own]))


def in_card_order(roles: Iterable[str], ruleset: Ruleset) -> tuple[str, ...]:
    """The roles by their usual names, in the order that fixes what each seed deals."""
    return tuple(sorted((_card(role, ruleset) for role in roles), key=list(ruleset.roles).index))


def _card(name: str, ruleset: Ruleset) -> str:
    try:
        return ruleset.role_named(name)
    except InputError as error:
        hint = "For a role of your own, name its file with --plugin or plugins = [...]."
        raise InputError(f"{error} {hint}") from None


@cache
def _named(name: str) -> Board:
    werewolves, villagers, others, rules = BOARDS[name]
    cards = ["werewolf"] * werewolves + ["villager"] * villagers + others.split()
    return make_board(_of_cards(name, cards, built_in_rules()), rules)


def _count_out(counts: Mapping[str, int], ruleset: Ruleset) -> list[str]:
    cards = []
    for role, count in counts.items():
        cards += [_card(role, ruleset)] * whole_number(f"The count of {role}", count, 0, MAX_SEATS)
    return cards


def _of_cards(name: str, roles: Sequence[str], ruleset: Ruleset) -> Board:
    if not MIN_SEATS <= len(roles) <= MAX_SEATS:
        raise InputError(f"A board has {MIN_SEATS} to {MAX_SEATS} seats, not {len(roles)}.")
    cards = in_card_order(roles, ruleset)
    for role, count in Counter(cards).items():
        if count > 1 and not ruleset.roles[role].repeatable:
            raise InputError(f"A board has at most one {role}, not {count}.")
    if ruleset.wolves.isdisjoint(cards):
        raise InputError("A board with no wolf is won at the deal. Add a werewolf.")
    if ruleset.wolves.issuperset(cards):
        raise InputError("A board with no good player is won at the deal. Add a villager.")
    return under(Board(name, cards, Settings(sheriff=len(cards) >= SEATS_FOR_A_SHERIFF)), ruleset)
