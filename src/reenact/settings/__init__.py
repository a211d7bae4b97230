"""The one settings model behind flags, launch arguments and node parameters. Each stage has its own group."""

from reenact.settings.batch import (
    AuditSettings,
    ExportSettings,
    LeRobotSettings,
    MotionSettings,
    RenderManySettings,
    ReplayJobSettings,
    SelectionSettings,
    WorkerSettings,
)
from reenact.settings.checks import CheckSettings
from reenact.settings.control import SONIC_MODELS, ControlSettings
from reenact.settings.dataset import DatasetSettings
from reenact.settings.episodes import format_episodes, select_episodes
from reenact.settings.graph import GraphSettings, PlaySettings, ReplayGraphSettings, VisualizerSettings
from reenact.settings.hardware import HardwareSettings, SimulatedRobotSettings
from reenact.settings.jobs import ImportSettings, RenderJobSettings, ReplaySettings, StageSettings
from reenact.settings.learn import BaselineSettings, TaskSettings, TrainSettings
from reenact.settings.option import Option, Options, Value
from reenact.settings.render import RenderSettings
from reenact.settings.retarget import RetargetSettings
from reenact.settings.scope import NO_EFFECT, Scope, absent_scopes
from reenact.settings.view import ViewGraphSettings, ViewSettings
