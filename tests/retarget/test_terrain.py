"""A person's steps and seats, inferred or given."""

import math

import numpy as np
import pytest
import yaml

import reenact
from reenact.kinematics.ground import Ground
from reenact.pipeline.analysis.verify import verify
from reenact.robots import load_robot
from reenact.scenes.build import collision_scene
from reenact.scenes.config import ObjectConfig, SceneConfig
from support.commands import report_of
from support.errands import FPS, positions, sitting, stepping, write


def played(folder, joints, name="run", **flags):
    (episode,) = reenact.replay(write(folder, joints), out=folder / name, **{"controller": "kinematic"} | flags)
    return episode, report_of(episode)


def supports_of(episode):
    file = episode / "supports.yaml"
    return yaml.safe_load(file.read_text())["objects"] if file.exists() else {}


def top_of(box):
    return box["position"][2] + box["size"][2]


def rise_of(episode):
    heights = reenact.Trace(episode).arrays().qpos[:, 2]
    return heights[-1] - heights[0]


def test_a_step_is_inferred_and_the_motion_follows_when_it_is_edited(tmp_path):
    episode, report = played(tmp_path, stepping(0.25))
    (step,), scale = supports_of(episode).values(), report["retargeting"]["scale"]
    assert top_of(step) == pytest.approx(0.25 * scale, abs=0.005) == rise_of(episode)
    assert report["verdict"] == "faithful"

    step["position"][2] += 0.05
    (tmp_path / "higher.yaml").write_text(yaml.safe_dump({"objects": {"mine": step}}))
    episode, report = played(tmp_path, stepping(0.25), "higher", scene=tmp_path / "higher.yaml")
    assert rise_of(episode) == pytest.approx(top_of(step), abs=0.01)
    assert report["verdict"] == "faithful" and not supports_of(episode)

    step["position"][2] -= 0.17
    (tmp_path / "lower.yaml").write_text(yaml.safe_dump({"objects": {"mine": step}}))
    _, report = played(tmp_path, stepping(0.25), "lower", scene=tmp_path / "lower.yaml")
    assert "terrain" in [each["kind"] for each in report["findings"]]

    episode, _ = played(tmp_path, stepping(0.25), "flat", supports="none")
    assert abs(rise_of(episode)) < 0.01 and not supports_of(episode)


def test_a_scene_that_lacks_the_step_gets_one_under_a_free_name(tmp_path):
    (tmp_path / "far.yaml").write_text("objects: {step_1: {size: [0.3, 0.4, 0.1], position: [-5, 5, 0.1]}}")
    episode, report = played(tmp_path, stepping(0.25), scene=tmp_path / "far.yaml")
    assert list(supports_of(episode)) == ["step_2"] and report["verdict"] == "faithful" and rise_of(episode) > 0.15


def test_one_who_sits_on_the_floor_and_leans_on_the_hands_gets_no_support(tmp_path):
    feet = [(0, 0.75, 0.16), (2, 0.75, 0.16)]
    joints = positions([(0, 0, 0.12, -0.5), (2, 0, 0.12, -0.5)], feet, feet, [(0, -0.4, 0.15), (2, -0.4, 0.15)])
    (tmp_path / "up.yaml").write_text("up: [0, 0, 1]")
    assert not supports_of(played(tmp_path, joints, skeleton=tmp_path / "up.yaml")[0])


def test_the_recordings_own_step_is_met_at_its_full_size_and_where_it_lies(tmp_path):
    (tmp_path / "own.yaml").write_text("objects: {step: {size: [0.3, 0.4, 0.125], position: [3.9, 2, 0.125]}}")
    episode, report = played(tmp_path, stepping(0.25) + np.array([3, 2, 0]), scene=tmp_path / "own.yaml")
    assert rise_of(episode) == pytest.approx(0.25, abs=0.01) and report["verdict"] == "faithful"
    assert reenact.Trace(episode).arrays().qpos[-1, :2] == pytest.approx((3.8, 2), abs=0.1)


@pytest.mark.parametrize("seed", range(3))
def test_a_height_that_drifts_is_no_step_and_does_not_hide_one(tmp_path, seed):
    random, time = np.random.default_rng(seed), np.arange(len(stepping(0))) / FPS
    drift = random.uniform(-0.05, 0.05) * time + 0.05 * np.sin(time * random.uniform(0.5, 1.5) + random.uniform(0, 6))
    for name, rise in (("level", 0), ("step", 0.3)):
        episode, report = played(tmp_path, stepping(rise) + np.outer(drift, (0, 0, 1))[:, None], name)
        assert len(supports_of(episode)) == bool(rise)
        assert rise_of(episode) == pytest.approx(rise * report["retargeting"]["scale"], abs=0.07)


def test_one_who_sits_gets_a_seat_and_one_who_squats_does_not(tmp_path):
    episode, report = played(tmp_path, sitting())
    assert top_of(supports_of(episode)["seat_1"]) == pytest.approx(0.43 * report["retargeting"]["scale"], abs=0.02)
    assert report["verdict"] == "faithful"
    assert not supports_of(played(tmp_path, sitting(lean=0.9, back=0.25), "squat")[0])


@pytest.mark.parametrize(
    "joints", [pytest.param(stepping(0.25), id="step"), pytest.param(sitting(), id="seat", marks=pytest.mark.slow)]
)
def test_the_planner_climbs_and_sits(tmp_path, joints):
    episode, report = played(tmp_path, joints, controller="planner")
    assert report["success"] and report["tracking"]["mpjpe_global_mm"] < 40 and verify(episode)


def test_the_ground_is_the_top_of_what_is_under_a_point():
    tilted = (math.cos(0.1), 0, math.sin(0.1), 0)
    objects = {
        "table": ObjectConfig(size=(0.5, 0.5, 0.02), position=(2, 0, 0.7)),
        "ramp": ObjectConfig(size=(1, 1, 0.1), position=(5, 0, 0.5), quaternion=tilted),
        "loose": ObjectConfig(size=(0.5, 0.5, 0.5), position=(8, 0, 0.5), mass=1),
    }
    ground = Ground(collision_scene(load_robot("g1"), SceneConfig(objects=objects)))
    heights, normals = ground.under(
        np.array([(2, 0, 1), (2, 0, 0.7), (2, 0, 0.3), (2.6, 0, 1), (8, 0, 2), (5, 0, 2.0)])
    )
    assert heights == pytest.approx([0.72, 0.72, 0, 0, 0, 0.5 + 0.1 / np.cos(0.2)])
    assert normals[-1] == pytest.approx((np.sin(0.2), 0, np.cos(0.2)))


def test_a_drop_that_no_step_explains_is_not_faithful_once_it_is_flattened(tmp_path):
    """The person hangs with the feet 0.8 m up and ahead of the body, and then drops to the floor."""
    feet = [(0, 0.5, 0.88), (1, 0.5, 0.88), (1.5, 0, 0.08), (3, 0, 0.08)]
    joints = positions([(0, 0, 1.5, 0), (1, 0, 1.5, 0), (1.5, 0, 0.86, 0.05), (3, 0, 0.86, 0.05)], feet, feet)
    episode, report = played(tmp_path, joints)
    (finding,) = (each for each in report["findings"] if each["kind"] == "terrain")
    assert rise_of(episode) > 0 and report["verdict"] == "review"
    assert finding["value"] == pytest.approx(0.8, abs=0.03)
    _, report = played(tmp_path, joints, "flat", supports="none")
    assert "terrain" not in [each["kind"] for each in report["findings"]]
