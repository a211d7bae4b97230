"""Making a scene of a robot description that came from another machine."""

import tempfile
import xml.etree.ElementTree as ET
from collections.abc import Collection
from pathlib import Path

import mujoco
import numpy as np

from reenact.errors import InputError
from reenact.robots.specs import add_floor, mujoco_refuses
from reenact.robots.urdf import read_urdf
from reenact.scenes import Scene
from reenact.scenes.freeze import freeze
from reenact.trace.foreign.finder import AssetFinder

type Mimics = dict[str, tuple[str, float, float]]
"""By joint: the one that it copies, the factor and the offset."""


def urdf_scene(
    text: str | bytes, where: Path, finder: AssetFinder, placed: Collection[str], notes: list[str]
) -> tuple[Scene, Mimics]:
    """A root link that is among the frames `placed` by /tf is made free."""
    try:
        robot = ET.fromstring(text)
        mimics = {
            joint.attrib["name"]: (m.attrib["joint"], float(m.get("multiplier", 1)), float(m.get("offset", 0)))
            for joint in robot.findall("joint")
            for m in joint.findall("mimic")
        }
    except (ET.ParseError, LookupError, ValueError) as error:
        raise InputError(f"{where}: the robot description is not valid URDF ({error}). Give --robot.") from error
    _find_meshes(robot, where, finder, notes)
    with tempfile.TemporaryDirectory() as scratch:
        ET.ElementTree(robot).write(file := Path(scratch, "robot_description.urdf"))
        try:
            spec = read_urdf(file, "visual")
        except InputError as error:
            raise InputError(str(error).replace(str(file), str(where))) from error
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
    return freeze(spec, base.name, {}, str(where)), mimics


def _lowest_point(spec: mujoco.MjSpec, where: Path) -> float:
    try:
        model = spec.copy().compile()
    except ValueError as error:
        raise mujoco_refuses(str(where), error) from error
    data, lowest = mujoco.MjData(model), 0.0
    mujoco.mj_kinematics(model, data)
    for geom, mesh in enumerate(model.geom_dataid):
        up = data.geom_xmat[geom, 6:]
        reach = np.abs(up) @ model.geom_aabb[geom, 3:]
        if mesh >= 0:
            reach = -(model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]] @ up).min()
        lowest = min(lowest, data.geom_xpos[geom, 2] - reach)
    return float(lowest)


def _find_meshes(robot: ET.Element, where: Path, finder: AssetFinder, notes: list[str]) -> None:
    """A link with no visual shape that can be found is drawn by its collision shapes."""
    for link in robot.findall("link"):
        for kind in ("visual", "collision"):
            for shape in link.findall(kind) if kind == "visual" or link.find("visual") is None else ():
                shape.tag = "visual"
                for mesh in shape.findall("geometry/mesh"):
                    if file := finder.find(mesh.get("filename", "")):
                        mesh.set("filename", str(file))
                    else:
                        link.remove(shape)
    notes += finder.notes(where)
