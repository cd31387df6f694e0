import pytest
from copying import make_frontend

from nmt.line.casing import Truecaser
from nmt.memory.exact import carried_over


@pytest.mark.parametrize(
    ("source", "target", "line", "expected"),
    [
        ("Do  not go", "Geh  nicht", "Do not go", "Geh  nicht"),
        ("3 of 10", "von 10: 3", "10 of 12", "von 12: 10"),
        ("Pay 1,000.5", "Zahle 1.000,5", "Pay 2,345,000.25", "Zahle 2.345.000,25"),
        ("At 5% or -2", "Bei 5 % oder -2", "At 7% or 3", "Bei 7 % oder 3"),
        ("{a} in {b}", "In {b}: {a}", "{b} in {c}", "In {c}: {b}"),
        ("%s and %s", "%s und %s", "%d and %s", "%d und %s"),
        ("A <b>cat</b>", "<b>Katze</b>, die", "A <g1>cat</g1>", "<g1>Katze</g1>, die"),
        ("Open %s", "Öffne %s", "OPEN %d", "ÖFFNE %d"),
        ("the dog", "the Hund", "The dog", "The Hund"),
        ("The dog", "The Hund", "the dog", "the Hund"),
        ("Dog", "Hund", "dog", "Hund"),
        ("&Open it", "Es ö&ffnen", "Open &it", "Es ö&ffnen"),
        # Each of these would be a guess.
        ("1 of 1", "1 von 1", "2 of 5", None),
        ("1 file", "Eine Datei", "2 file", None),
        ("Pay 5", "Zahle 5", "Pay 1,000", None),
        ("{a} in {a}", "{a} in {a}", "{b} in {c}", None),
        ("%s in %s", "%2$s hat %1$s", "%d in %s", None),
        ("A <b>big</b> cat", "<b>Große</b> Katze", "A big <b>cat</b>", None),
        ("{0} {1}", "{0} {1}", "{a}{b}", None),
        ("A cat", "Katze", "A <b>cat</b>", None),
        ("OPEN FILE", "DATEI ÖFFNEN", "Open file", None),
    ],
)
def test_values_and_case_are_carried_over_where_that_is_safe(source, target, line, expected):
    frontend = make_frontend()
    truecaser = Truecaser(frontend.target_tokenizer, frontend.target_vocabulary)
    assert carried_over(line, (source, target), truecaser, "de") == expected
