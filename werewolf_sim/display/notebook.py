"""Games and runs as HTML fragments, for Jupyter."""

from html import escape
from typing import TYPE_CHECKING

from werewolf_sim.display.story import steps, words_of
from werewolf_sim.engine import events as ev
from werewolf_sim.engine.transcript import Transcript

if TYPE_CHECKING:
    from werewolf_sim.analysis.report import Report

# These classes keep MathJax from reading a speech's dollar signs as a formula.
_BOX = '<div class="tex2jax_ignore mathjax_ignore" style="max-height:32em;overflow:auto">{}</div>'


def game_html(transcript: Transcript) -> str:
    seats = ", ".join(f"{seat} {role}" for seat, role in enumerate(transcript.roles, 1))
    parts = [f"<p><b>{escape(transcript.board.name)}</b>: {escape(seats)}</p>"]
    for step in steps(transcript):
        event, words = step.event, escape(words_of(step, transcript, "en"))
        if isinstance(event, ev.NightFell | ev.DayBroke | ev.GameOver):
            parts.append(f"<h4>{words}</h4>")
        elif event and event.round:
            parts.append(
                f"<div>{words}</div>" if event.audience is None else f"<div><i>{words}</i></div>"
            )
    return _BOX.format("".join(parts))


def report_summary_html(report: "Report") -> str:
    from werewolf_sim.display.report_tables import report_tables
    from werewolf_sim.display.terminal import headline

    parts = [f"<p><b>{escape(headline(report))}</b></p>"]
    parts += [f"<p>{escape(sentence)}</p>" for sentence in (*report.findings, *report.notes)]
    if table := report_tables(report).get("win_rates"):
        rows = [("th", table.header), *(("td", row) for row in table.rows)]
        cells = ("".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row) for tag, row in rows)
        parts.append(f"<table><tr>{'</tr><tr>'.join(cells)}</tr></table>")
    return _BOX.format("".join(parts))
