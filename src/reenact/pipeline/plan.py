"""All that can be checked before a run starts."""

from dataclasses import dataclass
from pathlib import Path

from reenact.data import Episode
from reenact.datasets import Dataset, load_episode, open_dataset
from reenact.pipeline.output import check_free
from reenact.render import check_render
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

    def load(self, index: int) -> Episode:
        return load_episode(self.dataset, index, self.settings)


def plan_run(settings: ReplaySettings) -> Plan:
    robot = robot_for(settings)
    scene = load_scene_config(settings.scene or robot.default_scene)
    if settings.render != "none":
        own = [camera.name for camera in robot.spec().cameras if camera.name]
        check_render(settings, [*scene.cameras, *own])
    dataset = open_dataset(settings)
    episodes = select_episodes(settings.episode, dataset.episodes, settings.dataset)
    if settings.out:
        run = Path(settings.out).expanduser()
        check_free(run, (episode_folder(run, episode) for episode in episodes))
    return Plan(dataset, episodes, robot, settings)
