"""Settings for alignment, the dictionary and rare words."""

from typing import Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from nmt.settings.base import Section

SchemeName = Literal["posunk", "posall", "copyable", "noalign", "none"]
Symmetrization = Literal["grow-diag-final-and", "intersection", "union"]


class AlignSettings(Section):
    symmetrize: Symmetrization = "grow-diag-final-and"
    """How the links of the two directions are combined."""
    samplers: int = Field(1, ge=1, le=64)
    """Independent samplers in each direction; more are slower and a little more accurate."""
    effort: PositiveFloat = 1.0
    """Sampling iterations, as a multiple of the number that suits the corpus size."""
    stem_length: NonNegativeInt = 5
    """Align words by their first letters only, which pools inflected forms; 0 for whole words."""
    shard_size: PositiveInt = 500_000
    """Pairs aligned at a time, which bounds memory; later shards start from the first's priors."""


class DictionarySettings(Section):
    min_count: PositiveInt | None = None
    """Fewest links that make an entry; by default it grows with the corpus."""
    max_entries: PositiveInt = 20
    """Most translations kept for a source word."""


class RareSettings(Section):
    scheme: SchemeName = "posunk"
    """How unknown target words are written for training, and found again afterwards."""


class RestoreSettings(Section):
    locate: Literal["both", "offset", "attention"] = "both"
    """What finds a marker's source word: the marker itself, attention, or all that there is."""
    recover: bool = True
    """Put back unknown names and numbers for which the model wrote no marker."""
