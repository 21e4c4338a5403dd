"""The commands that replay games: referee, verify, fork and quiz."""

import re
import sys
import tempfile
from contextlib import ExitStack, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from werewolf_sim.cli import common
from werewolf_sim.cli.common import command, tell
from werewolf_sim.errors import InputError, RunError
from werewolf_sim.wording.safe import for_terminal

if TYPE_CHECKING:
    from werewolf_sim.cli.casting import Casting
    from werewolf_sim.store.reader import Reader


def referee(
    paths: Annotated[
        list[Path],
        Argument(metavar="PATH...", help="Records, or MaKTO or FanLang-9 files or folders."),
    ],
    as_json: common.Json = False,
    out: Annotated[Path | None, Option(metavar="RUN", help="Store the games as a run.")] = None,
    lang: common.Language = None,
) -> None:
    """Judge recorded games: who died, who won, which rule was broken."""
    from werewolf_sim.display import files
    from werewolf_sim.records.archive import Archive
    from werewolf_sim.records.referee import summary
    from werewolf_sim.records.sources import judge_all
    from werewolf_sim.wording.phrasebook import parse_language

    language = parse_language(lang) if lang else None
    judged, faults = 0, []
    with ExitStack() as stack:
        archive = stack.enter_context(Archive(out, language)) if out else None
        for game in judge_all(paths, language or "zh"):
            judged += 1
            faults += [f"{game.id}: {game.error}"] if game.error else []
            line = {"id": game.id, **summary(game.transcript), "error": game.error}
            print(files.as_json(line) if as_json else for_terminal(_verdict(line)))
            if archive and not game.error:
                archive.add(game)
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


def verify(run: common.RunFolder) -> None:
    """Replay a run's games, and name the first event that differs."""
    from werewolf_sim.records.verify import first_difference
    from werewolf_sim.store.reader import Reader

    games = differing = 0
    with Reader(run) as reader:
        for row in reader.games():
            try:
                problem = first_difference(row, reader.transcript(row.game))
            except InputError as error:
                problem = str(error)
            games, differing = games + 1, differing + bool(problem)
            if problem:
                print(for_terminal(f"Game {row.game}: {problem}"))
    if differing:
        raise RunError(f"{differing:,} of {games:,} games do not replay as they are stored.")
    print(f"All {games:,} games replay to the stored events.")


def fork(
    run: common.RunFolder,
    game: common.GameNumber,
    at: Annotated[int, Option(metavar="DECISION", help="The number that `show` gives it.")],
    out: Annotated[Path, Option(metavar="RUN", help="Where to store the new games.")],
    force: Annotated[
        str | None,
        Option(metavar="ACTION", help='Force that decision: "pass", "poison 5", or JSON.'),
    ] = None,
    seat: common.Seats = None,
    agent: Annotated[
        str | None, Option("--agent", metavar="AGENT", help="Who plays all other seats.")
    ] = None,
    games: Annotated[
        int, Option(min=1, max=10_000_000, metavar="N", help="How often to play on.")
    ] = 100,
    seed: Annotated[int, Option(metavar="N", help="Seeds the agents.")] = 0,
    experiment: common.AgentsFrom = None,
    model: common.Model = None,
    base_url: common.BaseUrl = None,
    api_key_env: common.KeyVariable = None,
    budget: common.Budget = None,
    workers: common.Workers = None,
    allow_changes: common.AllowChanges = False,
    allow_unusable: common.AllowUnusable = False,
) -> None:
    """Play on from one decision of a game, many times."""
    from werewolf_sim.cli.casting import Casting
    from werewolf_sim.display.progress import ProgressBar
    from werewolf_sim.runner.fork import fork_at, parse_forced
    from werewolf_sim.runner.plan import Plan
    from werewolf_sim.runner.roster import load_roster, refuse_people
    from werewolf_sim.runner.tournament import How, play_plan
    from werewolf_sim.store.reader import Reader

    casting = Casting(experiment, model, base_url, api_key_env, allow_unusable)
    with Reader(run) as reader:
        source, language = reader.transcript(game), reader.meta.language
        chosen = casting.seats(seat, source.board.size)
        lineup = tuple(
            chosen.get(number) or casting.cast(agent or _stand_in(reader, held.agent, casting))
            for number, held in enumerate(reader.game(game).seat_list(), 1)
        )
    casting.check_flags_used()
    budget = casting.budget if budget is None else budget
    refuse_people(casting.specs)
    schedule = fork_at(source, at, parse_forced(force) if force else None, lineup, seed)
    roster = load_roster(casting.specs, language, source.board)
    origin = f"Forked from game {game} of {run.name}. {schedule.describe(at)}"
    plan = Plan(schedule, roster, language, games, budget, notes=(origin,))
    with common.resumable(out), ProgressBar("games") as bar:
        unfinished = play_plan(plan, out, How(workers, None, allow_changes, bar.update))
    common.conclude(out, unfinished)


def _stand_in(reader: "Reader", name: str, casting: "Casting") -> str:
    """Who plays on for a seat's agent. A run may be a stranger's, so no code or server that it
    names is used unless the user names it too."""
    from werewolf_sim.runner.code import BOTS
    from werewolf_sim.runner.experiment import parse_agent
    from werewolf_sim.runner.plan import RESOLVED

    kind = reader.meta.agents.get(name, {}).get("type")
    if name in casting.named:
        return name
    if kind in BOTS:
        casting.named[name] = parse_agent(name, kind, Path.cwd())
        return name
    if kind in ("human", "recorded"):
        if "heuristic" not in casting.specs:
            tell("heuristic plays on for the recorded players. Choose another with --agent.")
        return "heuristic"
    resolved = reader.folder / RESOLVED
    own = (
        f"--experiment {resolved} if you trust this run"
        if resolved.is_file()
        else "--experiment FILE"
    )
    raise InputError(
        f"The agent {name!r} is not a built-in bot, and nothing that a run names is executed or "
        f"called unasked. Give {own}, or seat another with --agent or --seat."
    )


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
