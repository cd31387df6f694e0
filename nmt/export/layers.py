"""Stand-ins that give a traced model ONNX's own operators, and what a product becomes."""

from collections.abc import Sequence
from typing import Any

import onnx
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from nmt.inference.model import InferenceModel
from nmt.model.cells import CudnnGRUCell, GRUCell, LSTMCell, VanillaCell
from nmt.model.network import Model
from nmt.model.recurrent import Scan
from nmt.model.residual import LockedDropout
from nmt.speed.convert import Conversions, converted

OPSET = 20
_HEADER = f"""
    <domain: "nmt", opset_import: ["": {OPSET}, "com.microsoft": 1]>
    Linear (x, weight, bias, limit) => (y)
"""
FLOAT_PRODUCT = onnx.parser.parse_function(
    _HEADER
    + """{
        columns = Transpose(weight)
        product = MatMul(x, columns)
        y = Add(product, bias)
    }"""
)
# Inputs are scaled by a fixed limit, not by a batch's largest value, so a row ignores the others.
# Weights get 64 levels: without VNNI two products are summed in 16 bits, which 2 * 255 * 64 fits.
# All but the last two lines are worked out once, when the graph is loaded.
INT8_PRODUCT = onnx.parser.parse_function(
    _HEADER
    + """{
        input_levels = Constant<value_float: float = 127.0>()
        weight_levels = Constant<value_float: float = 64.0>()
        tiny = Constant<value_float: float = 1e-12>()
        zero = Constant<value: tensor = uint8 {128}>()
        rows = Constant<value_ints: ints = [0]>()
        columns = Transpose(weight)
        sizes = Abs(columns)
        largest = ReduceMax<keepdims = 0>(sizes, rows)
        nonzero = Max(largest, tiny)
        scales = Div(nonzero, weight_levels)
        scaled = Div(columns, scales)
        rounded = Round(scaled)
        integers = Cast<to = 3>(rounded)
        scale = Div(limit, input_levels)
        levels = QuantizeLinear(x, scale, zero)
        y = com.microsoft.MatMulIntegerToFloat(levels, integers, scale, scales, zero, "", bias)
    }"""
)

# ONNX's operator for each cell, where ours has each of its gates, and its attributes.
RECURRENCES: dict[type[nn.Module], tuple[str, list[int], dict[str, int]]] = {
    LSTMCell: ("LSTM", [0, 3, 1, 2], {}),
    GRUCell: ("GRU", [1, 0, 2], {}),
    CudnnGRUCell: ("GRU", [1, 0, 2], {"linear_before_reset": 1}),
    VanillaCell: ("RNN", [0], {}),
}


class Product(nn.Module):
    """`x @ weight.T + bias`. Run plainly, it notes its largest input, which 8 bits must span."""

    limit = 1e-6

    def multiply(self, inputs: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        if not torch.compiler.is_exporting():
            self.limit = max(self.limit, float(inputs.abs().max()))
            return F.linear(inputs, weight, bias)
        operands = inputs, weight, bias, torch.tensor(self.limit)
        return _operator(
            "nmt::Linear", operands, (*inputs.shape[:-1], bias.shape[0]), {}, version=1
        )


class Layer(Product):
    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.weight = layer.weight
        self.bias = torch.zeros(layer.out_features) if layer.bias is None else layer.bias

    def forward(self, inputs: Tensor) -> Tensor:
        return self.multiply(inputs, self.weight, self.bias)


class Recurrence(nn.Module):
    """A `Scan` as one operator."""

    def __init__(self, scan: Scan) -> None:
        super().__init__()
        self.plain, self.size = scan.forward, scan.cell.size
        self.input = scan.input.weight, scan.input.bias
        self.recurrent: list[Any] = [layer.weight for layer in scan.cell.children()]
        self.operator, self.gates, self.attributes = RECURRENCES[type(scan.cell)]

    def forward(self, inputs: Tensor) -> tuple[Tensor, ...]:
        if not torch.compiler.is_exporting():
            return self.plain(inputs)
        weight, bias, recurrent = (
            part.unflatten(0, (-1, self.size))[self.gates].flatten(0, 1)[None]
            for part in (*self.input, torch.cat(self.recurrent))
        )
        operands = inputs, weight, recurrent, torch.cat([bias, torch.zeros_like(bias)], 1)
        shape = inputs.shape[0], 1, inputs.shape[1], self.size
        attributes = {"hidden_size": self.size, **self.attributes}
        return (_operator(self.operator, operands, shape, attributes).squeeze(1),)


def _operator(
    name: str,
    operands: Sequence[Tensor],
    shape: Sequence[int],
    attributes: dict[str, Any],
    **more: Any,
) -> Tensor:
    result = torch.onnx.ops.symbolic(
        name, operands, attributes, dtype=torch.float32, shape=shape, **more
    )
    for found, size in zip(result.shape, shape, strict=True):
        torch._check(found == size)  # or the tracer would take each for a new unknown
    return result


class ExportedModel(InferenceModel):
    def __init__(self, model: Model) -> None:
        conversions: Conversions = dict.fromkeys((nn.Dropout, LockedDropout), nn.Identity)
        conversions |= {Scan: Recurrence, nn.Linear: Layer}
        super().__init__(converted(model, conversions))
        self._softmax = Product()

    def logits(self, features: Tensor, common: int) -> Tensor:
        parts = self.model.softmax_weight, self.model.softmax_bias
        return self._softmax.multiply(features, *(part.narrow(0, 0, common) for part in parts))
