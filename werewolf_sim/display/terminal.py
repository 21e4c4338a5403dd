"""A report in the terminal."""

from collections.abc import Iterable

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from werewolf_sim.analysis.findings import count
from werewolf_sim.analysis.report import Report
from werewolf_sim.base.safe import for_terminal
from werewolf_sim.display.cells import ReportTable
from werewolf_sim.display.report_tables import report_tables

FULL = (
    *("role_ratings", "mini_mafia_paper", "leaderboard", "by_side", "win_rates", "background"),
    *("by_opponent", "matchups", "differences", "ratings", "factors", "by_board", "by_name"),
    *("by_persona", "detection", "powers", "wolf_guesses", "labels", "judge_checks", "models"),
    *("purposes", "forks"),
)
_FEW_AGENTS, _ONE_SCREEN, _LONGEST_TABLE, _WIDEST_TABLE = 4, 30, 60, 9


def brief(report: Report) -> tuple[str, ...]:
    """The tables with which a run ends."""
    where_present = ("factors", "detection", "survey", "powers", "costs")
    if report._leads_by_role and (report._background or len(report.role_ratings) <= _ONE_SCREEN):
        return "role_ratings", "mini_mafia_paper", *where_present
    if len(report.by_agent) > _FEW_AGENTS:
        return "leaderboard", "factors"
    return "win_rates", "matchups", *where_present


def headline(report: Report) -> str:
    names = {"draw": "drawn"}
    wins = ", ".join(f"{names.get(side, side)} {n:,}" for side, n in report.winners.items() if n)
    unfinished = f" {report.unfinished:,} unfinished." if report.unfinished else ""
    return f"{count(report.games, 'game')} in {count(report.deals, 'deal')}{wins and ': '}{wins}.{unfinished}"


def print_report(console: Console, report: Report, names: Iterable[str]) -> None:
    available, too_large = report_tables(report), []
    for table in (available[name] for name in names if name in available):
        is_large = len(table.rows) > _LONGEST_TABLE or len(table.header) > _WIDEST_TABLE
        if is_large and table.name not in ("role_ratings", "leaderboard", "win_rates"):
            too_large.append(table.name)
        else:
            print_table(console, table)
    if too_large:
        console.print(
            Text(f"Too large to print, and in report.html: {', '.join(too_large)}.", "dim")
        )
    console.print(Text(headline(report), "bold"))
    for sentence in report.findings:
        console.print(Text(for_terminal(sentence)), soft_wrap=True)
    for note in report.notes:
        console.print(Text(f"Note: {for_terminal(note)}", "yellow"), soft_wrap=True)


def print_table(console: Console, table: ReportTable) -> None:
    grid = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for index, name in enumerate(table.header):
        justify = "left" if index < table.labels else "right"
        grid.add_column(Text(for_terminal(name)), justify=justify, overflow="fold")  # type: ignore[arg-type]
    for row in table.rows:
        grid.add_row(*(Text(for_terminal(cell)) for cell in row))
    console.print(Text(table.title, "bold"))
    if table.note:
        console.print(Text(table.note, "dim"), soft_wrap=True)
    console.print(grid)
    console.print()
