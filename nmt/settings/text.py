"""Settings for tokenizing, cleaning and vocabularies."""

from typing import Literal

from pydantic import PositiveInt

from nmt.settings.base import Section

TokenizerKind = Literal["moses", "sentencepiece", "char", "none"]


class TokenizeSettings(Section):
    kind: TokenizerKind = "moses"
    """Reversible Moses words, SentencePiece pieces, characters, or text already tokenized."""
    target_kind: TokenizerKind | None = None
    """Another kind for the target side."""
    lowercase: bool = False
    """Lower-case both sides."""


class CleanSettings(Section):
    max_length: PositiveInt = 80
    """Drop training pairs with more tokens than this on either side."""


class VocabSettings(Section):
    size: PositiveInt = 30_000
    """Most words, or SentencePiece pieces, on each side."""
    target_size: PositiveInt | None = None
    """Another size for the target side."""
    min_count: PositiveInt = 2
    """Rarer words stay unknown, so that a small corpus also teaches the model unknown words."""
