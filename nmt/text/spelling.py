"""An open vocabulary: common words stay whole, and the others are spelled in pieces.

    Die Kinderbücher ￭.   >   ▁Die ▁Kinder bücher ▁￭.

Pieces lie under the words. Links, markers, spans and glossaries all count in words, and only the
ids are those of pieces. One set of pieces serves both languages.
"""

import re
from collections.abc import Container, Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import pairwise
from pathlib import Path

from nmt.errors import UserError
from nmt.text.marks import JOIN, SPACE, bare
from nmt.text.pieces import Pieces, train_pieces
from nmt.text.vocabulary import UNK, UNKNOWN, Vocabulary, is_reserved

PIECES_FILE = "pieces.spm"
_MAX_PIECES = 12  # in a word; a longer one is no word, and is better copied
_UNSPELLED = re.compile(f"[⟦{SPACE}]|.{{60}}")  # spans, numbers with spaces, and very long tokens


class OpenVocabulary(Vocabulary):
    """It holds every word that it can spell. Its `words` and `tokens` are the pieces."""

    def __init__(self, pieces: Pieces, markers: Iterable[str] = ()) -> None:
        # Characters first, and then by frequency, so that any shortlist can spell any word.
        super().__init__(sorted(pieces, key=lambda piece: len(piece) > 1), markers)
        known = self._word_ids

        @lru_cache(maxsize=200_000)
        def spelling(word: str) -> tuple[int, ...]:
            if _UNSPELLED.search(word) or is_reserved(word):
                return ()
            ids = tuple(known.get(piece, UNK) for piece in pieces.split(word))
            return () if UNK in ids or len(ids) > _MAX_PIECES else ids

        self._spelling = spelling
        self._marker_ids = {m: (self._annotated_ids[m],) for m in self.markers}
        first_piece = len(self.tokens) - len(self.words)
        self._alone = [i < first_piece for i in range(len(self.tokens))]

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
        alone, tokens = self._alone, self.tokens
        return [
            at
            for at, i in enumerate(ids)
            if not at or alone[i] or alone[ids[at - 1]] or tokens[i][0] == SPACE
        ]

    def decode(self, ids: Iterable[int]) -> list[str]:
        """Pieces that make no word are an unknown one."""
        ids = list(ids)
        spans = pairwise([*self.starts(ids), len(ids)])
        words = ("".join(self.tokens[i] for i in ids[a:b]).lstrip(SPACE) for a, b in spans)
        return [word if bare(word) and JOIN not in bare(word) else UNKNOWN for word in words]

    def written_beside(self, source: Iterable[str]) -> Container[str]:
        """The words that a model should spell in a translation of `source`.

        A name or number that the source has too is not among them, unless it is one piece. A
        marker copies it, and cannot misspell it.
        """
        return _Written(self, set(source))


class _Written:
    def __init__(self, vocabulary: OpenVocabulary, source: Container[str]) -> None:
        self._vocabulary, self._source = vocabulary, source

    def __contains__(self, word: object) -> bool:
        copied = word in self._source or any(map(str.isdigit, str(word)))
        return word in (self._vocabulary.whole if copied else self._vocabulary)


def pieces_in(folder: Path) -> Path | None:
    return next(folder.glob(PIECES_FILE), None)


def learn_spelling(counts: Mapping[str, int], size: int) -> Pieces:
    """Byte-pair pieces, as near to `size` as the words allow."""
    words = {w: n for w, n in counts.items() if not (_UNSPELLED.search(w) or is_reserved(w))}
    if not words:
        raise UserError("The text has no words to learn pieces from.")
    table = (f"{word}\t{count}" for word, count in sorted(words.items()))
    # The tokenizer has made all the cuts that are wanted, and a join mark goes with its token.
    options = {"sentence_iterator": table, "input_format": "tsv", "split_by_unicode_script": False}
    return train_pieces(size, set(" ").union(*words), options)
