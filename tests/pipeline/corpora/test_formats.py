import csv
import html
import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from xopen import xopen

from nmt.errors import UserError
from nmt.text.lines import normalize

PAIRS = [("the summer", "l'été"), ("S&P, Inc.", "S&P SA")]


def as_csv(pairs):
    text = io.StringIO()
    csv.writer(text).writerows([("en", "fr"), *pairs])
    return text.getvalue()


def as_jsonl(pairs):
    records = ({"id": 1, "translation": {"fr": fr, "en": en}} for en, fr in pairs)
    return "\n".join(json.dumps(record, ensure_ascii=False) for record in records)


def as_parquet(pairs):
    data = io.BytesIO()
    pq.write_table(pa.table({"translation": [{"en": en, "fr": fr} for en, fr in pairs]}), data)
    return data.getvalue()


def as_tmx(pairs, escape=html.escape):
    unit = '<tu><tuv xml:lang="EN-US"><seg>{}</seg></tuv><tuv lang="fr"><seg>{}</seg></tuv></tu>'
    return f"<tmx><body>{''.join(unit.format(*map(escape, p)) for p in pairs)}</body></tmx>"


def xliff_units(tag, pairs):
    unit = f"<{tag}><source>{{}}</source><target>{{}}</target></{tag}>"
    return "".join(unit.format(*map(html.escape, pair)) for pair in pairs)


def as_xliff_1(pairs):
    file = '<file source-language="en" target-language="fr-CA">'
    return f"<xliff>{file}<body>{xliff_units('trans-unit', pairs)}</body></file></xliff>"


def as_xliff_2(pairs):
    root = '<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="en" trgLang="fr">'
    return f"{root}<file><unit>{xliff_units('segment', pairs)}</unit></file></xliff>"


def as_po(pairs):
    quoted = [[json.dumps(text, ensure_ascii=False) for text in pair] for pair in pairs]
    entries = (f'msgctxt "{i}"\nmsgid {s}\nmsgstr {t}\n' for i, (s, t) in enumerate(quoted))
    return "\n".join(['msgid ""\nmsgstr "Language: fr\\n"\n', *entries])


FORMATS = {
    "a.csv": as_csv,
    "a.jsonl": as_jsonl,
    "a.parquet": as_parquet,
    "a.tmx": as_tmx,
    "a.xlf": as_xliff_1,
    "a.xliff": as_xliff_2,
    "a.po": as_po,
}
texts = st.text("ab \"',;<&\\\t\n\r\x85\xa0\u2028e\u0301語", max_size=8).map("x{}".format)


@pytest.mark.parametrize("name", FORMATS)
@settings(derandomize=True, deadline=None, database=None, max_examples=25)
@given(pairs=st.lists(st.tuples(texts, texts), min_size=1, max_size=4))
def test_no_character_in_a_field_shifts_a_pair(tmp_path_factory, load, name, pairs):
    path, content = tmp_path_factory.mktemp("formats") / name, FORMATS[name](pairs)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    assert load(path) == {"train": [(normalize(s), normalize(t)) for s, t in pairs]}


@pytest.mark.parametrize("name", FORMATS)
def test_a_file_is_read_in_either_direction_but_not_as_another_language(load, write, name):
    path = write(name, FORMATS[name](PAIRS))
    assert load(path, ("fr", "en"))["train"] == [pair[::-1] for pair in PAIRS]
    with pytest.raises(UserError, match=r"en and de"):
        load(path, ("en", "de"))


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("suffix", [".gz", ".bz2", ".xz", ".zst"])
def test_compressed_utf_16_gives_the_plain_result(tmp_path, load, name, suffix):
    path, content = tmp_path / f"my {name}{suffix}", FORMATS[name](PAIRS)
    with xopen(path, "wb", threads=0) as file:
        file.write(content if isinstance(content, bytes) else content.encode("utf-16"))
    assert load(path)["train"] == PAIRS


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.tmx", "a.po"])
def test_another_encoding_must_be_named(load, write, name):
    path = write(name, FORMATS[name](PAIRS).encode("latin1"))
    with pytest.raises(UserError, match=r"a\..*line \d.*--encoding"):
        load(path)
    assert load(path, encoding="latin1")["train"] == PAIRS


@pytest.mark.parametrize("name", [name for name in FORMATS if name != "a.csv"])
def test_a_file_cut_short_is_refused(load, write, name):
    with pytest.raises(UserError, match=name):
        load(write(name, FORMATS[name](PAIRS)[:-4]))


@pytest.mark.parametrize(
    "text",
    [
        "a\tb\n",
        "a\tb\t\t\n",
        "FR\ten-US\nb\ta\n",
        "Export\t\t\nMay\t2024\t\n\nid\tEnglish\tFrançais\n7\ta\tb\n",
        "target_text\tsource_text\nb\ta\n",
    ],
)
def test_a_header_is_recognised_and_chooses_the_columns(load, write, text):
    assert load(write("a.tsv", text))["train"] == [("a", "b")]


def test_rows_above_a_pair_of_language_names_are_not_a_title(load, write):
    pairs = [("yes", "oui"), ("English", "French"), ("no", "non")]
    assert load(write("a.tsv", "yes\toui\nEnglish\tFrench\nno\tnon"))["train"] == pairs


