"""Arrays or tensors inside tuples. Torch's own tree functions would slow every step."""

from collections.abc import Callable
from typing import Any


def map_arrays(function: Callable[[Any], Any], nested: Any) -> Any:
    if isinstance(nested, tuple):
        return tuple.__new__(type(nested), [map_arrays(function, part) for part in nested])
    return None if nested is None else function(nested)


def leaves(nested: Any) -> list[Any]:
    found: list[Any] = []
    map_arrays(found.append, nested)
    return found


def select_sentences(nested: Any, chosen: Any, sentences: int) -> Any:
    """Each array has a row for each of the `sentences`, or for each of their hypotheses."""

    def select(array: Any) -> Any:
        row = array.shape[1:]
        return array.reshape(sentences, -1, *row)[chosen].reshape(-1, *row)

    return map_arrays(select, nested)
