"""Translate a run's test set up to the model's own output, markers and all.

`source.txt`, `hypothesis.txt` and `attention.txt` have a line for each segment, as
`nmt postprocess` reads them. `lines.jsonl` lists each input line's segments by their terms.
"""

import json
from pathlib import Path

from tqdm import tqdm

from nmt.rare.attention import format_attention
from nmt.settings.search import SearchSettings
from nmt.text.lines import read_lines, write_lines
from nmt.translator import Translator
from pipeline.workspace.parallel import blocks_of


def translate(model: Path, source: Path, settings: SearchSettings, device: str, out: Path) -> None:
    translator = Translator.load(model, device, **settings.model_dump())
    lines = translator.split(list(read_lines(source)))
    segments = [segment for line in lines for segment in line]
    best = []
    with tqdm(total=len(segments), unit=" sentences", disable=None, leave=False) as bar:
        for block in blocks_of(segments, 16 * settings.batch_size):
            best += [beam[0] for beam in translator.search(block)]
            bar.update(len(block))
    decode = translator.frontend.target_vocabulary.decode
    write_lines(out / "source.txt", (" ".join(segment.tokens) for segment in segments))
    write_lines(out / "hypothesis.txt", (" ".join(decode(found.words)) for found in best))
    write_lines(out / "lines.jsonl", (json.dumps([s.terms for s in line]) for line in lines))
    if attention := [found.attention for found in best if found.attention is not None]:
        write_lines(out / "attention.txt", map(format_attention, attention))
