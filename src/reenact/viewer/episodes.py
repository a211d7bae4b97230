"""The episodes behind a path: recorded ones, or those of a dataset, played when they are asked for."""

import dataclasses
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from reenact.data.text import printable
from reenact.errors import InputError
from reenact.settings import ReplaySettings, ViewSettings, select_episodes
from reenact.trace import Trace, episode_number, find_traces
from reenact.trace.foreign.rosbag import Rosbag


class Choice(NamedTuple):
    episode: int
    run: str = ""
    """The run's folder if there are several: an audit's robot, or an evaluation's POLICY/PERTURBATION/seed_N."""

    def __str__(self) -> str:
        return f"{self.episode}, {printable(self.run)}" if self.run else str(self.episode)


@dataclasses.dataclass(frozen=True)
class EpisodeList:
    episodes: Sequence[Choice]
    open: Callable[[Choice], Trace]
    folder: Path | None = None
    """The folder of the runs, or of the only run; None for a dataset."""

    def run_of(self, choice: Choice) -> str:
        """Return the folder of the episode's run, as a relative path if it is below the working folder."""
        if self.folder is None:
            return ""
        run = (self.folder / choice.run).absolute()
        return printable(str(run.relative_to(Path.cwd()) if Path.cwd() in run.parents else run))

    def counterpart(self, other: Choice) -> Choice | None:
        """Return the episode to show beside `other`: the one with the same number, or else the only one."""
        same = [each for each in self.episodes if each.episode == other.episode]
        if same:
            return other if other in same else same[0]
        return self.episodes[0] if len(self.episodes) == 1 else None


def own_traces(path: Path) -> list[Path]:
    """Return the traces of an episode, run, audit or evaluation. A foreign bag has none: it is a dataset."""
    paths = find_traces(path) or _evaluated_traces(path) or _audited_traces(path)
    return [] if paths == [path] and Rosbag.recognises(path) else paths


def open_episodes(name: str, settings: ViewSettings, scratch: Path) -> EpisodeList:
    """List the episodes at the path `name`. A dataset's episodes are replayed on demand, into `scratch`."""
    if paths := own_traces(folder := Path(name).expanduser()):
        if len(paths) == 1:
            trace = Trace(paths[0])
            known = {Choice(trace.header.episode): paths[0]}
            folder = trace.folder.absolute().parent if trace.folder else paths[0]
        elif len({path.parent for path in paths}) == 1:
            known, folder = {Choice(episode_number(path)): path for path in paths}, paths[0].parent
        else:
            known = {Choice(episode_number(path), str(path.parent.relative_to(folder))): path for path in paths}
        numbers = select_episodes(settings.data.episode, sorted({each.episode for each in known}), name)
        runs = sorted({each.run for each in known})
        chosen = [Choice(number, run) for number in numbers for run in runs if (number, run) in known]
        return EpisodeList(chosen, lambda choice: Trace(known[choice]), folder)

    from reenact.pipeline.replay.plan import plan_run
    from reenact.pipeline.replay.replayer import Replayer
    from reenact.progress import Notes

    values = settings.data.values() | settings.model.values() | settings.retarget.values() | {"dataset": name}
    controller = settings.controller or ("auto" if settings.policy else "kinematic")
    plan = plan_run(ReplaySettings.of(**values, controller=controller, policy=settings.policy, out=scratch))
    replayer = Replayer(plan, Notes())
    return EpisodeList([*map(Choice, replayer.plan.episodes)], lambda choice: Trace(replayer.play(choice.episode)))


def _evaluated_traces(folder: Path) -> list[Path]:
    """Return the traces of an evaluation or of one policy in it. An interrupted one has runs but no results page."""
    has_page = (folder / "results.html").is_file() and (folder / "results.csv").is_file()
    runs = sorted(run for pattern in ("*/*/seed_*", "*/seed_*") for run in folder.glob(pattern))
    holders = {folder / run.relative_to(folder).parts[0] for run in runs}
    if not (has_page or holders == set(folder.glob("[!.]*"))):
        return []
    paths = [each for run in runs for each in find_traces(run) if each != run]
    if has_page and not paths:
        raise InputError(f"The evaluation {folder} has no run to show. Run `reenact evaluate` again with --resume.")
    return paths


def _audited_traces(folder: Path) -> list[Path]:
    """Return the traces of an audit. Without audit.html, every entry must be a run, or the folder is a dataset."""
    has_page, paths = (folder / "audit.html").is_file() and (folder / "audit.csv").is_file(), []
    for run in sorted(folder.glob("[!.]*")):
        episodes = [each for each in find_traces(run) if each != run]
        if not (episodes or has_page):
            return []
        paths += episodes
    if has_page and not paths:
        raise InputError(f"The audit {folder} has no run to show. Its audit.html says why no episode was replayed.")
    return paths
