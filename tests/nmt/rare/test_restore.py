import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nmt.rare.dictionary import Dictionary, Entry
from nmt.rare.rendering import translate_word
from nmt.rare.restore import Restorer
from nmt.rare.schemes import SCHEMES
from nmt.settings.rare import RestoreSettings
from nmt.text.vocabulary import Vocabulary, is_reserved

KNOWN = {"the": "le", "of": "de", "not": "pas", "saw": "vit", "dog": "chien", ".": "."}
VOCABULARY = Vocabulary([*KNOWN, "'s"])
DICTIONARY = Dictionary(
    [
        *(Entry(source, target, 100, 0.9) for source, target in KNOWN.items()),
        Entry("'s", "de", 50, 0.3),
        Entry("otter", "loutre", 1, 0.1),
        Entry("bush", "buisson", 5, 0.8),
        Entry("London", "Londres", 5, 0.8),
        Entry("Smith", "de", 1, 0.01),
        Entry("Genoa", "Gênes"),
        Entry("1984", "1948", 9, 0.9),
        Entry("example.org", "site", 9, 0.9),
    ]
)


def restore(source, hypothesis, attended=None, scheme="posunk", vocabulary=VOCABULARY, **options):
    """`attended` gives each output token's source position, or its whole row of weights."""
    source, attention = source.split(), None
    if attended is not None:
        rows = np.eye(len(source))
        attention = np.array([rows[row] if isinstance(row, int) else row for row in attended])
    restorer = Restorer(scheme, DICTIONARY, vocabulary, RestoreSettings(**options))
    return " ".join(restorer.restore(source, hypothesis.split(), attention).tokens)


@pytest.mark.parametrize(
    ("word", "first", "translation"),
    [
        ("otter", False, "loutre"),
        ("Otter", True, "Loutre"),
        ("OTTER", True, "LOUTRE"),
        ("Bush", False, None),
        ("London", False, "Londres"),
        ("Smith", True, None),
        ("Genoa", False, "Gênes"),
        ("1984", False, None),
        ("example.org", False, None),
    ],
)
def test_common_words_are_translated_but_names_and_numbers_resist_noise(word, first, translation):
    assert translate_word(word, DICTIONARY, first) == translation


def test_a_capital_that_starts_the_sentence_is_carried_over():
    restorer = Restorer("posunk", Dictionary([Entry("Danes", "danois")]), None, RestoreSettings())
    assert restorer.restore(["Danes"], ["unk0"]).tokens == ["Danois"]
    assert restorer.restore(["Danes"], ["Les", "unk-1"]).tokens == ["Les", "danois"]


def test_a_marker_that_points_nowhere_is_deleted():
    assert restore("the otter", "unk-1 le unk7 unk_null <unk> <pad>", vocabulary=None) == "le"


def test_an_offset_that_just_misses_finds_the_unknown_word():
    assert restore("the otter saw", "le unk1") == "le loutre"
    assert restore("the otter saw", "le unk1", vocabulary=None) == "le vit"


def test_attention_outweighs_the_offset_unless_told_not_to():
    arguments = "otter saw bush", "unk0", [2]
    assert restore(*arguments) == "buisson"
    assert restore(*arguments, locate="offset") == "loutre"


def test_the_offset_decides_where_attention_is_spread_thin():
    source, flat = "otter " * 30 + "bush", [np.full(31, 1 / 31)]
    assert restore(source, "le " * 29 + "unk1", flat * 30).endswith("le buisson")


def test_two_markers_do_not_take_the_same_word():
    attended = [[0.6, 0.4], [0.9, 0.1]]
    assert restore("otter bush", "<unk> <unk>", attended, "none") == "buisson loutre"
    assert restore("otter", "unk0 unk-1") == "loutre"


def test_a_word_that_is_already_translated_is_not_taken():
    assert restore("the dog", "le unk0") == "le chien"
    assert restore("the dog", "le chien unk-1") == "le chien"


def test_posall_reads_attention_at_the_word_and_counts_words_only():
    assert restore("the otter bush", "le <p0> <unk> <p1>", scheme="posall") == "le buisson"
    assert (
        restore("the otter bush", "le <p0> <unk> <p_null>", [0, 2, 1, 2], "posall") == "le loutre"
    )


def test_a_name_of_several_words_stays_whole_and_in_order():
    source = "the dog saw Ada King Noel"
    assert restore(source, "vit unk0 unk0 .", [2, 5, 3, 5]) == "vit Ada King Noel ."


def test_a_dropped_name_or_number_is_put_back():
    assert restore("the dog saw 4711 .", "le chien vit .", [0, 1, 2, 3]) == "le chien vit 4711 ."
    assert restore("Smith saw the dog", "vit le chien de") == "Smith vit le chien de"
    assert restore("the 4711 dog", "l'￭ animal", [0, 1]) == "4711 l'￭ animal"
    assert restore("Smith saw", "vit", recover=False) == "vit"
    assert restore("saw London", "vit Londres") == "vit Londres"


SYMBOLS = [
    "<unk>",
    "unk_null",
    "unk-7",
    "unk-1",
    "unk0",
    "unk1",
    "unk2",
    "<p0>",
    "<p_null>",
    "</s>",
]


@settings(derandomize=True, deadline=None, database=None, max_examples=400)
@given(
    scheme=st.sampled_from(list(SCHEMES)),
    source=st.lists(st.sampled_from([*KNOWN, "otter", "Ada", "Smith", "4711", "⟦x⟧"]), max_size=8),
    hypothesis=st.lists(st.sampled_from([*KNOWN.values(), *SYMBOLS]), max_size=10),
    seed=st.none() | st.integers(0, 99),
)
def test_any_output_loses_its_markers_and_has_each_term_and_name_once(
    scheme, source, hypothesis, seed
):
    attention = None
    if seed is not None:
        attention = np.random.default_rng(seed).random((len(hypothesis), len(source))) ** 4
    terms = {i: ["TERM"] for i, word in enumerate(source) if word == "⟦x⟧"}
    restorer = Restorer(scheme, DICTIONARY, VOCABULARY, RestoreSettings())
    assert not any(map(is_reserved, restorer.restore(source, hypothesis, attention).tokens))
    replacements = restorer.settle(restorer.gather(source, hypothesis, attention), terms)
    tokens = [token for replacement in replacements for token in replacement.tokens]
    assert tokens.count("TERM") == len(terms)
    for name in ("Ada", "Smith", "4711"):
        assert tokens.count(name) == source.count(name)
