"""A scene as URDF, for RViz and Foxglove to render. It has shapes and joints, but no physics."""

import xml.etree.ElementTree as ET
from collections.abc import Iterable
from pathlib import Path

import mujoco

from reenact.assets.blobs import blob_dir
from reenact.data import Array
from reenact.geometry.rotations import euler_angles, rotate
from reenact.robots.specs import HIDDEN_GROUP
from reenact.scenes.scene import Scene


def link_names(model: mujoco.MjModel) -> list[str]:
    """Return a name for every body; the first is `world`."""
    return [model.body(index).name or f"body_{index}" for index in range(model.nbody)]


def scene_urdf(scene: Scene, model: mujoco.MjModel, assets: Path) -> str:
    """Return the URDF. Its meshes are in the folder `assets`, or in the cache if they may not be redistributed."""
    spec, names = scene.parse(), link_names(model)
    robot = ET.Element("robot", name=spec.modelname)
    for index, body in enumerate(_depth_first(spec.worldbody)):
        link = ET.SubElement(robot, "link", name=names[index])
        for geom in body.geoms:
            if geom.group < HIDDEN_GROUP and (shape := _shape(spec, geom, scene, assets)) is not None:
                visual = ET.SubElement(link, "visual")
                _add_origin(visual, geom.pos, geom.quat)
                ET.SubElement(visual, "geometry").append(shape)
                rgba = _numbers(spec.material(geom.material).rgba if geom.material else geom.rgba)
                ET.SubElement(ET.SubElement(visual, "material", name=f"rgba {rgba}"), "color", rgba=rgba)
        if index:
            _add_joint(robot, model, index, names)
    ET.indent(robot)
    return ET.tostring(robot, encoding="unicode")


def _depth_first(body: mujoco.MjsBody) -> Iterable[mujoco.MjsBody]:
    yield body
    for child in body.bodies:
        yield from _depth_first(child)


def _shape(spec: mujoco.MjSpec, geom: mujoco.MjsGeom, scene: Scene, assets: Path) -> ET.Element | None:
    match geom.type:
        case mujoco.mjtGeom.mjGEOM_MESH if (mesh := spec.mesh(geom.meshname)).file:
            folder = blob_dir() if mesh.file in scene.withheld else assets.absolute()
            return ET.Element("mesh", filename=(folder / mesh.file).as_uri(), scale=_numbers(mesh.scale))
        case mujoco.mjtGeom.mjGEOM_BOX:
            return ET.Element("box", size=_numbers(2 * geom.size))
        case mujoco.mjtGeom.mjGEOM_SPHERE:
            return ET.Element("sphere", radius=f"{geom.size[0]:g}")
        case mujoco.mjtGeom.mjGEOM_CYLINDER | mujoco.mjtGeom.mjGEOM_CAPSULE:
            return ET.Element("cylinder", radius=f"{geom.size[0]:g}", length=f"{2 * geom.size[1]:g}")
    return None


def _add_joint(robot: ET.Element, model: mujoco.MjModel, index: int, names: list[str]) -> None:
    body = model.body(index)
    joint = ET.SubElement(robot, "joint", name=f"{names[index]}_mount", type="floating" if body.jntnum[0] else "fixed")
    ET.SubElement(joint, "parent", link=names[body.parentid[0]])
    ET.SubElement(joint, "child", link=names[index])
    own = model.joint(body.jntadr[0]) if body.jntnum[0] == 1 else None
    kind = mujoco.mjtJoint(own.type[0]) if own else None
    slides = kind == mujoco.mjtJoint.mjJNT_SLIDE
    # URDF can only rotate a link about its own origin. Any other joint stays `floating`, and /tf gives its pose.
    if not own or not (slides or (kind == mujoco.mjtJoint.mjJNT_HINGE and not own.pos.any())):
        _add_origin(joint, body.pos, body.quat)
        return
    # MJCF gives the body's pose with the joint at its `ref`, and URDF with the joint at 0.
    position, quaternion, reference = body.pos.copy(), body.quat.copy(), own.qpos0[0]
    if slides:
        position -= reference * rotate(quaternion, own.axis)
    elif reference:
        mujoco.mju_quatIntegrate(quaternion, own.axis, -reference)
    _add_origin(joint, position, quaternion)
    joint.attrib.update(name=own.name, type="prismatic" if slides else "revolute" if own.limited[0] else "continuous")
    ET.SubElement(joint, "axis", xyz=_numbers(own.axis))
    ET.SubElement(joint, "limit", lower=f"{own.range[0]:g}", upper=f"{own.range[1]:g}", effort="0", velocity="0")


def _add_origin(element: ET.Element, position: Array, quaternion: Array) -> None:
    ET.SubElement(element, "origin", xyz=_numbers(position), rpy=_numbers(euler_angles(quaternion)))


def _numbers(values: Iterable[float]) -> str:
    return " ".join(f"{value:.9g}" for value in values)
