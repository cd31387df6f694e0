"""Pairs from rows and records: TSV, CSV, JSON Lines and Parquet."""

import json
from collections.abc import Iterable, Iterator
from io import BytesIO
from itertools import chain, islice
from pathlib import Path
from typing import Any

from nmt.errors import UserError
from nmt.formats.columns import choose_columns, is_header
from nmt.formats.reading import Pair, Reading
from nmt.tables import MAX_TITLE_ROWS, Row, read_rows
from nmt.text.lines import read_bytes, read_lines

BATCH_ROWS = 10_000


def read_delimited(path: Path, reading: Reading) -> Iterator[Pair]:
    """A title is skipped only above a header. Without one, it could be a broken pair."""
    rows = read_rows(path, reading.encoding)
    head = list(islice(rows, MAX_TITLE_ROWS + 1))
    if not head:
        return
    header = _find_header(head, reading)
    first = head[header or 0]
    if len(first.cells) == 1:
        raise _wrong_width(path, first, 2)
    # Spreadsheets pad rows with empty cells, which are columns only if they were asked for.
    names = first.cells if reading.columns else first.cells[: max(2, _filled_width(first))]
    source, target = [0], [1]
    if header is not None or reading.columns or len(names) > 2:
        source, target = choose_columns(names, reading, f"{path}, line {first.line}")
    least = max(source + target) + 1
    for row in chain(head[0 if header is None else header + 1 :], rows):
        cells = row.cells
        if len(cells) != len(names) and (len(cells) < least or _filled_width(row) > len(names)):
            raise _wrong_width(path, row, len(names))
        yield " ".join([cells[i] for i in source]), " ".join([cells[i] for i in target])


def _find_header(head: list[Row], reading: Reading) -> int | None:
    """The header's index. Only narrower rows may stand above it: a full row is already data."""
    for index, row in enumerate(head):
        if is_header(row.cells, reading.langs, reading.columns):
            narrower = all(_filled_width(above) < _filled_width(row) for above in head[:index])
            return index if narrower else None
    return None


def _filled_width(row: Row) -> int:
    return max(i for i, cell in enumerate(row.cells, 1) if cell.strip())


def _wrong_width(path: Path, row: Row, expected: int) -> UserError:
    found = "one column" if len(row.cells) == 1 else f"{len(row.cells)} columns"
    return UserError(
        f"{path}, line {row.line}: {found} where {expected} are expected. "
        "Look for a missing or stray tab, comma or semicolon, or a row that is not a pair."
    )


def read_json_lines(path: Path, reading: Reading) -> Iterator[Pair]:
    sides: list[list[str]] = []
    for number, line in enumerate(read_lines(path, reading.encoding), 1):
        if not line.strip():
            continue
        where = f"{path}, line {number}"
        try:
            record = dict(_flatten(json.loads(line, strict=False)))
        except (ValueError, AttributeError, RecursionError):
            raise UserError(f"{where}: not a JSON object. Write one object on each line.") from None
        if not sides:
            names = list(record)
            sides = [[names[i] for i in s] for s in choose_columns(names, reading, where)]
        try:
            source, target = (_text([record[name] for name in side]) for side in sides)
        except KeyError as error:
            raise UserError(f"{where}: no field {error}, which the first record has.") from None
        yield source, target


def _flatten(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def read_parquet(path: Path, reading: Reading) -> Iterator[Pair]:
    import pyarrow.parquet

    # Parquet is read from its end, so a compressed file cannot be streamed.
    source = path if path.suffix.lower() == ".parquet" else BytesIO(b"".join(read_bytes(path)))
    try:
        with pyarrow.parquet.ParquetFile(source) as file:
            batches = file.iter_batches(BATCH_ROWS)
            yield from read_arrow(map(pyarrow.table, batches), reading, str(path))
    except (pyarrow.ArrowException, OSError) as error:
        raise UserError(f"{path} is not Parquet, or is damaged or cut short: {error}") from None


def read_arrow(tables: Iterable[Any], reading: Reading, where: str) -> Iterator[Pair]:
    for nested in tables:
        table = nested.flatten()
        source, target = (
            map(_text, zip(*(table.column(i).to_pylist() for i in side), strict=True))
            for side in choose_columns(table.column_names, reading, where)
        )
        yield from zip(source, target, strict=True)


def _text(value: Any) -> str:
    """A field as text: null is empty, and a list, of tokens or of columns, is joined."""
    if isinstance(value, list | tuple):
        return " ".join(map(_text, value))
    return "" if value is None else str(value).replace("\0", " ")
