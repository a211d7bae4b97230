"""Composing a robot, a scene's file and a controller's motors into one scene."""

import dataclasses
import math
from functools import lru_cache

import msgspec
import mujoco

from reenact.data import Actuation
from reenact.robots import FLOOR, Robot, add_fixed_camera, check_camera_name, compile_bare, find_body
from reenact.robots.motors import lowest_limit
from reenact.scenes.config import TABLE, RobotPlace, SceneConfig
from reenact.scenes.finger_contacts import add_finger_contacts
from reenact.scenes.framing import fitted_camera
from reenact.scenes.freeze import freeze
from reenact.scenes.hull_faces import OUTWARD_FACES
from reenact.scenes.look_files import with_look
from reenact.scenes.mounting import mounted, place_of
from reenact.scenes.rigid_bodies import add_object
from reenact.scenes.scene import Scene
from reenact.scenes.stance import Stance, stance_of

# MuJoCo 3.12 writes these sensors under tags that it cannot read again.
_ENERGIES = (mujoco.mjtSensor.mjSENS_E_KINETIC, mujoco.mjtSensor.mjSENS_E_POTENTIAL)
_LINEAR = 1
"""The interpolation of a delayed servo between two past controls."""


def build_scene(
    robot: Robot, config: SceneConfig, actuation: Actuation | None = None, where: str = "The scene"
) -> Scene:
    spec, config = robot.spec(), in_robot_frame(robot, config)[0]
    spec.option.timestep = 1 / robot.rates.physics_hz
    # The servos' damping is integrated implicitly, which keeps light links stable at this step.
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    # A blow-up ends the episode. By default, MuJoCo would reset silently.
    spec.option.disableflags |= mujoco.mjtDisableBit.mjDSBL_AUTORESET
    if config.firm_contacts:
        spec.option.cone, spec.option.impratio, spec.option.noslip_iterations = mujoco.mjtCone.mjCONE_ELLIPTIC, 10, 2
    if config.finger_contacts:
        add_finger_contacts(spec, robot)
    _fit_servos(spec, robot, allowed_actuation(robot, actuation or Actuation()))
    for mount, link in robot.jammed_links:
        spec.add_exclude(bodyname1=mount, bodyname2=link)
    if config.floor_friction is not None:
        _set_floor_friction(spec, config.floor_friction)
    _furnish(spec, config, where)
    if any(each.mesh for each in config.objects.values()) and not spec.text(OUTWARD_FACES):
        spec.add_text(name=OUTWARD_FACES, data="true")

    follow, fitted = {}, []
    for name, camera in config.cameras.items():
        if old := spec.camera(name):  # The scene's camera replaces the robot's.
            spec.delete(old)
        if camera.fit and (camera.position or (not robot.floating and camera.follow in (None, "robot"))):
            add_fixed_camera(spec, name, camera if camera.position else fitted_camera(robot, camera), where)
            fitted.append(name)
        elif target := camera.follow or camera.fit * "robot":
            check_camera_name(name, where)
            body = robot.base if target == "robot" else find_body(spec, target, where).name
            follow[name] = msgspec.structs.replace(camera, follow=body)
        else:
            add_fixed_camera(spec, name, camera, where)
    scene = dataclasses.replace(freeze(spec, robot.base, follow, where), fitted=tuple(fitted))
    if robot.floating:
        return with_look(scene, config, None, where)
    model = collision_scene(robot, config, where)
    return with_look(scene, config, (model, robot.home_qpos(model)), where)


def allowed_actuation(robot: Robot, actuation: Actuation) -> Actuation:
    """Return a controller's motors with each effort limit capped at the model's."""
    robot.index([*actuation.effort_limit, *actuation.armature], "The controller")
    limits = {name: lowest_limit(asked, robot.effort_limit(name)) for name, asked in actuation.effort_limit.items()}
    return dataclasses.replace(actuation, effort_limit=limits)


def in_robot_frame(robot: Robot, config: SceneConfig) -> tuple[SceneConfig, list[str]]:
    """Return the scene moved into the robot's frame, and notes."""
    return mounted(config, _stance(robot, config))


def place_in(robot: Robot, config: SceneConfig) -> RobotPlace:
    return place_of(config, _stance(robot, config)) or RobotPlace()


def _stance(robot: Robot, config: SceneConfig) -> Stance | None:
    """Return the robot's stance if it may have to be moved onto the scene's table, or else None."""
    return stance_of(robot.model, robot.base) if config.robot is None and TABLE in config.objects else None


def collision_scene(robot: Robot, config: SceneConfig, where: str = "The scene") -> mujoco.MjModel:
    """Return a model of the robot and the objects, without servos or cameras. It is cached, so do not modify it."""
    return _collision_scene(robot, msgspec.json.encode(in_robot_frame(robot, config)[0]), where)


@lru_cache(maxsize=2)
def _collision_scene(robot: Robot, config: bytes, where: str) -> mujoco.MjModel:
    spec = robot.spec()
    _furnish(spec, msgspec.json.decode(config, type=SceneConfig), where)
    return compile_bare(spec, where)


def _furnish(spec: mujoco.MjSpec, config: SceneConfig, where: str) -> None:
    spec.geom(FLOOR).pos[2] += config.floor_height
    for name, item in config.objects.items():
        add_object(spec, name, item, config.floor_height, where)


def _fit_servos(spec: mujoco.MjSpec, robot: Robot, actuation: Actuation) -> None:
    """Replace the model's actuators by one servo for each joint, in the joints' order. `servo_law` drives them."""
    lost = [each for each in spec.sensors if each.objtype == mujoco.mjtObj.mjOBJ_ACTUATOR or each.type in _ENERGIES]
    for element in (*lost, *spec.actuators):
        spec.delete(element)
    fitted, delay = robot.config.servos.joints, robot.config.servos.delay
    for name in robot.joint_names:
        joint = spec.joint(name)
        joint.armature = joint.armature if name in fitted else actuation.armature.get(name, joint.armature)
        limit = actuation.effort_limit.get(name, robot.effort_limit(name))
        # Limit the servo and not the joint, so that the integrator knows when the damping is saturated.
        joint.actfrclimited, joint.actfrcrange = mujoco.mjtLimited.mjLIMITED_FALSE, (0, 0)
        servo = spec.add_actuator(name=name, target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
        servo.set_to_motor()
        servo.gear = (1, 0, 0, 0, 0, 0)
        servo.biastype = mujoco.mjtBias.mjBIAS_AFFINE
        servo.ctrllimited = mujoco.mjtLimited.mjLIMITED_FALSE
        servo.forcelimited, servo.forcerange = int(limit > 0), (-limit, limit)
        if name in fitted:
            servo.biasprm[0] = fitted[name].kp * fitted[name].offset
        if delay and (name in fitted or name in robot.fingers):
            servo.delay, servo.nsample, servo.interp = delay, math.ceil(delay / spec.option.timestep) + 2, _LINEAR


def _set_floor_friction(spec: mujoco.MjSpec, friction: float) -> None:
    floor = spec.geom(FLOOR)
    floor.friction[0], floor.priority = friction, 1
    for pair in spec.pairs:
        if FLOOR in (pair.geomname1, pair.geomname2):
            pair.friction[:2] = friction
