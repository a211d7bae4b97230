"""The time of each frame, from a rate or from timestamps. --source-fps overrides both."""

import re
from pathlib import PurePath

import numpy as np

from reenact.data import Array
from reenact.errors import InputError
from reenact.settings import DatasetSettings

MAX_FPS = 10_000
MAX_GAP_SECONDS = 1.0
# Timestamps written with three decimals, or as float32 an hour in, are off by less.
_ROUNDING = 0.0006
_RATE_IN_NAME = re.compile(r"(?<![a-z\d.])([1-9]\d{0,2}(?:\.\d+)?)_?(?:hz|fps)(?![a-z\d])", re.IGNORECASE)


def frame_rate(
    source: str, stated: float | None, settings: DatasetSettings, notes: list[str], usual: float | None = None
) -> float:
    """Return the frame rate in Hz. `usual` is the format's usual rate, for a file that states none."""
    if settings.source_fps:
        instead = f", not the file's {stated:g}" if stated not in (None, settings.source_fps) else ""
        notes.append(f"Read at {settings.source_fps:g} frames a second, as --source-fps says{instead}.")
        return settings.source_fps
    if stated is not None:
        if not 0 < stated <= MAX_FPS:
            raise InputError(f"{source} states a rate of {stated:g} frames a second. Pass --source-fps.")
        return stated
    if len(named := {float(rate) for rate in _RATE_IN_NAME.findall(PurePath(source).stem)}) == 1:
        notes.append(f"Read at {min(named):g} frames a second, as the file's name says (--source-fps to change).")
        return min(named)
    if usual is None:
        raise InputError(f"{source} does not state its frame rate. Pass --source-fps.")
    notes.append(f"The file states no rate; taken as {usual:g} frames a second, as is usual (--source-fps to change).")
    return usual


def from_timestamps(
    source: str, stamps: Array, settings: DatasetSettings, notes: list[str], stated: float | None = None
) -> Array:
    """Return the times (T,) in seconds from 0. Timestamps that only jitter about the `stated` rate are evened out."""
    frames = np.arange(len(stamps))
    if settings.source_fps:
        notes.append(f"Timestamps ignored: read at {settings.source_fps:g} frames a second, as --source-fps says.")
        return frames / settings.source_fps
    if len(stamps) < 2:
        return np.zeros(len(stamps))
    remedy = f"Pass --source-fps {f'{stated:g}' if stated else 'RATE'} to space the frames evenly."
    if not (finite := np.isfinite(stamps)).all():
        raise InputError(f"{source}, frame {finite.argmin()}: the timestamp is {stamps[finite.argmin()]}. {remedy}")
    time = stamps - stamps[0]
    steps = np.diff(time)
    if (steps <= 0).any():
        frame = int((steps <= 0).argmax()) + 1
        fault = "repeats" if steps[frame - 1] == 0 else f"goes back from {stamps[frame - 1]:.6g}"
        raise InputError(f"{source}, frame {frame}: the timestamp {stamps[frame]:.6g} {fault}. {remedy}")
    step = float(np.median(steps))
    if not 1 / MAX_FPS <= step < MAX_GAP_SECONDS or (stated and not 1 / 1.5 < step * stated < 1.5):
        problem = f"which contradicts its {stated:g} frames a second" if stated else "so they are not seconds"
        raise InputError(f"{source}: the timestamps are {step:.4g} apart, {problem}. {remedy}")
    longest = int(steps.argmax())
    if steps[longest] > max(MAX_GAP_SECONDS, 3 * step):
        raise InputError(f"{source}, frame {longest + 1}: {steps[longest]:.3g} s have no frames. {remedy}")

    fps = stated or max(1, round(frames[-1] / time[-1]))
    offsets = time - frames / fps
    jitter = float(np.abs(offsets - np.median(offsets)).max())
    if jitter <= _ROUNDING:
        return frames / fps
    if stated and jitter < 0.45 / fps:
        notes.append(f"Timestamps jitter by up to {jitter * 1000:.1f} ms; spaced evenly at {fps:g} frames a second.")
        return frames / fps
    notes.append(
        f"Followed the timestamps; the longest step is {steps[longest] * 1000:.0f} ms, to frame {longest + 1}."
    )
    return time


def rescaled(velocities: Array, stored_fps: float | None, settings: DatasetSettings) -> Array | None:
    """Rescale velocities to the rate of --source-fps. Return None if their original rate is not known."""
    if not settings.source_fps:
        return velocities
    return velocities * (settings.source_fps / stored_fps) if stored_fps and stored_fps > 0 else None
