"""Put a trained model and its dictionary in the folder that users load."""

import filecmp
import logging
import shutil
from collections.abc import Sequence
from pathlib import Path

from nmt.frontend import Frontend
from nmt.model.config import CONFIG_FILE, DICTIONARY_FILE, WEIGHTS_FILE
from nmt.rare.dictionary import Dictionary
from nmt.rare.rendering import translate_word
from pipeline.stages.bucket import SUMMARY_FILE
from pipeline.workspace.outputs import unused_name
from pipeline.workspace.progress import LOG_FILE

logger = logging.getLogger(__name__)


def assemble_model(trained: Path, dictionaries: Sequence[Path], home: Path, out: Path) -> None:
    """Fill `out`, which will replace the files in `home`; another model there is moved aside."""
    for path in model_files(trained):
        shutil.copyfile(path, out / path.name)
    finish_model([Dictionary.read(path) for path in dictionaries], None, home, out)


def finish_model(
    dictionaries: Sequence[Dictionary], base: str | None, home: Path, out: Path
) -> None:
    """Add the dictionaries, the first to know a word deciding it, and make room in `home`."""
    if base and (Path(base) / DICTIONARY_FILE).is_file():
        dictionaries = [*dictionaries, Dictionary.read(Path(base) / DICTIONARY_FILE)]
    if dictionaries:
        _in_use(Dictionary.merged(dictionaries), Frontend.load(out)).write(out / DICTIONARY_FILE)
    old = home / WEIGHTS_FILE
    if old.is_file() and not filecmp.cmp(old, out / WEIGHTS_FILE, shallow=False):
        aside = unused_name(home.resolve(), "previous")
        aside.mkdir()
        for path in model_files(home):  # all are copied before any goes, so one place has it whole
            shutil.copy2(path, aside)
        for path in model_files(home):
            path.unlink()
        logger.info(f"The earlier model was moved to {aside}")


def _in_use(dictionary: Dictionary, frontend: Frontend) -> Dictionary:
    """Only what translating can use, since a model is handed on and entries are training text.

    That is a word's translation if restoring would write it, and those of its others that the
    model can write itself. Of an unknown word that is always copied, nothing is kept.
    """
    entries = []
    for word in dictionary:
        written = translate_word(word, dictionary, starts_sentence=True)
        if written or word in frontend.source_vocabulary:
            known = frontend.target_vocabulary
            entries += [
                e for e in dictionary.entries(word) if e.target == written or e.target in known
            ]
    return Dictionary(entries)


def model_files(folder: Path) -> list[Path]:
    names = CONFIG_FILE, WEIGHTS_FILE, DICTIONARY_FILE, LOG_FILE, SUMMARY_FILE
    paths = [*(folder / name for name in names), *Frontend.files(folder)]
    return [path for path in paths if path.is_file()]
