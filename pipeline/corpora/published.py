"""Published corpora: Multi30k, data sets on the Hugging Face Hub, and sacreBLEU's test sets."""

import copy
import os
import shutil
from collections.abc import Iterator
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from typing import Any

from nmt.errors import UserError
from nmt.formats import aligned
from nmt.formats.parquet import BATCH_ROWS, read_arrow
from nmt.formats.reading import Pair, Reading
from nmt.text.languages import language_pair
from pipeline.corpora.archives import is_archive, unpack
from pipeline.corpora.fetch import cache_folder, fetch
from pipeline.corpora.files import Corpus, Split, aligned_split, split_name

MULTI30K_URL = "https://raw.githubusercontent.com/multi30k/dataset/master/data/task1/raw"
MULTI30K_FILES = {"train": "train", "dev": "val", "test": "test_2016_flickr"}
MULTI30K_MD5 = {  # as torchtext published them for these addresses
    "train.cs.gz": "d9a5fc268917725a2b0efce3a0cc8607",
    "train.de.gz": "81ff90b99829c0cd4b1b587d394afd39",
    "train.en.gz": "0065d13af80720a55ca8153d126e6627",
    "train.fr.gz": "6cb767741dcad3931f966fefbc05203f",
    "val.cs.gz": "83cdc082f646b769095615384cf5c0ca",
    "val.de.gz": "6e0e229eb049e3fc99a1ef02fb2d5f91",
    "val.en.gz": "2b69aa9253948ac9f67e94917272dd40",
    "val.fr.gz": "93fc564584b7e5ba410c761ea5a1c682",
    "test_2016_flickr.cs.gz": "3104872229daa1bef3b401d44dd2220b",
    "test_2016_flickr.de.gz": "efd67d314d98489b716b145475101932",
    "test_2016_flickr.en.gz": "ff2c0fcb4893a13bd73414306bc250ae",
    "test_2016_flickr.fr.gz": "08dc7cd4a662f31718412de95ca9bfe3",
}
_IWSLT_URL = "hf://datasets/IWSLT/iwslt2017@refs/convert/parquet"


def open_multi30k(reading: Reading) -> Corpus:
    if not set(reading.langs) <= {"cs", "de", "en", "fr"}:
        raise UserError("Multi30k has en, de, fr and cs. Change --langs.")

    def read(stem: str) -> Iterator[Pair]:
        names = (f"{stem}.{lang}.gz" for lang in reading.langs)
        source, target = (fetch(f"{MULTI30K_URL}/{n}", f"md5:{MULTI30K_MD5[n]}") for n in names)
        return aligned.read(source, target, Reading(reading.langs))

    return {split: Split(partial(read, stem)) for split, stem in MULTI30K_FILES.items()}


def open_opus(name: str, reading: Reading) -> Corpus:
    return open_hub(reading, f"Helsinki-NLP/{name}", "-".join(sorted(reading.langs)))


def open_wmt14(reading: Reading) -> Corpus:
    english_last = sorted(reading.langs, key=lambda lang: lang == "en")
    return open_hub(reading, "wmt/wmt14", "-".join(english_last))


def open_iwslt(reading: Reading) -> Corpus:
    """The data set is a script, which `datasets` will not run, so read the Hub's Parquet copy."""
    folder = f"{_IWSLT_URL}/iwslt2017-{'-'.join(reading.langs)}"
    files = {split: f"{folder}/{split}/*.parquet" for split in ("train", "validation", "test")}
    return open_hub(reading, "parquet", files=files)


def open_hub(
    reading: Reading, name: str, config: str | None = None, files: dict[str, str] | None = None
) -> Corpus:
    cache = cache_folder() / "huggingface"
    os.environ.setdefault("HF_HUB_CACHE", str(cache / "hub"))
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    import datasets

    # Left on, these two call a download counter and a second server on every load.
    datasets.config.HF_UPDATE_DOWNLOAD_COUNTS = False
    datasets.config.USE_PARQUET_EXPORT = False
    where = "IWSLT 2017" if files else f"hf:{name}"
    try:
        loaded = datasets.load_dataset(name, config, data_files=files, cache_dir=str(cache))
    except Exception as error:  # it passes on the errors of half a dozen other libraries
        reason = " ".join(str(error.__cause__ or error).split())
        raise UserError(f"Could not load {where}: {reason[:600]}") from None

    def read(dataset: Any) -> Iterator[Pair]:
        return read_arrow(dataset.with_format("arrow").iter(BATCH_ROWS), reading, where)

    return {split_name(str(split)): Split(partial(read, rows)) for split, rows in loaded.items()}


def open_sacrebleu(reading: Reading, name: str, scratch: Path) -> Corpus:
    """A test set's source and first reference, as the split `test`."""
    from sacrebleu.dataset import DATASETS

    if name not in DATASETS:
        nearest = get_close_matches(name, DATASETS, n=1)
        hint = f"Did you mean {nearest[0]}?" if nearest else "`sacrebleu --list` names them."
        raise UserError(f"sacreBLEU has no test set {name!r}. {hint}")
    dataset: Any = copy.copy(DATASETS[name])
    pair = "-".join(language_pair(reading.langs))
    if pair not in dataset.langpairs:
        raise UserError(f"sacreBLEU's {name} has no {pair}, only {', '.join(dataset.langpairs)}.")
    # Its own download has no timeout and keeps a broken file, so it is left only the parsing.
    for url, md5 in zip(dataset.data, dataset.md5 or [None] * len(dataset.data), strict=True):
        if is_archive(path := fetch(url, md5 and f"md5:{md5}")):
            unpack(path, scratch, url)
        else:
            shutil.copy(path, scratch / dataset._get_tarball_filename(url))
    vars(dataset).update(_rawdir=str(scratch), _outdir=str(scratch), maybe_download=lambda: None)
    source, reference = dataset.get_source_file(pair), dataset.get_reference_files(pair)[0]
    return {"test": aligned_split(Path(source), Path(reference), Reading(reading.langs))}
