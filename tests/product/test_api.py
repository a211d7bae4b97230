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
from support.clips import write_clip
from support.commands import report_of
from support.handumi import write_recording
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


@pytest.mark.parametrize(("controller", "words"), [(Follow, "is a class"), (object(), "is not a controller")])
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


@pytest.mark.slow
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


def gripping(**changes):
    poses = np.tile([0.0, 0.2, 0.2, 1, 0, 0, 0], (26, 1))
    paths = {"poses": {"left": poses, "right": poses}, "widths": dict.fromkeys(("left", "right"), np.zeros(26))}
    return replace(waving(), tool_paths=reenact.ToolPaths(**paths | changes))


@pytest.mark.parametrize(
    ("episode", "words"),
    [
        (gripping(poses=dict.fromkeys(("left", "right"), np.zeros((26, 7)))), "left tool quaternion has length 0"),
        (gripping(poses=dict.fromkeys(("left", "right"), np.zeros((26, 3)))), r"\(T, 7\)"),
        (gripping(widths={}), "widths"),
        (replace(waving(), meta={"file": Path()}), "not JSON"),
        (replace(waving(), duration=-1), "duration must be above 0"),
        (3, "A dataset is a path"),
        (None, "`dataset` is required"),
    ],
)
def test_a_faulty_episode_is_refused_with_its_cause(episode, words, tmp_path):
    with pytest.raises(reenact.InputError, match=words):
        reenact.replay(episode, robot="piper", out=tmp_path)


def test_lists_names_and_any_other_meta_are_taken_as_people_write_them(tmp_path):
    path, meta = [[1, 0, 0.2, 1, 0, 0, 0]] * 26, {"scene": 3, "clip": "walk_01", "approach_qpos": [1, 2]}
    episode = replace(waving(), objects={"box": path}, tracks={"force": [[0.5]] * 26}, meta=meta)
    folders = reenact.replay([episode, replace(waving(), scene="floor")], controller="kinematic", out=tmp_path)
    trace = reenact.Trace(folders[0])
    assert trace.arrays().objects["box"][-1, 0] == 1 and trace.reference().meta == meta
    assert folders[1].name == "episode_1" and reenact.verify(trace) == 51


def test_own_tracks_and_meta_reach_the_reference_of_tool_paths_and_of_clips(tmp_path):
    for dataset, robot in ((write_recording(tmp_path / "tools"), "piper"), (write_clip(tmp_path), "g1")):
        episode = reenact.open_dataset(dataset, duration=0.2)[0]
        own = replace(episode, tracks={"clock": episode.time}, meta={"hands": 2})
        reference = reenact.retarget_episode(own, robot, controller="kinematic", settle_sec=0.1)
        settling = 5 * reference.is_hand_clip
        assert reference.tracks["clock"] == pytest.approx(np.r_[np.zeros(settling), np.arange(10) / 50])
        assert (reference.meta, reference.origin) == ({"hands": 2}, episode.origin)


def test_what_is_in_memory_cannot_be_resumed_as_nothing_tells_whether_it_changed(tmp_path):
    with pytest.raises(reenact.InputError, match="resume need files"):
        reenact.replay(waving(), resume=True, out=tmp_path)


def test_a_robot_object_keeps_its_own_hands(g1):
    assert reenact.retarget_episode(replace(waving(), hands="dex3"), g1).joint_names == g1.joint_names


def test_a_step_that_returns_nothing_is_told_what_to_return(tmp_path):
    controller = Follow(1.0)
    controller.step = lambda _: None
    with pytest.raises(reenact.InputError, match="returned a NoneType. Return a reenact.Command"):
        reenact.replay(waving(), controller=controller, out=tmp_path)


def test_flags_without_effect_are_named_under_ones_own_controller(tmp_path, capsys):
    reenact.replay(waving(), controller=Follow(1.0), camera="x", device="cuda", solver="pyroki", out=tmp_path)
    named = {line.split()[0] for line in capsys.readouterr().err.splitlines() if "has no effect" in line}
    assert named == {"--camera", "--device", "--solver"}


def test_a_users_reader_is_given_the_flags_of_reading(tmp_path, monkeypatch):
    (tmp_path / "my_reader.py").write_text(
        "import numpy, reenact\nclass Reader:\n    episodes = [0]\n"
        "    def __init__(self, location, settings): self.unit = settings.length_unit\n"
        "    def read(self, index): return reenact.Episode(time=numpy.arange(2.0), joint_names=(),"
        " joint_pos=numpy.empty((2, 0)), task=self.unit)\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    assert reenact.open_dataset(tmp_path, format="my_reader:Reader", length_unit="mm")[0].task == "mm"
