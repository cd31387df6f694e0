"""A table of numbers, and how it is written for a terminal, a page and a spreadsheet."""

import csv
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tabulate import tabulate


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
