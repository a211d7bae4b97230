"""A robot hand that puts its fingertips where a human hand's were.

    cost = Σ |tip - keypoint|² + small pulls: of the wrist to the human palm, and of the joints to their neighbours

The wrist is free, because the robots' hands are larger than ours: held at the human wrist, they overshoot the object.
"""

from dataclasses import dataclass

import numpy as np

from reenact.data import Array
from reenact.geometry.poses import compose, invert
from reenact.geometry.rotations import from_matrix
from reenact.kinematics.costs import ORIGIN, MarkerVectors, Posture, Smoothness, ToolPose, VectorTarget
from reenact.kinematics.hand_tree import HandTree
from reenact.kinematics.kernels.pose import PoseWeights
from reenact.kinematics.limits import JointLimits
from reenact.kinematics.motion import Markers, Motion
from reenact.kinematics.solver import Convergence, Term, TrajectorySolver
from reenact.kinematics.tree import BASE

TIP_KEYPOINTS = {"thumb": 4, "index": 8, "middle": 12, "ring": 16, "pinky": 20}
# Each weight is the fingertip error, in metres, that costs as much as one metre or radian of that term.
_WRIST = PoseWeights(position=0.1, rotation=0.008)
_SMOOTHNESS, _POSTURE, _LIMITS = 0.004, 0.001, 10.0
_CONVERGENCE, _ROUNDS = Convergence(settled_rad=5e-3, iterations=20, damping=1e-4, damping_growth=1.1), 2
_BLOCK_FRAMES = 5


@dataclass(frozen=True)
class SolvedHand:
    wrist: Array
    """(T, 7) world poses of the wrist link."""
    joint_pos: Array
    """(T, J) over the floating hand's joints."""
    errors: Array
    """(T, tips) fingertip errors in metres."""


def palm_poses(keypoints: Array) -> Array:
    """Return palm poses (T, 7) at the wrist: X along the fingers, Z on the thumb's side, Y out of a right palm."""
    x = keypoints[:, 9] - keypoints[:, 0]
    y = np.cross(keypoints[:, 5] - keypoints[:, 17], x)
    axes = np.stack([x, y, np.cross(x, y)], axis=2)
    return np.hstack([keypoints[:, 0], list(map(from_matrix, axes / np.linalg.norm(axes, axis=1, keepdims=True)))])


class FingertipSolver:
    def __init__(self, hand: HandTree) -> None:
        tips = hand.hand.fingertips
        self._hand, self._tree, self.keypoints = hand, hand.tree, [TIP_KEYPOINTS[finger] for finger in tips]
        self._tips = [hand.marker(link, offset) for link, offset in tips.values()]
        self._home = np.clip(0.0, self._tree.lower, self._tree.upper)[BASE:]

    def solve(self, keypoints: Array) -> SolvedHand:
        """Solve for world-frame keypoints (T, 21, 3) in MediaPipe's order."""
        tree, hand, targets = self._tree, self._hand, keypoints[:, self.keypoints]
        length = np.median(np.linalg.norm(np.diff(keypoints[:, [0, 9, 10, 11, 12]], axis=1), axis=2).sum(axis=1))
        palm_from_link = invert(hand.hand.link_from_palm)
        palm_from_link[0] -= self._tips_along(np.r_[palm_from_link, self._home][None])[..., 0].max() - length
        nominal = compose(palm_poses(keypoints), palm_from_link)
        costs: list[Term] = [
            MarkerVectors([VectorTarget(tip, ORIGIN, targets[:, k], 1.0) for k, tip in enumerate(self._tips)]),
            ToolPose(hand.wrist, nominal, _WRIST, caution=0.0),
            Smoothness(tree, _SMOOTHNESS),
            Posture(tree, self._home, _POSTURE),
        ]
        # A straight finger may as well bend backwards, so each joint starts halfway to the middle of its range.
        middle = np.clip([tree.lower, tree.upper], -np.pi, np.pi).mean(axis=0)[BASE:]
        path = np.hstack([nominal, np.tile((self._home + middle) / 2, (len(nominal), 1))])
        solver = TrajectorySolver(tree, costs, [JointLimits(tree, _LIMITS)], _ROUNDS)
        # A finger can reach a point in several ways. Solving block by block keeps it on one IK branch.
        for start in range(0, len(path), _BLOCK_FRAMES):
            frames = np.arange(max(0, start - 1), min(len(path), start + _BLOCK_FRAMES))
            block = path[frames[0] : start + _BLOCK_FRAMES]
            block[:, 7:] = block[0, 7:]
            solver.solve(block, _CONVERGENCE, frames, may_move=frames >= start)
        solver.solve(path, _CONVERGENCE)
        joint_pos = hand.all_joints(path[:, 7:])
        return SolvedHand(path[:, :7], joint_pos, np.linalg.norm(self._tips_along(path) - targets, axis=2))

    def _tips_along(self, path: Array) -> Array:
        """Return the fingertips' world positions (T, tips, 3)."""
        return Motion(self._tree, path).points(Markers(self._tips))
