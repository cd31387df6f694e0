"""Attention as text, one line a sentence.

A line is a JSON list with a row for each output token, and in each row a weight for each source
token. `i-j` links, which most other toolkits can print, are read as well.
"""

import json
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from nmt.align.links import Link, parse_links, parse_links_within
from nmt.errors import UserError

DECIMALS = 3


def format_attention(matrix: np.ndarray) -> str:
    rows = (",".join(f"{weight:g}" for weight in row) for row in matrix.round(DECIMALS).tolist())
    return "[" + ",".join(f"[{row}]" for row in rows) + "]"


def parse_attention(line: str, source_length: int, target_length: int) -> np.ndarray:
    """The [T, S] weights of one line. A last row or column for the end symbol is dropped."""
    if not _is_matrix(line):
        return _from_links(line, source_length, target_length)
    matrix = _parse_matrix(line)
    if not (source_length and target_length):
        return np.zeros((target_length, source_length), np.float32)
    rows, columns = matrix.shape
    if not {rows - target_length, columns - source_length} <= {0, 1}:
        raise UserError(
            f"attention has {rows} rows of {columns} weights, but the output has {target_length} "
            f"tokens and the source {source_length}. Give a row for each output token."
        )
    return matrix[:target_length, :source_length]


def parse_as_links(line: str) -> list[Link]:
    """The links of a line in either form."""
    return hard_links(_parse_matrix(line)) if _is_matrix(line) else parse_links(line)


def _is_matrix(line: str) -> bool:
    return line.lstrip().startswith("[")


def _parse_matrix(line: str) -> np.ndarray:
    try:
        matrix = np.array(json.loads(line), dtype=np.float32, ndmin=2)
        if matrix.ndim == 2 and (np.isfinite(matrix) & (matrix >= 0)).all():
            return matrix
    except (ValueError, TypeError, OverflowError, RecursionError):
        pass
    raise UserError("attention must be a JSON list of equally long rows of probabilities.")


def _from_links(line: str, source_length: int, target_length: int) -> np.ndarray:
    matrix = np.zeros((target_length, source_length), np.float32)
    for i, j in parse_links_within(line, source_length, target_length):
        matrix[j, i] = 1
    return matrix / matrix.sum(axis=1, keepdims=True).clip(min=1)


def hard_links(matrix: np.ndarray) -> list[Link]:
    """Link each output token to the source token that it attends to most."""
    return [(int(row.argmax()), j) for j, row in enumerate(matrix) if row.any()]


def pooled(
    attention: NDArray[np.float32] | None, rows: Sequence[int], columns: Sequence[int]
) -> NDArray[np.float32] | None:
    """Attention [T, S] between pieces as that between words, which start at these places."""
    if attention is None or not attention.size:
        return None if attention is None else attention[list(rows)]
    summed = np.add.reduceat(np.add.reduceat(attention, rows), columns, 1)
    return (summed / np.diff([*rows, len(attention)])[:, None]).astype(np.float32)
