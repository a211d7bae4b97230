"""Aiming a camera at a robot of any size."""

import math

import msgspec
import numpy as np

from reenact.robots import CameraConfig, Robot, posed
from reenact.robots.couplings import joints_above

_ASPECT, _NARROWEST = 16 / 9, 4 / 3
_WORKS_UP_TO, _WORKS_WITHIN_RAD = 1.0, math.radians(60)
"""An arm's workspace on its table: a fraction of its reach to the wrist, and the angle to each side."""


def fitted_camera(robot: Robot, camera: CameraConfig) -> CameraConfig:
    """Return a fixed camera that shows the robot's workspace.

    The azimuth counts from the side on which the tools are at home. Arms that face each other are seen from -Y.
    """
    model, data = robot.model, posed(robot.model, robot.home_qpos(robot.model))
    chains = [
        np.vstack([data.xanchor[joints_above(model, model.body(arm.link).id)], data.body(arm.link).xpos])
        for arm in robot.arms.values()
    ] or [data.xipos[1:]]
    reach = max(0.15, *(np.linalg.norm(np.diff(chain, axis=0), axis=1).sum() for chain in chains))
    bases = np.array([chain[0] for chain in chains])
    outward = np.mean([chain[-1] for chain in chains] - bases, axis=0)
    is_facing = math.hypot(*outward[:2]) > 0.05 * reach
    ahead = math.atan2(outward[1], outward[0]) if is_facing else -math.pi / 2 - math.radians(camera.azimuth_deg)
    top = bases[:, 2].max() + 0.7 * reach
    forward = is_facing * 0.3 * reach * np.array([math.cos(ahead), math.sin(ahead)])
    centre = np.r_[bases.mean(axis=0)[:2] + forward, 0.42 * top]
    half_height = max(0.6 * top, (np.ptp(bases[:, :2], axis=0).max() / 2 + 0.6 * reach) / _ASPECT)
    azimuth, elevation = ahead + math.radians(camera.azimuth_deg), math.radians(camera.elevation_deg)
    backward = np.array([math.cos(azimuth), math.sin(azimuth), math.tan(elevation)]) * math.cos(elevation)
    distance = half_height / math.sin(math.radians(camera.fovy_deg) / 2)
    # A training set's camera never moves, so it has to show an object anywhere in the workspace.
    bearings = ahead + np.linspace(-1, 1, 9) * _WORKS_WITHIN_RAD * is_facing
    rim = _WORKS_UP_TO * reach * is_facing * np.c_[np.cos(bearings), np.sin(bearings), 0 * bearings]
    places = (bases[:, None] * (1, 1, 0) + rim).reshape(-1, 3) - centre
    right = np.array([-math.sin(azimuth), math.cos(azimuth), 0])
    aside = np.maximum(np.abs(places @ right) / _NARROWEST, np.abs(places @ np.cross(backward, right)))
    distance = max(distance, (places @ backward + aside / math.tan(math.radians(camera.fovy_deg) / 2)).max())
    position = centre + backward * distance
    place = {"position": tuple(position.round(3).tolist()), "look_at": tuple(centre.round(3).tolist())}
    return msgspec.structs.replace(camera, fit=False, **place)
