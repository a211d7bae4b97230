"""Reading a motion's metadata from the JSON file beside it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import msgspec

from reenact.datasets.json_files import read_json
from reenact.errors import InputError
from reenact.files import sha256_of

JOINT_NAME_KEYS = ("joint_names", "dof_names")
RATE_KEYS = ("fps", "mocap_framerate", "mocap_frame_rate", "frame_rate", "framerate")
_FIELDS: dict[str, tuple[tuple[str, ...], Any]] = {
    "joint_names": (JOINT_NAME_KEYS, tuple[str, ...]),
    "body_names": (("body_names",), tuple[str, ...]),
    "fps": (RATE_KEYS, float),
    "quat_order": (("quat_order",), Literal["wxyz", "xyzw"]),
}
_MOST_BYTES = 16 << 20


@dataclass(frozen=True)
class Sidecar:
    name: str = ""
    joint_names: tuple[str, ...] = ()
    body_names: tuple[str, ...] = ()
    fps: float | None = None
    quat_order: str | None = None
    inputs: dict[str, str] = field(default_factory=dict)


def sidecar_of(motion: Path) -> Path:
    """Return the path of the sidecar file for this motion alone."""
    return motion.with_suffix(".meta.json")


def read_sidecar(motion: Path) -> Sidecar:
    """Read the motion's own sidecar file, or else its folder's meta.json. The result is empty if neither exists."""
    path = next((path for path in (sidecar_of(motion), motion.with_name("meta.json")) if path.is_file()), None)
    if not path:
        return Sidecar()
    remedy = "Correct it, or move it away from the motion."
    content, values = read_json(path, _MOST_BYTES, remedy), {}
    for name, (keys, kind) in _FIELDS.items():
        for key in [key for key in keys if isinstance(content, dict) and content.get(key) is not None][:1]:
            try:
                values[name] = msgspec.convert(content[key], kind, strict=False)
            except msgspec.ValidationError as error:
                raise InputError(f"{path}, in {key}: {error}. {remedy}") from error
    return Sidecar(path.name, **values, inputs={path.name: sha256_of(path)} if values else {})
