"""Figures of a model itself."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from pipeline.report.canvas import COLOURS, Styles, add_legend, freeze_layout, panels, shorten
from pipeline.report.saved import Metrics

CURVES = {
    "loss": "Training loss",
    "dev_perplexity": "Dev perplexity",
    "dev_bleu": "Dev BLEU",
    "dev_exact": "Dev lines exactly right (%)",
}
_CELL = 0.17  # inches, of a heat map
_LOG = " (log scale)"
_PLAIN = "{x:,.10g}"


def attention(figure: Figure, heat_map: Metrics) -> None:
    source, target = ([shorten(t, 26) for t in heat_map[side]] for side in ("source", "target"))
    figure.set_size_inches(
        _CELL * len(source) + 0.065 * max(map(len, target)) + 1.3,
        max(_CELL * len(target) + 0.065 * max(map(len, source)) + 0.5, 1.8),
    )
    axes = figure.subplots()
    cells = axes.pcolormesh(heat_map["weights"], cmap="Blues", vmin=0, vmax=1)
    axes.set_xticks(np.arange(len(source)) + 0.5, source, rotation=90)
    axes.set_yticks(np.arange(len(target)) + 0.5, target)
    axes.invert_yaxis()
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    axes.xaxis.set_label_position("top")
    axes.set(xlabel="Source", ylabel="Output")
    axes.spines[:].set(visible=True, color="#999999")
    scale = figure.colorbar(cells, label="Attention weight", ticks=[0, 0.5, 1], aspect=25)
    scale.ax.spines[:].set_visible(False)


def phrases(figure: Figure, projection: Metrics) -> None:
    figure.set_figheight(4.2)
    axes = figure.subplots()
    x, y = np.transpose(projection["points"])
    axes.scatter(x, y, s=16, color=COLOURS[0], zorder=3)
    first, second = projection["variance"]
    axes.set_xlabel(f"First principal component ({first:.0f}% of variance)")
    axes.set_ylabel(f"Second principal component ({second:.0f}%)")
    axes.margins(0.15)
    freeze_layout(figure)
    _label_points(axes, projection["points"], projection["texts"])


def _label_points(axes: Axes, points: Sequence[Sequence[float]], texts: Sequence[str]) -> None:
    """Give each label the nearest place that is in the frame and clear of points and labels."""
    unit = axes.figure.dpi / 72  # pixels to a typographic point
    pixels = axes.transData.transform(points)
    taken = [Bbox([pixel, pixel]).padded(3 * unit) for pixel in pixels]
    frame = axes.get_window_extent()
    for (x, y), pixel, text in zip(points, pixels, texts, strict=True):
        label = axes.annotate(
            shorten(text, 50), (x, y), (0, 0), textcoords="offset points", size=7, va="center"
        )
        width = label.get_window_extent().width / unit
        places = [
            (dx, side * 9 * row) for row in range(30) for side in (1, -1) for dx in (5, -5 - width)
        ]
        boxes = (
            Bbox(pixel + unit * np.array([[dx, dy - 4], [dx + width, dy + 4]])) for dx, dy in places
        )
        for (dx, dy), box in zip(places, boxes, strict=True):
            if frame.count_contains(box.corners()) == 4 and not box.count_overlaps(taken):
                label.set_position((dx, dy))
                taken.append(box)
                if dy:
                    end = pixel + unit * np.array([np.sign(dx) * 4, dy])
                    line = np.transpose([(x, y), axes.transData.inverted().transform(end)])
                    axes.plot(*line, color="#999999", linewidth=0.5, scalex=False, scaley=False)
                break


def training(figure: Figure, logs: Mapping[str, Sequence[Metrics]], styles: Styles) -> None:
    keys = [key for key in CURVES if any(key in record for log in logs.values() for record in log)]
    for axes, key in zip(panels(figure, len(keys), 2.1), keys, strict=True):
        axes.set(xlabel="Epoch", ylabel=CURVES[key])
        for name, log in logs.items():
            epochs, values = ([r[k] for r in log if key in r] for k in ("epoch", key))
            shape = styles[name].shape if len(values) <= 30 else ""
            axes.plot(epochs, values, color=styles[name].colour, marker=shape, markersize=3)
        if key == "dev_perplexity" and axes.dataLim.ymax > 10 * axes.dataLim.ymin:
            axes.set(yscale="log", ylabel=CURVES[key] + _LOG)
            axes.yaxis.set_major_locator(ticker.LogLocator(subs=(1, 3)))
            axes.yaxis.set_major_formatter(_PLAIN)
            axes.yaxis.set_minor_locator(ticker.NullLocator())
        axes.set_xlim(0, max(axes.get_xlim()[1], 1))
        axes.xaxis.set_major_locator(ticker.MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
        axes.grid(axis="y")
    figure.align_ylabels()
    if len(logs) > 1:
        add_legend(figure, {name: styles[name] for name in logs})


def gradients(figure: Figure, curves: Mapping[str, Sequence[float]], styles: Styles) -> None:
    axes = figure.subplots()
    for name, sizes in curves.items():
        axes.plot(sizes, color=styles[name].colour, marker=styles[name].shape, markersize=3)
    axes.set_yscale("log", nonpositive="mask")
    axes.set(xlabel="Distance in tokens", ylabel="Relative gradient norm" + _LOG)
    axes.xaxis.set_major_locator(ticker.MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter("{x:g}")
    axes.yaxis.set_minor_formatter(ticker.NullFormatter())
    axes.grid(axis="y")
    if len(curves) > 1:
        add_legend(figure, {name: styles[name] for name in curves})


def buckets(figure: Figure, rows: Sequence[Metrics]) -> None:
    source, target, pairs, padding = (
        np.array([row[key] for row in rows])
        for key in ("source_length", "target_length", "pairs", "padding")
    )
    each = panels(figure, 2, 2.6, sharey=True)
    shown = {"Pairs in the bucket": pairs, "Padding in the bucket (%)": 100 * padding}
    for axes, (label, values) in zip(each, shown.items(), strict=True):
        dots = axes.scatter(source, target, 30, values, marker="s", cmap="Blues", vmin=0)
        dots.set(edgecolor="#777777", linewidth=0.4)
        scale = figure.colorbar(dots, format=_PLAIN)
        scale.ax.spines[:].set_visible(False)
        axes.set(title=label, xlabel="Source length in tokens")
        axes.set_xlim(left=0)
    figure.supylabel("Target length in tokens", size="medium")
    each[0].set_ylim(bottom=0)


def coverage(figure: Figure, curves: Mapping[str, Metrics], styles: Styles) -> None:
    figure.set_figheight(2.5)
    axes = figure.subplots()
    for name, curve in curves.items():
        colour, shape = styles[name]
        sizes, percent = curve["sizes"], curve["percent"]
        axes.plot(sizes, percent, color=colour, marker=shape, markevery=[-1], clip_on=False)
    axes.set(xscale="log", ylim=(0, 100))
    axes.set_xlabel("Commonest source entries" + _LOG)
    axes.set_ylabel("Source tokens covered (%)")
    axes.xaxis.set_major_formatter(_PLAIN)
    axes.xaxis.set_minor_locator(ticker.NullLocator())
    axes.grid()
    if len(curves) > 1:
        add_legend(figure, {name: styles[name] for name in curves})
