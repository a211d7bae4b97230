"""A robot: its file, its model, and its joints by name."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

import mujoco
import numpy as np
from numpy.typing import NDArray

from reenact.assets import resolve
from reenact.data import Array, Layout
from reenact.errors import InputError, UnknownNameError
from reenact.robots.cameras import add_fixed_camera
from reenact.robots.config import RobotConfig
from reenact.robots.description import read_description
from reenact.robots.specs import add_floor, compile_bare, layout_of
from reenact.robots.urdf import exclude_neighbours, is_urdf


class Robot:
    """Arrays over joints follow `joint_names`, in radians, or metres for a slide."""

    def __init__(self, path: Path, config: RobotConfig) -> None:
        self.name = path.stem
        self.path = path
        self.config = config

    def spec(self) -> mujoco.MjSpec:
        """A new spec of the robot with its cameras, on a floor. Files are given by absolute path."""
        description = resolve(self.config.model, self.path.parent)
        spec = read_description(description, self.config.shapes)
        if is_urdf(description):
            exclude_neighbours(spec)
        if not spec.worldbody.bodies:
            raise InputError(f"{self.path}: the model {self.config.model} has no body.")
        for joint in spec.joints:
            if joint.type == mujoco.mjtJoint.mjJNT_BALL or (
                joint.type != mujoco.mjtJoint.mjJNT_FREE and not joint.name
            ):
                raise InputError(f"{self.path}: a joint of {joint.parent.name!r} is not a named hinge or slide.")
        add_floor(spec)
        for name, camera in self.config.cameras.items():
            if camera.follow:
                raise InputError(f"{self.path}: the camera {name!r} follows a body. Put it in a scene's file.")
            add_fixed_camera(spec, name, camera, str(self.path))
        return spec

    @cached_property
    def model(self) -> mujoco.MjModel:
        """The robot on a floor without its display meshes, for kinematics."""
        return compile_bare(self.spec(), str(self.path))

    @property
    def default_scene(self) -> str:
        """A built-in scene's name, or a file."""
        scene = self.config.scene
        return str(self.path.parent / scene) if scene.lower().endswith((".yaml", ".yml")) else scene

    @property
    def base(self) -> str:
        return str(self.model.body(1).name)

    @cached_property
    def layout(self) -> Layout:
        return layout_of(self.model, self.base)

    @property
    def joint_names(self) -> tuple[str, ...]:
        return self.layout.joint_names

    @property
    def floating(self) -> bool:
        return self.layout.root is not None

    @cached_property
    def limits(self) -> Array:
        """(J, 2) lower and upper; infinite where a joint has none."""
        joints = [self.model.joint(name) for name in self.joint_names]
        return np.array([joint.range if joint.limited[0] else (-np.inf, np.inf) for joint in joints]).reshape(-1, 2)

    @cached_property
    def slides(self) -> NDArray[np.bool_]:
        """(J,) which joints are in metres."""
        return self.model.jnt_type[self.model.dof_jntid[self.layout.qvel_index]] == int(mujoco.mjtJoint.mjJNT_SLIDE)

    @cached_property
    def home(self) -> Array:
        """(J,)."""
        pose = np.clip(0.0, *self.limits.T)
        pose[self.index(self.config.home, str(self.path))] = list(self.config.home.values())
        return pose

    @cached_property
    def gains(self) -> Array:
        """(2, J) kp and kd of the joints' own servos; 0 where the robot's file gives none."""
        gains = np.zeros((2, len(self.joint_names)))
        for pattern, pair in self.config.gains.items():
            gains.T[[fnmatchcase(joint, pattern) for joint in self.joint_names]] = pair
        return gains

    def effort_limit(self, name: str) -> float:
        """The model's limit for a joint, from the joint or else from its actuator; 0 for none."""
        model, joint = self.model, self.model.joint(name).id
        if model.jnt_actfrclimited[joint]:
            return float(model.jnt_actfrcrange[joint, 1])
        for actuator in (model.actuator(index) for index in range(model.nu)):
            if int(actuator.trntype[0]) == mujoco.mjtTrn.mjTRN_JOINT and actuator.trnid[0] == joint:
                if actuator.forcelimited[0]:
                    return float(abs(actuator.forcerange[1] * actuator.gear[0]))
                if actuator.ctrllimited[0] and int(actuator.biastype[0]) == mujoco.mjtBias.mjBIAS_NONE:
                    return float(abs(actuator.ctrlrange[1] * actuator.gainprm[0] * actuator.gear[0]))
        return 0.0

    def policy(self, controller: str) -> Path:
        if controller not in self.config.policies:
            raise InputError(f"{self.path} names no policy for the {controller} controller. Give one with --policy.")
        return resolve(self.config.policies[controller], self.path.parent)

    def index(self, names: Iterable[str], where: str = "") -> NDArray[np.intp]:
        """The places of these joints in `joint_names`. `where` is the file that named them."""
        places = {name: place for place, name in enumerate(self.joint_names)}
        try:
            return np.array([places[name] for name in names], dtype=np.intp)
        except KeyError as error:
            raise UnknownNameError(f"joint of {self.name}", error.args[0], places, where=where) from None

    def group(self, name: str) -> tuple[str, ...]:
        """The joints of a group in the model's order; none if the robot lacks the group."""
        patterns = self.config.groups.get(name, ())
        return tuple(joint for joint in self.joint_names if any(fnmatchcase(joint, each) for each in patterns))
