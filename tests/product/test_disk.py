"""A disk that fills up, or takes nothing at all."""

import pytest

from reenact import Trace, verify
from support.commands import assert_one_clear_error, reenact, with_room_for
from support.motions import write_motions


def test_a_full_disk_leaves_a_trace_that_opens_and_does_not_look_whole(tmp_path):
    result = with_room_for(6 << 20, "replay", "sample:dance", "--controller", "tracker", "--out", tmp_path)
    episode = tmp_path / "episode_0"
    assert_one_clear_error(result, f"{episode}/trace/trace_0.mcap: File too large", "Make room")
    assert 0 < verify(episode) < 6574
    outcome = Trace(episode).contents.outcome
    assert outcome is None or not outcome.complete
    assert not list(tmp_path.rglob(".partial*"))


def test_a_full_disk_stops_an_audit_and_is_not_blamed_on_its_episodes(tmp_path):
    write_motions(tmp_path / "motions", 3, frames=25)
    result = with_room_for(
        30 << 10, "audit", tmp_path / "motions", "--controller", "kinematic", "--out", tmp_path / "a"
    )
    assert_one_clear_error(result, "File too large", "Make room")
    assert not (tmp_path / "a/audit.csv").exists()


@pytest.mark.parametrize(
    "job",
    [
        "render --camera follow --fps 2",
        "render --camera follow --at 0.5",
        "export --to npz",
        "export --to motion",
        "export --to lerobot --fps 5",
        "export --to usd",
    ],
)
def test_a_full_disk_names_the_output_and_leaves_no_half_of_it(dance, tmp_path, job):
    result = with_room_for(8 << 10, *job.split(), dance, "--out", tmp_path / "out")
    assert_one_clear_error(result, f"Error: {tmp_path / 'out'}", "File too large", "Make room")
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_an_output_that_cannot_be_written_is_named():
    # Unlike a folder's mode, /proc stops root too.
    result = reenact("replay", "sample:dance", "--controller", "tracker", "--duration", 1, "--out", "/proc/reenact")
    assert_one_clear_error(result, "/proc/reenact")
