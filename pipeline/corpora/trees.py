"""A tree of translators' files, such as a project's `locale` folder, read as one corpus."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from nmt.formats import po, tmx, xliff
from nmt.formats.known import FORMATS, read_pairs
from nmt.formats.reading import OtherLanguagesError, Pair, Reading
from nmt.text.compression import plain_name
from nmt.text.languages import Language, choose_variants, named_language, parse_tag

log = logging.getLogger(__name__)


def is_translators(path: Path) -> bool:
    return FORMATS.get(Path(plain_name(path)).suffix) in (po, tmx, xliff)


def tree_files(root: Path, paths: Iterable[Path], langs: tuple[str, str]) -> list[Path]:
    """The translators' files among `paths`, in order, less the hidden ones.

    Where names stand for languages, as `locale/de` beside `locale/fr` or `app.de.po` beside
    `app.fr.po`, only those of the translation are taken. English is taken for the original.
    """
    wanted = langs[0] if parse_tag(langs[1]).code == "en" else langs[1]
    names = {
        path: name
        for path in sorted(filter(is_translators, paths))
        if not (path.is_dir() or re.search(r"(^|/)\.", name := path.relative_to(root).as_posix()))
    }
    places: dict[str, dict[Path, Language]] = defaultdict(dict)  # by what precedes the language
    for path, name in names.items():
        for part in re.finditer(r"[^/.]+(?=[/.])", name):
            if language := named_language(part[0], langs):
                places[name[: part.start()]][path] = language
    others: set[Path] = set()
    for place, languages in places.items():
        if chosen := choose_variants(wanted, set(languages.values()), root / place):
            others |= {path for path, language in languages.items() if language not in chosen}
    return [path for path in names if path not in others]


def read_tree(files: Sequence[Path], reading: Reading) -> Iterator[Pair]:
    """A file in other languages is passed over, unless all are."""
    refusals = []
    for path in files:
        try:
            yield from read_pairs(path, reading)
        except OtherLanguagesError as error:
            refusals.append((path.name, error))
    if len(refusals) == len(files):
        raise refusals[0][1]
    if refusals:
        count, first = len(refusals), refusals[0][0]
        log.warning(f"Passed over files in other languages: {count:,}, such as {first}.")
