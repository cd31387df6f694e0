import json

import pytest

from nmt.errors import UserError
from nmt.text.lines import read_parallel, write_lines
from pipeline import api

GOOD = [(f"the cat {i}", f"le chat {i}") for i in range(5)]


@pytest.fixture
def cleaned(tmp_path_factory):
    """The pairs kept, and the counts that are not zero."""

    def write(pairs):
        folder = tmp_path_factory.mktemp("text")
        write_lines(folder / "s", (source for source, _ in pairs))
        write_lines(folder / "t", (target for _, target in pairs))
        return folder / "s", folder / "t"

    def run(pairs, held_out=(), **settings):
        out = tmp_path_factory.mktemp("out")
        settings = {f"clean.{key}": value for key, value in settings.items()}
        api.clean(*write(pairs), out=out, dev=write(held_out), settings=settings)
        counts = json.loads((out / "counts.json").read_text())
        kept = list(read_parallel(out / "source.txt", out / "target.txt"))
        return kept, {reason: count for reason, count in counts.items() if count}

    return run


def words(count, word="w"):
    return " ".join([word] * count)


def test_each_faulty_pair_is_dropped_whole_and_counted_once(cleaned):
    faulty = [
        ("", "y"),
        ("x", "\xa0"),
        (words(81), words(81)),
        ("x", words(20)),
        ("held  out", "autre"),
        ("the\u2028cat 0", "le chat\r0"),
    ]
    kept, counts = cleaned(GOOD[:2] + faulty + GOOD[2:], held_out=[("held out", "retenu")])
    assert kept == GOOD
    reasons = {"empty": 2, "too_long": 1, "bad_ratio": 1, "overlap": 1, "duplicate": 1}
    assert counts == {"read": 11, "kept": 5, **reasons}


def test_other_translations_and_swapped_sides_are_not_duplicates(cleaned):
    pairs = [("a", "b"), ("a", "c"), ("b", "a"), ("a", "a"), ("b", "b")]
    assert cleaned(pairs)[0] == pairs


def test_settings_change_what_is_kept(cleaned):
    assert cleaned(GOOD * 2, deduplicate=False)[0] == GOOD * 2
    assert cleaned([*GOOD, (words(4), "a b")], max_length=3)[0] == GOOD
    assert cleaned([*GOOD, (words(6), words(3))], max_ratio=1.5)[0] == GOOD


def test_sides_that_naturally_differ_in_length_survive(cleaned):
    pronunciations = [(f"word{n}", words(n)) for n in range(1, 20)]
    assert cleaned(pronunciations)[0] == pronunciations
    characters = [(words(n), words(6 * n, "c")) for n in range(10, 50)]
    assert cleaned([*characters, (words(40), words(40))])[0] == characters


def test_a_shared_sentence_is_a_leak_but_a_homophone_is_not(cleaned):
    sentence = "le petit chat dort sur le tapis"
    homophone = ("v e r t", "v ɛ ʁ")
    held_out = [("v e r r e", "v ɛ ʁ"), ("The kitten sleeps on the mat", sentence)]
    kept, _ = cleaned([homophone, ("A kitten is asleep on the mat", sentence)], held_out)
    assert kept == [homophone]


@pytest.mark.parametrize(("pairs", "why"), [([], "read 0"), ([("a", "")], "empty 1")])
def test_nothing_left_is_an_error_that_says_why(cleaned, pairs, why):
    with pytest.raises(UserError, match=f"No pair.*{why}"):
        cleaned(pairs)


def test_lines_measured_by_different_workers_still_match(cleaned):
    pairs = [(f"{i} {'x' * 500}", f"{i} y") for i in range(3000)]
    kept, counts = cleaned(pairs * 2, held_out=[pairs[-1]])
    assert kept == pairs[:-1]
    assert (counts["duplicate"], counts["overlap"]) == (2999, 2)
