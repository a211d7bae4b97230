"""A model's own text: what ROS accepts, the limits, and damage."""

import mujoco
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from reenact import InputError, load_robot
from support.arms import SHAPES, arm_urdf, joint, saved
from support.damage import ROBOTS, ROUNDS, check_damaged


@settings(max_examples=10)
@given(st.integers(0, 1 << 16), st.integers(1, 4))
def test_any_chain_puts_its_last_link_where_the_product_of_its_joints_does(tmp_path, seed, count):
    rng, joints, place, turn = np.random.default_rng(seed), [], np.zeros(3), Rotation.identity()
    angles = rng.uniform(-2, 2, count)
    for n, (xyz, rpy, axis) in enumerate(rng.uniform(-1, 1, (count, 3, 3))):
        xyz_text, rpy_text, axis_text = (" ".join(map(str, each)) for each in (xyz, rpy, axis))
        joints.append(joint(f"j{n}", f"l{n}", f"l{n + 1}", xyz=f'{xyz_text}" rpy="{rpy_text}', axis=axis_text))
        place += turn.apply(xyz)
        turn *= Rotation.from_euler("xyz", rpy) * Rotation.from_rotvec(angles[n] * axis / np.linalg.norm(axis))
    parts = rng.permutation([*joints, *(f'<link name="l{n}">{SHAPES}</link>' for n in range(count + 1))])
    model = load_robot(saved(tmp_path / "a.urdf", f'<robot name="a">{"".join(parts)}</robot>')).model
    (data := mujoco.MjData(model)).qpos = angles
    mujoco.mj_kinematics(model, data)
    assert data.body(f"l{count}").xpos == pytest.approx(place)


@pytest.mark.parametrize(
    "text",
    [
        '\n  <?xml version="1.0"?>' + arm_urdf(),
        '<!-- A licence. -->\n<?xml version="1.0"?>' + arm_urdf(),
        arm_urdf('<gazebo><sensor:camera name="eye"/></gazebo>'),
        arm_urdf().replace("<robot", '<robot xmlns="http://www.ros.org"'),
    ],
    ids=["blank line", "comment", "undeclared prefix", "namespace"],
)
def test_xml_that_ros_tolerates_is_read(tmp_path, text):
    assert load_robot(saved(tmp_path / "a.urdf", text)).joint_names == ("shoulder", "elbow")


@pytest.mark.parametrize(
    ("more", "words"),
    [
        ('<link name="a"/>' * 2000, "more than 2,000 links"),
        ("".join(joint(f"j{n}", n, n + 1) for n in range(201)), "chain of more than 200"),
        (joint("back", "lower", "base"), "form a loop"),
        ("<a>" * 3000 + "</a>" * 3000, "nested more than 100"),
    ],
    ids=["links", "chain", "loop", "nesting"],
)
def test_a_urdf_past_a_limit_is_refused(tmp_path, more, words):
    with pytest.raises(InputError, match=words):
        load_robot(saved(tmp_path / "a.urdf", arm_urdf(more))).spec()


@pytest.mark.parametrize("seeds", ROUNDS)
@pytest.mark.parametrize("kind", ROBOTS)
def test_a_damaged_model_plays_or_gives_an_input_error(tmp_path, monkeypatch, kind, seeds):
    monkeypatch.chdir(tmp_path)  # MuJoCo logs its warnings there.
    check_damaged(*ROBOTS[kind](tmp_path), seeds)


def test_an_mjcf_arm_need_not_name_its_bodies(tmp_path):
    link = '<body pos="0 0 1"><joint name="{}"/><geom size="0.1"/>'
    text = f"<mujoco><worldbody>{link.format('shoulder')}{link.format('elbow')}</body></body></worldbody></mujoco>"
    assert load_robot(saved(tmp_path / "a.xml", text)).arms["arm"].link == "elbow_link"
