from collections import Counter
from itertools import islice

import numpy as np
import pytest
import torch

from nmt.model.config import ModelConfig
from nmt.settings.model import ModelSettings
from nmt.training.batches import Batches
from nmt.training.buckets import BucketedCorpus, Pairs, write_pairs
from nmt.training.mixture import Mixture


@pytest.fixture
def read(tmp_path):
    """Each batch's pairs, by their numbers: 20 of the first corpus, then 80."""
    numbers = np.arange(100) + 4
    write_pairs(tmp_path, [Pairs(np.ones((100, 2)), numbers, numbers, np.empty(0))])

    def batches(mixture, first, total):
        mixture.write(tmp_path)
        config = ModelConfig(ModelSettings(), 104, 104, 1)
        made = Batches(BucketedCorpus(tmp_path), config, torch.device("cpu"), 1, 10, 1)
        stream = islice(made.starting_at(first, total), total - first)
        return [(batch.source[:, 0] - 4).tolist() for batch in stream]

    return batches


def test_an_epoch_reads_each_corpus_by_its_weight_and_draws_a_fraction_afresh(read):
    batches = read(Mixture([20, 80], [3, 0.5]), 0, 20)
    epochs = [Counter(i for batch in batches[at : at + 10] for i in batch) for at in (0, 10)]
    for seen in epochs:
        assert [seen[i] for i in range(20)] == [3] * 20
        assert sorted(seen[i] for i in range(20, 100)) == [0] * 40 + [1] * 40
    assert epochs[0] != epochs[1]


@pytest.mark.parametrize(("total", "ending"), [(20, 6), (200, 16)])
def test_training_ends_on_the_first_corpus_but_not_for_too_long(read, total, ending):
    only_first = [max(batch) < 20 for batch in read(Mixture([20, 80], [1, 1], 0.3), 0, total)]
    assert only_first == [False] * (total - ending) + [True] * ending


@pytest.mark.parametrize("step", [3, 10, 14, 17])
def test_it_carries_on_from_any_step(read, step):
    mixture = Mixture([20, 80], [2.5, 0.6], 0.3)
    assert read(mixture, step, 20) == read(mixture, 0, 20)[step:]
