"""Turn saved numbers into a page, figures and tables. No model or corpus is needed."""

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pipeline.recipe import Recipe, by_key
from pipeline.report import saved
from pipeline.stages.stage import Pair, stage


@stage(settings=lambda recipe: by_key(recipe.shareable()))
def build(
    recipe: Recipe,
    scores: Path | None,
    inspection: Path | None,
    counts: Path | None,
    filtered: Sequence[Pair] | None,
    provenance: Mapping[str, Any] | None,
    out: Path,
) -> None:
    """Copy what `evaluate` and `inspect` saved in their folders, and draw it.

    `provenance` holds the settings that made the numbers; it is saved and shown with the versions.
    """
    from pipeline.report.data import gather
    from pipeline.report.page import draw_report  # a run that is fresh never loads matplotlib

    for folder in filter(None, (scores, inspection)):
        for path in map(folder.joinpath, saved.DATA_FILES):
            if path.is_file() and folder != out:
                shutil.copyfile(path, out / path.name)
    if counts:
        saved.write_metrics(out / saved.DATA, gather(counts, filtered or ()))
    if provenance is not None or not (out / saved.PROVENANCE).exists():
        saved.write_provenance(out, provenance or {})
    draw_report(out, recipe.report)
