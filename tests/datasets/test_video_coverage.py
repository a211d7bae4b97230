"""Whether videos cover their rows. The dataset has three episodes of 40 rows in one video of 4 s."""

import av
import pytest

from reenact import open_dataset
from reenact.datasets.video_coverage import video_findings
from support.arms import filmed, write_video
from support.videos import VIDEO, place_videos, slow_clock


@pytest.fixture
def dataset(tmp_path):
    return filmed(tmp_path)[0]


def findings(dataset, **settings):
    return [video_findings(episode) for episode in open_dataset(dataset, **settings)]


def test_whole_videos_and_a_camera_with_no_video_at_all_give_no_finding(dataset):
    assert findings(dataset) == [[], [], []]
    (dataset / VIDEO).unlink()
    assert findings(dataset) == [[], [], []]


def test_an_offset_past_the_end_is_named_with_the_videos_length(dataset):
    place_videos(dataset, from_timestamp=[0, 40 / 30, 104])
    first, second, [finding] = findings(dataset)
    assert (first, second) == ([], [])
    assert (finding.kind, finding.subject, finding.value, finding.minor) == ("video", "wrist", 40, False)
    assert "from_timestamp is 104 s, and the video is 4 s long" in finding.text


@pytest.mark.parametrize("lacking", [1, 15])
def test_the_rows_after_the_last_frame_are_counted(dataset, lacking):
    write_video(dataset / VIDEO, 120 - lacking)
    [finding] = findings(dataset)[2]
    assert (finding.value, *finding.ranges[0]) == pytest.approx((lacking, (40 - lacking) / 30, 39 / 30))
    assert findings(dataset, duration=0.5) == [[], [], []]


def test_the_next_episodes_frames_do_not_cover_a_row(dataset):
    place_videos(dataset, to_timestamp=[1, 80 / 30, 4])
    assert [[each.value for each in found] for found in findings(dataset)] == [[10], [], []]


def test_a_missing_file_is_a_finding_if_the_camera_has_others(dataset):
    place_videos(dataset, file_index=[0, 1, 0])
    first, [finding], last = findings(dataset)
    assert (first, last, "file-001.mp4 is missing" in finding.text) == ([], [], True)


@pytest.mark.parametrize("index_first", [False, True])
def test_a_file_that_is_cut_off_does_not_cover_the_last_episode(dataset, tmp_path, index_first):
    whole = (dataset / VIDEO).rename(tmp_path / "whole.mp4")
    options = {"movflags": "+faststart"} if index_first else {}
    with av.open(str(whole)) as source, av.open(str(dataset / VIDEO), "w", options=options) as copy:
        stream = copy.add_stream_from_template(source.streams.video[0])
        for packet in filter(lambda packet: packet.size, source.demux()):
            packet.stream = stream
            copy.mux(packet)
    content = (dataset / VIDEO).read_bytes()
    (dataset / VIDEO).write_bytes(content[: -len(content) // 10])
    first, _, [finding] = findings(dataset)
    assert (bool(first), finding.minor) == (not index_first, False)


def test_one_frame_a_row_on_another_clock_is_minor_and_gives_the_difference(dataset):
    slow_clock(dataset, 1.08)
    for [finding] in findings(dataset):
        assert (finding.minor, finding.value, "by 8%" in finding.text) == (True, pytest.approx(8, abs=0.01), True)
