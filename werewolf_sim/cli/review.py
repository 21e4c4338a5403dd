"""`werewolf review`."""

from werewolf_sim.base.safe import for_terminal
from werewolf_sim.cli import common


def review(
    run: common.RunFolder,
    game: common.GameNumber,
    as_json: common.Json = False,
    lang: common.Language = None,
) -> None:
    """Show the wolves' chance through a game, and the moves that changed it most."""
    from werewolf_sim.base.languages import parse_language
    from werewolf_sim.display import files
    from werewolf_sim.display.review import lines, summary
    from werewolf_sim.store.reader import Reader
    from werewolf_sim.studies.review import review

    with Reader(run) as reader:
        language = parse_language(lang or reader.meta.language)
        _, transcript = reader.game_so_far(game)
        reviewed = summary(reader, game, review(transcript), language)
    if as_json:
        print(files.as_json(reviewed))
    else:
        print(for_terminal("\n".join(lines(reviewed, transcript, language))))
