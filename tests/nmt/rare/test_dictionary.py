from collections import Counter

import pytest

from nmt.errors import UserError
from nmt.rare.dictionary import Dictionary, Entry
from nmt.settings.rare import DictionarySettings


def build(links, pairs=1000, **settings):
    sources, targets = Counter(), Counter()
    for (source, target), n in links.items():
        sources[source] += n
        targets[target] += n
    return Dictionary.from_counts(links, sources, targets, pairs, DictionarySettings(**settings))


def test_candidates_come_best_first_without_stray_links():
    links = {("bank", "rive"): 3, ("bank", "banque"): 9, ("bank", "le"): 1}
    assert build(links).candidates("bank") == ["banque", "rive"]
    assert build(links, max_entries=1).candidates("bank") == ["banque"]
    assert build(links).candidates("Bank") == []


def test_the_reverse_direction_decides_a_tie():
    links = {("otter", "de"): 1, ("otter", "loutre"): 1, ("of", "de"): 500}
    assert build(links).candidates("otter")[0] == "loutre"


def test_the_threshold_grows_with_the_corpus():
    links = {("otter", "loutre"): 2}
    assert len(build(links, pairs=10_000)) == 1
    assert len(build(links, pairs=12_000_000)) == 0
    assert len(build(links, pairs=12_000_000, min_count=2)) == 1


def test_a_written_dictionary_reads_back(tmp_path):
    entries = [Entry('"', '"', 7, 0.5), Entry('"￭', "«", 2, 0.25), Entry("otter", "loutre")]
    Dictionary(entries).write(tmp_path / "dictionary.tsv")
    read = Dictionary.read(tmp_path / "dictionary.tsv")
    assert [read.entries(entry.source)[0] for entry in entries] == entries


@pytest.mark.parametrize(
    "content",
    [
        "tea\tthé\t4\t0.5".encode("utf-16"),
        "ID,Target,Source,n,p\n1,thé,tea,4,0.5\n".encode(),
        "\ufefftea \tthe\u0301\t4\t0.5\r\n\r\n".encode(),
        "My words\n\nsource;target;count;probability\ntea;thé;4;0,5\n".encode(),
        '"English (UK)","fr-FR",n,p\n"tea","thé",4,0.5\n'.encode(),
    ],
)
def test_a_spreadsheets_file_reads_like_the_clean_one(tmp_path, content):
    (tmp_path / "words.txt").write_bytes(content)
    dictionary = Dictionary.read(tmp_path / "words.txt")
    assert len(dictionary) == 1
    assert dictionary.entries("tea") == [Entry("tea", "thé", 4, 0.5)]


def test_a_languages_name_in_the_first_row_is_an_entry(tmp_path):
    (tmp_path / "words.tsv").write_text("French\tfrançais\n", encoding="utf-8")
    assert Dictionary.read(tmp_path / "words.tsv").candidates("French") == ["français"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("cat\tchat\ndog chien\n", "line 2: expected a source and a target"),
        ("cat\tchat\ndog\tchien\tmany\n", "line 2: .* count"),
    ],
)
def test_a_bad_row_is_named(tmp_path, text, message):
    (tmp_path / "words.tsv").write_text(text)
    with pytest.raises(UserError, match=message):
        Dictionary.read(tmp_path / "words.tsv")


def test_in_a_merge_the_first_dictionary_to_know_a_word_decides_it():
    new = Dictionary([Entry("bank", "rive")])
    old = Dictionary([Entry("bank", "banque", 90), Entry("otter", "loutre", 2)])
    merged = Dictionary.merged([new, old])
    assert (merged.candidates("bank"), merged.candidates("otter")) == (["rive"], ["loutre"])
