"""The settings of whole jobs, put together from those of their stages."""

from dataclasses import dataclass

from reenact.settings.control import ControlSettings
from reenact.settings.dataset import DatasetSettings
from reenact.settings.option import Options, Value, option
from reenact.settings.render import RenderSettings
from reenact.settings.retarget import RetargetSettings


@dataclass(frozen=True, kw_only=True)
class OutputSettings(Options):
    out: str | None = option(None, "the folder to write (default: a new dated one under bags/)")


@dataclass(frozen=True, kw_only=True)
class ReplaySettings(OutputSettings, RenderSettings, ControlSettings, RetargetSettings, DatasetSettings):
    render: str = option("none", "draw after the run, during it, or not", choices=("none", "offline", "live"))
    rate: float = option(0.0, "simulated seconds per real second: 1 to watch, 0 for full speed", least=0)

    def deciding(self) -> dict[str, Value]:
        """The settings on which an episode's states depend."""
        values = self.values(DatasetSettings) | self.values(RetargetSettings) | self.values(ControlSettings)
        del values["episode"]
        return values


@dataclass(frozen=True, kw_only=True)
class RenderJobSettings(OutputSettings, RenderSettings):
    trace: str | None = option(None, "a trace, its episode folder or its run folder")
    episode: str | None = option(None, "episodes of a run folder to draw: 0, or 0,3,7-9 (default: all)")


@dataclass(frozen=True, kw_only=True)
class GraphSettings(Options):
    namespace: str = option("", "ROS namespace of every node and topic")
    frame_prefix: str = option("", "prefix of every /tf frame")
    network: str | None = option(None, "the network interface on which to be seen (default: loopback only)")
