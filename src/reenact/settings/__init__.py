"""The one settings model behind flags, launch arguments and node parameters."""

from reenact.settings.control import ControlSettings
from reenact.settings.dataset import DatasetSettings
from reenact.settings.jobs import (
    GraphSettings,
    PlaySettings,
    RenderGraphSettings,
    RenderJobSettings,
    ReplayGraphSettings,
    ReplaySettings,
)
from reenact.settings.option import Options
from reenact.settings.render import RenderSettings
from reenact.settings.retarget import RetargetSettings

__all__ = [
    "ControlSettings",
    "DatasetSettings",
    "GraphSettings",
    "Options",
    "PlaySettings",
    "RenderGraphSettings",
    "RenderJobSettings",
    "RenderSettings",
    "ReplayGraphSettings",
    "ReplaySettings",
    "RetargetSettings",
]