@pytest.mark.parametrize(
    ("header", "columns"), [("", [[1, 3], 2]), ("Lemma\tform\ttags\n", [["lemma", 3], "form"])]
)
def test_a_side_can_join_several_columns(load, write, header, columns):
    path = write("a.tsv", f"{header}gehen\tging\tV;PST\n")
    assert load(path, columns=columns)["train"] == [("gehen V;PST", "ging")]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.tsv", "a\tb\n\nc\nd\te\n", "line 3: one column"),
        ("a.tsv", "a\nb\tc\n", "line 1: one column"),
        ("a.csv", "en,fr\na,b\nyes, please,oui\n", "line 3: 3 columns"),
        ("a.tsv", "a\tb\tc\n", "data.columns"),
        ("a.csv", "en,fr\n", "empty"),
        ("a.xlsx", "PK", "Save it as CSV"),
        ("a.tar.zst", b"\x28\xb5\x2f\xfd not a frame", "damaged"),
        ("a.jsonl", '{"en": "a", "fr": "b"}\n{"en": "c"}', "line 2: no field 'fr'"),
        ("a.jsonl", '["a", "b"]', "line 1: not a JSON object"),
        ("a.jsonl", '{"en": "a\\ud83d", "fr": "b"}', "surrogate"),
    ],
)
def test_a_broken_file_is_refused_with_the_cause(load, write, name, text, message):
    with pytest.raises(UserError, match=message):
        load(write(name, text))


@pytest.mark.parametrize("columns", [[1], [0, 1], [1, []], "en", [1, 5], ["en", "nl"]])
def test_columns_that_do_not_exist_are_refused(load, write, columns):
    with pytest.raises(UserError, match=r"data\.columns"):
        load(write("a.csv", as_csv(PAIRS)), columns=columns)


def test_a_pair_with_an_empty_side_keeps_its_place(load, write):
    pairs = [("a", ""), ("", "y"), ("c", "z")]
    assert load(write("a.tsv", "a\t\n\ty\nc\tz\n"))["train"] == pairs
    assert load(write("a.jsonl", as_jsonl([("a", None), *pairs[1:]])))["train"] == pairs


def test_formatting_codes_are_left_out_of_a_segment(load, write):
    source = "<bpt>&lt;b></bpt>very<ept>&lt;/b></ept> <hi>hot</hi><!-- ? --><ph>&lt;br></ph>tea"
    assert load(write("a.tmx", as_tmx([(source, "thé")], str)))["train"] == [
        ("very hot tea", "thé")
    ]


@pytest.mark.parametrize(
    "doctype", ['[<!ENTITY e SYSTEM "{text}">]', 'SYSTEM "{dtd}"', '[<!ENTITY e SYSTEM "{url}">]']
)
def test_xml_loads_nothing_from_outside_the_file(load, write, server, doctype):
    text, dtd = write("outside.txt", "outside"), write("outside.dtd", '<!ENTITY e "outside">')
    doctype = doctype.format(text=text.as_uri(), dtd=dtd.as_uri(), url=f"{server.url}/e")
    with pytest.raises(UserError, match=r"a\.tmx"):
        load(write("a.tmx", f"<!DOCTYPE tmx {doctype}>" + as_tmx([("a &e;", "b")], str)))
    assert not server.requests


def test_po_gives_plurals_but_not_fuzzy_obsolete_or_untranslated_entries(load, write):
    text = """
msgid "cat"
msgid_plural "cats"
msgstr[0] "chat"
msgstr[1] "chats"

#, fuzzy
msgid "dog"
msgstr "chat"

msgid "bird"
msgstr ""

#~ msgid "old"
#~ msgstr "vieux"
"""
    assert load(write("a.po", text))["train"] == [("cat", "chat"), ("cats", "chats")]


def test_sgml_is_paired_by_segment_with_bare_ampersands(load, write):
    source = write("news-src.en.sgm", '<doc>\n<seg id="1">S&P &copy < 3</seg>\n</doc>\n')
    write("news-ref.fr.sgm", '<doc>\n<p>\n<seg id="1">S&P</seg>\n</p>\n</doc>\n')
    assert load(source)["train"] == [("S&P &copy < 3", "S&P")]


@pytest.mark.parametrize(
    ("name", "target", "count"),
    [
        ("tico19.en-fr.tmx", "fr", 3071),
        ("omegat.en-de.tmx", "de", 10720),
        ("symfony-validators.fr.xlf", "fr", 116),
        ("symfony-validators.ja.xlf", "ja", 116 - 6),  # six still need translation
        ("django.fr.po", "fr", 356 + 15),  # fifteen have a plural
    ],
)
def test_published_files_give_all_their_pairs(corpora, load, name, target, count):
    pairs = load(corpora / "formats" / name, ("en", target))["train"]
    assert len(pairs) == count
    assert sum(map(all, pairs)) > 0.99 * count


def test_wmt_sgml_equals_its_plain_text(corpora, load):
    plain = load(corpora / "wmt-news-en-fr/newstest2014")
    assert load(corpora / "formats/newstest2014-fren-src.en.sgm") == plain
