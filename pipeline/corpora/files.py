"""The splits that local files hold, worked out from their names alone."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from nmt.errors import UserError
from nmt.formats import aligned
from nmt.formats.known import holds_pairs, read_pairs
from nmt.formats.reading import Pair, Reading
from nmt.text.compression import plain_name
from nmt.text.languages import (
    Language,
    closest_variant,
    language_code,
    named_language,
    named_pair,
    parse_tag,
)
from pipeline.corpora.trees import is_translators, read_tree, tree_files

SPLITS = ("train", "dev", "test")
_ALIASES = dict.fromkeys(("val", "valid", "validation", "devel", "development"), "dev")
_ALIASES["training"] = "train"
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
    return Split(partial(aligned.read, source, target, reading), (source, target))


def open_local(path: Path, reading: Reading) -> Corpus:
    """Open a folder, a file with both languages, or the stem or either half of a pair of files."""
    if path.is_dir():
        return open_folder(path, list(path.iterdir()), path.rglob("*"), reading, str(path))
    name = _parse_name(path, reading.langs) if path.exists() else None
    if path.exists() and not (name and name.language):
        return {"all": _bilingual_split([path], reading)}
    stem = name.stem if name else _stem(path.name.lower(), reading.langs)
    beside = _named_files(path.parent.iterdir() if path.parent.is_dir() else (), reading)
    files = [n for n in beside if n.stem == stem and (n.language or not name)]
    if name and name.language:  # the file that was named is used, whatever else could stand for it
        code = name.language.code
        files = [name, *(n for n in files if n.language and n.language.code != code)]
    if not files:
        raise UserError(
            f"{path}: no such file or folder. `nmt download --help` lists the known corpora."
        )
    return {"all": _one_split(files, reading)}


def open_archive(root: Path, files: Sequence[Path], reading: Reading, where: str) -> Corpus:
    """Splits may lie anywhere in an archive, but a `test.po` deep in a tree is no test set."""
    top = min((len(path.parts) for path in files if is_translators(path)), default=0)
    named = [path for path in files if not is_translators(path) or len(path.parts) == top]
    return open_folder(root, named, files, reading, where)


def open_folder(
    root: Path, named: Sequence[Path], every: Iterable[Path], reading: Reading, where: str
) -> Corpus:
    """The splits that the `named` files give, or a tree of translators' files among `every` path.

    A tree is train unless a name says otherwise, or most of the data is of another kind.
    """
    names = _named_files(named, reading)
    held_out = [name.path for name in names if name.stem in ("dev", "test")]
    rest = [n for n in names if n.path not in held_out and not _NOT_DATA.match(n.path.name)]
    if not any(name.language or _is_training(name.stem) for name in rest):
        files = [path for path in tree_files(root, every, reading.langs) if path not in held_out]
        if len(files) > sum(not is_translators(name.path) for name in rest):
            corpus = find_splits(held_out, reading, where) if held_out else {}
            return corpus | {"train": Split(partial(read_tree, files, reading), tuple(files))}
    return find_splits(named, reading, where)


def find_splits(paths: Iterable[Path], reading: Reading, where: str) -> Corpus:
    """Group files named like `SPLIT.LANG` or `SPLIT.tsv`."""
    groups = defaultdict(list)
    for name in _named_files(paths, reading):
        if not _NOT_DATA.match(name.path.name):
            groups[name.stem].append(name)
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
    training = list(filter(_is_training, corpus))
    if len(training) == 1 < len(corpus):  # such as `40194_train`, or IWSLT's `train.tags`
        corpus["train"] = corpus[training[0]]
    return corpus


def _is_training(stem: str) -> bool:
    return "train" in map(split_name, re.split(r"[\W_]", stem))


class _Name(NamedTuple):
    path: Path
    stem: str
    language: Language | None = None  # None for a format that holds both
    role: str = ""  # WMT's `-src` or `-ref`


def _named_files(paths: Iterable[Path], reading: Reading) -> list[_Name]:
    """A link that leads nowhere is among them, so that it is refused rather than missed."""
    names = (_parse_name(path, reading.langs) for path in sorted(paths) if not path.is_dir())
    return list(filter(None, names))


def _parse_name(path: Path, langs: tuple[str, str]) -> _Name | None:
    plain, codes = plain_name(path), [parse_tag(lang).code for lang in langs]
    text = re.sub(r"\.(txt|sgml?|xml)$", "", plain)
    for word in re.finditer(r"[^\W_]+", text):
        before, tag = text[: word.start()], text[word.start() :]
        # `train.fra` is one side, but `fra.txt` is how Tatoeba's tables are named.
        spelled = before.endswith(".") or word[0] in map(language_code, langs)
        if re.fullmatch(r"[a-z]+[-_][a-z]+", tag) and named_pair(tag, langs):
            break
        language = named_language(tag, langs) if spelled and "." not in tag else None
        if language and language.code in codes:
            stem, role = re.split(r"(?=(?:-src|-ref)?$)", before[:-1], maxsplit=1)
            return _Name(path, _stem(stem, langs), language, role)
    if holds_pairs(path):
        return _Name(path, _stem(_SHARD.sub("", Path(plain).stem), langs))
    return None


def _pair_tag(langs: tuple[str, str]) -> re.Pattern[str]:
    source, target = map(language_code, langs)
    return re.compile(rf"(?:^|[._-])(?:{source}[-_]{target}|{target}[-_]{source})$")


def _stem(name: str, langs: tuple[str, str]) -> str:
    return split_name(_pair_tag(langs).sub("", name) or "all")


def _one_split(names: list[_Name], reading: Reading) -> Split:
    paths, offered = [name.path for name in names], [n.language for n in names if n.language]
    if not offered and (len(paths) == 1 or all(_SHARD.search(path.name) for path in paths)):
        return _bilingual_split(paths, reading)
    sides = []
    for lang, role in zip(reading.langs, ("-src", "-ref"), strict=True):
        best = closest_variant(lang, offered, paths[0].parent)
        side = [name for name in names if best and name.language == best]
        sides.append([n.path for n in side if n.role == role] or [n.path for n in side])
        if not side and len(offered) == len(names):
            listed = ", ".join(map(str, paths))
            raise UserError(f"{listed} has no {lang} file beside it. Add one, or change --langs.")
    if len(offered) == len(names) and all(len(side) == 1 for side in sides):
        return aligned_split(sides[0][0], sides[1][0], reading)
    raise UserError(
        f"{', '.join(map(str, paths))} all hold the same split. "
        "Move the extra files away, or name the two to use in data.train, data.dev or data.test."
    )


def _bilingual_split(files: list[Path], reading: Reading) -> Split:
    return Split(lambda: chain.from_iterable(read_pairs(p, reading) for p in files), tuple(files))
