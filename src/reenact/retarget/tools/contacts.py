"""The frames in which a solved motion goes through the robot itself or through the table."""

from collections import defaultdict

import mujoco
import numpy as np

from reenact.data import Array, Contact
from reenact.geometry.poses import compose
from reenact.geometry.series import runs
from reenact.kinematics.arms import Arm
from reenact.robots import Robot, compile_bare

# The table top in its own frame: 1.2 m wide, and 0.8 m deep from the board at its near edge.
_TABLE_HALF_SIZE = (0.6, 0.4, 0.02)
_TABLE_FROM_SLAB = np.array([0, 0.4, -0.02, 1, 0, 0, 0])
_DEPTH_M = 0.001


def find_contacts(
    robot: Robot, arms: dict[str, Arm], joint_pos: Array, root_pose: Array | None, robot_from_table: Array | None
) -> tuple[tuple[Contact, ...], tuple[Contact, ...]]:
    """Those of the robot with itself, and those with the table. Links that overlap in the home pose are left out."""
    spec = robot.spec()
    slab = None
    if robot_from_table is not None:
        pose = compose(robot_from_table, _TABLE_FROM_SLAB)
        slab = spec.worldbody.add_geom(
            type=mujoco.mjtGeom.mjGEOM_BOX, size=_TABLE_HALF_SIZE, pos=pose[:3], quat=pose[3:]
        )
        slab.contype = slab.conaffinity = -1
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

    contacts = [
        Contact(
            links=[model.body(body).name for body in pair if body],
            frames=runs(np.isin(np.arange(len(joint_pos)), list(depths))),
            depth_max_m=max(depths.values()),
            deepest_frame=max(depths, key=depths.__getitem__),
        )
        for pair, depths in sorted(frames.items())
    ]
    return tuple(each for each in contacts if len(each.links) == 2), tuple(e for e in contacts if len(e.links) == 1)
