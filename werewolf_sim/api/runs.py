"""Running experiments and loading their results from Python."""

import warnings
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from werewolf_sim.analysis.tables import TABLES
from werewolf_sim.api.game import Game, as_game
from werewolf_sim.base.errors import InputError
from werewolf_sim.base.spelling import whole_number
from werewolf_sim.engine.actions import Action
from werewolf_sim.engine.game import MAX_SEED
from werewolf_sim.models.job_state import how_to_go_on
from werewolf_sim.store.reader import Reader

if TYPE_CHECKING:
    import pandas as pd

    from werewolf_sim.analysis.report import Report
    from werewolf_sim.experiment.casting import AgentLike
    from werewolf_sim.experiment.plan import Plan

StrPath = str | PathLike[str]
_WITH_GAPS = {"int": "Int64", "bool": "boolean", "float": "float64"}


def _table(name: str) -> "cached_property[pd.DataFrame]":
    def read(run: "Run") -> "pd.DataFrame":
        import pandas as pd

        table = TABLES[name]
        with Reader(run.path) as reader:
            types = table.types_in(reader)
            rows = [tuple(map(row.get, types)) for row in table.rows(reader)]
        frame = pd.DataFrame(rows, columns=list(types))
        gaps = frame.isna().any()
        return frame.astype(
            {
                column: _WITH_GAPS[kind] if gaps[column] else kind
                for column, kind in types.items()
                if kind in _WITH_GAPS
            }
        )

    return cached_property(read)


