import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from reenact.hardware.timing import Pace, approach_seconds, slowdown, whole_curve
from reenact.kinematics.forward import Kinematics
from reenact.robots import load_robot
from support.commands import assert_refused, reenact
from support.rig import Lab

TURN, SHIFT = Rotation.from_euler("z", -1.5), np.array([0.31, 0.02, 0.01])


@given(st.integers(0, 2**32), st.floats(0.2, 5), st.floats(0.5, 50))
def test_the_whole_curve_keeps_to_the_limits_and_passes_through_every_frame(seed, velocity, acceleration):
    rng, limits = np.random.default_rng(seed), Pace(velocity=velocity, acceleration=acceleration)
    positions, measured = np.cumsum(rng.normal(0, 0.05, (30, 3)), axis=0), rng.normal(size=3)
    approach, factor = approach_seconds(measured, positions[0], limits), slowdown(positions, limits)
    curve = whole_curve(measured, positions, approach, factor)
    time = np.linspace(0, curve.x[-1], 20_000)
    speed = np.diff(curve(time), axis=0) / time[1]
    assert np.abs(speed).max() <= velocity * 1.001 and np.abs(speed[time[1:] < approach]).max() <= velocity / 4 * 1.001
    assert np.abs(np.diff(speed, axis=0)).max() / time[1] <= acceleration * 1.001
    assert np.allclose(curve(approach + factor * np.arange(30) / 50), positions) and np.allclose(curve(0), measured)


def touches(count, slip=0.0):
    robot, rng, points = load_robot("piper"), np.random.default_rng(0), []
    for number in range(count):
        side, pose = ("left", "right")[number % 2], robot.home.copy()
        joints = robot.index(f"{side}_joint{n}" for n in range(1, 7))
        pose[joints] = rng.uniform(*robot.limits[joints].T)
        tool = Kinematics(robot).poses([f"{side}_tcp"], pose[None])[0, 0, :3]
        table = TURN.inv().apply(tool - SHIFT) + slip * (number == 2)
        points.append({"table": table.tolist(), "arm": side, "joints": pose[joints].tolist()})
    return points


def calibrate(lab, points):
    (lab.folder / "touches.yaml").write_text(yaml.safe_dump(points))
    return reenact("robot", "calibrate", lab.folder / "touches.yaml", "--robot", "piper", "--rig", lab.rig)


def test_touched_points_give_a_verified_physical_table_that_is_never_overwritten(tmp_path):
    lab = Lab(tmp_path)
    assert calibrate(lab, touches(5)).returncode == 0
    saved = yaml.safe_load(lab.table.read_text())
    assert (saved["scope"], saved["verified"], saved["lab"]) == ("physical", True, "my_lab")
    pose = saved["calibration"]["robot_from_table"]
    assert pose["position"] == pytest.approx(SHIFT, abs=1e-6)
    assert (Rotation.from_quat(pose["quaternion"]) * TURN.inv()).magnitude() < 1e-6
    again = calibrate(lab, touches(5))
    assert_refused(again.returncode, again.stderr, "exists")


def test_a_slipped_touch_is_named_and_leaves_the_table_unverified(tmp_path):
    lab = Lab(tmp_path)
    result = calibrate(lab, touches(7, slip=0.01))
    assert result.returncode == 1 and "touch 3" in result.stderr
    assert yaml.safe_load(lab.table.read_text())["verified"] is False


def test_points_in_a_line_are_refused(tmp_path):
    in_line = [touch | {"table": [number / 10, 0, 0]} for number, touch in enumerate(touches(5))]
    result = calibrate(Lab(tmp_path), in_line)
    assert_refused(result.returncode, result.stderr, "one line")
