import json
import threading

import numpy as np
import pytest

import reenact
from reenact.data import Command
from reenact.errors import InputError
from support.commands import report_of
from support.models import pendulum, resting
from support.person import posed, walking_angles, write_bvh
from support.sonic import write_sonic


@pytest.fixture(scope="module")
def walk(tmp_path_factory):
    return write_bvh(tmp_path_factory.mktemp("walk") / "walk.bvh", posed(walking_angles(4)))


def played(motion, out, **settings):
    [folder] = reenact.replay(motion, **{"controller": "twist2"} | settings, out=out)
    return folder, report_of(folder)


def test_a_refined_run_is_closer_and_no_shakier_and_is_made_of_ordinary_commands(walk, tmp_path):
    _, plain = played(walk, tmp_path / "plain", max_drift_m=0.05)
    folder, refined = played(walk, tmp_path / "refined", refine="quick")
    assert refined["tracking"]["mpjpe_global_mm"] < plain["tracking"]["mpjpe_global_mm"] / 3
    assert refined["tracking"]["acceleration_error_mm"] < 1.2 * plain["tracking"]["acceleration_error_mm"]
    assert (plain["refined"], refined["refined"], refined["success"]) == (None, "quick", True)
    assert any(each["kind"] == "drift" and "--refine quick" in each["text"] for each in plain["findings"])
    assert reenact.verify(folder) == refined["frames"]
    assert all(
        isinstance(each.action, Command) and each.action.torque is None for each in reenact.Trace(folder).commands()
    )


@pytest.mark.parametrize(("refine", "duration"), [("quick", 1.0), ("thorough", 0.4)])
def test_the_bits_do_not_depend_on_the_threads(walk, tmp_path, refine, duration):
    runs = [played(walk, tmp_path / str(n), refine=refine, duration=duration, threads=n) for n in (1, 3)]
    assert runs[0][1]["trace_digest"] == runs[1][1]["trace_digest"]


@pytest.mark.parametrize("duration", [0.02, 0.04, 0.33])
def test_a_motion_may_be_shorter_than_the_horizon(walk, tmp_path, duration):
    _, report = played(walk, tmp_path, refine="quick", duration=duration)
    assert (report["success"], report["frames"]) == (True, np.ceil(duration * 50))


def test_the_search_knows_of_the_pushes_friction_masses_and_latency(walk, tmp_path):
    folder, report = played(walk, tmp_path, refine="quick", duration=2, perturb="push=0.5,friction,mass,latency")
    assert report["success"] and reenact.verify(folder) == 100


def test_a_fall_that_nothing_can_prevent_is_reported_as_one(walk, tmp_path):
    folder, report = played(walk, tmp_path, refine="quick", duration=2, perturb="push=10")
    assert report["failure_kind"] == "fall" and reenact.verify(folder) == report["frames"]


def test_a_refined_run_starts_with_the_references_velocity_and_a_plain_one_at_rest(walk, tmp_path):
    plain, refined = (reenact.Trace(played(walk, tmp_path / n, refine=n, duration=1)[0]) for n in ("off", "quick"))
    first, reference = next(refined.states()), refined.reference()
    assert not next(plain.states()).qvel.any() and np.abs(reference.root_vel[0]).max() > 0.2
    assert np.array_equal(first.root_vel, reference.root_vel[0])
    assert np.array_equal(first.joint_vel, reference.joint_vel[0])


def test_a_glitch_in_the_first_frame_does_not_make_a_refined_run_worse_than_the_plain_one(g1, tmp_path):
    """Its velocity would throw the robot over."""
    standing = resting(g1, 1)
    root_pose = standing.root_pose.copy()
    root_pose[0, 0] -= 0.12
    motion = reenact.Episode(
        time=np.arange(50) / 50, joint_names=g1.joint_names, joint_pos=standing.joint_pos, root_pose=root_pose
    )
    plain, (folder, refined) = played(motion, tmp_path / "a")[1], played(motion, tmp_path / "b", refine="quick")
    assert plain["success"] and refined["success"] and not next(reenact.Trace(folder).states()).qvel.any()
    assert refined["tracking"]["mpjpe_global_mm"] <= plain["tracking"]["mpjpe_global_mm"]


def test_an_arm_that_nothing_can_improve_is_played_plainly(tmp_path):
    robot = pendulum(tmp_path)
    still = reenact.Episode(time=np.array([0, 0.5]), joint_names=("swing",), joint_pos=np.zeros((2, 1)))
    reports = [
        played(still, tmp_path / each, robot=robot.path, controller="pd", refine=each)[1] for each in ("off", "quick")
    ]
    assert reports[0]["trace_digest"] == reports[1]["trace_digest"]


def test_the_joints_of_a_recorded_arm_are_followed_no_worse(samples, tmp_path):
    plain, refined = (
        played(samples / "arms/so101_normalised", tmp_path / each, controller="pd", start=2, duration=1.5, refine=each)
        for each in ("off", "quick")
    )
    assert refined[1]["tracking"]["joint_error_mean_rad"] <= plain[1]["tracking"]["joint_error_mean_rad"]


