"""--start, on each kind of episode. What is played must be the same rows of the whole episode."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import reenact
from reenact import Episode, InputError, Trace, open_dataset
from reenact.data import series_of
from reenact.datasets.sequence import InMemory
from reenact.datasets.video import videos_of
from reenact.datasets.video_coverage import video_findings
from reenact.pipeline.replay.plan import plan_run
from reenact.settings import ReplaySettings
from support.arms import filmed, number_in, write_video
from support.clips import write_clip
from support.datasets import csv_text, sway, write_csv
from support.handumi import reaching, write_recording
from support.person import write_bvh
from support.simple import write_simple
from support.videos import VIDEO

KINDS = {
    "joints": lambda folder: filmed(folder)[0],
    "root": lambda folder: write_csv(folder / "sway.csv", sway().qpos()),
    "tool paths": write_recording,
    "hand and object": write_clip,
    "skeleton": lambda folder: write_bvh(folder / "walk.bvh"),
    "tokens": write_simple,
    "tracker's clip": lambda _: "sample:dance",
}


@pytest.mark.parametrize("kind", KINDS)
def test_every_series_begins_at_the_start_and_lasts_for_the_duration(tmp_path, kind):
    dataset = KINDS[kind](tmp_path)
    whole, part = open_dataset(dataset, duration=2)[0], open_dataset(dataset, start=0.4, duration=0.35)[0]
    first = int(np.abs(whole.time - 0.4).argmin())
    assert (part.time[0], part.origin.start) == (0, pytest.approx(0.4, abs=1e-3))
    assert part.time[-2] < 0.35 <= part.time[-1]
    assert series_of(part).keys() == series_of(whole).keys()
    for name, series in series_of(whole).items():
        series = series - whole.time[first] * (name == "time")
        assert np.allclose(series_of(part)[name], series[first : first + part.frames], atol=1e-4), name


@settings(derandomize=True, deadline=None, max_examples=40)
@given(steps=st.lists(st.floats(0.01, 0.5), min_size=3, max_size=30), share=st.floats(0, 0.99))
def test_on_any_clock_the_first_frame_is_the_one_that_is_current_at_the_start(steps, share):
    time = np.r_[0, np.cumsum(steps)]
    held, start = InMemory(Episode(time=time, joint_names=("a",), joint_pos=time[:, None])), share * time[-2]
    part = plan_run(ReplaySettings.of(start=start), held).load(0)
    assert part.joint_pos[0, 0] - 0.001 < start < part.joint_pos[1, 0]
    assert np.allclose(part.origin.start + part.time, part.joint_pos[:, 0])


def test_the_video_starts_there_too(tmp_path):
    dataset, _ = filmed(tmp_path)
    [video] = videos_of((part := open_dataset(dataset, start=0.5)[1]).origin)
    assert [number_in(video.picture(time)) for time in part.time] == list(range(55, 80))
    write_video(dataset / VIDEO, 70)
    [finding] = video_findings(part)
    assert finding.ranges[0] == pytest.approx((15 / 30, 24 / 30))


def test_lost_tracking_is_counted_from_the_start_and_does_no_harm_before_it(tmp_path):
    valid = np.ones((60, 8))
    valid[2:20, 0] = valid[28:32, 0] = valid[40:43, 0] = 0
    write_recording(tmp_path, reaching(60), columns={"observation.valid": valid})
    assert open_dataset(tmp_path, start=1)[0].tool_paths.bridged_frames == {"left": [(0, 1), (10, 12)], "right": []}
    with pytest.raises(InputError, match="not tracked in frames 2-19"):
        open_dataset(tmp_path, start=0.5)[0]


def test_a_nan_before_the_start_does_no_harm(tmp_path):
    rows = sway().qpos()
    rows[3, 10] = np.nan
    (tmp_path / "sway.csv").write_text(csv_text(rows))
    assert np.allclose(open_dataset(tmp_path / "sway.csv", start=1)[0].joint_pos, rows[30:, 7:])


def test_a_start_after_the_end_is_refused_with_the_length(tmp_path):
    dataset, robot = filmed(tmp_path)
    with pytest.raises(InputError, match=r"lasts 1\.30 s, so --start leaves nothing"):
        reenact.replay(dataset, robot=robot, start=1.3, out=tmp_path / "run")
    assert not list(tmp_path.glob("run/*"))


def test_an_object_begins_where_it_was_at_the_start(tmp_path):
    height = open_dataset("sample:box_lift_object")[0].objects["box"][:, 2]
    start = int(height.argmax()) / 50
    [folder] = reenact.replay("sample:box_lift_object", controller="twist2", start=start, duration=0.1, out=tmp_path)
    assert Trace(folder).arrays().objects["box"][0, 2] == pytest.approx(height.max(), abs=0.05)


def test_the_graph_gives_the_same_bits(graphs, tmp_path):
    graph = graphs("dataset:=sample:dance", "controller:=tracker", "start:=3", "duration:=0.5", "render:=none").finish()
    [alone] = reenact.replay("sample:dance", controller="tracker", start=3, duration=0.5, out=tmp_path / "alone")
    assert Trace(graph.episode).contents.digest == Trace(alone).contents.digest
    assert (Trace(graph.episode).reference().origin.start, Trace(alone).contents.states) == (3, 25)
