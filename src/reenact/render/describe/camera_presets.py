"""The built-in cameras, which every scene has."""

from dataclasses import dataclass

import mujoco
import numpy as np

from reenact.errors import UnknownNameError
from reenact.robots.cameras import CameraConfig


@dataclass(frozen=True)
class CameraPreset:
    config: CameraConfig
    of_one_body: bool = False
    """Whether it frames one body by default, rather than everything that moves."""
    turn_deg_per_s: float = 0.0


def _from(distance: float, azimuth: float, elevation: float) -> CameraConfig:
    return CameraConfig(follow="", distance=distance, azimuth_deg=azimuth, elevation_deg=elevation, fovy_deg=32)


CAMERA_PRESETS = {
    "overview": CameraPreset(_from(0.3, 32, 18)),
    "orbit": CameraPreset(_from(0.3, 32, 16), turn_deg_per_s=30),
    "closeup": CameraPreset(_from(0.6, 35, 20), of_one_body=True),
    "track": CameraPreset(_from(0.3, 32, 14), of_one_body=True),
}
DEFAULT_PRESET = "overview"
CAPTIONED = "track"


def body_named(model: mujoco.MjModel, name: str) -> int:
    names = [model.body(index).name for index in range(model.nbody)]
    if name not in names:
        raise UnknownNameError("body", name, filter(None, names))
    return names.index(name)


def main_body(model: mujoco.MjModel, base: str | None) -> int:
    """Return the robot's base, or else the root of the first tree that moves."""
    if base:
        return body_named(model, base)
    return int(model.body_rootid[model.jnt_bodyid[0]]) if model.njnt else 0


def detail_body(model: mujoco.MjModel, main: int) -> int:
    """Return the first free object, or else the end of the longest chain of joints (usually a hand)."""
    free = model.jnt_bodyid[model.jnt_type == mujoco.mjtJoint.mjJNT_FREE]
    if loose := [int(body) for body in free if body != main]:
        return loose[0]
    depth = np.zeros(model.nbody, int)
    for body in range(1, model.nbody):
        depth[body] = depth[model.body_parentid[body]] + model.body_jntnum[body]
    return int(depth.argmax())
