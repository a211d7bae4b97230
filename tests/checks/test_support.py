from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reenact
from reenact.kinematics.forward import Kinematics
from reenact.robots import load_robot
from support.commands import report_of
from support.models import resting, run
from support.person import walking, write_bvh

TIME = np.arange(150) / 50
RAMP = np.clip(TIME - 0.5, 0, 2) / 2
KINDS = {"foot_slide", "below_floor", "airborne", "terrain", "unsupported"}


def findings_of(motion, out, **settings):
    [folder] = reenact.replay(motion, controller="kinematic", out=out, **settings)
    assert set(report_of(folder)["checks"]) >= KINDS
    return report_of(folder)["findings"]


def standing(g1, x=0.0, z=0.0):
    root = np.tile([0, 0, 0.76, 1, 0, 0, 0.0], (len(TIME), 1))
    root[:, 0], root[:, 2] = x, 0.76 + z
    joints = np.tile(g1.home, (len(TIME), 1))
    joints[:, g1.joint_names.index("left_elbow_joint")] += 0.1 * np.sin(TIME)
    return reenact.Episode(time=TIME, joint_names=g1.joint_names, joint_pos=joints, root_pose=root)


@pytest.mark.parametrize(
    ("shift", "kind", "value"),
    [
        ({"x": 4 * RAMP}, "foot_slide", 2.0),
        ({"x": 0.4 * RAMP}, "foot_slide", 0.2),
        ({"z": RAMP}, "airborne", 2.28),
        ({"z": np.minimum(0.3, 3 * RAMP)}, "airborne", 2.4),
        ({"z": -0.09 * RAMP}, "below_floor", 0.09),
    ],
)
def test_gliding_hovering_and_sinking_are_found_and_measured(g1, tmp_path, shift, kind, value):
    findings = findings_of(standing(g1, **shift), tmp_path)
    assert {each["kind"] for each in findings} == {kind}
    assert findings[0]["value"] == pytest.approx(value, rel=0.02)


@pytest.mark.parametrize("apex_time", [1.5, 0.0])
def test_a_jump_forwards_and_a_start_in_the_air_are_no_findings(g1, tmp_path, apex_time):
    height = np.maximum(0, 0.8 - 9.81 / 2 * (TIME - apex_time) ** 2)
    assert findings_of(standing(g1, np.cumsum(height > 0) / 25, height), tmp_path) == []


def test_low_quick_hops_whose_landings_slip_a_little_are_no_slide(g1, tmp_path):
    height = 0.07 * np.maximum(0, np.sin(TIME / 0.36 * 2 * np.pi) + 0.4)
    assert findings_of(standing(g1, np.cumsum(np.where(height > 0, 5, 0.3)) / 50, height), tmp_path) == []


def test_a_robot_may_stand_on_the_scenes_platform(g1, tmp_path):
    jump = np.maximum(0.3 * (TIME > 1), 0.5 - 9.81 / 2 * (TIME - 1) ** 2).clip(0)
    motion = standing(g1, np.clip(TIME - 0.7, 0, 0.5) * 2, jump)
    (scene := tmp_path / "step.yaml").write_text(
        "objects: {step: {shape: box, size: [0.4, 0.8, 0.3], position: [1, 0, 0.15]}}"
    )
    assert "airborne" in {each["kind"] for each in findings_of(motion, tmp_path / "bare")}
    assert not KINDS & {each["kind"] for each in findings_of(motion, tmp_path / "step", scene=scene)}


def test_a_crawl_up_a_slope_lacks_its_terrain_and_is_otherwise_a_crawl(tmp_path):
    findings = findings_of("sample:crawl", tmp_path)
    assert KINDS & {each["kind"] for each in findings} == {"terrain"}
    assert not any("floor" in each["subject"] for each in findings)


@pytest.mark.parametrize("name", ["kimodo_wave.csv", "kimodo_jumpjack.csv", "kimodo_walk.csv", "gmt_squat.pkl"])
def test_public_motions_are_carried_by_the_floor(samples, tmp_path, name):
    assert not KINDS & {each["kind"] for each in findings_of(samples / "g1_motions" / name, tmp_path)}


