import random

import pytest
from rapidfuzz.distance import Levenshtein

from nmt import Match, Memory
from nmt.memory.index import Index
from nmt.memory.words import words_of

PAIRS = [("Open the old file", "Alte Datei öffnen"), ("Close it", "Schließen"), ("Empty", " ")]


def test_a_match_has_its_similarity_in_words():
    memory = Memory(PAIRS)
    assert len(memory) == 2
    assert memory.matches("open the <b>new</b> file") == [Match(*PAIRS[0], 0.75)]
    assert memory.matches("open the new file", least=0.8) == []
    assert memory.matches("Nothing alike") == memory.matches("") == Memory([]).matches("a") == []


@pytest.mark.parametrize(
    ("first", "second", "alike"),
    [
        ("&Save 1,000 files as %s", "save 3 <i>files</i> as {name}", True),
        ("Don’t", "don't", True),
        ("Play MP3", "Play MP4", False),
        ("5%", "5", False),
        ("Save", "Save?", False),
    ],
)
def test_what_counts_as_the_same_words(first, second, alike):
    assert (words_of(first) == words_of(second)) == alike


def test_chinese_is_compared_by_character():
    assert Memory([("打开文件", "Open")]).matches("关闭文件")[0].similarity == 0.5


def test_the_lines_own_pair_comes_first_then_the_commonest_then_the_latest():
    pairs = [("Go", "a"), ("Go", "b"), ("Go", "b"), ("Go", "c"), *[("GO", "d")] * 5]
    assert [target for _, target in Memory(pairs).alike("Go")] == list("bcad")


def test_a_saved_index_finds_what_comparing_with_every_entry_finds(tmp_path):
    rng, words = random.Random(1), [f"w{i}" for i in range(500)]
    weights = [1 / rank for rank in range(1, 501)]
    sources = [rng.choices(words, weights, k=rng.randint(6, 20)) for _ in range(3000)]
    Index.build((" ".join(source), "x") for source in sources).save(tmp_path)
    memory = Memory(Index.load(tmp_path))
    for source in sources[:50]:
        query = [*source[:2], "new", *source[3:-1]]
        best = max(Levenshtein.normalized_similarity(query, other) for other in sources)
        assert memory.matches(" ".join(query))[0].similarity == best
