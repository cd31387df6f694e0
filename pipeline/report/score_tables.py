"""The tables that `metrics.json` gives."""

from collections.abc import Sequence
from pathlib import Path

from pipeline.report.saved import INSPECTION, METRICS, Metrics, read_metrics
from pipeline.report.table import Cell, Precise, Score, Table, terminal_lines

TOO_SMALL = " †"
ACCURACIES = {"precision": "Precision", "recall": "Recall", "f1": "F1"}
_MEASURES = {
    "bleu": "BLEU",
    "chrf": "chrF",
    "word_error_rate": "Word error rate",
    "symbol_error_rate": "Symbol error rate",
}
_COSTS = {
    "parameters": "Parameters",
    "training_seconds": "Training (s)",
    "tokens_per_second": "Tokens/s",
    "lines_per_second": "Lines/s",
}
_COPIED = {"names": "Names", "numbers": "Numbers", "unknown": "Unknown words"}


def summary_table(folder: Path) -> list[str]:
    """The main table of the report in `folder`, as lines for a terminal."""
    metrics = read_metrics(folder / METRICS)
    if systems := read_metrics(folder / INSPECTION).get("costs"):
        return terminal_lines(costs(metrics, systems))
    return terminal_lines(headline(metrics)) if metrics else []


def measures(metrics: Metrics) -> dict[str, str]:
    """The evaluation's two measures and their names. Groups are scored by the first."""
    labels = _MEASURES | ({"bleu": "Tokenized BLEU"} if metrics["settings"]["tokenized"] else {})
    return {measure: labels[measure] for measure in metrics["signatures"]}


def _overall(metrics: Metrics) -> Table:
    systems, labels = metrics["systems"], measures(metrics)
    columns: dict[str, list[Cell]] = {"System": list(systems)}
    for key, label in labels.items():
        columns[label] = [Score(s[key], *s["intervals"][key]) for s in systems.values()]
    if "bleu" in labels:
        columns["Length ratio"] = [Precise(s["length_ratio"]) for s in systems.values()]
    if any(system["markers"] for system in systems.values()):
        columns["Markers"] = [system["markers"] for system in systems.values()]
    return Table(list(columns), list(zip(*columns.values(), strict=True)))


def headline(metrics: Metrics) -> Table:
    """The overall table, with each system's p-value against the first."""
    table = _overall(metrics)
    first, *others = metrics["systems"]
    if not others:
        return table
    against_first = metrics["comparisons"][: len(others)]
    p_values = [None, *(_p_value(test) for test in against_first)]
    rows = [[*row, p] for row, p in zip(table.rows, p_values, strict=True)]
    return Table([*table.columns, f"p against {first}"], rows)


def costs(metrics: Metrics, systems: Metrics) -> Table:
    """Each system's main score beside its size and speed."""
    key, label = next(iter(measures(metrics).items()))
    rows = [
        [
            name,
            Score(system[key], *system["intervals"][key]),
            *(round(systems[name][cost]) for cost in _COSTS),
        ]
        for name, system in metrics["systems"].items()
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


def breakdown(groups: Sequence[Metrics], measure: str, heading: str) -> Table:
    rows = [
        [
            _label(group["label"], group),
            group["sentences"],
            *(Score(s[measure], *s["interval"]) for s in group["systems"].values()),
        ]
        for group in groups
    ]
    return Table([heading, "Lines", *groups[0]["systems"]], rows)


def word_accuracy(bands: Sequence[Metrics]) -> Table:
    columns = {"words": "Output words", **ACCURACIES}
    rows = [
        [_label(band["label"], band), band["words"], name, *map(system.get, columns)]
        for band in bands
        for name, system in band["systems"].items()
    ]
    return Table(["Frequency", "Reference words", "System", *columns.values()], rows)


def copied_words(metrics: Metrics) -> list[Metrics]:
    """The kinds of word to copy that the test set has, each with its label."""
    kinds = metrics.get("survival", {})
    return [{"label": _COPIED[kind], **kinds[kind]} for kind in kinds if kinds[kind]["words"]]


def survival(kinds: Sequence[Metrics]) -> Table:
    rows = [
        [
            _label(kind["label"], kind),
            kind["words"],
            *(s["percent"] for s in kind["systems"].values()),
        ]
        for kind in kinds
    ]
    return Table(["Kind", "Words", *kinds[0]["systems"]], rows)


def _label(text: str, group: Metrics) -> str:
    return text + TOO_SMALL if group["too_small"] else text
