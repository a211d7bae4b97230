"""Checking an IK solution for collisions in its scene."""

import math

import numpy as np

from reenact.data import Array, Contact
from reenact.kinematics.collisions import CollisionModel
from reenact.kinematics.overlaps import Overlap, find_overlaps, stretches_of
from reenact.robots import Robot
from reenact.scenes import collision_scene
from reenact.scenes.choice import ChosenScene
from reenact.scenes.config import TABLE
from reenact.scenes.table import slab_of


class Surroundings:
    def __init__(self, robot: Robot, scene: ChosenScene, root_pose: Array | None) -> None:
        self._robot = robot
        self.scene = CollisionModel(robot, collision_scene(robot, scene.config, str(scene.file)))
        self._rest = self.scene.home.copy()
        if robot.layout.root and root_pose is not None:
            self._rest[robot.layout.root.pose] = *scene.config.start, *root_pose[2:]

    def move_table(self, robot_from_table: Array) -> None:
        table, slab = self.scene.model.body(TABLE), slab_of(robot_from_table)
        table.pos, table.quat = slab["position"], slab["quaternion"]

    def qpos(self, joint_pos: Array) -> Array:
        """Return the scene's qpos (T, nq) for joint positions (T, J)."""
        qpos = np.tile(self._rest, (len(joint_pos), 1))
        qpos[:, self._robot.layout.qpos_index] = joint_pos
        return qpos

    def contacts(self, joint_pos: Array) -> tuple[tuple[Contact, ...], tuple[Contact, ...]]:
        """Return the robot's self-collisions, and its contacts with the table."""
        overlaps = find_overlaps(self.scene, self.qpos(joint_pos))
        with_itself = tuple(_contact(each, [each.link, each.other]) for each in overlaps if each.is_self)
        return with_itself, tuple(_contact(each, [each.link]) for each in overlaps if each.other == TABLE)


def _contact(overlap: Overlap, links: list[str]) -> Contact:
    return Contact(
        links=links,
        frames=[(math.floor(first), math.ceil(last)) for first, last in stretches_of(overlap.frames)],
        depth_max_m=float(overlap.depths.max()),
        deepest_frame=round(overlap.frames[overlap.depths.argmax()]),
    )
