"""Assembling a robot's `MjSpec` from its model and the changes in its YAML file."""

import math
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import mujoco

from reenact.errors import InputError, UnknownNameError
from reenact.geometry.rotations import about_z
from reenact.robots.cameras import add_fixed_camera, find_body
from reenact.robots.config import AttachedGripper, RobotConfig
from reenact.robots.description import Description, is_mjcf, locate_model, read_model
from reenact.robots.grounding import stand_on_floor
from reenact.robots.lasting_overlaps import exclude_lasting_overlaps
from reenact.robots.limbs import LEG_JOINTS, Limbs
from reenact.robots.specs import add_floor, compile_bare, mujoco_errors
from reenact.robots.urdf_limits import Rating


def assemble(path: Path, config: RobotConfig) -> Description:
    """Return the robot on a floor, with its cameras. `path` is the file from which `config` was read."""
    where, file = str(path), locate_model(config.model, path.parent)
    robot = read_model(file, config.shapes, config.xacro_args)
    if not robot.spec.worldbody.bodies:
        raise InputError(f"{where}: the model {config.model} has no body.")
    is_free = _needs_free_base(robot, where) if config.free_base == "auto" else config.free_base
    if not is_mjcf(file) and not is_free:
        robot = robot._replace(lift=stand_on_floor(robot.spec, where, robot.notes))
    if not is_mjcf(file):
        exclude_lasting_overlaps(robot.spec, where, robot.notes)
    _amend(robot, path, config)
    if config.copies:
        arm, robot = robot, Description(mujoco.MjSpec(), {}, robot.notes, {}, robot.timestep, robot.lift)
        robot.spec.compiler.degree = False
        _copy_options(arm.spec, robot.spec)
        stand = robot.spec.worldbody.add_body(name="stand")
        for name, place in config.copies.items():
            frame = stand.add_frame(pos=place.position, quat=about_z(math.radians(place.yaw_deg)))
            _attach(robot, arm._replace(spec=arm.spec.copy()), f"{name}_", where, frame=frame)
    spec = robot.spec
    if config.base_height and not is_free:
        robot = robot._replace(lift=robot.lift + config.base_height)
        for body in spec.worldbody.bodies:
            body.pos[2] += config.base_height
    if is_free and not spec.worldbody.bodies[0].joints:
        spec.worldbody.bodies[0].add_freejoint()
    for joint in spec.joints:
        if joint.type == mujoco.mjtJoint.mjJNT_BALL or (joint.type != mujoco.mjtJoint.mjJNT_FREE and not joint.name):
            remedy = "Ball joints are not supported: use a model with hinges in their place."
            raise InputError(
                f"{where}: a joint of {joint.parent.name!r} is not a named hinge or slide. "
                + (remedy if joint.type == mujoco.mjtJoint.mjJNT_BALL else "Give it a name.")
            )
    _check_patterns(spec, config, where)
    for name, servo in config.servos.joints.items():
        if (joint := spec.joint(name)) is None:
            raise UnknownNameError("joint", name, (each.name for each in spec.joints), where=f"{where}, in servos")
        joint.damping[0], joint.frictionloss, joint.armature = servo.damping, servo.friction, servo.armature
    add_floor(spec)
    for name, camera in config.cameras.items():
        if camera.follow or camera.fit:
            raise InputError(f"{where}: the camera {name!r} follows a body. Put it in a scene's file.")
        add_fixed_camera(spec, name, camera, where)
    return robot


def _check_patterns(spec: mujoco.MjSpec, config: RobotConfig, where: str) -> None:
    patterns = [("gains", pattern) for pattern in config.gains]
    patterns += [(f"groups.{name}", pattern) for name, group in config.groups.items() for pattern in group]
    for key, pattern in patterns:
        _joints_like(spec, pattern, f"{where}, in {key}")


