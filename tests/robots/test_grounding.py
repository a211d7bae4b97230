"""What a URDF's root link leaves under the floor."""

import numpy as np
import pytest

import reenact
from support.arms import SHAPES, arm_urdf, joint, saved, swings, write_dataset
from support.commands import report_of

BALL = '<collision><geometry><sphere radius=".1"/></geometry></collision>'
WHEEL = '<collision><origin rpy="1.5707963 0 0"/><geometry><cylinder radius=".1" length=".03"/></geometry></collision>'


def cart(folder):
    wheels = (joint(side, "base", side, "continuous", xyz=f"0 {y} .02") for side, y in (("a", 0.2), ("b", -0.2)))
    return saved(folder / "cart.urdf", arm_urdf(*wheels, a=WHEEL, b=WHEEL))


def turned(robot, name, **settings):
    motion = reenact.Episode(time=np.arange(20) / 50, joint_names=(name,), joint_pos=np.arange(20)[:, None] / 100)
    return report_of(reenact.replay(motion, robot=robot, out=robot.parent / "run", **settings)[0])


def test_a_wheeled_robot_stands_on_its_wheels(tmp_path):
    assert turned(robot := cart(tmp_path), "a")["verdict"] == "faithful"
    assert reenact.load_robot(robot).model.body("base").pos[2] == pytest.approx(0.1 - 0.02, abs=0.002)
    assert reenact.Trace(tmp_path / "run/episode_0").header.scene.look is None  # It needs no bench.


def test_poses_in_a_wheeled_robots_own_frame_rise_with_it(tmp_path):
    robot = saved(tmp_path / "cart.yaml", f"model: {cart(tmp_path).name}\narms: {{arm: {{tool: lower}}}}")
    angle = swings(columns=1)
    poses = np.hstack([0.15 * np.sin(angle), 0 * angle, 0.15 + 0.15 * np.cos(angle), 0 * angle, angle, 0 * angle])
    columns = saved(tmp_path / "map.yaml", "tools: {arm: {position: 'state[0:3]', rotvec: 'state[3:6]'}}")
    [episode] = reenact.open_dataset(write_dataset(tmp_path / "data", {"state": poses}), columns=columns)
    reference = reenact.retarget_episode(episode, reenact.load_robot(robot))
    assert reference.ik.position_error_m.max() < 0.005


@pytest.mark.parametrize(("axis", "verdict"), [("0 0 1", "faithful"), ("0 1 0", "review")])
def test_a_shape_in_the_floor_is_no_collision_if_its_link_only_turns_about_the_vertical(tmp_path, axis, verdict):
    joints = joint("pan", "base", "turret", xyz="0 0 .05", axis=axis) + joint("lift", "turret", "arm", xyz="0 0 .3")
    links = f'<link name="base"/><link name="turret">{BALL}</link><link name="arm">{SHAPES}</link>'
    robot = saved(tmp_path / "arm.urdf", f'<robot name="arm">{links}{joints}</robot>')
    assert turned(robot, "pan", controller="pd")["verdict"] == verdict


def test_masses_that_are_made_up_are_named(tmp_path):
    inertial = '<inertial><mass value="1"/><inertia ixx=".1" iyy=".1" izz=".1" ixy="0" ixz="0" iyz="0"/></inertial>'
    [note] = reenact.load_robot(saved(tmp_path / "arm.urdf", arm_urdf(upper=SHAPES + inertial))).notes
    assert note.startswith("The URDF gives no mass for lower.")
