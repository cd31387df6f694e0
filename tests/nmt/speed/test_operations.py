import pytest
import torch

from nmt.speed.dropout import SlicedDropout
from nmt.speed.products import large_product


@pytest.mark.parametrize("rate", [0.1, 0.5, 0.99999])
def test_sliced_dropout_drops_its_share_and_scales_the_rest(rate):
    torch.manual_seed(0)
    outputs = SlicedDropout(rate)(torch.ones(1001, 999))
    assert (outputs == 0).float().mean().item() == pytest.approx(rate, abs=0.002)
    assert outputs.unique().tolist() == pytest.approx([0, min(1 / (1 - rate), 65536)], rel=1e-3)


def test_the_four_draws_of_a_number_are_independent():
    torch.manual_seed(0)
    draws = SlicedDropout(0.5)(torch.ones(100_000, 4))
    torch.testing.assert_close(draws.T.corrcoef(), torch.eye(4), atol=0.02, rtol=0)


@pytest.mark.parametrize("shape", [(1, 7, 5), (7, 1, 5), (7, 5, 1), (30, 20, 10)])
def test_large_products_take_any_layout(shape):
    rows, inner, columns = shape
    left, right = torch.randn(inner, rows).T, torch.randn(inner, 2 * columns)[:, ::2]
    torch.testing.assert_close(large_product(left, right), left @ right)
