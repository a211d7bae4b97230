"""A hand's own model shows its fingers and its side."""

import numpy as np
import pytest

from reenact.kinematics.hand_tree import hand_tree
from reenact.robots import hand_of, load_robot
from reenact.robots.hand import read_hand
from reenact.scenes import SceneConfig
from reenact.scenes.build import build_scene


def hand_mjcf(thumb_side, anchor):
    """Three fingers along X that curl towards Y. Each last joint has its anchor `anchor` metres along its axis."""

    def finger(name, position, turn=0):
        shape = '<geom type="capsule" size="0.008" fromto="0 0 0 0.04 0 0"/>'
        joint = '<joint name="{}" axis="0 0 1" pos="0 0 {}" range="0 90"/>'.format
        tip = f'<body name="{name}_tip" pos="0.04 0 0">{joint(f"{name}_2", anchor)}{shape}</body>'
        return f'<body name="{name}" pos="{position}" euler="0 {turn} 0">{joint(f"{name}_1", 0)}{shape}{tip}</body>'

    fingers = [finger(name, f"0.08 0 {thumb_side * z}") for name, z in (("c", -0.025), ("a", 0.025), ("b", 0))]
    thumb = finger("thumb", f"0.02 0 {0.04 * thumb_side}", -80 * thumb_side)
    palm = '<geom type="box" size="0.04 0.01 0.035" pos="0.04 0 0"/>'
    return f'<mujoco><worldbody><body name="palm">{palm}{"".join(fingers)}{thumb}</body></worldbody></mujoco>'


@pytest.mark.parametrize("anchor", [0, 0.015])
@pytest.mark.parametrize(("side", "sign"), [("right", 1), ("left", -1)])
def test_the_side_and_the_order_of_the_fingers_come_from_the_model(tmp_path, side, sign, anchor):
    (tmp_path / "hand.xml").write_text(hand_mjcf(sign, anchor))
    anatomy = read_hand(tmp_path / "hand.xml", "right").anatomy
    assert anatomy.side == side
    assert [finger.link for finger in anatomy.fingers] == [f"right_{name}_tip" for name in ("thumb", "a", "b", "c")]
    for finger in anatomy.fingers:
        assert finger.tip == pytest.approx((0.048, 0, 0), abs=0.003)
        assert finger.normal == pytest.approx((0, 1, 0), abs=0.05)


def test_inferred_fingertips_are_those_that_the_built_in_hand_states():
    hand = hand_of(load_robot("g1", "dex3"), "right")
    for finger, (link, tip) in zip(hand.anatomy.fingers, hand.tips.values(), strict=True):
        assert finger.link == link and finger.tip == pytest.approx(tip, abs=0.004)


@pytest.mark.parametrize(("robot", "travel"), [("ur5e", 0.8), ("xarm7", 0.85), ("so101", 1.9)])
def test_a_gripper_with_a_linkage_or_a_fixed_jaw_has_two_fingers_and_its_whole_travel(menagerie, robot, travel):
    tree = hand_tree(load_robot(robot), "right")
    assert len(tree.hand.anatomy.fingers) == 2 and len(tree.leaders) == 1
    assert np.subtract(tree.tree.upper, tree.tree.lower)[-1] == pytest.approx(travel, abs=0.06)


@pytest.mark.parametrize("name", ["ur5e", "panda", "g1"])
def test_a_hand_keeps_its_own_joints_and_shapes_in_the_saved_scene_of_any_arm(menagerie, name):
    robot = load_robot(name, "dex3")
    own, saved = robot.model, build_scene(robot, SceneConfig()).physics_model()
    for joint in robot.by_side["right"].joint_names:
        for key in ("axis", "damping", "frictionloss", "armature"):
            assert getattr(saved.joint(joint), key) == pytest.approx(getattr(own.joint(joint), key)), (joint, key)
    assert saved.geom_friction == pytest.approx(own.geom_friction)


def test_a_gripper_from_the_menagerie_serves_as_a_hand(menagerie):
    assert len(hand_tree(load_robot("panda", "robotiq_2f85"), "right").leaders) == 1
