"""Translate raw text up to the model's own output, markers and all.

`source.txt`, `hypothesis.txt` and `attention.txt` have a line for each segment, as
`nmt postprocess` reads them. `lines.jsonl` lists each input line's segments by their terms.
"""

import json
import time
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from tqdm import tqdm

from nmt.frontend import Frontend
from nmt.model.config import CONFIG_FILE, DICTIONARY_FILE, WEIGHTS_FILE
from nmt.rare.attention import format_attention
from nmt.text.lines import read_blocks, refuse_long_lines, write_lines
from nmt.translator import Translator
from pipeline.recipe import Recipe
from pipeline.stages.stage import Run, stage
from pipeline.workspace.parallel import blocks_of

SPEED_FILE = "speed.json"


def _reads(run: Run) -> list[Path]:
    """Search opens the dictionary only for a shortlist."""
    search, files = run["recipe"].search, [run["source"]]
    for model in run["members"] or [run["model"]]:
        files += [model / WEIGHTS_FILE, model / CONFIG_FILE, *Frontend.files(model)]
        files += model.glob(DICTIONARY_FILE) if search.shortlist or search.fast else []
    return files


@stage(settings=["search"], outputs={"translated": "."}, reads=_reads)
def build(
    recipe: Recipe,
    source: Path,
    model: Path,
    members: Sequence[Path] | None,
    encoding: str,
    out: Path,
) -> None:
    """In a comparison, its `members` translate together, and their speed is saved."""
    raw = list(chain.from_iterable(refuse_long_lines(read_blocks(source, encoding), source)))
    translator = Translator.load(members or model, recipe.device, **recipe.search.model_dump())
    if members:
        translator.decode(raw[:1])  # or the first system would be timed with the imports
    started, best = time.monotonic(), []
    lines = translator.split(raw)
    segments = [segment for line in lines for segment in line]
    with tqdm(total=len(segments), unit=" sentences", disable=None, leave=False) as bar:
        for block in blocks_of(segments, 16 * recipe.search.batch_size):
            best += [beam[0] for beam in translator.search(block)]
            bar.update(len(block))
    if members:
        speed = {"lines_per_second": len(raw) / (time.monotonic() - started)}
        write_lines(out / SPEED_FILE, [json.dumps(speed)])
    decode = translator.frontend.target_vocabulary.decode
    write_lines(out / "source.txt", (" ".join(segment.tokens) for segment in segments))
    write_lines(out / "hypothesis.txt", (" ".join(decode(found.words)) for found in best))
    write_lines(out / "lines.jsonl", (json.dumps([s.terms for s in line]) for line in lines))
    if attention := [found.attention for found in best if found.attention is not None]:
        write_lines(out / "attention.txt", map(format_attention, attention))
