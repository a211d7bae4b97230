"""bags/ has a trace of each format, which is never written again: a 2 kg rod that is swung for 0.4 s."""

import platform
import shutil
from pathlib import Path

import mujoco
import numpy as np
import pytest

from reenact import Trace, verify
from reenact.pipeline.analysis.verify import MismatchError
from reenact.sim.physics import Physics
from reenact.wire.header import FORMAT
from support.bags import rewrite, video_frames
from support.commands import report_of, succeed

BAGS = Path(__file__).parents[2] / "bags"
EPISODE = BAGS / "format-1/episode_0"
each_format = pytest.mark.parametrize("episode", [BAGS / f"format-{n + 1}/episode_0" for n in range(FORMAT)])


@each_format
def test_it_opens_whole(episode):
    trace = Trace(episode)
    assert (f"format-{trace.header.format}", trace.header.layout.joint_names) == (episode.parent.name, ("swing",))
    assert trace.contents.digest == report_of(episode)["trace_digest"]
    assert (len(list(trace.states())), len(list(trace.commands()))) == (21, 20)
    assert trace.reference().joint_pos[:, 0] == pytest.approx(np.linspace(0, 0.6, 21))
    assert "21" in succeed("info", episode.parent).stdout


@each_format
def test_its_commands_reproduce_its_states_to_rounding_under_any_mujoco(episode):
    trace = Trace(episode)
    physics = Physics(trace.header.physics_model(), trace.header)
    again = [physics.state().qpos, *(physics.advance(each.action).qpos for each in trace.commands())]
    assert np.array(again) == pytest.approx(trace.arrays().qpos, abs=1e-9)
    assert np.ptp(again) > 0.3


@each_format
def test_it_verifies_under_the_mujoco_that_made_it(episode):
    made_with = Trace(episode).header.versions
    if (made_with["mujoco"], made_with["machine"]) != (mujoco.__version__, platform.machine()):
        pytest.skip(f"equal bits need MuJoCo {made_with['mujoco']} on {made_with['machine']}")
    assert verify(episode) == 21


def test_format_2_keeps_parts_apart_from_a_users_own_keys():
    reference, time = Trace(BAGS / "format-2/episode_0").reference(), np.linspace(0, 0.4, 21)
    assert reference.efforts["swing"] == pytest.approx(-10 * time)
    assert reference.tracks["object/own"] == pytest.approx(2 * time)
    assert (reference.meta, reference.scene, reference.objects) == ({"scene": "mine"}, None, {})


def test_it_renders_and_the_rod_moves(tmp_path):
    succeed("render", EPISODE, "--camera", "follow", "--size", "160x90", "--out", tmp_path)
    first, *_, last = video_frames(tmp_path / "episode_0/follow.mp4")
    assert np.abs(first.astype(int) - last).max() > 60


def test_verify_blames_another_mujoco_for_a_difference(tmp_path):
    def age(topic, number, data):
        if (topic, number) == ("/sim/state", 5):
            return data[:-8] + bytes([data[-8] ^ 1]) + data[-7:]
        return data.replace(b'"mujoco":"3.12.0"', b'"mujoco":"3.01.0"')

    copy = shutil.copytree(EPISODE, tmp_path / "episode_0")
    rewrite(copy / "trace", age)
    with pytest.raises(MismatchError, match=f"made with mujoco 3.01.0 and this is {mujoco.__version__}"):
        verify(copy)
