"""Bring a corpus from anywhere, in any format, to plain files: `SPLIT.LANG`, a sentence a line.

For example, a zip archive that holds `train.tsv` and `valid.tsv` becomes `train.en`, `train.fr`,
`dev.en` and `dev.fr`. Text is normalized, so that no line break in a field can shift the pairs
after it. Nothing is filtered: that is the work of `filter` and `clean`.
"""

import filecmp
import logging
import re
import shutil
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple, cast

from nmt.errors import UserError
from nmt.formats.reading import Pair, Reading
from nmt.text.languages import is_language, language_code, language_pair
from nmt.text.lines import normalize, read_lines, read_parallel
from pipeline.corpora.archives import is_archive
from pipeline.corpora.blocks import encoded, pair_blocks
from pipeline.corpora.counts import COUNTS, Counts, write_counts
from pipeline.corpora.fetch import is_url, public
from pipeline.corpora.files import SPLITS, Corpus, Split, aligned_split, open_local, split_name
from pipeline.corpora.settings import DataSettings
from pipeline.corpora.specs import is_local, local_path, open_corpus
from pipeline.recipe import Recipe
from pipeline.recipe.secrets import MASK
from pipeline.stages.stage import SIDES, stage
from pipeline.workspace.outputs import Manifest
from pipeline.workspace.parallel import map_blocks
from pipeline.workspace.progress import write_blocks

log = logging.getLogger(__name__)


@stage(
    settings=["data", "langs", "seed"],
    reads=lambda run: run["corpus_files"],
    outputs={
        **{f"raw_{split}": (split + ".{0}", split + ".{1}") for split in SPLITS},
        "monolingual": "monolingual.{1}",
        "counts": COUNTS,
        "downloaded": COUNTS,
        "source": "test.{0}",
        "references": ("test.{1}",),
    },
)
def build(recipe: Recipe, hold_out: Collection[str] | None, out: Path) -> None:
    if any(gap in recipe.data.model_dump_json() for gap in (f"{MASK}@", f"?{MASK}")):
        raise UserError(
            f"The recipe has {MASK} for the login or query of a URL. "
            "Give the whole URL with --corpus, --train, --dev, --test or --set."
        )
    corpora = download(recipe.data, recipe.langs or SIDES, recipe.seed, out, hold_out or ())
    if hold_out:  # in a run, which replaces the whole folder
        target = _paths(out, "monolingual", recipe.langs or SIDES)[1]
        files = {"monolingual": _join(recipe.data, target)} if recipe.data.monolingual else {}
        write_counts(out, {"corpora": corpora, **files})
    else:
        refuse_mixture(out, out.parent, recipe.langs or SIDES)


def download(
    data: DataSettings,
    langs: tuple[str, str],
    seed: int,
    out: Path,
    hold_out: Collection[str] = (),
) -> list[Counts]:
    """Write the splits that `data` names, and split those of `hold_out` that it lacks off train.

    Further corpora follow the first in train. Return what each gave to it.
    """
    reading = Reading(langs, data.columns, data.encoding)
    used: list[Path] = []
    with ExitStack() as stack:
        corpus = cache(lambda spec: stack.enter_context(open_corpus(spec, reading, out, used)))
        splits = {
            name: aligned_split(local_path(source), local_path(target), reading)
            for name, (source, target) in _file_pairs(data).items()
        }
        for name, origin in _origins(data).items():
            if split := origin.choose(corpus(origin.spec), name):
                splits[name] = split
        further = [(o.spec, o.choose(corpus(o.spec), "train")) for o in _further(data)]
        chosen = (*splits.values(), *(split for _, split in further))
        used += (path for split in chosen if split for path in split.files)
        if "train" not in splits and (hold_out or further or not splits):
            first = data.corpora[:1]
            found = first and f"{public(first[0])} has {', '.join(corpus(first[0]))}"
            raise UserError(
                f"There are no training pairs{f': {found}, but no train' if found else ''}. "
                "Give --train SOURCE TARGET, or a corpus that has them."
            )
        missing = [name for name in ("test", "dev") if name in hold_out and name not in splits]
        counts, split_off = {}, list[int]()
        for name in filter(splits.__contains__, SPLITS):
            limit = data.max_pairs if name == "train" and not missing else None
            counts[name] = _copy(splits[name], _paths(out, name, langs), limit)
        if missing:
            remaining, split_off = _split_off(missing, out, langs, seed, data.max_pairs)
            counts |= remaining
        for name in filter(counts.__contains__, SPLITS):
            log.info(f"{name}: {counts[name]:,} pairs" + ", split off train" * (name in missing))
        name = public((data.train or data.corpora or [""])[0])
        corpora = [{"name": name, "kept": counts.get("train", 0), "split_off": split_off}]
        for spec, split in further:
            pairs = _append(cast(Split, split), out, langs, data.max_pairs)
            corpora.append({"name": public(spec), "kept": pairs})
            log.info(f"train: {pairs:,} more pairs from {public(spec)}")
    return corpora


def local_inputs(data: DataSettings, langs: tuple[str, str]) -> list[Path]:
    """The local files that `download` would read, found without opening any."""
    locations = [location for pair in _file_pairs(data).values() for location in pair]
    locations += data.monolingual
    paths = [Path(location).expanduser() for location in locations if not is_url(location)]
    for name, origin in [*_origins(data).items(), *(("train", o) for o in _further(data))]:
        if not is_local(origin.spec):
            continue
        if is_archive(path := local_path(origin.spec)):
            paths.append(path)
        elif split := origin.choose(open_local(path, Reading(langs)), name):
            paths += split.files
    for path in paths:
        if not path.exists() or path.is_dir():
            link = f" It is a link to {path.readlink()}." if path.is_symlink() else ""
            raise UserError(f"{path}: no such file.{link}")
    return list(dict.fromkeys(paths))


