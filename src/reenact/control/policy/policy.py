"""Running a policy on N robots. A single robot is a batch of one, so both use the same code."""

from collections.abc import Sequence

import numpy as np

from reenact.control.policy.actors import Actor, read_actor
from reenact.control.policy.gait import GaitClock
from reenact.control.policy.inputs import Inputs
from reenact.control.policy.observation import ALL, Observation, Robots
from reenact.control.policy.spec import PolicySpec
from reenact.data import Array, ControllerInfo, Reference
from reenact.errors import InputError
from reenact.robots import Robot


class Policy:
    """Maps states to joint targets, (N, A) in the order of `spec.joints.driven`."""

    def __init__(
        self, spec: PolicySpec, robot: Robot, count: int = 1, actor: Actor | None = None, *, lingers: bool = True
    ) -> None:
        self.spec, actions = spec, len(spec.joints.driven)
        robot.index(spec.joints.names, spec.source)
        self.observation = Observation(spec, robot, count)
        if spec.joints.residual and not self.observation.tracks:
            raise InputError(f"{spec.source} has residual actions, but observes no reference. Add a term of one.")
        self.actor = actor = actor or read_actor(spec.network, spec.activation, batched=count > 1)
        if actor.inputs != self.observation.width:
            raise InputError(
                f"{spec.network} takes {actor.inputs} inputs, but the terms in {spec.source} add up to "
                f"{self.observation.width}. Check them, and their histories, against the training configuration."
            )
        if actor.outputs != actions:
            raise InputError(f"{spec.network} gives {actor.outputs} actions, but {spec.source} has {actions} joints.")
        self.inputs, self._hidden = Inputs(robot, count, actions), np.zeros((count, actor.hidden), np.float32)
        self._driven = robot.index(spec.joints.driven)
        self._offset, self._scale = spec.action_offset[None], spec.joints.action_scale[None]
        self._largest_action = np.full((count, actions), spec.joints.action_clip or np.inf)
        self._least_action = -self._largest_action
        self.gait = GaitClock(spec.gait_period, count, lingers=lingers)

    @property
    def tracks(self) -> bool:
        """Whether it follows a reference. If not, it walks at a commanded velocity."""
        return self.observation.tracks

    def info(self, name: str, tracked: tuple[str, ...] | None = None) -> ControllerInfo:
        """Return the `ControllerInfo` of a controller that runs this policy."""
        return ControllerInfo(
            name=name,
            actuation=self.spec.joints.actuation,
            tracked=tracked,
            weights=self.actor.weights | self.spec.digests,
            needs_odometry=self.observation.needs_odometry,
            notes=self.spec.notes,
        )

    def follow(self, references: Sequence[Reference]) -> None:
        """Set the references, one for each robot or one for all, and keep the robots' history."""
        self.observation.follow(references)
        if self.spec.joints.residual:
            self._reference_pos = np.concatenate([each.joint_pos[:, self._driven] for each in references])
            self._first_rows = np.cumsum([0, *(each.frames for each in references[:-1])])

    def reset(self, robots: Robots = ALL, history_start: str | None = None) -> None:
        self.observation.reset(robots, history_start)
        self.gait.reset(robots)
        self.inputs.action[robots] = self._hidden[robots] = 0

    def memory(self) -> Array:
        """Return one row per robot with all the state on which a tracker's next action depends."""
        return np.hstack([self.inputs.action, self._hidden, self.observation.memory()])

    def recall(self, memory: Array) -> None:
        """Set every robot's state to one row of `memory()`."""
        count, actions = self.inputs.action.shape
        action, self._hidden[:], observed = np.split(memory, [actions, actions + self.actor.hidden])
        self.inputs.action = np.tile(action, (count, 1))
        self.observation.recall(observed)

    def take_over(self, other: "Policy") -> None:
        """Continue in mid-stride from another policy's gait phase and last action."""
        self.gait.take_over(other.gait)
        if self.spec.joints.driven == other.spec.joints.driven:
            self.inputs.action[:] = other.inputs.action

    def track(self, qpos: Array, qvel: Array, frames: np.ndarray) -> Array:
        """Return the targets that track the reference. `frames` (N,) is each robot's row of its reference."""
        self.inputs.sense(qpos, qvel)
        self.inputs.frames = frames
        return self.act()

    def walk(self, qpos: Array, qvel: Array, velocity: Array) -> Array:
        """Return the targets for `velocity` (N, 3): forward and left in m/s, and yaw in rad/s. Zero means stand."""
        now, limits = self.inputs, self.spec.command_limits
        now.sense(qpos, qvel)
        now.velocity = velocity if limits is None else velocity.clip(*limits)
        now.walking, now.stride, now.cycle = self.gait.tick(now.velocity.any(axis=1, keepdims=True))
        return self.act()

    def act(self) -> Array:
        """Return the targets for the current `inputs`, and keep the action for the next observation."""
        joints, rows = self.spec.joints, self.observation.fill(self.inputs)
        if self.actor.hidden:
            action, self._hidden[:] = np.hsplit(self.actor.act(np.hstack([rows, self._hidden])), [self.actor.outputs])
        else:
            action = self.actor.act(rows)
        self.inputs.action = action
        if joints.action_clip is not None:
            action = np.minimum(np.maximum(action, self._least_action), self._largest_action)
        offset = self._reference_pos[self._first_rows + self.inputs.frames] if joints.residual else self._offset
        targets = offset + self._scale * action
        return targets if joints.target_limits is None else targets.clip(*joints.target_limits)
