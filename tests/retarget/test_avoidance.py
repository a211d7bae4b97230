import numpy as np
import pytest
import yaml

import reenact
from support.collisions import deepest
from support.commands import report_of
from support.handumi import reaching, write_recording


def played(folder, dataset, **settings):
    """The report, the deepest overlap of the states by the independent check, and IK's arrays."""
    [episode] = reenact.replay(dataset, **settings, out=folder)
    trace = reenact.Trace(episode)
    depth = deepest(trace.header.scene.physics_model(), trace.arrays().qpos)
    return report_of(episode), depth, np.load(episode / "ik.npz")


def collisions(report):
    return [finding["subject"] for finding in report["findings"] if finding["kind"] == "collision"]


@pytest.mark.parametrize(
    ("robot", "episode"),
    [("openarmv1", 3), ("trlc_dk1", 4)]
    + [
        pytest.param(*each, marks=pytest.mark.slow)
        for each in (("piper", 5), ("trlc_dk1", 5), ("axol", 4), ("axol", 5))
    ],
)
def test_real_recordings_that_collide_are_cleared(samples, tmp_path, robot, episode):
    settings = {"dataset": samples / "handumi_derived", "robot": robot, "episode": episode}
    report, depth, _ = played(tmp_path / "plain", **settings)
    assert depth > 0.02 and collisions(report)
    report, depth, ik = played(tmp_path / "avoided", **settings, avoid_collisions=True)
    assert depth < 0.001 and not collisions(report)
    model = reenact.load_robot(robot)
    arms = [number for number, name in enumerate(model.joint_names) if name not in model.fingers]
    assert np.abs(np.diff(ik["qpos"][:, arms], axis=0)).max() <= model.config.ik.max_joint_delta
    assert (ik["qpos"] >= model.limits[:, 0]).all() and (ik["qpos"] <= model.limits[:, 1]).all()


@pytest.mark.parametrize("robot", ["piper", "axol"])
def test_a_clear_recording_is_left_as_it_is(samples, tmp_path, robot):
    settings = {"dataset": samples / "handumi_derived", "robot": robot}
    report, depth, plain = played(tmp_path / "plain", **settings)
    assert report["verdict"] == "faithful" and depth < 0.001
    assert np.array_equal(played(tmp_path / "avoided", **settings, avoid_collisions=True)[2]["qpos"], plain["qpos"])


def dipping(depth, frames=150):
    """The left tool goes from 8 cm above the table to that far below its top, and back."""
    state = reaching(frames)
    state[:, [2, 9]] = 0.08
    state[:, 2] -= (0.08 + depth) * np.sin(np.linspace(0, np.pi, frames)) ** 2
    return state


@pytest.mark.parametrize(("robot", "depth"), [("openarmv1", 0.05), ("piper", 0.05), ("piper", 0.2), ("axol", 0.2)])
def test_a_tool_stays_on_the_table_that_its_target_goes_through(tmp_path, robot, depth):
    dataset = write_recording(tmp_path / "data", dipping(depth))
    report, overlap, ik = played(tmp_path / "run", dataset, robot=robot, avoid_collisions=True)
    top = report["ik"]["robot_from_table"][2]
    assert overlap < 0.001 and not collisions(report)
    assert top - 0.005 < ik["achieved"][:, 0, 2].min() < top + 0.05
    [miss] = [each for each in report["findings"] if each["kind"] == "reach"]
    assert miss["subject"] == "left tool" and depth - 0.005 < miss["value"] < depth + 0.05
    assert miss["worst_time"] == pytest.approx(2.5, abs=0.3)


def crossing(reach, height):
    """The tools start 30 cm apart, move towards each other by `reach` each, and come back."""
    state = reaching(150)
    state[:, [1, 8]], state[:, [2, 9]] = 0.15, height
    state[:, 0] = -0.15 + reach * np.sin(np.linspace(0, np.pi, 150)) ** 2
    state[:, 7] = -state[:, 0]
    return state


