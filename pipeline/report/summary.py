"""A report's main numbers without any of its text: small enough, and safe, to publish."""

from pathlib import Path

from pipeline.report import saved
from pipeline.report.saved import read_metrics, write_metrics

_SCORES = ("systems", "signatures", "sentences", "langs", "source", "references", "test_set")
_CONTEXT = ("settings", "notes", "training", "baselines", "overlap")
_GROUP = ("label", "sentences", "too_small", "systems")


def summarize(folder: Path, out: Path) -> None:
    """Keep the scores, overall and by group, the tests against the first system, the costs and
    gradients of models, and the versions."""
    if metrics := read_metrics(folder / saved.METRICS):
        first = next(iter(metrics["systems"]))
        kept = {key: metrics[key] for key in (*_SCORES, *_CONTEXT) if key in metrics}
        kept["comparisons"] = [test for test in metrics["comparisons"] if test["first"] == first]
        kept["breakdowns"] = {
            kind: [{key: group[key] for key in _GROUP} for group in groups]
            for kind, groups in metrics["breakdowns"].items()
        }
        write_metrics(out / saved.METRICS, kept | {"examples": {}})
    inspection = read_metrics(folder / saved.INSPECTION)
    models = {
        name: {"gradients": model["gradients"]}
        for name, model in inspection.get("models", {}).items()
        if model.get("gradients")
    }
    if models or "costs" in inspection:
        write_metrics(out / saved.INSPECTION, {**inspection, "models": models})
    if provenance := read_metrics(folder / saved.PROVENANCE):  # whose settings hold paths
        write_metrics(out / saved.PROVENANCE, {**provenance, "settings": {}})
