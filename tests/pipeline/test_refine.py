import threading

import numpy as np
import pytest

import reenact
from reenact.data import Command
from reenact.errors import InputError
from reenact.pipeline.refine import rollouts
from reenact.pipeline.refine.controller import Refined
from reenact.pipeline.refine.cost import Cost
from reenact.pipeline.refine.search import Search
from support.commands import report_of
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
    assert refined["tracking"]["mpjpe_global_mm"] < plain["tracking"]["mpjpe_global_mm"] / 4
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


def test_the_search_knows_of_the_pushes_friction_and_masses(walk, tmp_path):
    folder, report = played(walk, tmp_path, refine="quick", duration=2, perturb="push=0.5,friction,mass")
    assert report["success"] and reenact.verify(folder) == 100


def test_a_fall_that_nothing_can_prevent_is_reported_as_one(walk, tmp_path):
    folder, report = played(walk, tmp_path, refine="quick", duration=2, perturb="push=10")
    assert report["failure_kind"] == "fall" and reenact.verify(folder) == report["frames"]


@pytest.fixture
def never_going_back(monkeypatch):
    monkeypatch.setattr(Search, "_go_back", lambda *_: pytest.fail("The search took the robot for fallen."))


def test_a_candidate_that_was_dropped_for_lagging_is_played_out_when_the_leaders_fall(
    walk, tmp_path, monkeypatch, never_going_back
):
    def falls_if_alone(_, frame, qpos):
        """Dropped candidates all have the same row."""
        return np.full(len(qpos), len(np.unique(qpos, axis=0)) <= 2)

    monkeypatch.setattr(rollouts, "_HOPELESS", 1.0)
    monkeypatch.setattr(rollouts, "_HOPELESS_MARGIN", 1e-12)
    monkeypatch.setattr(Cost, "has_fallen", falls_if_alone)
    assert played(walk, tmp_path, refine="quick", duration=0.3)[1]["success"]


def test_a_robot_that_is_metres_from_its_path_has_not_fallen(walk, tmp_path, monkeypatch, never_going_back):
    of = Cost.of
    monkeypatch.setattr(Cost, "of", lambda cost, errors: of(cost, errors) + 10)
    assert played(walk, tmp_path, refine="quick", duration=0.3)[1]["success"]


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
    [({"controller": "kinematic"}, "this run's is kinematic"), ({"perturb": "noise"}, "neither noise nor latency")],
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


def test_no_thread_of_the_search_outlives_a_step(tmp_path, monkeypatch):
    before, left, step = set(threading.enumerate()), [], Refined.step

    def watched(controller, state):
        action = step(controller, state)
        left.append([each for each in set(threading.enumerate()) - before if "ThreadPool" in each.name])
        return action

    monkeypatch.setattr(Refined, "step", watched)
    reenact.replay("sample:dance", controller="twist2", refine="quick", duration=0.1, out=tmp_path)
    assert left and not any(left)
