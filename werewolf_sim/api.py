"""Running experiments and loading their results from Python."""

import warnings
from collections.abc import Mapping
from contextlib import ExitStack
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from werewolf_sim.analysis.tables import TABLES
from werewolf_sim.engine.game import Game, replay
from werewolf_sim.engine.spelling import whole_number
from werewolf_sim.errors import InputError
from werewolf_sim.store.reader import Reader

if TYPE_CHECKING:
    import pandas as pd

    from werewolf_sim.analysis.report import Report

StrPath = str | PathLike[str]
_WITH_GAPS = {"int": "Int64", "bool": "boolean", "float": "float64"}


def _table(name: str) -> "cached_property[pd.DataFrame]":
    def read(run: "Run") -> "pd.DataFrame":
        import pandas as pd

        table = TABLES[name]
        with Reader(run.path) as reader:
            rows = [tuple(map(row.get, table.types)) for row in table.rows(reader)]
        frame = pd.DataFrame(rows, columns=list(table.types))
        gaps = frame.isna().any()
        return frame.astype(
            {
                column: _WITH_GAPS[kind] if gaps[column] else kind
                for column, kind in table.types.items()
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

    def __init__(self, path: StrPath) -> None:
        with Reader(path) as reader:
            self.path = reader.folder.resolve()
            self.experiment = reader.meta.experiment

    def report(self, *others: "Run", allow_changes: bool = False) -> "Report":
        """The statistics of this run, together with any `others` played under the same rules."""
        from werewolf_sim.analysis.report import make_report

        with ExitStack() as stack:
            readers = [stack.enter_context(Reader(run.path)) for run in (self, *others)]
            return make_report(readers, allow_changes)

    def game(self, number: int, at: int | None = None) -> Game:
        """Game `number`, replayed to its end or to just before decision `at`."""
        with Reader(self.path) as reader:
            transcript = reader.transcript(whole_number("The game", number, 1, 2**62))
        end = len(transcript.decisions) + 1
        played = whole_number("at", end if at is None else at, 1, end) - 1
        return replay(transcript, transcript.decisions[:played])

    def __repr__(self) -> str:
        return f"<Run {self.path}>"

    def _repr_html_(self) -> str:
        from werewolf_sim.display.notebook import report_summary_html

        return report_summary_html(self.report())


def load_run(path: StrPath) -> Run:
    """Open a run's folder. Nothing in it is executed."""
    return Run(path)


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
    from werewolf_sim.display.progress import ProgressBar
    from werewolf_sim.display.streams import surviving_closed_output
    from werewolf_sim.runner.experiment import default_folder, load_experiment
    from werewolf_sim.runner.plan import plan_of
    from werewolf_sim.runner.tournament import RunOptions, play_plan

    if out is None:
        if isinstance(experiment, Mapping):
            raise InputError("An experiment given as a dict needs `out`, the folder for its run.")
        out = default_folder(Path(experiment))
    if workers is not None:
        workers = whole_number("workers", workers, 1, 1024)
    plan = plan_of(load_experiment(experiment, games))
    with surviving_closed_output(), ProgressBar("games") as bar:
        options = RunOptions(workers, scheduler, allow_changes, bar.update if progress else None)
        if why := play_plan(plan, Path(out), options):
            warnings.warn(f"Games are unfinished: {why}. Run it again to go on.", stacklevel=2)
    return Run(out)
