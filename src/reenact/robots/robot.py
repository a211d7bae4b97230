"""A robot: its file, its model, and its joints by name."""

import hashlib
import math
from collections.abc import Iterable
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

import mujoco
import numpy as np
from numpy.typing import NDArray

from reenact.assets import resolve
from reenact.assets.menagerie import MENAGERIE
from reenact.data import CONTROL_HZ, DEFAULT_RATES, Array, Layout, Rates
from reenact.errors import InputError, UnknownNameError
from reenact.robots.assembly import assemble
from reenact.robots.config import RobotConfig
from reenact.robots.couplings import Coupling, couplings_of, joints_above, with_followers
from reenact.robots.description import MODEL_SUFFIXES, Description
from reenact.robots.end_effectors import EndEffector, end_effectors
from reenact.robots.motors import effort_limit, servo_gains, servo_range
from reenact.robots.specs import compile_bare, layout_of, posed
from reenact.robots.urdf_limits import Rating

MAX_SPEED_BOLTED, MAX_SPEED_FREE = 6.0, 20.0
_MOST_STEPS = 200


def robot_name(source: str) -> str:
    """Return the robot's name: `arm` for arm.yaml, arm.urdf.xacro and menagerie:arm."""
    path = Path(source.removeprefix(MENAGERIE))
    return path.stem.removesuffix(".urdf") if path.suffix else path.name


