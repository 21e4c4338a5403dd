"""`werewolf quiz`."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from werewolf_sim.cli import common
from werewolf_sim.cli.common import tell
from werewolf_sim.errors import RunError


def quiz(
    run: common.RunFolder,
    agent: Annotated[str, Option("--agent", metavar="AGENT", help="Who takes the quiz.")],
    as_json: common.Json = False,
    limit: Annotated[
        int | None, Option(min=1, metavar="N", help="Ask a sample of N positions.")
    ] = None,
    experiment: common.AgentsFrom = None,
    model: common.Model = None,
    base_url: common.BaseUrl = None,
    api_key_env: common.KeyVariable = None,
    budget: common.Budget = None,
    lang: common.Language = None,
    out: Annotated[
        Path | None,
        Option(metavar="FOLDER", help="Where a model's calls go. Default: in RUN/quiz."),
    ] = None,
    allow_changes: common.AllowChanges = False,
    allow_unusable: common.AllowUnusable = False,
    plugin: common.Plugins = None,
) -> None:
    """See how often an agent votes for a wolf in a run's positions."""
    from werewolf_sim.display import files
    from werewolf_sim.display.progress import ProgressBar
    from werewolf_sim.experiment.casting import Casting
    from werewolf_sim.store.reader import Reader
    from werewolf_sim.studies.quiz import take_quiz

    casting = Casting(experiment, model, base_url, api_key_env, allow_unusable)
    with (
        Reader(run, [*casting.plugins, *(plugin or ())]) as reader,
        common.resumable(out or reader.folder / "quiz"),
        ProgressBar("positions") as bar,
        redirect_stdout(sys.stderr),
    ):
        score, folder, stopped = take_quiz(
            reader,
            agent,
            casting,
            limit=limit,
            language=lang,
            budget=budget,
            out=out,
            allow_changes=allow_changes,
            watch=bar.update,
        )
    print(files.as_json(score) if as_json else _quiz_table(score))
    if folder:
        tell(f"The calls are stored in {folder}.")
    if stopped:
        raise RunError(
            f"{score['unanswered']:,} positions are unanswered: {stopped}. "
            "Run the same command to go on."
        )


def _quiz_table(score: dict[str, Any]) -> str:
    lines = [
        f"{score['agent']}: {score['positions']:,} positions in {score['games']:,} games (95% intervals)"
    ]
    for key, label, form in (
        ("accuracy", "Votes for a wolf", "{:.1%}"),
        ("original_accuracy", "The original players", "{:.1%}"),
        ("chance", "Chance", "{:.1%}"),
        ("over_original", "Above the original players", "{:+.1%}"),
        ("over_chance", "Above chance", "{:+.1%}"),
        ("brier", "Brier score of its beliefs", "{:.3f}"),
        ("fallback_rate", "Fallbacks", "{:.1%}"),
    ):
        if score[key] is not None and (key != "fallback_rate" or score[key]):
            middle, low, high = (form.format(score[key + end]) for end in ("", "_low", "_high"))
            lines.append(f"  {label:<28}{middle:>7}  ({low} to {high})")
    return "\n".join(lines)
