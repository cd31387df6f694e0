"""Settings for scoring translations and for the report."""

from nmt.settings.base import Section


class EvaluateSettings(Section):
    lowercase: bool = False
    """Ignore case when scoring."""


class ReportSettings(Section):
    pass
