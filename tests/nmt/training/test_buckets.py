import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from toys import sentences, toy_corpus

from nmt.errors import UserError
from nmt.text.vocabulary import EOS, PAD
from nmt.training.buckets import BucketedCorpus, rounded
from nmt.training.partitions import partitions


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(1, 200), st.integers(1, 40), st.integers(0, 99), st.booleans())
def test_an_epoch_gives_back_every_pair_once(tmp_path_factory, count, size, seed, tight):
    sources, targets = sentences(count, 1, 70, seed), sentences(count, 0, 70, seed + 1)
    corpus = toy_corpus(tmp_path_factory.mktemp("corpus"), sources, targets)
    plan, seen = corpus.batches(size, seed, 0, tight=tight), []
    for pairs in plan:
        source, target, _ = corpus.padded(
            pairs, size, None if tight else corpus.widths[pairs].max(0)
        )
        assert not target[len(pairs) :].any()
        rows = zip(source[: len(pairs)], target, strict=False)
        seen += [(s[s != PAD].tolist(), t[t != PAD].tolist()) for s, t in rows]
    assert sorted(seen) == sorted((s, [*t, EOS]) for s, t in zip(sources, targets, strict=True))
    assert sum(len(pairs) < size for pairs in plan) <= 1


@pytest.mark.parametrize("tight", [False, True])
def test_batches_are_regrouped_each_epoch_and_repeat_with_the_seed(tmp_path, tight):
    corpus = toy_corpus(tmp_path, sentences(500))
    first, again, second = (
        {frozenset(b) for b in corpus.batches(8, 1, epoch, tight=tight)} for epoch in (0, 0, 1)
    )
    assert first == again
    assert len(first & second) < 3


def test_few_widths_waste_little():
    lengths = np.arange(1, 1001)
    widths = rounded(lengths, 4)
    assert (widths >= lengths).all()
    assert (widths - lengths < np.maximum(4, lengths / 8)).all()
    assert len(set(widths)) <= 48


def test_the_summary_counts_padding(tmp_path):
    summary = toy_corpus(tmp_path, [[4] * 8, [4] * 2], [[5] * 3, [5]]).summary()
    assert summary["buckets"] == [
        {"source_length": 8, "target_length": 4, "pairs": 2, "padding": pytest.approx(8 / 24)}
    ]


def test_cut_off_ids_are_refused(tmp_path):
    toy_corpus(tmp_path, sentences(5))
    (tmp_path / "target.i32").write_bytes(bytes(8))
    with pytest.raises(UserError, match="cut short"):
        BucketedCorpus(tmp_path)


def test_a_partition_is_shared_until_it_would_overflow():
    batches = [np.array(words) for words in ([1, 2], [2, 3], [4, 9], [7], [8, 9])]
    found = [p.tolist() for p in partitions(batches, 4, 20, np.random.default_rng(0))]
    assert found[0] == found[1] != found[2] == found[3] == found[4] == [4, 7, 8, 9]
    assert len(found[0]) == 4
    assert {1, 2, 3} < set(found[0])


def test_a_partition_smaller_than_a_batch_is_refused():
    with pytest.raises(UserError, match="softmax_partition"):
        list(partitions([np.arange(5)], 4, 20, np.random.default_rng(0)))
