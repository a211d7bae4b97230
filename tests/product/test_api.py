"""The Python API, as a notebook uses it."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import reenact
from support.commands import report_of
from support.motions import write_motions

ROOT = Path(__file__).parents[2]


class Follow:
    """Stiff servos on the reference."""

    def __init__(self, kp):
        self.kp, self.steps = kp, 0

    def reset(self, reference, state):
        self.wanted = reference.joint_pos

    def step(self, state):
        self.steps += 1
        gains = np.full(self.wanted.shape[1], self.kp)
        return reenact.Command(position=self.wanted[state.frame], kp=gains, kd=gains / 50)


def waving(index=0):
    time = [frame / 25 for frame in range(26)]
    return reenact.Episode(index=index, time=time, joint_names=["left_elbow_joint"], joint_pos=[[t / 2] for t in time])


def python(code, cwd):
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, cwd=cwd)
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_an_episode_in_memory_comes_back_as_arrays(tmp_path):
    [folder] = reenact.replay(waving(), controller="kinematic", out=tmp_path)
    arrays = reenact.Trace(folder).arrays()
    assert arrays.time == pytest.approx(np.arange(51) / 50)
    assert arrays.joint_pos[:, arrays.joint_names.index("left_elbow_joint")] == pytest.approx(arrays.time / 2)
    assert (arrays.qpos.shape, arrays.qvel.shape, arrays.root_pose.shape) == ((51, 36), (51, 35), (51, 7))


def test_a_controller_object_is_the_one_that_is_stepped(tmp_path):
    controller = Follow(kp=321.0)
    [folder] = reenact.replay(waving(), controller=controller, duration=0.2, out=tmp_path)
    assert controller.steps == 9 and reenact.verify(folder) == 10
    assert {answer.action.kp[0] for answer in reenact.Trace(folder).commands()} == {321.0}


@pytest.mark.parametrize(("controller", "words"), [(Follow, "is a class"), (object(), "is no controller")])
def test_what_is_no_controller_object_is_refused(controller, words, tmp_path):
    with pytest.raises(reenact.InputError, match=words):
        reenact.replay(waving(), controller=controller, out=tmp_path)


def test_episodes_are_chosen_by_a_list(tmp_path):
    folders = reenact.replay(write_motions(tmp_path / "in", 3), episode=[0, 2], controller="kinematic", out=tmp_path)
    assert [folder.name for folder in folders] == ["episode_0", "episode_2"]


def test_a_dataset_is_a_sequence_whose_episodes_replay_to_the_same_states(tmp_path):
    motions = write_motions(tmp_path / "in", 3)
    episodes = reenact.open_dataset(motions)
    assert (len(episodes), episodes[-1].index, [each.index for each in episodes[:2]]) == (3, 2, [0, 1])
    [held] = reenact.replay(episodes[1], controller="kinematic", out=tmp_path / "held")
    [read] = reenact.replay(motions, episode=1, controller="kinematic", out=tmp_path / "read")
    assert report_of(held)["trace_digest"] == report_of(read)["trace_digest"]


def test_a_reference_is_at_the_control_rate_and_names_a_flag_that_came_too_late():
    reference = reenact.retarget_episode(waving(), reenact.load_robot("g1"), angle_unit="deg")
    assert reference.joint_pos.shape == (51, 29) and reference.driven == ("left_elbow_joint",)
    assert any(note.startswith("--angle-unit has no effect") for note in reference.notes)


def test_an_episode_in_memory_is_checked_like_a_file(tmp_path):
    with pytest.raises(reenact.InputError, match="frame 0: left_elbow_joint is NaN"):
        reenact.replay(replace(waving(), joint_pos=np.full((26, 1), np.nan)), out=tmp_path)


def test_dir_lists_every_name_before_any_is_used(tmp_path):
    assert {*reenact.__all__, "Actuation"} <= set(python("import reenact; print(*dir(reenact))", tmp_path).split())


def test_importing_and_replaying_change_nothing_global(tmp_path):
    code = """
import logging, os, signal, warnings, mujoco, numpy
def state():
    handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
    return mujoco.get_mju_user_warning(), dict(os.environ), handlers, numpy.geterr(), list(logging.root.handlers)
before = state()
from reenact import *
replay("sample:box_lift", controller="kinematic", duration=0.1, out="run")
print(state() == before)
"""
    assert python(code, tmp_path).strip() == "True"


def test_mypy_sees_real_types(tmp_path):
    code = "import reenact\nreveal_type(reenact.open_dataset('a')[0].frames)\nreenact.Trace('a').arrays().qposs\n"
    (tmp_path / "use.py").write_text(code)
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", tmp_path / "use.py"]
    printed = subprocess.run(command, capture_output=True, text=True, cwd=ROOT).stdout
    assert 'int"' in printed and '"TraceArrays" has no attribute "qposs"' in printed


@pytest.mark.parametrize(
    ("script", "printed"),
    [("replay_and_plot.py", "knee.png"), ("own_episode.py", "faithful"), ("own_controller.py", "kp 400")],
)
def test_an_example_runs(script, printed, tmp_path):
    assert printed in python((ROOT / "examples" / script).read_text(), tmp_path)


def test_the_notebook_runs(tmp_path):
    notebook = shutil.copy(ROOT / "examples/tour.ipynb", tmp_path)
    python(f"import nbclient, nbformat; nbclient.execute(nbformat.read({str(notebook)!r}, 4), timeout=200)", tmp_path)
    assert json.loads(next(tmp_path.glob("bags/*/episode_0/report.json")).read_text())["frames"] > 100
    assert list(tmp_path.glob("bags/*/episode_0/*.png"))
