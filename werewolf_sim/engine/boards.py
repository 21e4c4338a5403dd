"""A board: which cards are dealt, and under which settings."""

from msgspec import Struct, structs

from werewolf_sim.engine.actions import FLOW_VERBS, STATEMENTS, Verb
from werewolf_sim.engine.parts import Part
from werewolf_sim.engine.ruleset import Ruleset
from werewolf_sim.engine.settings import Settings


class Board(Struct, frozen=True, gc=False, cache_hash=True):
    """What every player knows before the deal. `cards` are in a fixed order, not by seat."""

    name: str
    cards: tuple[str, ...]
    settings: Settings
    ruleset: Ruleset

    @property
    def size(self) -> int:
        return len(self.cards)

    @property
    def counts(self) -> dict[str, int]:
        return {card: self.cards.count(card) for card in dict.fromkeys(self.cards)}

    @property
    def wolves(self) -> int:
        return sum(map(self.ruleset.wolves.__contains__, self.cards))


def label_of(board: Board) -> str:
    """Its name, or its cards if it has none."""
    if board.name != "custom":
        return board.name
    return ", ".join(f"{count} {card}" for card, count in board.counts.items())


def under(board: Board, ruleset: Ruleset) -> Board:
    """The same cards and settings, with the parts of `ruleset`."""
    return board if board.ruleset is ruleset else structs.replace(board, ruleset=ruleset)


def parts_in_play(board: Board) -> list[type[Part]]:
    ruleset, settings = board.ruleset, board.settings
    protocols = [ruleset.talks[settings.talk_order], ruleset.votings[settings.ballots]]
    return [*(ruleset.roles[card] for card in board.counts), *protocols]


def verbs_in_play(board: Board) -> list[Verb]:
    own = (verb for part in parts_in_play(board) for verb in part.verbs)
    flow = (verb for verb in FLOW_VERBS if verb.name != "concede" or board.settings.concede)
    return list(dict.fromkeys([*flow, *own]))


def statements_in_play(board: Board) -> list[str]:
    """The statements that a model is offered: those that can be true on this board."""
    useful = {
        "saved": "witch" in board.cards,
        "badge_plan": "seer" in board.cards and board.settings.sheriff,
    }
    return [name for name in STATEMENTS if board.settings.statements and useful.get(name, True)]
