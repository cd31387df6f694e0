"""Bring a corpus from anywhere, in any format, to plain files: `SPLIT.LANG`, a sentence a line.

For example, a zip archive that holds `train.tsv` and `valid.tsv` becomes `train.en`, `train.fr`,
`dev.en` and `dev.fr`. Text is normalized, so that no line break in a field can shift the pairs
after it. Nothing is filtered: that is the work of `clean`, which counts what it drops.
"""

import logging
import re
from collections import deque
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack
from functools import cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from nmt.errors import UserError
from nmt.formats.reading import Pair, Reading
from nmt.text.lines import normalize, read_lines
from pipeline.corpora.aligned import read_aligned
from pipeline.corpora.archives import is_archive
from pipeline.corpora.fetch import is_url
from pipeline.corpora.files import SPLITS, Corpus, Split, aligned_split, open_local, split_name
from pipeline.corpora.settings import DataSettings
from pipeline.corpora.specs import is_local, local_path, open_corpus
from pipeline.parallel import blocks_of, map_blocks

log = logging.getLogger(__name__)


def download(
    data: DataSettings,
    langs: tuple[str, str],
    seed: int,
    out: Path,
    hold_out: Collection[str] = (),
) -> None:
    """Write the splits that `data` names, and split those of `hold_out` that it lacks off train."""
    reading = Reading(langs, data.columns, data.encoding)
    with ExitStack() as stack:
        corpus = cache(lambda spec: stack.enter_context(open_corpus(spec, reading, out)))
        splits = {
            name: aligned_split(local_path(source), local_path(target), reading)
            for name, (source, target) in _file_pairs(data).items()
        }
        for name, origin in _origins(data).items():
            if split := origin.choose(corpus(origin.spec), name):
                splits[name] = split
        if "train" not in splits and (hold_out or not splits):
            found = f"{data.corpus} has {', '.join(corpus(data.corpus))}" if data.corpus else ""
            raise UserError(
                f"There are no training pairs{found and f': {found}, but no train'}. "
                "Give --train SOURCE TARGET, or a corpus that has them."
            )
        missing = [name for name in ("test", "dev") if name in hold_out and name not in splits]
        counts = {}
        for name in filter(splits.__contains__, SPLITS):
            limit = data.max_pairs if name == "train" and not missing else None
            counts[name] = _copy(splits[name], _paths(out, name, langs), limit)
    if missing:
        counts |= _split_off(missing, out, langs, seed, data.max_pairs)
    for name in filter(counts.__contains__, SPLITS):
        log.info(
            "%s: %s pairs%s", name, f"{counts[name]:,}", ", split off train" * (name in missing)
        )


def local_inputs(data: DataSettings, langs: tuple[str, str]) -> list[Path]:
    """The local files that `download` would read, found without opening any."""
    locations = [location for pair in _file_pairs(data).values() for location in pair]
    paths = [Path(location).expanduser() for location in locations if not is_url(location)]
    for name, origin in _origins(data).items():
        if not is_local(origin.spec):
            continue
        if is_archive(path := local_path(origin.spec)):
            paths.append(path)
        elif split := origin.choose(open_local(path, Reading(langs)), name):
            paths += split.files
    for path in paths:
        if not path.exists() or path.is_dir():
            raise UserError(f"{path}: no such file.")
    return list(dict.fromkeys(paths))


class _Origin(NamedTuple):
    """Where a split comes from."""

    spec: str
    split: str | None = None  # a name that the user chose, which must exist
    borrowed: bool = False  # from a corpus named for this split alone

    def choose(self, corpus: Corpus, name: str) -> Split | None:
        wanted = self.split or name
        if wanted in corpus:
            return corpus[wanted]
        if len(corpus) == 1 and not self.split:
            ((only, split),) = corpus.items()
            if self.borrowed or (name == "train" and only not in SPLITS):
                return split
        if self.split or self.borrowed:
            raise UserError(f"{self.spec} has no split {wanted}, only {', '.join(corpus)}.")
        return None


