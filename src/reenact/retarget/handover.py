"""What every retargeter takes over from an episode."""

from dataclasses import replace
from typing import Any

from reenact.data import Episode
from reenact.data.flat import flattened
from reenact.retarget.resample import frames_within


def played_frames(episode: Episode) -> slice:
    """The control frames that begin before the episode's `duration`."""
    return slice(None if episode.duration is None else frames_within(min(episode.duration, episode.time[-1] + 1)))


def unchanged_fields(episode: Episode) -> dict[str, Any]:
    """Arguments of `Reference`. Its `meta` also tells controllers written for 0.1 how the episode was recorded."""
    fields = {name: getattr(episode, name) for name in ("task", "inputs", "hands", "policy")}
    meta = flattened(replace(episode, scene=None)).meta
    return fields | {"episode": episode.index, "meta": meta}
