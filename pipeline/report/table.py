"""A table of numbers, and how it is written for a terminal, a page, a spreadsheet and LaTeX."""

import csv
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tabulate import tabulate

from nmt.text.lines import write_lines

_NAMED = {
    "\\": "backslash",
    "^": "asciicircum",
    "~": "asciitilde",
    "<": "less",
    ">": "greater",
    "|": "bar",
}
_LATEX = str.maketrans(
    {character: rf"\text{name}{{}}" for character, name in _NAMED.items()}
    | {character: rf"\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}  # which a row's end would take up
)


class Score(NamedTuple):
    """A value with its 95% interval."""

    value: float
    low: float
    high: float


class Precise(float):
    """A ratio or probability, shown with three decimals instead of two."""


Cell = str | float | Score | None


class Table(NamedTuple):
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]

    @property
    def text_columns(self) -> list[bool]:
        return [
            any(isinstance(cell, str) for cell in cells) for cells in zip(*self.rows, strict=True)
        ]


def display(cell: Cell) -> str:
    match cell:
        case None:
            return "–"
        case Score(value, low, high):
            return f"{value:.2f} [{low:.2f}, {high:.2f}]"
        case Precise():
            return f"{cell:.3f}"
        case float():
            return f"{cell:,.2f}"
        case int():
            return f"{cell:,}"
    return cell


def terminal_lines(table: Table) -> list[str]:
    rows = [table.columns, *(map(display, row) for row in table.rows)]
    aligns = ["left" if is_text else "right" for is_text in table.text_columns]
    return tabulate(rows, tablefmt="plain", colalign=aligns, disable_numparse=True).splitlines()


def write_latex(path: Path, table: Table) -> None:
    """A `tabular` for the booktabs package."""

    def row(cells: Sequence[Cell]) -> str:
        return " & ".join(map(_latex, cells)) + r" \\"

    aligns = "".join("l" if is_text else "r" for is_text in table.text_columns)
    head = rf"\begin{{tabular}}{{{aligns}}}", r"\toprule", row(table.columns), r"\midrule"
    write_lines(path, [*head, *map(row, table.rows), r"\bottomrule", r"\end{tabular}"])


def _latex(cell: Cell) -> str:
    text = " ".join(display(cell).split()).translate(_LATEX)
    return text if isinstance(cell, str) else text.replace("-", "$-$")


def write_csv(path: Path, table: Table) -> None:
    """An interval takes two more columns. The byte-order mark tells spreadsheets it is UTF-8."""
    header: list[Cell] = []
    for name, cell in zip(table.columns, table.rows[0], strict=True):
        header += [name, f"{name} low", f"{name} high"] if isinstance(cell, Score) else [name]
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        for row in [header, *table.rows]:
            values = (x for cell in row for x in (cell if isinstance(cell, Score) else [cell]))
            writer.writerow(map(_field, values))


def _field(value: str | float | None) -> str | float | None:
    if isinstance(value, str):
        return inert(value)
    return round(value, 4) if isinstance(value, float) else value


def inert(text: str) -> str:
    """The text as a cell that a spreadsheet will not run as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
