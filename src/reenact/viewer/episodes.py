"""The episodes behind a path: recorded ones, or those of a dataset, played when they are asked for."""

import dataclasses
from collections.abc import Callable, Sequence
from pathlib import Path

from reenact.settings import ReplaySettings, ViewSettings, select_episodes
from reenact.trace import Trace, episode_number, find_traces
from reenact.trace.foreign.rosbag import Rosbag


@dataclasses.dataclass(frozen=True)
class EpisodeList:
    episodes: Sequence[int]
    open: Callable[[int], Trace]


def own_traces(path: Path) -> list[Path]:
    """Somebody else's bag is a dataset."""
    paths = find_traces(path)
    return [] if paths == [path] and Rosbag.recognises(path) else paths


def open_episodes(name: str, settings: ViewSettings, scratch: Path) -> EpisodeList:
    """A dataset's traces are written under `scratch`."""
    if paths := own_traces(Path(name).expanduser()):
        if len(paths) == 1:
            known = {Trace(paths[0]).header.episode: paths[0]}
        else:
            known = {episode_number(path): path for path in paths}
        return EpisodeList(
            select_episodes(settings.data.episode, list(known), name), lambda episode: Trace(known[episode])
        )

    from reenact.pipeline.replay.plan import plan_run
    from reenact.pipeline.replay.replayer import Replayer
    from reenact.progress import Notes

    values = settings.data.values() | settings.model.values() | settings.retarget.values() | {"dataset": name}
    controller = settings.controller or ("auto" if settings.policy else "kinematic")
    plan = plan_run(ReplaySettings.of(**values, controller=controller, policy=settings.policy, out=scratch))
    replayer = Replayer(plan, Notes())
    return EpisodeList(replayer.plan.episodes, lambda episode: Trace(replayer.play(episode)))
