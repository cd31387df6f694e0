"""Word translations, counted from links or written by hand."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from math import sqrt
from pathlib import Path
from typing import NamedTuple, Self

from nmt.errors import UserError
from nmt.rare.files import read_word_pairs
from nmt.settings.rare import DictionarySettings
from nmt.text.lines import write_lines

_PAIRS_PER_LINK = 1_000_000  # the default threshold rises by one link for this many pairs


class Entry(NamedTuple):
    source: str
    target: str
    links: float | None = None  # None in an entry written by hand
    probability: float = 1.0


class Dictionary:
    """Entries by their exact source word, each word's best first."""

    def __init__(self, entries: Iterable[Entry] = ()) -> None:
        self._entries: dict[str, list[Entry]] = {}
        for entry in entries:
            self._entries.setdefault(entry.source, []).append(entry)

    def __len__(self) -> int:
        return len(self._entries)

    def entries(self, word: str) -> Sequence[Entry]:
        return self._entries.get(word, ())

    def candidates(self, word: str) -> Sequence[str]:
        return [entry.target for entry in self.entries(word)]

    @classmethod
    def read(cls, path: Path, encoding: str = "utf-8") -> Self:
        """Read rows of source and target, optionally followed by count and probability."""
        entries = []
        for line, (source, target, *figures) in read_word_pairs(path, encoding):
            try:
                numbers = [float(figure.replace(",", ".")) for figure in figures[:2] if figure]
            except ValueError:
                raise UserError(
                    f"{path}, line {line}: after source and target, expected a count and a "
                    f"probability, not {figures[:2]}."
                ) from None
            entries.append(Entry(source, target, *numbers))
        return cls(entries)

    def write(self, path: Path) -> None:
        entries = (entry for word in self._entries.values() for entry in word)
        write_lines(path, (f"{s}\t{t}\t{n}\t{p:.4g}" for s, t, n, p in entries))

    @classmethod
    def from_counts(
        cls,
        links: Mapping[tuple[str, str], int],
        source_counts: Counter[str],
        target_counts: Counter[str],
        sentence_pairs: int,
        settings: DictionarySettings,
    ) -> Self:
        """The probability is the geometric mean of P(target | source) and P(source | target)."""
        min_count = settings.min_count or 1 + sentence_pairs // _PAIRS_PER_LINK
        by_source = defaultdict(list)
        for (source, target), n in links.items():
            if n >= min_count:
                probability = n / sqrt(
                    max(source_counts[source], n) * max(target_counts[target], n)
                )
                by_source[source].append(Entry(source, target, n, probability))
        return cls(
            entry
            for source in sorted(by_source)
            for entry in sorted(by_source[source], key=_rank)[: settings.max_entries]
        )


def _rank(entry: Entry) -> tuple[float, float, str]:
    return -(entry.links or 0), -entry.probability, entry.target
