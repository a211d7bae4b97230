import hashlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation, Slerp

from reenact.datasets import describe_dataset, open_reader
from reenact.errors import InputError
from reenact.geometry.series import interpolate_poses, runs
from reenact.settings import DatasetSettings
from support.datasets import load
from support.handumi import reaching, rotations, snapshot, write_recording, write_yaml

OFFSET = {"position": [0.1, 0, 0], "quaternion": [0.6, 0, 0, 0.8]}


def tcp_distance(episode):
    return np.linalg.norm(episode.tool_paths.poses["left"][0, :3] - reaching()[0, :3])


def losing(tmp_path, frames, flag=1):
    state, valid = reaching(), np.ones((40, 8))
    valid[frames, flag] = 0
    if flag < 4:
        state[frames, 7 * (flag // 2) : 7 * (flag // 2) + 7] = np.nan
    return write_recording(tmp_path, state, columns={"observation.valid": valid})


def test_the_tool_is_the_controller_times_the_snapshot(tmp_path):
    episode, state = load(write_recording(tmp_path, controller_tcp_calibration=snapshot(OFFSET))), reaching()
    controller, tool = Rotation.from_quat(state[:, 10:14]), episode.tool_paths.poses["right"]
    assert tool[:, :3] == pytest.approx(state[:, 7:10] + controller.apply(OFFSET["position"]), abs=1e-6)
    assert rotations(tool).approx_equal(controller * Rotation.from_quat(OFFSET["quaternion"]), 1e-6).all()
    assert "source tool: robot=piper gripper=g device=pico mount=m" in episode.notes
    assert episode.tool_paths.tcp_calibration["sha256"] == "ab" * 32


@pytest.mark.parametrize(
    ("changes", "options", "metres"),
    [
        ({}, {}, 0.1),
        ({"source_gripper": None}, {}, 0.2201),  # The length of Piper's published offset for PICO.
        ({"schema_version": 1}, {"use_dataset_tcp_calibration": True}, 0.1),
        ({"source_robot": "axol", "controller_mount": " "}, {}, 0.1),
        ({"applied_to_state": True}, {}, 0),
        (None, {"controller_device": "meta"}, 0.2490),
    ],
)
def test_calibrations_take_precedence_as_in_handumi(tmp_path, changes, options, metres):
    write_recording(tmp_path, controller_tcp_calibration=None if changes is None else snapshot(OFFSET, **changes))
    assert tcp_distance(load(tmp_path, **options)) == pytest.approx(metres, abs=1e-4)


def test_a_given_calibration_beats_the_snapshot_and_is_hashed(tmp_path):
    file = write_yaml(tmp_path / "tcp.yaml", {"calibration": snapshot(OFFSET)})
    episode = load(write_recording(tmp_path / "data"), controller_tcp_calibration=str(file))
    assert tcp_distance(episode) == pytest.approx(0.1, abs=1e-6)
    assert episode.tool_paths.tcp_calibration["sha256"] == hashlib.sha256(file.read_bytes()).hexdigest()


@pytest.mark.parametrize(("flag", "side"), [(0, "left"), (1, "left"), (2, "right"), (3, "right")])
def test_a_short_loss_of_tracking_is_bridged_and_reported(tmp_path, flag, side):
    episode, whole = load(losing(tmp_path / "a", slice(10, 15), flag)), load(write_recording(tmp_path / "b"))
    assert episode.tool_paths.poses[side] == pytest.approx(whole.tool_paths.poses[side], abs=1e-6)
    assert episode.tool_paths.bridged_frames[side] == [(10, 14)]
    assert any(side in note and "10-14" in note for note in episode.notes)


def test_losing_the_headset_alone_is_no_gap(tmp_path):
    assert load(losing(tmp_path, slice(5, 35), 4)).tool_paths.bridged_frames == {"left": [], "right": []}


def test_a_long_loss_is_refused_with_its_frames_unless_the_replay_stops_before(tmp_path):
    with pytest.raises(InputError, match="left controller was not tracked in frames 20-34.*--max-gap-seconds"):
        load(losing(tmp_path, slice(20, 35)))
    assert load(tmp_path, duration=0.45).frames == 15


def test_a_zero_quaternion_in_a_tracked_frame_is_refused(tmp_path):
    state = reaching()
    state[7, 10:14] = 0
    with pytest.raises(InputError, match="frame 7: the right controller quaternion has length 0"):
        load(write_recording(tmp_path, state))


@pytest.mark.parametrize(
    ("state", "block", "message"),
    [
        (reaching(), {"tracking_schema": "v0"}, "unknown HandUMI layout: tracking_schema is 'v0'.*Record"),
        (reaching()[:, :14], {}, "unknown HandUMI layout.*14 values"),
        (reaching() * ([1] * 14 + [1000] * 2), {}, "width in metres"),
        (reaching(), {"controller_tcp_calibration": snapshot(OFFSET | {"quaternion": [0] * 4})}, "is zero"),
        (reaching(), {"controller_tcp_calibration": None, "recording_device": None}, "--controller-device"),
    ],
)
def test_what_cannot_be_understood_is_refused(tmp_path, state, block, message):
    with pytest.raises(InputError, match=message):
        load(write_recording(tmp_path, state, **block))


def test_info_names_the_format_and_the_tool(samples):
    info = describe_dataset(
        open_reader(settings := DatasetSettings(dataset=str(samples / "handumi_derived"))), settings
    )
    assert (info["format"], info["episodes"], info["frames"]) == ("handumi", 6, 2519)
    assert info["source_tool"]["gripper"] == "piper_parallel_v1"


@given(st.lists(st.booleans(), min_size=1))
def test_runs_cover_just_the_true_values(flags):
    covered = [index for first, last in runs(np.array(flags)) for index in range(first, last + 1)]
    assert covered == [index for index, flag in enumerate(flags) if flag]


@given(st.integers(0, 10**6))
def test_poses_are_interpolated_as_scipy_does(seed):
    turns, time, at = Rotation.random(4, seed), np.array([0, 1, 1.5, 4]), np.linspace(0, 4, 23)
    poses = interpolate_poses(at, time, np.hstack([np.zeros((4, 3)), turns.as_quat(scalar_first=True)]))
    assert rotations(poses).approx_equal(Slerp(time, turns)(at), 1e-7).all()
