"""Settings for scoring translations and for the report."""

from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from nmt.settings.base import Section


class EvaluateSettings(Section):
    metric: Literal["bleu", "error_rate"] = "bleu"
    """`bleu` gives BLEU and chrF; `error_rate` gives word and symbol error rate, a word a line."""
    lowercase: bool = False
    """Ignore case when scoring."""
    tokenized: bool = False
    """Compute BLEU on Moses tokens, as older papers do, instead of on sacreBLEU's tokens."""
    length_step: int = Field(10, ge=1)
    """Width, in source tokens, of the groups in the breakdown by length."""
    resamples: int = Field(1000, ge=100, le=100_000)
    """Bootstrap samples behind each interval and significance test."""

    @model_validator(mode="after")
    def _only_bleu_is_tokenized(self) -> Self:
        if self.tokenized and self.metric != "bleu":
            raise ValueError("evaluate.tokenized applies only to evaluate.metric = bleu.")
        return self


class ReportSettings(Section):
    formats: tuple[Literal["png", "pdf", "svg"], ...] = ("png", "pdf")
    """File formats of the figures, from `png`, `pdf` and `svg`."""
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
