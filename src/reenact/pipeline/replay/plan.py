"""All that can be checked before a run starts."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from reenact.data import Episode
from reenact.datasets import Dataset, load_episode, open_dataset
from reenact.errors import InputError
from reenact.pipeline.output import check_free
from reenact.render import check_render
from reenact.retarget import fit_placement, has_tool_paths
from reenact.robots import Robot, robot_for
from reenact.scenes import load_scene_config
from reenact.settings import ReplaySettings
from reenact.settings.episodes import select_episodes
from reenact.trace.folders import episode_folder


@dataclass(frozen=True)
class Plan:
    dataset: Dataset
    episodes: list[int]
    robot: Robot
    settings: ReplaySettings
    placement: dict[str, Any] | None = None
    """Fitted to all episodes of the run, as they were recorded on one table."""

    def load(self, index: int) -> Episode:
        episode = load_episode(self.dataset, index, self.settings)
        _check_has_ik(episode, self.settings)
        return replace(episode, meta=episode.meta | {"placement": self.placement}) if self.placement else episode


def plan_run(settings: ReplaySettings) -> Plan:
    robot = robot_for(settings)
    scene = load_scene_config(settings.scene or robot.default_scene)
    if settings.render != "none":
        # Held in a name, since a spec's elements do not keep it alive.
        spec = robot.spec()
        own = [camera.name for camera in spec.cameras if camera.name]
        check_render(settings, [*scene.cameras, *own])
    dataset = open_dataset(settings)
    episodes = select_episodes(settings.episode, dataset.episodes, settings.dataset)
    if settings.out:
        run = Path(settings.out).expanduser()
        check_free(run, (episode_folder(run, episode) for episode in episodes))
    plan = Plan(dataset, episodes, robot, settings)
    if settings.placement == "auto":
        return replace(plan, placement=fit_placement(map(plan.load, episodes), robot, settings))
    return plan


def _check_has_ik(episode: Episode, settings: ReplaySettings) -> None:
    if not has_tool_paths(episode) and (settings.placement == "auto" or settings.strict_ik):
        raise InputError(
            f"{episode.source} has joint positions, so no IK runs. Leave out --placement auto and --strict-ik."
        )
