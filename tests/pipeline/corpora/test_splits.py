import io
import tarfile
import zipfile

import pytest
from xopen import xopen

from nmt.errors import UserError
from nmt.text import compression
from pipeline.corpora import archives

BOTH = ("dev", "test")


def numbered(count):
    return "".join(f"s{i}\tt{i}\n" for i in range(count))


@pytest.mark.parametrize(
    "pattern", ["{}.{}", "{}.{}.txt", "{}_{}.txt", "{}.fr-en.{}", "{}.{}-CA", "{}.{}.TXT"]
)
def test_a_folder_is_read_by_its_file_names(tmp_path, load, write, pattern):
    for split in ("train", "val", "Test", "extra"):
        for lang in ("en", "fr", "de"):
            write(
                pattern.replace("fr-en", "de-en" if lang == "de" else "fr-en").format(split, lang),
                split + lang,
            )
    write("README.txt", "About this corpus")
    assert load(tmp_path) == {
        "train": [("trainen", "trainfr")],
        "dev": [("valen", "valfr")],
        "test": [("Testen", "Testfr")],
    }


@pytest.mark.parametrize("spec", [".", "news", "news.en", "news.fr"])
def test_a_lone_pair_of_files_becomes_train(tmp_path, load, write, spec):
    write("news.en", "a\rb\x85c\u2028d\n\ne")
    write("news.fr", "\ufeffx\r\ny\r\ne\u0301\xa0 z\r\n")
    assert load(tmp_path / spec) == {"train": [("a b c d", "x"), ("", "y"), ("e", "é z")]}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"train.en": "a\nb\nc\n", "train.fr": "x\ny\n"}, r"train.en has 3, .*train.fr has 2"),
        ({"train.en": "a\n"}, "no fr file"),
        ({"train.en": "", "train.fr": ""}, "empty"),
        ({"train.en": "a", "train.fr": "b", "train.tsv": "a\tb"}, "same split"),
        ({"a.tsv": "a\tb", "b.tsv": "a\tb"}, "has a, b, but no train"),
        ({"notes.md": ""}, "no en-fr corpus"),
    ],
)
def test_a_faulty_folder_is_refused_even_past_max_pairs(tmp_path, load, write, files, message):
    for name, text in files.items():
        write(name, text)
    with pytest.raises(UserError, match=message):
        load(tmp_path, max_pairs=1)


def test_splits_can_come_from_files_other_splits_and_other_corpora(tmp_path, load, write):
    for name in ("main/train", "main/dev", "main/test", "main/news", "other/test", "other/dev"):
        write(f"{name}.tsv", f"{name}\tx\n")
    files = str(write("s", "given\n")), str(write("t", "x\n"))

    def sources(**settings):
        splits = load(tmp_path / "main", **settings)
        return [splits[name][0][0] for name in ("train", *BOTH)]

    other = str(tmp_path / "other")
    assert sources(train=files, test_from="news") == ["given", "main/dev", "main/news"]
    assert sources(dev_from=f"{other}/test", test=files) == ["main/train", "other/test", "given"]
    assert sources(test_from=other) == ["main/train", "main/dev", "other/test"]
    with pytest.raises(UserError, match="no split new, only dev, news, test, train"):
        sources(test_from="new")


@pytest.mark.parametrize(("count", "size"), [(3, 1), (20, 1), (1000, 50), (45_000, 2000)])
def test_held_out_sets_grow_with_the_corpus_and_lose_no_pair(load, write, count, size):
    path = write("all.tsv", numbered(count))
    splits = load(path, hold_out=BOTH)
    assert [len(splits[name]) for name in BOTH] == [size, size]
    assert sorted(p for pairs in splits.values() for p in pairs) == sorted(load(path)["train"])


