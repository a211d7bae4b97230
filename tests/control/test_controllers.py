import json

import numpy as np
import onnx
import pytest
from scipy.spatial.transform import Rotation

import reenact
from reenact.errors import InputError
from reenact.kinematics.forward import Kinematics
from support.commands import report_of
from support.models import pendulum, resting, run


def with_metadata(source, target, change):
    model = onnx.load(source)
    metadata = {entry.key: entry.value for entry in model.metadata_props}
    change(metadata)
    onnx.helper.set_model_props(model, metadata)
    onnx.save(model, target)
    return target


@pytest.mark.slow
def test_the_whole_dance_tracks_within_the_published_error(tmp_path):
    [folder] = reenact.replay("sample:dance", controller="tracker", out=tmp_path)
    report = report_of(folder)
    assert (report["frames"], report["success"]) == (6574, True)
    assert report["tracking"]["joint_error_mean_rad"] <= 0.11


def test_the_tracker_stands_whichever_way_it_faces(g1):
    reference = resting(g1, 5, whole_body=True)
    reference.root_pose[:, 3:] = Rotation.from_euler("z", 2.5).as_quat(scalar_first=True)
    states, outcome = run(g1, reference, controller="tracker")
    assert outcome.success and np.linalg.norm(states[-1].root_pose[:2]) < 0.1


def test_holosomas_older_tracker_with_only_names_and_gains_plays_its_own_clip(g1, tmp_path):
    [folder] = reenact.replay(g1.policy("tracker").with_name("fastsac_g1_29dof_dancing.onnx"), duration=8, out=tmp_path)
    report = report_of(folder)
    assert report["success"] and report["tracking"]["mpjpe_local_mm"] < 40


def test_an_observation_term_that_we_cannot_fill_is_named(g1, tmp_path):
    def add_term(metadata):
        config = json.loads(metadata["experiment_config"])
        config["observation"]["groups"]["actor_obs"]["terms"]["obj_pos_b"] = {"scale": 1}
        metadata["experiment_config"] = json.dumps(config)

    policy = with_metadata(g1.policy("tracker"), tmp_path / "more.onnx", add_term)
    with pytest.raises(InputError, match="more.onnx.*'obj_pos_b'.*Valid: .*motion_command"):
        run(g1, resting(g1, 1), controller="tracker", policy=policy)


def test_a_policy_of_another_family_or_cut_off_is_refused(g1, tmp_path):
    with pytest.raises(InputError, match="is a walking policy.*--controller decoupled"):
        run(g1, resting(g1, 1), controller="tracker", policy=g1.policy("decoupled"))
    (tmp_path / "cut.onnx").write_bytes(g1.policy("tracker").read_bytes()[:50_000])
    with pytest.raises(InputError, match="cut.onnx is not a whole ONNX model"):
        run(g1, resting(g1, 1), controller="tracker", policy=tmp_path / "cut.onnx")


def test_decoupled_stands_with_its_arms_held_out(g1):
    reference = resting(g1, 8)
    reference.joint_pos[:, g1.index(["left_shoulder_pitch_joint", "right_shoulder_pitch_joint"])] = -1.0
    states, outcome = run(g1, reference, controller="decoupled")
    assert outcome.success and outcome.report["tracking"]["drift_max_m"] < 0.1
    assert outcome.report["tracking"]["joint_error_mean_rad"] < 0.02
    assert states[-1].root_pose[2] > 0.7


def test_decoupled_walks_a_path_and_stops_at_its_end(g1):
    reference = resting(g1, 10, whole_body=True)
    share = np.clip((np.arange(500) / 50 - 1) / 5, 0, 1)
    reference.root_pose[:, :2] = np.outer(share, [1.5, 0.5])
    reference.root_pose[:, 3:] = Rotation.from_euler("z", share[:, None]).as_quat(scalar_first=True)
    states, outcome = run(g1, reference, controller="decoupled")
    assert outcome.success and np.allclose(states[-1].root_pose[:2], [1.5, 0.5], atol=0.15)
    assert np.abs(states[-1].root_vel).max() < 0.1


def test_real_teleoperation_plays_with_the_robot_standing(samples, tmp_path):
    for folder in reenact.replay(samples / "lerobot_g1_inspire", episode="0,41,99", out=tmp_path):
        report = report_of(folder)
        assert (report["controller"], report["success"]) == ("decoupled", True)
        assert report["tracking"]["drift_max_m"] < 0.06 and report["tracking"]["joint_error_mean_rad"] < 0.03


def test_every_sample_motion_plays_kinematically_from_the_floor(samples, g1, tmp_path):
    motions = sorted((samples / "g1_motions").iterdir())
    assert len(motions) == 5
    for motion in motions:
        [folder] = reenact.replay(motion, controller="kinematic", out=tmp_path / motion.name)
        report, first = report_of(folder), next(reenact.Trace(folder).states())
        assert report["success"] and report["tracking"]["joint_error_mean_rad"] == 0
        assert reenact.verify(folder) == report["frames"]
        assert abs(Kinematics(g1).lowest_point(first.joint_pos, first.root_pose)) < 0.01


def test_a_users_class_in_float32_is_recorded_exactly(tmp_path):
    [folder] = reenact.replay("sample:dance", controller="support.models:Wave", duration=0.4, out=tmp_path)
    assert reenact.verify(folder) == 20
    assert report_of(folder)["controller"].endswith(":Wave")


def test_a_balancing_controller_refuses_a_bolted_robot(tmp_path):
    robot = pendulum(tmp_path)
    with pytest.raises(InputError, match="has a fixed base"):
        run(robot, resting(robot, 1), controller="tracker")
