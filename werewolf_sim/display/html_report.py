"""`report.html`, and its figures and tables as files for a paper."""

import io
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import jinja2
import msgspec
import pandas as pd
import tomli_w
from markupsafe import Markup

from werewolf_sim.analysis.report import Report
from werewolf_sim.base.errors import InputError
from werewolf_sim.base.safe import for_terminal, without_folders
from werewolf_sim.base.version import VERSION
from werewolf_sim.display import files, markup
from werewolf_sim.display.figures import plots, save_pdfs
from werewolf_sim.display.report_tables import report_tables
from werewolf_sim.display.resources import asset
from werewolf_sim.display.terminal import headline
from werewolf_sim.engine.boards import label_of
from werewolf_sim.experiment.sharing import with_paths
from werewolf_sim.store.formats import stored_board
from werewolf_sim.store.reader import Reader

FILE_NAME = "report.html"


def render(template: str, **values: Any) -> str:
    """One of the pages in assets/. Every value is escaped unless it is Markup."""
    loader = jinja2.FunctionLoader(asset)
    environment = jinja2.Environment(
        loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    return environment.get_template(template).render(**values)


def report_html(report: Report, runs: Sequence[Reader], linked: bool = False) -> str:
    """If it is `linked`, each cell leads to its games in the viewer."""
    return render(
        "report.html",
        title=" + ".join(run.name for run in runs),
        boards=list(dict.fromkeys(label_of(board) for run in runs for board in run.meta.boards)),
        headline=headline(report),
        report=report,
        plots={plot.name: (Markup(plot.svg), plot.caption) for plot in plots(report)},
        tables=report_tables(report),
        runs=[_provenance(run) for run in runs],
        version=VERSION,
        linked=linked,
    )


def export_report(report: Report, folder: Path) -> list[str]:
    """Returns the names of the figures that have no PDF, for want of a Chinese font."""
    if folder.is_file():
        raise InputError(f"{folder} is a file. Name a folder for the figures and tables.")
    drawn, tables = plots(report), report_tables(report)
    _refuse_left_overs(folder, {plot.name for plot in drawn}, set(tables))
    for plot in drawn:
        files.write_text(folder / f"{plot.name}.svg", plot.svg)
    captions = (f"{plot.name}: {for_terminal(plot.caption)}\n" for plot in drawn)
    files.write_text(folder / "captions.txt", "\n".join(captions))
    for name, table in tables.items():
        if (frame := getattr(report, name, None)) is not None:
            text = io.StringIO()
            files.write_csv(frame.to_dict("records"), frame.columns, text)
            files.write_text(folder / f"{name}.csv", "\ufeff" + text.getvalue())
        files.write_text(folder / f"{name}.md", markup.markdown(table))
        files.write_text(folder / f"{name}.tex", markup.latex(table))
    return save_pdfs(report, folder)


def _refuse_left_overs(folder: Path, figures: set[str], tables: set[str]) -> None:
    """Another report's file would pass for one of this report's, and it is not ours to delete."""
    names = {name for name, kind in Report.__annotations__.items() if kind is pd.DataFrame}
    names |= {"behaviour_good", "behaviour_wolves", "cost", "costs"}
    replaced = dict.fromkeys((".svg", ".pdf"), figures) | dict.fromkeys(
        (".csv", ".md", ".tex"), tables
    )
    left = [
        p.name for p in sorted(folder.glob("*")) if p.stem in names - replaced.get(p.suffix, names)
    ]
    if left:
        raise InputError(
            f"{folder} holds files of another report, which this one would not replace: "
            f"{', '.join(left)}. Delete them, or name another folder."
        )


def _provenance(run: Reader) -> dict[str, Any]:
    meta = run.meta
    # People may read the report between games, and the seed would give them the deals to come.
    keys = {k: v for k, v in meta.experiment.items() if not (k == "seed" and meta.has_people)}
    experiment = files.as_json(msgspec.to_builtins(keys or list(map(stored_board, meta.boards))), 2)
    if meta.experiment:
        with suppress(TypeError):  # TOML has no null
            # Version 1.0 stored absolute paths.
            experiment = tomli_w.dumps(with_paths(keys, without_folders))
    return {"name": run.name, "meta": meta, "experiment": experiment}
