import os
import subprocess
import sys

import pytest
import torch
import torch.nn.functional as F

from nmt.speed.int8 import has_int8, int8_product

pytestmark = pytest.mark.skipif(not has_int8(torch.device("cpu")), reason="no 8-bit products")


@pytest.mark.parametrize(("bounded", "scale"), [(True, 1), (False, 300)])
def test_a_product_is_close_and_each_row_ignores_the_others(bounded, scale):
    torch.manual_seed(0)
    weight, bias, inputs = torch.randn(70, 50), torch.randn(70), torch.randn(9, 50).tanh() * scale
    weight[3], inputs[0], inputs[1], inputs[2] = 0, 0, scale, -scale
    product, exact = int8_product(weight, bias, bounded=bounded), F.linear(inputs, weight, bias)
    assert (product(inputs) - exact).std() < 0.02 * exact.std()
    torch.testing.assert_close(torch.cat([product(row[None]) for row in inputs]), product(inputs))


def test_an_input_past_its_bound_is_clipped_and_never_wraps():
    product = int8_product(torch.eye(4), None, bounded=True)
    result = product(torch.tensor([[1.1, -1.1, 300, -300]]))
    assert result[0].tolist() == pytest.approx([1, -1, 1, -1])


def test_the_largest_sums_do_not_saturate_without_vnni():
    script = (
        "from torch import ones; from nmt.speed.int8 import int8_product;"
        "print(int8_product(ones(64, 64), None, bounded=True)(ones(8, 64)).amin().item())"
    )
    avx2 = os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}
    total = subprocess.check_output([sys.executable, "-W", "error", "-c", script], env=avx2)
    assert float(total) == pytest.approx(64)
