"""Units smaller than words: characters, and SentencePiece's byte-pair pieces."""

import heapq
import io
import logging
import zlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Self

from nmt.errors import UserError
from nmt.text.marks import ESCAPES, JOIN, SPACE

_MAX_TRAINING_LINES = 500_000
_MAX_TRAINING_LINE_LENGTH = 4_000  # characters
# SentencePiece reads a literal space mark as a space. No normalized line holds this stand-in.
_STAND_IN = "\N{EM QUAD}"
_CHARACTER_TOKENS = ESCAPES | {" ": SPACE}
_UNKNOWN_TOKENS = {JOIN: ESCAPES[JOIN], _STAND_IN: ESCAPES[SPACE]}

log = logging.getLogger(__name__)


def split_characters(line: str) -> list[str]:
    return [_CHARACTER_TOKENS.get(character, character) for character in line]


class Pieces:
    """A SentencePiece model. A character that it never saw is a token, and can be copied."""

    def __init__(self, model: bytes) -> None:
        from sentencepiece import SentencePieceProcessor

        self.model = model
        self._processor = processor = SentencePieceProcessor()
        processor.load_from_serialized_proto(model)
        ids = (i for i in range(len(processor)) if not processor.is_unknown(i))
        self._ordered = list(map(processor.id_to_piece, ids))
        self._known = set(self._ordered)

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return cls(path.read_bytes())
        except RuntimeError:
            raise UserError(f"{path} is damaged, or not a SentencePiece model.") from None

    def __iter__(self) -> Iterator[str]:
        return iter(self._ordered)

    def __len__(self) -> int:
        return len(self._known)

    def split(self, line: str) -> list[str]:
        pieces = self._processor.encode(line.replace(SPACE, _STAND_IN), out_type=str)
        if self._known.issuperset(pieces):
            return pieces
        return [
            _UNKNOWN_TOKENS.get(token, token)
            for piece in pieces
            for token in ([piece] if piece in self._known else piece)
        ]


def learn_pieces(lines: Iterable[str], size: int, name: str) -> Pieces:
    """Learn `size` pieces, or as near as normalized `lines` allow. `name` is for messages."""
    usable = (
        line.replace(JOIN, " ").replace(SPACE, " ").strip()
        for line in lines
        if len(line) <= _MAX_TRAINING_LINE_LENGTH
    )
    # A sample by checksum is fair, repeatable and takes one pass.
    sample = heapq.nsmallest(
        _MAX_TRAINING_LINES, filter(None, usable), key=lambda line: zlib.crc32(line.encode())
    )
    if not sample:
        raise UserError(f"{name} has no sentences to learn pieces from.")
    pieces = train_pieces(size, set(" ").union(*sample), {"sentence_iterator": iter(sample)})
    if len(pieces) != size:
        reason = "has too little text for" if len(pieces) < size else "has more characters than"
        log.warning(f"{name} {reason} {size:,} pieces; learned {len(pieces):,}.")
    return pieces


def train_pieces(size: int, alphabet: set[str], options: Mapping[str, Any]) -> Pieces:
    """`options` are SentencePiece's, and name the text."""
    from sentencepiece import SentencePieceTrainer

    model = io.BytesIO()
    SentencePieceTrainer.train(
        model_writer=model,
        model_type="bpe",
        vocab_size=max(size, len(alphabet)) + 1,  # and <unk>
        hard_vocab_limit=False,
        character_coverage=1.0,
        normalization_rule_name="identity",
        max_sentence_length=4 * _MAX_TRAINING_LINE_LENGTH,  # bytes
        bos_id=-1,
        eos_id=-1,
        minloglevel=2,
        **options,
    )
    return Pieces(model.getvalue())
