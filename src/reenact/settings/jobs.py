"""Settings of whole jobs, composed from the settings of their stages."""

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
    out: str | None = option(None, "output folder (default: a new dated folder in bags/)", path="output")


class UnperturbedSettings(OutputSettings):
    """Settings of the stages that record and check a trace, without perturbations."""

    data: DatasetSettings = group(DatasetSettings, "reading the dataset")
    model: ModelSettings = group(ModelSettings, "robot and scene")
    place: str | None = option(None, "move this scene object to where the gripper closes to lift it")
    retarget: RetargetSettings = group(RetargetSettings, "retargeting")
    control: ControlSettings = group(ControlSettings, "control")
    checks: CheckSettings = group(CheckSettings, "the verdict")


class StageSettings(UnperturbedSettings):
    """Settings of the stages that record and check a trace."""

    perturbing: PerturbSettings = group(PerturbSettings, "perturbations")

    def result_affecting(self) -> dict[str, Value]:
        """Return the settings on which an episode's states depend."""
        values = self.data.values() | self.model.values() | self.retarget.values() | self.control.values()
        del values["episode"], values["threads"]
        return values | self.perturbing.values() | {"place": self.place}


class ReplaySettings(StageSettings):
    render: str = option(
        "none", "render videos after the run (offline), during it (live), or not at all", choices=RENDER_MODES
    )
    video: RenderSettings = group(RenderSettings, "rendering", Scope.DRAWING)
    rate: float = option(0.0, "simulated seconds per real second: 1 to watch, 0 for full speed", least=0)


class ImportSettings(Options):
    model: str | None = option(None, "the recording's MJCF model, or the URDF for a bag", path="input")
    assets: str | None = option(
        None, "folders with the model's meshes and textures, separated by commas", path="any", many=True
    )
    robot: str | None = option(None, "robot to use if the recording has no model", path="file")
    hands: str | None = option(None, "hands to put on --robot", path="file")
    scene: str | None = option(
        None, "scene whose look is rendered, such as lab or studio; or the scene around --robot", path="file"
    )
    topic: str | None = option(None, "a bag's joint state topic (default: the only one, else /joint_states)")
    source_fps: float | None = option(None, "frame rate of an npz or HDF5 file; overrides its own times", above=0)


class ImportJobSettings(OutputSettings):
    recording: str = option("", "an HDF5 demonstration, an npz or a ROS bag", path="any")
    episode: str | None = option(None, "episodes to import: 0, or 0,3,7-9 (default: all)", many=True)
    importer: ImportSettings = group(ImportSettings, "reading the recording")


class RenderJobSettings(OutputSettings):
    trace: str | None = option(
        None, "a trace, its episode folder or its run folder; or another program's recording", path="any"
    )
    episode: str | None = option(None, "episodes to render: 0, or 0,3,7-9 (default: all)", many=True)
    video: RenderSettings = group(RenderSettings, "rendering")
    importer: ImportSettings = group(ImportSettings, "reading another program's recording")
    resume: bool = option(False, "continue an interrupted render in --out")
    reference: str | None = option(
        None, "output of scripts/freeze_vertices.py, to compare all vertices with before rendering", path="input"
    )
    panels: bool = option(False, "put the episodes side by side in one video")
    beside: str | None = option(
        None, "more traces to put side by side with the first, separated by commas", path="any", many=True
    )
    labels: str | None = option(None, "a label for each panel, separated by commas", many=True)


class ControllerJobSettings(OutputSettings):
    """Settings of `reenact serve` and `reenact probe`."""

    control: ControlSettings = group(ControlSettings, "control")
    model: ModelSettings = group(ModelSettings, "robot and scene")
