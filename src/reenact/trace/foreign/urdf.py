"""Building a scene from a URDF that came from another machine."""

from collections.abc import Collection
from pathlib import Path

import mujoco

from reenact.errors import InputError
from reenact.robots import Urdf, add_floor, mujoco_errors, posed
from reenact.robots.finder import AssetFinder
from reenact.scenes import Scene
from reenact.scenes.freeze import freeze
from reenact.scenes.geoms import world_box


def urdf_scene(urdf: Urdf, finder: AssetFinder, placed: Collection[str], notes: list[str]) -> Scene:
    """Return the URDF's scene. The root link gets a free joint if it is among the frames `placed` by /tf."""
    finder.packages = urdf.packages
    urdf.keep_found_meshes(finder.find)
    notes += finder.notes(where := urdf.path)
    spec = urdf.spec("visual")
    if not spec.worldbody.bodies:
        raise InputError(f"{where}: the robot description has no link. Name the robot with --robot.")
    base = spec.worldbody.bodies[0]
    if base.name in placed and not base.joints:
        base.add_freejoint()
    if not any(joint.type == mujoco.mjtJoint.mjJNT_FREE for joint in base.joints):
        notes.append(f"{base.name} stands at the origin, since /tf does not place it.")
        lowest = _lowest_point(spec, where)
        # A legged robot's root is its pelvis, and the floor would hide its legs.
        add_floor(spec).pos[2] = lowest if lowest < -0.05 else 0
    add_floor(spec)
    return freeze(spec, base.name, {}, str(where))


def _lowest_point(spec: mujoco.MjSpec, where: Path) -> float:
    with mujoco_errors(str(where)):
        model = spec.copy().compile()
    data = posed(model)
    return float(min((world_box(model, data, geom)[0, 2] for geom in range(model.ngeom)), default=0))
