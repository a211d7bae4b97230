"""The typed parts of an episode or a reference as keys of `tracks`, `meta` and `report`, and back.

Topics and traces hold that flat form, and programs written for 0.1 read and write it.
Stages work on the typed form. A user's controller is given both.
"""

import dataclasses
from typing import Any

import msgspec
import numpy as np

from reenact.data.column_unit import ColumnUnit
from reenact.data.episode import Episode
from reenact.data.finding import Finding
from reenact.data.ik import IkResult
from reenact.data.parts import HandMotion, Origin, Placement, SceneChoice, Tokens, ToolPaths
from reenact.data.reference import Reference
from reenact.data.skeleton import Skeleton
from reenact.data.text import json_bytes
from reenact.data.units import Array

PARTS = {
    *("objects", "tokens", "scene", "hands", "policy", "tool_paths", "hand", "placement", "origin"),
    *("targets", "achieved", "openings", "ik", "approach", "is_hand_clip", "data_findings", "efforts", "measured"),
    *("skeleton", "skeleton_points", "data_checks", "units", "unplayed_bodies"),
}
"""The fields that `flattened` copies."""

SKELETON_POINT_PREFIX, SKELETON_ROTATION_PREFIX = "reenact/point/", "reenact/rotation/"
"""Of the keys in `tracks` that hold a skeleton."""

_OF_BOTH = {"object/": "objects", "reenact/effort/": "efforts", "reenact/measured/": "measured"}
_OF_EPISODE = {"reenact/unplayed/": "unplayed_bodies"}
_OF_TOOL_PATHS = {"tool/": "poses", "width/": "widths", "opening/": "openings"}
_OF_SKELETON = {SKELETON_POINT_PREFIX: "points", SKELETON_ROTATION_PREFIX: "rotations"}
_OF_REFERENCE = {
    "target/": "targets",
    "achieved/": "achieved",
    "opening/": "openings",
    SKELETON_POINT_PREFIX: "skeleton_points",
}


def flattened[T: (Episode, Reference)](whole: T) -> T:
    """With each typed part under its keys too."""
    tracks: dict[str, Any] = _prefixed(whole, _OF_BOTH)
    meta: dict[str, Any] = {"hands": whole.hands, "policy": whole.policy}
    meta |= {"reenact/data_findings": whole.data_findings, "reenact/data_checks": whole.data_checks or None}
    more: dict[str, Any] = {}
    if whole.origin != Origin():
        meta["reenact/origin"] = whole.origin
    if whole.tokens:
        tracks["token"], meta["token_model"] = whole.tokens.values, whole.tokens.model
    if whole.scene:
        meta |= {"scene": whole.scene.name, "objects": whole.scene.objects}
    if isinstance(whole, Episode):
        meta |= {"placement": whole.placement, "reenact/units": whole.units or None}
        tracks |= _prefixed(whole, _OF_EPISODE)
        if tools := whole.tool_paths:
            tracks |= _prefixed(tools, _OF_TOOL_PATHS)
            meta["tools"] = {name: value for name, value in vars(tools).items() if name not in _OF_TOOL_PATHS.values()}
        if whole.skeleton:
            tracks |= _prefixed(whole.skeleton, _OF_SKELETON)
        if hand := whole.hand:
            tracks |= {"hand": hand.root_pose, "keypoints": hand.keypoints}
            meta["clip"] = _given({"object": hand.object})
    else:
        tracks |= _prefixed(whole, _OF_REFERENCE)
        meta["approach_qpos"] = None if whole.approach is None else whole.approach.tolist()
        ik: Any = whole.ik
        if ik:
            tracks |= _prefixed(ik, {"ik/": "arrays"})
            elsewhere = {*ik.arrays, "series", "details", "table_profile", "table_sha256"}
            section = _given({name: value for name, value in vars(ik).items() if name not in elsewhere})
            more["report"] = whole.report | {"ik": ik.details | _as_json(section)}
    return dataclasses.replace(
        whole, tracks=_given(tracks) | whole.tracks, meta=_as_json(_given(meta)) | whole.meta, **more
    )


