"""`werewolf boards`."""

from typing import Annotated

from typer import Argument

from werewolf_sim.base.safe import for_terminal
from werewolf_sim.cli import common
from werewolf_sim.display.commands import command
from werewolf_sim.engine.boards import Board
from werewolf_sim.engine.settings import as_typed, unusual
from werewolf_sim.language.prompter import PromptStyle
from werewolf_sim.plugins.boards import DEFAULT_BOARD, make_board
from werewolf_sim.plugins.named_boards import BOARDS

_SETTINGS = {
    "en": ("Settings that differ from the defaults", "None."),
    "zh": ("与默认值不同的设置", "无。"),
}


def boards(
    name: Annotated[
        str | None,
        Argument(metavar="[NAME]", help="A board, or roles as in werewolf=2,villager=5."),
    ] = None,
    rule: common.Rules = None,
    lang: common.Language = None,
    plugin: common.Plugins = None,
) -> None:
    """List the boards, or print one board's rules as a model is told them."""
    if not (name or rule or plugin):
        for board in map(make_board, BOARDS):
            cards = ", ".join(
                f"{n} × {role}" if n > 1 else role for role, n in board.counts.items()
            )
            sheriff = "sheriff" if board.settings.sheriff else "no sheriff"
            print(f"{board.name:<20}{cards}; {sheriff}; win = {board.settings.win}")
        common.tell(f"\nFor one board's rules: {command('boards', 'arena-8')}")
        return

    from werewolf_sim.base.languages import parse_language
    from werewolf_sim.plugins.loading import load_ruleset

    rules = common.pairs("--rule", "NAME=VALUE", rule)
    board = make_board(name or DEFAULT_BOARD, rules, load_ruleset(plugin or ()))
    print(for_terminal(_rules_in_words(board, parse_language(lang or "en"))))


def _rules_in_words(board: Board, language: str) -> str:
    from werewolf_sim.language.prompter import Prompter

    rules = Prompter(language, PromptStyle(), board.ruleset).rules(board)
    heading, none = _SETTINGS[language]
    settings = "\n".join(as_typed(*setting) for setting in unusual(board.settings).items())
    # What comes before the first heading addresses a model.
    return f"{rules[rules.index('# ') :]}\n\n## {heading}\n{settings or none}"
