"""Rehearsals that would damage a real arm."""

import numpy as np
import pytest
import yaml

import reenact
from reenact.errors import InputError
from reenact.hardware.checks import Rehearsal
from reenact.settings import HardwareSettings
from support.arms import arm_urdf, arm_xacro, saved, write_dataset
from support.commands import report_of

# A level arm, 10 cm above the floor. Its hand is a ball of 2 cm, 0.4 m from the shoulder.
ARM = """<mujoco><compiler angle="radian"/><worldbody><body name="base" pos="0 0 0.1">
<body name="upper"><joint name="shoulder" axis="0 1 0" range="-2 2"/><geom size="0.01" mass="0.1"/>
<include file="hand.xml"/></body></body></worldbody><include file="motors.xml"/></mujoco>"""
HAND = """<mujoco><body name="hand" pos="0.4 0 0"><joint name="elbow" axis="1 0 0"/>
<geom size="0.02" mass="0.1"/></body></mujoco>"""
MOTORS = """<mujoco><actuator><position joint="shoulder" kp="200" kv="4" forcerange="-3 3" ctrlrange="-1 1"/>
<position joint="elbow" kp="20" kv="1"/></actuator></mujoco>"""
TIME = np.arange(101) / 50
PRESS = np.arcsin(0.11 / 0.4)
"""The shoulder's angle at which the hand is 3 cm under the floor."""


@pytest.fixture
def arm(tmp_path):
    for name, text in {"arm.xml": ARM, "hand.xml": HAND, "motors.xml": MOTORS}.items():
        saved(tmp_path / name, text)
    return saved(tmp_path / "arm.yaml", "model: arm.xml\nfloor_tolerance_m: 0.05\n")


def ramp(angle):
    return np.c_[angle * np.sin(np.pi * np.minimum(TIME, 1) / 2) ** 2, 0 * TIME]


def rehearse(robot, angle, **settings):
    motion = reenact.Episode(time=TIME, joint_names=("shoulder", "elbow"), joint_pos=ramp(angle))
    return reenact.replay(motion, robot=robot, controller="pd", out=robot.parent / "run", **settings)[0]


def gate(folder, accept=None, robot=None):
    wiring = {"limits": {"velocity": 3, "acceleration": 200}, "arms": {"arm": {"action": "/arm"}}}
    rig = saved(folder.parents[1] / "rig.yaml", yaml.safe_dump({"hardware": {"arm": wiring}}))
    return Rehearsal(HardwareSettings(trace=str(folder), rig=str(rig), accept=accept, robot=robot))


def refused(folder, accept=None):
    return {check.name: check.text for check in gate(folder, accept).checks() if not check.passed}


def test_a_command_under_the_surface_is_refused_and_its_stall_cannot_be_accepted(arm):
    folder = rehearse(arm, PRESS)
    assert list(refused(folder)) == ["collision", "stall"]
    assert "3.0 cm inside floor in the reference" in refused(folder)["collision"]
    assert "shoulder stalls at 3 N m" in refused(folder, "collision")["stall"]
    with pytest.raises(InputError, match="Unknown kind of finding to accept 'stall'"):
        gate(folder, "collision,stall")


def test_a_motor_at_its_limit_with_nothing_in_its_way_is_no_stall(arm):
    saved(arm.parent / "motors.xml", MOTORS.replace("-3 3", "-0.4 0.4"))
    assert "stall" not in [each["kind"] for each in report_of(rehearse(arm, -0.5))["findings"]]


@pytest.mark.parametrize(("source", "minor"), [("state", []), ("action", [True])])
def test_the_tolerance_excuses_only_a_pose_in_which_the_arm_was_measured(arm, source, minor):
    columns = {"observation.state": ramp(PRESS), "action": ramp(PRESS)}
    dataset = write_dataset(arm.parent / "dataset", columns, names=["shoulder", "elbow"])
    [folder] = reenact.replay(dataset, robot=arm, source=source, out=arm.parent / "run")
    assert [each["minor"] for each in report_of(folder)["findings"]] == minor


