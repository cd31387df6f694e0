"""Score any systems' output, overall and on the parts of the test set where they may fail.

    nmt evaluate --source test.en --reference test.fr --hypothesis ours=out.fr --out report

Every number and example of the report is saved, so that drawing it needs none of the inputs.
"""

import hashlib
import logging
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from nmt.errors import UserError
from nmt.evaluation import words
from nmt.evaluation.bootstrap import score_group, score_systems
from nmt.evaluation.breakdown import by_words
from nmt.evaluation.examples import Examples
from nmt.evaluation.groups import Group, by_count
from nmt.evaluation.markers import absent_letter, count_markers, mask_markers
from nmt.evaluation.notes import notes
from nmt.evaluation.statistics import EditCounter, OverlapCounter, line_scores, scores
from nmt.line.checks import CHECKS, Check, failed_checks
from nmt.settings.evaluation import EvaluateSettings
from nmt.text.languages import guess_unspaced_language, language_code
from nmt.text.lines import display_name, read_blocks, read_lines, read_parallel, refuse_long_lines
from nmt.text.vocabulary import Vocabulary
from pipeline.recipe import Recipe
from pipeline.report.saved import COMPOSED, LINES, METRICS, STATISTICS, write_metrics
from pipeline.report.table import Table, write_csv
from pipeline.stages.stage import SIDES, stage
from pipeline.workspace.parallel import blocks_of, map_blocks

logger = logging.getLogger(__name__)
Lines = Sequence[str]

_BLOCK = 250  # lines for a worker at a time
_SYMBOL_BINS = range(1, 26, 2)


@stage(settings=["evaluate", "tokenize", "langs"], outputs={"scores": "."}, version=3)
def build(
    recipe: Recipe,
    source: Path | None,
    references: Sequence[Path],
    hypotheses: Mapping[str, Path],
    with_memory: Path | None,
    marked: Collection[str] | None,
    raw_train: Sequence[Path | None],
    source_vocab: Path | None,
    langs: tuple[str, str] | None,
    encoding: str,
    out: Path,
) -> None:
    """Write `metrics.json`, and each line's scores in `lines.csv` and counts in `statistics.npz`.

    All text is raw, the training text too. `source_vocab`, a vocabulary of Moses tokens, says
    which words are unknown; without it, those that `raw_train` lacks are. In the systems named
    by `marked`, a marker is one wrong token.
    """
    settings, marked = recipe.scoring, marked or ()
    hypotheses = {**hypotheses, "memory": with_memory} if with_memory else hypotheses
    saved = _read([*filter(None, [source]), *references, *hypotheses.values()], encoding)
    # Accents are composed, so that an `é` matches however it was saved.
    texts = [[unicodedata.normalize("NFC", line) for line in lines] for lines in saved]
    sources = texts.pop(0) if source else None
    composed = COMPOSED if texts != saved[-len(texts) :] else ""
    expected = texts[: len(references)]
    for path, lines in zip(references, expected, strict=True):
        if not any(map(str.strip, lines)):
            raise UserError(f"{display_name(path)} holds only blank lines. Name a reference.")
    written = dict(zip(hypotheses, texts[len(references) :], strict=True))
    letter, names = absent_letter(line for lines in expected for line in lines), list(written)
    outputs = {
        name: [mask_markers(line, letter) for line in lines] if name in marked else lines
        for name, lines in written.items()
    }
    counter: OverlapCounter | EditCounter
    if prose := settings.metric == "bleu":
        language = langs[1] if langs else guess_unspaced_language("".join(expected[0][:1000]))
        counter = OverlapCounter(settings, language, len(expected))
        vocabulary = source_vocab if recipe.tokenize.whole_words[0] else None
        training = {"source": raw_train[0], "target": raw_train[1], "vocabulary": vocabulary}
        groups, found = _diagnose(sources, expected, outputs, training, langs, settings, encoding)
    else:
        counter = EditCounter(settings, expected)
        lengths = [len(counter.symbols(line)) for line in expected[0]]
        groups, found = {"symbols": by_count(lengths, _SYMBOL_BINS)}, {}
    baselines: dict[str, Lines] = {"source": sources} if sources and prose else {}
    if sources and prose and raw_train[0]:
        closest, found["overlap"] = _closest(sources, raw_train[0], raw_train[1], encoding)
        baselines |= {"closest": closest} if closest else {}

    def examine(i: int) -> tuple[dict[str, Any], list[tuple[Check, ...]]]:
        texts = (
            [lines[i] for lines in x] for x in (expected, outputs.values(), baselines.values())
        )
        failed = [
            failed_checks(sources[i], x[i]) if sources and prose else () for x in outputs.values()
        ]
        return counter(*texts), failed

    blocks = blocks_of(range(len(expected[0])), _BLOCK)
    counts, failed = zip(
        *chain(*map_blocks(lambda block: [*map(examine, block)], blocks)), strict=True
    )
    statistics = {m: np.array([line[m] for line in counts], np.int64) for m in counts[0]}
    if baselines:
        totals = scores("bleu", statistics.pop("baselines").sum(0)).tolist()
        found["baselines"] = dict(zip(baselines, totals, strict=True))
    overall = score_systems(statistics, names, settings.resamples)
    examples = Examples(sources, expected, written, marked, statistics)
    for (name, system), own in zip(
        overall["systems"].items(), zip(*failed, strict=True), strict=True
    ):
        system["file"] = hypotheses[name].name
        system["markers"] = sum(map(count_markers, written[name])) if name in marked else 0
        if sources and prose:
            failing = {
                check: [i for i, each in enumerate(own) if check in each] for check in CHECKS
            }
            system["checks"] = {check: len(lines) for check, lines in failing.items()}
            system["failing"] = {check: examples.first(lines) for check, lines in failing.items()}
    breakdowns = {
        kind: [
            score_group(statistics, names, g, settings.resamples) | examples.pick(g.lines)
            for g in each
        ]
        for kind, each in groups.items()
    }
    told = list(notes(expected[0], written, marked, statistics))
    for note in told:
        logger.warning("Note: %s", note)
    numbers = {
        **overall,
        "signatures": {name: text + composed for name, text in counter.signatures.items()},
        "sentences": len(expected[0]),
        "langs": langs,
        "source": source and source.name,
        "references": [path.name for path in references],
        "test_set": hashlib.sha256("\n".join(chain(sources or (), *expected)).encode()).hexdigest()[
            :16
        ],
        "settings": settings.model_dump(),
        "notes": told,
        **found,
        "better_lines": examples.contrast(),
        "breakdowns": breakdowns,
        "examples": examples.picked,
    }
    write_metrics(out / METRICS, numbers)
    np.savez_compressed(out / STATISTICS, **statistics)  # type: ignore[arg-type]
    write_csv(out / LINES, _by_line(sources, expected[0], written, statistics, failed))


