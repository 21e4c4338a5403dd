"""`werewolf quiz`."""

import re
import sys
import tempfile
from contextlib import ExitStack, redirect_stdout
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
) -> None:
    """See how often an agent votes for a wolf in a run's positions."""
    from werewolf_sim.analysis.quiz import quiz_score
    from werewolf_sim.cli.casting import Casting
    from werewolf_sim.display import files
    from werewolf_sim.display.progress import ProgressBar
    from werewolf_sim.engine.moderator import derive
    from werewolf_sim.runner.quiz import sit_quiz
    from werewolf_sim.runner.roster import load_roster, refuse_people
    from werewolf_sim.store.reader import Reader
    from werewolf_sim.wording.phrasebook import parse_language

    casting = Casting(experiment, model, base_url, api_key_env, allow_unusable)
    name = casting.cast(agent)
    casting.check_flags_used()
    refuse_people(casting.specs)
    with Reader(run) as reader, ExitStack() as stack:
        language = parse_language(lang or reader.meta.language)
        entrant = load_roster(casting.specs, language, reader.meta.boards[0])[name]
        if out is None and entrant.is_model:
            identity = derive(language, sorted(entrant.fingerprint().items()))
            out = (
                reader.folder
                / "quiz"
                / f"{re.sub(r'[^A-Za-z0-9_-]', '_', name)}-{identity % 16**8:08x}"
            )
        folder = out or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        budget = casting.budget if budget is None and entrant.is_model else budget
        with common.resumable(folder), ProgressBar("positions") as bar, redirect_stdout(sys.stderr):
            sitting = sit_quiz(reader, entrant, folder, limit, budget, allow_changes, bar.update)

    score = {"agent": name, **quiz_score(sitting.answers)}
    score["unanswered"] = sitting.planned - len(sitting.answers)
    print(files.as_json(score) if as_json else _quiz_table(score))
    if out:
        tell(f"The calls are stored in {out}.")
    if sitting.stopped:
        raise RunError(
            f"{score['unanswered']:,} positions are unanswered: {sitting.stopped}. "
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
