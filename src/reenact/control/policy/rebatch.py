"""Rewriting an ONNX graph that was traced for one robot to take any number."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import onnx


def rebatch(model: Any) -> Any:
    """Rewrite `model` in place and return it. Only its first output is kept, with the inputs that this needs."""
    graph = model.graph
    del graph.output[1:]
    inferred = onnx.shape_inference.infer_shapes(model, data_prop=True).graph
    shapes = {
        each.name: [dim.dim_value for dim in each.type.tensor_type.shape.dim]
        for each in (*inferred.value_info, *inferred.output)
    }
    constants = {each.name: each for each in graph.initializer}
    constants |= {node.output[0]: node.attribute[0].t for node in graph.node if node.op_type == "Constant"}
    varying = {each.name for each in graph.input} - set(constants)
    makers, nodes = {name: node for node in graph.node for name in node.output}, []

    def constant(name: str, values: Iterable[int]) -> str:
        graph.initializer.append(onnx.numpy_helper.from_array(np.array(list(values), np.int64), name))
        return name

    for node in graph.node:
        if node.op_type != "Shape" and varying.intersection(node.input):
            varying.update(node.output)
        result = node.output[0]
        if node.op_type == "Reshape" and node.input[0] in varying and node.input[1] in constants:
            literal = onnx.numpy_helper.to_array(constants[node.input[1]]).tolist()
            if literal[:1] == [1]:
                # Only one size may be left open, so any other is spelt out; failing that, the input's first is kept.
                rest = shapes.get(result, [0])[1:] if -1 in literal else literal[1:]
                whole = [-1, *rest] if len(rest) == len(literal) - 1 and all(rest) else [0, *literal[1:]]
                node.input[1] = constant(f"{result}/batched", whole)
        if node.op_type == "ScatterND" and node.input[0] not in varying and node.input[1] in varying:
            # The one-hot of the mode, which could fill row 0 alone. In its place: onehot[b, k] = (index[b] == k).
            pairs = makers[node.input[1]]
            while pairs.op_type != "Concat":
                pairs = makers[pairs.input[0]]
            kind = next(each.type.tensor_type.elem_type for each in inferred.value_info if each.name == result)
            column = constant(f"{result}/column", (-1, 1))
            modes = constant(f"{result}/modes", range(shapes[result][-1]))
            nodes += [
                onnx.helper.make_node("Reshape", [pairs.input[-1], column], [f"{result}/index"]),
                onnx.helper.make_node("Equal", [f"{result}/index", modes], [f"{result}/equal"]),
                onnx.helper.make_node("Cast", [f"{result}/equal"], [result], to=kind),
            ]
        else:
            nodes.append(node)

    needed, kept = {each.name for each in graph.output}, []
    for node in reversed(nodes):
        if needed.intersection(node.output):
            needed.update(node.input)
            kept.append(onnx.NodeProto.FromString(node.SerializeToString()))
    del graph.node[:], graph.value_info[:]
    graph.node.extend(reversed(kept))
    for parts in (graph.input, graph.initializer):
        for unused in [each for each in parts if each.name not in needed]:
            parts.remove(unused)
    for each in (*graph.input, *graph.output):
        if each.name not in constants:
            each.type.tensor_type.shape.dim[0].dim_param = "batch"
    return model
