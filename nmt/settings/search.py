"""Settings for finding translations."""

from typing import Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from nmt.errors import UserError
from nmt.settings.base import Section
from nmt.settings.rare import RestoreSettings


class SearchSettings(Section):
    beam: int = Field(5, ge=1, le=1000)
    """Hypotheses kept at each step, at most 1,000; 1 is greedy search."""
    n_best: PositiveInt = 1
    """Translations given for each line, at most the beam."""
    batch_size: PositiveInt = 64
    """Sentences searched together."""
    length_penalty: float = Field(1.0, ge=0, le=5)
    """Hypotheses rank by log-probability over length to this power; 0 turns it off."""
    coverage_penalty: NonNegativeFloat = 0.0
    """Weight of a penalty for source words that got less than a full unit of attention."""
    max_length_ratio: PositiveFloat = Field(2.0, le=100)
    """A translation ends by this many times its expected length, plus ten tokens."""
    split_sentences: bool = True
    """Translate a paragraph a sentence at a time, and an over-long sentence in parts."""
    protect: bool = True
    """Carry numbers, placeholders, markup, layout and case over, and stop loops."""
    block_repeats: PositiveInt | None = None
    """In every sentence, let no word or phrase double, and no run of this many tokens recur."""
    shortlist: PositiveInt | None = None
    """Choose only from this many frequent words and the source words' dictionary translations."""
    shortlist_translations: PositiveInt = 20
    """Dictionary translations that each source word adds to the shortlist."""
    fast: bool = False
    """Trade exactness for speed: lower precision, an earlier stop and, on a CPU, a shortlist."""
    capture: bool = True
    """On a GPU, record the search step as a CUDA graph and replay it."""

    @model_validator(mode="after")
    def _fit_the_beam(self) -> Self:
        if self.n_best > self.beam:
            raise ValueError(
                f"A beam of {self.beam} cannot give {self.n_best} translations. "
                f"Use --beam {self.n_best} (search.beam), or a smaller --n-best."
            )
        return self


def check_needs(
    search: SearchSettings, restore: RestoreSettings, *, attention: bool, dictionary: bool
) -> None:
    """Refuse settings that need what a model lacks."""
    if search.shortlist and not dictionary:
        raise UserError("search.shortlist needs a dictionary, which only aligned words give.")
    if not attention and (search.coverage_penalty or restore.locate == "attention"):
        raise UserError(
            "search.coverage_penalty and restore.locate=attention need a model with attention."
        )
