"""Several runs' saved numbers as one evaluation, with tests between all their systems."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from nmt.errors import UserError
from nmt.evaluation.bootstrap import score_group, score_systems
from nmt.evaluation.groups import Group
from nmt.evaluation.statistics import Statistics
from pipeline.report import saved
from pipeline.report.saved import Metrics, find_report, read_metrics, write_metrics

_CURVES = ("source", "training", "gradients", "coverage")  # what models can share a figure of


def overlay(runs: Sequence[Path], out: Path) -> None:
    """Write the numbers of all `runs` into `out`, each system named `RUN/SYSTEM`."""
    names = [run.resolve().name for run in runs]
    if len(set(names)) < len(names):
        names = [run.as_posix() for run in runs]
    folders = dict(zip(names, map(find_report, runs), strict=True))
    metrics = {name: read_metrics(folder / saved.METRICS) for name, folder in folders.items()}
    if any(metrics.values()):
        _check_comparable(metrics)
        parts = list(map(_read_statistics, folders.values()))
        statistics = {
            key: np.concatenate([part[key] for part in parts], 1)
            for key in parts[0]
            if all(key in part for part in parts)
        }
        write_metrics(out / saved.METRICS, _merge(metrics, statistics))
        np.savez_compressed(out / saved.STATISTICS, **statistics)  # type: ignore[arg-type]
    models = {
        run if name == "model" else f"{run}/{name}": {k: model[k] for k in _CURVES if k in model}
        for run, folder in folders.items()
        for name, model in read_metrics(folder / saved.INSPECTION).get("models", {}).items()
    }
    if models:
        write_metrics(out / saved.INSPECTION, {"models": models})
    made = {name: read_metrics(folder / saved.PROVENANCE) for name, folder in folders.items()}
    saved.write_provenance(out, {name: each.get("settings") for name, each in made.items()})


def _read_statistics(folder: Path) -> Statistics:
    if not (folder / saved.STATISTICS).is_file():
        raise UserError(
            f"{folder} has no {saved.STATISTICS}. Overlay whole reports, not summaries."
        )
    with np.load(folder / saved.STATISTICS) as arrays:
        return dict(arrays)


def _check_comparable(runs: Mapping[str, Metrics]) -> None:
    (first, expected), *others = runs.items()
    for name, metrics in others:
        if metrics.get("test_set") != expected.get("test_set"):
            raise UserError(
                f"{first} and {name} were not scored on the same test set, so they cannot be "
                "overlaid. Evaluate both on one source and reference."
            )
        ours, theirs = (
            _signature(each).removesuffix(saved.COMPOSED) for each in (expected, metrics)
        )
        if ours != theirs:
            raise UserError(
                f"{first} was scored as {ours} and {name} as {theirs}. "
                "Evaluate both with the same settings."
            )


def _signature(metrics: Metrics) -> str:
    return next(iter(metrics["signatures"].values()))


def _merge(runs: Mapping[str, Metrics], statistics: Statistics) -> Metrics:
    """Every system is scored anew on the first run's groups, so that curves share their lines."""
    first_name, first = next(iter(runs.items()))
    systems = _join(runs)["systems"]
    names, resamples = list(systems), first["settings"]["resamples"]

    def rescore(group: Metrics) -> Metrics:
        lines = Group(group["label"], [line - 1 for line in group["lines"]])
        return score_group(statistics, names, lines, resamples)

    signatures = max(runs.values(), key=_signature)["signatures"]  # with any run's mark
    notes = [f"{run}: {note}" for run, metrics in runs.items() for note in metrics["notes"]]
    return {
        **first,
        "systems": systems,
        "signatures": {key: signatures[key] for key in statistics},
        "comparisons": score_systems(statistics, names, resamples)["comparisons"],
        "breakdowns": {kind: list(map(rescore, gs)) for kind, gs in first["breakdowns"].items()},
        "word_accuracy": _join_bands({run: m.get("word_accuracy", []) for run, m in runs.items()}),
        "survival": _join_kinds({run: m.get("survival", {}) for run, m in runs.items()}),
        **{key: {} for key in ("examples", "better_lines", "better_ngrams")},
        "notes": [*notes, f"Lines are grouped as in {first_name}."],
    }


def _join(parts: Mapping[str, Metrics]) -> dict[str, Any]:
    """The first run's record, holding every run's systems."""
    systems = {f"{run}/{n}": s for run, part in parts.items() for n, s in part["systems"].items()}
    return {**next(iter(parts.values())), "systems": systems}


def _join_bands(runs: Mapping[str, Sequence[Metrics]]) -> list[Metrics]:
    """Nothing if the runs' training texts put the words in different bands."""
    if len({tuple((b["label"], b["words"]) for b in bands) for bands in runs.values()}) > 1:
        return []
    return [_join(dict(zip(runs, band, strict=True))) for band in zip(*runs.values(), strict=True)]


def _join_kinds(runs: Mapping[str, Metrics]) -> Metrics:
    """Unknown words are left out if the runs' vocabularies make them different words."""
    return {
        kind: _join({run: kinds[kind] for run, kinds in runs.items()})
        for kind, first in next(iter(runs.values())).items()
        if all(kinds.get(kind, {}).get("words") == first["words"] for kinds in runs.values())
    }