def test_links_without_names_are_checked_and_only_the_lowest_is_a_foot(tmp_path):
    (tmp_path / "hopper.xml").write_text(
        """<mujoco><worldbody><body name="trunk"><freejoint/><geom size="0.1"/>
          <body><joint name="hip" axis="0 1 0"/><geom size="0.03" pos="0 0 -0.3"/></body>
          <body><joint name="neck" axis="0 1 0"/><geom size="0.03" pos="0 0 -0.27"/></body>
        </body></worldbody></mujoco>"""
    )
    robot = load_robot(str(tmp_path / "hopper.xml"))
    # The foot is 9.5 cm deep, and the other link 6.5 cm, which is past a foot's limit but within its own.
    sunk = resting(robot, 0.2, root_pose=np.tile([0, 0, 0.235, 1, 0, 0, 0], (10, 1)), whole_body=True)
    findings = run(robot, sunk, controller="kinematic")[1].findings
    assert {each.subject: each.value for each in findings if each.kind == "below_floor"} == {
        "hip_link": pytest.approx(0.095)
    }


def test_a_hover_is_given_its_highest_moment(g1, tmp_path):
    [finding] = findings_of(standing(g1, z=0.6 * np.sin(np.pi * TIME / 3) ** 2), tmp_path)
    assert (finding["kind"], finding["where"], finding["worst_time"]) == ("airborne", "reference", 1.5)
    assert "60.0 cm high" in finding["text"]


def sitting(g1):
    motion, legs = standing(g1), {"hip_pitch": -1.57, "knee": 1.57, "ankle_pitch": 0}
    for joint, angle in legs.items():
        motion.joint_pos[:, g1.index(f"{side}_{joint}_joint" for side in ("left", "right"))] = angle
    motion.root_pose[:, 2] -= Kinematics(g1).lowest_point(motion.joint_pos[0], motion.root_pose[0])
    return motion


def unsupported(findings):
    return [span for each in findings if each["kind"] == "unsupported" for span in each["ranges"]]


def test_an_object_on_the_floor_beside_a_foot_is_no_seat(g1, tmp_path):
    (motion := sitting(g1)).joint_pos[:, g1.index(["left_knee_joint"])] = 0
    (scene := tmp_path / "cube.yaml").write_text(
        "objects: {cube: {size: [0.02, 0.02, 0.02], position: [0.53, -0.12, 0.02]}}"
    )
    assert unsupported(findings_of(motion, tmp_path / "run", scene=scene)) == [[0, 2.9]]


@pytest.mark.parametrize(
    ("spans", "ranges"), [([(50, 85)], []), ([(50, 100)], [[1, 1.9]]), ([(50, 75), (90, 115)], [[1, 2.2]])]
)
def test_only_a_lasting_overhang_counts(g1, tmp_path, spans, ranges):
    motion, sat = standing(g1), sitting(g1)
    for span in spans:
        motion.joint_pos[slice(*span)], motion.root_pose[slice(*span)] = sat.joint_pos[0], sat.root_pose[0]
    assert unsupported(findings_of(motion, tmp_path)) == ranges


def test_a_body_in_the_air_is_not_out_of_balance(g1, tmp_path):
    (motion := sitting(g1)).root_pose[:, 2] += np.minimum(0.3, TIME)
    assert KINDS & {each["kind"] for each in findings_of(motion, tmp_path)} == {"airborne"}


def test_a_sit_on_air_is_reported_even_if_it_follows_missing_terrain(g1, tmp_path):
    crawl, sat = reenact.retarget_episode(reenact.open_dataset("sample:crawl")[0], g1), sitting(g1)
    joints, root = (np.vstack([getattr(each, name) for each in (crawl, sat)]) for name in ("joint_pos", "root_pose"))
    root[crawl.frames :, :2] = crawl.root_pose[-1, :2]
    time = np.arange(len(root)) / 50
    motion = reenact.Episode(time=time, joint_names=g1.joint_names, joint_pos=joints, root_pose=root)
    [(start, end)] = unsupported(findings := findings_of(motion, tmp_path))
    assert "terrain" in {each["kind"] for each in findings} and time[-1] - 3 < start < end - 1


def test_sitting_needs_a_seat(g1, tmp_path):
    [finding] = findings_of(motion := sitting(g1), tmp_path / "air")
    # The thighs are level and 0.3 m long, so the trunk's weight is well behind the heels.
    assert finding["kind"] == "unsupported" and 0.1 < finding["value"] < 0.3
    half = (motion.root_pose[0, 2] - 0.19) / 2
    (scene := tmp_path / "seat.yaml").write_text(
        f"objects: {{seat: {{size: [0.15, 0.3, {half}], position: [0, 0, {half}]}}}}"
    )
    assert not KINDS & {each["kind"] for each in findings_of(motion, tmp_path / "seat", scene=scene)}


