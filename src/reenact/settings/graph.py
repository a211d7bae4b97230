"""Settings of the ROS graphs and their nodes."""

import re

from reenact.errors import InputError
from reenact.settings.jobs import RENDER_MODES, RenderJobSettings, ReplaySettings
from reenact.settings.option import Options, option
from reenact.settings.scope import Scope


class GraphSettings(Options):
    namespace: str = option("", "ROS namespace of every node and topic")
    frame_prefix: str = option("", "prefix of every /tf frame")
    network: str | None = option(
        None, "network interface to use for DDS (default: loopback only)", danger="reaches beyond this machine"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if not re.fullmatch(r"/?([A-Za-z_]\w*(/[A-Za-z_]\w*)*)?", self.namespace, re.ASCII):
            raise InputError(f"The namespace {self.namespace!r} is not a ROS name. Write it like lab or /lab/sim_1.")

    @property
    def dds_network(self) -> str | None:
        """The network interface that the nodes use, or None for loopback."""
        return self.network


class ServerSettings(GraphSettings):
    host: str = option(
        "127.0.0.1",
        "address to listen on; 0.0.0.0 gives access to anyone on the network",
        danger="lets other machines in",
    )
    port: int = option(8080, "the viewer's port; 0 for any free one", Scope.VIEWER, least=0, most=65535)


class VisualizerSettings(ServerSettings):
    view: bool = option(False, "serve the browser viewer")
    rviz: bool = option(False, "start RViz")
    foxglove: bool = option(False, "serve Foxglove")
    foxglove_port: int = option(8765, "the port for Foxglove; 0 for any free one", Scope.FOXGLOVE, least=0, most=65535)


class PlaySettings(GraphSettings):
    trace: str = option("", "a trace or its episode folder", path="any")
    rate: float = option(1.0, "simulated seconds per real second; 0 for full speed", least=0)
    wait: bool = option(False, "start only once the renderer of render.launch.py is ready")


class ReplayGraphSettings(VisualizerSettings, ReplaySettings):
    render: str = option(
        "offline", "render videos after the run (offline), during it (live), or not at all", choices=RENDER_MODES
    )


class RenderGraphSettings(GraphSettings, RenderJobSettings):
    trace: str | None = option(
        None, "a trace, a run folder or another program's recording (default: wait for a played bag)", path="any"
    )
