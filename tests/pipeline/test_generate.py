"""One arm's demonstration on another, and new episodes with the objects moved."""

import json

import h5py
import numpy as np
import pytest

import reenact
from reenact.errors import InputError
from reenact.kinematics.arms import is_same_arm
from reenact.pipeline.analysis.verify import verify
from reenact.retarget.columns import JointColumns
from reenact.retarget.names import match_joints
from reenact.robots import load_robot
from reenact.trace import Trace
from support.commands import report_of, succeed
from support.simulated import write_stack

PICK = """
firm_contacts: true
objects: {cube: {size: [0.0125, 0.0125, 0.0125], position: [0.3, 0, 0.0125], mass: 0.02}}
success: {task: {object: cube, lift_m: 0.03}}
"""
SLOW = pytest.mark.slow
pytestmark = pytest.mark.usefixtures("menagerie")


def object_paths(folder):
    states = list(Trace(folder).states())
    return {
        name: np.array([each.qpos[body.pose] for each in states]) for name, body in states[0].layout.objects.items()
    }


def pick(tmp_path):
    (tmp_path / "pick.yaml").write_text(PICK)
    return {"scene": tmp_path / "pick.yaml", "place": "cube"}


@pytest.mark.parametrize(
    "robot", [None, *(pytest.param(name, marks=SLOW) for name in ("ur5e", "xarm7", "piper_single", "so101"))]
)
def test_a_simulated_stack_is_done_in_physics_on_any_arm(tmp_path, robot):
    (folder,) = reenact.replay(write_stack(tmp_path), robot=robot, out=tmp_path / "run")
    report, paths = report_of(folder), object_paths(folder)
    assert report["success"] and report["controller"] == "pd" and report["robot"] == (robot or "panda")
    assert paths["cubeA"][-1, :3] - paths["cubeB"][-1, :3] == pytest.approx((0, 0, 0.045), abs=0.02)
    assert Trace(folder).header.physics_model().body("cubeB").mass == pytest.approx(0.125)
    assert verify(folder) == report["frames"]
    assert any(note.endswith("the gripper of Sawyer.") for note in Trace(folder).reference().notes)


def test_a_simulated_push_moves_its_object_and_generates_nothing(tmp_path):
    demo = write_stack(tmp_path, pushes=True)
    (folder,) = reenact.replay(demo, out=tmp_path / "run")
    path = object_paths(folder)["cubeA"]
    assert report_of(folder)["success"] and np.linalg.norm(path[-1, :3] - path[0, :3]) == pytest.approx(0.08, abs=0.015)
    with pytest.raises(InputError, match="Only picks and placements"):
        reenact.generate(demo, out=tmp_path / "more")


def test_a_simulated_task_fails_if_an_object_ends_elsewhere(tmp_path):
    class Still:
        def reset(self, reference, state):
            self.pose = state.joint_pos.copy()

        def step(self, state):
            return reenact.Command(position=self.pose, kp=np.full(9, 2000.0), kd=np.full(9, 100.0))

    (folder,) = reenact.replay(write_stack(tmp_path), controller=Still(), out=tmp_path / "run")
    assert "the cubeA ended 20.6 cm from where the demonstration left it" in report_of(folder)["failure"]


def test_a_short_lift_by_a_gripper_that_never_closes_fails_in_physics(tmp_path):
    (folder,) = reenact.replay(write_stack(tmp_path, closes=False, rows=43), out=tmp_path / "run")
    report = report_of(folder)
    assert report["controller"] == "pd" and "the cubeA ended 1.8 cm from" in report["failure"]


@pytest.mark.parametrize(
    ("changes", "words"), [({"has_door": True}, "moves the joint hinge"), ({"has_actions": False}, "its `actions`")]
)
def test_a_demonstration_that_cannot_be_replayed_says_why(tmp_path, changes, words):
    with pytest.raises(InputError, match=words):
        reenact.open_dataset(write_stack(tmp_path, **changes))[0]


def test_a_file_that_the_program_has_open_is_read(tmp_path):
    with h5py.File(demo := write_stack(tmp_path)):
        assert len(reenact.open_dataset(demo)[0].time) == 113


def test_arms_are_told_apart_by_their_shape_and_not_by_their_joints_names():
    pairs = [("panda", "xarm7"), ("so101", "ur5e"), ("so101", "so101_bimanual"), ("piper", "piper_single")]
    assert [is_same_arm(*map(load_robot, pair)) for pair in pairs] == [False, False, True, True]