@pytest.mark.parametrize(
    ("file", "old", "new", "part"),
    [
        ("hand.xml", "0.4 0 0", "0.45 0 0", "the link hand"),
        ("hand.xml", 'size="0.02"', 'size="0.03"', "the link hand"),
        ("hand.xml", "1 0 0", "0 1 0", "the joint elbow"),
        ("motors.xml", "-3 3", "-5 5", "the effort limit of shoulder"),
        ("motors.xml", 'kp="200"', 'kp="90"', "the gains of shoulder"),
    ],
)
def test_a_change_in_any_file_of_the_model_is_refused(arm, file, old, new, part):
    folder = rehearse(arm, -0.5)
    assert refused(folder) == {}
    saved(path := arm.parent / file, path.read_text().replace(old, new))
    assert list(refused(folder)) == ["robot"] and part in refused(folder)["robot"]


def test_a_robot_that_was_moved_onto_an_obstacle_named_table_is_refused(arm):
    table = {"objects": {"table": {"size": [0.2, 0.3, 0.3], "position": [0.5, 0, 0.3]}}}
    folder = rehearse(arm, -0.5, scene=saved(arm.parent / "scene.yaml", yaml.safe_dump(table)))
    assert report_of(folder)["verdict"] == "faithful" and list(refused(folder)) == ["scene"]


def test_a_robot_that_the_scene_puts_on_its_table_passes_until_the_scene_changes(arm):
    table = {"objects": {"table": {"size": [0.2, 0.3, 0.3], "position": [0.5, 0, 0.3]}}}
    scene = saved(arm.parent / "scene.yaml", yaml.safe_dump(table | {"robot": {"position": [0.5, 0, 0.6]}}))
    assert refused(folder := rehearse(arm, -0.5, scene=scene)) == {}
    saved(scene, scene.read_text().replace("objects:", "objects:\n  lamp: {size: [0.1, 0.1, 1], position: [1, 0, 1]}"))
    assert list(refused(folder)) == ["scene"]


def test_a_servos_control_range_limits_the_motion(arm):
    assert refused(rehearse(arm, -1.2)) == {"position limits": "shoulder goes 0.200 rad past its limit"}


def test_the_urdfs_soft_limits_and_velocity_hold_where_they_are_narrower_than_the_rigs(tmp_path):
    soft = '<safety_controller soft_lower_limit="-0.3" soft_upper_limit="0.3"/></joint>'
    urdf = saved(tmp_path / "arm.urdf", arm_urdf().replace('velocity="5"', 'velocity="0.25"').replace("</joint>", soft))
    folder = rehearse(urdf, 0.5)
    assert refused(folder, "limits,speed") == {"position limits": "shoulder goes 0.200 rad past its limit"}
    # The ramp peaks at pi / 4 rad/s.
    assert f"runs {np.pi:.2f} times slower" in list(gate(folder).checks())[-1].text


def test_a_joint_that_the_scene_holds_back_stalls_even_far_below_its_effort_limit(arm):
    saved(arm.parent / "motors.xml", MOTORS.replace("-3 3", "-100 100"))
    # The servo's 200 N m/rad times the 0.07 rad by which the floor holds it back.
    [stall] = (each for each in report_of(rehearse(arm, PRESS))["findings"] if each["kind"] == "stall")
    assert float(stall["text"].split()[3]) == pytest.approx(200 * (PRESS - np.arcsin(0.2)), rel=0.25)


def test_a_changed_speed_limit_in_the_urdf_behind_a_robots_file_is_refused(tmp_path):
    urdf = saved(tmp_path / "model.urdf", arm_urdf().replace('velocity="5"', 'velocity="0.25"'))
    folder = rehearse(saved(tmp_path / "arm.yaml", "model: model.urdf"), 0.5)
    saved(urdf, arm_urdf())
    assert list(refused(folder)) == ["robot"] and "limits of position or speed" in refused(folder)["robot"]


@pytest.mark.parametrize("name", ["arm.xacro", "arm.yaml"])
def test_a_trace_does_not_choose_a_robot_that_is_a_program(tmp_path, monkeypatch, name):
    model = saved(tmp_path / "arm.xacro", arm_xacro())
    saved(tmp_path / "arm.yaml", "model: arm.xacro")
    folder = rehearse(tmp_path / name, 0.5)
    monkeypatch.chdir(tmp_path)
    assert all(check.passed for check in gate(folder, robot=name).checks())
    saved(model, arm_xacro("1 / 0"))  # Expanding this would give another message.
    with pytest.raises(InputError, match="xacro file, which is a program.*--robot"):
        gate(folder)
    with pytest.raises(InputError, match=f"rehearsed on .*{name}, not g1"):
        gate(folder, robot="g1")
