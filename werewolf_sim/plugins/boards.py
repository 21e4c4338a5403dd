"""Making a board from its name or its cards, as people type them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache

from msgspec import structs

from werewolf_sim.base.errors import InputError, brief
from werewolf_sim.base.spelling import one_of, whole_number
from werewolf_sim.engine import winning
from werewolf_sim.engine.boards import Board, under
from werewolf_sim.engine.ruleset import Ruleset
from werewolf_sim.engine.settings import Settings, amended
from werewolf_sim.plugins.loading import built_in_rules
from werewolf_sim.plugins.named_boards import BOARDS

MIN_SEATS, MAX_SEATS = 4, 24
SEATS_FOR_A_SHERIFF = 10
DEFAULT_BOARD = "standard-12"
_LIST_OF_ROLES = re.compile(r"[,，、;；+=:：×*]")
_COUNT_FIRST = re.compile(r"(\d+)\s*(?:[×*个名]|x\s)?\s*(\D.*)")
_COUNT_LAST = re.compile(r"(.*?\D)\s*(?:[=:：×*]|\sx)?\s*(-?\d+)")


BoardLike = str | Mapping[str, int] | Sequence[str] | Board


def make_board(
    board: BoardLike, rules: Mapping[str, object] | None = None, ruleset: Ruleset | None = None
) -> Board:
    """A board from its name, its role counts or a list of roles, with `rules` applied.

    The last two may also be text, as in "werewolf=2, seer, 4 villagers".
    """
    ruleset = ruleset or (board.ruleset if isinstance(board, Board) else built_in_rules())
    if isinstance(board, Board):
        made = board
    elif isinstance(board, str) and _LIST_OF_ROLES.search(board):
        made = _of_cards("custom", _count_out(_counts_in(board), ruleset), ruleset)
    elif isinstance(board, str):
        made = _named(one_of("board", board, BOARDS))
    elif isinstance(board, Mapping):
        made = _of_cards("custom", _count_out(board.items(), ruleset), ruleset)
    elif isinstance(board, Sequence):
        made = _of_cards("custom", board, ruleset)
    else:
        raise InputError(f"A board is a name, role counts or a list of roles, not {brief(board)}.")
    made = under(made, ruleset)
    if not rules:
        return made
    made = structs.replace(made, settings=amended(made.settings, rules, ruleset))
    _check_playable(made)
    return made


def _check_playable(board: Board) -> None:
    ruleset, settings = board.ruleset, board.settings
    groups, sides = ([by[card] for card in board.cards] for by in (ruleset.groups, ruleset.sides))
    seats = list(range(1, board.size + 1))
    if winning.result(groups, sides, seats, settings):
        raise InputError(
            f"The wolves would win at the deal: they hold {board.wolves} of {board.size} seats and "
            f"wolf_majority is {settings.wolf_majority!r}. "
            "Add good players, or set wolf_majority to 'off'."
        )
    if settings.opening == "scripted":
        victim = board.cards.index("villager") + 1 if "villager" in board.cards else None
        if not victim or winning.result(groups, sides, set(seats) - {victim}, settings):
            raise InputError(
                "opening = 'scripted' kills a villager on night 1, and the game must outlast that. "
                "Add a villager."
            )


def checked_deal(deal: Sequence[str], board: Board) -> tuple[str, ...]:
    """Each seat's role by its usual name. Raises InputError unless they are the board's cards."""
    roles = tuple(map(board.ruleset.role_named, deal))
    if in_card_order(roles, board.ruleset) != board.cards:
        raise InputError(f"The deal must hold the cards of the board: {board.counts}.")
    return roles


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


def _counts_in(text: str) -> Iterator[tuple[str, object]]:
    for item in re.split(r"[,，、;；+]", text[:2000].strip(" {}[]")):
        item = item.replace('"', "").replace("'", "").strip()
        if found := _COUNT_FIRST.fullmatch(item):
            yield found[2], found[1]
        elif found := _COUNT_LAST.fullmatch(item):
            yield found[1].rstrip(" =:：×*"), found[2]
        elif item:
            yield item, 1


def _count_out(counts: Iterable[tuple[str, object]], ruleset: Ruleset) -> list[str]:
    cards = []
    for role, count in counts:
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
    if ruleset.wolf_team.issuperset(cards):
        raise InputError("A board with no good player is won at the deal. Add a villager.")
    return Board(name, cards, Settings(sheriff=len(cards) >= SEATS_FOR_A_SHERIFF), ruleset)
