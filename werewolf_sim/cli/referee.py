"""`werewolf referee`."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from werewolf_sim.base.errors import InputError
from werewolf_sim.base.safe import for_terminal
from werewolf_sim.cli import common
from werewolf_sim.cli.common import tell
from werewolf_sim.display.commands import command
from werewolf_sim.engine.settings import Settings, amended


def referee(
    paths: Annotated[
        list[Path],
        Argument(
            metavar="PATH...",
            help="Records, files of Kaggle, MaKTO, FanLang-9 or AIWolf, or folders.",
        ),
    ],
    as_json: common.Json = False,
    out: Annotated[Path | None, Option(metavar="RUN", help="Store the games as a run.")] = None,
    lang: common.Language = None,
    plugin: common.Plugins = None,
    rule: common.Rules = None,
) -> None:
    """Judge recorded games: who died, who won, which rule was broken."""
    from werewolf_sim.base.languages import parse_language
    from werewolf_sim.display import files
    from werewolf_sim.plugins.loading import load_ruleset
    from werewolf_sim.records.archive import Archive
    from werewolf_sim.records.referee import summary
    from werewolf_sim.records.sources import judge_all

    language = parse_language(lang) if lang else None
    ruleset = load_ruleset(plugin or ())
    rules = common.pairs("--rule", "NAME=VALUE", rule)
    # A misspelt --rule fails here, so that it is not reported as a fault of every record.
    amended(Settings(), rules, ruleset)
    judged, faults = 0, []
    with ExitStack() as stack:
        archive = stack.enter_context(Archive(out, language, ruleset)) if out else None
        for game in judge_all(paths, language or "zh", ruleset, rules):
            judged += 1
            error = game.error
            if archive and not error:
                error = archive.add(game)
            line = {"id": game.id, **summary(game.transcript), "error": error}
            print(files.as_json(line) if as_json else for_terminal(_verdict(line)))
            if error:
                faults.append(f"{game.id}: {error}")
    if archive:
        tell(f"Stored in {out}: {archive.added:,} new. Next: {command('view', out)}")
    if faults:
        raise InputError(
            f"{len(faults):,} of {judged:,} records are faulty. The first is {faults[0]}"
        )


def _verdict(line: dict[str, Any]) -> str:
    if line["error"]:
        return f"{line['id']}: error. {line['error']}"
    results = {"good": "the good side wins", "draw": "a draw", None: "not over yet"}
    result = results.get(line["winner"], f"the {line['winner']} win")
    sheriff = f" Sheriff: {line['sheriff']}." if line["sheriff"] else ""
    dead = ", ".join(f"{d['seat']} ({d['cause']}, round {d['round']})" for d in line["deaths"])
    return f"{line['id']}: {result}.{sheriff} Dead: {dead or 'nobody'}."
