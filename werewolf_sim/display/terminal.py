"""A report in the terminal."""

from collections.abc import Iterable

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from werewolf_sim.analysis.findings import count
from werewolf_sim.analysis.report import Report
from werewolf_sim.display.report_tables import ReportTable, report_tables
from werewolf_sim.wording.safe import for_terminal

BRIEF = ("win_rates", "background", "matchups", "models")
FULL = (
    "by_side",
    "win_rates",
    "background",
    "by_opponent",
    "matchups",
    "differences",
    "ratings",
    "models",
    "forks",
)


def headline(report: Report) -> str:
    names = {"draw": "drawn"}
    wins = ", ".join(f"{names.get(side, side)} {n:,}" for side, n in report.winners.items() if n)
    unfinished = f" {report.unfinished:,} unfinished." if report.unfinished else ""
    return f"{count(report.games, 'game')} in {count(report.deals, 'deal')}{wins and ': '}{wins}.{unfinished}"


def print_report(console: Console, report: Report, names: Iterable[str]) -> None:
    available = report_tables(report)
    for name in names:
        if name in available:
            print_table(console, available[name])
    console.print(Text(headline(report), "bold"))
    for sentence in report.findings:
        console.print(Text(for_terminal(sentence)), soft_wrap=True)
    for note in report.notes:
        console.print(Text(f"Note: {for_terminal(note)}", "yellow"), soft_wrap=True)


def print_table(console: Console, sheet: ReportTable) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for index, name in enumerate(sheet.header):
        justify = "left" if index < sheet.labels else "right"
        table.add_column(Text(for_terminal(name)), justify=justify, overflow="fold")  # type: ignore[arg-type]
    for row in sheet.rows:
        table.add_row(*(Text(for_terminal(cell)) for cell in row))
    console.print(Text(sheet.title, "bold"))
    if sheet.note:
        console.print(Text(sheet.note, "dim"), soft_wrap=True)
    console.print(table)
    console.print()
