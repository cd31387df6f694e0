"""Words and their ids: four special symbols, then any markers, then ordinary words."""

import re
import unicodedata
from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Self

from nmt.errors import UserError
from nmt.text.lines import display_name, read_lines, write_lines

PAD, UNK, BOS, EOS = range(4)
UNKNOWN = "<unk>"
SPECIALS = ("<pad>", UNKNOWN, "<s>", "</s>")

_RESERVED = re.compile(r"<pad>|<unk>|</?s>|unk(?:_null|-?\d+)|<p(?:_null|-?\d+)>")
_SPAN = re.compile("￭?⟦.+⟧￭?")
_COUNT = re.compile(r"-?\d[\d.e+-]*")


def is_span(token: str) -> bool:
    """Whether a token is protected text, which a model always sees as an unknown word."""
    return "⟦" in token and _SPAN.fullmatch(token) is not None


def is_reserved(token: str) -> bool:
    """Whether a token is spelled like a special symbol, or like a marker of any scheme."""
    return token.startswith(("<", "unk")) and _RESERVED.fullmatch(token) is not None


class Vocabulary:
    """Repeats and reserved spellings among `words` are left out, and accents are composed."""

    def __init__(self, words: Iterable[str], markers: Iterable[str] = ()) -> None:
        composed = (unicodedata.normalize("NFC", word) for word in words)
        self.words = [word for word in dict.fromkeys(composed) if not is_reserved(word)]
        self.markers = [marker for marker in dict.fromkeys(markers) if marker not in SPECIALS]
        self.tokens = [*SPECIALS, *self.markers, *self.words]
        first_word = len(SPECIALS) + len(self.markers)
        self._word_ids = {word: i for i, word in enumerate(self.words, first_word)}
        self._annotated_ids = self._word_ids | {
            marker: i for i, marker in enumerate(self.markers, len(SPECIALS))
        }

    def __len__(self) -> int:
        return len(self.tokens)

    def __contains__(self, word: object) -> bool:
        """True for ordinary words only: a literal `unk1` or `<unk>` is an unknown word."""
        return word in self._word_ids

    def knows(self, words: Iterable[str]) -> bool:
        return all(map(self._word_ids.__contains__, words))

    def unknown(self, words: Iterable[str]) -> list[int]:
        """The positions of those that are not ordinary words."""
        known = self._word_ids
        return [i for i, word in enumerate(words) if word not in known]

    def encode(self, tokens: Iterable[str], *, annotated: bool = False) -> list[int]:
        """Markers get their ids only in annotated text. No text gives PAD, BOS or EOS."""
        find = (self._annotated_ids if annotated else self._word_ids).get
        return [find(token, UNK) for token in tokens]

    def decode(self, ids: Iterable[int]) -> list[str]:
        return [self.tokens[i] for i in ids]

    def sizes(self, tokens: Iterable[str]) -> list[int]:
        """How many ids each token takes."""
        return [1 for _ in tokens]

    def starts(self, ids: Sequence[int]) -> list[int]:
        """Where each token that `decode` gives begins."""
        return list(range(len(ids)))

    def written_beside(self, source: Iterable[str]) -> Container[str]:
        """The words that a model should write by itself in a translation of `source`."""
        return self

    @classmethod
    def read(cls, path: Path, markers: Iterable[str] = (), encoding: str = "utf-8") -> Self:
        """Read `word<TAB>count` lines, or bare words."""
        words = []
        for number, line in enumerate(read_lines(path, encoding), 1):
            fields = line.split()
            if len(fields) > 2 or (len(fields) == 2 and not _COUNT.fullmatch(fields[1])):
                raise UserError(
                    f"{display_name(path)}, line {number}: expected a word and at most its count. "
                    "`nmt vocab` makes a vocabulary from text."
                )
            words += fields[:1]
        return cls(words, markers)

    def write(self, path: Path) -> None:
        write_entries(path, self.words)


def write_entries(path: Path, entries: list[str]) -> None:
    """Write a vocabulary's lines so that the first word is never taken for a byte-order mark."""
    guard = [""] if entries and entries[0].startswith("\ufeff") else []
    write_lines(path, guard + entries)


def count_words(lines: Iterable[str]) -> Counter[str]:
    return Counter(word for line in lines for word in unicodedata.normalize("NFC", line).split())


def most_frequent(counts: Mapping[str, int], size: int, min_count: int) -> list[tuple[str, int]]:
    """The commonest ordinary words with their counts, ties in code-point order."""
    entries = [(w, n) for w, n in counts.items() if n >= min_count]
    entries = [(w, n) for w, n in entries if not (is_reserved(w) or is_span(w))]
    return sorted(entries, key=lambda entry: (-entry[1], entry[0]))[:size]
