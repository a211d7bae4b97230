"""Operations on an `MjSpec` that robots and scenes share."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import mujoco
import numpy as np

from reenact.data import Array, FreeBody, Layout, ObjectJoint
from reenact.errors import InputError

_SCALAR = (mujoco.mjtJoint.mjJNT_HINGE, mujoco.mjtJoint.mjJNT_SLIDE)
FLOOR = "floor"
HIDDEN_GROUP = 3
"""The first geom group that is not rendered."""
TOUCHES_SCENE = 2
"""A contact type that collides with the floor and objects, but not with the robot's own geoms."""


def attach(parent: mujoco.MjsBody, body: mujoco.MjsBody, prefix: str = "") -> mujoco.MjsBody:
    """Attach a copy of a subtree of another spec, with an optional prefix for its names."""
    # MuJoCo 4 warns that names may clash, but a hand's are its own, and physics runs on the saved model. It warns now,
    # on the terminal and in a log in the working folder, and again in Python when the spec is compiled. It warns too
    # if the options of the two specs differ. The parent's are kept.
    warnings.filterwarnings("ignore", "Attaching a spec with an empty prefix|Attach conflict")
    with _caught_warnings():
        return parent.add_frame().attach_body(body, prefix, "")


@contextmanager
def _caught_warnings() -> Iterator[list[str]]:
    """Collect MuJoCo's warnings, which it would print and append to a log in the working folder."""
    handler, caught = mujoco.get_mju_user_warning(), list[str]()
    mujoco.set_mju_user_warning(caught.append)
    try:
        yield caught
    finally:
        mujoco.set_mju_user_warning(handler)


def decoration(spec: mujoco.MjSpec) -> tuple[list[mujoco.MjsGeom], list[mujoco.MjsMesh]]:
    """Return the mesh geoms without collisions, mass or a sensor, and the meshes that no other element uses."""
    paired = {name for pair in spec.pairs for name in (pair.geomname1, pair.geomname2)}
    sensed = {name for sensor in spec.sensors for name in (sensor.objname, sensor.refname) if name}
    inertia_from_geoms = spec.compiler.inertiafromgeom == mujoco.mjtInertiaFromGeom.mjINERTIAFROMGEOM_TRUE

    def is_decoration(geom: mujoco.MjsGeom) -> bool:
        weighs = geom.mass > 0 or (geom.mass != 0 and geom.density > 0)
        weighs &= inertia_from_geoms or not geom.parent.explicitinertial
        collides = geom.contype or geom.conaffinity or geom.name in paired
        return geom.type == mujoco.mjtGeom.mjGEOM_MESH and not (weighs or collides or geom.name in sensed)

    needed = sensed | {geom.meshname for geom in spec.geoms if not is_decoration(geom)}
    return [geom for geom in spec.geoms if is_decoration(geom)], [m for m in spec.meshes if m.name not in needed]


def blank_textures(spec: mujoco.MjSpec) -> None:
    """Replace each texture file with one pixel. The textures cannot be deleted, as materials name them."""
    for texture in (each for each in spec.textures if each.file or any(each.cubefiles)):
        texture.file = texture.content_type = ""
        texture.builtin, texture.width, texture.height, texture.nchannel = mujoco.mjtBuiltin.mjBUILTIN_FLAT, 1, 1, 3


def compile_bare(spec: mujoco.MjSpec, where: str) -> mujoco.MjModel:
    """Remove the visual meshes and textures from `spec` and compile it, which is far faster for the same physics."""
    geoms, meshes = decoration(spec)
    blank_textures(spec)
    for element in (*geoms, *meshes):
        spec.delete(element)
    with mujoco_errors(where):
        return spec.compile()


@contextmanager
def mujoco_errors(where: str) -> Iterator[None]:
    """Report a model that MuJoCo refuses as bad input."""
    try:
        yield
    except ValueError as error:
        if missing := re.search("Error opening file '(.+)'", str(error)):
            remedy = "Put it there, or correct its path in the model."
            raise InputError(f"{where}: cannot open its file {missing[1]}. {remedy}") from error
        raise InputError(f"{where}: MuJoCo refuses the model: {' '.join(str(error).split())}") from error


@contextmanager
def parsing(where: str) -> Iterator[None]:
    """Report a user's model that MuJoCo refuses, or that has a NaN, for which MuJoCo would use a default value."""
    with mujoco_errors(where), _caught_warnings() as caught:
        yield
    if any("NaN" in warning for warning in caught):  # MuJoCo repeats its other warnings when it compiles the spec.
        remedy = 'Search it and the files that it includes for "nan", and give the value.'
        raise InputError(f"{where}: a number in the model is NaN. {remedy}")


def posed(model: mujoco.MjModel, qpos: Array | None = None) -> mujoco.MjData:
    """Return new data with forward kinematics computed at `qpos`, or at the model's qpos0."""
    data = mujoco.MjData(model)
    data.qpos = model.qpos0 if qpos is None else qpos
    mujoco.mj_kinematics(model, data)
    return data


def add_floor(spec: mujoco.MjSpec) -> mujoco.MjsGeom:
    """Add the plane z = 0 if it is missing, under the name that robot models use in their contact pairs."""
    plane = mujoco.mjtGeom.mjGEOM_PLANE
    return spec.geom(FLOOR) or spec.worldbody.add_geom(
        name=FLOOR, type=plane, size=(0, 0, 1), contype=1, conaffinity=1 | TOUCHES_SCENE
    )


def object_joints(model: mujoco.MjModel) -> dict[str, ObjectJoint]:
    """Return the objects' joints, named OBJECT/NAME. An object is a free body after the robot's first body."""
    found = {}
    for body in model.jnt_bodyid[(model.jnt_type == mujoco.mjtJoint.mjJNT_FREE) & (model.jnt_bodyid > 1)]:
        name = model.body(body).name
        for joint in map(model.joint, np.flatnonzero(model.body_rootid[model.jnt_bodyid] == body)):
            if joint.name.startswith(f"{name}/") and int(joint.type[0]) in _SCALAR:
                found[joint.name] = ObjectJoint(name, int(joint.qposadr[0]), int(joint.dofadr[0]))
    return found


def layout_of(model: mujoco.MjModel, base: str | None) -> Layout:
    """Return the model's layout. `base` is the robot's first body, and every other free body is an object."""
    joints = [model.joint(index) for index in range(model.njnt)]
    passive = object_joints(model)
    scalar = [joint for joint in joints if int(joint.type[0]) in _SCALAR and joint.name not in passive]
    free = {
        model.body(joint.bodyid[0]).name: FreeBody(int(joint.qposadr[0]), int(joint.dofadr[0]))
        for joint in joints
        if int(joint.type[0]) == mujoco.mjtJoint.mjJNT_FREE
    }
    root = free.pop(base, None)
    return Layout(
        nq=model.nq,
        nv=model.nv,
        joint_names=tuple(joint.name for joint in scalar),
        joint_qpos=tuple(int(joint.qposadr[0]) for joint in scalar),
        joint_qvel=tuple(int(joint.dofadr[0]) for joint in scalar),
        root=root,
        objects=free,
        object_joints=passive,
    )
