"""A model's limits as ROS reads them, and the keys of a robot's file that match nothing."""

import mujoco
import numpy as np
import pytest
import yaml

import reenact
from reenact.errors import InputError
from reenact.robots import load_robot
from support.arms import SHAPES, saved
from support.commands import report_of

SOFT = '<safety_controller soft_lower_limit="{}" soft_upper_limit="{}" k_velocity="0"/>'
TIME = np.arange(101) / 50


def one_joint(folder, kind, limit, more=""):
    joint = f"""<joint name="turn" type="{kind}"><parent link="base"/><child link="arm"/><origin xyz="0 0 .3"/>
        <axis xyz="0 0 1"/><limit effort="50" {limit}/>{more}</joint>"""
    links = f'<link name="base">{SHAPES}</link><link name="arm">{SHAPES}</link>'
    return saved(folder / "arm.urdf", f'<robot name="arm">{links}{joint}</robot>')


def turned(robot, out, joint="turn", angle=1.8, **settings):
    """Out and back, at up to pi / 2 times the angle in a second."""
    motion = reenact.Episode(time=TIME, joint_names=(joint,), joint_pos=np.c_[angle * np.sin(np.pi * TIME / 2) ** 2])
    return report_of(reenact.replay(motion, robot=robot, out=out, **{"controller": "pd"} | settings)[0])


@pytest.mark.parametrize(
    ("kind", "limit", "more", "expected"),
    [
        ("revolute", 'lower="-2" upper="2" velocity="9"', "", {}),
        ("revolute", 'lower="-2" upper="2" velocity="0.5"', SOFT.format(-1, 1), {"limits": 0.8, "speed": 0.9 * np.pi}),
        ("revolute", 'lower="-2" upper="2" velocity="0"', SOFT.format(0, 0), {}),
        ("revolute", 'lower="-1.5" upper="1.5" velocity="9"', SOFT.format(-3, 3), {"limits": 0.3}),
        ("continuous", 'lower="-1" upper="1" velocity="9"', SOFT.format(-1, 1), {}),
        ("continuous", 'lower="0" upper="0" velocity="0"', "", {}),
        ("revolute", 'lower="0" upper="0" velocity="9"', "", {"limits": 1.8}),
        ("revolute", 'velocity="9"', "", {"limits": 1.8}),
        ("revolute", 'upper="2" velocity="9"', "", {}),
    ],
)
def test_a_urdfs_limits_are_those_that_ros_reads(tmp_path, kind, limit, more, expected):
    report = turned(one_joint(tmp_path, kind, limit, more), tmp_path / "run")
    of_reference = {each["kind"]: each["value"] for each in report["findings"] if each["where"] == "reference"}
    assert of_reference == pytest.approx(expected, abs=0.01)
    assert (report["verdict"] == "faithful") == (not expected)


def test_a_missing_lower_limit_is_zero_and_reversed_limits_are_refused(tmp_path):
    assert reenact.load_robot(one_joint(tmp_path, "revolute", 'upper="2"')).limits.tolist() == [[0, 2]]
    with pytest.raises(InputError, match="turn has the lower limit 1 and the upper limit -1"):
        _ = reenact.load_robot(one_joint(tmp_path, "revolute", 'lower="1" upper="-1"')).limits


def test_copies_keep_the_soft_limits_unless_the_robots_file_gives_others(tmp_path):
    one_joint(tmp_path, "revolute", 'lower="-2" upper="2" velocity="0.5"', SOFT.format(-1, 1))
    config = {"model": "arm.urdf", "copies": {"left": {"position": [0, 1, 0]}, "right": {"position": [0, -1, 0]}}}
    pair = reenact.load_robot(saved(tmp_path / "pair.yaml", yaml.safe_dump(config)))
    assert (pair.limits.tolist(), pair.speed_limits.tolist()) == ([[-1, 1]] * 2, [0.5] * 2)
    config |= {"limits": {"turn": [-3, 3]}, "max_speed": 4}
    wider = reenact.load_robot(saved(tmp_path / "wider.yaml", yaml.safe_dump(config)))
    assert (wider.limits.tolist(), wider.speed_limits.tolist()) == ([[-3, 3]] * 2, [4] * 2)


def test_a_first_link_that_overlaps_its_fixed_mount_still_turns(tmp_path):
    model = """<mujoco><worldbody><body name="mount" pos="0 0 0.2"><geom type="box" size="0.1 0.1 0.05"/>
        <body name="turret" pos="0 0 0.088"><joint name="turn"/><geom type="box" size="0.09 0.09 0.05"/></body>
        </body></worldbody><actuator><position joint="turn" kp="200" kv="10" forcerange="-9 9"/></actuator></mujoco>"""
    report = turned(saved(tmp_path / "turret.xml", model), tmp_path / "run", angle=0.4)
    assert report["verdict"] == "faithful" and report["tracking"]["joint_error_worst_frame_rad"] < 0.01


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"gains": {"trun": [9, 1]}}, "in gains: unknown joint 'trun'. Did you mean 'turn'"),
        ({"groups": {"arms": ["elbow*"]}}, "in groups.arms: unknown joint 'elbow"),
        ({"policies": {"traker": "a.onnx"}}, "traker"),
        ({"controller_tcp": {"pcio": "a.yaml"}}, "pcio"),
    ],
)
def test_a_key_that_matches_nothing_is_refused_under_any_controller(tmp_path, keys, message):
    one_joint(tmp_path, "continuous", "")
    robot = saved(tmp_path / "mine.yaml", yaml.safe_dump({"model": "arm.urdf"} | keys))
    with pytest.raises(InputError, match=message):
        turned(robot, tmp_path / "run", controller="kinematic")


@pytest.mark.parametrize("controller", ["auto", "pd", "kinematic"])
def test_a_policy_that_the_controller_would_ignore_is_refused(tmp_path, controller):
    policy = saved(tmp_path / "act/config.json", '{"type": "act"}').parent
    with pytest.raises(InputError, match="would not be used"):
        turned(one_joint(tmp_path, "continuous", ""), tmp_path / "run", controller=controller, policy=policy)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(("of_joint", "of_actuator"), [(20, 8), (8, 20)])
def test_the_effort_limit_is_what_mujoco_lets_through(tmp_path, of_joint, of_actuator):
    mjcf = f"""<mujoco><worldbody><body pos="0 0 1"><joint name="turn" actuatorfrcrange="-{of_joint} {of_joint}"/>
        <geom size=".1"/></body></worldbody>
        <actuator><position joint="turn" kp="900" forcerange="-{of_actuator} {of_actuator}"/></actuator></mujoco>"""
    (tmp_path / "arm.xml").write_text(mjcf)
    data = mujoco.MjData(model := mujoco.MjModel.from_xml_string(mjcf))
    data.ctrl = 1
    mujoco.mj_forward(model, data)
    assert load_robot(tmp_path / "arm.xml").effort_limit("turn") == data.qfrc_actuator[0]
