import pytest

from nmt.line.markup import seal
from nmt.line.spans import find_spans


def found(line):
    return [(span.kind, span.text) for span in seal(line, find_spans(line))]


@pytest.mark.parametrize(
    "span",
    [
        *("%s", "%-5.2f", "%lld", "%@", "%1$s", "%(who)s", "%(n)03d", "%name%", "%1", "%%"),
        *("{}", "{0}", "{0,date,long}", "{who!r:>8}", "${x}", "$HOME", "$(cc)", "%{n}", ":name"),
        *("{{ x }}", "{% if x %}", "{n, plural, one {# {what}} other {many}}", "<%= x %>"),
        *("&amp;", "&#233;", "&#xE9;", "`a, b`", "``a``", ":py:func:`len`", "<!-- note -->"),
        "\x1b[1;32m",
        *("https://example.org/a_b?x=1&y=%20#top", "https://example.org/wiki/Otter_(animal)"),
        *("www.example.org", "example.org/help", "zoë.o+tag@mail.example.org", "@otter_1", "#tag"),
        *("/usr/local/bin", r"C:\Temp\new", "--dry-run", "max_size", "__init__", "my_file.txt"),
        *("👍🏽", "👨‍👩‍👧", "🇳🇿", "❤️", "1️⃣", "🏴󠁧󠁢󠁳󠁣󠁴󠁿", "[12]", "O'Hara", "O’Hara", "R&D"),
        *("C++", "F#", "&&", "os.getcwd()", "H₂O", "m²", "¾", "°C", "<!-- <b>a</b> -->"),
        *('<img alt="a > b"/>', "<code>if x: go</code>", "<b></b>", "<kbd><b>Esc</b></kbd>"),
    ],
)
def test_a_span_is_found_whole(span):
    for line in f"See {span}.", f"{span} is it", f"Yes, {span}, then":
        assert [text for _, text in found(line)] == [span]


@pytest.mark.parametrize(
    "line",
    [
        "He said: and/or, at 10:30 e.g. in the U.S.",
        "It is 50%off, or 20% less, if a < b and c > d.",
        "Salt & pepper [sic] cost $5 * 2 * 3 -- I'm told.",
        "L'Europe, at five O'Clock.",
    ],
)
def test_plain_text_has_no_spans(line):
    assert found(line) == []


@pytest.mark.parametrize(
    "pair",
    [("<b>", "</b>"), ('<a href="x">', "</A>"), ("**", "**"), ("_", "_"), ("[", "](a_(b) 'c')")],
)
def test_markup_comes_in_pairs(pair):
    assert found("See {}the dog{}.".format(*pair)) == [("open", pair[0]), ("close", pair[1])]


def test_an_emoticon_is_a_mark():
    assert found("Done ;-) (see this :)).") == [("mark", ";-)")]


def test_tags_that_cross_or_lack_a_partner_stand_alone():
    kinds = [kind for kind, _ in found("<b>one <i>two</b> three</i> <u>four")]
    assert kinds == ["open", "ordered", "close", "ordered", "ordered"]


def test_an_element_without_words_is_one_span():
    assert found("Undo <k><b>C</b><b>Z</b></k>") == [("word", "<k><b>C</b><b>Z</b></k>")]
    assert [kind for kind, _ in found("<b>A</b> dog, <b>H</b>i")] == ["open", "close"] * 2
