"""`nmt plot`: one report drawn again, its summary, or one report of several."""

from collections.abc import Sequence
from pathlib import Path

from nmt.errors import UserError
from pipeline.recipe import Recipe
from pipeline.report.saved import find_report, report_folder
from pipeline.report.summary import summarize
from pipeline.stages.stage import Run
from pipeline.workspace.outputs import Manifest, output_folder


def plot(runs: Sequence[Path], recipe: Recipe, out: Path | None, summary: bool) -> Path:
    """Return the report's folder, which without `out` is the first run's own."""
    first, *others = homes = list(map(find_report, runs))
    home = out or first
    in_place = any(home.resolve() == folder.resolve() for folder in homes)
    if in_place and (summary or others):
        raise UserError("An overlay or a summary needs a folder of its own. Name one with --out.")
    if summary and others:
        raise UserError("A summary is of one report. Overlay them first, then summarize that.")
    before = Manifest.read(home)
    intact = in_place and before.intact(home).keys() == before.files.keys()
    with output_folder(home) if in_place else report_folder(home, ()) as folder:
        if summary:
            summarize(first, folder)
        elif others:
            from pipeline.report.overlay import overlay  # which loads sacreBLEU

            overlay(runs, folder)
        scores = folder if summary or others else first
        Run(recipe=recipe, scores=scores).build("report", out=folder)
    if intact:  # the numbers are the same, so a run's report stage is still fresh
        Manifest(files=Manifest.read(home).files, origin=before.origin).write(home)
    return home
