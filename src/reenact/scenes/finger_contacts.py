"""Letting the fingers of a robot's hands collide with each other."""

import mujoco
import numpy as np

from reenact.robots import TOUCHES_SCENE, HandedRobot, Robot, ServoedHands, posed
from reenact.robots.couplings import joints_above

_FIRST_BIT, _MOST_FINGERS, _NEAR_M = 8, 20, 0.001


def add_finger_contacts(spec: mujoco.MjSpec, robot: Robot) -> None:
    """Give each finger its own contact type. Links whose hulls touch in the open hand are excluded."""
    hands = robot.by_side.values() if isinstance(robot, HandedRobot | ServoedHands) else ()
    fingers: dict[str, int] = {}
    everyone = (2**_MOST_FINGERS - 1) << _FIRST_BIT
    for hand in (each for each in hands if each.gains):  # A gripper keeps the contacts of its model.
        model = hand.model
        data, roots = (
            posed(model, np.clip(0, *model.jnt_range.T)),
            [joints_above(model, n)[:1] for n in range(model.nbody)],
        )
        geoms = [n for n in np.flatnonzero(model.geom_contype).tolist() if roots[model.geom_bodyid[n]]]
        root_of = {geom: roots[model.geom_bodyid[geom]][0] for geom in geoms}
        touching = {
            tuple(model.geom_bodyid[[a, b]].tolist())
            for a in geoms
            for b in geoms
            if root_of[a] < root_of[b] and mujoco.mj_geomDistance(model, data, a, b, 2 * _NEAR_M, None) < _NEAR_M
        }
        for first, second in sorted(touching):
            spec.add_exclude(bodyname1=model.body(first).name, bodyname2=model.body(second).name)
        for body in sorted(set(model.geom_bodyid[geoms].tolist())):
            number = fingers.setdefault(model.joint(roots[body][0]).name, len(fingers))
            own = 1 << (_FIRST_BIT + number % _MOST_FINGERS)
            for geom in (each for each in spec.body(model.body(body).name).geoms if each.contype):
                geom.contype, geom.conaffinity = TOUCHES_SCENE | own, everyone & ~own
        own_fingers = {fingers[name] % _MOST_FINGERS for name in hand.joint_names if name in fingers}
        others = everyone & ~sum(1 << (_FIRST_BIT + number) for number in own_fingers)
        palm = [spec.body(model.body(n).name) for n in range(1, model.nbody) if not roots[n] and len(hands) > 1]
        for geom in (
            geom for body in palm for geom in body.geoms if geom.contype
        ):  # The palm collides with the other hand's fingers.
            geom.conaffinity |= others
