"""Any number of end effectors."""

import numpy as np
import pytest

import reenact
from reenact import Episode, InputError, ToolPaths, retarget_episode
from support.arms import saved
from support.commands import report_of
from support.handumi import write_recording

TIME = np.arange(20) / 20


def lifting(**heights):
    poses = {name: np.outer(TIME, [0, 0, height, 0, 0, 0, 0]) + np.eye(7)[3] for name, height in heights.items()}
    tools = ToolPaths(poses=poses, widths=dict.fromkeys(poses, 0.04 + 0 * TIME), workspace=None)
    return Episode(time=TIME, joint_names=(), joint_pos=np.empty((20, 0)), tool_paths=tools)


def rises(reference):
    return {name: round((poses[-1, 2] - poses[0, 2]) / 0.94, 2) for name, poses in reference.achieved.items()}


@pytest.mark.parametrize(
    ("robot", "tools", "flag", "expected"),
    [
        ("piper_single", ("left", "right"), None, {"arm": 0.02}),
        ("piper_single", ("left", "right"), "left", {"arm": 0.05}),
        ("piper", ("wand",), None, {"right": 0.05}),
        ("piper", ("left",), None, {"left": 0.05}),
        ("piper", ("a", "b"), "b:left,a:right", {"left": 0.02, "right": 0.05}),
    ],
)
def test_tools_drive_arms_by_name_or_as_asked(menagerie, robot, tools, flag, expected):
    reference = retarget_episode(lifting(**dict(zip(tools, (0.05, 0.02), strict=False))), robot, tool=flag)
    assert (rises(reference), reference.ik.tools) == (expected, tuple(expected))


@pytest.mark.parametrize(
    ("flag", "words"), [(None, "--tool a:left,b:right"), ("c", "unknown tool 'c'"), ("a,b", "free arm")]
)
def test_an_unclear_pairing_is_refused(flag, words):
    with pytest.raises(InputError, match=words):
        retarget_episode(lifting(a=0.05, b=0.02), "piper", tool=flag)


def test_three_arms_each_follow_their_tool(menagerie, tmp_path):
    copies = ", ".join(f"{name}: {{position: [0, {n}, 0]}}" for n, name in enumerate("abc"))
    robot = saved(tmp_path / "trio.yaml", f"model: menagerie:agilex_piper\ncopies: {{{copies}}}")
    heights = {"a_link6": 0.01, "b_link6": 0.03, "c_link6": 0.05}
    [folder] = reenact.replay(lifting(**heights), robot=robot, controller="pd", out=tmp_path / "run")
    assert (rises(reenact.Trace(folder).reference()), report_of(folder)["verdict"]) == (heights, "faithful")
    assert np.load(folder / "ik.npz")["tools"].tolist() == list(heights)


@pytest.mark.slow
def test_one_hand_of_a_handumi_recording_is_placed_and_audited_on_one_arm(menagerie, tmp_path):
    recording = write_recording(tmp_path / "recording")
    [row] = reenact.audit(recording, robot="piper_single", placement="auto", tool="left", out=tmp_path / "audit").rows
    assert (row.verdict, row.measure, max(row.curve) < 0.3) == ("pass", "IK error, cm", True), row.findings
