"""`werewolf show`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from werewolf_sim.base.errors import InputError
from werewolf_sim.base.safe import for_terminal
from werewolf_sim.base.spelling import seat_number, whole_number
from werewolf_sim.cli import common
from werewolf_sim.cli.common import console, tell
from werewolf_sim.language.prompter import PromptStyle

if TYPE_CHECKING:
    from werewolf_sim.store.reader import Reader


def show(
    run: common.RunFolder,
    game: common.GameNumber,
    seat: Annotated[int | None, Option(metavar="N", help="Only what seat N saw.")] = None,
    lang: common.Language = None,
    html: Annotated[Path | None, Option(metavar="FILE", help="Write it as one web page.")] = None,
    decision: Annotated[
        int | None, Option(metavar="N", help="The exact prompts and replies of decision N instead.")
    ] = None,
    plugin: common.Plugins = None,
) -> None:
    """Print a game's transcript."""
    from werewolf_sim.base.languages import parse_language
    from werewolf_sim.display.resources import labels
    from werewolf_sim.display.transcript import TranscriptPrinter
    from werewolf_sim.store.reader import Reader

    with Reader(run, plugin or ()) as reader:
        language = parse_language(lang or reader.meta.language)
        row, transcript = reader.game_so_far(game)
        ending = "unfinished" if reader.has_game(game) else "so_far"
        if seat is not None:
            seat_number("--seat", seat, transcript.board.size)
        if decision is not None:
            if seat or html:
                raise InputError(
                    "--decision goes with neither --seat nor --html. Give one of them."
                )
            _show_decision(reader, game, decision, language)
            return
        if html:
            from werewolf_sim.display import files
            from werewolf_sim.web import game_page

            files.write_page(html, game_page.standalone(reader, game, language, seat))
            tell(f"Wrote {html}.")
            return

    words, output = labels(language), console()
    title = [words["game"].format(game), transcript.board.name]
    if not seat:
        title.append(row.label or words["deal"].format(row.deal))
    printer = TranscriptPrinter(
        output, language, transcript.board.ruleset, [each.agent for each in row.seat_list()], seat
    )
    if not seat and reader.meta.origin:
        print(for_terminal(reader.meta.origin))
    printer.title(title, transcript)
    printer.catch_up(transcript)
    if transcript.winner is None:
        print("\n" + words[ending])


def _show_decision(reader: "Reader", game: int, number: int, language: str) -> None:
    from werewolf_sim.display.transcript import print_exchange, print_messages
    from werewolf_sim.language.prompter import Prompter

    transcript = reader.game_so_far(game)[1]
    whole_number("--decision", number, 1, len(transcript.decisions))
    exchanges = reader.exchanges_of(game, number)
    for exchange in exchanges:
        print_exchange(console(), exchange)
    if not exchanges:
        made = dict.fromkeys(str(each) for each, _ in reader.exchanges_by_decision(game) if each)
        position = reader.position(game, number - 1)
        observation = position.observe(transcript.decisions[number - 1].seat)
        print_messages(
            console(), Prompter(language, PromptStyle(), reader.ruleset).messages(observation)
        )
        tell(
            "No model made this decision. That is the prompt that one would have been given."
            + (f" Models made decisions {', '.join(made)}." if made else "")
        )
