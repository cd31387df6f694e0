import pytest

from nmt.errors import UserError
from nmt.rare.files import read_word_pairs


def terms(tmp_path, text, langs):
    (tmp_path / "terms.tsv").write_text(text, encoding="utf-8")
    return [row[1:3] for row in read_word_pairs(tmp_path / "terms.tsv", "utf-8", langs)]


def test_codes_head_a_glossary_only_if_they_are_the_models_languages(tmp_path):
    text = "it\tes\nsole\tsol\n"
    assert terms(tmp_path, text, ("en", "de")) == [("it", "es"), ("sole", "sol")]
    assert terms(tmp_path, text, ("es", "it")) == [("sol", "sole")]


def test_a_learned_entry_is_never_a_header(tmp_path):
    assert terms(tmp_path, "it\tes\t12\t0.5\n", None) == [("it", "es")]


@pytest.mark.parametrize(
    "header",
    [
        "German (Austria)\tEnglish (United States)",
        "Translation\tTerm",
        "Deutsch\tSource",
        "Target language\tSource language",
        "Target (de-AT)\tSource text (English (UK))",
        "targetText\tsourceText",
    ],
)
def test_a_header_orders_a_glossary(tmp_path, header):
    assert terms(tmp_path, f"{header}\nHund\tdog\n", ("en", "de")) == [("dog", "Hund")]


@pytest.mark.parametrize("header", ["en\tfr", "Italian\tSpanish", "Source\tTarget (French)"])
def test_a_glossary_for_other_languages_is_refused(tmp_path, header):
    with pytest.raises(UserError, match=r"line 1: the header .* en and de"):
        terms(tmp_path, f"{header}\ndog\tchien\n", ("en", "de"))
