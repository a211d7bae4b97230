"""Settings of the viewer."""

import math

from reenact.errors import InputError
from reenact.settings.control import SONIC_MODELS
from reenact.settings.dataset import ModelSettings, WholeDatasetSettings
from reenact.settings.graph import ServerSettings, VisualizerSettings
from reenact.settings.option import group, option
from reenact.settings.retarget import RetargetSettings
from reenact.settings.scope import Scope


class ViewSettings(ServerSettings):
    trace: str | None = option(
        None,
        "a trace, run, audit, evaluation, dataset or training run (default: the graph in ROS_DOMAIN_ID)",
        path="any",
    )
    data: WholeDatasetSettings = group(WholeDatasetSettings, "reading a dataset", Scope.DATASET)
    model: ModelSettings = group(ModelSettings, "robot and scene", Scope.SIMULATION)
    retarget: RetargetSettings = group(RetargetSettings, "retargeting", Scope.DATASET)
    beside: str | None = option(None, "a second trace or run folder to overlay", path="any")
    source_dataset: str | None = option(
        None, "location of a trace's dataset, for its videos, if it has moved", path="any"
    )
    controller: str | None = option(
        None, "controller that plays a dataset (default: kinematic, or chosen by --policy)", Scope.DATASET, plugin=True
    )
    policy: str | None = option(
        None, "a tracker for a dataset, or a walking policy", Scope.SIMULATION, path="input", names=SONIC_MODELS
    )
    drive: bool = option(False, "drive the robot in physics, with the on-screen pad or the keyboard")
    cmd_vel: bool = option(False, "drive, and also accept geometry_msgs/Twist on the topic cmd_vel")
    command: str = option(
        "0,0,0", "forward, left and yaw velocity to command until the first manual input", Scope.DRIVING, many=True
    )
    max_speed: float = option(1.0, "speed at the edge of the pad, in m/s", Scope.DRIVING, above=0)
    max_yaw_rate: float = option(1.0, "yaw rate at the edge of the pad, in rad/s", Scope.DRIVING, least=0)
    checkpoint: str | None = option(None, "drive with this policy: a file, a folder or a model_*.pt", path="input")
    layout: str | None = option(None, "the YAML file that declares a checkpoint's observation and joints", path="input")
    follow_checkpoints: str | None = option(
        None, "drive, and load each new model_*.pt or ONNX file in this folder", path="any"
    )
    pin_manual_policy: bool = option(False, "show new checkpoints in the HUD, but keep the policy")
    live: str | None = option(None, "the file that a trainer publishes for TRAIN LIVE", path="any")
    out: str | None = option(
        None, "where drives are saved (default: a new dated folder in bags/)", Scope.DRIVING, path="output"
    )
    rendered: bool = option(False, "open the rendered view at the start")
    renderer: str = option("preview", "renderer of the rendered view", plugin=True)
    camera: str | None = option(None, "the rendered view's camera (default: the scene's first)")
    size: str = option("960x540", "the rendered view's size, WIDTHxHEIGHT")
    interpolate: bool = option(False, "double the rendered view's frame rate by optical flow")

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.first_command) != 3 or not all(map(math.isfinite, self.first_command)):
            raise InputError(f"command must be three numbers, such as 0.3,0,0, not {self.command!r}.")
        if self.pin_manual_policy and not self.follow_checkpoints:
            raise InputError("--pin-manual-policy needs --follow-checkpoints FOLDER.")
        if self.layout and not (self.checkpoint or self.follow_checkpoints or (self.policy and self.drives)):
            raise InputError("--layout describes a checkpoint. Give --checkpoint or --follow-checkpoints too.")
        if self.policy and self.checkpoint:
            raise InputError("--policy and --checkpoint both name the policy to drive with. Give one.")
        if self.beside and not self.path:
            raise InputError("--beside overlays a second trace. Name the first too.")

    @property
    def first_command(self) -> tuple[float, ...]:
        try:
            return tuple(map(float, self.command.split(",")))
        except ValueError:
            return ()

    @property
    def path(self) -> str:
        return self.trace or self.data.dataset

    @property
    def drives(self) -> bool:
        return bool(
            self.drive or self.cmd_vel or self.checkpoint or self.follow_checkpoints or (self.policy and not self.path)
        )

    @property
    def attaches(self) -> bool:
        return not (self.path or self.live or self.drives)


class ViewGraphSettings(ViewSettings, VisualizerSettings):
    view: bool = option(True, "serve the browser viewer")
