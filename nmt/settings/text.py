"""Settings for tokenizing, cleaning and vocabularies."""

from typing import Literal

from pydantic import Field, PositiveInt

from nmt.settings.base import Section

TokenizerKind = Literal["moses", "sentencepiece", "char", "none"]


class TokenizeSettings(Section):
    kind: TokenizerKind = "moses"
    """Reversible Moses words, SentencePiece pieces, characters, or text already tokenized."""
    target_kind: TokenizerKind | None = None
    """Another kind for the target side."""
    lowercase: bool = False
    """Lower-case both sides."""

    @property
    def kinds(self) -> tuple[TokenizerKind, TokenizerKind]:
        return self.kind, self.target_kind or self.kind

    @property
    def whole_words(self) -> tuple[bool, bool]:
        """For each side. Pieces and characters spell out rare words, so none is unknown."""
        source, target = (kind in ("moses", "none") for kind in self.kinds)
        return source, target


class FilterSettings(Section):
    enabled: bool | None = None
    """Repair the training text and drop bad pairs; unset, yes, unless the run began without."""
    max_dropped: float = Field(0.5, ge=0, le=1)
    """Stop if more than this share of a corpus would be dropped."""


class CleanSettings(Section):
    max_length: PositiveInt | None = None
    """Most tokens on either side; unset, 3 times that side's median, from 80 to 1,000."""
    max_ratio: float = Field(3.0, ge=1)
    """Drop pairs whose ratio of lengths is further than this factor from the corpus's median."""
    deduplicate: bool = True
    """Keep only the first of identical pairs."""


class VocabSettings(Section):
    size: PositiveInt = 30_000
    """Most words, or SentencePiece pieces, on each side."""
    target_size: PositiveInt | None = None
    """Another size for the target side."""
    pieces: PositiveInt | None = None
    """Spell rare words in this many pieces, which both sides share; unset, they stay unknown."""
    min_count: PositiveInt = 2
    """Rarer words stay unknown, so that a small corpus also teaches the model unknown words."""
