import gzip
import hashlib
import io
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sacrebleu.dataset import DATASETS, FakeSGMLDataset, PlainTextDataset

from nmt.errors import UserError
from pipeline.corpora import fetch, published

TSV = b"one\tun\ntwo\tdeux\n"
TRAIN = {"train": [("one", "un"), ("two", "deux")]}


def md5(content):
    return hashlib.md5(content).hexdigest()


def test_a_url_is_downloaded_once(load, server):
    server.files["/my%20pairs.tsv?v=2"] = TSV
    for _ in range(2):
        assert load(f"{server.url}/my%20pairs.tsv?v=2") == TRAIN
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("name", "fault", "message"),
    [
        ("a.tsv", "busy", "503"),
        ("a.tsv", "cut", "broke off"),
        ("a.tsv.gz", "cut unannounced", "cut short"),
    ],
)
def test_a_failed_download_is_retried_and_never_cached(load, server, name, fault, message):
    server.files = {"/a.tsv": TSV, "/a.tsv.gz": gzip.compress(TSV)}
    server.faults = [fault] * (1 + 2 * fetch.RETRIES)
    with pytest.raises(UserError, match=message):
        load(f"{server.url}/{name}")
    assert not [path for path in fetch.cache_folder().rglob("*") if path.is_file()]
    assert load(f"{server.url}/{name}") == TRAIN


def test_a_silent_server_times_out(load, server, monkeypatch):
    monkeypatch.setattr(fetch, "TIMEOUT_SECONDS", 0.05)
    server.faults = ["stall"] * (1 + fetch.RETRIES)
    with pytest.raises(UserError, match="no answer"):
        load(f"{server.url}/a.tsv")


def test_a_pair_of_files_may_be_urls(load, server):
    server.files = {"/s": b"one\ntwo\n", "/t": b"un\ndeux\n"}
    assert load(None, train=[f"{server.url}/s", f"{server.url}/t"]) == TRAIN


def test_multi30k_is_checked_against_its_checksums(load, server, monkeypatch):
    server.files = {f"/{name}": gzip.compress(name.encode()) for name in published.MULTI30K_MD5}
    monkeypatch.setattr(published, "MULTI30K_URL", server.url)
    with pytest.raises(UserError, match="does not match"):
        load("multi30k")
    checksums = {path[1:]: md5(content) for path, content in server.files.items()}
    monkeypatch.setattr(published, "MULTI30K_MD5", checksums)
    assert load("multi30k", ("de", "en"))["dev"] == [("val.de.gz", "val.en.gz")]


def test_a_sacrebleu_set_can_be_the_test_set(load, write, server, monkeypatch):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("set/s.sgm", '<doc docid="1">\n<seg id="1">three</seg>\n</doc>')
        archive.writestr("set/r.sgm", '<doc docid="1">\n<seg id="1">trois</seg>\n</doc>')
    server.files["/set.zip"] = content.getvalue()
    dataset = FakeSGMLDataset(
        "toy/full",
        data=[f"{server.url}/set.zip"],
        md5=[md5(content.getvalue())],
        langpairs={"en-fr": ["set/s.sgm", "set/r.sgm"]},
    )
    monkeypatch.setitem(DATASETS, "toy/full", dataset)
    splits = load(write("a.tsv", TSV), test_from="sacrebleu:toy/full")
    assert splits == TRAIN | {"test": [("three", "trois")]}
    with pytest.raises(UserError, match="no en-de, only en-fr"):
        load("sacrebleu:toy/full", ("en", "de"))
    with pytest.raises(UserError, match="Did you mean toy/full"):
        load("sacrebleu:toy/ful")


def test_a_sacrebleu_set_may_be_loose_files(load, server, monkeypatch):
    server.files = {"/s.gz": gzip.compress(b"three\n"), "/r.gz": gzip.compress(b"trois\n")}
    urls = [server.url + path for path in server.files]
    dataset = PlainTextDataset("toy", data=urls, langpairs={"en-fr": ["toy.s.gz", "toy.r.gz"]})
    monkeypatch.setitem(DATASETS, "toy", dataset)
    assert load("sacrebleu:toy") == {"test": [("three", "trois")]}


def test_a_hub_data_set_is_read_by_config_and_reports_to_nobody(tmp_path, write, nmt, server):
    files = "[{split: train, path: a.parquet}, {split: validation, path: b.parquet}]"
    write("set/README.md", f"---\nconfigs:\n- config_name: en-fr\n  data_files: {files}\n---\n")
    for name, french in (("a", "un\ndeux"), ("b", "trois")):
        rows = [{"en": name, "fr": french}, {"en": "c", "fr": None}]
        pq.write_table(pa.table({"translation": rows}), tmp_path / f"set/{name}.parquet")
    # Any request, to whatever host, would arrive at our server instead.
    env = {f"{scheme}_proxy": server.url for scheme in ("http", "https")}
    env |= {"HF_HOME": str(tmp_path / "hf"), "HF_ENDPOINT": server.url, "HF_HUB_OFFLINE": "0"}
    nmt("download", "hf:set:en-fr", "--langs", "en", "fr", "--out", "out", cwd=tmp_path, env=env)
    assert (tmp_path / "out/train.fr").read_text() == "un deux\n\n"
    assert (tmp_path / "out/dev.en").read_text() == "b\nc\n"
    assert not server.requests


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ("wmt14", "'wmt/wmt14', 'fr-en'"),
        ("europarl", "'Helsinki-NLP/europarl', 'en-fr'"),
        ("opus-100", "'Helsinki-NLP/opus-100', 'en-fr'"),
        ("iwslt", "iwslt2017-en-fr/validation/"),
    ],
)
def test_known_names_ask_the_hub_for_its_spelling_of_the_pair(load, monkeypatch, spec, expected):
    def record(reading, *arguments, **keywords):
        raise LookupError(arguments, keywords)

    monkeypatch.setattr(published, "open_hub", record)
    with pytest.raises(LookupError, match=expected):
        load(spec)
