import numpy as np
import pytest

from nmt.align.error_rate import score_alignment
from nmt.align.links import format_links, parse_links, source_positions
from nmt.align.symmetrize import format_packed, pack, symmetrize
from nmt.errors import UserError
from nmt.rare.attention import format_attention, hard_links, parse_attention


def test_links_are_written_in_numeric_order():
    assert format_links(parse_links(" 10-2  2-0\t2-11 ")) == "2-0 2-11 10-2"


@pytest.mark.parametrize("line", ["0-", "1:2", "-1-2", "0-1-2", "a-b"])
def test_malformed_links_are_refused(line):
    with pytest.raises(UserError, match="not a link"):
        parse_links(line)


def test_a_target_word_takes_its_nearest_link():
    assert source_positions([(5, 0), (1, 0), (3, 2), (1, 2)], 4) == [1, -1, 1, -1]


@pytest.mark.parametrize(
    ("method", "expected"),
    [
        ("intersection", "0-0 5-3"),
        ("union", "0-0 0-6 1-1 1-2 5-3 8-8"),
        # 1-1 and then 1-2 grow from 0-0; 8-8 links two new words; 0-6 does neither.
        ("grow-diag-final-and", "0-0 1-1 1-2 5-3 8-8"),
    ],
)
def test_symmetrization(method, expected):
    assert combine(["", "0-0 1-1 1-2 5-3 0-6"], ["", "0-0 5-3 8-8"], method) == ["", expected]


def combine(forward, reverse, method="grow-diag-final-and"):
    return format_packed(symmetrize(pack(forward), pack(reverse), method), len(forward))


def test_growing_adds_no_link_between_two_linked_words():
    assert combine(["0-0 1-1 0-1"], ["0-0 1-1"]) == ["0-0 1-1"]


def test_only_one_of_two_rival_links_gets_a_new_word():
    assert combine(["0-0 1-2 0-1"], ["0-0 1-2 1-1"]) == ["0-0 0-1 1-2"]
    assert combine(["3-0 3-5"], [""]) == ["3-0"]


def test_links_do_not_grow_from_one_line_into_the_next():
    lines = ["1022-1022", "0-5"]
    assert combine([lines[0], "0-0 0-5"], lines) == lines


def test_attention_survives_its_text_form():
    matrix = np.random.default_rng(1).dirichlet(np.ones(5), 3).astype(np.float32)
    line = format_attention(matrix)
    assert len(line) < 7 * matrix.size
    np.testing.assert_allclose(parse_attention(line, 5, 3), matrix, atol=6e-4)
    assert parse_attention(format_attention(np.zeros((0, 4))), 4, 0).shape == (0, 4)


def test_attention_may_be_links_or_include_the_end_symbol():
    assert hard_links(parse_attention("2-0 0-2", 3, 3)) == [(2, 0), (0, 2)]
    assert parse_attention("[[0.25,0.75],[0,1]]", 1, 1).tolist() == [[0.25]]


@pytest.mark.parametrize("line", ["[[1,0]]", "[[1],[0,1]]", "[[-1,0],[0,1]]", "[[1,0]", "2-0"])
def test_attention_that_does_not_fit_is_refused(line):
    with pytest.raises(UserError):
        parse_attention(line, 2, 2)


@pytest.fixture
def score(tmp_path):
    def run(links, gold, base=None):
        (tmp_path / "links").write_text(links)
        (tmp_path / "gold").write_text(gold)
        return score_alignment(tmp_path / "links", tmp_path / "gold", base)

    return run


def test_error_rate_forgives_possible_links_but_does_not_need_them(score):
    result = score("0-0 1-1 2-0\n", "0-0 2-2 1p1 1p2\n")
    assert result.error_rate == pytest.approx(100 * (1 - (1 + 2) / (3 + 2)))
    assert (round(result.precision), result.recall) == (67, 50)


def test_attention_is_scored_by_its_highest_weights(score):
    assert score("[[0.2,0.8],[0.9,0.1]]\n", "1-0 0-1\n").error_rate == 0


def test_gold_that_counts_from_one_is_never_misread(score):
    assert score("0-0 1-1\n", "1-1 2-2\n", base=1).error_rate == 0
    with pytest.raises(UserError, match="--gold-base"):
        score("0-0 1-1\n", "1-1 2-2\n")
    with pytest.raises(UserError, match="line 1: a position is 0"):
        score("0-0\n", "0-0\n", base=1)


@pytest.mark.parametrize("first", [1, 101])
def test_gold_may_be_in_the_naacl_form(score, first):
    rows = [(0, "1 2 S"), (0, "2 1 P 0.5"), (2, "1 1"), (2, "2 0 S"), (0, "3 3 S")]
    gold = "".join(f"{first + sentence:04} {rest}\n" for sentence, rest in rows)
    links = "0-1 1-0\n0-0\n0-0\n"
    assert score(links, gold) == score(links, "0-1 1p0 2-2\n\n0-0\n")
    with pytest.raises(UserError, match="Line counts differ"):
        score("0-0\n", gold)
    with pytest.raises(UserError, match="line 6: expected a sentence"):
        score(links, gold + "1 1 S\n")