@pytest.mark.parametrize(
    "robot", ["ur5e", *(pytest.param(name, marks=SLOW) for name in ("panda", "xarm7", "piper_single"))]
)
def test_an_so101s_pick_lifts_the_cube_on_another_arm(samples, tmp_path, robot):
    (folder,) = reenact.replay(
        samples / "arms/so101_normalised", robot=robot, episode=3, out=tmp_path / "run", **pick(tmp_path)
    )
    report = report_of(folder)
    assert (
        report["success"]
        and report["transfer"]["from"] == "so101"
        and np.ptp(object_paths(folder)["cube"][:, 2]) > 0.03
    )
    assert not [each for each in report["findings"] if each["kind"] == "collision" and each["where"] == "reference"]


def test_generated_episodes_succeed_with_the_objects_moved_and_a_resumed_run_gives_the_same(tmp_path):
    demo, settings = write_stack(tmp_path), {"spread_m": 0.06, "spread_deg": 40, "seed": 3}
    run = reenact.generate(demo, count=2, out=tmp_path / "run", **settings)
    summary, folders = json.loads((run / "generate.json").read_text()), [run / f"episode_{n}" for n in range(2)]
    assert summary["episodes"] == 2 <= summary["attempts"] and (run / "generate.png").stat().st_size
    for folder, row in zip(folders, (row for row in summary["placements"] if row["success"]), strict=True):
        paths = object_paths(folder)
        assert paths["cubeA"][0, :2] == pytest.approx(row["objects"]["cubeA"][:2], abs=1e-4)
        assert 0 < np.linalg.norm(paths["cubeB"][0, :2] - (0.5, 0.1)) <= 0.06
        assert paths["cubeA"][-1, :3] - paths["cubeB"][-1, :3] == pytest.approx((0, 0, 0.045), abs=0.02)
        assert report_of(folder)["success"] and verify(folder)

    with pytest.raises(InputError, match="exists"):
        reenact.generate(demo, count=2, out=run, **settings)
    with pytest.raises(InputError, match="another spread_m"):
        reenact.generate(demo, count=2, out=run, resume=True, **settings | {"spread_m": 0.01})
    digest, first = report_of(folders[1])["trace_digest"], (folders[0] / "report.json").stat().st_mtime_ns
    (folders[1] / "report.json").unlink()
    reenact.generate(config=run / "run.yaml", out=run, resume=True)
    assert report_of(folders[1])["trace_digest"] == digest and (folders[0] / "report.json").stat().st_mtime_ns == first
    reenact.generate(config=run / "run.yaml", out=run, count=1, resume=True)
    assert json.loads((run / "generate.json").read_text()) == summary


def test_a_fitted_arm_that_sags_generates_picks_within_its_motors_range(samples, tmp_path):
    dataset, arm = samples / "arms/so101_normalised", tmp_path / "arm.yaml"
    servo = "{kp: 6, kd: 1, damping: 0.5, friction: 0.05, armature: 0.03, offset: 0}"
    arm.write_text(f"extends: so101\nbase_height: 0.02\nservos: {{delay: 0.1, joints: {{shoulder_lift: {servo}}}}}")
    run = reenact.generate(dataset, episode=0, robot=arm, count=2, spread_m=0.1, out=tmp_path / "run", **pick(tmp_path))
    episode, robot = reenact.open_dataset(dataset)[0], load_robot("so101")
    bounds = JointColumns(episode, robot, match_joints(episode, robot)[0], []).bounds
    for folder in (run / "episode_0", run / "episode_1"):
        assert np.ptp(object_paths(folder)["cube"][:, 2]) > 0.03
        joints = Trace(folder).reference().joint_pos[:, robot.index(bounds)]
        assert np.abs(joints - joints.clip(*np.transpose([*bounds.values()]))).max() < 1e-6


@SLOW
def test_workers_and_perturbations_give_the_same_successful_episodes(samples, tmp_path):
    flags = [samples / "arms/so101_normalised", "--episode", "0,1", "--count", 4, "--perturb", "mass,friction"]
    flags += ["--scene", pick(tmp_path)["scene"], "--place", "cube"]
    for jobs in (1, 2):
        assert "4 episodes" in succeed("generate", *flags, "--jobs", jobs, "--out", tmp_path / str(jobs)).stdout
    reports = [[report_of(tmp_path / str(jobs) / f"episode_{n}") for n in range(4)] for jobs in (1, 2)]
    assert [each["trace_digest"] for each in reports[0]] == [each["trace_digest"] for each in reports[1]]
    assert all(each["success"] and each["perturbation"] for each in reports[0])
    assert [each["generate"]["source_episode"] for each in reports[0]] == [0, 1, 0, 1]


def test_a_recording_with_no_object_generates_nothing(samples, tmp_path):
    with pytest.raises(InputError, match=r"no gripper carries an object.*--place"):
        reenact.generate(samples / "arms/so101_normalised", episode=0, out=tmp_path / "run")
    assert not (tmp_path / "run").exists()
