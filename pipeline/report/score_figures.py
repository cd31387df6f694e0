"""Figures of the systems' scores. Groups that are too small to mean anything are left out."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from nmt.evaluation.groups import MIN_GROUP
from pipeline.report.canvas import Styles, add_legend, is_narrow, panels, shorten
from pipeline.report.saved import Metrics
from pipeline.report.score_tables import ACCURACIES

_ROUND_STEPS = [1, 2, 5, 10]  # between ticks


def overall(figure: Figure, systems: Metrics, measures: Mapping[str, str], styles: Styles) -> None:
    height = 0.75 + 0.32 * len(systems)
    each = panels(figure, len(measures), height, sharey=True, gridspec_kw={"wspace": 0.08})
    for axes, (measure, label) in zip(each, measures.items(), strict=True):
        for row, (name, system) in enumerate(systems.items()):
            colour, shape = styles[name]
            score = system[measure]
            axes.hlines(row, *system["intervals"][measure], color=colour)
            axes.plot(score, row, color=colour, marker=shape)
            axes.text(score, row - 0.2, f"{score:.2f}", ha="center", size=7)
        axes.set_xlabel(_axis_label(measure, label))
        axes.margins(x=0.1)
        axes.locator_params("x", nbins=6, steps=_ROUND_STEPS)
        axes.grid(axis="x")
        axes.tick_params(axis="y", length=0, labelsize=8.5)
    each[0].set_yticks(range(len(systems)), _names(figure, systems))
    each[0].set_ylim(len(systems) - 0.5, -0.7)


def _names(figure: Figure, systems: Iterable[str]) -> list[str]:
    return [shorten(name, 16 if is_narrow(figure) else 30) for name in systems]


def _axis_label(measure: str, label: str) -> str:
    return f"{label} (%)" if measure.endswith("error_rate") else label


def breakdown(
    figure: Figure, groups: Sequence[Metrics], measure: str, labels: Sequence[str], styles: Styles
) -> None:
    """`labels` name the grouping and the measure."""
    axes = figure.subplots()
    step = min(0.07, 0.4 / len(styles))  # side by side, so that intervals stay apart
    for i, (name, (colour, shape)) in enumerate(styles.items()):
        x = np.arange(len(groups)) + step * (i - (len(styles) - 1) / 2)
        scores = [group["systems"][name] for group in groups]
        axes.vlines(x, *np.transpose([s["interval"] for s in scores]), color=colour, linewidth=0.8)
        axes.plot(x, [s[measure] for s in scores], color=colour, marker=shape)
    if is_narrow(figure):
        slant: Any = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
        axes.set_xticks(range(len(groups)), [g["label"] for g in groups], **slant)
    else:
        axes.set_xticks(range(len(groups)), [f"{g['label']}\n({g['sentences']:,})" for g in groups])
    axes.set_xlim(-0.5, len(groups) - 0.5)
    axes.set_xlabel(labels[0] if is_narrow(figure) else f"{labels[0]} (number of lines)")
    axes.set_ylabel(_axis_label(measure, labels[1]))
    axes.locator_params("y", nbins=8, steps=_ROUND_STEPS)
    axes.grid(axis="y")
    add_legend(figure, styles)


def word_accuracy(figure: Figure, bands: Sequence[Metrics], corpus: str, styles: Styles) -> None:
    each = panels(
        figure, len(ACCURACIES), 1.6 if is_narrow(figure) else 2.9, sharex=True, sharey=True
    )
    ticks = [band["label"] for band in bands]
    for axes, (key, title) in zip(each, ACCURACIES.items(), strict=True):
        for name, (colour, shape) in styles.items():
            scores = [band["systems"][name] for band in bands]
            values = np.array([score[key] for score in scores], dtype=float)
            if key == "precision":  # which rests on the system's words, not the reference's
                values[[score["words"] < MIN_GROUP for score in scores]] = np.nan
            axes.plot(values, color=colour, marker=shape, markersize=3, linewidth=1, clip_on=False)
        axes.set_xticks(range(len(bands)), ticks, rotation=45, ha="right", rotation_mode="anchor")
        axes.set_title(title)
        axes.grid(axis="y")
    each[0].set_ylim(*np.clip(each[0].get_ylim(), 0, 100))
    figure.supylabel("Percent", size="medium")
    figure.supxlabel(f"Occurrences of the word in the {corpus}", size="medium")
    add_legend(figure, styles)


def survival(figure: Figure, kinds: Sequence[Metrics], styles: Styles) -> None:
    each = panels(figure, len(kinds), 0.9 + 0.25 * len(styles), sharey=True)
    colours = [style.colour for style in styles.values()]
    for axes, kind in zip(each, kinds, strict=True):
        shares = [kind["systems"][name]["percent"] for name in styles]
        bars = axes.barh(range(len(styles)), shares, height=0.65, color=colours)
        axes.bar_label(bars, fmt="%.1f", padding=2, size=7)
        axes.set(title=f"{kind['label']} ({kind['words']:,})", xlim=(0, 120), xticks=[0, 50, 100])
        axes.set_xlabel("In the output (%)")
        axes.spines["bottom"].set_bounds(0, 100)
        axes.tick_params(axis="y", length=0, labelsize=8.5)
    each[0].set_yticks(range(len(styles)), _names(figure, styles))
    each[0].invert_yaxis()
