"""Boards: which cards are dealt, and under which settings."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cache

from msgspec import Struct

from werewolf_sim.engine import winning
from werewolf_sim.engine.roles import CARDS, REPEATABLE, WOLVES, parse_role
from werewolf_sim.engine.settings import Settings, amended
from werewolf_sim.engine.spelling import one_of, whole_number
from werewolf_sim.errors import InputError, brief

MIN_SEATS, MAX_SEATS = 4, 24
SEATS_FOR_A_SHERIFF = 10
DEFAULT_BOARD = "standard-12"

# Name: werewolves, villagers, the other cards, and the settings that differ from the defaults.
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


class Board(Struct, frozen=True, gc=False):
    """What every player knows before the deal. `cards` are in a fixed order, not by seat."""

    name: str
    cards: tuple[str, ...]
    settings: Settings

    @property
    def size(self) -> int:
        return len(self.cards)

    @property
    def counts(self) -> dict[str, int]:
        return dict(Counter(self.cards))

    @property
    def wolves(self) -> int:
        return sum(card in WOLVES for card in self.cards)


BoardLike = str | Mapping[str, int] | Sequence[str] | Board


def make_board(board: BoardLike, rules: Mapping[str, object] | None = None) -> Board:
    """A board from its name, its role counts or a list of roles, with `rules` applied."""
    if isinstance(board, Board):
        made = board
    elif isinstance(board, str):
        made = _named(one_of("board", board, BOARDS))
    elif isinstance(board, Mapping):
        made = _of_cards("custom", _count_out(board))
    elif isinstance(board, Sequence):
        made = _of_cards("custom", board)
    else:
        raise InputError(f"A board is a name, role counts or a list of roles, not {brief(board)}.")
    if not rules:
        return made
    made = Board(made.name, made.cards, amended(made.settings, rules))
    if winning.result(made.cards, range(1, made.size + 1), (), made.settings):
        raise InputError(
            f"The wolves would win at the deal: they hold {made.wolves} of {made.size} seats and "
            f"wolf_majority is {made.settings.wolf_majority!r}. "
            "Add good players, or set wolf_majority to 'off'."
        )
    return made


def in_card_order(roles: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(roles, key=list(CARDS).index))


@cache
def _named(name: str) -> Board:
    werewolves, villagers, others, rules = BOARDS[name]
    cards = ["werewolf"] * werewolves + ["villager"] * villagers + others.split()
    return make_board(_of_cards(name, cards), rules)


def _count_out(counts: Mapping[str, int]) -> list[str]:
    return [
        card
        for role, count in counts.items()
        for card in [parse_role(role)] * whole_number(f"The count of {role}", count, 0, MAX_SEATS)
    ]


def _of_cards(name: str, roles: Sequence[str]) -> Board:
    if not MIN_SEATS <= len(roles) <= MAX_SEATS:
        raise InputError(f"A board has {MIN_SEATS} to {MAX_SEATS} seats, not {len(roles)}.")
    cards = in_card_order(map(parse_role, roles))
    for role, count in Counter(cards).items():
        if count > 1 and role not in REPEATABLE:
            raise InputError(f"A board has at most one {role}, not {count}.")
    if WOLVES.isdisjoint(cards):
        raise InputError("A board with no wolf is won at the deal. Add a werewolf.")
    if WOLVES.issuperset(cards):
        raise InputError("A board with no good player is won at the deal. Add a villager.")
    return Board(name, cards, Settings(sheriff=len(cards) >= SEATS_FOR_A_SHERIFF))
