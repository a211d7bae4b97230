"""What WalkGrab observes, and what its actions mean, on the G1 with Wuji hands."""

from collections import deque
from typing import Any

import mujoco
import numpy as np

from reenact.control.sonic.joints import sonic_joints
from reenact.data import Actuation, Array, Layout
from reenact.learn.coordex.networks import WalkGrabNetworks
from reenact.learn.table import OBJECT
from reenact.robots import Robot

PALM = "right_palm_link"
TIPS = tuple(f"right_finger{finger}_tip_link" for finger in range(1, 6))
_HISTORY = 5
# Uniform noise on the gyro, joint positions and joint velocities. Upstream keeps it on when it plays a policy.
_NOISE = (0.2, 0.01, 0.5)
_FINGER_SCALE, _FINGER_BLEND, _SOFT_LIMITS = 0.1, 0.4, 0.9
_FORCE_SCALE = 50.0


class WalkGrabPolicy:
    def __init__(self, robot: Robot, networks: WalkGrabNetworks) -> None:
        self._networks, motors, fingers = networks, sonic_joints(), robot.group("fingers")
        # Its motors are SONIC's, but for a lower effort in the paired ones.
        paired = [name for name in motors.names if "ankle" in name or name in ("waist_roll_joint", "waist_pitch_joint")]
        effort = motors.actuation.effort_limit | dict.fromkeys(paired, 35.0) | dict.fromkeys(fingers, 30.0)
        self.actuation = Actuation(
            effort_limit=effort, armature=motors.actuation.armature | dict.fromkeys(fingers, 1e-3)
        )
        self.kp, self.kd = np.full(len(robot.home), 10.0), np.full(len(robot.home), 0.2)
        self.kp[robot.index(motors.names)], self.kd[robot.index(motors.names)] = motors.kp, motors.kd

        body = [name for name in robot.joint_names if name in motors.names]
        self._body = robot.index(body)
        self._hand = robot.index(f"right_finger{finger}_joint{n}" for finger in range(1, 6) for n in range(1, 5))
        self._scale = 0.25 * np.array([effort[name] for name in body]) / self.kp[self._body]
        self.default = robot.home.copy()
        self.default[robot.index(["left_finger1_joint1", "right_finger1_joint1"])] = 0.05
        lower, upper = robot.limits[self._hand].T
        self._limits = (lower + upper) / 2 + np.outer((-1, 1), _SOFT_LIMITS * (upper - lower) / 2)

    def reset(self, seed: int) -> None:
        self._random, self._latent = np.random.default_rng(seed), np.zeros(28)
        self._body_action, self._fingers = np.zeros(29), self.default[self._hand]
        self._past: deque[list[Array]] = deque(maxlen=_HISTORY)

    def act(self, model: mujoco.MjModel, data: mujoco.MjData, layout: Layout) -> Array:
        """Return the joint targets (J,)."""
        self._latent, self._body_action, hand = self._networks(self.observe(model, data, layout))
        wanted = self.default[self._hand] + _FINGER_SCALE * hand
        self._fingers = np.clip(_FINGER_BLEND * wanted + (1 - _FINGER_BLEND) * self._fingers, *self._limits)
        targets = self.default.copy()
        targets[self._body] += self._scale * self._body_action
        targets[self._hand] = self._fingers
        return targets

    def observe(self, model: mujoco.MjModel, data: mujoco.MjData, layout: Layout) -> dict[str, Array]:
        """Return the observation terms. Call once per action, as this extends the history."""
        position, velocity = data.qpos[layout.qpos_index] - self.default, data.qvel[layout.qvel_index]
        exact = (data.qvel[3:6], position[self._body], velocity[self._body])
        frame = [each + self._random.uniform(-most, most, len(each)) for each, most in zip(exact, _NOISE, strict=True)]
        self._past.extend([[*frame, self._body_action]] * (1 if self._past else _HISTORY))

        pelvis, palm, rigid_object, twist = data.body(1), data.body(PALM), data.body(OBJECT), np.zeros(6)
        mujoco.mj_objectVelocity(model, data, mujoco.mjtObj.mjOBJ_BODY, palm.id, twist, 0)
        angular, linear = twist.reshape(2, 3) @ palm.xmat.reshape(3, 3)
        hand_action = (self._fingers - self.default[self._hand]) / _FINGER_SCALE
        return {
            "stage": np.ones(1),
            "projected_gravity": -pelvis.xmat[6:],
            # Term after term, each with its oldest frame first.
            "humanoid_prior": np.concatenate([each for term in zip(*self._past, strict=True) for each in term]),
            "right_hand_prior": np.r_[linear, angular, position[self._hand], velocity[self._hand], hand_action],
            "last_latent": self._latent,
            "fingertip_cube_forces": np.clip(forces_from_object(model, data, TIPS) / _FORCE_SCALE, -1, 1).ravel(),
            "cube_pose": _seen_from(pelvis, rigid_object),
            "source_table_pose": _seen_from(pelvis, data.body("table")),
            "cube_pose_in_hand": _seen_from(palm, rigid_object),
        }


def forces_from_object(model: mujoco.MjModel, data: mujoco.MjData, links: tuple[str, ...]) -> Array:
    """Return the object's force on each link, (links, 3) in the world frame. As in Isaac Lab, friction is omitted."""
    rows = {model.body(name).id: row for row, name in enumerate(links)}
    forces, wrench = np.zeros((len(links), 3)), np.zeros(6)
    pairs = model.geom_bodyid[data.contact.geom]
    for contact, side in np.argwhere(pairs == model.body(OBJECT).id):
        if (row := rows.get(pairs[contact, 1 - side])) is not None:
            mujoco.mj_contactForce(model, data, contact, wrench)
            # The normal points from the first geom to the second.
            forces[row] += (-1) ** side * wrench[0] * data.contact.frame[contact, :3]
    return forces


def _seen_from(frame: Any, body: Any) -> Array:
    """Return the pose of `body` in `frame`: the position, then two columns of the rotation, row by row."""
    rotation = frame.xmat.reshape(3, 3).T
    return np.r_[rotation @ (body.xpos - frame.xpos), (rotation @ body.xmat.reshape(3, 3))[:, :2].ravel()]
