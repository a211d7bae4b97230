"""How far a rollout is from the demonstration: its links, its tools and the objects that it moves."""

import mujoco
import numpy as np
from numpy.typing import NDArray

from reenact.checks.links import tracked_links
from reenact.data import Array, Reference
from reenact.geometry.rotations import rotate, up_of
from reenact.kinematics.forward import Kinematics
from reenact.robots import Robot
from reenact.scenes import SuccessRule
from reenact.wire.header import Header

LOCAL, ACCELERATION, HANDLED = 1.0, 3.0, 1.0
"""Beside the mean distance of the links: that from the base's, its second difference, and an object's or a tool's."""
_CORNERS = 0.1 * np.array([(1, 1, 1), (1, -1, -1), (-1, 1, -1), (-1, -1, 1)])
_FALLEN = 0.85


class Cost:
    def __init__(self, robot: Robot, reference: Reference, header: Header, model: mujoco.MjModel) -> None:
        assert reference.root_pose is not None and header.layout.root
        names, kinematics, self._root = (
            (robot.base, *(n for n in tracked_links(robot) if n != robot.base)),
            Kinematics(robot),
            header.layout.root.pose,
        )
        self.links = np.array([model.body(name).id for name in names])
        places = kinematics.origins(
            [kinematics.body_id(name) for name in names], kinematics.qpos_of(reference.joint_pos, reference.root_pose)
        )
        # Each is a body, the frame on it that has a path, and that path.
        handled = [
            (robot.arms[side].link, robot.arms[side].link_from_tool, path) for side, path in reference.targets.items()
        ]
        handled += [
            (name, np.array([0, 0, 0, 1, 0, 0, 0.0]), path)
            for name, path in reference.objects.items()
            if name in header.layout.objects
        ]
        self._bodies = np.repeat([model.body(name).id for name, _, _ in handled], len(_CORNERS)).astype(np.intp)
        self._corners = np.array([frame[:3] + rotate(frame[3:], _CORNERS) for _, frame, _ in handled]).reshape(-1, 3)
        places = np.hstack(
            [places, *(path[:, None, :3] + rotate(path[:, None, 3:], _CORNERS) for _, _, path in handled)]
        )
        # After a step, MuJoCo's bodies are where they were before it.
        self._places = places - np.diff(places, axis=0, prepend=places[:1]) / header.rates.steps_per_frame
        self._wanted_root, self.points, links = reference.root_pose, places.shape[1], len(names)
        self.weights = np.repeat(
            [1 / links, HANDLED / len(_CORNERS), LOCAL / links, ACCELERATION / links],
            [links, len(self._bodies), links, links],
        )
        """(P,) of the lengths of the errors."""

    @property
    def needs_rotations(self) -> bool:
        return len(self._bodies) > 0

    def misses(self, first: int, positions: Array, rotations: Array) -> Array:
        """(N, F, points, 3) for the bodies' positions and rotations (N, F, nbody, ·) from the frame `first` on."""
        places = positions[:, :, self.links]
        if self.needs_rotations:
            corners = positions[:, :, self._bodies] + rotate(rotations[:, :, self._bodies], self._corners)
            places = np.concatenate([places, corners], axis=2)
        return np.asarray(places - self._places[first : first + places.shape[1]])

    def errors(self, misses: Array) -> Array:
        """(N, F - 2, P, 3). The first two frames of `misses` only lead in."""
        links = misses[:, :, : len(self.links)]
        return np.concatenate([misses[:, 2:], links[:, 2:] - links[:, 2:, :1], np.diff(links, 2, axis=1)], axis=2)

    def of(self, errors: Array) -> Array:
        """(N, F) in metres."""
        return np.asarray(np.einsum("nfp,p->nf", np.sqrt(np.einsum("nfpi,nfpi->nfp", errors, errors)), self.weights))

    def has_fallen(self, frame: int, qpos: Array) -> NDArray[np.bool_]:
        """(N,) whether each is well on the way to what a scene calls a fall."""
        rule, root, wanted = SuccessRule(), qpos[:, self._root], self._wanted_root[frame]
        assert rule.max_drop_m and rule.max_tilt_deg
        upright = np.array(up_of(*wanted[3:])) @ np.array(up_of(*root[:, 3:].T))
        stands = (wanted[2] - root[:, 2] < _FALLEN * rule.max_drop_m) & (
            upright > np.cos(np.radians(_FALLEN * rule.max_tilt_deg))
        )
        return np.asarray(~stands)
