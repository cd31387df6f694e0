"""Translate the test set again, with the training pairs as a translation memory.

That is done for a corpus that is a memory by its format: TMX, XLIFF or PO.
"""

from collections.abc import Iterable
from pathlib import Path

from nmt.formats import po, tmx, xliff
from nmt.formats.known import FORMATS
from nmt.memory.store import Memory
from nmt.text.compression import plain_name
from nmt.text.lines import read_lines, read_parallel, write_lines
from nmt.translator import Translator
from pipeline.recipe import Recipe
from pipeline.stages.stage import Pair, stage
from pipeline.workspace.parallel import blocks_of


def is_memory(files: Iterable[Path]) -> bool:
    return any(FORMATS.get(Path(plain_name(file)).suffix) in (tmx, xliff, po) for file in files)


@stage(
    settings=["search", "restore"],
    outputs={"with_memory": "memory.txt"},
    needed=lambda run: is_memory(run["corpus_files"]),
)
def build(recipe: Recipe, source: Path, raw_train: Pair, model: Path, out: Path) -> None:
    translator = Translator.load(model, recipe.device, recipe.restore, **recipe.search.model_dump())
    memory = Memory((pair[0], pair[1]) for pair in read_parallel(*raw_train))
    blocks = blocks_of(read_lines(source), 16 * recipe.search.batch_size)
    translated = (text for block in blocks for text in translator.translate(block, memory=memory))
    write_lines(out / "memory.txt", translated)
