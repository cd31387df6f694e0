import pytest
import torch.nn.functional as F
from toys import toy_model

from nmt.model.spelling import add_spelling

SOURCE = ["Bautzen", "Verein", "Vereine", "a", "und"]
TARGET = ["bautzen", "towarstwo", "towarstwa", "", "dom"]


def test_tokens_that_are_spelled_alike_start_alike_and_keep_their_lengths():
    model = toy_model(words=5, embedding_size=512)
    before = model.source_embeddings.norm(dim=1).tolist()
    add_spelling(model, SOURCE, TARGET, 2)
    source, target = model.source_embeddings, model.target_embeddings
    assert source.norm(dim=1).tolist() == pytest.approx(before, rel=1e-4)
    for one, alike, other in (source[0], target[0], target[4]), (target[1], target[2], source[1]):
        assert F.cosine_similarity(one, alike, 0) > 0.5 > 0.2 > F.cosine_similarity(one, other, 0)
