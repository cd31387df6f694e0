"""Put a trained model, its dictionary and its confidence in the folder that users load."""

import filecmp
import logging
import shutil
from pathlib import Path

from nmt.confidence import CONFIDENCE_FILE, Confidence, Features
from nmt.frontend import Frontend
from nmt.model.config import CONFIG_FILE, DICTIONARY_FILE, WEIGHTS_FILE
from nmt.rare.dictionary import Dictionary
from nmt.rare.rendering import translate_word
from nmt.text.lines import read_parallel
from pipeline.recipe import Recipe
from pipeline.stages.bucket import SUMMARY_FILE
from pipeline.stages.stage import Pair, stage
from pipeline.workspace.outputs import unused_name
from pipeline.workspace.progress import LOG_FILE

logger = logging.getLogger(__name__)
_FITTED_LINES = 1_000  # at most
_LONGEST = 2_000  # characters, in a line that is used for that


@stage(
    version=2,
    outputs={"model": ".", "source_vocab": "source.vocab"},
    reads=lambda run: [
        run["trained"],
        run["dictionary"],
        _inherited(run["recipe"]),
        run["raw_dev"],
    ],
)
def build(
    recipe: Recipe,
    trained: Path,
    dictionary: Path | Dictionary | None,
    raw_dev: Pair | None,
    out: Path,
) -> None:
    """The first dictionary to know a word decides it. Another model in the way is moved aside."""
    home = out.parent  # whose files `out` will replace
    for path in model_files(trained) if trained != out else ():
        shutil.copyfile(path, out / path.name)
    given = (each for each in (dictionary, *_inherited(recipe)) if each is not None)
    dictionaries = [Dictionary.read(each) if isinstance(each, Path) else each for each in given]
    if dictionaries:
        _in_use(Dictionary.merged(dictionaries), Frontend.load(out)).write(out / DICTIONARY_FILE)
    if raw_dev:
        _fitted_confidence(out, raw_dev, recipe.device).save(out)
    old = home / WEIGHTS_FILE
    if old.is_file() and not filecmp.cmp(old, out / WEIGHTS_FILE, shallow=False):
        aside = unused_name(home.resolve(), "previous")
        aside.mkdir()
        for path in model_files(home):  # all are copied before any goes, so one place has it whole
            shutil.copy2(path, aside)
        for path in model_files(home):
            path.unlink()
        logger.info(f"The earlier model was moved to {aside}")


def _inherited(recipe: Recipe) -> list[Path]:
    return list(recipe.base.glob(DICTIONARY_FILE)) if recipe.base else []


def _fitted_confidence(model: Path, dev: Pair, device: str) -> Confidence:
    """From the default search, so that other search settings do not change the model."""
    from sacrebleu import CHRF

    from nmt.translator import Translator

    pairs = [pair for pair in read_parallel(*dev) if all(0 < len(x) <= _LONGEST for x in pair)]
    pairs = pairs[:: len(pairs) // _FITTED_LINES + 1]
    translator = Translator.load(model, device, capture=False)
    frontend, decoded = translator.frontend, translator.decode(pair[0] for pair in pairs)
    rows = [(best, pair[1]) for (best, *_), pair in zip(decoded, pairs, strict=True) if best.source]
    chrf = CHRF(lowercase=frontend.target_tokenizer.lowercase).sentence_score
    return Confidence.fit(
        [Features.of(best, frontend.source_vocabulary) for best, _ in rows],
        [chrf(best.text, [reference]).score for best, reference in rows],
    )


def _in_use(dictionary: Dictionary, frontend: Frontend) -> Dictionary:
    """Only what translating can use, since a model is handed on and entries are training text.

    That is a word's translation if restoring would write it, and those of its others that the
    model can write itself. Of an unknown word that is always copied, nothing is kept.
    """
    rows, known = [], frontend.target_vocabulary
    for word in dictionary:
        used = translate_word(word, dictionary, starts_sentence=True)
        if used or word in frontend.source_vocabulary:
            rows += [e for e in dictionary.entries(word) if e.target == used or e.target in known]
    return Dictionary(rows)


def model_files(folder: Path) -> list[Path]:
    names = CONFIG_FILE, WEIGHTS_FILE, DICTIONARY_FILE, CONFIDENCE_FILE, LOG_FILE, SUMMARY_FILE
    paths = [*(folder / name for name in names), *Frontend.files(folder)]
    return [path for path in paths if path.is_file()]
