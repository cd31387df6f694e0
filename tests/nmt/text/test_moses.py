import random
import sys
from itertools import islice

import pytest
from sacremoses import MosesTokenizer

from nmt.text.lines import normalize, read_lines
from nmt.text.moses import _WORD, JOIN, bare, marked_words, moses_detokenize, moses_tokens

# What Moses' rules look at, with spaces and the troublesome punctuation made common.
FRAGMENTS = [
    *"    ..,,''",
    *'"-`():%$?/’²ªéÉsaA019\t\xa0中я',
    *["Mr", "No", "etc", "Art", "sept", "e.g", "z.B", "word", "Word", "st", "ƀƀ", "%s", "..."],
]


def random_lines(count, extra=()):
    chance = random.Random(0)
    fragments = [*FRAGMENTS, *extra]
    return ["".join(chance.choices(fragments, k=chance.randrange(12))) for _ in range(count)]


@pytest.mark.parametrize("language", ["en", "fr", "de"])
def test_plain_tokens_are_those_of_sacremoses(language):
    reference = MosesTokenizer(language)
    for line in random_lines(2500, extra=["\x01", "DOTMULTI"]):
        assert moses_tokens(line, language) == reference.tokenize(line, escape=False), line


@pytest.mark.parametrize("language", ["en", "fr", "de"])
def test_marked_tokens_have_moses_positions(language):
    for line in map(normalize, random_lines(2500)):
        marked = marked_words(line, language).split()
        assert [bare(token) for token in marked] == moses_tokens(line, language), line


def test_letters_treated_alike_are_all_letters_to_moses():
    letters = {c for c in map(chr, range(sys.maxunicode // 16)) if _WORD.match(c * 2)}
    assert letters <= set(MosesTokenizer.IsAlpha) & set(MosesTokenizer.IsAlnum)
    assert letters.isdisjoint(MosesTokenizer.IsN)


@pytest.mark.parametrize("language", ["en", "fr"])
def test_real_text_is_split_as_sacremoses_splits_it(corpora, language):
    reference = MosesTokenizer(language)
    for line in islice(read_lines(corpora / f"wmt-news-en-fr/newstest2014.{language}.gz"), 1000):
        assert moses_tokens(line, language) == reference.tokenize(line, escape=False)


@pytest.mark.parametrize(
    ("language", "line", "marked"),
    [
        ("fr", "l'eau", "l'￭ eau"),
        ("fr", "l’eau", "l ￭’￭ eau"),
        ("en", "don't", "don ￭'t"),
        ("en", "10:30", "10 ￭:￭ 30"),
        ("en", "(“Stop,”) Mr. Li said.", "(￭ “￭ Stop ￭, ￭” ￭) Mr. Li said ￭."),
        ("en", "5 m²", "5 m ￭²"),
        ("zh", "我们的COVID-19。", "我 ￭们 ￭的￭ COVID-19 ￭。"),
        ("ja", "コーヒーを", "コ ￭ー ￭ヒ ￭ー ￭を"),
        ("th", "สวัสดี", "ส ￭วั ￭ส ￭ดี"),
    ],
)
def test_marks_stay_off_words(language, line, marked):
    assert marked_words(line, language) == marked


def test_a_literal_mark_is_not_taken_for_one():
    assert [bare(token) for token in marked_words(JOIN, "en").split()] == ["<join-mark>"]


def test_plain_detokenizing_leaves_entities_alone_and_survives_czech():
    assert moses_detokenize(["a", "&amp;", "b", "."], "en") == "a &amp; b."
    assert moses_detokenize(["je'", "-", "li"], "cs") == "je' - li"