def test_held_out_sets_follow_the_seed_and_not_max_pairs(load, write):
    path = write("all.tsv", numbered(200))
    whole, limited = load(path, hold_out=BOTH), load(path, hold_out=BOTH, max_pairs=10)
    assert limited == whole | {"train": whole["train"][:10]}
    assert load(path, hold_out=BOTH, seed=2)["test"] != whole["test"]


@pytest.mark.parametrize("seed", range(5))
def test_held_out_sets_share_no_source_and_avoid_floods_and_blanks(load, write, seed):
    variants = "".join(f"s{i}\tt\nS{i}\tu\nblank{i}\t\n" for i in range(40))
    splits = load(write("all.tsv", variants + "thanks\tmerci\n" * 100), hold_out=BOTH, seed=seed)
    train, dev, test = ({s.lower() for s, _ in splits[name]} for name in ("train", *BOTH))
    assert not (train & dev or train & test or dev & test)
    assert {source[0] for source in dev | test} == {"s"}


def test_a_given_set_is_kept_and_not_repeated_in_the_other(tmp_path, load, write):
    write("train.tsv", numbered(20))
    write("test.tsv", numbered(18))
    splits = load(tmp_path, hold_out=BOTH)
    assert len(splits["test"]) == 18
    assert splits["dev"] in ([("s18", "t18")], [("s19", "t19")])


def test_a_corpus_too_small_to_split_is_refused(load, write):
    with pytest.raises(UserError, match="too few"):
        load(write("all.tsv", numbered(2) * 10), hold_out=BOTH)


def pack(path, files):
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, text in files.items():
                archive.writestr(name, text)
        return path
    with xopen(path, "wb", threads=0) as file, tarfile.open(fileobj=file, mode="w|") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return path


@pytest.mark.parametrize("name", ["a.zip", "a.tar", "a.tar.gz", "a.tar.xz", "a.tar.zst"])
def test_an_archive_is_read_like_a_folder_unless_cut_short(tmp_path, load, name):
    files = {"x/train.en": "a", "x/train.fr": "b", "x/dev.tsv": "c\td", "__MACOSX/._dev.tsv": ""}
    path = pack(tmp_path / name, files)
    assert load(path) == {"train": [("a", "b")], "dev": [("c", "d")]}
    path.write_bytes(path.read_bytes()[: min(path.stat().st_size // 2, 600)])
    with pytest.raises(UserError, match="cut short"):
        load(path)


def test_a_fault_inside_an_archive_is_named_by_the_archive(tmp_path, load):
    with pytest.raises(UserError, match=r"a\.zip/x/all\.tsv, line 2"):
        load(pack(tmp_path / "a.zip", {"x/all.tsv": "a\tb\nc\n"}))


@pytest.mark.parametrize("name", ["a.zip", "a.tar"])
@pytest.mark.parametrize("member", ["../escaped.tsv", "{}/escaped.tsv"])
def test_an_archive_cannot_write_outside_its_folder(tmp_path, name, member):
    path = pack(tmp_path / name, {member.format(tmp_path): "a\tb"})
    with pytest.raises(UserError, match="outside"):
        archives.unpack(path, tmp_path / "inside", name)
    assert not (tmp_path / "escaped.tsv").exists()


def test_a_link_in_an_archive_is_not_followed(tmp_path, write):
    link = tarfile.TarInfo("train.tsv")
    link.type, link.linkname = tarfile.SYMTYPE, str(write("private.tsv", "a\tb"))
    with tarfile.open(tmp_path / "a.tar", "w") as archive:
        archive.addfile(link)
    assert archives.unpack(tmp_path / "a.tar", tmp_path / "inside", "a.tar") == []


def test_an_archive_that_expands_too_far_is_refused_unwritten(tmp_path, monkeypatch):
    monkeypatch.setattr(compression, "ALWAYS_ALLOWED_BYTES", 1000)
    with pytest.raises(UserError, match="expands"):
        archives.unpack(pack(tmp_path / "a.zip", {"a.tsv": "a" * 10**6}), tmp_path / "inside", "a")
    assert not (tmp_path / "inside").exists()
