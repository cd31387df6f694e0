"""The splits that local files hold, worked out from their names alone."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from nmt.errors import UserError
from nmt.formats.reading import Pair, Reading
from pipeline.corpora.aligned import read_aligned
from pipeline.corpora.localization import read_po, read_tmx, read_xliff
from pipeline.corpora.tabular import read_delimited, read_json_lines, read_parquet

SPLITS = ("train", "dev", "test")
_ALIASES = {"training": "train", "val": "dev", "valid": "dev", "validation": "dev"}
_READERS = {
    ".tsv": read_delimited,
    ".csv": read_delimited,
    ".txt": read_delimited,
    ".jsonl": read_json_lines,
    ".ndjson": read_json_lines,
    ".json": read_json_lines,
    ".parquet": read_parquet,
    ".tmx": read_tmx,
    ".xlf": read_xliff,
    ".xliff": read_xliff,
    ".po": read_po,
}
_COMPRESSION = re.compile(r"\.(gz|bz2|xz|zst)$")
_SIDE = r"(?:(.*?)(?:-src|-ref)?[._-])?(%s|%s)(?:[-_](?:[a-z][a-z]|han[st]))?"
_SHARD = re.compile(r"-\d{5}-of-\d{5}.*")
_NOT_DATA = re.compile(r"[._]|readme|licen[cs]e|dataset_info", re.IGNORECASE)


class Split(NamedTuple):
    """Pairs that are not read until asked for, and the local files that they come from."""

    read: Callable[[], Iterator[Pair]]
    files: tuple[Path, ...] = ()


Corpus = dict[str, Split]


def split_name(name: str) -> str:
    return _ALIASES.get(name.lower(), name.lower())


def aligned_split(source: Path, target: Path, reading: Reading) -> Split:
    return Split(partial(read_aligned, source, target, reading.encoding), (source, target))


def open_local(path: Path, reading: Reading) -> Corpus:
    """Open a folder, a file with both languages, or the stem or either half of a pair of files."""
    if path.is_dir():
        return find_splits(path.iterdir(), reading, str(path))
    if path.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise UserError(f"{path} is a spreadsheet. Save it as CSV.")
    name = _parse_name(path, reading.langs)
    if path.exists() and not (name and name.lang):
        return {"all": _bilingual_split([path], reading)}
    stem = name.stem if name and path.exists() else _stem(path.name.lower(), reading.langs)
    beside = path.parent.iterdir() if path.parent.is_dir() else ()
    names = {p: _parse_name(p, reading.langs) for p in beside}
    files = [p for p, n in names.items() if n and n.stem == stem and (n.lang or not path.exists())]
    if not files:
        raise UserError(
            f"{path}: no such file or folder. `nmt download --help` lists the known corpora."
        )
    return {"all": _one_split(files, reading)}


def find_splits(paths: Iterable[Path], reading: Reading, where: str) -> Corpus:
    """Group files named like `SPLIT.LANG` or `SPLIT.tsv`. Any others are ignored."""
    groups = defaultdict(list)
    for path in sorted(paths):
        name = _parse_name(path, reading.langs)
        if name and path.is_file() and not _NOT_DATA.match(path.name):
            groups[name.stem].append(path)
    corpus = {}
    for stem, files in groups.items():
        try:
            corpus[stem] = _one_split(files, reading)
        except UserError:
            if stem in SPLITS or len(groups) == 1:  # otherwise, strays that nobody asked for
                raise
    if not corpus:
        source, target = reading.langs
        raise UserError(
            f"{where} holds no {source}-{target} corpus. "
            f"Name its files like train.{source} and train.{target}, or train.tsv."
        )
    return corpus


class _Name(NamedTuple):
    stem: str
    lang: str | None  # None for a format that holds both languages


def _parse_name(path: Path, langs: tuple[str, str]) -> _Name | None:
    plain = _plain_name(path)
    side = re.fullmatch(_SIDE % langs, re.sub(r"\.(txt|sgml?)$", "", plain))
    if side and not _pair_tag(langs).search(side[0]):
        return _Name(_stem(side[1] or "all", langs), side[2])
    if Path(plain).suffix in _READERS:
        return _Name(_stem(_SHARD.sub("", Path(plain).stem), langs), None)
    return None


def _plain_name(path: Path) -> str:
    return _COMPRESSION.sub("", path.name.lower())


def _pair_tag(langs: tuple[str, str]) -> re.Pattern[str]:
    source, target = langs
    return re.compile(rf"(?:^|[._-])(?:{source}[-_]{target}|{target}[-_]{source})$")


def _stem(name: str, langs: tuple[str, str]) -> str:
    return split_name(_pair_tag(langs).sub("", name) or "all")


def _languages(files: list[Path], reading: Reading) -> set[str | None]:
    return {name.lang for path in files if (name := _parse_name(path, reading.langs))}


def _one_split(files: list[Path], reading: Reading) -> Split:
    languages = _languages(files, reading)
    if languages == {None} and (len(files) == 1 or all(_SHARD.search(p.name) for p in files)):
        return _bilingual_split(sorted(files), reading)
    if len(files) == 2 and languages == set(reading.langs):
        step = 1 if _languages(files[:1], reading) == {reading.langs[0]} else -1
        source, target = files[::step]
        return aligned_split(source, target, reading)
    if len(files) == 1:
        (missing,) = set(reading.langs) - languages
        raise UserError(f"{files[0]} has no {missing} file beside it. Add one, or change --langs.")
    raise UserError(
        f"{', '.join(map(str, sorted(files)))} all hold the same split. "
        "Move the extra files away, or name the two to use in data.train, data.dev or data.test."
    )


def _bilingual_split(files: list[Path], reading: Reading) -> Split:
    reader = _READERS.get(Path(_plain_name(files[0])).suffix, read_delimited)
    return Split(lambda: chain.from_iterable(reader(p, reading) for p in files), tuple(files))
