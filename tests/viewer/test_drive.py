import json
import math
import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from reenact.control.policy.actors import read_actor
from reenact.control.policy.formats import walking_policy
from reenact.errors import InputError
from reenact.settings.view import ViewSettings
from reenact.trace import Trace
from reenact.viewer.checkpoints import CheckpointWatcher
from reenact.viewer.drive import Drive
from reenact.viewer.manual import ManualDrive
from reenact.viewer.training import TrainingSource
from support.commands import succeed, wait_until

LAYOUT = Path(__file__).parents[2] / "docs/examples/g1_walking.yaml"


def run(source, seconds):
    for _ in range(round(50 * seconds)):
        snapshot = source.advance(0.02)
    return snapshot


@pytest.mark.parametrize("robot", ["g1", "t1"])
def test_a_robot_walks_where_it_is_told_and_stops(robot):
    manual = ManualDrive(ViewSettings.of(robot=robot, command="0.5,0,0"))
    x, y, _ = run(manual, 4).qpos[:3]
    assert 1 < x < 3
    assert abs(y) < 0.4
    manual.velocity_input.hold("page", (0, 0, 0), 0)
    place = run(manual, 2).qpos[:2]
    assert run(manual, 2).qpos[:2] == pytest.approx(place, abs=0.05)
    assert manual.drive.failure is None


@pytest.mark.parametrize(("on", "off"), [(25, 10), (10, 10), (25, 25), (25, 50)])
@pytest.mark.parametrize("command", [(0, 0.5, 0), (0, -0.5, 0), (0.5, 0, 0)])
def test_a_tapped_command_goes_the_way_of_a_held_one(g1, command, on, off):
    drive = Drive(g1, walking_policy(None, g1))
    for tick in range(350):
        drive.step(command if tick % (on + off) < on else (0, 0, 0))
    assert drive.failure is None and drive.state.root_pose[:2] @ command[:2] / 0.5 > 0.3


def test_unitrees_walker_follows_the_pad_from_its_folder(samples):
    manual = ManualDrive(ViewSettings.of(drive=True, policy=str(samples / "policies/unitree_rl_lab_walk")))
    run(manual, 1)
    for shares, wanted in (
        ((0.5, 0, 0), (0.5, 0)),
        ((0, 1, 0), (0, 0.3)),
        ((0, 0, 0), (0, 0)),
    ):  # It walks 0.3 sideways.
        manual.velocity_input.hold("page", shares, math.inf)
        start = run(manual, 1).qpos[:2]
        assert (run(manual, 2).qpos[:2] - start) / 2 == pytest.approx(wanted, abs=0.13)
    assert manual.drive.failure is None


def test_saved_drives_are_traces_that_verify_and_never_replace_one_another(tmp_path):
    manual = ManualDrive(ViewSettings.of(command="0.4,0,0.3", out=str(tmp_path)))
    for _ in range(2):
        snapshot = run(manual, 1)
        manual.save()
    manual.close()
    assert [Trace(tmp_path / f"episode_{n}").contents.states for n in (0, 1)] == [51, 101]
    assert np.array_equal(list(Trace(tmp_path / "episode_1").states())[-1].qpos, snapshot.qpos)
    assert "all 101 states" in succeed("verify", tmp_path).stdout


def test_a_long_walk_is_saved_in_parts_that_leave_no_gap(tmp_path, monkeypatch):
    monkeypatch.setattr("reenact.viewer.drive.KEPT_SECONDS", 1)
    manual = ManualDrive(ViewSettings.of(out=str(tmp_path)))
    run(manual, 1)  # Standing still is not worth a trace.
    manual.velocity_input.hold("page", (0.4, 0, 0), math.inf)
    snapshot = run(manual, 2.5)
    manual.save()
    manual.close()
    parts = [Trace(folder).arrays().qpos for folder in sorted(tmp_path.glob("episode_*"))]
    assert [len(part) for part in parts] == [51, 51, 26]
    assert np.array_equal([part[-1] for part in parts], [parts[1][0], parts[2][0], snapshot.qpos])
    assert manual.saver.rows["saved"] == f"{tmp_path / 'episode_2'} (3.0 to 3.5 s)"


