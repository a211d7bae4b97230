"""The SO arms' conventions. Values are made from ticks by the formulas of LeRobot's motors_bus.py."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reenact
from reenact import InputError, open_dataset
from reenact.datasets.lerobot.motors import servo_units
from reenact.datasets.lerobot.robot_types import robot_for
from reenact.settings import DatasetSettings
from support.arms import MOTORS, saved, write_dataset

NAMES = [f"{motor}.pos" for motor in MOTORS]
LOW, HIGH = np.array([800, 850, 860, 870, 0, 2000]), np.array([3360, 3183, 3065, 3157, 4095, 3400])
TICKS = np.rint((LOW + HIGH) / 2 + 0.35 * (HIGH - LOW) * np.sin(np.arange(400)[:, None] / 60 + np.arange(6)))
ANGLES = np.radians((TICKS - (LOW + HIGH) / 2) * 360 / 4095)[:, :5]
OPENING = (TICKS[:, 5:] - LOW[5]) / (HIGH - LOW)[5]


def with_gripper(joints):
    return np.hstack([joints[:, :5], 100 * OPENING])


NORMALISED, DEGREES = with_gripper((TICKS - LOW) / (HIGH - LOW) * 200 - 100), with_gripper(np.degrees(ANGLES))


def read(folder, state, names=NAMES, action=None, **settings):
    features = {"observation.state": state, "action": state if action is None else action}
    return open_dataset(write_dataset(folder / "data", features, names=names, robot_type="so101_follower"), **settings)[
        0
    ]


def calibration(folder, high=HIGH, name="follower.json"):
    motors = {m: {"id": 1, "range_min": int(a), "range_max": int(b)} for m, a, b in zip(MOTORS, LOW, high, strict=True)}
    return saved(folder / name, json.dumps(motors))


def assert_is_the_motion(episode, tolerance=1e-5):
    assert np.abs(episode.joint_pos - np.hstack([ANGLES, OPENING])).max() < tolerance


@pytest.mark.parametrize(("state", "words"), [(NORMALISED, "2560, 2333, 2205, 2287, 4095"), (DEGREES, "degrees about")])
@pytest.mark.parametrize("flag", [None, "deg", "rad"])
def test_the_steps_tell_the_convention_whatever_the_flag_says(tmp_path, state, words, flag):
    episode = read(tmp_path, state, angle_unit=flag)
    assert_is_the_motion(episode)
    assert (episode.joint_names, episode.origin.robot) == (MOTORS, "so101")
    assert words in " ".join(episode.notes)


def test_old_degrees_follow_lerobots_migration_table(tmp_path):
    old = with_gripper((TICKS - 2048) * 360 / 4096)
    episode = read(tmp_path, old, [f"main_{motor}" for motor in MOTORS])
    assert np.allclose(
        np.degrees(episode.joint_pos[:, :3]), np.c_[old[:, 0], 90 - old[:, 1], old[:, 2] - 90], atol=1e-4
    )


def test_an_action_is_in_the_followers_ranges_not_in_its_own_steps(tmp_path):
    episode = read(tmp_path, NORMALISED, action=np.round(NORMALISED * 9) / 9, source="action")
    assert_is_the_motion(episode, 2e-3)
    assert np.allclose(episode.measured["wrist_roll"], ANGLES[:, 4], atol=1e-5)


def test_ticks_need_a_calibration(tmp_path):
    with pytest.raises(InputError, match="raw motor ticks.*--motor-calibration"):
        read(tmp_path, TICKS)
    assert_is_the_motion(read(tmp_path, TICKS, motor_calibration=calibration(tmp_path)))


def test_filtered_values_need_a_flag_or_a_calibration(tmp_path):
    noise = np.random.default_rng(0).normal(0, 0.01, NORMALISED.shape)
    with pytest.raises(InputError, match="--angle-unit deg.*--motor-calibration"):
        read(tmp_path, NORMALISED + noise)
    assert_is_the_motion(read(tmp_path, NORMALISED + noise, motor_calibration=calibration(tmp_path)), 2e-3)
    halved = read(tmp_path, DEGREES / 2 + noise, angle_unit="deg").joint_pos[:, :5]
    assert np.allclose(halved, ANGLES / 2, atol=1e-3)
    assert np.allclose(read(tmp_path, np.c_[ANGLES, OPENING]).joint_pos[:, :5], ANGLES, atol=1e-6)


def test_another_arms_calibration_gives_way_to_the_data(tmp_path):
    episode = read(tmp_path, NORMALISED, motor_calibration=calibration(tmp_path, HIGH - 200))
    assert_is_the_motion(episode)
    assert "another arm's" in " ".join(episode.notes)


def test_each_of_two_arms_takes_its_own_calibration(tmp_path):
    files = calibration(tmp_path), calibration(tmp_path, HIGH + 100, "right.json")
    names = [f"{side}_{name}" for side in ("left", "right") for name in NAMES]
    episode = read(tmp_path, np.hstack([TICKS, TICKS + 50]), names, motor_calibration=files)
    assert np.allclose(episode.joint_pos[:, 6:11], ANGLES, atol=1e-5)


def test_one_calibration_for_two_arms_gets_a_warning(tmp_path):
    names = [f"{side}_{name}" for side in ("left", "right") for name in NAMES]
    episode = read(tmp_path, np.hstack([TICKS, TICKS]), names, motor_calibration=calibration(tmp_path))
    assert "Warning: follower.json is taken for both arms" in " ".join(episode.notes)


@pytest.mark.parametrize(("robot_type", "sign"), [("so101_follower", -1), ("koch_follower", 1)])
def test_a_motor_that_is_driven_backwards_is_reversed_as_lerobot_reverses_it(tmp_path, robot_type, sign):
    motors = json.loads((file := calibration(tmp_path)).read_text())
    motors["shoulder_pan"]["drive_mode"] = motors["gripper"]["drive_mode"] = 1
    dataset = write_dataset(tmp_path / "data", {"observation.state": TICKS}, names=NAMES, robot_type=robot_type)
    joints = open_dataset(dataset, motor_calibration=saved(file, json.dumps(motors)))[0].joint_pos
    assert np.allclose(joints[:, :2], ANGLES[:, :2] * (sign, 1), atol=1e-5)
    assert np.allclose(joints[:, 5:], OPENING if sign > 0 else 1 - OPENING, atol=1e-5)


def test_each_episode_of_a_merged_dataset_is_read_by_its_own_convention_and_calibration(tmp_path):
    wider = with_gripper((TICKS - (LOW - 100)) / (HIGH - LOW + 200) * 200 - 100)
    wider[:, 4] = NORMALISED[:, 4]
    states = [NORMALISED] * 13 + [DEGREES, wider, np.c_[ANGLES, OPENING], NORMALISED[:3]]
    merged = write_dataset(tmp_path, *({"observation.state": s} for s in states), names=NAMES, robot_type="so101")
    for episode in open_dataset(merged, episode="0,13-16"):
        assert np.allclose(episode.joint_pos[:, :5], ANGLES[: episode.frames], atol=1e-5)


def test_a_koch_that_does_not_turn_has_a_whole_turn_and_its_other_still_joints_need_the_calibration(tmp_path):
    def still(column):
        state = NORMALISED.copy()
        state[:, column] = 25
        folder = write_dataset(tmp_path / str(column), {"observation.state": state}, names=NAMES, robot_type="koch")
        return open_dataset(folder)[0].joint_pos[0, column]

    assert still(0) == pytest.approx(np.pi / 4)
    with pytest.raises(InputError, match="elbow_flex moves too little.*--motor-calibration"):
        still(2)


@given(st.lists(st.integers(1200, 4095), min_size=5, max_size=5), st.integers(0, 1000))
def test_any_ranges_are_found_again(spans, seed):
    if sum(span == 2275 for span in spans) > 2:
        return  # That range has the step of degrees.
    ticks = np.array(spans) // 2 + np.random.default_rng(seed).integers(-4, 5, (300, 5)).cumsum(axis=0)
    state = np.float32(ticks / spans * 200 - 100).astype(float)
    units = servo_units("", NAMES[:5], state, DatasetSettings(), [])
    assert np.degrees([unit.scale for unit in units.values()]) * 200 * 4095 / 360 == pytest.approx(spans, abs=1.01)


@pytest.mark.parametrize(
    ("kind", "names", "robot"),
    [
        ("so100_follower", NAMES, "so100"),
        ("bi_so_follower", ["left_a", "right_a"], "so101_bimanual"),
        ("Franka", [], "panda"),
        ("franka_robotiq", [], "panda"),
        ("franka_dual", [], None),
        (None, [f"panda_joint{n}" for n in range(1, 8)], "panda"),
        ("piper", ["joint1"], "piper_single"),
        ("piper", ["left_joint1", "right_joint1"], "piper"),
        ("yam", [], "yam"),
        ("bi_yam_follower", [], "yam"),
        ("openarm_follower", [], "openarmv1"),
        ("lekiwi_client", [], "so101"),
        ("koch_follower", NAMES, "koch"),
        ("omx_follower", NAMES, None),
        ("rebot_b601_follower", NAMES, None),
        (None, NAMES, "so101"),
        ("../robot.yaml", [], None),
        ("cr5", ["joint_0"], None),
    ],
)
def test_the_type_chooses_a_built_in_robot_or_none(kind, names, robot):
    assert robot_for(kind, names) == robot


def test_a_real_normalised_recording_sweeps_its_known_angles(samples):
    angles = np.vstack([episode.joint_pos for episode in open_dataset(samples / "arms/so101_normalised")])
    assert np.degrees(np.ptp(angles, axis=0))[:5] == pytest.approx([61.8, 120.7, 93.4, 53.3, 152.5], abs=0.2)


@pytest.mark.parametrize(
    ("name", "units"), [("so101_normalised", "-100 to 100"), ("so101_bimanual_degrees", "degrees")]
)
def test_real_recordings_pass_the_audit_with_no_flag(menagerie, samples, tmp_path, capsys, name, units):
    audit = reenact.audit(samples / "arms" / name, episode="0-6", out=tmp_path)
    assert [str(row.findings) for row in audit.rows if row.verdict != "pass"] == []
    assert f"Motor units: {units}" in capsys.readouterr().err
