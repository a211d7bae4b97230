"""Faults of the data, on any robot."""

from collections.abc import Iterator

import numpy as np

from reenact.checks.series import over_stretches, seconds_of
from reenact.checks.unplayed import check_unplayed_bodies
from reenact.data import Episode, Finding, FindingKind, series_of
from reenact.geometry.series import runs

KINDS = (FindingKind.UNPLAYED, FindingKind.TIMESTAMP_GAPS, FindingKind.FROZEN_FRAMES, FindingKind.DUPLICATED_FRAMES)
GAP_STEPS = 2.5
FROZEN_SECONDS = 0.5
DUPLICATED_SHARE = 0.02


def check_recording(episode: Episode) -> Iterator[Finding]:
    yield from check_unplayed_bodies(episode)
    time, steps = episode.time, np.diff(episode.time)

    def finding(kind: str, text: str, stretches: list[tuple[int, int]], measured: tuple[float, str] | None) -> Finding:
        return over_stretches(kind, "recording", text, seconds_of(stretches, time, after=1), measured)

    if (gaps := steps > GAP_STEPS * np.median(steps)).any():
        text = f"up to {steps.max():.2f} s between frames"
        yield finding(FindingKind.TIMESTAMP_GAPS, text, runs(gaps), (steps.max(), "s"))
    change = np.zeros(len(steps))
    for path, series in series_of(episode.in_our_units()).items():
        if series.size and path not in ("time", "joint_vel"):
            change = np.maximum(change, np.abs(np.diff(series.reshape(len(time), -1), axis=0)).max(axis=1))
    # A stalled sensor repeats its value, and then catches up in one jump. After a real rest, the motion gathers speed.
    brisk, later = np.median(change[change > 0]) if change.any() else 0.0, np.r_[change, 0, 0]
    stalls = [(first, last) for first, last in runs(change == 0) if later[last + 1] > max(brisk, 1.5 * later[last + 2])]
    frozen = [(first, last) for first, last in stalls if time[last + 1] - time[first] >= FROZEN_SECONDS]
    is_part = episode.origin.start or episode.duration is not None  # A part may be entirely idle.
    if frozen or not (change.any() or is_part):
        yield finding(FindingKind.FROZEN_FRAMES, "no value changes", frozen or [(0, len(change) - 1)], None)
    doubled = [stall for stall in stalls if stall not in frozen and stall[0]]
    if (count := sum(last - first + 1 for first, last in doubled)) > max(2, DUPLICATED_SHARE * len(time)):
        yield finding(
            FindingKind.DUPLICATED_FRAMES, f"{count} frames repeat the previous one", doubled, (count, "frames")
        )
