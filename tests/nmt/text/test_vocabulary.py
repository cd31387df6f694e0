import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from nmt.errors import UserError
from nmt.text.vocabulary import UNK, Vocabulary, count_words, is_reserved, most_frequent


def test_ids_are_specials_then_markers_then_words():
    vocabulary = Vocabulary(["b", "unk1", "a", "b", "<s>"], markers=["unk0", "unk_null"])
    assert vocabulary.tokens == ["<pad>", "<unk>", "<s>", "</s>", "unk0", "unk_null", "b", "a"]
    assert len(vocabulary) == 8
    assert vocabulary.decode([7, 4]) == ["a", "unk0"]
    assert [word in vocabulary for word in ("a", "unk0", "<unk>")] == [True, False, False]


def test_markers_count_only_in_annotated_text_and_specials_never():
    vocabulary = Vocabulary(["a"], markers=["unk0"])
    tokens = ["a", "unk0", "unk5", "<unk>", "<pad>", "<s>", "</s>"]
    assert vocabulary.encode(tokens) == [5] + [UNK] * 6
    assert vocabulary.encode(tokens, annotated=True) == [5, 4] + [UNK] * 5


def test_only_whole_spellings_are_reserved():
    assert all(map(is_reserved, ["unk-12", "unk_null", "<p_null>", "<p-3>", "</s>"]))
    assert not any(map(is_reserved, ["unk", "punk1", "unk1s", "<p>", "UNK1"]))


@settings(derandomize=True, deadline=None, database=None)
@given(text=st.text(st.characters(codec="utf-8", exclude_characters="\0")))
@example(text='\ufeffa # " 12 e\u0301 \u200b')
def test_a_written_vocabulary_reads_back(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "written.vocab"
    vocabulary = Vocabulary(text.split())
    vocabulary.write(path)
    assert Vocabulary.read(path).tokens == vocabulary.tokens


def test_a_file_saved_by_hand_gives_its_words(tmp_path):
    (tmp_path / "v").write_bytes("the\t9\r\ne\u0301te\u0301 3\r\n\r\n7".encode("utf-16"))
    assert Vocabulary.read(tmp_path / "v").words == ["the", "été", "7"]


def test_running_text_is_not_taken_for_a_vocabulary(tmp_path):
    (tmp_path / "v").write_text("one\ntwo words\n")
    with pytest.raises(UserError, match="line 2"):
        Vocabulary.read(tmp_path / "v")


def test_ties_are_broken_by_spelling_and_markers_take_no_place():
    counts = count_words(["c  b\xa0a unk1 unk1 unk1", "", "c b d d e"])
    assert most_frequent(counts, 2, 1) == [("b", 2), ("c", 2)]
    assert most_frequent(counts, 9, 2) == [("b", 2), ("c", 2), ("d", 2)]
