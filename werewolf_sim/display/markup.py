"""A report's table as Markdown or LaTeX."""

import re
from collections.abc import Iterable

from werewolf_sim.base import safe
from werewolf_sim.display.cells import ReportTable

_ROWS_ON_A_PAGE = 40
_SHRINK_TO_FIT = r"\noindent\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}"
_LATEX = {
    **{char: "\\" + char for char in "&%$#_{}"},
    **{"~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "\\": r"\textbackslash{}"},
    **{
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "–": "--",
        "−": "$-$",
    },
    **{"[": "{[}", "*": "{*}"},  # LaTeX would take either for an argument of the row break.
}


def markdown(table: ReportTable) -> str:
    def line(cells: Iterable[str]) -> str:
        escaped = (re.sub(r"([\\|*_`\[\]<>&$~])", r"\\\1", safe.for_terminal(c)) for c in cells)
        return "| " + " | ".join(escaped).replace("\n", " ") + " |\n"

    rule = "|" + ":--|" * table.labels + "--:|" * (len(table.header) - table.labels) + "\n"
    return line(table.header) + rule + "".join(map(line, table.rows))


def latex(table: ReportTable) -> str:
    """A tabular for the booktabs package, or a longtable if it would not fit on a page."""

    def cell(text: str, align: str) -> str:
        main, _, small = "".join(_LATEX.get(c, c) for c in safe.for_terminal(text)).partition("\n")
        if not small or align == "l":  # A label's explanation would make the table too wide.
            return main
        return rf"\begin{{tabular}}[t]{{@{{}}r@{{}}}}{main}\\{{\scriptsize {small}}}\end{{tabular}}"

    def line(cells: Iterable[str]) -> str:
        return " & ".join(map(cell, cells, columns)) + " \\\\\n"

    columns = "l" * table.labels + "r" * (len(table.header) - table.labels)
    head = f"\\toprule\n{line(table.header)}\\midrule\n"
    body = f"{''.join(map(line, table.rows))}\\bottomrule\n"
    if len(table.rows) > _ROWS_ON_A_PAGE:
        source = f"\\begin{{longtable}}{{{columns}}}\n{head}\\endhead\n{body}\\end{{longtable}}"
        return f"% {table.title}. Needs booktabs and longtable.\n{{\\footnotesize\n{source}}}\n"
    source = f"\\begin{{tabular}}{{{columns}}}\n{head}{body}\\end{{tabular}}"
    return f"% {table.title}. Needs booktabs and graphicx.\n{_SHRINK_TO_FIT}{{%\n{source}}}\n"