def _joints_like(spec: mujoco.MjSpec, pattern: str, where: str) -> list[mujoco.MjsJoint]:
    """Return the joints whose names match `pattern`, or raise an error if none does."""
    scalar = [joint for joint in spec.joints if joint.type != mujoco.mjtJoint.mjJNT_FREE]
    if not (joints := [joint for joint in scalar if fnmatchcase(joint.name, pattern)]):
        raise UnknownNameError("joint", pattern, (joint.name for joint in scalar), where=where)
    return joints


def _needs_free_base(robot: Description, where: str) -> bool:
    """Return whether the model has legs but is fixed to the world, as a humanoid's URDF is."""
    if robot.spec.worldbody.bodies[0].joints or not any(map(_may_carry_legs, robot.spec.bodies)):
        return False
    add_floor(probe := robot.spec.copy())
    if is_legged := Limbs(compile_bare(probe, where)).stands:
        robot.notes.append("The model has legs, so its base is free (`free_base: false` in a YAML file to fix it).")
    return is_legged


def _may_carry_legs(body: mujoco.MjsBody) -> bool:
    """Return whether two branches have enough joints to be legs. This saves compiling most arms."""
    return sum(len(child.find_all("joint")) >= LEG_JOINTS for child in body.bodies) > 1


def _amend(robot: Description, path: Path, config: RobotConfig) -> None:
    """Apply `gripper`, `limits` and `may_touch`. They precede `copies`, and so use the model's own names."""
    where, spec = str(path), robot.spec
    if config.gripper:
        _add_gripper(robot, config.gripper, path)
    for pattern, (low, high) in config.limits.items():
        for joint in _joints_like(spec, pattern, f"{where}, in limits"):
            robot.ratings[joint.name] = Rating(low, high, robot.ratings.get(joint.name, Rating()).speed)
            in_degrees = spec.compiler.degree and joint.type == mujoco.mjtJoint.mjJNT_HINGE
            joint.range = [math.degrees(end) if in_degrees else end for end in (low, high)]
            joint.limited = mujoco.mjtLimited.mjLIMITED_TRUE
    excluded = {frozenset((each.bodyname1, each.bodyname2)) for each in spec.excludes}
    for pair in config.may_touch:
        first, second = (find_body(spec, name, f"{where}, in may_touch").name for name in pair)
        if frozenset(pair) not in excluded:
            spec.add_exclude(bodyname1=first, bodyname2=second)


def _add_gripper(robot: Description, gripper: AttachedGripper, path: Path) -> None:
    spec, part = robot.spec, read_model(locate_model(gripper.model, path.parent))
    site = spec.site(gripper.at)
    if site is None and spec.body(gripper.at) is None:
        names = filter(None, (each.name for each in (*spec.sites, *spec.bodies)))
        raise UnknownNameError("site or link", gripper.at, names, where=f"{path}, in gripper")
    place = {"site": site} if site else {"frame": spec.body(gripper.at).add_frame()}
    _attach(robot, part, gripper.prefix, str(path), **place)
    robot.notes.extend(part.notes)


def _attach(whole: Description, part: Description, prefix: str, where: str, **place: Any) -> None:
    """Attach `part` to `whole`, keeping the firmer friction cone of the two, which a gripper's pads need."""
    option, own = whole.spec.option, part.spec.option
    option.cone, option.impratio = max(option.cone, own.cone), max(option.impratio, own.impratio)
    _copy_options(whole.spec, part.spec)  # Otherwise MuJoCo warns that the options differ.
    with mujoco_errors(where):
        whole.spec.attach(part.spec, prefix=prefix, **place)
    whole.home.update({prefix + name: position for name, position in part.home.items()})
    whole.ratings.update({prefix + name: rating for name, rating in part.ratings.items()})


def _copy_options(source: mujoco.MjSpec, target: mujoco.MjSpec) -> None:
    for name, member in vars(type(source.option)).items():
        if isinstance(member, property) and member.fset:
            setattr(target.option, name, getattr(source.option, name))
