"""Count the links on which both directions of the aligner agree into word translations."""

import json
import logging
from pathlib import Path

from nmt.align.aligner import Priors
from nmt.model.config import DICTIONARY_FILE
from nmt.rare.dictionary import Dictionary
from pipeline.recipe import Recipe
from pipeline.stages.align import PRIORS
from pipeline.stages.stage import Pair, stage
from pipeline.stages.vocab import count_file

log = logging.getLogger(__name__)


@stage(
    settings=["dictionary"],
    outputs={"dictionary": DICTIONARY_FILE},
    needed=lambda run: run["alignment"],
)
def build(recipe: Recipe, text: Pair, alignment: Path, encoding: str, out: Path) -> None:
    source, target = (count_file(path, encoding) for path in text)
    pairs = json.loads((alignment / "counts.json").read_bytes())["pairs"]
    links = Priors.read(alignment / PRIORS).pairs
    dictionary = Dictionary.from_counts(links, source, target, pairs, recipe.dictionary)
    dictionary.write(out / DICTIONARY_FILE)
    log.info(f"The dictionary translates {len(dictionary):,} of {len(source):,} words.")
