import hashlib
import json

import av
import mujoco
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from reenact.errors import InputError, ReenactError
from reenact.render import RenderSession, check_render
from reenact.render.outputs import damaged_output, figure_endings
from reenact.render.schedule import FrameSchedule
from reenact.settings import RenderSettings
from support.render import BALL, decode, state


def flat(**changes):
    return RenderSettings(**{"renderer": "support.render:Flat", "size": "64x36", "camera": "side"} | changes)


def draw_trace(out, states, settings=None, *, seconds=None, failed=False):
    with RenderSession(BALL, [], settings or flat(), out, seconds=seconds) as session:
        for item in states:
            session.add(item)
        return session.finish(failed=failed, provenance={"trace_digest": "abc"})


@pytest.mark.parametrize("rate", [50, 200])
def test_twenty_seconds_of_states_give_500_frames_at_existing_times(tmp_path, rate):
    video, provenance = draw_trace(
        tmp_path, (state(tick, rate=rate) for tick in range(20 * rate)), seconds=20 - 1 / rate
    )
    record = json.loads(provenance.read_text())
    assert len(decode(video)) == 500
    assert record["frames"]["ticks"] == list(range(0, 20 * rate, rate // 25))
    assert record["outputs"] == {"side.mp4": hashlib.sha256(video.read_bytes()).hexdigest()}
    assert (record["trace_digest"], record["settings"]["fps"]) == ("abc", 25)


def test_a_video_is_tagged_h264_that_starts_at_once_and_keeps_its_colours(tmp_path):
    video, _ = draw_trace(tmp_path, map(state, range(10)))
    with av.open(str(video)) as file:
        codec = file.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt, file.streams.video[0].average_rate) == ("h264", "yuv420p", 25)
        assert (codec.colorspace, codec.color_primaries, codec.color_range) == (1, 1, 1)
        luma = next(file.decode(video=0)).to_ndarray()[0, 0]
    assert luma == pytest.approx(16 + 219 / 255 * (0.7152 * 180 + 0.0722 * 40), abs=1.5)  # ITU-R BT.709
    assert video.read_bytes().index(b"moov") < video.read_bytes().index(b"mdat")


def test_skipped_states_are_held_so_that_the_video_keeps_time(tmp_path):
    video, provenance = draw_trace(tmp_path, map(state, [0, 1, 11, 12, 30]))
    ticks = [0] * 5 + [11] + [12] * 9 + [30]
    assert json.loads(provenance.read_text())["frames"]["ticks"] == ticks
    assert [frame[0, 0, 0] for frame in decode(video)] == pytest.approx([2 * tick for tick in ticks], abs=5)


@given(st.lists(st.integers(0, 5000), min_size=1, unique=True), st.integers(1, 120))
def test_the_number_of_frames_depends_on_the_span_alone(steps, fps):
    schedule = FrameSchedule(fps)
    assert sum(schedule.advance(step / 200) for step in sorted(steps)) == (max(steps) - min(steps)) * fps // 200 + 1


@pytest.mark.parametrize("time", [np.nan, np.inf, 1e12])
def test_a_wild_timestamp_is_refused_rather_than_filled_with_frames(time):
    schedule = FrameSchedule(25)
    schedule.advance(0)
    with pytest.raises(InputError, match="damaged"):
        schedule.advance(time)


def test_a_failed_episode_is_labelled_and_its_other_files_stay(tmp_path):
    (tmp_path / "report.json").write_text("{}")
    draw_trace(tmp_path, [state(0)], flat(camera=None), failed=True)
    assert {p.name for p in tmp_path.iterdir()} == {
        "report.json",
        "side_failed.mp4",
        "top_failed.mp4",
        "provenance.json",
    }


def test_an_interrupted_filming_leaves_no_file(tmp_path):
    with pytest.raises(KeyboardInterrupt), RenderSession(BALL, [], flat(), tmp_path) as session:
        for tick in range(100):
            session.add(state(tick))
        raise KeyboardInterrupt
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["side.mp4", "side_failed.mp4", "provenance.json"])
@pytest.mark.parametrize("early", [True, False])
def test_a_result_is_never_overwritten(tmp_path, name, early):
    def states():
        (tmp_path / name).write_text("mine")
        yield state(0)

    with pytest.raises(InputError, match=name):
        draw_trace(tmp_path, list(states()) if early else states())
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize(("count", "reds"), [(101, [0, 100, 200]), (1, [0, 0, 0])])
def test_a_pilot_is_the_first_middle_and_last_frames(tmp_path, count, reds):
    *stills, _ = draw_trace(tmp_path, map(state, range(count)), flat(pilot=True), seconds=(count - 1) / 50)
    assert [path.name for path in stills] == ["side_first.png", "side_middle.png", "side_last.png"]
    assert [np.asarray(Image.open(path))[0, 0, 0] for path in stills] == reds


