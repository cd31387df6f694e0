"""JSON Lines: an object for each pair, flat or nested."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from nmt.errors import UserError
from nmt.formats.columns import choose_columns, field_text
from nmt.formats.reading import Pair, Reading
from nmt.text.lines import read_lines


def read(path: Path, reading: Reading) -> Iterator[Pair]:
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
            source, target = (field_text([record[name] for name in side]) for side in sides)
        except KeyError as error:
            raise UserError(f"{where}: no field {error}, which the first record has.") from None
        yield source, target


def _flatten(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
