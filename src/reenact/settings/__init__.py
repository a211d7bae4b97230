"""The one settings model behind flags, launch arguments and node parameters. Each stage has its own group."""

from reenact.settings.checks import CheckSettings
from reenact.settings.control import ControlSettings
from reenact.settings.dataset import DatasetSettings
from reenact.settings.jobs import ReplaySettings
from reenact.settings.option import Options
from reenact.settings.render import RenderSettings
from reenact.settings.retarget import RetargetSettings

__all__ = [
    "CheckSettings",
    "ControlSettings",
    "DatasetSettings",
    "Options",
    "RenderSettings",
    "ReplaySettings",
    "RetargetSettings",
]
