"""Replace the markers in a model's tokenized output by words, and join those into raw lines.

The ecotax portico in Pont-de-Buis / Le unk1 unk-1 de unk0 > Le portique écotaxe de Pont-de-Buis
"""

import json
import math
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from nmt.errors import UserError
from nmt.frontend import Frontend
from nmt.model.config import DICTIONARY_FILE
from nmt.rare.attention import parse_attention
from nmt.rare.dictionary import Dictionary
from nmt.rare.files import at_line, split_tokens
from nmt.rare.restore import Restorer, format_trace
from nmt.text.lines import display_name, read_lines, read_parallel, write_lines
from pipeline.recipe import Recipe
from pipeline.stages.stage import Run, stage


def _reads(run: Run) -> list[object]:
    return [run["translated"], Frontend.files(run["model"]), *run["model"].glob(DICTIONARY_FILE)]


@stage(
    settings=["restore"],
    outputs={
        "hypotheses": {"restored": "restored.txt", "unrestored": "unrestored.txt"},
        "marked": {"unrestored": "unrestored.txt"},
    },
    reads=_reads,
)
def build(recipe: Recipe, translated: Path, model: Path, out: Path) -> None:
    """Write `restored.txt`, `unrestored.txt` with the markers left in, and `trace.jsonl`."""
    frontend, stored = Frontend.load(model), model / DICTIONARY_FILE
    dictionary = Dictionary.read(stored) if stored.exists() else Dictionary()
    restorer = Restorer(frontend.scheme, dictionary, frontend.source_vocabulary, recipe.restore)
    attention = path if (path := translated / "attention.txt").exists() else None
    segments = read_segments(translated / "source.txt", translated / "hypothesis.txt", attention)
    restored, unrestored, trace = [], [], list[str]()
    for number, line in enumerate(map(json.loads, read_lines(translated / "lines.jsonl")), 1):
        words, outputs = [], []
        for terms, (source, output, weights) in zip(line, islice(segments, len(line)), strict=True):
            result = restorer.restore(source, output, weights, {int(i): terms[i] for i in terms})
            words.append(result.tokens)
            outputs.append(restorer.scheme.words_only(output))
            trace += format_trace(number, result.replacements)
        restored.append(frontend.join(words))
        unrestored.append(frontend.join(outputs))
    write_lines(out / "restored.txt", restored)
    write_lines(out / "unrestored.txt", unrestored)
    write_lines(out / "trace.jsonl", trace)


def read_segments(
    source: Path,
    hypothesis: Path,
    attention: Path | None,
    encoding: str = "utf-8",
    longest: float = math.inf,
) -> Iterator[tuple[list[str], list[str], np.ndarray | None]]:
    """Each line's source tokens, output tokens and attention, from this toolkit or another."""
    rows = read_parallel(*filter(None, (source, hypothesis, attention)), encoding=encoding)
    for number, lines in enumerate(rows, 1):
        tokens, output, weights = split_tokens(lines[0]), split_tokens(lines[1]), None
        if max(len(tokens), len(output)) > longest:
            raise UserError(
                f"Line {number} of {display_name(source)} or {display_name(hypothesis)} has over "
                f"{longest:,} tokens. Give one sentence a line."
            )
        if attention:
            with at_line(attention, number):
                weights = parse_attention(lines[2], len(tokens), len(output))
        yield tokens, output, weights