def typed[T: (Episode, Reference)](whole: T) -> T:
    """With the known keys moved into typed parts. Keys that do not fit raise KeyError, TypeError or ValueError."""
    tracks, meta = dict(whole.tracks), dict(whole.meta)
    parts: dict[str, Any] = {name: getattr(whole, name) | _take(tracks, prefix) for prefix, name in _OF_BOTH.items()}
    parts |= {name: str(meta.pop(name)) for name in ("hands", "policy") if meta.get(name)}
    if "reenact/origin" in meta:
        parts["origin"] = msgspec.convert(meta.pop("reenact/origin"), Origin)
    if "reenact/data_findings" in meta:
        parts["data_findings"] = msgspec.convert(meta.pop("reenact/data_findings"), tuple[Finding, ...])
    if "reenact/data_checks" in meta:
        parts["data_checks"] = msgspec.convert(meta.pop("reenact/data_checks"), tuple[str, ...])
    if "token" in tracks:
        parts["tokens"] = Tokens(tracks.pop("token"), meta.pop("token_model", None))
    if meta.get("scene"):
        parts["scene"] = SceneChoice(meta.pop("scene"), meta.pop("objects", {}))
    if isinstance(whole, Episode):
        if "reenact/units" in meta:
            parts["units"] = msgspec.convert(meta.pop("reenact/units"), dict[str, ColumnUnit])
        parts |= {name: getattr(whole, name) | _take(tracks, prefix) for prefix, name in _OF_EPISODE.items()}
        if "placement" in meta and "tools" in meta:
            parts["placement"] = msgspec.convert(meta.pop("placement"), Placement)
        if "tools" in meta:
            series = {name: _take(tracks, prefix) for prefix, name in _OF_TOOL_PATHS.items()}
            parts["tool_paths"] = _convert(ToolPaths, meta.pop("tools"), **series)
        if any((body := {name: _take(tracks, prefix) for prefix, name in _OF_SKELETON.items()}).values()):
            parts["skeleton"] = Skeleton(**body)
        if "clip" in meta:
            root, points = tracks.pop("hand", None), tracks.pop("keypoints", None)
            parts["hand"] = HandMotion(root_pose=root, keypoints=points, object=meta.pop("clip").get("object"))
    else:
        parts |= {name: getattr(whole, name) | _take(tracks, prefix) for prefix, name in _OF_REFERENCE.items()}
        parts["is_hand_clip"] = "clip" in meta
        if "approach_qpos" in meta and "tools" in meta:
            parts["approach"] = np.array(meta.pop("approach_qpos"), float).reshape(-1, len(whole.joint_names))
        if "ik" in whole.report:
            parts["report"] = dict(whole.report)
            parts["ik"] = _ik_result(parts["report"].pop("ik"), _take(tracks, "ik/"))
    return dataclasses.replace(whole, tracks=tracks, meta=meta, **parts)


def _ik_result(section: dict[str, Any], series: dict[str, Array]) -> IkResult:
    table = section.get("deployment") or {}
    arrays = {name: series.pop(name) for name in ("time", "position_error_m", "rotation_error_deg")}
    values = section | {"table_profile": table.get("profile"), "table_sha256": table.get("sha256")}
    return _convert(IkResult, values, **arrays, series=series, details=section)


def _convert[P](kind: type[P], values: dict[str, Any], **ready: Any) -> P:
    """A part from its arrays, and from those JSON values that are fields of it."""
    types = {name: hint for name, hint in kind.__annotations__.items() if name in values and name not in ready}
    return kind(**{name: msgspec.convert(values[name], hint) for name, hint in types.items()}, **ready)


def _prefixed(part: object, fields: dict[str, str]) -> dict[str, Array]:
    return {prefix + key: each for prefix, name in fields.items() for key, each in getattr(part, name).items()}


def _take(tracks: dict[str, Array], prefix: str) -> dict[str, Array]:
    return {key.removeprefix(prefix): tracks.pop(key) for key in list(tracks) if key.startswith(prefix)}


def _given(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _as_json(values: dict[str, Any]) -> dict[str, Any]:
    return dict(msgspec.json.decode(json_bytes(values)))
