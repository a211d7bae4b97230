"""What one robot should do, frame by frame."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reenact.data.command import Teleport
from reenact.data.finding import Finding
from reenact.data.ik import IkResult
from reenact.data.layout import Layout
from reenact.data.parts import Demonstration
from reenact.data.state import State
from reenact.data.units import Array


@dataclass(frozen=True, kw_only=True)
class Reference(Demonstration):
    """The motion that one robot should follow: T frames at 50 Hz, for all of its J joints."""

    episode: int
    """The number of the episode that it was made from."""
    joint_names: tuple[str, ...]
    """All of the robot's joints, in the model's order."""
    joint_pos: Array
    """(T, J) joint positions. Joints that the episode does not drive hold the home pose."""
    joint_vel: Array
    """(T, J) joint velocities."""
    driven: tuple[str, ...]
    """The joints that come from the episode."""
    root_pose: Array | None = None
    """(T, 7) world pose of a floating base; None for a fixed-base robot."""
    root_vel: Array | None = None
    """(T, 6) base velocity as in MuJoCo: linear in the world frame, then angular in the base frame."""
    whole_body: bool = False
    """Whether the base's motion comes from the episode. If not, it stands at the origin."""
    targets: dict[str, Array] = field(default_factory=dict)
    """(T, 7) target world pose of each tool, by side."""
    achieved: dict[str, Array] = field(default_factory=dict)
    """(T, 7) world pose of each tool at `joint_pos`, by side."""
    openings: dict[str, Array] = field(default_factory=dict)
    """(T,) opening of each gripper, from 0 (closed) to 1 (open)."""
    skeleton_points: dict[str, Array] = field(default_factory=dict)
    """(T, 3) the joints of the body that the motion was retargeted from, at the robot's size."""
    ik: IkResult | None = None
    """The errors of inverse kinematics, if the episode needed it."""
    approach: Array | None = None
    """(A, J) a ramp from the home pose to the first frame. Videos show it, but it is not simulated."""
    is_hand_clip: bool = False
    hand_sides: tuple[str, ...] = ("right",)
    """The hands that a clip has."""
    lead: Array | None = None
    """(T, J) offsets from a grasp search, which a controller adds to `joint_pos`. They make the fingers squeeze and
    cancel the arm's tracking error."""
    data_findings: tuple[Finding, ...] | None = None
    """The faults of the episode's recording; None if it was not checked."""
    data_checks: tuple[str, ...] = ()
    """The kinds of finding that were looked for in the dataset's actions and videos."""
    report: dict[str, Any] = field(default_factory=dict)
    """JSON sections that go into report.json as they are."""

    @property
    def frames(self) -> int:
        """The number of frames, T."""
        return len(self.joint_pos)

    @property
    def is_measured(self) -> bool:
        """Whether the poses were measured on a real robot, and are not commands or the result of IK."""
        features = self.origin.mapped_features or filter(None, [self.origin.feature])
        are_states = [not re.search("action|command|cmd|target|goal", name.lower()) for name in features]
        return bool(are_states) and all(are_states) and not self.measured and not self.ik

    @property
    def sections(self) -> dict[str, Any]:
        """The sections that the reference adds to report.json."""
        return self.report | ({"ik": self.ik.report} if self.ik else {})

    @property
    def paths(self) -> dict[str, Array]:
        """(T, 3) world positions to show: `object/NAME`, `target/SIDE` and `base`."""
        poses = {f"object/{name}": path for name, path in self.objects.items()}
        poses |= {f"target/{side}": path for side, path in self.targets.items()}
        if self.whole_body and self.root_pose is not None:
            poses["base"] = self.root_pose
        return {name: track[:, :3] for name, track in poses.items()}

    def in_scene(self, path: Array, first_qpos: Array, layout: Layout) -> Array:
        """Return a tool's path (T, 7), shifted as the scene has shifted the robot."""
        path = path.copy()
        if layout.root and self.root_pose is not None:
            path[:, :2] += first_qpos[layout.root.pose][:2] - self.root_pose[0, :2]
        return path

    def starting_at(self, place: Sequence[float]) -> "Reference":
        """Return a copy whose base path is shifted to start at this x and y."""
        assert self.root_pose is not None
        root_pose = self.root_pose.copy()
        root_pose[:, :2] += place - root_pose[0, :2]
        return replace(self, root_pose=root_pose)

    def placed_at(self, root_pose: Array) -> "Reference":
        """Return a copy that starts at the x and y of `root_pose`, unless the episode moves the base."""
        return self if self.whole_body else self.starting_at(root_pose[:2].tolist())

    def qpos_in(self, layout: Layout, start: Array) -> Array:
        """Return the scene's qpos (T, nq). Entries that the reference does not move keep their value in `start`."""
        qpos = np.tile(start, (self.frames, 1))
        qpos[:, layout.qpos_index] = self.joint_pos
        if layout.root and self.root_pose is not None:
            qpos[:, layout.root.pose] = self.placed_at(start[layout.root.pose]).root_pose
        for name in self.objects.keys() & layout.objects.keys():
            qpos[:, layout.objects[name].pose] = self.objects[name]
        for name in self.object_joints.keys() & layout.object_joints.keys():
            qpos[:, layout.object_joints[name].qpos] = self.object_joints[name]
        return qpos

    def teleport_to(self, frame: int, state: State) -> Teleport:
        """Return a teleport that moves the robot and the tracked objects of `state` to `frame`."""
        layout, qpos, qvel = state.layout, state.qpos.copy(), state.qvel.copy()
        qpos[layout.qpos_index], qvel[layout.qvel_index] = self.joint_pos[frame], self.joint_vel[frame]
        if layout.root and self.root_pose is not None and self.root_vel is not None:
            qpos[layout.root.pose], qvel[layout.root.velocity] = self.root_pose[frame], self.root_vel[frame]
        for name, track in self.objects.items():
            if name in layout.objects:
                qpos[layout.objects[name].pose] = track[frame]
        for name in self.object_joints.keys() & layout.object_joints.keys():
            qpos[layout.object_joints[name].qpos] = self.object_joints[name][frame]
        return Teleport(qpos, qvel)


def judged_joints(reference: Reference, tracked: Collection[str] | None) -> NDArray[np.intp]:
    """Return the indices of the joints that the episode drives and that are `tracked` (None means all)."""
    judged = set(reference.driven) & set(reference.driven if tracked is None else tracked)
    return np.flatnonzero([name in judged for name in reference.joint_names])
