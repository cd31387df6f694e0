"""Settings for scoring translations and for the report."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from nmt.settings.base import Section

# A list may also be written `svg`, or `png,svg`.
_Listed = BeforeValidator(lambda x: x.replace(",", " ").split() if isinstance(x, str) else x)


class EvaluateSettings(Section):
    metric: Literal["bleu", "error_rate"] = "bleu"
    """`bleu` gives BLEU and chrF; `error_rate` gives word and symbol error rate, a word a line."""
    also: Annotated[tuple[Literal["ter", "chrf++"], ...], _Listed] = ()
    """Further measures, from `ter` and `chrf++`."""
    lowercase: bool = False
    """Ignore case when scoring."""
    tokenized: bool = False
    """Compute BLEU on Moses tokens, as older papers do, instead of on sacreBLEU's tokens."""
    length_step: int = Field(10, ge=1)
    """Width, in source tokens, of the groups in the breakdown by length."""
    resamples: int = Field(1000, ge=100, le=100_000)
    """Bootstrap samples behind each interval and significance test."""

    @model_validator(mode="after")
    def _go_with_bleu(self) -> Self:
        for key in ("tokenized", "also"):
            if getattr(self, key) and self.metric != "bleu":
                raise ValueError(f"evaluate.{key} applies only to evaluate.metric = bleu.")
        return self


class ReportSettings(Section):
    formats: Annotated[tuple[Literal["png", "pdf", "svg"], ...], _Listed] = ("png", "pdf")
    """File formats of the figures, from `png`, `pdf` and `svg`."""
    width: float = Field(6.3, ge=2.8, le=12)
    """Width of the figures in inches: 6.3 for a paper's page, and about 3.1 for its column."""
    phrases: tuple[str, ...] = ()
    """Source phrases whose sentence vectors a run plots; give 3 to 60."""

    @field_validator("phrases")
    @classmethod
    def _fit_one_plot(cls, given: tuple[str, ...]) -> tuple[str, ...]:
        phrases = tuple(filter(None, dict.fromkeys(map(str.strip, given))))
        if given and not 3 <= len(phrases) <= 60:
            raise ValueError(
                f"The plot of sentence vectors takes 3 to 60 different phrases, not {len(phrases)}."
            )
        return phrases
