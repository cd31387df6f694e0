"""What a report holds, in order: for each section its words, its table and its figure."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import count, zip_longest
from math import log10
from typing import Any, NamedTuple

from pipeline.report import model_figures, score_figures, score_tables
from pipeline.report.canvas import Draw, Styles
from pipeline.report.saved import Metrics
from pipeline.report.table import Precise, Score, Table

_BREAKDOWNS = {  # a title, and the name of the horizontal axis
    "length": ("By source length", "Source length in tokens"),
    "rarity": ("By word frequency", "Mean frequency rank of source words"),
    "unknown": ("By unknown words", "Unknown source words"),
    "symbols": ("By length", "Reference length in symbols"),
}
_COPIED = {"names": "Names", "numbers": "Numbers", "unknown": "Unknown words"}


class Section(NamedTuple):
    name: str  # of its files
    title: str
    text: str
    table: Table
    draw: Draw | None = None
    examples: Mapping[str, Mapping[str, Sequence[int]]] = {}  # lines, under two levels of heading
    folded: bool = True  # the page shows the table on request

    @property
    def has_small_groups(self) -> bool:
        return any(str(row[0]).endswith(score_tables.TOO_SMALL) for row in self.table.rows)


def score_sections(metrics: Metrics, inspection: Metrics, styles: Styles) -> Iterator[Section]:
    systems, measures = metrics["systems"], score_tables.measures(metrics)
    resamples = metrics["settings"]["resamples"]
    text = f"Brackets and bars are 95% intervals, from {resamples:,} bootstrap samples."
    if metrics["comparisons"]:
        text += f" The p-values are for the difference in {next(iter(measures.values()))}."
    yield Section(
        "overall",
        "Overall",
        text,
        score_tables.headline(metrics),
        partial(score_figures.overall, systems=systems, measures=measures, styles=styles),
        folded=False,
    )
    if "costs" in inspection:
        yield Section(
            "costs",
            "Size and speed",
            "Training counts the time spent on updates, and their target tokens. Lines are those "
            "of the test set, translated. An ensemble adds up its members' size and training time.",
            score_tables.costs(metrics, inspection["costs"]),
            folded=False,
        )
    styles = {name: styles[name] for name in inspection.get("plotted", styles)}
    if metrics["comparisons"]:
        yield Section(
            "significance",
            "Differences between systems",
            "A paired, two-sided bootstrap test of each pair shown. Significant means p < 0.05, "
            "with no correction for the number of pairs.",
            score_tables.comparisons(metrics),
            folded=len(systems) > 4,
        )
    if all("checks" in system for system in systems.values()):
        yield _checks(systems, bool(metrics["examples"]))
    for kind in metrics["breakdowns"]:
        yield _breakdown(metrics, kind, styles)
    if bands := metrics.get("word_accuracy"):
        corpus = "training text" if metrics["training"]["target"] else "reference"
        draw = _of_groups(score_figures.word_accuracy, bands, corpus, styles)
        yield Section(
            "word-accuracy",
            "Word accuracy",
            "Precision is the percentage of a system's words that the first reference holds in the "
            f"same sentence, and recall is the reverse. {_frequencies(metrics, 'target')}",
            score_tables.word_accuracy(bands),
            draw,
            folded=bool(draw) and len(systems) > 1,
        )
    copied = metrics.get("survival", {}).items()
    if kinds := [{"label": _COPIED[kind], **found} for kind, found in copied if found["words"]]:
        yield Section(
            "survival",
            "Names and numbers",
            "Of the source words that a reference repeats unchanged, the percentage in the output. "
            "A name is a capitalized word inside a sentence, and a number starts with a digit.",
            score_tables.by_group(kinds, ["Kind", "Words"], "words", lambda s: s["percent"]),
            _of_groups(score_figures.survival, kinds, styles),
            folded=False,
        )
    yield from _contrasts(metrics)


def _checks(systems: Metrics, has_text: bool) -> Section:
    examples = {
        name: {score_tables.CHECKS[check]: lines for check, lines in system["failing"].items()}
        for name, system in systems.items()
        if has_text and any(system["checks"].values())
    }
    text = (
        "The number of lines with each fault that shows without a reference. A right translation "
        "may fail one too, as when it writes a number in words."
    )
    return Section("checks", "Checks", text, score_tables.checks(systems), None, examples, False)


def _contrasts(metrics: Metrics) -> Iterator[Section]:
    if lines := metrics.get("better_lines"):
        yield Section(
            "better-lines",
            "Lines that each does better",
            "The first two systems, line by line. The examples have the largest differences.",
            Table(["System", "Lines better"], [[name, x["count"]] for name, x in lines.items()]),
            examples={
                f"Better in {name}": {"": x["lines"]} for name, x in lines.items() if x["count"]
            },
            folded=False,
        )
    if any((leads := metrics.get("better_ngrams", {})).values()):
        yield Section(
            "better-ngrams",
            "Phrases that each does better",
            "N-grams of the reference that one of the two systems matches far more often.",
            score_tables.better_ngrams(leads),
            folded=False,
        )


def _breakdown(metrics: Metrics, kind: str, styles: Styles) -> Section:
    groups, (title, axis) = metrics["breakdowns"][kind], _BREAKDOWNS[kind]
    measure, label = next(iter(score_tables.measures(metrics).items()))
    side = "source" if metrics["source"] else "target"
    if side == "target":
        title, axis = (
            x.replace("source", "reference").replace("Source", "Reference") for x in (title, axis)
        )
    text = f"{label} of each group, scored as a test set of its own."
    if kind == "rarity":
        text += " Sentences with the rarest words come last. " + _frequencies(metrics, side)
    if kind == "unknown":
        known = metrics["training"]["vocabulary"] or metrics["training"]["source"]
        text += f" A word is unknown if {known} lacks it."
    draw = _of_groups(score_figures.breakdown, groups, measure, (axis, label), styles)
    table = score_tables.by_group(
        groups, [axis, "Lines"], "sentences", lambda s: Score(s[measure], *s["interval"])
    )
    examples = {
        f"{axis}: {group['label']}": {"Best": group["best"], "Worst": group["worst"]}
        for group in (groups if metrics["examples"] else ())
    }
    return Section(kind, title, text, table, draw, examples, False)


def _of_groups(draw: Callable[..., None], groups: Sequence[Metrics], *more: Any) -> Draw | None:
    """A figure of the groups that are large enough, if there are any."""
    shown = [group for group in groups if not group["too_small"]]
    return (lambda figure: draw(figure, shown, *more)) if shown else None


def _frequencies(metrics: Metrics, side: str) -> str:
    if corpus := metrics["training"][side]:
        return f"Frequencies come from the training text {corpus}."
    own = metrics["source"] if side == "source" else metrics["references"][0]
    return f"Frequencies come from the test set's own {own}; --train-{side} names training text."


def model_sections(models: Metrics, styles: Styles) -> Iterator[Section]:
    def having(key: str) -> Metrics:
        return {name: model[key] for name, model in models.items() if model.get(key)}

    for heat_maps in having("attention").values():
        yield from map(_attention, heat_maps, count(1))
    yield from map(_phrases, having("phrases").values())
    if logs := having("training"):
        yield _training(logs, styles)
    if curves := having("gradients"):
        yield _gradients(curves, styles)
    yield from map(_buckets, having("buckets").values())
    if curves := having("coverage"):
        yield _coverage(curves, having("source"), styles)


def _attention(heat_map: Metrics, number: int) -> Section:
    rows = zip(heat_map["target"], heat_map["weights"], strict=True)
    return Section(
        f"attention-{number}",
        f"Attention, example {number}",
        "Each row shows where the model looked while writing one token. "
        + "Only the start of this long line is drawn. " * heat_map.get("cut", False)
        + f"Its translation: {heat_map['translation']}",
        Table(["Output", *heat_map["source"]], [[token, *weights] for token, weights in rows]),
        partial(model_figures.attention, heat_map=heat_map),
    )


def _phrases(projection: Metrics) -> Section:
    points = zip(projection["texts"], projection["points"], strict=True)
    rows = [[text, *map(Precise, point)] for text, point in points]
    return Section(
        "phrases",
        "Sentence vectors",
        "The encoder's vector for each phrase, on the two directions in which they differ most.",
        Table(["Phrase", "First component", "Second component"], rows),
        partial(model_figures.phrases, projection=projection),
    )


def _training(logs: Metrics, styles: Styles) -> Section:
    columns = {"step": "Step", "epoch": "Epoch", "seconds": "Seconds", **model_figures.CURVES}
    rows = [[name, *map(record.get, columns)] for name, log in logs.items() for record in log]
    return Section(
        "training",
        "Training",
        "The loss on the training pairs, and the scores on the dev set at each validation.",
        Table(["Model", *columns.values()], rows),
        partial(model_figures.training, logs=logs, styles=styles),
    )


def _gradients(curves: Metrics, styles: Styles) -> Section:
    rows = [
        [distance, *(Precise(log10(size)) if size else None for size in sizes)]
        for distance, sizes in enumerate(zip_longest(*curves.values()))
    ]
    return Section(
        "gradients",
        "Gradient by distance",
        "How much the encoder's state depends on the word that it read some steps earlier: the "
        "median norm of the gradient, on the longest lines. The table gives its base-10 logarithm.",
        Table(["Distance", *curves], rows),
        partial(model_figures.gradients, curves=curves, styles=styles),
    )


def _buckets(saved: Metrics) -> Section:
    buckets = saved["buckets"]
    rows = [
        [b["source_length"], b["target_length"], b["pairs"], 100.0 * b["padding"]] for b in buckets
    ]
    return Section(
        "buckets",
        "Lengths and padding",
        f"Each square is one of the length buckets that hold the {saved['pairs']:,} training "
        f"pairs. In all, {saved['padding']:.1%} of positions are padding.",
        Table(["Source length", "Target length", "Pairs", "Padding (%)"], rows),
        partial(model_figures.buckets, rows=buckets),
    )


def _coverage(curves: Metrics, sources: Metrics, styles: Styles) -> Section:
    rows = [
        [name, size, percent]
        for name, curve in curves.items()
        for size, percent in zip(curve["sizes"], curve["percent"], strict=True)
    ]
    text = " ".join(
        f"The {curve['sizes'][-1]:,} source entries of {name if len(curves) > 1 else 'the model'} "
        f"cover {curve['percent'][-1]:.1f}% of the tokens in {sources[name]}."
        for name, curve in curves.items()
    )
    return Section(
        "coverage",
        "Vocabulary coverage",
        text,
        Table(["Model", "Entries", "Tokens covered (%)"], rows),
        partial(model_figures.coverage, curves=curves, styles=styles),
    )
