import itertools

import av
import mujoco
import numpy as np
import pytest

import reenact
from reenact.settings.view import ViewSettings
from reenact.viewer.flow import between
from reenact.viewer.loaded_trace import LoadedTrace
from reenact.viewer.manual import ManualDrive
from reenact.viewer.readout import PoseReadout
from reenact.viewer.tool_links import ToolLinks
from support.commands import succeed


def test_footprints_alternate_lie_on_their_sides_and_fade_away():
    manual = ManualDrive(ViewSettings.of(command="0.5,0,0"))
    body = PoseReadout(manual.advance(0).setup)
    for _ in range(450):
        body.follow(manual.advance(0.02))
    prints = list(body.gait.prints)
    # Two steps a second, kept for six seconds.
    assert 11 <= len(prints) <= 13
    for first, second in itertools.pairwise(prints):
        assert first.side != second.side
        assert (first.position[1] > second.position[1]) == (first.side == "left")
        assert first.position[2] == pytest.approx(0, abs=1e-6)
    assert body.gait.trail[-1][1] == pytest.approx(body.centre, abs=0.03)
    assert len(body.contacts()) > 0


@pytest.mark.parametrize("robot", ["piper", "g1"])
def test_a_tools_link_and_offset_are_found_from_the_trace_alone(samples, tmp_path, robot):
    settings = {"robot": robot, "episode": 0, "duration": 2, "controller": "kinematic"}
    [folder] = reenact.replay(samples / "handumi_derived", **settings, out=tmp_path)
    setup, arms = LoadedTrace(reenact.Trace(folder)).setup, reenact.load_robot(robot).arms
    tools = ToolLinks(model := setup.scene.physics_model(setup.folders), setup)
    assert {side: model.body(body).name for side, body in tools.bodies.items()} == {
        side: arm.link for side, arm in arms.items()
    }
    data = mujoco.MjData(model)  # In a pose that the trace never has.
    mujoco.mj_kinematics(model, data)
    link = data.body(arms["left"].link)
    wanted = link.xpos + link.xmat.reshape(3, 3) @ arms["left"].link_from_tool[:3]
    assert tools.position("left", data) == pytest.approx(wanted, abs=1e-3)


@pytest.mark.slow
def test_a_video_with_trails_shows_blue_orange_and_cyan(tmp_path):
    manual = ManualDrive(ViewSettings.of(command="0.8,0,0", out=str(tmp_path)))
    for _ in range(200):
        manual.advance(0.02)
    manual.save()
    manual.close()
    counts = []
    for name, flags in (("with", ["--trails"]), ("without", [])):
        succeed("render", tmp_path / "episode_0", "--fps", 5, "--camera", "track", *flags, "--out", tmp_path / name)
        with av.open(next((tmp_path / name).rglob("*.mp4"))) as video:
            red, green, blue = list(video.decode())[-1].to_ndarray(format="rgb24").astype(int).T
        counts.append([(a - b > 60).sum() for a, b in ((blue, green), (red, blue), (green, red))])
    assert min(counts[0]) > 15, counts
    assert max(counts[1]) == 0


def test_flow_puts_a_moving_patch_half_way_and_cuts_at_a_large_change():
    patch = np.kron(np.random.default_rng(0).integers(60, 255, (8, 8, 3)), np.ones((8, 8, 1)))

    def at(x):
        image = np.zeros((270, 480, 3), np.uint8)
        image[100:164, x : x + 64] = patch
        return image

    blend = (at(200) / 2 + at(208) / 2) - at(204)
    assert np.abs(between(at(200), at(208)) - at(204).astype(float)).mean() < np.abs(blend).mean() / 3
    assert between(at(200), 255 - at(200)) is None