def leaning(g1, radians, x):
    """Pitched forward about the ankles, with the soles level."""
    motion = standing(g1, x=x)
    motion.joint_pos[:, g1.index(f"{side}_ankle_pitch_joint" for side in ("left", "right"))] -= radians
    motion.root_pose[:, 3:] = np.cos(radians / 2), 0, np.sin(radians / 2), 0
    motion.root_pose[:, 2] -= Kinematics(g1).lowest_point(motion.joint_pos[0], motion.root_pose[0])
    return motion


@pytest.mark.parametrize(("acceleration", "is_unsupported"), [(0, True), (-4, True), (4, False)])
def test_a_moving_body_may_lean_only_into_its_acceleration(g1, tmp_path, acceleration, is_unsupported):
    motion = leaning(g1, 0.4, x=0.5 * TIME + acceleration * TIME**2 / 2)  # 9.81 tan(0.4) is 4.1.
    assert any(each["kind"] == "unsupported" for each in findings_of(motion, tmp_path)) == is_unsupported


def test_a_foot_on_a_step_bears_weight(g1, tmp_path):
    motion = leaning(g1, 0.4, x=0)
    motion.joint_pos[:, g1.index(["left_hip_pitch_joint", "left_knee_joint", "left_ankle_pitch_joint"])] = -1.9, 1.5, 0
    assert KINDS & {each["kind"] for each in findings_of(motion, tmp_path / "air")} == {"unsupported"}
    ankle = g1.model.body("left_ankle_roll_link").id
    x, y, z = Kinematics(g1).poses([ankle], motion.joint_pos[:1], motion.root_pose[:1])[0, 0, :3]
    half = (z - 0.04) / 2
    (scene := tmp_path / "step.yaml").write_text(
        f"objects: {{step: {{size: [0.02, 0.02, {half}], position: [{x + 0.1}, {y}, {half}]}}}}"
    )
    assert not KINDS & {each["kind"] for each in findings_of(motion, tmp_path / "step", scene=scene)}


@given(st.integers(5, 94), st.floats(0.2, 5), st.floats(0, 2 * np.pi), st.floats(0, 6))
def test_a_cut_between_two_clips_is_a_teleport_at_any_speed(g1, frame, jump, direction, speed):
    def teleports(distance):
        reference = resting(g1, 2, whole_body=True)
        reference.root_pose[:, 0] += speed * np.arange(100) / 50
        reference.root_pose[frame:, :2] += distance * np.array([np.cos(direction), np.sin(direction)])
        return [each for each in run(g1, reference, controller="kinematic")[1].findings if each.kind == "teleport"]

    [finding] = teleports(jump + speed / 25)
    assert (finding.value, finding.ranges) == (pytest.approx(jump + speed / 25), (((frame - 1) / 50, frame / 50),))
    assert not teleports(0)


def test_a_sudden_turn_is_a_teleport(g1, tmp_path):
    motion = standing(g1)
    motion.root_pose[70:, 3:] = np.sqrt(0.5), 0, 0, np.sqrt(0.5)
    [finding] = findings_of(motion, tmp_path)
    assert (finding["kind"], finding["unit"], finding["value"]) == ("teleport", "deg", pytest.approx(90))


def test_a_fall_that_ends_in_a_hard_landing_is_no_teleport(g1, tmp_path):
    height = np.maximum(0, 1.2 - 9.81 / 2 * (TIME - 1) ** 2)
    assert "teleport" not in {each["kind"] for each in findings_of(standing(g1, z=height), tmp_path)}


def test_a_cut_in_a_persons_motion_is_found_although_retargeting_smooths_it(tmp_path):
    write_bvh(tmp_path / "walk.bvh", walking(2.0))
    walk = reenact.open_dataset(tmp_path / "walk.bvh")[0]
    points = {name: path + np.outer(walk.time > 1, (0, 1, 0)) for name, path in walk.skeleton.points.items()}
    finding, *_ = findings_of(replace(walk, skeleton=replace(walk.skeleton, points=points)), tmp_path / "run")
    assert (finding["kind"], finding["worst_time"]) == ("teleport", pytest.approx(1, abs=0.05))
