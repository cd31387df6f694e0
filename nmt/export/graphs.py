"""Changes to traced graphs: a loop around a step, and inputs that are given once, at loading."""

from collections.abc import Callable, Sequence

import onnx
import onnx.inliner
from onnx import TensorProto, helper

from nmt.export.layers import OPSET


def looped(step: onnx.ModelProto, carried: str) -> onnx.ModelProto:
    """Repeat a step in one call, which costs far less than a call for each.

    Its first output says whether to go on. The next replace the inputs named `carried`, and must
    keep their shapes. The rest are stacked. Whatever no repeat changes is done before the loop.
    """
    graph = step.graph
    inner = [each for each in graph.input if each.name.startswith(f"{carried}.")]
    changing, before, body = {each.name for each in inner}, [], []
    for node in graph.node:
        if node.op_type == "Shape" and node.input[0].startswith(f"{carried}."):
            before.append(node)
        elif changing.intersection(node.input):
            changing.update(node.output)
            body.append(node)
        else:
            before.append(node)
    own = {each.name: f"each.{each.name}" for each in (*inner, *graph.output)}
    for node in body:
        node.input[:], node.output[:] = (
            [own.get(x, x) for x in xs] for xs in (node.input, node.output)
        )

    def declared(values: Sequence[onnx.ValueInfoProto]) -> list[onnx.ValueInfoProto]:
        return [helper.make_value_info(own[value.name], value.type) for value in values]

    counters = [("step", TensorProto.INT64), ("going", TensorProto.BOOL)]
    inputs = [helper.make_tensor_value_info(*counter, []) for counter in counters] + declared(inner)
    results = [(each.name, each.type.tensor_type.elem_type) for each in graph.output[1:]]
    loop = helper.make_node(
        "Loop",
        ["", "", *(each.name for each in inner)],
        [name for name, _ in results],
        body=helper.make_graph(body, "step", inputs, declared(graph.output)),
    )
    outputs = [helper.make_tensor_value_info(*result, None) for result in results]
    whole = helper.make_graph([*before, loop], "loop", graph.input, outputs, graph.initializer)
    return helper.make_model(whole, ir_version=step.ir_version)


def finished(
    traced: onnx.ModelProto, product: onnx.FunctionProto, is_constant: Callable[[str], bool]
) -> onnx.ModelProto:
    """With its products defined, and with inputs that never change as constants to be supplied.

    The runtime folds all that depends on constants alone, and lays weights out for its kernels.
    """
    inputs, constants = [], list(traced.graph.initializer)
    for value in traced.graph.input:
        if not is_constant(value.name):
            inputs.append(value)
            continue
        kind = value.type.tensor_type
        sizes = [size.dim_value for size in kind.shape.dim]
        constants.append(TensorProto(name=value.name, dims=sizes, data_type=kind.elem_type))
        constants[-1].data_location = TensorProto.EXTERNAL
        constants[-1].external_data.add(key="location", value="supplied")
    graph = helper.make_graph(traced.graph.node, "nmt", inputs, traced.graph.output, constants)
    opsets = [helper.make_opsetid(*x) for x in (("", OPSET), ("com.microsoft", 1), ("nmt", 1))]
    model = helper.make_model(
        graph, ir_version=traced.ir_version, opset_imports=opsets, functions=[product]
    )
    return onnx.inliner.inline_local_functions(model)
