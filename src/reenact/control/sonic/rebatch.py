"""Rewriting SONIC's graphs, which were traced for one robot, to take any number."""

import hashlib
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from reenact.control.policy.actors import Actor
from reenact.control.policy.inputs import Rows
from reenact.control.sonic.model import SonicModel
from reenact.control.sonic.weights import DECODER, ENCODER
from reenact.errors import ReenactError
from reenact.files import staged
from reenact.paths import cache_dir

TOLERANCE = 1e-4
_PROOF_ROWS = 12


def batched_folder(folder: Path) -> Path:
    """A model folder like `folder`, whose networks take any batch. It is cached only once it is proved equal."""
    single = SonicModel(folder)
    key = hashlib.sha256("".join(single.weights.values()).encode()).hexdigest()[:16]
    target = cache_dir() / "sonic-batched" / key
    if target.is_dir():
        return target
    with staged(target) as draft:
        draft.mkdir()
        shutil.copy(single.config_path, draft)
        for path in filter(Path.exists, (folder / ENCODER, folder / DECODER)):
            onnx.save(rebatch(onnx.load(path)), draft / path.name)
        largest_difference(single, SonicModel(draft))
    return target


def largest_difference(single: SonicModel, batched: SonicModel) -> float:
    """Between a batch of random rows in mixed modes and the same rows one by one. Past `TOLERANCE`, an error."""
    rng, largest = np.random.default_rng(0), 0.0
    for one, many in ((single.encoder, batched.encoder), (single.decoder, batched.decoder)):
        if one and many:
            rows = rng.normal(0, 0.3, (_PROOF_ROWS, one.inputs)).astype(np.float32)
            for entry in (entry for entry in single.encoder_entries if entry.is_mode and one is single.encoder):
                rows[:, entry.place] = 0
                rows[:, entry.place.start] = np.resize([mode.mode_id for mode in single.modes.values()], _PROOF_ROWS)
            largest = max(largest, _compare(one, many, rows))
    return largest


def _compare(one: Actor, many: Actor, rows: Rows) -> float:
    name, expected = next(iter(one.weights)), np.concatenate([one.act(row[None]) for row in rows])
    try:
        difference = float(np.abs(many.act(rows) - expected).max())
    except Exception as error:  # ONNX Runtime's errors have no common base.
        raise ReenactError(f"{name} is tied to one row in a way that reenact does not know: {error}") from error
    if not difference <= TOLERANCE:
        raise ReenactError(f"{name} differs by {difference:.2g} when batched, so the rewritten graph is not kept.")
    return difference


def rebatch(model: Any) -> Any:
    graph = model.graph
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
    for each in (*graph.input, *graph.output):
        if each.name not in constants:
            each.type.tensor_type.shape.dim[0].dim_param = "batch"
    return model
