"""Runs whose deviation is put in by hand, so that each finding's value is known."""

import mujoco
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from reenact.checks import Run, check_run
from reenact.data import ControllerInfo, Outcome, Rates
from reenact.scenes import Scene
from reenact.settings.checks import CheckSettings
from reenact.wire.header import build_header
from support.models import pendulum, resting, run
from support.states import moving

LINKS = ("hip_roll", "knee", "ankle_roll", "shoulder_roll", "elbow", "wrist_yaw")
FOURTEEN = ["pelvis", "torso_link", *(f"{side}_{link}_link" for side in ("left", "right") for link in LINKS)]


def checked(robot, reference, qpos, tracked=None, controller="test", **settings):
    scene = Scene(mjcf="", base=robot.base)
    header = build_header(
        scene, robot.model, ControllerInfo(name=controller, tracked=tracked), episode=0, robot=robot.name, rates=Rates()
    )
    played = Run(robot, reference, header, qpos, effort=np.zeros((len(qpos), len(robot.home))), model=robot.model)
    return check_run(Outcome(episode=0, ticks=len(qpos)), played, CheckSettings(**settings))


def standing(g1):
    reference = resting(g1, 4, whole_body=True)
    return reference, np.c_[reference.root_pose, reference.joint_pos]


@given(st.integers(0, 1000))
def test_mpjpe_is_the_mean_distance_of_fourteen_links(g1, seed):
    reference, states = moving(g1, seed, 3)
    qpos, data = np.array([state.qpos for state in states]), mujoco.MjData(g1.model)

    def links(row):
        data.qpos = row
        mujoco.mj_kinematics(g1.model, data)
        return np.array([data.body(name).xpos for name in FOURTEEN])

    error = np.array([*map(links, qpos)]) - [*map(links, np.c_[reference.root_pose, reference.joint_pos])]
    tracking = checked(g1, reference, qpos).report["tracking"]
    assert tracking["mpjpe_global_mm"] == pytest.approx(1000 * np.linalg.norm(error, axis=2).mean())
    assert tracking["mpjpe_local_mm"] == pytest.approx(1000 * np.linalg.norm(error - error[:, :1], axis=2).mean())


def test_straying_and_turning_are_drift_and_no_fault_of_the_pose(g1):
    reference, qpos = standing(g1)
    assert checked(g1, reference, qpos).verdict == "faithful"
    qpos[:, 1] += np.arange(200) / 100
    qpos[100:150, 3:7] = Rotation.from_euler("z", -170, degrees=True).as_quat(scalar_first=True)
    outcome = checked(g1, reference, qpos)
    place, heading = outcome.findings
    assert (place.kind, place.subject, place.worst_time, place.ranges) == ("drift", "pelvis", 3.98, ((0.52, 3.98),))
    assert (heading.kind, heading.unit, heading.ranges) == ("drift", "deg", ((2.0, 2.98),))
    assert (place.value, heading.value) == pytest.approx((1.99, 170))
    assert outcome.headline == "review: drift, pelvis is 1.99 m from the reference's path at 3.98 s"
    assert [finding.unit for finding in checked(g1, reference, qpos, max_drift_m=2.0).findings] == ["deg"]


def test_a_robot_on_its_back_that_rocks_through_the_vertical_has_not_turned(g1):
    reference, qpos = standing(g1)
    reference.root_pose[:, 3:], qpos[:, 3:7] = Rotation.from_euler("y", [[-88], [-92]], degrees=True).as_quat(
        scalar_first=True
    )
    assert not {"drift", "pose"} & {finding.kind for finding in checked(g1, reference, qpos).findings}


def test_a_planned_motion_is_itself_held_to_the_joints_limits(g1):
    reference, qpos = standing(g1)
    [joint] = g1.index(["left_ankle_roll_joint"])
    qpos[50:60, 7 + joint] = g1.limits[joint, 1] + 0.2
    found = {each.kind: each for each in checked(g1, reference, qpos, controller="planner").findings}
    assert (found["limits"].value, found["limits"].where, found["limits"].minor) == (
        pytest.approx(0.2),
        "physics",
        False,
    )
    assert found["speed"].minor and found["speed"].value == pytest.approx(50 * (g1.limits[joint, 1] + 0.2))


def test_a_wrong_height_is_a_wrong_pose_once_it_lasts(g1):
    reference, qpos = standing(g1)
    qpos[20:25, 2] += 0.4
    assert not checked(g1, reference, qpos).findings
    qpos[100:150, 2] += 0.2
    [finding] = checked(g1, reference, qpos).findings
    assert sorted([finding.subject, *finding.related]) == sorted(FOURTEEN)
    assert (finding.kind, round(finding.value, 6), finding.ranges) == ("pose", 0.2, ((2.0, 2.98),))


def test_a_twisted_wrist_is_found_although_no_link_moves(g1):
    reference, qpos = standing(g1)
    qpos[50:, 7 + g1.index(["left_wrist_yaw_joint"])] = 1.2
    [finding] = checked(g1, reference, qpos).findings
    assert (finding.kind, finding.subject, finding.value, finding.unit) == ("pose", "left_wrist_yaw_joint", 1.2, "rad")


def test_what_the_motion_does_with_a_joint_that_the_controller_ignores_is_missed(g1):
    reference, qpos = standing(g1)
    qpos[:, 7 + g1.index(["left_ankle_pitch_joint"])] += 0.3
    reference.joint_pos[:, g1.index(["waist_yaw_joint"])[0]] = 0.45 * np.sin(np.arange(len(qpos)) / 20)
    assert not checked(g1, reference, qpos).findings
    [finding] = checked(g1, reference, qpos, tracked=g1.group("arms")).findings
    assert (finding.kind, finding.subject, finding.value) == ("pose", "waist_yaw_joint", pytest.approx(0.45, abs=1e-3))


def test_each_joint_has_its_own_peak_and_its_own_times(g1):
    reference, _ = standing(g1)
    left, right = g1.index(["left_elbow_joint", "right_elbow_joint"])
    reference.joint_pos[10:20, left], reference.joint_pos[100:120, right] = 2.0944 + 0.1, -1.0472 - 0.3
    reference.joint_vel[30, left], reference.joint_vel[150:152, right] = -40, (21, 25)
    findings = checked(g1, reference, np.c_[reference.root_pose, reference.joint_pos]).findings
    assert [(each.kind, each.subject, round(each.value, 3), each.worst_time, each.ranges) for each in findings] == [
        ("limits", "right_elbow_joint", 0.3, 2.0, ((2.0, 2.38),)),
        ("limits", "left_elbow_joint", 0.1, 0.2, ((0.2, 0.38),)),
        ("speed", "left_elbow_joint", 40, 0.6, ((0.6, 0.6),)),
        ("speed", "right_elbow_joint", 25, 3.02, ((3.0, 3.02),)),
    ]


def test_an_arm_that_something_holds_back_needs_review(tmp_path):
    (tmp_path / "shelf.yaml").write_text("objects: {shelf: {size: [0.2, 0.2, 0.02], position: [0.5, 0, 0.92]}}")
    robot = pendulum(tmp_path)
    reference = resting(robot, 2)
    reference.joint_pos[:, 0] = np.linspace(0, 0.5, 100)
    assert run(robot, reference, controller="pd")[1].verdict == "faithful"
    contact, *_, finding = run(robot, reference, controller="pd", scene=str(tmp_path / "shelf.yaml"))[1].findings
    assert contact.kind == "collision" and contact.subject.endswith("/ shelf")
    assert (finding.kind, finding.subject, finding.value) == ("pose", "swing", pytest.approx(0.47, abs=0.03))
