import pytest

from nmt.errors import UserError
from pipeline import api


def build(folder, text, **settings):
    (folder / "text").write_text(text)
    settings = {f"vocab.{key}": value for key, value in settings.items()}
    api.vocab(folder / "text", folder / "text", out=folder, settings=settings)
    return [(folder / f"{side}.vocab").read_text() for side in ("source", "target")]


def test_each_side_has_its_size_and_words_seen_once_stay_unknown(tmp_path):
    assert build(tmp_path, "b a b\na b c\n", size=1, target_size=5) == ["b\t3\n", "b\t3\na\t2\n"]


def test_counts_add_up_across_blocks(tmp_path):
    assert build(tmp_path, f"{'w' * 99}\n" * 25_000)[0] == f"{'w' * 99}\t25000\n"


def test_text_with_no_repeated_word_still_has_a_vocabulary(tmp_path):
    assert build(tmp_path, "a b\n")[0] == "a\t1\nb\t1\n"


def test_text_with_no_words_is_refused(tmp_path):
    with pytest.raises(UserError, match="no words"):
        build(tmp_path, "\n")
