"""The settings as users' own readers and controllers are given them."""

from reenact.settings.batch import WorkerSettings
from reenact.settings.checks import CheckSettings
from reenact.settings.control import ControlSettings
from reenact.settings.dataset import DatasetSettings, ModelSettings
from reenact.settings.graph import VisualizerSettings
from reenact.settings.jobs import OutputSettings
from reenact.settings.option import option
from reenact.settings.render import RenderSettings
from reenact.settings.retarget import RetargetSettings


class FlatSettings(
    DatasetSettings,
    ModelSettings,
    RetargetSettings,
    ControlSettings,
    CheckSettings,
    RenderSettings,
    OutputSettings,
    WorkerSettings,
    VisualizerSettings,
):
    """Every flag of a replay as an attribute."""

    robot: str = option("g1", "")
    render: str = option("none", "")
    rate: float = option(0.0, "")
    resume: bool = option(False, "")
