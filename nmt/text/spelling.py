"""An open vocabulary: common words stay whole, and the others are spelled in pieces.

    Die Kinderbücher ￭.   >   ▁Die ▁Kinder bücher ▁￭.

Pieces lie under the words. Links, markers, spans and glossaries all count in words, and only the
ids are those of pieces. One set of pieces serves both languages.
"""

import re
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import chain, pairwise
from pathlib import Path
from typing import NamedTuple, Self

from nmt.errors import UserError
from nmt.text.marks import JOIN, SPACE, bare
from nmt.text.pieces import Pieces, train_pieces
from nmt.text.vocabulary import UNK, UNKNOWN, Vocabulary, is_reserved

PIECES_FILE, _WRITTEN_FILE = "pieces.spm", "pieces.vocab"
_MAX_PIECES = 12  # in a word; a longer one is no word, and is better copied
_UNSPELLED = re.compile(f"[⟦{SPACE}]|.{{60}}")  # spans, numbers with spaces, and very long tokens


class OpenVocabulary(Vocabulary):
    """It holds every word that it can spell. Its `words` and `tokens` are the `listed` pieces."""

    def __init__(self, pieces: Pieces, listed: Iterable[str], markers: Iterable[str]) -> None:
        super().__init__(listed, markers)

        @lru_cache(maxsize=200_000)
        def spelling(word: str) -> tuple[int, ...]:
            ids = tuple(chain.from_iterable(map(self._ids, _split(pieces, word))))
            return () if UNK in ids or len(ids) > _MAX_PIECES else ids

        self._spelling = spelling
        self._marker_ids = {m: (self._annotated_ids[m],) for m in self.markers}
        self._first_piece = len(self.tokens) - len(self.words)

    def _ids(self, piece: str) -> Iterator[int]:
        """A piece that is not listed is spelled in the longest ones that are."""
        known = self._word_ids
        while piece:
            end = next((n for n in range(len(piece), 1, -1) if piece[:n] in known), 1)
            yield known.get(piece[:end], UNK)
            piece = piece[end:]

    def __contains__(self, word: object) -> bool:
        return isinstance(word, str) and bool(self._spelling(word))

    def knows(self, words: Iterable[str]) -> bool:
        return all(map(self._spelling, words))

    def unknown(self, words: Iterable[str]) -> list[int]:
        return [i for i, word in enumerate(words) if not self._spelling(word)]

    @cached_property
    def whole(self) -> Vocabulary:
        """The words that are one piece."""
        return Vocabulary(piece[1:] for piece in self.words if piece[0] == SPACE and piece[1:])

    def encode(self, tokens: Iterable[str], *, annotated: bool = False) -> list[int]:
        markers = self._marker_ids if annotated else {}
        return [i for token in tokens for i in markers.get(token) or self._spelling(token) or [UNK]]

    def sizes(self, tokens: Iterable[str]) -> list[int]:
        return [len(self._spelling(token)) or 1 for token in tokens]

    def starts(self, ids: Sequence[int]) -> list[int]:
        first, tokens = self._first_piece, self.tokens
        return [
            at
            for at, i in enumerate(ids)
            if not at or i < first or ids[at - 1] < first or tokens[i][0] == SPACE
        ]

    def decode(self, ids: Iterable[int]) -> list[str]:
        """Pieces that make no word are an unknown one."""
        ids = list(ids)
        spans = pairwise([*self.starts(ids), len(ids)])
        words = ("".join(self.tokens[i] for i in ids[a:b]).lstrip(SPACE) for a, b in spans)
        return [word if bare(word) and JOIN not in bare(word) else UNKNOWN for word in words]

    def written_beside(self, source: Iterable[str]) -> Container[str]:
        """The words that a model should spell in a translation of `source`.

        A number, or a name that the source has too, is not among them unless it is one piece. A
        marker copies it, and cannot misspell it.
        """
        return _Written(self, set(source))


class _Written:
    def __init__(self, vocabulary: OpenVocabulary, source: Container[str]) -> None:
        self._vocabulary, self._source = vocabulary, source

    def __contains__(self, word: object) -> bool:
        copied = word in self._source or any(map(str.isdigit, str(word)))
        return word in (self._vocabulary.whole if copied else self._vocabulary)


class Spelling(NamedTuple):
    pieces: Pieces
    written: Sequence[str]  # those that the target side uses, commonest first

    @classmethod
    def of(cls, pieces: Pieces, target_words: Iterable[str]) -> Self:
        """The words come commonest first, so Zipf's law tells how often each piece is used.

        With every character too, any other word can be written.
        """
        uses = dict.fromkeys(pieces, 0.0)
        for rank, word in enumerate(target_words, 1):
            for piece in filter(uses.__contains__, _split(pieces, word)):
                uses[piece] += 1 / rank
        written = (piece for piece, use in uses.items() if use or len(piece) == 1)
        return cls(pieces, sorted(written, key=lambda piece: -uses[piece]))

    def tables(self, markers: Sequence[str] = ()) -> tuple[OpenVocabulary, OpenVocabulary]:
        """The source's ids begin with the target's, whose softmax so leaves out the rest."""
        read = dict.fromkeys(chain(self.written, self.pieces))
        source, target = (OpenVocabulary(self.pieces, own, markers) for own in (read, self.written))
        return source, target

    @classmethod
    def load(cls, folder: Path) -> Self | None:
        if not (saved := pieces_in(folder)):
            return None
        return cls(Pieces.read(saved), Vocabulary.read(folder / _WRITTEN_FILE).words)

    def save(self, folder: Path) -> None:
        (folder / PIECES_FILE).write_bytes(self.pieces.model)
        Vocabulary(self.written).write(folder / _WRITTEN_FILE)

    @staticmethod
    def files(folder: Path) -> list[Path]:
        return [folder / PIECES_FILE, folder / _WRITTEN_FILE] if pieces_in(folder) else []


def pieces_in(folder: Path) -> Path | None:
    return next(folder.glob(PIECES_FILE), None)


def learn_spelling(counts: Mapping[str, int], size: int) -> Pieces:
    """Byte-pair pieces, as near to `size` as the words allow."""
    words = {word: count for word, count in counts.items() if _is_spelled(word)}
    if not words:
        raise UserError("The text has no words to learn pieces from.")
    table = (f"{word}\t{count}" for word, count in sorted(words.items()))
    # The tokenizer has made all the cuts that are wanted, and a join mark goes with its token.
    options = {"sentence_iterator": table, "input_format": "tsv", "split_by_unicode_script": False}
    return train_pieces(size, set(" ").union(*words), options)


def _split(pieces: Pieces, word: str) -> list[str]:
    return pieces.split(word) if _is_spelled(word) else []


def _is_spelled(word: str) -> bool:
    return not (_UNSPELLED.search(word) or is_reserved(word))