class Run:
    """A stored run. Each table is a DataFrame, read when it is first used."""

    path: Path
    experiment: dict[str, Any]

    games = _table("games")
    seats = _table("seats")
    events = _table("events")
    speeches = _table("speeches")
    votes = _table("votes")
    decisions = _table("decisions")
    calls = _table("calls")
    exchanges = _table("exchanges")
    records = _table("records")
    answers = _table("answers")
    people = _table("people")
    memories = _table("memories")
    sources = _table("sources")

    def __init__(self, path: StrPath, *, plugins: Iterable[StrPath] = ()) -> None:
        files = [plugins] if isinstance(plugins, str | PathLike) else plugins
        self._plugins = [Path(file).resolve() for file in files]
        with Reader(path, self._plugins) as reader:
            self.path = reader.folder.resolve()
            self.experiment = reader.meta.experiment

    def report(self, *others: "Run", allow_changes: bool = False) -> "Report":
        """The statistics of this run, together with any `others` played under the same rules."""
        from werewolf_sim.analysis.report import make_report

        with ExitStack() as stack:
            readers = [stack.enter_context(Reader(run.path)) for run in (self, *others)]
            return make_report(readers, allow_changes)

    def game(self, number: int, at: int | None = None) -> Game:
        """Game `number`, replayed to its end or to just before decision `at`.

        Raises InputError if today's rules do not give the stored events.
        """
        number = whole_number("The game", number, 1, 2**62)
        with Reader(self.path, self._plugins) as reader:
            end = len(reader.transcript(number).decisions) + 1
            played = whole_number("at", end if at is None else at, 1, end) - 1
            return as_game(reader.position(number, played))

    def review(
        self,
        game: int,
        *,
        replays: int = 150,
        agent: "AgentLike | None" = None,
        seats: "Mapping[int, AgentLike] | None" = None,
        experiment: StrPath | Mapping[str, Any] | None = None,
        budget_usd: float | None = None,
        language: str | None = None,
        progress: bool = True,
    ) -> dict[str, Any]:
        """What `review --json` prints: the wolves' chances by replay, and where they changed."""
        from werewolf_sim.base.languages import parse_language
        from werewolf_sim.display.progress import ProgressBar
        from werewolf_sim.display.review import summary
        from werewolf_sim.experiment.casting import Casting
        from werewolf_sim.studies.review.replays import plan_review, review

        number, casting = whole_number("The game", game, 1, 2**62), Casting(experiment)
        with (
            Reader(self.path, [*casting.plugins, *self._plugins]) as reader,
            ProgressBar("replays") as bar,
        ):
            language = parse_language(language or reader.meta.language)
            plan = plan_review(
                reader,
                number,
                casting,
                agent=agent,
                seats=seats or {},
                replays=replays,
                budget=_checked_budget(budget_usd),
            )
            found = review(plan, bar.update if progress else None)
            return summary(reader, number, found, language, str(reader.folder))

    def fork(
        self,
        game: int,
        at: int,
        out: StrPath,
        *,
        force: Action | str | None = None,
        agent: "AgentLike | None" = None,
        seats: "Mapping[int, AgentLike] | None" = None,
        games: int = 100,
        seed: int = 0,
        experiment: StrPath | Mapping[str, Any] | None = None,
        budget_usd: float | None = None,
        workers: int | None = None,
        allow_changes: bool = False,
        progress: bool = True,
    ) -> "Run":
        """Play on from decision `at` of a game, many times, as `werewolf fork` does.

        An agent is a name, a class, or a dict with the keys of an agent in an experiment.
        """
        from werewolf_sim.experiment.casting import Casting
        from werewolf_sim.studies.fork import plan_fork

        casting = Casting(experiment)
        plugins: list[StrPath] = [*casting.plugins, *self._plugins]
        with Reader(self.path, plugins) as reader:
            plan = plan_fork(
                reader,
                whole_number("The game", game, 1, 2**62),
                whole_number("at", at, 1, 2**62),
                casting,
                force=force,
                agent=agent,
                seats=seats or {},
                games=games,
                seed=whole_number("seed", seed, -MAX_SEED, MAX_SEED),
                budget=_checked_budget(budget_usd),
            )
        _play(plan, Path(out), workers, None, allow_changes, progress)
        return Run(out, plugins=plugins)

    def quiz(
        self,
        agent: "AgentLike | list[AgentLike]",
        *,
        task: str = "vote",
        listener: "AgentLike | None" = None,
        limit: int | None = None,
        unseen: bool = False,
        stop: str | None = None,
        margin: float | None = None,
        language: str | None = None,
        experiment: StrPath | Mapping[str, Any] | None = None,
        budget_usd: float | None = None,
        out: StrPath | None = None,
        page: StrPath | None = None,
        allow_changes: bool = False,
        progress: bool = True,
    ) -> dict[str, Any]:
        """Examine an agent, or a list of them, in this run's positions. Returns what `quiz --json` prints.

        With `page`, every answer is also written to that HTML file.
        """
        from werewolf_sim.display.progress import ProgressBar
        from werewolf_sim.experiment.casting import Casting
        from werewolf_sim.studies.quiz.plan import plan_quiz
        from werewolf_sim.studies.quiz.sitting import take_quiz

        casting = Casting(experiment)
        with (
            Reader(self.path, [*casting.plugins, *self._plugins]) as reader,
            ProgressBar("positions") as bar,
        ):
            quiz = plan_quiz(
                reader,
                agent if isinstance(agent, list | tuple) else [agent],
                casting,
                task=task,
                listener=listener,
                limit=None if limit is None else whole_number("limit", limit, 1, 2**62),
                unseen=unseen,
                language=language,
                budget=_checked_budget(budget_usd),
                stop=stop,
                margin=margin,
                out=None if out is None else Path(out),
                allow_changes=allow_changes,
            )
            result = take_quiz(reader, quiz, allow_changes, bar.update if progress else None)
        summary = result.to_dict()
        if page:
            from werewolf_sim.display import files
            from werewolf_sim.display.quiz_page import quiz_html, quiz_tables

            files.write_page(Path(page), quiz_html(result, quiz_tables(result, summary), self.path))
        if result.stopped:
            warnings.warn(
                f"Positions are unanswered: {result.stopped}. {how_to_go_on(result.stopped)}",
                stacklevel=2,
            )
        return summary

    def annotate(
        self,
        annotation: StrPath | Mapping[str, Any],
        agent: "AgentLike | list[AgentLike] | None" = None,
        *,
        model: str | None = None,
        base_url: str | None = None,
        api_key_env: str | None = None,
        experiment: StrPath | Mapping[str, Any] | None = None,
        games: Iterable[int] = (),
        limit: int | None = None,
        check: bool = False,
        name: str | None = None,
        language: str | None = None,
        budget_usd: float | None = None,
        allow_changes: bool = False,
        progress: bool = True,
    ) -> "pd.DataFrame":
        """Run a judge or a probe, given as a file or as a dict, as `werewolf annotate` does.

        Returns its rows of `answers`, with a column such as "answer.lie" for each field.
        """
        from werewolf_sim.display.progress import ProgressBar
        from werewolf_sim.experiment.casting import Casting
        from werewolf_sim.studies.annotation.asking import plan_annotation, run_annotation
        from werewolf_sim.studies.annotation.file import load_annotation

        loaded, casting = (
            load_annotation(annotation, name),
            Casting(experiment, model, base_url, api_key_env),
        )
        with (
            Reader(self.path, [*casting.plugins, *self._plugins]) as reader,
            ProgressBar("questions") as bar,
        ):
            plan = plan_annotation(
                reader,
                loaded,
                agent if isinstance(agent, list | tuple) else [agent] if agent else [],
                casting,
                games=[whole_number("A game", number, 1, 2**62) for number in games],
                limit=None if limit is None else whole_number("limit", limit, 1, 2**62),
                only_known=check,
                allow_changes=allow_changes,
                language=language,
                budget=_checked_budget(budget_usd),
            )
            vars(self).pop("answers", None)
            if why := run_annotation(reader, plan, allow_changes, bar.update if progress else None):
                warnings.warn(f"Questions are unanswered: {why}. {how_to_go_on(why)}", stacklevel=2)
        # Until an edited question has all its answers, the stored ones are the old question's.
        has_own = not why or len(plan.unanswered()) < len(plan.queries)
        own = self.answers[(self.answers["study"] == loaded.name) & has_own].reset_index(drop=True)
        columns = [*TABLES["answers"].types, *(f"answer.{key}" for key in loaded.answer)]
        return own.reindex(columns=columns).drop(columns="answer")

    def __repr__(self) -> str:
        return f"<Run {self.path}>"

    def _repr_html_(self) -> str:
        from werewolf_sim.display.notebook import report_summary_html

        return report_summary_html(self.report())


