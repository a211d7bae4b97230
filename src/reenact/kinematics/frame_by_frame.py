"""HandUMI's IK method on PyRoki: solve each frame with a pull towards the previous one, then clip the step."""

import io
import math
import xml.etree.ElementTree as ET
from typing import Any

import jax
import jax.numpy as jnp
import jaxlie
import jaxls
import numpy as np
import pyroki
import yourdfpy
from loguru import logger
from scipy.spatial.transform import Rotation

from reenact.data import Array
from reenact.kinematics.arms import Arm
from reenact.robots.config import IkConfig

START_ITERATIONS = 12


class FrameSolver:
    """All arms as one problem. Its joint vectors are those of the arms, one after the other."""

    def __init__(self, arms: dict[str, Arm], config: IkConfig) -> None:
        for chatty in ("jaxls", "pyroki"):
            logger.disable(chatty)
        self._arms, self._config = arms, config
        self._robot = pyroki.Robot.from_urdf(yourdfpy.URDF.load(io.BytesIO(_urdf(arms)), load_meshes=False))
        self._tools = jnp.array(
            [self._robot.links.names.index(f"{side}_{len(arm.home)}") for side, arm in arms.items()]
        )
        self._step = jax.jit(self._solve)

    def prepare(self, targets: dict[str, Array], tolerance: float) -> tuple[Array, float, int]:
        """Solve from home to the first targets with no step limit. Return the joints, the error and the iterations."""
        q, first = np.concatenate([arm.home for arm in self._arms.values()]), self._stacked(targets)[0]
        miss, iterations = math.inf, 0
        while miss > tolerance and iterations < START_ITERATIONS:
            q, iterations = np.asarray(self._step(first, q.astype(np.float32)), float), iterations + 1
            tools = np.array([self._arms[side].tool_pose(joints) for side, joints in self._split(q).items()])
            miss = float(np.linalg.norm(tools[:, :3] - first[:, :3], axis=1).max())
        return q, miss, iterations

    def follow(self, targets: dict[str, Array], start: Array) -> dict[str, Array]:
        """Return each arm's joint path (T, N)."""
        path, limit = [start], self._config.max_joint_delta
        for poses in self._stacked(targets):
            q = np.asarray(self._step(poses, path[-1].astype(np.float32)), float)
            path.append(np.clip(q, path[-1] - limit, path[-1] + limit))
        return self._split(np.array(path[1:]))

    def _solve(self, poses: Any, last: Any) -> Any:
        robot, config = self._robot, self._config
        joints = robot.joint_var_cls(0)
        reach = pyroki.costs.pose_cost_analytic_jac(
            jax.tree.map(lambda leaf: leaf[None], robot),
            robot.joint_var_cls(jnp.zeros(len(poses), int)),
            jaxlie.SE3(jnp.roll(poses, 4, axis=1)),
            self._tools,
            pos_weight=config.position_weight,
            ori_weight=config.rotation_weight,
        )
        stay = pyroki.costs.rest_cost(joints, rest_pose=last, weight=config.smoothness_weight)
        problem = jaxls.LeastSquaresProblem([reach, stay, pyroki.costs.limit_constraint(robot, joints)], [joints])
        region = jaxls.TrustRegionConfig(lambda_initial=10.0)
        return problem.analyze().solve(linear_solver="dense_cholesky", trust_region=region, verbose=False)[joints]

    def _stacked(self, targets: dict[str, Array]) -> Any:
        return np.stack([targets[side] for side in self._arms], axis=1).astype(np.float32)

    def _split(self, q: Array) -> dict[str, Array]:
        ends = np.cumsum([len(arm.home) for arm in self._arms.values()])
        return dict(zip(self._arms, np.split(q, ends[:-1], axis=-1), strict=True))


def _urdf(arms: dict[str, Arm]) -> bytes:
    """Return a URDF of the arms alone, since PyRoki reads only URDF and a robot may come as MJCF."""
    robot = ET.Element("robot", name="arms")
    ET.SubElement(robot, "link", name="world")
    for side, arm in arms.items():
        offsets = np.diff([np.zeros(3), *arm.tree.anchors[:-1], arm.tool.pose[:3]], axis=0)
        angles = Rotation.from_quat(arm.tool.pose[3:], scalar_first=True).as_euler("xyz", suppress_warnings=True)
        limits = np.nan_to_num(arm.limits, neginf=-2 * np.pi, posinf=2 * np.pi)
        for place, offset in enumerate(offsets):
            name, moves = f"{side}_{place}", place < len(arm.home)
            kind = ("prismatic" if arm.tree.slides[place] else "revolute") if moves else "fixed"
            ET.SubElement(robot, "link", name=name)
            joint = ET.SubElement(robot, "joint", name=name, type=kind)
            ET.SubElement(joint, "parent", link=f"{side}_{place - 1}" if place else "world")
            ET.SubElement(joint, "child", link=name)
            ET.SubElement(
                joint, "origin", xyz=" ".join(map(str, offset)), rpy="0 0 0" if moves else " ".join(map(str, angles))
            )
            if moves:
                lower, upper = map(str, limits[place])
                ET.SubElement(joint, "axis", xyz=" ".join(map(str, arm.tree.axes[place])))
                ET.SubElement(joint, "limit", lower=lower, upper=upper, effort="1", velocity="1")
    return ET.tostring(robot)