def refuse_mixture(new: Path, out: Path, langs: tuple[str, str]) -> None:
    """Refuse to replace some of the files that an earlier download wrote in `out`, but not all."""
    earlier = [
        path
        for path in map(out.joinpath, Manifest.read(out).files)
        if path.stem in SPLITS and path.suffix and path.exists()
        if path.suffix[1:] in language_pair(langs) or is_language(path.suffix[1:])
    ]
    left = [path for path in earlier if not (new / path.name).exists()]
    if left and not all(filecmp.cmp(p, new / p.name, False) for p in earlier if p not in left):
        raise UserError(
            f"{', '.join(map(str, left))} of an earlier download would stay beside other text. "
            "Remove those files, or choose another --out."
        )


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
            only = ", ".join(corpus)
            raise UserError(f"{public(self.spec)} has no split {wanted}, only {only}.")
        return None


def _file_pairs(data: DataSettings) -> dict[str, tuple[str, str]]:
    return {name: pair for name in SPLITS if (pair := getattr(data, name))}


def _origins(data: DataSettings) -> dict[str, _Origin]:
    """The origin of each split that no pair of files stands in for."""
    origins, first = {}, next(iter(data.corpora), None)
    for name, other in zip(SPLITS, (None, data.dev_from, data.test_from), strict=True):
        if name in _file_pairs(data):
            continue
        if other and first and is_local(other) and re.fullmatch(r"[\w-]+", other):
            origins[name] = _Origin(first, split=split_name(other))
        elif other:
            origins[name] = _Origin(other, borrowed=True)
        elif first:
            origins[name] = _Origin(first)
    return origins


def _further(data: DataSettings) -> list[_Origin]:
    """The corpora after the first, which give only training pairs."""
    return [_Origin(spec, borrowed=True) for spec in data.corpora[1:]]


def _paths(out: Path, name: str, langs: tuple[str, str]) -> tuple[Path, Path]:
    source, target = (out / f"{name}.{language_code(lang)}" for lang in langs)
    return source, target


def _copy(split: Split, paths: tuple[Path, Path], limit: int | None) -> int:
    where = " and ".join(map(str, split.files)) or f"The corpus's {paths[0].stem} split"
    pairs, encode = split.read(), partial(encoded, tidy=normalize)
    try:
        count = write_blocks(paths, map_blocks(encode, pair_blocks(islice(pairs, limit))))
    except UnicodeEncodeError as error:
        context = error.object[max(0, error.start - 30) : error.end].rpartition("\n")[2]
        raise UserError(f"{where}: half of a surrogate pair in {context!a}. Remove it.") from None
    if len(split.files) == 2:
        deque(pairs, maxlen=0)  # only their ends show whether two files are in step
    if any(path.stat().st_size == count for path in paths):  # nothing but line feeds
        raise UserError(f"{where}: empty, with no sentence pairs to read.")
    return count


def _append(split: Split, out: Path, langs: tuple[str, str], limit: int | None) -> int:
    count = _copy(split, aside := _paths(out, "further", langs), limit)
    for path, more in zip(_paths(out, "train", langs), aside, strict=True):
        with path.open("ab") as file, more.open("rb") as lines:
            shutil.copyfileobj(lines, file)
        more.unlink()
    return count


def _join(data: DataSettings, path: Path) -> list[Counts]:
    """Write the monolingual files as one, line for line, and return what each gave."""
    counts = []
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for location in data.monolingual:
            lines = islice(read_lines(local_path(location), data.encoding), data.max_pairs)
            written = Counter(file.write(f"{normalize(line)}\n") > 1 for line in lines)
            if not written[True]:
                raise UserError(f"{public(location)}: empty, with no sentences to back-translate.")
            counts.append({"name": public(location), "kept": written.total()})
            log.info(f"monolingual: {written.total():,} lines from {public(location)}")
    return counts


def _split_off(
    names: list[str], out: Path, langs: tuple[str, str], seed: int, max_pairs: int | None
) -> tuple[dict[str, int], list[int]]:
    """Move pairs from train to new splits, and return each split's size and the lines that moved.

    The limit comes after, so it cannot change them.
    """
    from pipeline.corpora.holdout import assign_splits

    train, whole = _paths(out, "train", langs), _paths(out, "whole", langs)
    for path, aside in zip(train, whole, strict=True):
        path.rename(aside)
    given = [path for name in ("dev", "test") if (path := _paths(out, name, langs)[0]).exists()]
    taken = {line for path in given for line in read_lines(path)}
    read = cast(Callable[[], Iterator[Pair]], partial(read_parallel, *whole))
    assigned = assign_splits(read(), names, taken, seed)
    held: dict[str, list[Pair]] = {name: [] for name in names}

    def remaining() -> Iterator[Pair]:
        for index, pair in enumerate(read()):
            if index in assigned:
                held[assigned[index]].append(pair)
            else:
                yield pair

    pairs = remaining()
    counts = {"train": write_blocks(train, map(encoded, pair_blocks(islice(pairs, max_pairs))))}
    deque(pairs, maxlen=0)
    for path in whole:
        path.unlink()
    counts |= {n: write_blocks(_paths(out, n, langs), [encoded(held[n])]) for n in names}
    return counts, [index + 1 for index in sorted(assigned)]