def load_run(path: StrPath, *, plugins: Iterable[StrPath] = ()) -> Run:
    """Open a run's folder. Nothing in it is executed, so replaying it takes its `plugins`."""
    return Run(path, plugins=plugins)


def run_experiment(
    experiment: StrPath | Mapping[str, Any],
    out: StrPath | None = None,
    *,
    games: int | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    allow_changes: bool = False,
    progress: bool = True,
) -> Run:
    """Play or resume an experiment, given as a file or as a dict with the same keys.

    In a dict an agent's `type` may be the class itself. Warns if games were left unfinished, and
    raises RunError if the run had to stop.
    """
    from werewolf_sim.experiment.file import default_folder, load_experiment
    from werewolf_sim.experiment.plan import plan_of

    if out is None:
        if isinstance(experiment, Mapping):
            raise InputError("An experiment given as a dict needs `out`, the folder for its run.")
        out = default_folder(Path(experiment))
    loaded = load_experiment(experiment, games)
    _play(plan_of(loaded), Path(out), workers, scheduler, allow_changes, progress)
    return Run(out, plugins=loaded.plugins)


def _play(
    plan: "Plan",
    out: Path,
    workers: int | None,
    scheduler: str | None,
    allow_changes: bool,
    progress: bool,
) -> None:
    from werewolf_sim.display.progress import ProgressBar
    from werewolf_sim.display.streams import surviving_closed_output
    from werewolf_sim.runner.tournament import RunOptions, play_plan

    if workers is not None:
        workers = whole_number("workers", workers, 1, 1024)
    with surviving_closed_output(), ProgressBar("games") as bar:
        options = RunOptions(workers, scheduler, allow_changes, bar.update if progress else None)
        if why := play_plan(plan, out, options):
            warnings.warn(f"Games are unfinished: {why}. {how_to_go_on(why)}", stacklevel=3)


def _checked_budget(usd: float | None) -> float | None:
    if usd is not None and not (isinstance(usd, int | float) and usd >= 0):
        raise InputError("budget_usd takes a number of dollars.")
    return usd
