"""The one settings model behind flags, launch arguments and node parameters."""

from reenact.settings.control import ControlSettings
from reenact.settings.dataset import DatasetSettings
from reenact.settings.jobs import GraphSettings, RenderJobSettings, ReplaySettings
from reenact.settings.option import Options
from reenact.settings.render import RenderSettings
from reenact.settings.retarget import RetargetSettings

__all__ = [
    "ControlSettings",
    "DatasetSettings",
    "GraphSettings",
    "Options",
    "RenderJobSettings",
    "RenderSettings",
    "ReplaySettings",
    "RetargetSettings",
]
