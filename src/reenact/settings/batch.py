"""Settings of work on many episodes."""

from reenact.settings.control import CONTROLLER_NAMES, SONIC_MODELS, ControlSettings
from reenact.settings.dataset import ModelSettings, WholeDatasetSettings
from reenact.settings.jobs import ImportSettings, RenderJobSettings, ReplaySettings, StageSettings, UnperturbedSettings
from reenact.settings.option import Options, Value, group, listed, option
from reenact.settings.perturb import SIZES, PerturbSettings
from reenact.settings.render import RenderSettings

_RESUME = "go on in --out, passing over the episodes that are finished and unchanged"


class WorkerSettings(Options):
    jobs: int = option(1, "episodes to work on at once, each in a process of its own", least=1, most=1024)
    scheduler: str | None = option(
        None, "the address of a Dask scheduler, whose workers then do the work", danger="sends work to another machine"
    )


class ReplayJobSettings(ReplaySettings):
    workers: WorkerSettings = group(WorkerSettings, "many episodes")
    resume: bool = option(False, _RESUME)


class _Randomness(PerturbSettings):
    seed: int = option(0, "of the objects' moves and the perturbations", least=0)


class GenerateSettings(ReplayJobSettings):
    data: WholeDatasetSettings = group(WholeDatasetSettings, "reading the demonstrations")
    perturbing: _Randomness = group(_Randomness, "perturbations")
    count: int = option(10, "how many successful episodes to make", least=1, most=1_000_000)
    spread_m: float = option(0.05, "how far each object is moved at most", least=0, most=2)
    spread_deg: float = option(30.0, "how far each object is turned at most", least=0, most=180)

    def result_affecting(self) -> dict[str, Value]:
        return super().result_affecting() | {"spread_m": self.spread_m, "spread_deg": self.spread_deg}


class RenderManySettings(RenderJobSettings):
    workers: WorkerSettings = group(WorkerSettings, "many episodes")


class _AuditedModels(ModelSettings):
    robot: str | None = option(
        None, "robots, separated by commas (default: the dataset's, else g1)", path="file", many=True
    )


class AuditSettings(StageSettings):
    data: WholeDatasetSettings = group(WholeDatasetSettings, "reading the dataset")
    model: _AuditedModels = group(_AuditedModels, "robot and scene")
    workers: WorkerSettings = group(WorkerSettings, "many episodes")
    resume: bool = option(False, _RESUME)


class _ComparedPolicies(ControlSettings):
    controller: str = option("auto", "leave it out: --policy takes controllers' names too")
    policy: str | None = option(
        None,
        "controllers' names, policy files or folders, separated by commas",
        path="any",
        names=(*CONTROLLER_NAMES, *SONIC_MODELS),
        many=True,
        plugin=True,
    )


class EvaluateSettings(UnperturbedSettings):
    data: WholeDatasetSettings = group(WholeDatasetSettings, "reading the motions")
    control: _ComparedPolicies = group(_ComparedPolicies, "control")
    perturb: str = option(
        "none",
        f"conditions to try, separated by commas: none, {', '.join(SIZES)}; as in none,push=1,mass+latency",
        many=True,
    )
    seeds: int = option(1, "how many draws of each perturbation", least=1, most=1000)
    workers: WorkerSettings = group(WorkerSettings, "many episodes")
    resume: bool = option(False, _RESUME)


class _FittedEpisodes(WholeDatasetSettings):
    episode: str = option("", "episodes to fit: 0, or 0,3,7-9, or all (default: the first two)", many=True)
    source: str = option("action", "leave it out: a fit follows the commands", choices=("action",))


class FitSettings(Options):
    data: _FittedEpisodes = group(_FittedEpisodes, "reading the dataset")
    model: ModelSettings = group(ModelSettings, "robot and scene")
    held_out: str | None = option(None, "episodes on which to measure the gap (default: six others)", many=True)
    out: str = option("", "the robot's YAML file to write; its plot goes beside it", path="output")


class SelectionSettings(Options):
    accept: str | None = option(
        None, "also export episodes whose findings are all of these kinds, such as drift,pose or unchecked", many=True
    )
    successes: bool = option(False, "leave out the episodes that failed, even if they are named or accepted")
    trim_idle: bool = option(False, "cut the idle time from both ends of each episode")

    @property
    def accepted(self) -> set[str]:
        return listed(self.accept)


class LeRobotSettings(Options):
    renderer: str = option("preview", "what draws the cameras", plugin=True)
    camera: str | None = option(
        None, "cameras or VIDEO=CAMERA, separated by commas, or none (default: the source's, or all)", many=True
    )
    size: str | None = option(None, "picture size, WIDTHxHEIGHT (default: the source's own, or 640x360)")
    fps: int | None = option(None, "rows a second (default: the source's own, or 25)", least=1, most=1000)
    keep_source: bool = option(False, "write the dataset's own videos, rate, names, units and actions")
    source_dataset: str | None = option(None, "where the run's dataset is, if it has moved", path="any")
    variations: int = option(
        0, "so many more copies of each, with another room, textures, light and views", least=0, most=1000
    )
    seed: int = option(0, "the seed of the variations", least=0)

    def drawing(self) -> RenderSettings:
        return RenderSettings(renderer=self.renderer, size=self.size or RenderSettings().size, fps=self.fps or 25)


class MotionSettings(Options):
    track: str = option(
        "states", "for motion: what was simulated, or what was asked for", choices=("states", "reference")
    )
    order: str = option(
        "mjlab",
        "for a motion's npz: the trainer whose layout it has",
        choices=("mjlab", "beyondmimic", "holosoma", "hdmi"),
    )
    quat_order: str = option("wxyz", "for a motion's CSV: xyzw is what csv_to_npz reads", choices=("wxyz", "xyzw"))
    file_type: str | None = option(None, "for a folder of motions (default: npz)", choices=("npz", "csv", "pkl"))


class ExportSettings(Options):
    selection: SelectionSettings = group(SelectionSettings, "for lerobot and motion")
    lerobot: LeRobotSettings = group(LeRobotSettings, "for lerobot")
    motion: MotionSettings = group(MotionSettings, "for motion")
    importer: ImportSettings = group(ImportSettings, "reading a foreign recording")


class ExportJobSettings(ExportSettings):
    trace: str = option("", "a trace, its episode folder or a run folder", path="any")
    to: str = option("", "npz, motion, usd or lerobot")
    out: str = option("", "the path to write", path="output")
    episode: str | None = option(
        None, "the episode to take; for lerobot and motion, 0,3,7-9 (default: the faithful ones)", many=True
    )