def _read(paths: Sequence[Path], encoding: str) -> list[list[str]]:
    texts = list(map(list, zip(*read_parallel(*paths, encoding=encoding), strict=True)))
    if not texts:
        raise UserError(f"{display_name(paths[0])} is empty. There is nothing to evaluate.")
    return [
        next(refuse_long_lines([lines], path)) for lines, path in zip(texts, paths, strict=True)
    ]


def _diagnose(
    sources: Lines | None,
    references: Sequence[Lines],
    outputs: Mapping[str, Lines],
    training: Mapping[str, Path | None],
    langs: tuple[str, str] | None,
    settings: EvaluateSettings,
    encoding: str,
) -> tuple[dict[str, list[Group]], dict[str, Any]]:
    def count(side: str) -> words.Frequencies:
        path, own = training[side], sources or [] if side == "source" else references[0]
        blocks = read_blocks(path, encoding) if path else [own]
        frequencies = words.Frequencies(blocks, settings.lowercase)
        if path and not frequencies.counts:
            raise UserError(f"{display_name(path)} holds no words to take frequencies from.")
        return frequencies

    counts, unknown = list(map_blocks(count, SIDES)), None
    if not sources and (training["source"] or training["vocabulary"]):
        raise UserError("--train-source and --source-vocab tell of the source. Give --source too.")
    if sources and training["vocabulary"]:
        vocabulary = Vocabulary.read(training["vocabulary"], encoding=encoding)
        language = language_code(langs[0]) if langs else "en"
        unknown = words.outside_vocabulary(sources, vocabulary, language)
    elif sources and training["source"]:
        unknown = [[w for w in words.split_words(x) if not counts[0].count(w)] for x in sources]
    groups, found = by_words(sources, references, outputs, counts, unknown, settings)
    return groups, {"training": {key: x and x.name for key, x in training.items()}, **found}


def _closest(
    sources: Lines, source: Path, target: Path | None, encoding: str
) -> tuple[Lines | None, dict[str, Any]]:
    """Translations come only from two training files that are line-aligned."""
    from nmt.evaluation.overlap import closest_pairs  # with the formats' readers, slow to import

    if target:
        with suppress(UserError):
            pairs = read_parallel(source, target, encoding=encoding)
            return closest_pairs(sources, ((pair[0], pair[1]) for pair in pairs))
    return None, closest_pairs(sources, ((line, "-") for line in read_lines(source, encoding)))[1]


def _by_line(
    sources: Lines | None,
    reference: Lines,
    outputs: Mapping[str, Lines],
    statistics: Mapping[str, Any],
    failed: Sequence[Sequence[Collection[Check]]],
) -> Table:
    each = [line_scores(measure, counts).tolist() for measure, counts in statistics.items()]
    rows: list[Any] = [
        [
            *(i + 1, name, *(measure[i][k] for measure in each), " ".join(failed[i][k])),
            *(sources[i] if sources else "", reference[i], lines[i]),
        ]
        for i in range(len(reference))
        for k, (name, lines) in enumerate(outputs.items())
    ]
    return Table(["line", "system", *statistics, "failed", "source", "reference", "output"], rows)
