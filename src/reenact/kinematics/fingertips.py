"""A robot hand that puts its fingertips where a human hand's were.

    cost = Σ |tip - keypoint|² + small pulls: of the wrist to the human palm, and of the joints to their last values

The wrist is free, because the robots' hands are larger than ours: held at the human wrist, they overshoot the object.
"""

from dataclasses import dataclass

import mujoco
import numpy as np

from reenact.data import Array
from reenact.errors import InputError
from reenact.geometry.poses import compose
from reenact.geometry.rotations import from_matrix
from reenact.kinematics.forward import Kinematics
from reenact.robots import Coupling, FloatingHand

TIP_KEYPOINTS = {"thumb": 4, "index": 8, "middle": 12, "ring": 16, "pinky": 20}
# Metres of fingertip error that weigh as much as a metre or radian of each.
_POSITION, _ROTATION, _SMOOTHNESS, _POSTURE = 0.1, 0.008, 0.004, 0.001
_DAMPING = 0.01
_MAX_STEP, _ITERATIONS, _DONE = 0.3, 20, 2e-3


@dataclass(frozen=True)
class SolvedHand:
    wrist: Array
    """(T, 7) world poses of the wrist link."""
    joint_pos: Array
    """(T, J) over the floating hand's joints."""
    errors: Array
    """(T, tips) metres."""


def palm_poses(keypoints: Array) -> Array:
    """(T, 7) at the wrist of a right hand: X along the fingers, Y out of the palm, Z on the thumb's side."""
    x = keypoints[:, 9] - keypoints[:, 0]
    y = np.cross(keypoints[:, 5] - keypoints[:, 17], x)
    axes = np.stack([x, y, np.cross(x, y)], axis=2)
    return np.hstack([keypoints[:, 0], list(map(from_matrix, axes / np.linalg.norm(axes, axis=1, keepdims=True)))])


class FingertipSolver:
    def __init__(self, hand: FloatingHand) -> None:
        tips = hand.owner.hands.fingertips
        if not tips:
            raise InputError("The hands' YAML file has no `fingertips`, so keypoints cannot move them. Add them.")
        self._hand, self._kinematics = hand, Kinematics(hand)
        self.keypoints = [TIP_KEYPOINTS[finger] for finger in tips]
        self._bodies = [self._kinematics.body_id(link) for link, _ in tips.values()]
        self._offsets = np.array([offset for _, offset in tips.values()])

        # joints = coupling @ free + shift. A follower's limits narrow its leader's.
        names, linkages = hand.joint_names, hand.owner.linkages
        free = [name for name in names if name not in linkages]
        self._coupling, self._shift = np.zeros((len(names), len(free))), np.zeros(len(names))
        self._lower, self._upper = np.full(len(free), -np.inf), np.full(len(free), np.inf)
        for row, name in enumerate(names):
            leader, ratio, self._shift[row], _ = linkages.get(name, Coupling(name))
            self._coupling[row, column := free.index(leader)] = ratio
            low, high = sorted((hand.limits[row] - self._shift[row]) / ratio)
            self._lower[column], self._upper[column] = max(self._lower[column], low), min(self._upper[column], high)
        self._home = np.clip(0.0, self._lower, self._upper)

    def tips(self, wrist: Array, joint_pos: Array) -> Array:
        """(tips, 3) in the world."""
        self._kinematics.update(joint_pos, wrist)
        data = self._kinematics.data
        return data.xpos[self._bodies] + (data.xmat[self._bodies].reshape(-1, 3, 3) @ self._offsets[..., None])[..., 0]

    def solve(self, keypoints: Array) -> SolvedHand:
        """For (T, 21, 3) in MANO's order, in the world."""
        bones = np.diff(keypoints[:, [0, 9, 10, 11, 12]], axis=1)
        overshoot = self.tips(np.eye(7)[3], self._hand.home)[:, 0].max() - np.median(
            np.linalg.norm(bones, axis=2).sum(1)
        )
        nominal = compose(palm_poses(keypoints), np.array([-overshoot, 0, 0, 1, 0, 0, 0]))
        wrists, joints, errors, free = nominal.copy(), [], [], self._home
        for frame, (wrist, targets) in enumerate(zip(wrists, keypoints[:, self.keypoints], strict=True)):
            free = self._descend(wrist, free, nominal[frame], targets, _SMOOTHNESS if frame else 0.0)
            joints.append(np.clip(self._coupling @ free + self._shift, *self._hand.limits.T))
            errors.append(np.linalg.norm(self.tips(wrist, joints[-1]) - targets, axis=1))
        return SolvedHand(wrists, np.array(joints), np.array(errors))

    def _descend(self, wrist: Array, last: Array, nominal: Array, targets: Array, smoothness: float) -> Array:
        """Gauss-Newton within the joint limits. It moves `wrist`, and gives the free joints."""
        model, data, free, size = self._kinematics.model, self._kinematics.data, last, 6 + len(last)
        pulls = np.r_[[_POSITION**2] * 3, [_ROTATION**2] * 3, [smoothness**2 + _POSTURE**2] * len(last)]
        rest = (smoothness**2 * last + _POSTURE**2 * self._home) / pulls[-1]
        rows, turn, work = np.zeros((len(targets), 3, model.nv)), np.zeros(3), np.zeros((size, size + 7))
        for _ in range(_ITERATIONS):
            tips = self.tips(wrist, self._coupling @ free + self._shift)
            mujoco.mj_comPos(model, data)
            for block, tip, body in zip(rows, tips, self._bodies, strict=True):
                mujoco.mj_jac(model, data, block, None, tip, body)
            flat = rows.reshape(-1, model.nv)
            jacobian = np.hstack([flat[:, :6], flat[:, 6:] @ self._coupling])
            mujoco.mju_subQuat(turn, wrist[3:], nominal[3:])
            away = np.concatenate([wrist[:3] - nominal[:3], turn, free - rest])
            gradient = jacobian.T @ (tips - targets).ravel() + pulls * away
            hessian = jacobian.T @ jacobian + np.diag(pulls + _DAMPING**2)
            lower, upper = np.full(size, -_MAX_STEP), np.full(size, _MAX_STEP)
            lower[6:], upper[6:] = np.maximum(lower[6:], self._lower - free), np.minimum(upper[6:], self._upper - free)
            # In millimetres, as the solver's tolerances are absolute.
            mujoco.mju_boxQP(step := np.zeros(size), work, None, 1e6 * hessian, 1e6 * gradient, lower, upper)
            wrist[:3] += step[:3]
            mujoco.mju_quatIntegrate(wrist[3:], step[3:6], 1)
            free = free + step[6:]
            if np.abs(step).max() < _DONE:
                break
        return free
