"""Adding a scene's object as a MuJoCo body, with a child body for each of its links."""

import itertools
from pathlib import Path

import mujoco
import numpy as np
from msgspec.structs import replace

from reenact.errors import InputError
from reenact.robots import TOUCHES_SCENE
from reenact.robots.meshes import add_display_part, collision_part, display_parts, lay_texture
from reenact.robots.specs import HIDDEN_GROUP
from reenact.scenes.backdrop import GLTF, Z_UP_FROM_GLTF
from reenact.scenes.config import ObjectConfig


def add_object(spec: mujoco.MjSpec, name: str, item: ObjectConfig, floor: float, where: str) -> None:
    if spec.body(name) or spec.geom(name):
        raise InputError(f"{where}: the name {name!r} belongs to the robot or the floor. Give the object another.")
    body = spec.worldbody.add_body(name=name, pos=item.position, quat=item.quaternion)
    _add_shapes(spec, body, item, floor, where)
    if item.mass is not None:
        body.add_freejoint(name=name)
    _add_links(spec, body, item, floor, where)


def _add_links(spec: mujoco.MjSpec, root: mujoco.MjsBody, item: ObjectConfig, floor: float, where: str) -> None:
    """Add the object's links and joints as OBJECT/NAME, by which a layout tells them from the robot's."""
    bodies: dict[str | None, mujoco.MjsBody] = {None: root}
    for name, link in item.links.items():
        body = bodies[link.parent].add_body(name=f"{root.name}/{name}", pos=link.position, quat=link.quaternion)
        joint = body.add_joint(name=f"{root.name}/{link.joint}", axis=link.axis, frictionloss=link.frictionloss)
        joint.type = getattr(mujoco.mjtJoint, f"mjJNT_{link.type.upper()}")
        # The robot's model may have other defaults for its own joints, and may count angles in degrees.
        joint.damping[:], joint.stiffness[:], joint.armature, joint.ref = 0, 0, 0, 0
        joint.damping[0], joint.limited = link.damping, int(link.range is not None)
        joint.solref_limit, joint.solimp_limit[:3] = item.solref, item.solimp
        if link.range:
            joint.range = np.degrees(link.range) if spec.compiler.degree and link.type == "hinge" else link.range
        own = {key: getattr(link, key) for key in ("mesh", "texture", "parts", "mass", "rgba")}
        shapes = replace(item, shape="mesh", size=(), texture_m=None, shininess=None, **own)
        _add_shapes(spec, body, shapes, floor, where)
        for other in bodies.values():  # The hulls overlap at the joints, and the joint ranges act as stops.
            spec.add_exclude(bodyname1=other.name, bodyname2=body.name)
        bodies[name] = body


def _add_shapes(spec: mujoco.MjSpec, body: mujoco.MjsBody, item: ObjectConfig, floor: float, where: str) -> None:
    name = body.name
    geom = body.add_geom(name=name, rgba=item.rgba, contype=1, conaffinity=1 | TOUCHES_SCENE, group=0)
    geom.type = getattr(mujoco.mjtGeom, f"mjGEOM_{item.shape.upper()}")
    geom.size[: len(item.size)] = item.size
    geom.solref, geom.solimp[:3] = item.solref, item.solimp
    if isinstance(item.friction, tuple):
        # As in SIMPLE: a fixed object has rolling friction and contact priority; a free one has neither.
        geom.friction = item.friction
        geom.condim, geom.priority = (6, 2) if item.mass is None else (4, 0)
    else:
        # MuJoCo takes the larger friction of two geoms unless one has priority.
        geom.friction[0], geom.priority = item.friction, 1
        if item.torsion_m:
            geom.friction[1], geom.condim = item.torsion_m, 4
    if item.legs and item.position[2] > floor:
        _add_legs(body, item, floor)
    if item.mesh:
        _add_mesh(spec, geom, item, f"object/{name}", where)
    for number, file in enumerate(item.parts if item.collides else ()):
        part = body.add_geom(type=mujoco.mjtGeom.mjGEOM_MESH, mass=0, group=HIDDEN_GROUP)
        part.meshname = spec.add_mesh(name=f"object/{name}/{number}", file=file, scale=[item.scale] * 3).name
        for key in ("contype", "conaffinity", "solref", "solimp", "friction", "condim", "priority"):
            setattr(part, key, getattr(geom, key))
    if item.parts or not item.collides:
        geom.contype = geom.conaffinity = 0
    if item.mass is not None:
        geom.mass, body.gravcomp = item.mass, 1 - item.gravity_scale


def _add_legs(body: mujoco.MjsBody, item: ObjectConfig, floor: float) -> None:
    half_height, half_width = (item.position[2] - floor) / 2, min(0.02, min(item.size[:2]) / 8)
    for signs in itertools.product((-1, 1), repeat=2):
        corner = [sign * (size - 2 * half_width) for sign, size in zip(signs, item.size, strict=False)]
        leg = body.add_geom(type=mujoco.mjtGeom.mjGEOM_BOX, pos=(*corner, -half_height), rgba=item.rgba, group=0)
        leg.size, leg.contype, leg.conaffinity = (half_width, half_width, half_height), 0, 0


def _add_mesh(spec: mujoco.MjSpec, geom: mujoco.MjsGeom, item: ObjectConfig, name: str, where: str) -> None:
    """Add the object's mesh. A file that MuJoCo cannot read, or that has its own colours, gets extra visual geoms."""
    if not (path := Path(item.mesh or "")).is_file():
        raise InputError(f"{where}: the model's file {path} does not exist.")
    suffix = path.suffix.lower()
    parts = [] if item.mesh_texture or suffix == ".msh" else display_parts(path)
    is_native = not parts or parts[0].path == path
    solid = path if is_native or suffix == ".obj" else collision_part(path).path
    # Scans are seldom closed, and their hull always is.
    geom.meshname = spec.add_mesh(
        name=name, file=str(solid), scale=[item.scale] * 3, inertia=mujoco.mjtMeshInertia.mjMESH_INERTIA_CONVEX
    ).name
    if item.mesh_texture:
        lay_texture(spec, geom, Path(item.mesh_texture), name)
        geom.rgba = item.rgba if item.has_colour else (1, 1, 1, 1)
    if suffix in GLTF:
        geom.quat = Z_UP_FROM_GLTF
    for number, part in enumerate(() if is_native else parts):
        own = part._replace(rgba=item.rgba) if item.has_colour or not part.rgba else part
        add_display_part(spec, geom.parent, own, f"{name}/part_{number}", item.scale).quat = geom.quat
        geom.group = HIDDEN_GROUP
