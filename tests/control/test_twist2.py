"""Expected values follow TWIST2's deploy_real/server_low_level_g1_sim.py and server_motion_lib.py."""

from collections import deque

import numpy as np
import onnxruntime
import pytest
from scipy.ndimage import gaussian_filter1d

import reenact
from reenact.assets import resolve
from reenact.assets.store import is_available
from reenact.control.tracker import Twist2
from reenact.errors import InputError
from reenact.robots import load_robot
from reenact.settings import ControlSettings
from support.commands import report_of
from support.states import FRAMES, moving, rotation

WEIGHTS = "asset:twist2/twist2_1017_20k.onnx"
DEFAULT = np.r_[[-0.2, 0, 0, 0.4, -0.2, 0] * 2, 0, 0, 0, 0, 0.4, 0, 1.2, 0, 0, 0, 0, -0.4, 0, 1.2, 0, 0, 0]
KP = np.r_[[100, 100, 100, 150, 40, 40] * 2, [150] * 3, [40, 40, 40, 40, 4, 4, 4] * 2]
KD = np.r_[[2, 2, 2, 4, 2, 2] * 2, [4] * 3, [5, 5, 5, 5, 0.2, 0.2, 0.2] * 2]


def test_its_input_and_targets_equal_those_of_upstreams_loop_from_the_eleventh_tick(g1):
    twist2, (reference, states) = Twist2(g1, ControlSettings()), moving(g1, 7)
    network = onnxruntime.InferenceSession(resolve(WEIGHTS))
    turns = [rotation(pose) for pose in reference.root_pose]
    planar = [turn.inv().apply(velocity[:3])[:2] for turn, velocity in zip(turns, reference.root_vel, strict=True)]
    speeds = gaussian_filter1d(np.c_[planar, reference.root_vel[:, 5]], 2, axis=0, mode="nearest")

    twist2.reset(reference, states[0])
    history, action = deque([np.zeros(127)] * 10, maxlen=10), np.zeros(29)
    for state in states:
        ours, row = twist2.step(state), min(state.tick + 1, FRAMES - 1)
        tilt = turns[row].as_euler("xyz")[:2]
        command = np.r_[speeds[row, :2], reference.root_pose[row, 2], tilt, speeds[row, 2], reference.joint_pos[row]]
        joint_vel = state.qvel[6:].copy()
        joint_vel[[4, 5, 10, 11]] = 0
        lean = rotation(state.root_pose).as_euler("xyz")[:2]
        frame = np.r_[command, 0.25 * state.qvel[3:6], lean, state.qpos[7:] - DEFAULT, 0.05 * joint_vel, action]
        theirs, seen = np.r_[frame, np.ravel(history), command], twist2.policy.observation.rows
        history.append(frame)
        if state.tick == 0:
            np.testing.assert_allclose(seen[0, : 127 * 11], np.tile(frame, 11), atol=1e-6)
        if state.tick >= 10:
            np.testing.assert_allclose(seen[0], theirs, atol=1e-5)
        action = network.run(None, {"input": seen})[0][0]
        np.testing.assert_allclose(ours.position, DEFAULT + 0.5 * action.clip(-10, 10), atol=1e-4)
    assert np.array_equal(ours.kp, KP) and np.array_equal(ours.kd, KD)


def test_its_motors_are_limited_by_upstreams_script_and_by_upstreams_model(tmp_path):
    # The script clips torques to the numbers of KP, and g1_sim2sim_29dof.xml clips them again.
    of_model = np.r_[[88, 139, 88, 139, 50, 50] * 2, 88, 50, 50, [25, 25, 25, 25, 25, 5, 5] * 2]
    [folder] = reenact.replay("sample:box_lift", controller="twist2", duration=0.2, out=tmp_path)
    servos = reenact.Trace(folder).header.scene.physics_model().actuator_forcerange
    assert servos[:, 1].tolist() == np.minimum(KP, of_model).tolist()


def test_every_motion_of_the_suite_stays_up_within_the_published_errors(samples, tmp_path):
    folders = reenact.replay(samples / "tracking_suite", controller="twist2", episode="all", duration=10, out=tmp_path)
    reports = [report_of(folder) for folder in folders]
    assert [report["success"] for report in reports] == [True] * 11
    assert np.mean([report["tracking"]["mpjpe_local_mm"] for report in reports]) <= 32
    assert np.mean([report["tracking"]["mpjpe_global_mm"] for report in reports]) <= 350


def test_auto_takes_it_after_sonic_and_the_graph_gives_the_same_bits_and_findings(graphs, tmp_path):
    [folder] = reenact.replay("sample:box_lift", duration=4, out=tmp_path / "alone")
    graph = graphs("dataset:=sample:box_lift", "duration:=4", "render:=none").finish()
    alone, in_graph = report_of(folder), report_of(graph.episode)
    chosen = "sonic" if is_available("sonic-v1_1") else "twist2"
    assert alone["controller"] == chosen and f"Controller: {chosen}" in graph.output
    assert all(alone[key] == in_graph[key] for key in ("trace_digest", "verdict", "findings", "tracking", "checks"))
    assert f"Episode 0: {alone['verdict']}" in graph.output and reenact.verify(graph.episode) == 200


def test_a_run_that_had_to_take_the_one_clip_tracker_goes_on_with_it(tmp_path, monkeypatch):
    with monkeypatch.context() as offline:
        offline.setattr("reenact.control.choose.is_available", lambda asset: False)
        [folder] = reenact.replay("sample:box_lift", duration=0.5, out=tmp_path)
    before = report_of(folder)
    assert reenact.replay("sample:box_lift", duration=0.5, out=tmp_path, resume=True) == [folder]
    assert before["controller"] == "tracker" and report_of(folder) == before


def test_another_checkpoint_is_named_with_the_controller(tmp_path):
    with pytest.raises(InputError, match="TWIST2's size: add --controller twist2"):
        reenact.replay("sample:box_lift", policy=WEIGHTS, out=tmp_path)
    with pytest.raises(InputError, match="TWIST2 drives the G1"):
        Twist2(load_robot("t1"), ControlSettings())
