"""Composing a robot, a scene's file and a controller's motors into one scene."""

import itertools
from functools import lru_cache

import msgspec
import mujoco

from reenact.data import Actuation
from reenact.errors import InputError
from reenact.robots import FLOOR, TOUCHES_SCENE, Robot, add_fixed_camera, check_camera_name, compile_bare, find_body
from reenact.scenes.config import ObjectConfig, SceneConfig
from reenact.scenes.framing import fitted_camera
from reenact.scenes.freeze import freeze
from reenact.scenes.scene import Scene


def build_scene(
    robot: Robot, config: SceneConfig, actuation: Actuation | None = None, where: str = "The scene"
) -> Scene:
    spec = robot.spec()
    spec.option.timestep = 1 / robot.rates.physics_hz
    # The servos' damping is integrated implicitly, which keeps light links stable at this step.
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    # A blow-up ends the episode; MuJoCo's own answer would be to start again in silence.
    spec.option.disableflags |= mujoco.mjtDisableBit.mjDSBL_AUTORESET
    if config.firm_contacts:
        spec.option.cone, spec.option.impratio, spec.option.noslip_iterations = mujoco.mjtCone.mjCONE_ELLIPTIC, 10, 2
    _fit_servos(spec, robot, actuation or Actuation())
    if config.floor_friction is not None:
        _set_floor_friction(spec, config.floor_friction)
    _furnish(spec, config, where)

    follow = {}
    for name, camera in config.cameras.items():
        if spec.camera(name):
            raise InputError(f"{where}: {robot.name} has a camera {name!r} already. Choose another name.")
        if camera.fit and not robot.floating:
            add_fixed_camera(spec, name, fitted_camera(robot, camera), where)
        elif target := camera.follow or camera.fit * "robot":
            check_camera_name(name, where)
            body = robot.base if target == "robot" else find_body(spec, target, where).name
            follow[name] = msgspec.structs.replace(camera, follow=body, fit=False)
        else:
            add_fixed_camera(spec, name, camera, where)
    return freeze(spec, robot.base, follow, where)


def collision_scene(robot: Robot, config: SceneConfig, where: str = "The scene") -> mujoco.MjModel:
    """The robot among the scene's objects, with no servos or cameras. It is shared, and must not be changed."""
    return _collision_scene(robot, msgspec.json.encode(config), where)


@lru_cache(maxsize=2)
def _collision_scene(robot: Robot, config: bytes, where: str) -> mujoco.MjModel:
    spec = robot.spec()
    _furnish(spec, msgspec.json.decode(config, type=SceneConfig), where)
    return compile_bare(spec, where)


def _furnish(spec: mujoco.MjSpec, config: SceneConfig, where: str) -> None:
    spec.geom(FLOOR).pos[2] += config.floor_height
    for name, item in config.objects.items():
        _add_object(spec, name, item, config.floor_height, where)


def _fit_servos(spec: mujoco.MjSpec, robot: Robot, actuation: Actuation) -> None:
    """One servo a joint, in the joints' order: effort = ctrl - kp q - kd q̇. Physics sets the gains at each tick."""
    robot.index([*actuation.effort_limit, *actuation.armature], "The controller")
    for element in (*spec.sensors, *spec.actuators):
        spec.delete(element)
    for name in robot.joint_names:
        joint = spec.joint(name)
        joint.armature = actuation.armature.get(name, joint.armature)
        limit = actuation.effort_limit.get(name, robot.effort_limit(name))
        # On the servo and not the joint, because only there does the integrator know that the damping is saturated.
        joint.actfrclimited, joint.actfrcrange = mujoco.mjtLimited.mjLIMITED_FALSE, (0, 0)
        servo = spec.add_actuator(name=name, target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
        servo.set_to_motor()
        servo.gear = (1, 0, 0, 0, 0, 0)
        servo.biastype = mujoco.mjtBias.mjBIAS_AFFINE
        servo.ctrllimited = mujoco.mjtLimited.mjLIMITED_FALSE
        servo.forcelimited, servo.forcerange = int(limit > 0), (-limit, limit)


def _set_floor_friction(spec: mujoco.MjSpec, friction: float) -> None:
    floor = spec.geom(FLOOR)
    floor.friction[0], floor.priority = friction, 1
    for pair in spec.pairs:
        if FLOOR in (pair.geomname1, pair.geomname2):
            pair.friction[:2] = friction


def _add_object(spec: mujoco.MjSpec, name: str, item: ObjectConfig, floor: float, where: str) -> None:
    if spec.body(name) or spec.geom(name):
        raise InputError(f"{where}: the name {name!r} belongs to the robot or the floor. Give the object another.")
    body = spec.worldbody.add_body(name=name, pos=item.position, quat=item.quaternion)
    geom = body.add_geom(name=name, rgba=item.rgba, contype=1, conaffinity=1 | TOUCHES_SCENE, group=0)
    geom.type = getattr(mujoco.mjtGeom, f"mjGEOM_{item.shape.upper()}")
    geom.size[: len(item.size)] = item.size
    geom.solref = item.solref
    if isinstance(item.friction, tuple):
        # As in SIMPLE: a fixed object has rolling friction and contact priority; a free one has neither.
        geom.friction = item.friction
        geom.condim, geom.priority = (6, 2) if item.mass is None else (4, 0)
    else:
        # MuJoCo takes the larger friction of two geoms unless one has priority.
        geom.friction[0], geom.priority = item.friction, 1
    if item.legs and item.position[2] > floor:
        _add_legs(body, item, floor)
    if item.mesh:
        # Scans are seldom closed, and their hull always is.
        convex = mujoco.mjtMeshInertia.mjMESH_INERTIA_CONVEX
        geom.meshname = spec.add_mesh(name=f"object/{name}", file=item.mesh, inertia=convex).name
    if item.texture:
        texture = spec.add_texture(name=f"object/{name}", file=item.texture, type=mujoco.mjtTexture.mjTEXTURE_2D)
        material = spec.add_material(name=f"object/{name}")
        material.textures[mujoco.mjtTextureRole.mjTEXROLE_RGB] = texture.name
        geom.material, geom.rgba = material.name, (1, 1, 1, 1)
    for number, file in enumerate(item.parts if item.collides else ()):
        part = body.add_geom(type=mujoco.mjtGeom.mjGEOM_MESH, mass=0, group=3)
        part.meshname = spec.add_mesh(name=f"object/{name}/{number}", file=file).name
        for key in ("contype", "conaffinity", "solref", "friction", "condim", "priority"):
            setattr(part, key, getattr(geom, key))
    if item.parts or not item.collides:
        geom.contype = geom.conaffinity = 0
    if item.mass is not None:
        geom.mass, body.gravcomp = item.mass, 1 - item.gravity_scale
        body.add_freejoint(name=name)


def _add_legs(body: mujoco.MjsBody, item: ObjectConfig, floor: float) -> None:
    half_height, half_width = (item.position[2] - floor) / 2, min(0.02, min(item.size[:2]) / 8)
    for signs in itertools.product((-1, 1), repeat=2):
        corner = [sign * (size - 2 * half_width) for sign, size in zip(signs, item.size, strict=False)]
        leg = body.add_geom(type=mujoco.mjtGeom.mjGEOM_BOX, pos=(*corner, -half_height), rgba=item.rgba, group=0)
        leg.size, leg.contype, leg.conaffinity = (half_width, half_width, half_height), 0, 0
