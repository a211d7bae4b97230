"""Settings of work on many episodes."""

from dataclasses import dataclass

from reenact.settings.checks import CheckSettings
from reenact.settings.control import ControlSettings
from reenact.settings.dataset import DatasetSettings
from reenact.settings.jobs import OutputSettings, RenderJobSettings, ReplaySettings
from reenact.settings.option import Options, option
from reenact.settings.render import RenderSettings
from reenact.settings.retarget import RetargetSettings


@dataclass(frozen=True, kw_only=True)
class WorkerSettings(Options):
    jobs: int = option(1, "episodes to work on at once, each in a process of its own", least=1, most=1024)
    scheduler: str | None = option(None, "the address of a Dask scheduler, whose workers then do the work")


@dataclass(frozen=True, kw_only=True)
class ReplayJobSettings(WorkerSettings, ReplaySettings):
    resume: bool = option(False, "go on in --out, passing over the episodes that are finished and unchanged")


@dataclass(frozen=True, kw_only=True)
class RenderManySettings(WorkerSettings, RenderJobSettings):
    pass


@dataclass(frozen=True, kw_only=True)
class AuditSettings(WorkerSettings, OutputSettings, CheckSettings, ControlSettings, RetargetSettings, DatasetSettings):
    robot: str = option("g1", "robots, separated by commas: built-in ones or YAML files")
    episode: str = option("all", "episodes to audit: 0, or 0,3,7-9, or all")
    resume: bool = option(False, "go on in --out, passing over the episodes that are finished and unchanged")


@dataclass(frozen=True, kw_only=True)
class LeRobotSettings(Options):
    renderer: str = option("preview", "for lerobot: what draws the cameras")
    camera: str | None = option(None, "for lerobot: cameras, separated by commas, or none (default: all)")
    size: str = option("640x360", "for lerobot: picture size, WIDTHxHEIGHT")
    fps: int = option(25, "for lerobot: rows a second", least=1, most=200)
    successes: bool = option(False, "for lerobot: leave out the episodes that failed")
    variations: int = option(
        0, "for lerobot: so many more copies of each, with other light, materials and views", least=0, most=1000
    )
    seed: int = option(0, "for lerobot: the seed of the variations", least=0)

    def drawing(self) -> RenderSettings:
        return RenderSettings(renderer=self.renderer, camera=self.camera, size=self.size, fps=self.fps)
