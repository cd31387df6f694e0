"""The few sentences that open a report."""

from collections.abc import Iterator

from pipeline.report.saved import Metrics
from pipeline.report.score_tables import CHECKS, measures

_BASELINES = {
    "source": "leaving the source as it is",
    "closest": "copying the translation of the closest training sentence",
}
_GROUPS = {
    "length": "lines of {} tokens",
    "rarity": "lines whose words have a mean frequency rank near {}",
    "unknown": "lines with {} unknown words",
    "symbols": "lines of {} symbols",
}


def verdict(metrics: Metrics) -> list[str]:
    parts = _rows, _standing, _weakness, _faults, _overlap
    return [text for part in parts if (text := " ".join(part(metrics)))]


def _rows(metrics: Metrics) -> Iterator[str]:
    first, *others = metrics["systems"]
    if _is_of_a_run(metrics):
        yield "The row restored is what nmt translate gives you."
        yield "The row unrestored is the same output before its unknown words are put back."
        if "memory" in others:
            yield "The row memory is what you get with --memory."
    elif others:
        yield f"These sentences are about the first system, {first}."


def _standing(metrics: Metrics) -> Iterator[str]:
    key, label = next(iter(measures(metrics).items()))
    name, system = next(iter(metrics["systems"].items()))
    yield f"The {_in_sentence(label)} of {name} is {system[key]:.1f}."
    baselines = metrics.get("baselines", {})
    if scored := [f"{_BASELINES[kind]} scores {score:.1f}" for kind, score in baselines.items()]:
        yield f"With no model at all, {', and '.join(scored)}."
        gain = system[key] - max(baselines.values())
        yield f"So it adds {gain:.1f}." if gain >= 0.05 else "So it is no better than that."


def _weakness(metrics: Metrics) -> Iterator[str]:
    (key, label), name = next(iter(measures(metrics).items())), next(iter(metrics["systems"]))
    scored = [
        (group["systems"][name][key], _GROUPS[kind].format(group["label"]))
        for kind, groups in metrics["breakdowns"].items()
        for group in groups
        if len(groups) > 1 and not group["too_small"]
    ]
    if scored:
        score, lines = min(scored) if key == "bleu" else max(scored)
        yield f"It is weakest on {lines}, where its {_in_sentence(label)} is {score:.1f}."


def _faults(metrics: Metrics) -> Iterator[str]:
    if checks := next(iter(metrics["systems"].values())).get("checks"):
        found = [f"{CHECKS[check].lower()} in {n:,}" for check, n in checks.items() if n]
        lines = f"Of {metrics['sentences']:,} lines, it has"
        yield f"{lines} {', '.join(found)}." if found else "No line fails a check."


def _overlap(metrics: Metrics) -> Iterator[str]:
    if overlap := metrics.get("overlap"):
        same, near = (overlap[key] / metrics["sentences"] for key in ("same", "near"))
        yield (
            f"Of the test sources, {same:.1%} are among {overlap['pairs']:,} pairs of the training "
            f"text, and {near:.1%} more are nearly there."
        )
        if same and _is_of_a_run(metrics):
            yield "The run left those that are the same out of its training."
        if near + same * (not _is_of_a_run(metrics)) > 0.1:
            yield "Expect lower scores on text that is new."


def _is_of_a_run(metrics: Metrics) -> bool:
    return list(metrics["systems"])[:2] == ["restored", "unrestored"]


def _in_sentence(label: str) -> str:
    return label[0].lower() + label[1:] if " " in label else label