@pytest.mark.parametrize("episode", [pytest.param(4, marks=pytest.mark.slow), 5])
def test_the_motions_that_refining_can_make_worse_are_not(samples, tmp_path, episode):
    plain, refined = (
        played(samples / "tracking_suite", tmp_path / each, episode=episode, duration=5.5, refine=each)[1]
        for each in ("off", "quick")
    )
    assert refined["tracking"]["mpjpe_global_mm"] <= plain["tracking"]["mpjpe_global_mm"]
    assert "collision" not in {each["kind"] for each in refined["findings"]}


def cube_scene(tmp_path):
    cube = {"size": [0.0125] * 3, "position": [0.3, 0, 0.0125], "mass": 0.02}
    task = {"task": {"object": "cube", "lift_m": 0.03}}
    (scene := tmp_path / "pick.yaml").write_text(
        json.dumps({"firm_contacts": True, "objects": {"cube": cube}, "success": task})
    )
    return scene


@pytest.mark.slow
@pytest.mark.parametrize("episode", range(7))
def test_an_so101_lifts_the_cube_in_each_recorded_pick_even_after_a_miss(samples, tmp_path, episode):
    settings = {"episode": episode, "controller": "pd", "scene": cube_scene(tmp_path), "place": "cube"}
    folder, report = played(samples / "arms/so101_normalised", tmp_path / "run", **settings, refine="quick")
    assert report["success"] and reenact.verify(folder) == report["frames"]
    assert reenact.Trace(folder).arrays().objects["cube"][:, 2].max() > 0.0125 + 0.03


def test_an_so101_lifts_a_cube_that_lies_2_cm_from_where_the_recording_expects_it(samples, tmp_path):
    settings = {"episode": 6, "source": "action", "controller": "auto", "scene": cube_scene(tmp_path), "place": "cube"}
    runs = {
        name: played(samples / "arms/so101_normalised", tmp_path / name, **settings, **more)
        for name, more in (
            ("expected", {}),
            ("moved", {"perturb": "objects=0.02"}),
            ("refined", {"perturb": "objects=0.02", "refine": "quick"}),
        )
    }
    assert [report["success"] for _, report in runs.values()] == [True, False, True]
    assert runs["moved"][1]["failure"].endswith("(try --refine quick)")
    expected, _, refined = (reenact.Trace(folder).arrays().qpos[:, -7:-4] for folder, _ in runs.values())
    assert np.linalg.norm(refined[0] - expected[0]) == pytest.approx(0.02) and refined[:, 2].max() > 0.0425
    assert reenact.verify(runs["refined"][0]) == runs["refined"][1]["frames"]


def test_an_export_that_was_traced_for_one_robot_is_refined_too(tmp_path):
    runs = [
        played("sample:dance", tmp_path / each, controller="tracker", duration=2, refine=each)[1]
        for each in ("off", "quick")
    ]
    assert runs[1]["tracking"]["mpjpe_global_mm"] < runs[0]["tracking"]["mpjpe_global_mm"]


def test_sonic_is_refined_and_records_the_tokens_that_it_chose(walk, tmp_path):
    model = write_sonic(tmp_path / "sonic")
    folder, report = played(walk, tmp_path / "run", controller="sonic", policy=model, refine="quick", duration=0.3)
    assert report["refined"] == "quick" and reenact.verify(folder) == report["frames"]
    assert next(reenact.Trace(folder).commands()).action.signals["token"].shape == (64,)


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"controller": "kinematic"}, "controller is kinematic"), ({"perturb": "noise"}, "not go with --perturb noise")],
)
def test_what_cannot_be_refined_is_refused(walk, tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        played(walk, tmp_path / "run", refine="quick", duration=0.1, **settings)
    assert not (tmp_path / "run").exists()


@pytest.mark.slow
def test_looking_ahead_lifts_the_box_that_plain_twist2_leaves(tmp_path):
    runs = [played("sample:box_lift_object", tmp_path / each, refine=each)[1] for each in ("off", "thorough")]
    assert [run["success"] for run in runs] == [False, True]


def test_a_recording_of_two_tools_at_its_own_rate_is_refined(samples, tmp_path):
    _, report = played(samples / "handumi_derived", tmp_path, refine="quick", duration=0.5)
    assert (report["success"], report["refined"], report["frames"]) == (True, "quick", 25)


def test_a_policy_that_was_trained_on_the_motion_is_not_made_worse(samples, tmp_path):
    file = samples / "policies/mjlab_spinkick.onnx"
    plain, refined = (
        played(file, tmp_path / each, controller="tracker", policy=file, refine=each)[1]["tracking"]
        for each in ("off", "quick")
    )
    assert refined["mpjpe_global_mm"] < plain["mpjpe_global_mm"]
    assert refined["mpjpe_local_mm"] < 1.1 * plain["mpjpe_local_mm"]


def test_no_thread_of_the_search_outlives_it(tmp_path):
    before = set(threading.enumerate())
    reenact.replay("sample:dance", controller="twist2", refine="quick", duration=0.1, out=tmp_path)
    assert not [each for each in set(threading.enumerate()) - before if "ThreadPool" in each.name]
