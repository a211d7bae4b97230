"""The frames in which a solved motion goes through the robot itself or through the table."""

from collections import defaultdict
from typing import Any

import mujoco
import numpy as np

from reenact.data import Array
from reenact.geometry.poses import compose
from reenact.geometry.series import runs
from reenact.kinematics.arms import Arm
from reenact.retarget.tools.errors import describe_runs
from reenact.robots import Robot
from reenact.robots.specs import compile_bare

# The table top in its own frame: 1.2 m wide, and 0.8 m deep from the board at its near edge.
_TABLE_HALF_SIZE = (0.6, 0.4, 0.02)
_TABLE_FROM_SLAB = np.array([0, 0.4, -0.02, 1, 0, 0, 0])
_DEPTH_M = 0.001


def find_contacts(
    robot: Robot, arms: dict[str, Arm], joint_pos: Array, root_pose: Array | None, robot_from_table: Array | None
) -> tuple[dict[str, Any], list[str]]:
    """A report and notes. Links whose hulls overlap in the home pose are taken to be made so."""
    spec = robot.spec()
    slab = None
    if robot_from_table is not None:
        pose = compose(robot_from_table, _TABLE_FROM_SLAB)
        slab = spec.worldbody.add_geom(
            type=mujoco.mjtGeom.mjGEOM_BOX,
            size=_TABLE_HALF_SIZE,
            pos=pose[:3],
            quat=pose[3:],
            contype=-1,
            conaffinity=-1,
        )
    model = compile_bare(spec, str(robot.path))
    data, layout, table = mujoco.MjData(model), robot.layout, slab.id if slab else -1
    if layout.root:
        data.qpos[layout.root.pose] = root_pose
    in_arm = np.zeros(model.nbody, bool)
    in_arm[[model.joint(robot.joint_names[arm.joints[0]]).bodyid[0] for arm in arms.values()]] = True
    for body in range(1, model.nbody):
        in_arm[body] |= in_arm[model.body_parentid[body]]
    # 0 stands for the table, and -1 for all else that belongs to the world.
    owner = np.where(model.geom_bodyid > 0, model.geom_bodyid, np.where(np.arange(model.ngeom) == table, 0, -1))

    def touching(joints: Array) -> dict[tuple[int, int], float]:
        """Each pair, with its depth."""
        data.qpos[layout.qpos_index] = joints
        mujoco.mj_kinematics(model, data)
        mujoco.mj_collision(model, data)
        if not data.ncon:
            return {}
        # The deepest contact of a pair comes last, and so stays.
        contacts = sorted(zip((-data.contact.dist).tolist(), owner[data.contact.geom].tolist(), strict=True))
        return {
            (min(a, b), max(a, b)): depth
            for depth, (a, b) in contacts
            if depth > _DEPTH_M and min(a, b) >= 0 and (in_arm[a] or in_arm[b])
        }

    by_design = {pair for pair in touching(robot.home) if pair[0]}
    frames: defaultdict[tuple[int, int], dict[int, float]] = defaultdict(dict)
    for frame, joints in enumerate(joint_pos):
        for pair, depth in touching(joints).items():
            if pair not in by_design:
                frames[pair][frame] = depth

    def spans(found: list[int]) -> list[list[int]]:
        return [list(run) for run in runs(np.isin(np.arange(len(joint_pos)), found))]

    report, notes = {}, []
    for key, with_table in (("self_collisions", False), ("table_contacts", True)):
        pairs = sorted(pair for pair in frames if (pair[0] == 0) == with_table)
        links = [[model.body(body).name for body in pair if body] for pair in pairs]
        report[key] = [
            {
                "links": names,
                "frames": spans([*frames[pair]]),
                "depth_max_m": max(frames[pair].values()),
                "deepest_frame": max(frames[pair], key=frames[pair].__getitem__),
            }
            for pair, names in zip(pairs, links, strict=True)
        ]
        if pairs:
            when = describe_runs(spans([frame for pair in pairs for frame in frames[pair]]))
            notes.append(f"{key.replace('_', ' ')}: frames {when}, such as of {' with '.join(links[0])}")
    return report, notes
