import dataclasses
import types
import typing

import numpy as np
import pytest

from reenact.data import Array, Episode, Reference
from reenact.errors import InputError
from reenact.wire.bundle import BundleHeader, join_bundle, split_bundle
from reenact.wire.segments import encode_segments
from reenact.wire.text import decode_json, encode_json

# With the keys that format 1 kept for itself, and the names of arrays.
WORDS = ["a", "é", "a/b", "scene", "clip", "tools", "hands", "token", "object/box", "ik/time", "joint_pos", "time"]


def any_value(kind, rng):
    """A random value of a type, so that a field that is added later is tried too."""
    origin, inner, count = typing.get_origin(kind), typing.get_args(kind), rng.integers(3)
    if kind is Array:
        return rng.normal(size=rng.integers(4, size=rng.integers(1, 4)))
    if isinstance(kind, typing.TypeAliasType):
        return any_value(kind.__value__, rng)
    if dataclasses.is_dataclass(kind):
        return kind(**{field.name: any_value(field.type, rng) for field in dataclasses.fields(kind)})
    if kind is typing.Any:
        return any_value(str | float | list[int] | dict[str, bool] | None, rng)
    if origin in (typing.Union, types.UnionType):
        return any_value(inner[rng.integers(len(inner))], rng)
    if origin is typing.Literal:
        return inner[rng.integers(len(inner))]
    if origin is dict:
        return {any_value(str, rng): any_value(inner[1], rng) for _ in range(count)}
    if origin is list or ... in inner:
        return origin(any_value(inner[0], rng) for _ in range(count))
    if origin is tuple:
        return tuple(any_value(each, rng) for each in inner)
    word = WORDS[rng.integers(len(WORDS))]
    return {str: word, int: int(count), float: rng.normal(), bool: bool(count), types.NoneType: None}[kind]


def plain(value):
    """With every type and shape, which equality of arrays and sequences would overlook."""
    if isinstance(value, np.ndarray):
        return value.shape, value.tobytes()
    if dataclasses.is_dataclass(value):
        return type(value), plain(vars(value))
    if isinstance(value, dict):
        return [(key, plain(each)) for key, each in value.items()]
    return (type(value), [*map(plain, value)]) if isinstance(value, list | tuple) else value


@pytest.mark.parametrize("kind", [Episode, Reference])
def test_any_episode_or_reference_survives_the_wire(kind):
    for seed in range(100):
        sent = any_value(kind, np.random.default_rng(seed))
        header, chunks = split_bundle(sent)
        received = join_bundle(kind, decode_json(encode_json(header), BundleHeader), chunks)
        assert plain(received) == plain(sent), seed


def of_format_1(arrays, **fields):
    fields = {"episode": 0, "joint_names": ["a"], "driven": ["a"], "meta": {}, "report": {}} | fields
    arrays = {"joint_pos": [0], "joint_vel": [0]} | arrays
    header = {"episode": 0, "fields": fields, "shapes": dict.fromkeys(arrays, (1, 1))}
    chunks = (encode_segments({"episode": [0], "offset": [0], name: values}) for name, values in arrays.items())
    return join_bundle(Reference, decode_json(encode_json(header), BundleHeader), chunks)


def test_the_keys_of_format_1_become_parts_and_a_users_own_stay():
    tracks = ["object/box", "target/left", "reenact/effort/a", "token", "own"]
    tracks += ["ik/time", "ik/position_error_m", "ik/rotation_error_deg", "ik/qpos"]
    meta = {"scene": "bench", "token_model": "v1_1", "hands": "dex3", "reenact/origin": {"robot": "t1"}, "own": 1}
    meta |= {"tools": {}, "approach_qpos": [[0.5], [0.25]], "clip": {}}
    ik = {"position_threshold_m": 0.03, "rotation_threshold_deg": 45.0, "deployment": {"profile": "sim"}}
    arrays = {f"tracks/{name}": [number] for number, name in enumerate(tracks)}
    read = of_format_1(arrays, meta=meta, report={"ik": ik, "own": 2})
    series = read.objects["box"], read.targets["left"], read.efforts["a"], read.tokens.values, *read.tracks.values()
    assert [each.item() for each in (*series, *read.ik.arrays.values())] == list(range(9))
    assert (read.scene.name, read.tokens.model, read.hands, read.origin.robot) == ("bench", "v1_1", "dex3", "t1")
    assert (read.is_hand_clip, read.approach.tolist(), read.ik.table_profile) == (True, [[0.5], [0.25]], "sim")
    assert (read.meta["own"], read.report) == (1, {"own": 2})


@pytest.mark.parametrize("fields", [{"meta": 3}, {"report": {"ik": {"solver": "a"}}}, {"driven": 3}])
def test_a_damaged_header_of_format_1_is_refused(fields):
    with pytest.raises(InputError):
        of_format_1({}, **fields)
