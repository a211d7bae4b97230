"""The settings of whole jobs, put together from those of their stages."""

import re
from dataclasses import dataclass

from reenact.errors import InputError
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

    def __post_init__(self) -> None:
        super().__post_init__()
        if not re.fullmatch(r"/?([A-Za-z_]\w*(/[A-Za-z_]\w*)*)?", self.namespace, re.ASCII):
            raise InputError(f"The namespace {self.namespace!r} is not a ROS name. Write it like lab or /lab/sim_1.")


@dataclass(frozen=True, kw_only=True)
class PlaySettings(GraphSettings):
    trace: str = option("", "a trace or its episode folder")
    rate: float = option(1.0, "simulated seconds per real second; 0 for full speed", least=0)
    wait: bool = option(False, "start only once the renderer of render.launch.py is ready")


@dataclass(frozen=True, kw_only=True)
class ReplayGraphSettings(GraphSettings, ReplaySettings):
    render: str = option("offline", "draw after the run, during it, or not", choices=("none", "offline", "live"))


@dataclass(frozen=True, kw_only=True)
class RenderGraphSettings(GraphSettings, RenderJobSettings):
    trace: str | None = option(None, "a trace, its episode folder or its run folder (default: wait for a played bag)")
