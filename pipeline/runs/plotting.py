"""`nmt plot`: one report drawn again, its summary, one of several, or a training's progress."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from nmt.errors import UserError
from nmt.model.config import LOG_FILE
from pipeline.recipe import Recipe
from pipeline.report.saved import INSPECTION, METRICS, find_report, report_folder, write_metrics
from pipeline.report.summary import summarize
from pipeline.stages.stage import Run
from pipeline.workspace.outputs import Manifest, is_locked, output_folder


def plot(runs: Sequence[Path], recipe: Recipe, out: Path | None, summary: bool) -> Path:
    """Return the report's folder, which without `out` is the first run's own."""
    if len(runs) == 1 and not summary and (logs := _training_so_far(runs[0])):
        return _plot_progress(logs, recipe, out or runs[0] / "progress")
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


def _training_so_far(run: Path) -> dict[str, Path]:
    """Each model's latest checkpoint folder, unless the run has ended in a report."""
    if (run / "report" / METRICS).is_file() and not is_locked(run):
        return {}
    logs = (
        log
        for home in (run, *run.glob("variants/*"))
        for log in home.glob(f"checkpoints/*/{LOG_FILE}")
    )
    by_age = sorted(logs, key=lambda log: log.stat().st_mtime)
    return {log.parents[2].resolve().name: log.parent for log in by_age}


def _plot_progress(folders: Mapping[str, Path], recipe: Recipe, out: Path) -> Path:
    from pipeline.stages.inspect import training_log  # slow to import

    models = {name: {"training": training_log(folder)} for name, folder in folders.items()}
    if not any(model["training"] for model in models.values()):
        raise UserError("Training has only just begun. There is nothing to draw yet.")
    with report_folder(out, ()) as folder:
        write_metrics(folder / INSPECTION, {"models": models})
        Run(recipe=recipe, inspection=folder).build("report", out=folder)
    return out
