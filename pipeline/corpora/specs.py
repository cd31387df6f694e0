"""From the text that names a corpus, its spec, to its splits."""

import logging
import tempfile
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from nmt.errors import UserError
from nmt.formats.reading import Reading
from nmt.text.languages import language_pair
from pipeline.corpora import published, synthetic
from pipeline.corpora.archives import is_archive, unpack
from pipeline.corpora.fetch import fetch, is_url, public
from pipeline.corpora.files import Corpus, Split, open_archive, open_local

_MAX_NAMED = 100  # files that were passed over

log = logging.getLogger(__name__)


def _open_demo(reading: Reading) -> Corpus:
    if set(reading.langs) != {"en", "fr"}:
        raise UserError("The synthetic demo corpus is English and French. Use --langs en fr.")
    log.info("Generating the synthetic demo corpus")
    return {
        name: Split(partial(iter, pairs if reading.langs[0] == "en" else [p[::-1] for p in pairs]))
        for name, pairs in synthetic.generate().items()
    }


KNOWN: dict[str, Callable[[Reading], Corpus]] = {
    "demo": _open_demo,
    "multi30k": published.open_multi30k,
    "europarl": partial(published.open_opus, "europarl"),
    "iwslt": published.open_iwslt,
    "opus-100": partial(published.open_opus, "opus-100"),
    "wmt14": published.open_wmt14,
}


def is_local(spec: str) -> bool:
    prefixed = spec.startswith(("known:", "hf:", "sacrebleu:"))
    return not (spec.lower() in KNOWN or prefixed or is_url(spec))


def local_path(location: str) -> Path:
    """The file or folder itself, or a URL's copy in the cache."""
    return fetch(location) if is_url(location) else Path(location).expanduser()


@contextmanager
def open_corpus(
    spec: str, reading: Reading, workspace: Path, used: Collection[Path]
) -> Iterator[Corpus]:
    """Yield the splits of any spec. Meanwhile, an archive lies unpacked in `workspace`.

    Afterwards, the files of a folder or archive that are not among `used` are named.
    """
    rest, name = spec.partition(":")[2], public(spec)
    files: list[Path] = []
    with tempfile.TemporaryDirectory(dir=workspace) as scratch:
        root = Path(scratch)
        try:
            if spec.lower() in KNOWN or spec.startswith("known:"):
                yield _open_known(spec, reading, workspace)
            elif spec.startswith("hf:"):
                dataset, _, config = rest.partition(":")
                yield published.open_hub(reading, dataset, config or None)
            elif spec.startswith("sacrebleu:"):
                yield published.open_sacrebleu(reading, rest, root)
            elif is_archive(path := local_path(spec)):
                files = unpack(path, root, name)
                yield open_archive(root, files, reading, name)
            else:
                root, files = path, list(path.iterdir()) if path.is_dir() else []
                yield open_local(path, reading)
        except UserError as error:  # name a file by its archive, since the copy is about to go
            raise UserError(str(error).replace(scratch, name)) from None
        finally:
            inside = {p for path in used for p in path.parents if root in p.parents}
            listed = {*files, *(path for folder in inside for path in folder.iterdir())}
            unused = [p for p in listed - inside - set(used) if not p.name.startswith(".")]
            names = sorted(f"{p.relative_to(root)}{'/' * p.is_dir()}" for p in unused)
            if names:
                more = f" and {len(names) - _MAX_NAMED:,} more" * (len(names) > _MAX_NAMED)
                log.warning("%s: passed over %s%s.", name, ", ".join(names[:_MAX_NAMED]), more)


def _open_known(spec: str, reading: Reading, workspace: Path) -> Corpus:
    if (name := spec.lower().removeprefix("known:")) not in KNOWN:
        raise UserError(f"There is no {spec}. The known corpora are {', '.join(KNOWN)}.")
    if _could_be_corpus(Path(spec)) and not workspace.parent.samefile(spec):
        raise UserError(
            f"{spec} is both a known corpus and a folder here. Which is meant? "
            f"Write ./{spec} for the folder, or known:{name} for the other."
        )
    return KNOWN[name](reading._replace(langs=language_pair(reading.langs)))


def _could_be_corpus(folder: Path) -> bool:
    """Whether a folder holds anything but runs, which are often named after their corpus."""
    if not folder.is_dir() or (folder / "download").is_dir():
        return False
    return any(not (entry / "download").is_dir() for entry in folder.glob("[!.]*"))
