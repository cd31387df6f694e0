"""Turn saved numbers into a page, figures and tables. No model or corpus is needed.

nmt plot runs/small                      # redraw in place
nmt plot runs/small runs/large --out both
"""

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from nmt.errors import UserError
from nmt.settings.evaluation import ReportSettings
from pipeline.report import saved, score_tables
from pipeline.report.summary import summarize
from pipeline.report.table import terminal_lines


def report(
    numbers: Sequence[Path],
    settings: ReportSettings,
    out: Path,
    provenance: Mapping[str, Any] | None = None,
) -> None:
    """Copy what `evaluate` and `inspect_model` saved in the folders `numbers`, and draw it.

    `provenance` holds the settings that made the numbers; it is saved and shown with the versions.
    """
    from pipeline.report.page import draw_report  # so that `summary_table` needs no matplotlib

    for path in (folder / name for folder in numbers for name in saved.NUMBERS):
        if path.is_file() and path.parent != out:
            shutil.copyfile(path, out / path.name)
    if provenance is not None or not (out / saved.PROVENANCE).exists():
        saved.write_provenance(out, provenance or {})
    draw_report(out, settings.formats)


def plot(runs: Sequence[Path], settings: ReportSettings, out: Path, summary: bool = False) -> None:
    """Draw one run's or evaluation's report again, or its `summary`, or one report of several."""
    if summary:
        if len(runs) > 1:
            raise UserError("A summary is of one report. Overlay them first, then summarize that.")
        summarize(saved.find_numbers(runs[0]), out)
        report([out], settings, out)
    elif len(runs) == 1:
        report([saved.find_numbers(runs[0])], settings, out)
    else:
        from pipeline.report.overlay import overlay

        overlay(runs, out)
        report([out], settings, out)


def summary_table(folder: Path) -> list[str]:
    """The headline table of the numbers saved in `folder`, as lines for a terminal."""
    metrics = saved.read_numbers(folder / saved.METRICS)
    if costs := saved.read_numbers(folder / saved.INSPECTION).get("costs"):
        return terminal_lines(score_tables.costs(metrics, costs))
    return terminal_lines(score_tables.headline(metrics)) if metrics else []