@pytest.mark.parametrize("robot", ["openarmv1", "piper"])
def test_hands_that_would_pass_through_each_other_both_give_way(tmp_path, robot):
    dataset = write_recording(tmp_path / "data", crossing(0.19, 0.12))
    _, overlap, plain = played(tmp_path / "plain", dataset, robot=robot)
    assert overlap > 0.01
    report, overlap, ik = played(tmp_path / "run", dataset, robot=robot, avoid_collisions=True)
    assert overlap < 0.001 and not collisions(report)
    added = ik["position_error_m"] - plain["position_error_m"]
    assert added.max(axis=0).min() > 0.003 and added[[0, -1]].max() < 0.002


def test_a_smooth_motion_stays_smooth_as_the_arms_give_way(tmp_path):
    dataset = write_recording(tmp_path / "data", crossing(0.25, 0.12))
    _, overlap, ik = played(tmp_path / "run", dataset, robot="openarmv1", avoid_collisions=True)
    assert overlap < 0.001 and np.abs(np.diff(ik["qpos"], 2, axis=0)).max() < 0.15


def test_a_near_path_that_needs_a_detour_is_preferred_to_a_far_one_that_is_clear(tmp_path):
    dataset = write_recording(tmp_path / "data", crossing(0.25, -0.02))
    settings = {"robot": "piper", "avoid_collisions": True, "initial_position_tolerance_m": 1}
    _, overlap, ik = played(tmp_path / "run", dataset, **settings)
    assert overlap < 0.001 and ik["position_error_m"].mean() < 0.06  # The table alone costs 2 cm.


@pytest.mark.parametrize("half_width", [0.003, 0.04])
def test_a_tool_goes_around_an_obstacle_of_the_scene_at_the_clearance_asked_for(tmp_path, half_width):
    state = reaching(150)
    state[:, [2, 9]], state[:, 1], state[:, 7] = 0.08, 0.1, 0.3
    state[:, 0] = np.linspace(-0.42, -0.05, 150)
    wall = {"size": [0.2, half_width, 0.06], "position": [0.5, 0.24, 0.06]}
    (tmp_path / "wall.yaml").write_text(yaml.safe_dump({"objects": {"wall": wall}}))
    settings = {"dataset": write_recording(tmp_path / "data", state), "robot": "piper", "scene": tmp_path / "wall.yaml"}
    assert any(each.endswith("/ wall") for each in collisions(played(tmp_path / "plain", **settings)[0]))
    report, overlap, ik = played(tmp_path / "run", **settings, avoid_collisions=True, clearance_m=0.01)
    assert overlap < 0.001 and not collisions(report)
    assert ik["position_error_m"][[0, -1]].max() < 0.005


@pytest.mark.slow
def test_a_fitted_placement_keeps_the_work_out_of_the_robot(samples, tmp_path):
    settings = {"dataset": samples / "handumi_derived", "robot": "axol", "episode": 5}
    report, depth, _ = played(tmp_path / "profile", **settings)
    assert depth > 0.05 and report["ik"]["position_error_max_m"] < 0.01
    report, depth, _ = played(tmp_path / "fitted", **settings, placement="auto")
    assert depth < 0.001 and report["ik"]["position_error_max_m"] < 0.01


def test_an_overlap_that_no_pose_escapes_is_reported_and_costs_no_accuracy(tmp_path):
    clamp = {"size": [0.06, 0.06, 0.02], "position": [0, 0.35, 0.1]}
    (tmp_path / "clamp.yaml").write_text(yaml.safe_dump({"objects": {"clamp": clamp}}))
    settings = {"robot": "piper", "scene": tmp_path / "clamp.yaml", "avoid_collisions": True}
    report, _, ik = played(tmp_path / "run", write_recording(tmp_path / "data"), **settings)
    assert "left_link1 / clamp" in collisions(report) and ik["position_error_m"].max() < 0.01
