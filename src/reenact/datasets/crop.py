"""The part of an episode that --start and --duration choose."""

from dataclasses import replace

import numpy as np

from reenact.data import Array, Episode, map_series
from reenact.errors import InputError

# A time that is typed with three decimals names the frame that it was rounded from.
_ROUNDING_SECONDS = 5e-4


def first_frame(time: Array, start: float) -> int:
    """Return the last frame at or before `start` seconds."""
    later = time > start + _ROUNDING_SECONDS
    return max(0, int(later.argmax()) - 1) if later.any() else len(time) - 1


def cropped(episode: Episode, first: int, duration: float | None) -> Episode:
    """Return the episode from frame `first` up to the first frame at least `duration` later, with times from 0."""
    if first == episode.frames - 1:
        raise InputError(
            f"{episode.source} lasts {episode.time[-1]:.2f} s, so --start leaves nothing to play. Give an earlier one."
        )
    time = episode.time - episode.time[first] if first else episode.time
    is_past = time >= (duration or np.inf)
    kept = slice(first, int(is_past.argmax()) + 1 if is_past.any() else None)
    return map_series(replace(episode, time=time), lambda _, series: series[kept])


def renumbered(episode: Episode, first: int, seconds: float) -> Episode:
    """Shift an episode's frame numbers, start and duration after its `first` frames, or `seconds`, were cropped."""
    if episode.duration is not None and episode.duration <= seconds:
        raise InputError(f"{episode.source} ends after {episode.duration:g} s, before --start. Give an earlier start.")
    if tools := episode.tool_paths:
        bridged = {
            side: [(max(0, begins - first), ends - first) for begins, ends in gaps if ends >= first]
            for side, gaps in tools.bridged_frames.items()
        }
        episode = replace(episode, tool_paths=replace(tools, bridged_frames=bridged))
    origin = replace(episode.origin, start=episode.origin.start + seconds)
    return replace(episode, origin=origin, duration=episode.duration and episode.duration - seconds)
