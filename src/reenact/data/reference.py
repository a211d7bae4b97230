"""What one robot should do, frame by frame."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reenact.data.command import Teleport
from reenact.data.state import State
from reenact.data.units import Array


@dataclass(frozen=True, kw_only=True)
class Reference:
    """T frames at the control rate, over all of the robot's joints in the model's order."""

    episode: int
    joint_names: tuple[str, ...]
    joint_pos: Array
    """(T, J). Joints that the episode does not drive hold the home pose."""
    joint_vel: Array
    """(T, J)."""
    driven: tuple[str, ...]
    """The joints that come from the episode."""
    root_pose: Array | None = None
    """(T, 7) world pose of a floating base; None for a robot that is bolted down."""
    root_vel: Array | None = None
    """(T, 6) as MuJoCo has it: linear in the world frame, angular in the base's."""
    whole_body: bool = False
    """Whether the base's motion comes from the episode. If not, it stands at the origin."""
    tracks: dict[str, Array] = field(default_factory=dict)
    """Other series of T rows. `object/NAME` is the (T, 7) world pose of an object. `ik/*` alone are
    at the dataset's rate."""
    task: str = ""
    meta: dict[str, Any] = field(default_factory=dict)
    report: dict[str, Any] = field(default_factory=dict)
    """JSON sections that go into report.json as they are."""
    notes: tuple[str, ...] = ()
    """The episode's notes, then the retargeter's."""
    inputs: dict[str, str] = field(default_factory=dict)

    @property
    def frames(self) -> int:
        return len(self.joint_pos)

    @property
    def objects(self) -> dict[str, Array]:
        """The (T, 7) pose tracks of objects, by the object's name."""
        return {key.removeprefix("object/"): track for key, track in self.tracks.items() if key.startswith("object/")}

    @property
    def paths(self) -> dict[str, Array]:
        """(T, 3) world positions to show: of the base, of each object, and of each `target/NAME` track."""
        poses = {key: track for key, track in self.tracks.items() if key.startswith(("object/", "target/"))}
        if self.whole_body and self.root_pose is not None:
            poses["base"] = self.root_pose
        return {name: track[:, :3] for name, track in poses.items()}

    def starting_at(self, place: Sequence[float]) -> "Reference":
        """With the base's path shifted over the floor to begin at this x and y."""
        assert self.root_pose is not None
        root_pose = self.root_pose.copy()
        root_pose[:, :2] += place - root_pose[0, :2]
        return replace(self, root_pose=root_pose)

    def teleport_to(self, frame: int, state: State) -> Teleport:
        """The scene of `state` with the robot and every tracked object as they are at `frame`."""
        layout, qpos, qvel = state.layout, state.qpos.copy(), state.qvel.copy()
        qpos[layout.qpos_index], qvel[layout.qvel_index] = self.joint_pos[frame], self.joint_vel[frame]
        if layout.root and self.root_pose is not None and self.root_vel is not None:
            qpos[layout.root.pose], qvel[layout.root.velocity] = self.root_pose[frame], self.root_vel[frame]
        for name, track in self.objects.items():
            if name in layout.objects:
                qpos[layout.objects[name].pose] = track[frame]
        return Teleport(qpos, qvel)


def judged_joints(reference: Reference, tracked: Collection[str] | None) -> NDArray[np.intp]:
    """The places of the joints that the episode drives and a controller follows. None is all."""
    judged = set(reference.driven) & set(reference.driven if tracked is None else tracked)
    return np.flatnonzero([name in judged for name in reference.joint_names])
