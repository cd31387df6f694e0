"""The tables that `metrics.json` gives."""

from collections.abc import Callable, Sequence
from pathlib import Path

from pipeline.report.saved import INSPECTION, METRICS, Metrics, read_metrics
from pipeline.report.table import Cell, Precise, Score, Table, terminal_lines

TOO_SMALL = " †"
ACCURACIES = {"precision": "Precision", "recall": "Recall", "f1": "F1"}
CHECKS = {
    "numbers": "Changed numbers",
    "placeholders": "Broken placeholders",
    "loops": "Loops",
    "untranslated": "Untranslated text",
}
_MEASURES = {
    "bleu": "BLEU",
    "chrf": "chrF",
    "chrf++": "chrF++",
    "ter": "TER",
    "word_error_rate": "Word error rate",
    "symbol_error_rate": "Symbol error rate",
}
_COSTS = {
    "parameters": "Parameters",
    "training_seconds": "Training (s)",
    "tokens_per_second": "Tokens/s",
    "lines_per_second": "Lines/s",
}


def summary_table(folder: Path) -> list[str]:
    """The main table of the report in `folder`, as lines for a terminal."""
    metrics = read_metrics(folder / METRICS)
    if systems := read_metrics(folder / INSPECTION).get("costs"):
        return terminal_lines(costs(metrics, systems))
    return terminal_lines(headline(metrics)) if metrics else []


def signatures(folder: Path) -> list[str]:
    metrics = read_metrics(folder / METRICS)
    return [f"{measures(metrics)[key]}: {x}" for key, x in metrics.get("signatures", {}).items()]


def measures(metrics: Metrics) -> dict[str, str]:
    """The evaluation's measures and their names. Groups are scored by the first."""
    labels = _MEASURES | ({"bleu": "Tokenized BLEU"} if metrics["settings"]["tokenized"] else {})
    return {measure: labels[measure] for measure in metrics["signatures"]}


def headline(metrics: Metrics) -> Table:
    """Each system's scores, and its p-value against the first."""
    systems, labels = metrics["systems"], measures(metrics)
    columns: dict[str, list[Cell]] = {"System": list(systems)}
    for key, label in labels.items():
        columns[label] = [Score(s[key], *s["intervals"][key]) for s in systems.values()]
    if "bleu" in labels:
        columns["Length ratio"] = [Precise(s["length_ratio"]) for s in systems.values()]
    if any(system["markers"] for system in systems.values()):
        columns["Markers"] = [system["markers"] for system in systems.values()]
    first, *others = systems
    if others:
        tests = metrics["comparisons"][: len(others)]
        columns[f"p against {first}"] = [None, *map(_p_value, tests)]
    return Table(list(columns), list(zip(*columns.values(), strict=True)))


def costs(metrics: Metrics, systems: Metrics) -> Table:
    """Each system's main score beside its size and speed."""
    key, label = next(iter(measures(metrics).items()))
    rows = [
        [name, Score(s[key], *s["intervals"][key]), *(round(systems[name][c]) for c in _COSTS)]
        for name, s in metrics["systems"].items()
    ]
    return Table(["System", label, *_COSTS.values()], rows)


def _p_value(test: Metrics) -> Cell:
    return None if test["p"] is None else Precise(test["p"])


def comparisons(metrics: Metrics) -> Table:
    labels = measures(metrics)
    rows = [
        [
            labels[test["measure"]],
            test["first"],
            test["second"],
            Score(test["difference"], *test["interval"]),
            _p_value(test),
            "too few lines" if test["p"] is None else "yes" if test["significant"] else "no",
        ]
        for test in metrics["comparisons"]
    ]
    return Table(["Measure", "First", "Second", "First minus second", "p", "Significant"], rows)


def checks(systems: Metrics) -> Table:
    rows = [[name, *map(system["checks"].get, CHECKS)] for name, system in systems.items()]
    return Table(["System", *CHECKS.values()], rows)


def better_ngrams(leads: Metrics) -> Table:
    rows = [
        [name, each["text"], *each["matches"][::order]]
        for (name, own), order in zip(leads.items(), (1, -1), strict=True)
        for each in own
    ]
    return Table(["Better in", "N-gram", *(f"Matches: {name}" for name in leads)], rows)


def by_group(
    groups: Sequence[Metrics], headings: Sequence[str], size: str, cell: Callable[[Metrics], Cell]
) -> Table:
    """A row for each group: its label, its `size`, and a cell for each system."""
    rows = [[_label(g), g[size], *map(cell, g["systems"].values())] for g in groups]
    return Table([*headings, *groups[0]["systems"]], rows)


def word_accuracy(bands: Sequence[Metrics]) -> Table:
    columns = {"words": "Output words", **ACCURACIES}
    rows = [
        [_label(band), band["words"], name, *map(system.get, columns)]
        for band in bands
        for name, system in band["systems"].items()
    ]
    return Table(["Frequency", "Reference words", "System", *columns.values()], rows)


def _label(group: Metrics) -> str:
    return group["label"] + TOO_SMALL * group["too_small"]
