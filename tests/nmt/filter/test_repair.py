import pytest

from nmt.filter.repair import is_escaped, repair


@pytest.mark.parametrize(
    ("line", "mended", "kinds"),
    [
        ("Read more. &nbsp;&gt;&nbsp;", "Read more. >", ["entities"]),
        ("w&ecirc;reld &#235; &#xE9; &amp;quot;", 'wêreld ë é "', ["entities"]),
        ("one&#10;line", "one line", ["entities"]),
        ("\ufeffHello", "Hello", ["byte_order_marks"]),
        ("Itâ€™s a cafÃ©", "It’s a café", ["mojibake"]),
        ("ÐŸÑ€Ð¸Ð²ÐµÑ‚", "Привет", ["mojibake"]),
        ("caf&Atilde;&copy;", "café", ["entities", "mojibake"]),
    ],
)
def test_damage_is_undone(line, mended, kinds):
    assert repair(line) == (mended, kinds)


@pytest.mark.parametrize(
    "line",
    [
        "R&D;  Q&A, &File and ?a=1&copy=2",
        "<b>Tom &amp; Jerry</b>",
        "Write `&lt;` for it",
        "NÃO, IRMÃ É “SÓ” ISSO",
        "„groß“ und «é»",
        "ɑ̃ ʃ ø",
    ],
)
def test_sound_text_is_left_alone(line):
    assert repair(line) == (line, [])


def test_the_escapes_of_moses_tokens_are_no_damage():
    line = "it &apos;s &quot; R &amp; D &quot; , caf&eacute;"
    assert is_escaped([line])
    assert repair(line, escaped=True)[0] == line.replace("&eacute;", "é")
    assert not is_escaped(["It&apos;s &quot;raw&quot; text"])
