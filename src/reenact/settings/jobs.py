"""The settings of whole jobs, put together from those of their stages."""

from reenact.settings.checks import CheckSettings
from reenact.settings.control import ControlSettings
from reenact.settings.dataset import DatasetSettings, ModelSettings
from reenact.settings.option import Options, Value, group, option
from reenact.settings.perturb import PerturbSettings
from reenact.settings.render import RenderSettings
from reenact.settings.retarget import RetargetSettings
from reenact.settings.scope import Scope

RENDER_MODES = ("none", "offline", "live")


class OutputSettings(Options):
    out: str | None = option(None, "the folder to write (default: a new dated one in bags/)", path="output")


class UnperturbedSettings(OutputSettings):
    """Of the stages that make and judge a trace, but for the perturbations."""

    data: DatasetSettings = group(DatasetSettings, "reading the dataset")
    model: ModelSettings = group(ModelSettings, "robot and scene")
    place: str | None = option(None, "put this object of the scene where the gripper first closes")
    retarget: RetargetSettings = group(RetargetSettings, "retargeting")
    control: ControlSettings = group(ControlSettings, "control")
    checks: CheckSettings = group(CheckSettings, "the verdict")


class StageSettings(UnperturbedSettings):
    """Of the stages that make and judge a trace."""

    perturbing: PerturbSettings = group(PerturbSettings, "perturbations")

    def result_affecting(self) -> dict[str, Value]:
        """The settings on which an episode's states depend."""
        values = self.data.values() | self.model.values() | self.retarget.values() | self.control.values()
        del values["episode"], values["threads"]
        return values | self.perturbing.values() | {"place": self.place}


class ReplaySettings(StageSettings):
    render: str = option("none", "draw after the run, during it, or not", choices=RENDER_MODES)
    video: RenderSettings = group(RenderSettings, "drawing", Scope.DRAWING)
    rate: float = option(0.0, "simulated seconds per real second: 1 to watch, 0 for full speed", least=0)


class ImportSettings(Options):
    model: str | None = option(None, "its MJCF, or a bag's URDF", path="input")
    assets: str | None = option(None, "folders with its meshes and textures, by commas", path="any", many=True)
    robot: str | None = option(None, "where it has no model: a robot, as for a replay", path="file")
    hands: str | None = option(None, "the hands of that robot", path="file")
    scene: str | None = option(
        None, "the scene round that robot; or one in whose look to draw, such as lab or studio", path="file"
    )
    topic: str | None = option(None, "a bag's joint states (default: /joint_states, or the only such topic)")
    source_fps: float | None = option(None, "states per second of an npz or HDF5 file, in place of its own", above=0)


class ImportJobSettings(OutputSettings):
    recording: str = option("", "an HDF5 demonstration, an npz or a ROS bag", path="any")
    episode: str | None = option(None, "episodes to import: 0, or 0,3,7-9 (default: all)", many=True)
    importer: ImportSettings = group(ImportSettings, "reading the recording")


class RenderJobSettings(OutputSettings):
    trace: str | None = option(
        None, "a trace, its episode folder or its run folder; or a foreign recording", path="any"
    )
    episode: str | None = option(None, "episodes to draw: 0, or 0,3,7-9 (default: all)", many=True)
    video: RenderSettings = group(RenderSettings, "drawing")
    importer: ImportSettings = group(ImportSettings, "reading a foreign recording")
    resume: bool = option(False, "go on with an interrupted render in --out")
    reference: str | None = option(None, "vertices frozen by scripts/freeze_vertices.py, to check first", path="input")
    panels: bool = option(False, "put the episodes side by side in one video")
    beside: str | None = option(
        None, "more traces to put side by side with the first, separated by commas", path="any", many=True
    )
    labels: str | None = option(None, "a label for each panel, separated by commas", many=True)


class ControllerJobSettings(OutputSettings):
    """Of `reenact serve` and `reenact probe`."""

    control: ControlSettings = group(ControlSettings, "control")
    model: ModelSettings = group(ModelSettings, "robot and scene")
