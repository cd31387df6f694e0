import pytest
from hypothesis import given
from hypothesis import strategies as st

from nmt.evaluation.groups import MIN_GROUP, by_count, by_rarity


def test_small_bins_join_their_neighbours():
    lengths = [0] * 5 + [10] * 30 + [11] * 4 + [25] * 40 + [31] * 30 + [95] * 2
    groups = by_count(lengths, range(1, 82, 10))
    assert [(g.label, len(g.lines)) for g in groups] == [("1–10", 35), ("11–30", 44), ("31+", 32)]


@given(st.lists(st.integers(0, 12), min_size=1, max_size=300))
def test_groups_hold_every_line_once_and_are_as_large_as_can_be(counts):
    for groups in (by_count(counts, range(9)), by_rarity(counts)):
        assert sorted(line for group in groups for line in group.lines) == list(range(len(counts)))
        assert min(len(group.lines) for group in groups) >= min(MIN_GROUP, len(counts))


@pytest.mark.parametrize("total", [2737, 3003])
def test_the_last_group_is_the_500_rarest_lines(total):
    groups = by_rarity([total - line for line in range(total)])
    assert groups[-1].lines == list(range(500))
