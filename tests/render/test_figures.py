import json

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import label

import reenact
from support.commands import assert_refused, succeed
from support.commands import reenact as command
from support.render import decode

SIZE = ("--size", "320x180")


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("figures") / "run"
    reenact.replay("sample:dance", duration=2, out=folder)
    return folder


def drawn(run, out, *flags):
    succeed("render", run, *SIZE, *flags, "--out", out)
    return {file.name: np.asarray(Image.open(file)).astype(int) for file in sorted(out.glob("episode_0/*.png"))}


def green(picture):
    return (picture[..., 1] - picture[..., 0] > 25) & (picture[..., 1] - picture[..., 2] > 10)


def test_stills_show_the_states_nearest_to_their_times(run, tmp_path):
    pictures = drawn(run, tmp_path, "--at", "1.5, 0.013", "--camera", "overview")
    assert list(pictures) == ["overview_0.013s.png", "overview_1.5s.png"]
    record = json.loads((tmp_path / "episode_0/provenance.json").read_text())
    assert record["frames"]["ticks"] == [1, 75]
    assert record["outputs"].keys() == pictures.keys()
    assert not any(green(picture).any() for picture in pictures.values())


@pytest.mark.parametrize("renderer", ["preview", pytest.param("studio", marks=pytest.mark.slow)])
def test_a_transparent_strobe_has_its_poses_apart_and_keeps_their_shadows(run, tmp_path, renderer):
    (picture,) = drawn(run, tmp_path, "--strobe", 3, "--background", "transparent", "--renderer", renderer).values()
    alpha = picture[..., 3]
    assert not alpha[[0, 0], [0, -1]].any()
    regions, _ = label(alpha > 200, np.ones((3, 3)))
    assert np.sum(np.bincount(regions.ravel())[1:] > 300) == 3
    is_shadow = (alpha > 20) & (alpha < 180) & (picture[..., :3].max(axis=2) < 10)
    assert is_shadow.sum() > 200
    assert np.nonzero(is_shadow)[0].mean() > np.nonzero(alpha == 255)[0].mean() + 10


@pytest.mark.slow
def test_white_is_the_transparent_picture_laid_on_white(run, tmp_path):
    flags = ("--at", 1, "--ghost", "--camera", "overview", "--background")
    ((clear,), (white,)) = (drawn(run, tmp_path / kind, *flags, kind).values() for kind in ("transparent", "white"))
    alpha = clear[..., 3:] / 255
    assert np.abs(clear[..., :3] * alpha + 255 * (1 - alpha) - white).max() <= 2
    assert green(white).sum() > 200


def test_a_video_takes_the_ghost_and_a_white_background(run, tmp_path):
    drawn(run, tmp_path, "--ghost", "--background", "white", "--fps", 2, "--camera", "overview")
    frames = [frame.astype(int) for frame in decode(tmp_path / "episode_0/overview.mp4")]
    assert all(frame[:8, :8].min() > 250 and green(frame).sum() > 100 for frame in frames[1:])


def test_strobes_of_two_runs_stand_side_by_side(run, tmp_path):
    drawn(run, tmp_path, "--beside", run, "--labels", "one,two", "--strobe", 2)
    joined, panel = (
        np.asarray(Image.open(tmp_path / folder / "overview_strobe.png")) for folder in ("", "panel_1/episode_0")
    )
    assert joined.shape[1:] == (640, 3)
    assert np.array_equal(joined[:180, 320:], panel)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (("--at", "9"), "past the end"),
        (("--at", "soon"), "give seconds"),
        (("--at", "nan"), "give seconds"),
        (("--at", "0,1,2", "--strobe", 3), "two times"),
        (("--at", "1", "--depth"), "--depth is for videos"),
        (("--background", "transparent"), "cannot be transparent"),
    ],
)
def test_a_figure_that_cannot_be_drawn_is_refused_and_leaves_nothing(run, tmp_path, flags, words):
    result = command("render", run, *flags, "--out", tmp_path / "out")
    assert_refused(result.returncode, result.stderr, words)
    assert not list(tmp_path.rglob("*.*"))


@pytest.mark.slow
def test_a_fixed_object_does_not_push_a_strobes_poses_apart(run, tmp_path):
    (tmp_path / "far.yaml").write_text("objects: {post: {size: [0.1, 0.1, 0.5], position: [4, 3, 0.5]}}")
    reenact.replay("sample:dance", duration=2, scene=str(tmp_path / "far.yaml"), out=tmp_path / "run")
    notes = []
    for name, trace in (("bare", run), ("furnished", tmp_path / "run")):
        drawn(trace, tmp_path / name, "--strobe", 3)
        notes.append(json.loads((tmp_path / name / "episode_0/provenance.json").read_text())["notes"])
    assert "stand apart" in notes[0][0] and notes[1] == notes[0]
