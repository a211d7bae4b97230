"""A locomotion policy: from a velocity command to joint targets."""

import math
from pathlib import Path

import numpy as np

from reenact.control.declared import DeclaredPolicy, PolicyLayout
from reenact.control.holosoma import Family, HolosomaPolicy
from reenact.data import CONTROL_HZ, Array, State
from reenact.geometry.quaternions import conjugate, rotate
from reenact.robots import Robot

WALKING = Family(
    "walking",
    sizes=lambda joints: {
        "actions": joints,
        "base_ang_vel": 3,
        "command_ang_vel": 1,
        "command_lin_vel": 2,
        "cos_phase": 2,
        "dof_pos": joints,
        "dof_vel": joints,
        "projected_gravity": 3,
        "sin_phase": 2,
    },
    scales={"base_ang_vel": 0.25, "dof_vel": 0.05},
    scaled_by_effort=False,
)
GAIT_PERIOD = 1.0


class Walker:
    def __init__(self, path: Path, robot: Robot, layout: PolicyLayout | None = None) -> None:
        """Without a `layout`, the file must describe itself as Holosoma's exports do."""
        self.policy = DeclaredPolicy(path, robot, layout) if layout else HolosomaPolicy(path, robot, WALKING)
        self._period = layout.gait_period if layout else GAIT_PERIOD
        self.reset()

    def reset(self) -> None:
        self.policy.reset()
        self._ticks_walked = 0

    def take_over(self, other: "Walker") -> None:
        """Go on in mid-stride from where another policy has left off."""
        self._ticks_walked = round(other.stride * self._period * CONTROL_HZ)
        if self.policy.joint_names == other.policy.joint_names:
            self.policy.terms["actions"][:] = other.policy.terms["actions"]

    @property
    def stride(self) -> float:
        """How far through the gait cycle it is, from 0 to 1."""
        return self._ticks_walked / (self._period * CONTROL_HZ) % 1

    def step(self, state: State, joint_pos: Array, joint_vel: Array, velocity: tuple[float, float, float]) -> Array:
        """Targets for `velocity`: forward, left and yaw. The joints are those to show the policy, in its order."""
        terms = self.policy.terms
        if any(velocity):
            phase = 2 * math.pi * self.stride + np.array([0, math.pi])
            self._ticks_walked += 1
        else:
            phase = np.full(2, math.pi)
            self._ticks_walked = 0
        w, x, y, z = state.root_pose[3:].tolist()
        terms["projected_gravity"][:] = 2 * (w * y - x * z), -2 * (y * z + w * x), 2 * (x * x + y * y) - 1
        terms["base_ang_vel"][:] = state.root_vel[3:]
        if "base_lin_vel" in terms:
            terms["base_lin_vel"][:] = rotate(conjugate(state.root_pose[3:]), state.root_vel[:3])
        terms["command_lin_vel"][:], terms["command_ang_vel"][:] = velocity[:2], velocity[2]
        terms["cos_phase"][:], terms["sin_phase"][:] = np.cos(phase), np.sin(phase)
        terms["dof_pos"][:] = joint_pos - self.policy.default
        terms["dof_vel"][:] = joint_vel
        return self.policy.act()
