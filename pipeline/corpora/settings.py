"""Settings that say where a corpus is and how to read it."""

from typing import Any

from pydantic import Field, PositiveFloat, PositiveInt, field_validator

from nmt.formats.reading import Columns
from nmt.settings.base import Section


class DataSettings(Section):
    corpus: str | tuple[str, ...] | None = None
    """A known corpus name, `hf:ID[:CONFIG]`, `sacrebleu:SET`, a URL, or a local file or folder; or
    a list of them, of which the first gives dev and test."""
    train: tuple[str, str] | None = None
    """Source and target files to train on, in place of the corpus's own."""
    dev: tuple[str, str] | None = None
    """Source and target files to validate on."""
    test: tuple[str, str] | None = None
    """Source and target files to report on."""
    dev_from: str | None = None
    """Another corpus, or the name of another split of this one, to validate on."""
    test_from: str | None = None
    """Another corpus, or the name of another split of this one, to report on."""
    monolingual: tuple[str, ...] = ()
    """Files or URLs of text in the target language, to back-translate and train on too."""
    columns: Columns | None = None
    """Source and target columns of a table, by name or number from 1; `[[1, 3], 2]` joins two."""
    max_pairs: PositiveInt | None = None
    """Keep only this many training pairs, from the start of each corpus."""
    encoding: str = "utf-8"
    """Encoding of files that have no byte-order mark."""

    @property
    def corpora(self) -> tuple[str, ...]:
        return (self.corpus,) if isinstance(self.corpus, str) else self.corpus or ()

    @field_validator("corpus", mode="before")
    @classmethod
    def _one_or_several(cls, value: Any) -> Any:
        """A list of one is the same setting as its item, so that neither makes the other stale."""
        specs = _as_list(value)
        if value is not None and not all(isinstance(spec, str) for spec in specs):
            raise ValueError(f"Setting data.corpus = {value!r}: give a string, or a list of them.")
        # Two addresses may differ only in what a recipe file masks.
        if twice := [spec for spec in specs if specs.count(spec) > 1 and "***" not in spec]:
            raise ValueError(f"The corpus {twice[0]} is given twice. Name it once.")
        return specs if len(specs) > 1 else next(iter(specs), None) or None

    @field_validator("monolingual", mode="before")
    @classmethod
    def _list_files(cls, value: Any) -> Any:
        return _as_list(value)

    @field_validator("columns", mode="before")
    @classmethod
    def _list_each_side(cls, value: Any) -> Any:
        if value is None:
            return None
        sides = [_as_list(side) for side in _as_list(value)]
        named = (type(c) is str or (type(c) is int and c > 0) for side in sides for c in side)
        if len(sides) != 2 or not all(sides) or not all(named):
            raise ValueError(
                f"Setting data.columns = {value!r}: give the source and the target by name or by "
                'number from 1, such as [2, 3], ["english", "french"] or [[1, 3], 2].'
            )
        return sides


class MixSettings(Section):
    weights: tuple[PositiveFloat, ...] = ()
    """How often a pair of each corpus, then of each monolingual file, is read in proportion; 1 for
    those left out. If none is given, the first corpus gets up to 4, to match the rest together."""
    ending: float = Field(0.3, ge=0, lt=1)
    """Share of the updates, at the end of training, that read only the first corpus."""


class BacktranslateSettings(Section):
    model: str | None = None
    """A model folder that translates the target language into the source; unset, one is trained."""
    beam: int = Field(2, ge=1, le=64)
    """Hypotheses kept while back-translating."""


def _as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]
