"""The settings of whole jobs, put together from those of their stages."""

import re
from dataclasses import dataclass

from reenact.errors import InputError
from reenact.settings.checks import CheckSettings
from reenact.settings.control import ControlSettings
from reenact.settings.dataset import DatasetSettings
from reenact.settings.option import Options, Value, option
from reenact.settings.render import RenderSettings
from reenact.settings.retarget import RetargetSettings


@dataclass(frozen=True, kw_only=True)
class OutputSettings(Options):
    out: str | None = option(None, "the folder to write (default: a new dated one under bags/)")


@dataclass(frozen=True, kw_only=True)
class ReplaySettings(OutputSettings, RenderSettings, CheckSettings, ControlSettings, RetargetSettings, DatasetSettings):
    render: str = option("none", "draw after the run, during it, or not", choices=("none", "offline", "live"))
    rate: float = option(0.0, "simulated seconds per real second: 1 to watch, 0 for full speed", least=0)

    def result_affecting(self) -> dict[str, Value]:
        """The settings on which an episode's states depend."""
        values = self.values(DatasetSettings) | self.values(RetargetSettings) | self.values(ControlSettings)
        del values["episode"]
        return values


@dataclass(frozen=True, kw_only=True)
class ImportSettings(Options):
    model: str | None = option(None, "for a foreign recording: its MJCF, or a bag's URDF")
    assets: str | None = option(None, "for a foreign recording: folders with its meshes and textures, by commas")
    robot: str | None = option(None, "for a foreign recording with no model: a built-in robot, or a YAML file")
    hands: str | None = option(None, "the hands of that robot")
    scene: str | None = option(None, "the scene round that robot")
    topic: str | None = option(None, "a bag's joint states (default: /joint_states, or the only such topic)")
    source_fps: float | None = option(None, "states per second of an npz or HDF5 file, in place of its own", above=0)


@dataclass(frozen=True, kw_only=True)
class ImportJobSettings(OutputSettings, ImportSettings):
    recording: str = option("", "an HDF5 demonstration, an npz or a ROS 2 bag")
    episode: str | None = option(None, "episodes to import: 0, or 0,3,7-9 (default: all)")


@dataclass(frozen=True, kw_only=True)
class RenderJobSettings(OutputSettings, ImportSettings, RenderSettings):
    trace: str | None = option(None, "a trace, its episode folder or its run folder; or a foreign recording")
    episode: str | None = option(None, "episodes to draw: 0, or 0,3,7-9 (default: all)")
    resume: bool = option(False, "go on with an interrupted render in --out")
    reference: str | None = option(None, "vertices frozen by scripts/freeze_vertices.py, to check before drawing")
    panels: bool = option(False, "put the episodes side by side in one video")
    beside: str | None = option(None, "more traces to put side by side with the first, separated by commas")
    labels: str | None = option(None, "a label for each panel, separated by commas")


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
class ServerSettings(GraphSettings):
    host: str = option("127.0.0.1", "the address to listen on; 0.0.0.0 lets anyone on the network in")
    port: int = option(8080, "the viewer's port; 0 for any free one", least=0, most=65535)


@dataclass(frozen=True, kw_only=True)
class VisualizerSettings(ServerSettings):
    view: bool = option(False, "serve the browser viewer")
    rviz: bool = option(False, "start RViz")
    foxglove: bool = option(False, "serve Foxglove")
    foxglove_port: int = option(8765, "the port for Foxglove; 0 for any free one", least=0, most=65535)


@dataclass(frozen=True, kw_only=True)
class PlaySettings(GraphSettings):
    trace: str = option("", "a trace or its episode folder")
    rate: float = option(1.0, "simulated seconds per real second; 0 for full speed", least=0)
    wait: bool = option(False, "start only once the renderer of render.launch.py is ready")


@dataclass(frozen=True, kw_only=True)
class ReplayGraphSettings(VisualizerSettings, ReplaySettings):
    render: str = option("offline", "draw after the run, during it, or not", choices=("none", "offline", "live"))


@dataclass(frozen=True, kw_only=True)
class RenderGraphSettings(GraphSettings, RenderJobSettings):
    trace: str | None = option(None, "a trace, a run folder or a foreign recording (default: wait for a played bag)")
