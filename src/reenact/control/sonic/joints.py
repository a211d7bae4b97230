"""The joints, gains and scales that SONIC was trained with."""

import math
from functools import cache

import numpy as np

from reenact.config import Config, read_config
from reenact.control.policy import JointSpec
from reenact.data import Actuation
from reenact.paths import config_dir


class _Motor(Config, frozen=True):
    armature: float
    effort: float


class _Joint(Config, frozen=True):
    motor: str
    count: int = 1
    default: float = 0.0


class _File(Config, frozen=True):
    frequency_hz: float
    damping_ratio: float
    motors: dict[str, _Motor]
    joints: dict[str, _Joint]


@cache
def sonic_joints() -> JointSpec:
    file = read_config(config_dir() / "controllers" / "sonic.yaml", _File)
    names, joints, omega = tuple(file.joints), file.joints.values(), math.tau * file.frequency_hz
    rows = [(j.default, j.count, file.motors[j.motor].armature, file.motors[j.motor].effort) for j in joints]
    default, count, armature, effort = np.array(rows).T
    return JointSpec(
        names=names,
        default=default,
        kp=count * armature * omega**2,
        kd=2 * file.damping_ratio * count * armature * omega,
        action_scale=0.25 * effort / (armature * omega**2),
        actuation=Actuation(
            effort_limit=dict(zip(names, (count * effort).tolist(), strict=True)),
            armature=dict(zip(names, (count * armature).tolist(), strict=True)),
        ),
    )
