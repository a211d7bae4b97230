"""`ros2 bag play` keeps 10 messages of a latched topic, and a long reference has more chunks than that."""

import dataclasses
import hashlib
import itertools
import os
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest

from reenact import Trace
from reenact.data import Outcome
from reenact.errors import DamageError
from reenact.trace.recorder import Recorder
from reenact.trace.recovery import close_cut_off
from reenact.wire.bundle import batch_bundle, join_batches
from support.bags import decode_all
from support.graph import PEERS, own_domain, peer_environment


def noise(dance, seconds, tracks=0):
    """The dance's reference, at 50 frames a second, with values that cannot be compressed."""
    plain, random, frames = Trace(dance).reference(), np.random.default_rng(seconds), 50 * seconds
    widths = {"joint_pos": 29, "joint_vel": 29, "root_pose": 7, "root_vel": 6}
    arrays = {name: random.normal(size=(frames, width)) for name, width in widths.items()}
    return dataclasses.replace(plain, **arrays, tracks={f"own/{n}": random.normal(size=frames) for n in range(tracks)})


def record(run, dance, reference):
    source = Trace(dance)
    with Recorder(run, source.header, reference) as recorder:
        for state in itertools.islice(source.states(), 3):
            recorder.add(state)
        recorder.close(Outcome.cut_short(0, 3, 0.04, "a test"))
    return Trace(recorder.folder)


@pytest.mark.parametrize(
    ("seconds", "tracks", "middleware"),
    [
        (300, 12, None),
        pytest.param(3600, 0, None, marks=pytest.mark.slow),
        pytest.param(3600, 0, "rmw_fastrtps_cpp", marks=pytest.mark.slow),
    ],
)
def test_a_viewer_that_starts_after_the_bag_gets_the_whole_reference(dance, tmp_path, seconds, tracks, middleware):
    trace = record(tmp_path, dance, reference := noise(dance, seconds, tracks))
    variables = {"PYTHONUNBUFFERED": "1"} | ({"RMW_IMPLEMENTATION": middleware} if middleware else {})
    options = {"env": peer_environment(own_domain(tmp_path) | variables), "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, PEERS / "bag_play.py", trace.file], **options) as player:
        try:
            assert player.stdout.readline() == "played\n"
            heard = subprocess.run([sys.executable, PEERS / "late_viewer.py"], timeout=110, **options).stdout
        finally:
            player.kill()
    arrays = [reference.joint_pos, reference.joint_vel, *reference.tracks.values()]
    assert heard.strip() == hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()


@pytest.mark.parametrize(("seconds", "chunks", "batches"), [(90, 10, 0), (91, 12, 7)])
def test_batches_are_added_only_past_ten_chunks_and_leave_the_chunks_alone(dance, tmp_path, seconds, chunks, batches):
    trace = record(tmp_path, dance, reference := noise(dance, seconds))
    messages = decode_all(trace.file.parent)
    assert (len(messages["/reference/chunk"]), len(messages["/reference/chunk_batch"])) == (chunks, batches)
    np.testing.assert_array_equal(trace.reference().joint_vel, reference.joint_vel)


def test_a_reference_that_lacks_a_batch_is_given_up_for_the_next(dance):
    first, second = (list(batch_bundle(noise(dance, seconds), 10)) for seconds in (100, 110))
    assert [each.frames for each in join_batches(iter([*first[3:], *first[:-1], *second]))] == [5500]


def test_reading_takes_no_more_memory_with_a_reference_of_an_hour_than_of_five_minutes(dance, tmp_path):
    peaks = []
    for seconds in (300, 3600):
        folder = record(tmp_path / str(seconds), dance, noise(dance, seconds)).folder
        tracemalloc.start()
        assert Trace(folder).contents.states == 3
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.1 * peaks[0]


def test_a_flipped_bit_in_a_large_batch_is_damage(dance, tmp_path):
    trace = record(tmp_path, dance, noise(dance, 400))
    data = bytearray(trace.file.read_bytes())
    data[len(data) * 3 // 4] ^= 1
    trace.file.write_bytes(data)
    with pytest.raises(DamageError):
        list(trace.states())


def test_closing_a_cut_off_trace_keeps_the_batches(dance, tmp_path):
    trace = record(tmp_path, dance, noise(dance, 400))
    before = [batch.data.tobytes() for batch in decode_all(trace.file.parent)["/reference/chunk_batch"]]
    (trace.folder / "report.json").unlink()
    os.truncate(trace.file, trace.file.stat().st_size - 20)
    assert close_cut_off(trace.folder, "a test") and before
    assert [batch.data.tobytes() for batch in decode_all(trace.file.parent)["/reference/chunk_batch"]] == before
