"""Put a trained model, its dictionary and what is fitted on dev in the folder that users load."""

import filecmp
import logging
import shutil
from pathlib import Path

from nmt.confidence import Confidence, Features
from nmt.errors import UserError
from nmt.folder import model_files
from nmt.frontend import Frontend
from nmt.model.config import DICTIONARY_FILE, WEIGHTS_FILE
from nmt.rare.dictionary import Dictionary
from nmt.rare.rendering import translate_word
from nmt.search.shortlist import fit_frequent
from nmt.text.lines import read_parallel
from pipeline.recipe import Recipe
from pipeline.stages.stage import Pair, stage
from pipeline.workspace.outputs import unused_name

logger = logging.getLogger(__name__)
_FITTED_LINES = 1_000  # at most
_LONGEST = 2_000  # characters, in a line that is used for that


@stage(
    settings=["export"],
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
    for path in model_files(trained) if trained != out else ():
        shutil.copyfile(path, out / path.name)
    given = (each for each in (dictionary, *_inherited(recipe)) if each is not None)
    dictionaries = [Dictionary.read(each) if isinstance(each, Path) else each for each in given]
    if dictionaries:
        _in_use(Dictionary.merged(dictionaries), Frontend.load(out)).write(out / DICTIONARY_FILE)
    if raw_dev:
        _fit(out, raw_dev, recipe.device)
    if recipe.export:
        _export(out)
    set_earlier_aside(out)


def set_earlier_aside(out: Path) -> None:
    """Keep any other model in the folder whose files those of `out` will replace."""
    home = out.parent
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


def _export(model: Path) -> None:
    """The model is whole without its graphs, so a training is not lost for their sake."""
    from nmt.export.exporter import export

    try:
        export(model)
    except UserError as error:
        logger.warning(error)


def _fit(model: Path, dev: Pair, device: str) -> None:
    """The confidence and the shortlist, by the default search, so that others change no model."""
    from sacrebleu import CHRF

    from nmt.translator import Translator

    pairs = [pair for pair in read_parallel(*dev) if all(0 < len(x) <= _LONGEST for x in pair)]
    pairs = pairs[:: len(pairs) // _FITTED_LINES + 1]
    translator = Translator.load(model, device, capture=False)
    frontend, decoded = translator.frontend, translator.decode(pair[0] for pair in pairs)
    rows = [(best, pair[1]) for (best, *_), pair in zip(decoded, pairs, strict=True) if best.source]
    chrf = CHRF(lowercase=frontend.target_tokenizer.lowercase).sentence_score
    Confidence.fit(
        [Features.of(best, frontend.source_vocabulary) for best, _ in rows],
        [chrf(best.text, [reference]).score for best, reference in rows],
    ).save(model)
    if translator.dictionary:
        outputs = ((best.source, best.tokens) for best, _ in rows)
        translations = translator.settings.shortlist_translations
        fit_frequent(translator.dictionary, frontend.tables[1], translations, outputs, model)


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
