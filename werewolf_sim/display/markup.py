"""A report's table as Markdown or LaTeX."""

import re
from collections.abc import Iterable

from werewolf_sim.display.sheets import Sheet
from werewolf_sim.wording import safe

_ROWS_ON_A_PAGE = 40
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
    **{"[": "{[}", "*": "{*}"},  # either would be taken for an argument of the row break
}


def markdown(sheet: Sheet) -> str:
    def line(cells: Iterable[str]) -> str:
        escaped = (re.sub(r"([\\|*_`\[\]<>&$~])", r"\\\1", safe.for_terminal(c)) for c in cells)
        return "| " + " | ".join(escaped).replace("\n", " ") + " |\n"

    rule = "|" + ":--|" * sheet.labels + "--:|" * (len(sheet.header) - sheet.labels) + "\n"
    return line(sheet.header) + rule + "".join(map(line, sheet.rows))


def latex(sheet: Sheet) -> str:
    """A tabular for the booktabs package, or a longtable if it would not fit on a page."""

    def cell(text: str, align: str) -> str:
        main, _, small = "".join(_LATEX.get(c, c) for c in safe.for_terminal(text)).partition("\n")
        if not small or align == "l":  # a label's explanation would push the table off the page
            return main
        return rf"\begin{{tabular}}[t]{{@{{}}r@{{}}}}{main}\\{{\scriptsize {small}}}\end{{tabular}}"

    def line(cells: Iterable[str]) -> str:
        return " & ".join(map(cell, cells, columns)) + " \\\\\n"

    columns = "l" * sheet.labels + "r" * (len(sheet.header) - sheet.labels)
    long = len(sheet.rows) > _ROWS_ON_A_PAGE
    kind, packages = ("longtable", "booktabs,longtable") if long else ("tabular", "booktabs")
    head = f"\\toprule\n{line(sheet.header)}\\midrule\n" + "\\endhead\n" * long
    return (
        f"% {sheet.title}. Needs \\usepackage{{{packages}}}\n\\begin{{{kind}}}{{{columns}}}\n"
        f"{head}{''.join(map(line, sheet.rows))}\\bottomrule\n\\end{{{kind}}}\n"
    )
