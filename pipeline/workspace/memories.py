"""Any corpus as a translation memory, indexed once and kept in the user's cache."""

import hashlib
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from filelock import FileLock

from nmt.errors import UserError
from nmt.formats.reading import Pair, Reading
from nmt.memory.index import VERSION, Index
from nmt.memory.store import Memory
from pipeline.corpora.archives import is_archive
from pipeline.corpora.fetch import cache_folder, public
from pipeline.corpora.files import Corpus, Split, open_local
from pipeline.corpora.specs import is_local, local_path, open_corpus
from pipeline.workspace.cache import Task, ensure

_WORTH_KEEPING = 1_000_000  # bytes; less is indexed in a moment


def open_memory(specs: Sequence[str], reading: Reading) -> Memory:
    """Later corpora win over earlier ones where two translations are equally good."""
    files = memory_files(specs, reading)
    if all(map(is_local, specs)) and not (
        all(map(Path.is_file, files)) and sum(f.stat().st_size for f in files) > _WORTH_KEEPING
    ):
        return Memory(_pairs(specs, reading))
    names = [str(local_path(spec).resolve()) if is_local(spec) else spec for spec in specs]
    root = cache_folder() / "memories"
    root.mkdir(0o700, parents=True, exist_ok=True)  # since it holds the text itself
    folder = root / hashlib.sha256(repr((names, reading)).encode()).hexdigest()[:20]

    def build(out: Path) -> None:
        Index.build(_pairs(specs, reading)).save(out)

    with FileLock(folder.with_suffix(".lock")):  # a second command waits for the first one's index
        ensure(Task("memory", folder, {}, files, build, VERSION), root)
        return Memory(Index.load(folder))


def memory_files(specs: Sequence[str], reading: Reading) -> list[Path]:
    """The local files that would be read."""
    files: list[Path] = []
    for path in map(local_path, filter(is_local, specs)):
        splits = [] if is_archive(path) else _splits(open_local(path, reading))
        files += [file for split in splits for file in split.files] or [path]
    return files


def _pairs(specs: Sequence[str], reading: Reading) -> Iterator[Pair]:
    for spec in specs:
        used, found = list[Path](), False
        with (
            tempfile.TemporaryDirectory() as scratch,
            open_corpus(spec, reading, Path(scratch), used) as corpus,
        ):
            for split in _splits(corpus):
                used += split.files
                for pair in split.read():
                    found = found or all(map(str.strip, pair))
                    yield pair
        if not found:
            raise UserError(f"{public(spec)} has no approved translations to use as a memory.")


def _splits(corpus: Corpus) -> list[Split]:
    """Where there is a training split, the others are for testing."""
    return [corpus["train"]] if "train" in corpus else list(corpus.values())
