"""The checks and preparations before a run starts."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from reenact.data import Episode, Placement
from reenact.data.text import printable
from reenact.datasets import Dataset, load_episode, open_reader, robot_of
from reenact.datasets.motion_folder import MotionFolder
from reenact.errors import InputError
from reenact.pipeline.output import check_free
from reenact.pipeline.replay.data_checks import DataChecks
from reenact.robots import load_robot, robot_name
from reenact.robots.hands import has_gripper
from reenact.scenes import load_scene_config
from reenact.settings import ReplaySettings, select_episodes
from reenact.trace.folders import episode_folder


@dataclass(frozen=True)
class Plan:
    dataset: Dataset
    episodes: list[int]
    settings: ReplaySettings
    placement: Placement | None = None
    """Fitted to all episodes of the run, as they were recorded on one table."""
    earlier_files: dict[int, list[str]] = field(default_factory=dict)
    """The files that each episode of the resumed run read."""

    def file_of(self, index: int) -> str:
        """The name of the episode's own file in a folder of motions, or else the dataset's."""
        if isinstance(self.dataset, MotionFolder):
            return printable(self.dataset.name_of(index))
        return printable(Path(self.settings.data.dataset).resolve().name)

    def load(self, index: int) -> Episode:
        episode, options = load_episode(self.dataset, index, self.settings.data), self.settings.retarget
        if not episode.tool_paths and (options.placement == "auto" or (options.strict_ik and not episode.hand)):
            raise InputError(f"{episode.source} has no tool paths for IK. Leave out --placement auto and --strict-ik.")
        if self.settings.render != "none" and self.settings.video.source_video:
            from reenact.pipeline.rendering.source_video import check_source_video

            check_source_video(episode, self.settings.video, episode.source)
        notes, origin, model = list(episode.notes), episode.origin, self.settings.model
        if origin.robot and not model.robot:
            reason = f"the dataset's robot_type is {origin.robot_type}" if origin.robot_type else "fits the dataset"
            notes.insert(0, f"Robot: {robot_name(origin.robot)}, as {reason} (--robot to change).")
        keeps_gripper = episode.hand and model.robot and has_gripper(load_robot(model.robot))
        if episode.hands and not model.hands and not keeps_gripper:
            notes.append(f"Hands: {episode.hands} (--hands to change).")
        return self._data_checks.checked(replace(episode, placement=self.placement, notes=tuple(notes)))

    @cached_property
    def _data_checks(self) -> DataChecks:
        return DataChecks(self.dataset, self.episodes)


def plan_run(
    settings: ReplaySettings, dataset: Dataset | None = None, earlier_files: dict[int, list[str]] | None = None
) -> Plan:
    """Check the settings, and return the run's plan. `dataset` replaces the one that the settings name."""
    dataset = dataset or open_reader(settings.data)
    if earlier_files and isinstance(dataset, MotionFolder):
        dataset.keep_numbers(earlier_files)
    robot = load_robot(settings.model.robot or settings.model.robot_for(robot_of(dataset)), settings.model.hands)
    scene = load_scene_config(settings.model.scene or robot.default_scene)
    if settings.render != "none":
        from reenact.render.checks import check_live, check_render

        if settings.render == "live":
            check_live(settings.video)
        spec = robot.spec()  # Held in a name, since a spec's elements do not keep it alive.
        check_render(settings.video, [*scene.cameras, *(camera.name for camera in spec.cameras if camera.name)])
    episodes = select_episodes(settings.data.episode, dataset.episodes, settings.data.dataset)
    if settings.out:
        run = Path(settings.out).expanduser()
        check_free(run, (episode_folder(run, episode) for episode in episodes))
    plan = Plan(dataset, episodes, settings, earlier_files=earlier_files or {})
    if settings.retarget.placement == "auto":
        from reenact.retarget.tools.fit import fit_placement

        return replace(plan, placement=fit_placement(map(plan.load, episodes), robot, settings.retarget))
    return plan
