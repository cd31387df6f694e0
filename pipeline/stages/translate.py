"""Translate raw text up to the model's own output, markers and all.

`source.txt`, `hypothesis.txt` and `attention.txt` have a line for each segment, as
`nmt postprocess` reads them. `lines.jsonl` has each input line as it was read: its segments,
with the spans, markup and layout that `postprocess` puts back.
"""

import json
import time
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from pydantic import TypeAdapter
from tqdm import tqdm

from nmt.frontend import Frontend
from nmt.line.segments import Line
from nmt.model.config import CONFIG_FILE, DICTIONARY_FILE, WEIGHTS_FILE
from nmt.rare.attention import format_attention
from nmt.text.lines import read_blocks, refuse_long_lines, write_lines
from nmt.translator import Translator
from pipeline.recipe import Recipe
from pipeline.stages.stage import Run, stage
from pipeline.workspace.parallel import blocks_of

SPEED_FILE = "speed.json"
LINE = TypeAdapter(Line)


def _reads(run: Run) -> list[Path]:
    files = [run["source"]]
    for model in run["members"] or [run["model"]]:
        files += [model / WEIGHTS_FILE, model / CONFIG_FILE, *Frontend.files(model)]
        files += model.glob(DICTIONARY_FILE)
    return files


@stage(settings=["search"], outputs={"translated": "."}, version=2, reads=_reads)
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
    lines = translator.read(raw)
    segments = [segment for line in lines for segment in line.segments]
    with tqdm(total=len(segments), unit=" sentences", disable=None, leave=False) as bar:
        for block in blocks_of(segments, 16 * recipe.search.batch_size):
            best += [beam[0] for beam in translator.search(block)]
            bar.update(len(block))
    if members:
        speed = {"lines_per_second": len(raw) / (time.monotonic() - started)}
        write_lines(out / SPEED_FILE, [json.dumps(speed)])
    decode = translator.frontend.tables[1].decode
    write_lines(out / "source.txt", (" ".join(segment.tokens) for segment in segments))
    write_lines(out / "hypothesis.txt", (" ".join(decode(found.words)) for found in best))
    write_lines(out / "lines.jsonl", (LINE.dump_json(line).decode() for line in lines))
    if attention := [found.attention for found in best if found.attention is not None]:
        write_lines(out / "attention.txt", map(format_attention, attention))