def _file_pairs(data: DataSettings) -> dict[str, tuple[str, str]]:
    return {name: pair for name in SPLITS if (pair := getattr(data, name))}


def _origins(data: DataSettings) -> dict[str, _Origin]:
    """The origin of each split that no pair of files stands in for."""
    origins = {}
    for name, other in zip(SPLITS, (None, data.dev_from, data.test_from), strict=True):
        if name in _file_pairs(data):
            continue
        if other and data.corpus and is_local(other) and re.fullmatch(r"[\w-]+", other):
            origins[name] = _Origin(data.corpus, split=split_name(other))
        elif other:
            origins[name] = _Origin(other, borrowed=True)
        elif data.corpus:
            origins[name] = _Origin(data.corpus)
    return origins


def _paths(out: Path, name: str, langs: tuple[str, str]) -> tuple[Path, Path]:
    return out / f"{name}.{langs[0]}", out / f"{name}.{langs[1]}"


def _copy(split: Split, paths: tuple[Path, Path], limit: int | None) -> int:
    where = " and ".join(map(str, split.files)) or f"The corpus's {paths[0].stem} split"
    pairs = split.read()
    try:
        count = _write(map_blocks(_normalized, blocks_of(islice(pairs, limit))), paths)
    except UnicodeEncodeError as error:
        context = error.object[max(0, error.start - 30) : error.end].rpartition("\n")[2]
        raise UserError(f"{where}: half of a surrogate pair in {context!a}. Remove it.") from None
    if len(split.files) == 2:
        deque(pairs, maxlen=0)  # only their ends show whether two files are in step
    if any(path.stat().st_size == count for path in paths):  # nothing but line feeds
        raise UserError(f"{where}: empty, with no sentence pairs to read.")
    return count


def _normalized(pairs: list[Pair]) -> list[bytes]:
    return _encoded([(normalize(source), normalize(target)) for source, target in pairs])


def _encoded(pairs: list[Pair]) -> list[bytes]:
    return ["\n".join((*lines, "")).encode() for lines in zip(*pairs, strict=True)]


def _write(blocks: Iterable[list[bytes]], paths: tuple[Path, Path]) -> int:
    from tqdm import tqdm

    count = 0
    progress = tqdm(desc=paths[0].stem, unit=" pairs", unit_scale=True, leave=False, disable=None)
    with paths[0].open("wb") as source, paths[1].open("wb") as target, progress:
        for sources, targets in blocks:
            source.write(sources)
            target.write(targets)
            lines = sources.count(b"\n")
            count += lines
            progress.update(lines)
    return count


def _split_off(
    names: list[str], out: Path, langs: tuple[str, str], seed: int, max_pairs: int | None
) -> dict[str, int]:
    """Move pairs from train to new splits. The limit comes after, so it cannot change them."""
    from pipeline.corpora.holdout import assign_splits

    train, whole = _paths(out, "train", langs), _paths(out, "whole", langs)
    for path, aside in zip(train, whole, strict=True):
        path.rename(aside)
    given = [path for name in ("dev", "test") if (path := _paths(out, name, langs)[0]).exists()]
    taken = {line for path in given for line in read_lines(path)}
    assigned = assign_splits(read_aligned(*whole, "utf-8"), names, taken, seed)
    held: dict[str, list[Pair]] = {name: [] for name in names}

    def remaining() -> Iterator[Pair]:
        for index, pair in enumerate(read_aligned(*whole, "utf-8")):
            if index in assigned:
                held[assigned[index]].append(pair)
            else:
                yield pair

    pairs = remaining()
    counts = {"train": _write(map(_encoded, blocks_of(islice(pairs, max_pairs))), train)}
    deque(pairs, maxlen=0)
    for path in whole:
        path.unlink()
    return counts | {n: _write([_encoded(held[n])], _paths(out, n, langs)) for n in names}
