"""Settings for alignment, the dictionary and rare words."""

from typing import Literal

from nmt.settings.base import Section

SchemeName = Literal["posunk", "posall", "copyable", "noalign", "none"]


class AlignSettings(Section):
    pass


class DictionarySettings(Section):
    pass


class RareSettings(Section):
    scheme: SchemeName = "posunk"
    """How unknown target words are written for training, and found again afterwards."""
