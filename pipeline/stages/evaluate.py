"""Score any systems' output, overall and on the parts of the test set where they may fail.

    nmt evaluate --source test.en --reference test.fr --hypothesis ours=out.fr --out report

Every number and example of the report is saved, so that drawing it needs none of the inputs.
"""

import hashlib
import logging
import unicodedata
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, starmap
from pathlib import Path
from typing import Any

import numpy as np

from nmt.errors import UserError
from nmt.evaluation import words
from nmt.evaluation.bootstrap import score_group, score_systems
from nmt.evaluation.examples import Examples
from nmt.evaluation.groups import Group, by_count, by_rarity
from nmt.evaluation.markers import absent_letter, count_markers, mask_markers
from nmt.evaluation.statistics import EditCounter, OverlapCounter
from nmt.settings.evaluation import EvaluateSettings
from nmt.text.languages import guess_unspaced_language, language_code
from nmt.text.lines import display_name, read_blocks, read_parallel, refuse_long_lines
from nmt.text.vocabulary import Vocabulary
from pipeline.recipe import Recipe
from pipeline.report.saved import COMPOSED, METRICS, STATISTICS, write_metrics
from pipeline.stages.stage import SIDES, stage
from pipeline.workspace.parallel import blocks_of, map_blocks

logger = logging.getLogger(__name__)

_BLOCK = 250  # lines for a worker at a time
_LENGTH_BINS = 9
_SYMBOL_BINS = range(1, 26, 2)
_UNKNOWN_BINS = range(9)