class Robot:
    """A loaded robot. Other functions load it again from its files, so edit the files and not this object."""

    def __init__(self, path: Path, config: RobotConfig, source: str | None = None) -> None:
        self.path, self.config = path, config
        self.source = source or str(path)
        """The argument with which `load_robot` loads this robot again."""
        self.name = robot_name(self.source)
        self.kind = robot_name(config.extends or self.source)
        """The name of the robot that it extends, such as `so101` for a fitted SO-101; else its own."""

    def spec(self) -> mujoco.MjSpec:
        """Return a new spec of the robot with its cameras, on a floor. Its files have absolute paths."""
        return self._description.spec.copy()

    @cached_property
    def _description(self) -> Description:
        return assemble(self.path, self.config)

    @property
    def notes(self) -> list[str]:
        """The notes in the robot's YAML file, and notes on what was fixed in its model."""
        return [*self.config.notes, *self._description.notes]

    @property
    def lift(self) -> float:
        """The height of the robot's frame above the floor, in metres, due to its wheels and its `base_height`."""
        return self._description.lift

    @property
    def rates(self) -> Rates:
        """The physics and control rates.

        Unless its YAML file sets `timestep`, a floating-base robot uses the step with which the policies were trained,
        and a fixed-base robot uses its model's. The step is shortened until it divides a frame.
        """
        step = self.config.timestep or (None if self.floating else self._description.timestep)
        steps = min(math.ceil(1 / (CONTROL_HZ * step) - 1e-6), _MOST_STEPS) if step else DEFAULT_RATES.steps_per_frame
        return Rates(CONTROL_HZ * max(1, steps))

    @cached_property
    def model(self) -> mujoco.MjModel:
        """The MuJoCo model of the robot on a floor, without visual meshes."""
        return compile_bare(self.spec(), str(self.path))

    @property
    def default_scene(self) -> str:
        """A built-in scene's name, or a file. A fixed-base model with no YAML file stands on a bench."""
        first = self.config.extends or self.source
        is_bare_arm = (first.lower().endswith(MODEL_SUFFIXES) or first.startswith(MENAGERIE)) and not self.floating
        scene = self.config.scene or ("bench" if is_bare_arm else "floor")
        return str(self.path.parent / scene) if scene.lower().endswith((".yaml", ".yml")) else scene

    @property
    def base(self) -> str:
        return str(self.model.body(1).name)

    @cached_property
    def layout(self) -> Layout:
        return layout_of(self.model, self.base)

    @property
    def joint_names(self) -> tuple[str, ...]:
        """The names of the J joints, in the order of all joint arrays."""
        return self.layout.joint_names

    @property
    def floating(self) -> bool:
        return self.layout.root is not None

    @cached_property
    def stops(self) -> Array:
        """(J, 2) the lower and upper end of each joint's travel in physics; infinite where it has none."""
        joints = [self.model.joint(name) for name in self.joint_names]
        return np.array([joint.range if joint.limited[0] else (-np.inf, np.inf) for joint in joints]).reshape(-1, 2)

    @cached_property
    def limits(self) -> Array:
        """(J, 2) the range that may be commanded: the joint stops, narrowed by a URDF's soft limits."""
        return np.asarray(self._ratings[:, :2].clip(self.stops[:, :1], self.stops[:, 1:]))

    @cached_property
    def command_limits(self) -> Array:
        """(J, 2) `limits`, narrowed to the control range of a joint's servo unless a file states that joint's range."""
        limits = self.limits.copy()
        for place, name in enumerate(self.joint_names):
            asked = servo_range(self.model, self.model.joint(name).id)
            if asked.any() and name not in self._description.ratings:
                limits[place] = asked
        return limits

    @property
    def rated_speeds(self) -> Array:
        """(J,) the velocity limits of a URDF; infinite where the model gives none."""
        return self._ratings[:, 2]

    @property
    def ratings_digest(self) -> str:
        """A hash of the limits that motions are checked against but that physics does not enforce."""
        return hashlib.sha256(np.c_[self.command_limits, self.rated_speeds].tobytes()).hexdigest()

    @cached_property
    def _ratings(self) -> Array:
        return np.array([self._description.ratings.get(name, Rating()) for name in self.joint_names]).reshape(-1, 3)

    @cached_property
    def slides(self) -> NDArray[np.bool_]:
        """(J,) true for the slide joints, whose positions are in metres."""
        return self.model.jnt_type[self.model.dof_jntid[self.layout.qvel_index]] == int(mujoco.mjtJoint.mjJNT_SLIDE)

    @cached_property
    def home(self) -> Array:
        """(J,) the joint positions at rest."""
        pose = np.clip(0.0, *self.limits.T)
        given = with_followers(self.config.home or self._description.home, self.couplings)
        pose[self.index(given, str(self.path))] = list(given.values())
        return pose

    def home_qpos(self, model: mujoco.MjModel) -> Array:
        """Return the home qpos (nq,) for the robot's own model, or for a scene in which the robot comes first."""
        qpos: Array = model.qpos0.copy()
        qpos[self.layout.qpos_index] = self.home
        return qpos

    @cached_property
    def jammed_links(self) -> list[tuple[str, str]]:
        """The pairs of a fixed link and its moving child that overlap at home, so that friction would jam their joint.

        MuJoCo ignores contacts between a parent and its child, except when the parent is fixed to the world.
        """
        model, data = self.model, posed(self.model, self.home_qpos(self.model))
        mujoco.mj_collision(model, data)
        weld, pairs = model.body_weldid, np.sort(model.geom_bodyid[data.contact.geom[data.contact.dist < 0]])
        return [
            (model.body(mount).name, model.body(link).name)
            for mount, link in dict.fromkeys(map(tuple, pairs.tolist()))
            if mount and model.body_parentid[weld[link]] == mount and not weld[mount]
            if model.body(mount).name and model.body(link).name
        ]

    @cached_property
    def couplings(self) -> dict[str, Coupling]:
        """The joints that follow another."""
        return couplings_of(self.model)

    @cached_property
    def arms(self) -> dict[str, EndEffector]:
        """The end effectors: `arm` for one, or `left` and `right` for a pair, unless the YAML file names them."""
        arms = end_effectors(self.model, self.config.arms, self.couplings, self.home_qpos(self.model), str(self.path))
        for arm in arms.values():
            self.index(arm.gripper, str(self.path))
        return {name: replace(arm, width_m=self.config.gripper_width_m or arm.width_m) for name, arm in arms.items()}

    @cached_property
    def fingers(self) -> set[str]:
        """The joints of its hands and grippers."""
        named = [*self.group("fingers"), *(joint for arm in self.arms.values() for joint in arm.gripper)]
        return set(with_followers(dict.fromkeys(named, 0.0), self.couplings))

    @cached_property
    def gains(self) -> Array:
        """(2, J) kp and kd of the joints' own servos; 0 where neither its file nor its model gives any."""
        gains = servo_gains(self.model, self.joint_names)
        for pattern, pair in self.config.gains.items():
            gains.T[[fnmatchcase(joint, pattern) for joint in self.joint_names]] = pair
        for name, servo in self.config.servos.joints.items():
            gains[:, self.index([name])[0]] = servo.kp, servo.kd
        return gains

    @cached_property
    def feedforward(self) -> Array:
        """(2, J) the fractions of the target velocity and of the gravity torque that each servo feeds forward."""
        shares, servos = np.ones((2, len(self.joint_names))), self.config.servos
        shares.T[self.index(servos.joints)] = 0, servos.gravity_compensation
        return shares

    @property
    def max_speed(self) -> float:
        """The speed limit for all joints, in rad/s."""
        return self.config.max_speed or (MAX_SPEED_FREE if self.floating else MAX_SPEED_BOLTED)

    @property
    def speed_limits(self) -> Array:
        """(J,) the speeds above which a motion needs review. `max_speed` in the YAML file replaces the model's values.

        A finger's rated speed is ignored, because a gripper is sent its goal and moves there at its own pace.
        """
        is_rated = [not self.config.max_speed and name not in self.fingers for name in self.joint_names]
        return np.minimum(self.max_speed, np.where(is_rated, self.rated_speeds, np.inf))

    def effort_limit(self, name: str) -> float:
        """Return the model's effort limit for a joint, in N m or N; 0 for none."""
        return effort_limit(self.model, self.model.joint(name).id)

    def policy(self, controller: str) -> Path:
        if controller not in self.config.policies:
            raise InputError(f"{self.path} names no policy for the {controller} controller. Give one with --policy.")
        return resolve(self.config.policies[controller], self.path.parent)

    def index(self, names: Iterable[str], where: str = "") -> NDArray[np.intp]:
        """Return the indices of these joints in `joint_names`. `where` is the file to name in an error."""
        places = {name: place for place, name in enumerate(self.joint_names)}
        try:
            return np.array([places[name] for name in names], dtype=np.intp)
        except KeyError as error:
            raise UnknownNameError(f"joint of {self.name}", error.args[0], places, where=where) from None

    def group(self, name: str) -> tuple[str, ...]:
        """Return the joints of a group in the model's order; none if the robot lacks the group."""
        patterns = self.config.groups.get(name, ())
        return tuple(joint for joint in self.joint_names if any(fnmatchcase(joint, each) for each in patterns))


def arm_joints(robot: Robot, arm: str) -> list[str]:
    """Return an arm's joints from the shoulder outwards, without those that also move another arm."""
    model = robot.model
    chains = {name: joints_above(model, model.body(each.link).id) for name, each in robot.arms.items()}
    return [model.joint(j).name for j in chains[arm] if sum(j in chain for chain in chains.values()) == 1]
