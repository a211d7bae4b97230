"""Moving the arms' paths out of collision, for all arms together and over whole intervals of time."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from reenact.data import Array
from reenact.geometry.series import marked, runs
from reenact.kinematics.arms import Arm
from reenact.kinematics.clearance import Clearance
from reenact.kinematics.collisions import CollisionModel, Contacts
from reenact.kinematics.costs import Smoothness, ToolPose
from reenact.kinematics.inverse import STIFFNESS, ArmSolver, arm_limits, pose_weights
from reenact.kinematics.kernels.steps import clip_steps
from reenact.kinematics.limits import NonPenetration, TrustRegion
from reenact.kinematics.motion import Motion
from reenact.kinematics.solver import Term, TrajectorySolver
from reenact.kinematics.tree import Indices, tree_of
from reenact.robots import IkConfig

# How far beyond its clearance a pair is watched, and by how much it may fall short of it.
_SLACK_M, _SHORT_M = 0.005, 0.0005
_FINE_STRIDE_M = 0.004
# An overlap this deep justifies trying another IK branch.
_DEEP_M = 0.01
# The frames freed on each side of a fault, and each iteration's largest change of a joint.
_ROUGH = 20, 0.3 * 0.8 ** np.arange(12)
# A larger fine step would carry a link into pairs that are not watched, and the polishing would go to and fro.
_FINE = 5, 0.02 * 0.7 ** np.arange(4)
_FINE_ROUNDS = 4
# The damping of a step is this value divided by its trust radius.
_DAMPING_RAD = 0.2
_ROUNDS = 6
# A radian of the correction's second difference costs as much as this error of the tool, so that joints do not shake.
_BEND_M = 0.5
# A trial that still collides is repaired if its squared error is this many times smaller than the best trial's.
_NEARER = 2
# Steps so short that no link passes through a thin obstacle on its way to its target.
_CAREFUL = np.r_[np.full(40, 0.04), 0.03, 0.02, 0.01]
# The collision-check budget: poses in total, plus poses per frame. Unlike a time limit, it is deterministic.
_BUDGET = 30_000, 200
_DETOURS_M = np.concatenate([size * np.vstack([np.eye(3)[::-1], -np.eye(3)]) for size in (0.12, 0.25)])


class Avoider:
    """Paths are a scene's qpos (T, nq), and targets (T, A, 7) in the order of the arms."""

    def __init__(
        self, scene: CollisionModel, arms: Sequence[Arm], clearance_m: float, config: IkConfig, qpos: Array
    ) -> None:
        """`qpos` is the path that will be passed to `clear`."""
        self._arms, self._config = arms, config
        self._clearance = Clearance(scene, arms, clearance_m)
        self._clearance.give_up_on_inescapable(arms, qpos[0])
        names = [scene.robot.joint_names[joint] for arm in arms for joint in arm.joints]
        self._tree = tree_of(scene.robot, names, arms[0].root_pose)[0]._replace(nodes=self._clearance.nodes)
        self._tools = [arm.tool._replace(body=scene.model.body(scene.robot.arms[arm.side].link).id) for arm in arms]
        self._last_pose = scene.poses_checked + _BUDGET[0] + _BUDGET[1] * len(qpos)

    @property
    def gave_up(self) -> bool:
        return self._clearance.scene.poses_checked > self._last_pose

    def clear(self, qpos: Array, targets: Array) -> None:
        """Move `qpos` out of collision in place. A clear path is unchanged, and an unsolvable collision remains."""
        near = self._clearance.along(qpos, -_SHORT_M)
        if self._change_branches(qpos, targets, near.bodies[near.distance < -_DEEP_M]):
            near = self._clearance.along(qpos, -_SHORT_M)
        in_scene = near.frame[(near.distance < -_DEEP_M) & ~self._clearance.scene.is_link[near.bodies[:, 1]]]
        for part, held in _stretches(near.frame, len(qpos), _ROUGH[0]):
            # The shortest way out of a table top may be downwards.
            moved = qpos[part].copy()
            self._descend(moved, targets[part], held, _ROUGH[1])
            if ((in_scene >= part.start) & (in_scene < part.stop)).any():
                moved = self._best([moved, self._from_afar(qpos[part], targets[part], held)], targets[part], held)
            qpos[part] = moved
        self.repair(qpos, targets)

    def repair(self, qpos: Array, targets: Array, ends: Sequence[int] = ()) -> bool:
        """Like `clear`, for a path whose collisions are all shallow or brief. Return whether it is now clear.

        The `ends` (0, -1) stay.
        """
        stuck = self._polish(qpos, targets, ends)
        # Here a link has gone through something, and is pushed to one side before and to the other after.
        for padding in (_ROUGH[0], 5 * _ROUGH[0]):
            for part, inner in _stretches(stuck.frame, len(qpos), padding):
                held = sorted({*inner, *ends})
                is_own = (stuck.frame >= part.start) & (stuck.frame < part.stop)
                pair = stuck[is_own].bodies[stuck[is_own].distance.argmin()]
                for trial in self._other_ways(qpos[part], targets[part], held, pair):
                    if self.gave_up:
                        return False
                    if not len(self._polish(trial, targets[part], held).frame):
                        qpos[part], stuck = trial, stuck[~is_own]
                        break
        return not len(stuck.frame)

    def _best(self, trials: list[Array], targets: Array, held: list[int]) -> Array:
        """Polish each trial, and return the one nearest to the targets, preferring those that are collision-free."""
        ranks = [(len(self._polish(trial, targets, held).frame) > 0, self._miss(trial, targets)) for trial in trials]
        for number, (_, miss) in enumerate(ranks):
            if _NEARER * miss < min(ranks)[1]:
                ranks[number] = not self.repair(trials[number], targets, held), self._miss(trials[number], targets)
        return trials[ranks.index(min(ranks))]

    def _miss(self, qpos: Array, targets: Array) -> float:
        motion = self._motion(qpos)
        return float(sum((cost.linearise(motion).errors ** 2).sum() for cost in self._tool_costs(targets)))

    def _from_afar(self, qpos: Array, targets: Array, held: list[int]) -> Array:
        """Approach the targets in small steps, from a straight path between the held ends, or from home."""
        places, trial = self._clearance.places, qpos.copy()
        ends = qpos[sorted(held, reverse=True)][:, places] if held else self._clearance.scene.home[None, places]
        trial[:, places] = np.linspace(ends[0], ends[-1], len(qpos))
        self._descend(trial, targets, held, _CAREFUL)
        return trial

    def _other_ways(self, qpos: Array, targets: Array, held: list[int], pair: NDArray[np.intp]) -> Iterator[Array]:
        """Yield alternative paths: `_from_afar`, and then detours of the tools that move this pair of bodies."""
        places, share = self._clearance.places, np.linspace(0, 1, len(qpos))[:, None]
        yield self._from_afar(qpos, targets, held)
        first, second = self._clearance.arm_of[pair, None] == np.arange(len(self._arms))
        signs = np.where(first, 1, -1 * second)
        bump = np.interp(share, (0, 0.4, 0.6, 1), (0 not in held, 1, 1, -1 not in held)) * signs
        nothing = self._clearance.scene.contacts((), 0.0)
        for detour in _DETOURS_M:
            trial, aside = qpos.copy(), targets.copy()
            aside[..., :3] += bump[..., None] * detour
            for trust in _ROUGH[1][:5]:
                trial[:, places] = self._stepped(trial, aside, nothing, held, trust, qpos[:, places])
            self._descend(trial, targets, held, _CAREFUL[-15:])
            yield trial

    def _change_branches(self, qpos: Array, targets: Array, bodies: NDArray[np.intp]) -> bool:
        """Re-solve each arm that moves one of the `bodies` (C, 2), penalising depth. Return whether there was any."""
        clearance = self._clearance
        numbers = [number for number in range(len(self._arms)) if clearance.is_alone(number, bodies).any()]

        def penalty(number: int, solutions: Array, frames: Indices) -> Array:
            return (self._config.position_weight * clearance.depths_alone(number, qpos[frames], solutions)) ** 2

        for number in numbers:
            solver, places = ArmSolver(self._arms[number], self._config), clearance.places[clearance.columns[number]]
            qpos[:, places] = solver.trajectory(targets[:, number], partial(penalty, number))
        return bool(numbers)

    def _polish(self, qpos: Array, targets: Array, held: Sequence[int] = ()) -> Contacts:
        """Fix the frames that slightly lack clearance, in place. Return the contacts that still touch."""
        faults = self._faults(qpos, 0)
        stuck = [nothing := faults[faults.frame < 0]]
        for _ in range(_FINE_ROUNDS):
            if self.gave_up:
                break
            left = [nothing]
            for part, inner in _stretches(faults.frame, len(qpos), _FINE[0]):
                if not self._descend(qpos[part], targets[part], sorted({*inner, *held}), _FINE[1], _FINE_STRIDE_M):
                    found = self._faults(qpos[part], part.start)
                    # More small steps do not fix an overlap that is still deep.
                    (stuck if found.distance.min(initial=0) < -_DEEP_M else left).append(found)
            faults = Contacts.joined(left)
        return self._clearance.touching(Contacts.joined([faults, *stuck]))

    def _faults(self, qpos: Array, start: int) -> Contacts:
        near = self._clearance.along(qpos, -_SHORT_M, _FINE_STRIDE_M)
        return replace(near, frame=start + near.frame)

    def _descend(
        self, qpos: Array, targets: Array, held: list[int], trusts: Array, stride: float | None = None
    ) -> bool:
        """Step `qpos` towards the targets in place, and return whether it ended early on a clear path.

        With a `stride`, stop as soon as the path is clear.
        """
        start = qpos[:, places := self._clearance.places]
        for number, trust in enumerate(trusts):
            if self.gave_up:
                break
            near = self._clearance.along(qpos, _SLACK_M, stride)
            is_clear = number > 0 and near.distance.min(initial=0) > -_SHORT_M
            if is_clear and stride:
                return True
            moved = self._stepped(qpos, targets, near, held, trust, start)
            if is_clear and np.abs(moved - qpos[:, places]).max() < 0.01:
                return True
            qpos[:, places] = moved
        return False

    def _stepped(
        self, qpos: Array, targets: Array, near: Contacts, held: list[int], trust: float, start: Array
    ) -> Array:
        """Return the joints (T, N) after one step of at most `trust` towards the targets.

        The `held` frames stay, and the change since `start` (T, N) is kept smooth.
        """
        tree, config, motion, damping = self._tree, self._config, self._motion(qpos), _DAMPING_RAD / trust
        costs: list[Term] = [*self._tool_costs(targets, damping / 2), Smoothness(tree, config.smoothness_weight)]
        costs.append(Smoothness(tree, _BEND_M * config.position_weight, 2).about(start))
        stiff = STIFFNESS * config.position_weight
        limits = [
            *arm_limits(tree, config),
            NonPenetration(lambda _: near, stiff),
            TrustRegion(tree, motion.q, trust, stiff),
        ]
        step = TrajectorySolver(tree, costs, limits, _ROUNDS).step(motion, held, damping)
        moved = np.clip(motion.q + step.clip(-trust, trust), tree.lower, tree.upper)
        clip_steps(moved, float(config.max_joint_delta), 0 in held, -1 in held)
        return moved

    def _motion(self, qpos: Array) -> Motion:
        return Motion(self._tree, qpos[:, self._clearance.places])

    def _tool_costs(self, targets: Array, caution: float = 0.0) -> list[ToolPose]:
        weights = pose_weights(self._config)
        return [ToolPose(tool, targets[:, number], weights, caution) for number, tool in enumerate(self._tools)]


def _stretches(frames: Array, count: int, padding: int) -> Iterator[tuple[slice, list[int]]]:
    """Yield the padded intervals around `frames`, each with the ends (0, -1) that must stay to join the rest."""
    around = ((max(0, frame - padding), frame + padding + 1) for frame in np.unique(frames.astype(int)))
    for first, last in runs(marked(around, count)):
        yield slice(first, last + 1), [0] * (first > 0) + [-1] * (last < count - 1)