@stage(settings=["evaluate", "tokenize", "langs"], outputs={"scores": "."}, version=2)
def build(
    recipe: Recipe,
    source: Path,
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
    """Write `metrics.json`, and each sentence's counts in `statistics.npz`.

    All text is raw, the training text too. `source_vocab`, a vocabulary of Moses tokens, says
    which words are unknown; without it, those that `raw_train` lacks are. In the systems named
    by `marked`, a marker is one wrong token.
    """
    settings, marked = recipe.scoring, marked or ()
    hypotheses = {**hypotheses, "memory": with_memory} if with_memory else hypotheses
    saved = _read([source, *references, *hypotheses.values()], encoding)
    # Accents are composed, so that an `é` matches however it was saved.
    sources, *rest = ([unicodedata.normalize("NFC", line) for line in lines] for lines in saved)
    composed = COMPOSED if rest != saved[1:] else ""
    expected = rest[: len(references)]
    for path, lines in zip(references, expected, strict=True):
        if not any(map(str.strip, lines)):
            raise UserError(f"{display_name(path)} holds only blank lines. Name a reference.")
    written = dict(zip(hypotheses, rest[len(references) :], strict=True))
    letter = absent_letter(line for lines in expected for line in lines)
    outputs = {
        name: [mask_markers(line, letter) for line in lines] if name in marked else lines
        for name, lines in written.items()
    }
    counter: OverlapCounter | EditCounter
    if settings.metric == "bleu":
        language = langs[1] if langs else guess_unspaced_language("".join(expected[0][:1000]))
        counter = OverlapCounter(settings, language, len(expected))
        vocabulary = source_vocab if recipe.tokenize.whole_words[0] else None
        training = {"source": raw_train[0], "target": raw_train[1], "vocabulary": vocabulary}
        groups, found = _diagnose(sources, expected, outputs, training, langs, settings, encoding)
    else:
        counter = EditCounter(settings, expected)
        lengths = [len(counter.symbols(line)) for line in expected[0]]
        groups, found = {"symbols": by_count(lengths, _SYMBOL_BINS)}, {}
    rows = zip(zip(*expected, strict=True), zip(*outputs.values(), strict=True), strict=True)
    counts = [
        *chain(*map_blocks(lambda block: [*starmap(counter, block)], blocks_of(rows, _BLOCK)))
    ]
    statistics = {m: np.array([line[m] for line in counts], np.int64) for m in counter.signatures}
    overall = score_systems(statistics, list(outputs), settings.resamples)
    for name, system in overall["systems"].items():
        system["file"] = hypotheses[name].name
        system["markers"] = sum(map(count_markers, written[name])) if name in marked else 0
    examples = Examples(sources, expected, written, marked, statistics)
    breakdowns = {
        kind: [
            score_group(statistics, list(outputs), g, settings.resamples) | examples.pick(g.lines)
            for g in each
        ]
        for kind, each in groups.items()
    }
    notes = list(_notes(expected[0], written, marked))
    for note in notes:
        logger.warning("Note: %s", note)
    numbers = {
        **overall,
        "signatures": {name: text + composed for name, text in counter.signatures.items()},
        "sentences": len(sources),
        "langs": langs,
        "source": source.name,
        "references": [path.name for path in references],
        "test_set": hashlib.sha256("\n".join(chain(sources, *expected)).encode()).hexdigest()[:16],
        "settings": settings.model_dump(),
        "notes": notes,
        **found,
        "breakdowns": breakdowns,
        "examples": examples.picked,
    }
    write_metrics(out / METRICS, numbers)
    np.savez_compressed(out / STATISTICS, **statistics)  # type: ignore[arg-type]


def _read(paths: Sequence[Path], encoding: str) -> list[list[str]]:
    texts = list(map(list, zip(*read_parallel(*paths, encoding=encoding), strict=True)))
    if not texts:
        raise UserError(f"{display_name(paths[0])} is empty. There is nothing to evaluate.")
    return [
        next(refuse_long_lines([lines], path)) for lines, path in zip(texts, paths, strict=True)
    ]


def _diagnose(
    sources: Sequence[str],
    references: Sequence[Sequence[str]],
    outputs: Mapping[str, Sequence[str]],
    training: Mapping[str, Path | None],
    langs: tuple[str, str] | None,
    settings: EvaluateSettings,
    encoding: str,
) -> tuple[dict[str, list[Group]], dict[str, Any]]:
    """Group the sentences by their source words, and find which words each system gets right."""

    def count(side: str) -> words.Frequencies:
        path, own = training[side], sources if side == "source" else references[0]
        blocks = read_blocks(path, encoding) if path else [own]
        frequencies = words.Frequencies(blocks, settings.lowercase)
        if path and not frequencies.counts:
            raise UserError(f"{display_name(path)} holds no words to take frequencies from.")
        return frequencies

    source_counts, target_counts = map_blocks(count, SIDES)
    split = partial(words.split_words, lowercase=settings.lowercase)
    source = list(map(words.split_words, sources))
    expected = [list(map(split, lines)) for lines in references]
    produced = {name: list(map(split, lines)) for name, lines in outputs.items()}
    starts = [1 + i * settings.length_step for i in range(_LENGTH_BINS)]
    groups = {
        "length": by_count(list(map(len, source)), starts),
        "rarity": by_rarity(list(map(source_counts.mean_rank, source))),
    }
    copied = {"names": list(map(words.names, source)), "numbers": list(map(words.numbers, source))}
    if training["vocabulary"]:
        vocabulary = Vocabulary.read(training["vocabulary"], encoding=encoding)
        language = language_code(langs[0]) if langs else "en"
        copied["unknown"] = words.outside_vocabulary(sources, vocabulary, language)
    elif training["source"]:
        copied["unknown"] = [[w for w in line if not source_counts.count(w)] for line in source]
    if "unknown" in copied:
        groups["unknown"] = by_count(list(map(len, copied["unknown"])), _UNKNOWN_BINS)
    return groups, {
        "training": {key: path and path.name for key, path in training.items()},
        "word_accuracy": words.accuracy_by_frequency(expected[0], produced, target_counts),
        "survival": {
            kind: words.survival(candidates, expected, produced, settings.lowercase)
            for kind, candidates in copied.items()
        },
    }


def _notes(
    reference: Sequence[str], outputs: Mapping[str, Sequence[str]], marked: Collection[str]
) -> Iterator[str]:
    """Text is scored as it stands; say where that is unlikely to be what was meant."""

    def tokenized(lines: Sequence[str]) -> bool:
        return sum(line.rstrip().endswith(" .") for line in lines) > len(lines) / 3

    for name, lines in outputs.items():
        if tokenized(lines) and not tokenized(reference):
            yield f"{name} looks tokenized and the reference does not. Detokenize it."
        if name not in marked and any("<unk>" in line for line in lines):
            yield f"{name} holds <unk>. With --markers, each counts as one wrong token."
