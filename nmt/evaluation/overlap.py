"""How close a test set is to the training text, and what copying from that would give."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

from nmt.memory.store import Memory
from nmt.results import Match
from nmt.text.lines import normalize

MAX_PAIRS = 1_000_000  # that are searched
NEAR = 0.8  # similarity, as a translation memory measures it


def closest_pairs(
    sources: Sequence[str], training: Iterable[tuple[str, str]]
) -> tuple[list[str], dict[str, Any]]:
    """The translation of each source's closest training sentence, and how many are close."""
    memory = Memory(islice(training, MAX_PAIRS))
    texts, same, near = [], 0, 0
    for source in sources:
        alike = memory.alike(source)
        if alike and normalize(alike[0][0]) == normalize(source):
            texts.append(alike[0][1])
            same += 1
        else:
            (match,) = memory.matches(source) or [Match("", "", 0)]
            texts.append(match.target)
            near += match.similarity >= NEAR
    return texts, {"pairs": len(memory), "same": same, "near": near}
