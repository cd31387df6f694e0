"""From the text that names a corpus, its spec, to its splits."""

import logging
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from nmt.errors import UserError
from nmt.formats.reading import Reading
from pipeline.corpora import published, synthetic
from pipeline.corpora.archives import is_archive, unpack
from pipeline.corpora.fetch import fetch, is_url
from pipeline.corpora.files import Corpus, Split, find_splits, open_local

log = logging.getLogger(__name__)


def _open_demo(reading: Reading) -> Corpus:
    if set(reading.langs) != {"en", "fr"}:
        raise UserError("The synthetic demo corpus is English and French. Use --langs en fr.")
    log.info("Generating the synthetic demo corpus")
    return {
        name: Split(partial(iter, pairs if reading.langs[0] == "en" else [p[::-1] for p in pairs]))
        for name, pairs in synthetic.generate().items()
    }


KNOWN = {
    "demo": _open_demo,
    "multi30k": published.open_multi30k,
    "europarl": published.open_europarl,
    "iwslt": published.open_iwslt,
    "opus-100": published.open_opus_100,
    "wmt14": published.open_wmt14,
}


def is_local(spec: str) -> bool:
    return not (spec.lower() in KNOWN or spec.startswith(("hf:", "sacrebleu:")) or is_url(spec))


def local_path(location: str) -> Path:
    """The file or folder itself, or a URL's copy in the cache."""
    return fetch(location) if is_url(location) else Path(location).expanduser()


@contextmanager
def open_corpus(spec: str, reading: Reading, workspace: Path) -> Iterator[Corpus]:
    """Yield the splits of any spec. Meanwhile, an archive lies unpacked in `workspace`."""
    rest = spec.partition(":")[2]
    with tempfile.TemporaryDirectory(dir=workspace) as scratch:
        try:
            if spec.lower() in KNOWN:
                yield KNOWN[spec.lower()](reading)
            elif spec.startswith("hf:"):
                name, _, config = rest.partition(":")
                yield published.open_hub(reading, name, config or None)
            elif spec.startswith("sacrebleu:"):
                yield published.open_sacrebleu(reading, rest, Path(scratch))
            elif is_archive(path := local_path(spec)):
                yield find_splits(unpack(path, Path(scratch)), reading, spec)
            else:
                yield open_local(path, reading)
        except UserError as error:  # name a file by its archive, since the copy is about to go
            raise UserError(str(error).replace(scratch, spec)) from None