def test_a_robot_left_under_a_script_writes_one_part_and_tells_of_each_that_it_drops(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("reenact.viewer.drive.KEPT_SECONDS", 1)
    manual = ManualDrive(ViewSettings.of(command="0.4,0,0", out=str(tmp_path)))
    assert run(manual, 2.5).right["previous drive"] == "1.0 to 2.0 s, not saved"
    manual.close()
    assert [folder.name for folder in tmp_path.glob("episode_*")] == ["episode_0"]
    assert re.findall("A drive of (.*) was not saved", capsys.readouterr().err) == ["1.0 to 2.0 s", "2.0 to 2.5 s"]


def test_a_drive_that_cannot_be_written_is_kept_for_another_try(tmp_path):
    manual = ManualDrive(ViewSettings.of(command="0.4,0,0", out=str(tmp_path / "out")))
    run(manual, 0.2)
    (tmp_path / "out").touch()
    manual.save()
    wait_until(lambda: manual.saver.previous)
    assert "was not saved" in manual.saver.problem
    (tmp_path / "out").unlink()
    manual.saver.save_previous()
    manual.close()
    assert Trace(tmp_path / "out/episode_0").contents.states == 11


def test_a_fall_is_shown_and_the_robot_stands_up_again(g1, tmp_path):
    (tmp_path / "limp.yaml").write_text(LAYOUT.read_text().partition("gains:")[0] + 'gains: {"*": [1, 0]}')
    manual = ManualDrive(ViewSettings.of(checkpoint=str(g1.policy("decoupled")), layout=str(tmp_path / "limp.yaml")))
    assert "fell at" in run(manual, 2).alert
    manual.stand_up()
    snapshot = run(manual, 0.04)
    assert (snapshot.alert, snapshot.left["fall rate"]) == ("", "1 of 2")


@pytest.mark.parametrize("pinned", [False, True])
def test_the_two_policies_swap_in_mid_walk_without_a_fall_unless_pinned(g1, tmp_path, pinned):
    training = TrainingSource(
        ViewSettings.of(command="0.5,0,0", follow_checkpoints=str(tmp_path), pin_manual_policy=pinned)
    )
    alone = ManualDrive(ViewSettings.of(command="0.5,0,0"))
    for number, kind in enumerate(["fastsac", "ppo"], 1):
        run(training, 2.3)
        shutil.copyfile(g1.policy("decoupled").with_name(f"{kind}_g1_29dof.onnx"), tmp_path / f"model_{number}.onnx")
        wait_until(lambda number=number: training.advance(0).right.get("train iteration") == str(number))
        assert training.advance(0).right["checkpoint"] == ("ppo_g1_29dof.onnx" if pinned else f"model_{number}.onnx")
    snapshot = run(training, 2.4)
    training.close()
    assert snapshot.alert == ""
    assert snapshot.qpos[0] > 2
    assert np.array_equal(snapshot.qpos, run(alone, 7).qpos) == pinned


def test_a_checkpoint_that_is_cut_off_or_of_the_wrong_shape_is_skipped_and_reported(g1, tmp_path, capsys):
    checkpoints, whole = (
        CheckpointWatcher(tmp_path, lambda path: walking_policy(str(path), g1)),
        g1.policy("decoupled").read_bytes(),
    )
    cases = [(whole[:5000], "not a whole ONNX model"), (g1.policy("tracker").read_bytes(), "walking"), (whole, "")]
    for second, (content, cause) in enumerate(cases):
        (tmp_path / "model_7.onnx").write_bytes(content)
        os.utime(tmp_path / "model_7.onnx", (second, second))
        checkpoints.poll()
        assert checkpoints.loaded.empty()
        checkpoints.poll()
        assert checkpoints.loaded.empty() == bool(cause) == bool(checkpoints.skipped)
        assert cause in checkpoints.skipped
    assert capsys.readouterr().err.count("Skipped a checkpoint") == 2


def test_a_declared_layout_walks_as_the_policys_own_metadata_does(g1):
    given = {"checkpoint": str(g1.policy("decoupled")), "command": "0.5,0,0"}
    declared, own = (run(ManualDrive(ViewSettings.of(**given, layout=layout)), 1) for layout in (str(LAYOUT), None))
    assert declared.qpos == pytest.approx(own.qpos, abs=0.02)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("  sin_phase: 1\n", "", "takes 100 inputs, but the terms in .*layout.yaml add up to 98"),
        ("dof_vel:", "dof_velo:", "Did you mean 'dof_vel'"),
        ('  "*": [14.25, 0.907]\n', "", "no pattern that matches 'left_shoulder_pitch_joint'"),
    ],
)
def test_a_layout_that_does_not_fit_says_why(g1, tmp_path, old, new, words):
    (tmp_path / "layout.yaml").write_text(LAYOUT.read_text().replace(old, new))
    with pytest.raises(InputError, match=words):
        walking_policy(None, g1, layout=tmp_path / "layout.yaml")


@pytest.mark.slow
def test_an_rsl_rl_checkpoint_acts_as_rsl_rls_own_network_does(g1, tmp_path):
    import torch
    from rsl_rl.models import MLPModel
    from tensordict import TensorDict

    torch.manual_seed(0)
    seen = TensorDict({"policy": 3 * torch.randn(64, 2 * 35) + 1}, batch_size=[64])
    model = MLPModel(seen, {"actor": ["policy"]}, "actor", 29, hidden_dims=(32, 16), obs_normalization=True)
    model.obs_normalizer.update(seen["policy"])
    path = tmp_path / "model_5.pt"
    torch.save({"actor_state_dict": model.state_dict(), "iter": 5, "infos": None}, path)
    wanted = model.eval()(seen)[0].detach().numpy()
    assert read_actor(path).act(seen["policy"][:1].numpy())[0] == pytest.approx(wanted, abs=1e-5)

    terms = {"base_lin_vel": 2, "projected_gravity": 1, "dof_pos": 1}
    (tmp_path / "layout.yaml").write_text(json.dumps({"observation": terms, "history": 2, "gains": {"*": [50, 1]}}))
    policy, qpos = walking_policy(str(path), g1, layout=tmp_path / "layout.yaml"), np.r_[0, 0, 1, 1, 0, 0, 0, g1.home]
    policy.walk(qpos[None], np.zeros((1, 35)), np.zeros((1, 3)))
    [targets] = policy.walk(qpos[None], np.r_[1.0, 1, 1, np.zeros(32)][None], np.zeros((1, 3)))
    observation = torch.tensor([[0.0] * 3 + [2.0] * 3 + [0.0, 0.0, -1.0] * 2 + [0.0] * 58])
    action = model(TensorDict({"policy": observation}, batch_size=[1]))[0].detach().numpy()
    assert targets == pytest.approx(g1.home + 0.25 * action, abs=1e-5)

    for spoil in (lambda: path.write_bytes(path.read_bytes()[:900]), lambda: torch.save({"infos": Path("x")}, path)):
        spoil()
        with pytest.raises(InputError, match=r"cut off, .* or holds more than"):
            read_actor(path)
