"""Datasets with one fault put into an episode's action, state or length."""

import csv
import json

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter1d

import reenact
from reenact.checks.training import Peers, check_training_rows
from reenact.data import TrainingRows
from support.arms import FPS, gripper_urdf, saved, write_dataset
from support.commands import report_of

NAMES = ["shoulder", "elbow", "gripper"]


def teleoperated(seed, rows=240, lag=3):
    """The state and the action: a smooth random path, which the arm follows `lag` rows later, and one grasp."""
    rng, margin = np.random.default_rng(seed), 60
    path = gaussian_filter1d(rng.normal(size=(rows + 2 * margin, 2)), 12, axis=0)
    path = 0.8 * path / np.ptp(path[margin:-margin], axis=0)
    grip = gaussian_filter1d(0.03 * (np.abs(np.linspace(-1, 1, len(path))) < 0.2), 4)
    action = np.c_[path, grip]
    state = action[margin - lag :][:rows] + rng.normal(0, 1e-3, (rows, 3)) * (1, 1, 0.01)
    return state, action[margin:][:rows]


def spoil(fault, seed):
    state, action = teleoperated(seed, 720 if fault == "length" else 240, 33 if fault == "lag" else 3)
    match fault:
        case "constant_action":
            action[:] = 0
        case "non_finite":
            action[100:110] = np.nan
        case "not_following":
            state[:, 1] = state[0, 1]
        case "glitch":
            action[100, 0] += 3
        case "unused_gripper":
            state[:, 2] = action[:, 2] = 0
        case "motion":
            state[:, :2], action[:, :2] = 0.1 * state[:, :2], 0.1 * action[:, :2]
    return state, action


FAULTS = ["constant_action", "lag", "non_finite", "not_following", "unused_gripper", "motion", "length", "glitch"]


def rows_of(state, action):
    state, action = (dict(zip(NAMES, each.T, strict=True)) for each in (state, action))
    features = {"action": np.array(list(action.values())).T}
    return TrainingRows(time=np.arange(len(features["action"])) / FPS, state=state, action=action, features=features)


def kinds(episodes):
    peers = Peers(rows := [rows_of(*each) for each in episodes])
    return [[kind for kind, found in check_training_rows(each, each, peers).items() if found] for each in rows]


@given(st.integers(0, 10_000), st.sampled_from(FAULTS), st.sampled_from([1.0, 57.3, 651.9]))
def test_each_fault_is_found_alone_and_in_any_unit(seed, fault, unit):
    episodes = [spoil(fault, seed), *(teleoperated(seed + number) for number in range(1, 9))]
    spoiled, *sound = kinds([(unit * state, unit * action) for state, action in episodes])
    assert spoiled == [fault.replace("glitch", "not_following")] and sound == [[]] * 8


def test_actions_in_another_unit_and_velocities_are_no_faults():
    episodes = [teleoperated(seed) for seed in range(6)]
    assert kinds([(state, 5 - 57.3 * action) for state, action in episodes]) == [[]] * 6
    assert kinds([(state, np.gradient(action, axis=0) * FPS) for state, action in episodes]) == [[]] * 6


def test_a_gripper_that_an_object_stops_is_no_fault():
    episodes = [teleoperated(seed) for seed in range(6)]
    episodes[0][0][:, 2] = episodes[0][0][:, 2].clip(max=0.012)
    assert kinds(episodes) == [[]] * 6


def test_a_fault_that_every_episode_has_is_still_found():
    assert kinds([teleoperated(seed, lag=-30) for seed in range(3)]) == [["lag"]] * 3


@pytest.mark.parametrize("column", [0, 2])
def test_one_column_whose_action_is_zero_in_every_episode_is_found(column):
    episodes = [teleoperated(seed) for seed in range(3)]
    for state, action in episodes:
        state[:, 2], action[:, 2], action[:, column] = 30 * state[:, 2], 30 * action[:, 2], 0
    assert kinds(episodes) == [["constant_action"]] * 3


def test_faults_are_found_even_where_most_episodes_have_no_actions():
    episodes = [spoil("constant_action", seed) for seed in range(5)] + [teleoperated(seed) for seed in range(3)]
    episodes[-1][1][120:] = 2
    assert kinds(episodes) == [["constant_action"]] * 5 + [[], [], ["not_following"]]


@pytest.mark.parametrize("command", [lambda grip: 0.03 - grip, lambda grip: 0 * grip])
def test_a_gripper_that_moves_against_its_command_or_without_one_is_found(command):
    episodes = [teleoperated(seed) for seed in range(6)]
    episodes[0][1][:, 2] = command(episodes[0][1][:, 2])
    assert kinds(episodes) == [["not_following"]] + [[]] * 5


