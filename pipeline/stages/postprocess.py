"""Replace the markers in a model's tokenized output by words, and join those into raw lines.

The ecotax portico in Pont-de-Buis / Le unk1 unk-1 de unk0 > Le portique écotaxe de Pont-de-Buis
"""

import logging
import math
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

import numpy as np
from pydantic import ValidationError

from nmt.errors import UserError
from nmt.frontend import Frontend
from nmt.line.checks import describe_failures
from nmt.line.segments import Line
from nmt.line.writing import Output
from nmt.model.config import DICTIONARY_FILE
from nmt.rare.attention import parse_attention
from nmt.rare.dictionary import Dictionary
from nmt.rare.files import at_line, split_tokens
from nmt.rare.restore import format_trace
from nmt.text.lines import display_name, read_lines, read_parallel, write_lines
from pipeline.recipe import Recipe
from pipeline.stages.stage import Run, stage
from pipeline.stages.translate import LINE

logger = logging.getLogger(__name__)


def _reads(run: Run) -> list[object]:
    return [run["translated"], Frontend.files(run["model"]), *run["model"].glob(DICTIONARY_FILE)]


@stage(
    settings=["restore"],
    outputs={
        "hypotheses": {"restored": "restored.txt", "unrestored": "unrestored.txt"},
        "marked": {"unrestored": "unrestored.txt"},
    },
    version=2,
    reads=_reads,
)
def build(recipe: Recipe, translated: Path, model: Path, out: Path) -> None:
    """Write `restored.txt`, `unrestored.txt` with the markers left in, and `trace.jsonl`."""
    frontend, stored = Frontend.load(model), model / DICTIONARY_FILE
    dictionary = Dictionary.read(stored) if stored.exists() else Dictionary()
    writer = frontend.writer(dictionary, recipe.restore)
    attention = path if (path := translated / "attention.txt").exists() else None
    segments = read_segments(translated / "source.txt", translated / "hypothesis.txt", attention)
    restored, unrestored, trace, failed = [], [], list[str](), {}
    for number, line in enumerate(_read_lines(translated / "lines.jsonl"), 1):
        outputs = [
            Output(tokens, weights) for _, tokens, weights in islice(segments, len(line.segments))
        ]
        written = writer.write(line, outputs)
        restored.append(written.text)
        unrestored.append(writer.with_markers(line, outputs))
        trace += format_trace(number, chain.from_iterable(written.replacements))
        failed[number] = written.failed
    for message in describe_failures(failed, limit=10):
        logger.info(message)
    write_lines(out / "restored.txt", restored)
    write_lines(out / "unrestored.txt", unrestored)
    write_lines(out / "trace.jsonl", trace)


def _read_lines(path: Path) -> Iterator[Line]:
    try:
        yield from map(LINE.validate_json, read_lines(path))
    except ValidationError:
        raise UserError(
            f"{path} is damaged, or from an earlier release. Translate again."
        ) from None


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