def test_a_live_pilot_is_refused(tmp_path):
    with pytest.raises(InputError, match="offline"):
        RenderSession(BALL, [], flat(pilot=True), tmp_path)


def test_no_states_and_missing_pictures_are_errors(tmp_path):
    with pytest.raises(ReenactError, match="no state"):
        draw_trace(tmp_path, [])
    with pytest.raises(ReenactError, match="gave no"):
        draw_trace(tmp_path, [state(0)], flat(renderer="support.render:Blind"))
    assert not list(tmp_path.iterdir())


def test_a_blown_up_state_shows_the_last_good_pose_and_physics_never_steps(tmp_path, monkeypatch):
    monkeypatch.delattr(mujoco, "mj_step")
    with RenderSession(BALL, [], flat(renderer="preview"), tmp_path) as session:
        before, after = session.add(state(0, [0.3])), session.add(state(2, [np.nan]))
        provenance = session.finish(failed=True, provenance={})[-1]
    assert np.array_equal(before["side"].rgb, after["side"].rgb)
    assert "0.04 s has blown up" in json.loads(provenance.read_text())["notes"][0]


def test_a_pictures_pose_and_intrinsics_project_a_ball_onto_its_pixels(tmp_path):
    with RenderSession(BALL, [], flat(renderer="preview", size="640x360"), tmp_path) as session:
        picture = session.add(state(0, [0.3]))["side"]
        assert session.add(state(1)) == {}
    rotation = np.empty(9)
    mujoco.mju_quat2Mat(rotation, picture.optical_pose[3:])
    x, y, z = picture.intrinsics @ rotation.reshape(3, 3).T @ ((0.3, 0, 0.5) - picture.optical_pose[:3])
    rows, columns = np.nonzero(picture.rgb[..., 0] > picture.rgb[..., 2].astype(int) + 20)
    assert z == pytest.approx(2)
    assert (columns.mean(), rows.mean()) == pytest.approx((x / z, y / z), abs=1)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"size": "641x360"}, "642x360"),
        ({"size": "big"}, "WIDTHxHEIGHT"),
        ({"size": "0x0"}, "out of range"),
        ({"size": "4096x4096"}, "out of range"),
        ({"renderer": "previw"}, "Did you mean 'preview'"),
        ({"renderer": "pathlib:Path"}, "not a renderer"),
        ({"camera": "side, tpo"}, "Did you mean 'top'"),
        ({"camera": "../up"}, "file's name"),
    ],
)
def test_bad_settings_are_named_before_any_work(changes, message):
    with pytest.raises(InputError, match=message):
        check_render(RenderSettings(**changes), ["side", "top", "../up"])


def test_a_render_that_was_stopped_before_its_source_video_is_not_whole(tmp_path):
    draw_trace(tmp_path / "without", [state(0)])
    draw_trace(tmp_path / "stopped", [state(0)], flat(source_video=True))
    assert damaged_output(tmp_path / "without") is None
    assert "source_video.mp4 was not finished" in damaged_output(tmp_path / "stopped")


def test_a_path_that_is_not_utf_8_does_not_cost_the_video(tmp_path):
    video, provenance = draw_trace(tmp_path, [state(0)], flat(source_dataset="caf\udce9"))
    assert video.exists() and json.loads(provenance.read_text())["settings"]["source_dataset"] == "caf\udce9"


def test_late_stills_that_are_a_millisecond_apart_get_files_of_their_own():
    assert figure_endings(flat(at="2,1200.001,1200.002")) == ["_2s.png", "_1200.001s.png", "_1200.002s.png"]
