import pytest

from nmt.errors import UserError
from nmt.rare.schemes import SCHEMES
from nmt.text.spelling import Spelling, learn_spelling
from nmt.text.vocabulary import UNK

COUNTS = {"der": 90, "Kinder": 50, "bücher": 40, "￭.": 80, "Obama": 1, "1948": 1, "⟦%s⟧": 70}
SPELLING = Spelling.of(learn_spelling(COUNTS, 40), ["￭.", "Kinder", "der"])
TABLE, TARGET = SPELLING.tables(SCHEMES["posunk"].target_markers)


def test_common_words_stay_whole_and_new_ones_are_spelled():
    tokens = ["der", "Kinderbücher", "Kinder", "Oma", "￭."]
    sizes = TABLE.sizes(tokens)
    assert [size > 1 for size in sizes] == [False, True, False, True, False]
    ids = TABLE.encode(tokens)
    assert len(ids) == sum(sizes)
    assert TABLE.decode(ids) == tokens
    assert TABLE.starts(ids) == [sum(sizes[:i]) for i in range(len(tokens))]


@pytest.mark.parametrize("token", ["Ωmega", "⟦%s⟧", "unk1", "</s>", "dre" * 30, "1▁948"])
def test_what_cannot_be_spelled_is_one_unknown_word(token):
    assert TABLE.encode(["der", token])[1:] == [UNK]
    assert TABLE.unknown(["der", token]) == [1]


def test_a_marker_never_joins_the_piece_after_it():
    _, *rest = TABLE.encode(["Kinderbücher"])
    assert TABLE.decode([*TABLE.encode(["unk1"], annotated=True), *rest]) == ["unk1", "bücher"]


def test_names_and_numbers_get_markers_and_other_rare_words_are_spelled():
    scheme, source = SCHEMES["posunk"], ["Obama", "Kinder", "1948"]
    target, links = ["Kinder", "Obama", "Obamer", "1948"], [(1, 0), (0, 1), (0, 2), (2, 3)]
    written = scheme.written(TABLE, source)
    assert scheme.annotate_source(source, TABLE) == source
    annotated = scheme.annotate_target(source, target, links, TABLE, written)
    assert annotated == ["Kinder", "unk-1", "Obamer", "unk-1"]


def test_the_target_has_the_first_ids_and_can_still_spell_every_word():
    assert TARGET.tokens == TABLE.tokens[: len(TARGET)] != TABLE.tokens
    assert TARGET.words[:3] == ["▁￭.", "▁Kinder", "▁der"]
    assert TARGET.sizes(["bücher"]) > TABLE.sizes(["bücher"]) == [1]
    assert TARGET.decode(TARGET.encode(["bücher"])) == ["bücher"]


def test_a_text_of_spans_alone_is_refused():
    with pytest.raises(UserError, match="no words"):
        learn_spelling({"⟦%s⟧": 3}, 40)
