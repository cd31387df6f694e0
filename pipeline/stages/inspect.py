"""Save what a model shows of itself: attention, vectors, gradients, coverage and training.

nmt inspect --model model --source test.en --phrases phrases.txt --out inspection
"""

import json
import logging
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from nmt.errors import UserError
from nmt.evaluation.inspection import coverage, principal_components
from nmt.frontend import Frontend
from nmt.model.config import BUCKETS_FILE, LOG_FILE
from nmt.text.lines import display_name, read_lines, read_text
from nmt.text.marks import shown
from nmt.translator import Translator
from pipeline.recipe import Recipe
from pipeline.report.saved import INSPECTION, write_metrics
from pipeline.stages.stage import stage

logger = logging.getLogger(__name__)
MAX_HEAT_MAPS = 50
_HEAT_MAP_LENGTHS = (8, 14, 20)  # source tokens
_MAX_HEAT_MAP_SIDE = 60  # tokens; beyond that, no label can be read


@stage(settings=["report.phrases"], outputs={"inspection": "."})
def build(
    recipe: Recipe, source: Path, model: Path, every: bool | None, encoding: str, out: Path
) -> None:
    """Write `inspection.json`. It has attention for `every` line of `source`, or for a few."""
    lines = [line for line in read_lines(source, encoding) if line.strip()]
    if not lines:
        raise UserError(f"{display_name(source)} is empty. Give some source sentences.")
    translator = Translator.load(model, device=recipe.device)
    sentences = list(map(translator.frontend.source_tokenizer.tokenize, lines))
    if every and len(lines) > MAX_HEAT_MAPS:
        logger.warning(f"Drawing the first {MAX_HEAT_MAPS} of {len(lines):,} sentences.")
    drawn = lines[:MAX_HEAT_MAPS] if every else _typical(translator, lines, sentences)
    numbers: dict[str, Any] = {
        "source": source.name,
        "attention": _attention(translator, drawn),
        "coverage": coverage(sentences, translator.frontend.source_vocabulary),
        "training": training_log(model),
        "gradients": gradients(model, lines),
    }
    if phrases := recipe.report.phrases:
        points, variance = principal_components(translator.sentence_vectors(phrases))
        numbers["phrases"] = {"texts": phrases, "points": points, "variance": variance}
    if (buckets := model / BUCKETS_FILE).exists():
        numbers["buckets"] = json.loads(read_text(buckets))
    write_metrics(out / INSPECTION, {"models": {"model": numbers}})


def _typical(
    translator: Translator, lines: Sequence[str], sentences: Sequence[Sequence[str]]
) -> list[str]:
    """A short, a middling and a long line; with one unknown word, where possible."""

    def unfitness(line: int, length: int) -> int:
        unknown = sum(t not in translator.frontend.source_vocabulary for t in sentences[line])
        return abs(len(sentences[line]) - length) + abs(unknown - 1)

    chosen = dict.fromkeys(
        lines[min(range(len(lines)), key=lambda line: unfitness(line, length))]
        for length in _HEAT_MAP_LENGTHS
    )
    return list(chosen)


def _attention(translator: Translator, lines: Sequence[str]) -> list[dict[str, Any]]:
    side = slice(_MAX_HEAT_MAP_SIDE)
    return [
        {
            "source": list(map(shown, best.source[side])),
            "target": best.restored_tokens()[side],
            "translation": best.text,
            "cut": max(best.attention.shape) > _MAX_HEAT_MAP_SIDE,
            "weights": best.attention[side, side].astype(float).round(4).tolist(),
        }
        for best, *_ in translator.decode(lines)
        if best.attention is not None and best.attention.size
    ]


def gradients(model: Path, lines: Sequence[str]) -> list[float]:
    """`gradient_by_distance` on raw lines."""
    from nmt.model.devices import find_device
    from nmt.model.gradients import gradient_by_distance
    from nmt.model.store import load_model

    frontend = Frontend.load(model)
    sources = [frontend.source_ids(frontend.source_tokenizer.tokenize(line)) for line in lines]
    return gradient_by_distance(load_model(model, find_device("cpu")), sources)


def training_log(model: Path) -> list[dict[str, Any]]:
    """The records, less the values that JSON cannot hold, such as a diverged model's loss."""
    path = model / LOG_FILE
    records = map(json.loads, read_lines(path)) if path.exists() else []
    return [
        {key: x for key, x in record.items() if isinstance(x, int | float) and math.isfinite(x)}
        for record in records
    ]
