import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nmt.align.links import parse_links
from nmt.rare.dictionary import Dictionary, Entry
from nmt.rare.restore import Restorer
from nmt.rare.schemes import SCHEMES
from nmt.settings.rare import RestoreSettings
from nmt.text.vocabulary import Vocabulary, is_reserved

ENGLISH, FRENCH = Vocabulary(["The", "portico", "in"]), Vocabulary(["Le", "de"])
SOURCE, TARGET = "The ecotax portico in Pont-de-Buis", "Le portique écotaxe de Pont-de-Buis"
LINKS = "0-0 2-1 1-2 3-3 4-4"


def annotate(name, source, target, links):
    scheme, source = SCHEMES[name], source.split()
    annotated = scheme.annotate_target(source, target.split(), parse_links(links), ENGLISH, FRENCH)
    return " ".join(scheme.annotate_source(source, ENGLISH)), " ".join(annotated)


@pytest.mark.parametrize(
    ("name", "target"),
    [
        ("posunk", "Le unk1 unk-1 de unk0"),
        ("posall", "Le <p0> <unk> <p1> <unk> <p-1> de <p0> <unk> <p0>"),
        ("noalign", "Le <unk> <unk> de <unk>"),
        ("none", "Le <unk> <unk> de <unk>"),
    ],
)
def test_the_papers_example(name, target):
    assert annotate(name, SOURCE, TARGET, LINKS) == ("The <unk> portico in <unk>", target)


def test_copyable_numbers_distinct_words_and_cannot_point_at_known_ones():
    assert annotate("copyable", SOURCE + " ecotax", TARGET, LINKS) == (
        "The unk1 portico in unk2 unk1",
        "Le unk_null unk1 de unk2",
    )


def test_unlinked_and_distant_words_get_the_null_marker():
    source = "in " * 9 + "Oslo"
    assert annotate("posunk", source, "a b c", "9-1 9-2")[1] == "unk_null unk_null unk7"
    assert annotate("posall", source, "de b", "9-1")[1] == "de <p_null> <unk> <p_null>"


@pytest.mark.parametrize("name", SCHEMES)
def test_annotation_writes_only_declared_symbols(name):
    many = " ".join(f"w{i}" for i in range(40))
    source, target = annotate(name, many, many, " ".join(f"{39 - j}-{j}" for j in range(40)))
    scheme = SCHEMES[name]
    assert set(source.split()) <= {"<unk>", *scheme.source_markers}
    assert set(target.split()) <= {"<unk>", *scheme.target_markers}
    assert all(map(is_reserved, scheme.source_markers + scheme.target_markers))


@pytest.mark.parametrize("name", SCHEMES)
def test_without_links_only_the_markers_are_left_open(name):
    scheme, annotated = SCHEMES[name], annotate(name, SOURCE, TARGET, LINKS)[1].split()
    expected = [None if token in scheme.target_markers else token for token in annotated]
    assert scheme.unaligned_target(TARGET.split(), FRENCH) == expected
    assert len(scheme.words_only(annotated)) == len(TARGET.split())


TRANSLATIONS = {"The": "Le", "in": "de", "ecotax": "écotaxe", "levy": "redevance"}
COPIED = ["Oslo", "Pont-de-Buis", "4711", "unk1", "<unk>", "<p0>", "unk_null"]


@st.composite
def sentence_pairs(draw, reorder):
    source = draw(st.lists(st.sampled_from([*TRANSLATIONS, *COPIED]), max_size=24))
    order = []
    for start in range(0, len(source), 8):  # no word moves further than a marker reaches
        stretch = range(start, min(start + 8, len(source)))
        order += draw(st.permutations(stretch)) if reorder else stretch
    target = [TRANSLATIONS.get(source[i], source[i]) for i in order]
    return source, target, [(i, j) for j, i in enumerate(order)]


@pytest.mark.parametrize("name", ["posunk", "posall", "copyable", "noalign"])
@settings(derandomize=True, deadline=None, database=None)
@given(data=st.data())
def test_restoring_undoes_annotation(name, data):
    source, target, links = data.draw(sentence_pairs(reorder=name != "noalign"))
    annotated = SCHEMES[name].annotate_target(source, target, links, ENGLISH, FRENCH)
    dictionary = Dictionary(Entry(*pair) for pair in TRANSLATIONS.items())
    vocabularies = [ENGLISH] if SCHEMES[name].needs_source_vocabulary else [ENGLISH, None]
    for vocabulary in vocabularies:
        restorer = Restorer(name, dictionary, vocabulary, RestoreSettings())
        assert restorer.restore(source, annotated).tokens == target