def test_a_slow_robot_and_a_joint_that_hardly_moves_are_no_faults():
    episodes = [teleoperated(seed, lag=24 + seed % 4) for seed in range(8)]
    for number, (state, action) in enumerate(episodes):  # The elbow rests somewhere else each time.
        state[:, 1], action[:, 1] = 0.01 * state[:, 1] + number / 8, 0.02 * action[:, 1] + number / 8
    assert kinds(episodes) == [[]] * 8


@pytest.fixture(scope="module")
def spoiled(tmp_path_factory):
    """The dataset and its robot. The even episodes, which share a task, have the faults."""
    folder, episodes = tmp_path_factory.mktemp("spoiled"), []
    for number in range(16):
        state, action = spoil(FAULTS[number // 2], number) if number % 2 == 0 and number < 12 else teleoperated(number)
        episodes.append({"observation.state": state, "action": action})
    dataset = write_dataset(folder / "dataset", *episodes, names=NAMES)
    return dataset, saved(folder / "arm.urdf", gripper_urdf())


def test_the_audit_names_each_episodes_own_fault(spoiled, tmp_path):
    audit = reenact.audit(spoiled[0], robot=str(spoiled[1]), out=tmp_path)
    found = {row.episode: row.reasons for row in audit.rows if row.reasons}
    assert found == {2 * number: [fault.replace("_", " ")] for number, fault in enumerate(FAULTS[:6])}
    with audit.table.open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert (rows[2]["measure"], float(rows[2]["worst"])) == ("lag, s", pytest.approx(1.1))
    assert (rows[4]["measure"], rows[4]["worst"], rows[4]["worst_at"]) == ("non finite, rows", "10.0000", "3.33")


def test_one_episode_has_the_same_findings_when_it_is_replayed_alone(spoiled, tmp_path):
    [folder] = reenact.replay(spoiled[0], robot=spoiled[1], episode=8, out=tmp_path)
    [finding] = report_of(folder)["findings"]
    assert (finding["kind"], finding["where"], report_of(folder)["verdict"]) == ("unused_gripper", "data", "review")


def test_an_audit_of_a_part_vouches_for_that_part_alone(spoiled, tmp_path):
    settings = {"robot": str(spoiled[1]), "episode": "3-4"}
    audit = reenact.audit(spoiled[0], **settings, duration=2, out=tmp_path / "head")
    assert "2 of 2 pass, checked only 0 to 2 s: --episode 3-4 --duration 2" in str(audit)
    assert (
        "only 0 to 2 s" in audit.page.read_text()
        and "length" not in report_of(tmp_path / "head/arm/episode_4")["checks"]
    )
    later = reenact.audit(spoiled[0], **settings, start=3, duration=2, out=tmp_path / "later").rows[1]
    assert (later.reasons, later.part, later.worst_at) == (["non finite"], "3 to 5 s", pytest.approx(1 / 3, abs=1e-3))
    assert "only" not in str(reenact.audit(spoiled[0], **settings, duration=60, out=tmp_path / "whole"))


def test_any_feature_that_is_not_finite_is_found_and_one_that_the_files_lack_is_not(spoiled, tmp_path):
    state, action = teleoperated(0)
    columns = {"observation.state": state, "action": action, "observation.effort": np.where(state > 9, 0, np.inf)}
    dataset = write_dataset(tmp_path / "dataset", columns, names=NAMES)
    info = json.loads((dataset / "meta/info.json").read_text())
    info["features"]["observation.force"] = {"dtype": "float32", "shape": [3]}
    saved(dataset / "meta/info.json", json.dumps(info))
    [finding] = report_of(reenact.replay(dataset, robot=spoiled[1], out=tmp_path / "run")[0])["findings"]
    assert (finding["kind"], finding["subject"], finding["value"]) == ("non_finite", "observation.effort", 240)


def test_the_actions_of_a_folder_of_hdf5_files_are_checked(spoiled, tmp_path):
    (tmp_path / "takes").mkdir()
    for number, fault in enumerate([None, "lag", None, "non_finite"]):
        with h5py.File(tmp_path / f"takes/episode_{number}.hdf5", "w") as file:
            state, action = spoil(fault, number)
            file["observations/qpos"], file["action"] = state, action[:-1]
    columns = saved(tmp_path / "map.yaml", "joints:\n  shoulder, elbow: observations/qpos[0:2]\n")
    audit = reenact.audit(tmp_path / "takes", robot=str(spoiled[1]), columns=columns, out=tmp_path / "audit")
    assert [row.reasons for row in audit.rows] == [[], ["lag"], [], ["non finite"]]


def test_real_recordings_pass_but_for_their_real_faults(samples, menagerie, tmp_path):
    assert "7 of 7 pass" in str(reenact.audit(samples / "arms/so101_normalised", out=tmp_path / "one"))
    rows = reenact.audit(samples / "arms/so101_bimanual_degrees", episode="8,9,19", out=tmp_path / "two").rows
    assert [row.reasons for row in rows] == [[], ["length"], ["length", "unused gripper"]]
