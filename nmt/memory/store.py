"""Approved translations, and those of them that match a line."""

from collections import Counter
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Self

from nmt.errors import UserError
from nmt.formats.known import read_pairs
from nmt.formats.reading import Pair, Reading
from nmt.memory.index import Index
from nmt.results import Match
from nmt.text.lines import normalize


class Memory:
    """Pairs of source and target, of which those with an empty side are passed over."""

    def __init__(self, pairs: Iterable[Pair] | Index) -> None:
        self.index = pairs if isinstance(pairs, Index) else Index.build(pairs)

    @classmethod
    def read(
        cls, file: str | PathLike[str], langs: tuple[str, str], encoding: str = "utf-8"
    ) -> Self:
        """Read a file that holds both languages, such as TMX, XLIFF, PO or TSV."""
        if not (memory := cls(read_pairs(Path(file), Reading(langs, None, encoding)))):
            raise UserError(f"{file} has no approved translations to use as a memory.")
        return memory

    def __len__(self) -> int:
        return self.index.size

    def matches(self, line: str, count: int = 1, least: float = 0.0) -> list[Match]:
        """The closest pairs that have at `least` some similarity, the best first."""
        found = self.index.nearest(line, count, least)
        return [Match(*self.index.pair(entry), similarity) for similarity, entry in found]

    def alike(self, line: str) -> list[Pair]:
        """The pairs with the line's very words. Its own come first, then those in its own case.

        Of several translations, the commonest is first, and of those the latest.
        """
        counts, line = Counter(map(self.index.pair, self.index.alike(line))), normalize(line)

        def rank(pair: Pair) -> tuple[bool, bool, int]:
            source = normalize(pair[0])
            return source != line, _letters(source) != _letters(line), -counts[pair]

        return sorted(counts, key=rank)


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, text))
