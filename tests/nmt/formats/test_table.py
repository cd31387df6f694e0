import pytest

from nmt.errors import UserError


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("web.de-en.tsv", "Hund\tdog\n"),
        ("German_English.dat", "Hund\tdog\n"),
        ("web.de-en.csv", "en,de\ndog,Hund\n"),
        ("a.csv", "German (Germany),English (Canada)\nHund,dog\n"),
        ("a.csv", "Report,\n" * 200 + "de,en\nHund,dog\n"),
        ("a.csv", "id,de_note,de-CH,de,en\n1,x,Hündli,Hund,dog\n"),
        ("pairs", "dog,Hund\n"),
    ],
)
def test_the_header_or_else_the_name_orders_the_columns(read, name, text):
    assert read(name, text) == [("dog", "Hund")]


def test_a_column_is_chosen_by_its_variant(read):
    text = "English,Chinese (Traditional),Chinese (Simplified)\nhorse,馬,马\n"
    assert read("a.csv", text, ("en", "zh-TW")) == [("horse", "馬")]
    with pytest.raises(UserError, match="several kinds of zh"):
        read("a.csv", text, ("en", "zh"))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("web.en-fi.tsv", "dog\tkoira\n", "holds en and fi by its name"),
        ("a.csv", "sv,fi\nhund,koira\n", "among 'sv', 'fi'"),
        ("a.csv", "Exported,May\nde,en\nHund,dog\n", "line 2.*turns the columns round"),
        ("a.csv", "German,Ausgangstext\nHund,dog\n", "line 1.*turns the columns round"),
        ("a.csv", "Report,\n" * 10_001 + "de,en\nHund,dog\n", "fill only one column"),
    ],
    ids=range(5),
)
def test_columns_that_may_hold_other_languages_are_refused(read, name, text, message):
    with pytest.raises(UserError, match=message):
        read(name, text)


def test_chosen_columns_overrule_the_name(read):
    assert read("a.fi-sv.tsv", "dog\tHund\n", columns=((1,), (2,))) == [("dog", "Hund")]


@pytest.mark.parametrize("encoding", ["cp932", "euc_jp", "utf_16_le", "utf-8-sig", "shift_jis"])
def test_an_encoding_goes_by_its_python_name_too(read, encoding):
    assert read("a.csv", "dog,犬\n".encode(encoding), encoding=encoding) == [("dog", "犬")]


@pytest.mark.parametrize("encoding", ["zlib", "rot13", "utf-9"])
def test_a_codec_that_is_not_for_text_is_unknown(read, encoding):
    with pytest.raises(UserError, match="Unknown encoding"):
        read("a.csv", "a,b", encoding=encoding)
