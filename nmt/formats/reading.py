"""What every reader is given."""

from typing import NamedTuple

Pair = tuple[str, str]
Column = int | str
Columns = tuple[tuple[Column, ...], tuple[Column, ...]]  # those that are joined into each side


class Reading(NamedTuple):
    """What to take from a file."""

    langs: tuple[str, str]  # the source's and the target's tag
    columns: Columns | None = None
    encoding: str = "utf-8"
