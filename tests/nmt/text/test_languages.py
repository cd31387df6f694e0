import pytest

from nmt.errors import UserError
from nmt.text import languages
from nmt.text.languages import (
    choose_variants,
    closest_variant,
    named_language,
    named_pair,
    parse_tag,
)


@pytest.mark.parametrize(
    ("label", "tag"),
    [
        ("PT_br", "pt-BR"),
        ("deu", "de"),
        ("Deutsch", "de"),
        ("Spanish (Latin America)", "es-419"),
        ("English (UK)", "en-GB"),
        ("English (reviewed)", "en"),
        ("Chinese (Traditional, Taiwan)", "zh-Hant-TW"),
        ("Simplified Chinese", "zh-Hans"),
        ("Französisch (Kanada)", "fr-CA"),
        ("Italian (it-CH)", "it-CH"),
        ("Norwegian Bokmal", "nb"),
        ("no_NO", "nb-NO"),
        ("en_note", "None"),
        ("Chinese（Taiwan）", "zh-TW"),
        ("cat", "None"),
        ("He is", "None"),
        ("No, thanks", "None"),
        ("French, please", "None"),
    ],
)
def test_a_language_is_known_by_tag_or_name(label, tag):
    assert str(named_language(label, ("en", "de"))) == tag


@pytest.mark.parametrize(
    ("wanted", "offered", "chosen"),
    [
        ("zh-CN", "zh-Hant zh-Hans", "zh-Hans"),
        ("zh-Hant", "zh zh_CN zh_TW", "zh-TW"),
        ("sr-Latn", "sr_RS.UTF-8 sr_RS@latin", "sr-Latn-RS"),
        ("pt", "pt-BR pt", "pt"),
        ("pt-PT", "pt-BR pt", "pt"),
        ("pt-PT", "pt-BR", "None"),
        ("he", "en iw", "he"),
    ],
)
def test_the_variant_asked_for_is_chosen(wanted, offered, chosen):
    assert str(closest_variant(wanted, [*map(parse_tag, offered.split())], "")) == chosen


def test_only_variants_that_differ_are_refused():
    fitting = choose_variants("zh", map(parse_tag, ["zh-TW", "zh-Hans", "zh-CN", "zh"]), "a.tmx")
    assert list(map(str, fitting)) == ["zh", "zh-Hans", "zh-CN"]
    with pytest.raises(UserError, match=r"a\.tmx .* zh-Hans, zh-TW"):
        choose_variants("zh", map(parse_tag, ["zh-Hans", "zh-TW"]), "a.tmx")


@pytest.mark.parametrize(
    ("text", "code", "separator"),
    [("今天下雨了", "zh", ""), ("今日は雨天決行", "ja", ""), ("วันนี้ฝนตก", "th", " ")],
)
def test_an_unspaced_language_is_told_by_its_script(text, code, separator):
    assert languages.guess_unspaced_language(text) == code
    assert languages.guess_unspaced_language(" ".join(text)) is None
    assert languages.sentence_separator(code) == separator


@pytest.mark.parametrize(
    ("name", "pair"),
    [
        *((name, ("pt", "en")) for name in ("a.pten.tsv", "PT2EN.csv", "pt-BR_en-US.txt")),
        *((name, ("en", "pt")) for name in ("eng-por.tsv", "English to Portuguese.csv")),
        ("web.fi-sv.tsv", ("fi", "sv")),
        *((name, None) for name in ("menus.pt-BR.tsv", "to-do.csv", "entry.tsv", "en.csv")),
    ],
)
def test_a_name_may_give_two_languages_in_order(name, pair):
    assert named_pair(name, ("en", "pt-BR")) == pair
