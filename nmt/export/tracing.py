"""A function of nested tensors as an ONNX graph that leaves the model's weights in their file."""

import logging
import warnings
from collections.abc import Callable, Mapping
from typing import Any

import onnx
import onnxscript.optimizer
import torch
from torch import Tensor, nn
from torch.export import Dim

from nmt.export.layers import OPSET
from nmt.search.nested import leaves, map_arrays


class _Flat(nn.Module):
    def __init__(self, function: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
        super().__init__()
        self.function, self.arguments = function, arguments

    def forward(self, flat: list[Any]) -> list[Tensor]:
        given = iter(flat)
        return leaves(self.function(*map_arrays(lambda _: next(given), self.arguments)))


def trace(
    function: Callable[..., Any],
    examples: list[dict[str, Any]],
    weights: Mapping[str, Tensor],
) -> onnx.ModelProto:
    """The sizes in which the two `examples` of its arguments differ are left open.

    An argument's leaves become the inputs `NAME.0`, `NAME.1` and so on. Outputs are `out.N`.
    """
    first, second = (leaves(tuple(example.values())) for example in examples)
    names = [f"{name}.{i}" for name, part in examples[0].items() for i in range(len(leaves(part)))]
    apart = [
        x if isinstance(x, int) else x.clone(memory_format=torch.contiguous_format) for x in first
    ]
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):  # all are about torch's own insides
        program = torch.onnx.export(
            _Flat(function, tuple(examples[0].values())).eval(),
            (apart,),
            dynamic_shapes=(list(map(_open_sizes, first, second)),),
            input_names=names,
            opset_version=OPSET,
            optimize=False,
            verbose=False,
        )
    assert program
    _take_out(weights, program.model.graph)
    onnxscript.optimizer.optimize(program.model)
    for number, value in enumerate(program.model.graph.outputs):
        value.name = f"out.{number}"
    for node in program.model.graph:
        node.metadata_props.clear()  # which has the paths of the code
    return program.model_proto


def _open_sizes(first: Tensor | int, second: Tensor | int) -> Any:
    if isinstance(first, int) or isinstance(second, int):
        return Dim.DYNAMIC
    return {i: Dim.DYNAMIC for i, size in enumerate(first.shape) if size != second.shape[i]}


def _take_out(weights: Mapping[str, Tensor], graph: Any) -> None:
    """Make the weights inputs, under their own names, so that none is folded into the graph."""
    names = {weight.data_ptr(): name for name, weight in weights.items()}
    inputs: dict[str, Any] = {}
    for value in list(graph.initializers.values()):
        if name := names.get(value.const_value.raw.data_ptr()):
            del graph.initializers[value.name]
            value.name, value.const_value = name, None
            value.replace_all_uses_with(inputs.setdefault(name, value))
    graph.inputs.extend(inputs.values())
