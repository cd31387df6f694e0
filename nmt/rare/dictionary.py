"""Word translations, counted from links or written by hand."""

from collections import ChainMap, Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from math import sqrt
from pathlib import Path
from typing import NamedTuple, Self

from nmt.errors import UserError
from nmt.rare.files import read_word_pairs
from nmt.settings.rare import DictionarySettings
from nmt.text.lines import write_lines

_PAIRS_PER_LINK = 1_000_000  # the default threshold rises by one link for this many pairs
_NOISE = 0.005  # a translation rarer than this share of its word's uses is a slip of the aligner


class Entry(NamedTuple):
    source: str
    target: str
    links: float | None = None  # None in an entry written by hand
    probability: float = 1.0


_Row = tuple[str, str, float | None, float]  # an entry's fields, which load twice as fast


class Dictionary:
    """Entries by their exact source word, each word's best first."""

    def __init__(self, entries: Iterable[_Row] = ()) -> None:
        self._rows: dict[str, list[_Row]] = {}
        self._likeliest: dict[str, Sequence[str]] = {}
        for row in entries:
            self._rows.setdefault(row[0], []).append(row)

    def __len__(self) -> int:
        return len(self._rows)

    def __iter__(self) -> Iterator[str]:
        return iter(self._rows)

    def entries(self, word: str) -> Sequence[Entry]:
        return [Entry(*row) for row in self._rows.get(word, ())]

    def candidates(self, word: str) -> Sequence[str]:
        return [row[1] for row in self._rows.get(word, ())]

    def likeliest(self, word: str) -> Sequence[str]:
        """The best three candidates, which are asked of every word in every sentence."""
        if (found := self._likeliest.get(word)) is None and word in self._rows:
            found = self._likeliest[word] = self.candidates(word)[:3]
        return found or ()

    @classmethod
    def merged(cls, dictionaries: Iterable["Dictionary"]) -> Self:
        """The first dictionary that knows a word decides all its entries."""
        rows = ChainMap(*(dictionary._rows for dictionary in dictionaries))
        return cls(chain.from_iterable(rows.values()))

    @classmethod
    def read(cls, path: Path, encoding: str = "utf-8") -> Self:
        """Read rows of source and target, optionally followed by count and probability."""
        return cls(_read_rows(path, encoding))

    def write(self, path: Path) -> None:
        rows = chain.from_iterable(self._rows.values())
        write_lines(
            path, (f"{s}\t{t}" + (f"\t{n:.0f}\t{p:.4g}" if n else "") for s, t, n, p in rows)
        )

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
            forward, reverse = n / max(source_counts[source], n), n / max(target_counts[target], n)
            if n >= min_count and forward >= _NOISE:
                by_source[source].append(Entry(source, target, n, sqrt(forward * reverse)))
        return cls(
            entry
            for source in sorted(by_source)
            for entry in _best_first(by_source[source])[: settings.max_entries]
        )


def _best_first(entries: list[Entry]) -> list[Entry]:
    """A single link makes an entry only for a word that has nothing better."""
    repeated = [entry for entry in entries if entry.links != 1]
    return sorted(repeated or entries, key=lambda e: (-(e.links or 0), -e.probability, e.target))


def _read_rows(path: Path, encoding: str) -> Iterator[_Row]:
    for line, source, target, figures in read_word_pairs(path, encoding):
        count, probability, *_ = *figures, "", ""
        try:
            yield source, target, _number(count) if count else None, _number(probability or "1")
        except ValueError:
            raise UserError(
                f"{path}, line {line}: after source and target, expected a count and a "
                f"probability, not {' '.join(figures)[:40]!r}."
            ) from None


def _number(cell: str) -> float:
    return float(cell.replace(",", "."))
