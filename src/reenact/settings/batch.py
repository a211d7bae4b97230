"""Settings of the jobs that process many episodes."""

from reenact.settings.control import CONTROLLER_NAMES, SONIC_MODELS, ControlSettings
from reenact.settings.dataset import ModelSettings, WholeDatasetSettings
from reenact.settings.jobs import ImportSettings, RenderJobSettings, ReplaySettings, StageSettings, UnperturbedSettings
from reenact.settings.option import Options, Value, group, listed, option
from reenact.settings.perturb import SIZES, PerturbSettings
from reenact.settings.render import RenderSettings

_RESUME = "continue the run in --out, skipping the episodes that are finished and unchanged"


class WorkerSettings(Options):
    jobs: int = option(1, "number of episodes to process in parallel, each in its own process", least=1, most=1024)
    scheduler: str | None = option(
        None, "address of a Dask scheduler whose workers do the work", danger="sends work to another machine"
    )


class ReplayJobSettings(ReplaySettings):
    workers: WorkerSettings = group(WorkerSettings, "many episodes")
    resume: bool = option(False, _RESUME)


class _Randomness(PerturbSettings):
    seed: int = option(0, "random seed of the object placements and the perturbations", least=0)


class GenerateSettings(ReplayJobSettings):
    data: WholeDatasetSettings = group(WholeDatasetSettings, "reading the demonstrations")
    perturbing: _Randomness = group(_Randomness, "perturbations")
    count: int = option(10, "number of successful episodes to generate", least=1, most=1_000_000)
    spread_m: float = option(0.05, "maximum distance by which each object is moved, in metres", least=0, most=2)
    spread_deg: float = option(30.0, "maximum angle by which each object is rotated, in degrees", least=0, most=180)

    def result_affecting(self) -> dict[str, Value]:
        return super().result_affecting() | {"spread_m": self.spread_m, "spread_deg": self.spread_deg}


class RenderManySettings(RenderJobSettings):
    workers: WorkerSettings = group(WorkerSettings, "many episodes")


class _AuditedModels(ModelSettings):
    robot: str | None = option(
        None, "robots to audit on, separated by commas (default: the dataset's, else g1)", path="file", many=True
    )


class AuditSettings(StageSettings):
    data: WholeDatasetSettings = group(WholeDatasetSettings, "reading the dataset")
    model: _AuditedModels = group(_AuditedModels, "robot and scene")
    workers: WorkerSettings = group(WorkerSettings, "many episodes")
    resume: bool = option(False, _RESUME)


class _ComparedPolicies(ControlSettings):
    controller: str = option("auto", "not used here; name controllers in --policy")
    policy: str | None = option(
        None,
        "what to compare: controller names, policy files or policy folders, separated by commas",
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
        f"conditions to test, separated by commas: none, {', '.join(SIZES)}; e.g. none,push=1,mass+latency",
        many=True,
    )
    seeds: int = option(1, "number of random seeds for each perturbation", least=1, most=1000)
    workers: WorkerSettings = group(WorkerSettings, "many episodes")
    resume: bool = option(False, _RESUME)


class _FittedEpisodes(WholeDatasetSettings):
    episode: str = option("", "episodes to fit: 0, or 0,3,7-9, or all (default: the first two)", many=True)
    source: str = option("action", "not used here; a fit always follows the commands", choices=("action",))


class FitSettings(Options):
    data: _FittedEpisodes = group(_FittedEpisodes, "reading the dataset")
    model: ModelSettings = group(ModelSettings, "robot and scene")
    held_out: str | None = option(None, "episodes on which to test the fit (default: the next six)", many=True)
    out: str = option("", "robot YAML file to write; a plot is saved beside it", path="output")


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
    renderer: str = option("preview", "renderer for the camera videos", plugin=True)
    camera: str | None = option(
        None,
        "CAMERA or VIDEO=CAMERA to render, separated by commas; or none (default: the source dataset's, else all)",
        many=True,
    )
    size: str | None = option(None, "image size, WIDTHxHEIGHT (default: the source dataset's, else 640x360)")
    fps: int | None = option(None, "rows per second (default: the source dataset's, else 25)", least=1, most=1000)
    keep_source: bool = option(False, "write the source dataset's own rows and videos instead of the simulation")
    source_dataset: str | None = option(
        None, "location of the source dataset, if it has moved since the run", path="any"
    )
    variations: int = option(
        0, "number of extra copies of each episode, with random rooms, textures, lights and views", least=0, most=1000
    )
    seed: int = option(0, "random seed of the variations", least=0)

    def drawing(self) -> RenderSettings:
        return RenderSettings(renderer=self.renderer, size=self.size or RenderSettings().size, fps=self.fps or 25)


class MotionSettings(Options):
    track: str = option(
        "states",
        "export the simulated motion (states) or the target motion (reference)",
        choices=("states", "reference"),
    )
    order: str = option(
        "mjlab",
        "the training framework whose npz layout is written",
        choices=("mjlab", "beyondmimic", "holosoma", "hdmi"),
    )
    quat_order: str = option(
        "wxyz", "quaternion order in a CSV file; the csv_to_npz scripts read xyzw", choices=("wxyz", "xyzw")
    )
    file_type: str | None = option(
        None, "file type when --out is a folder (default: npz)", choices=("npz", "csv", "pkl")
    )


class ExportSettings(Options):
    selection: SelectionSettings = group(SelectionSettings, "for lerobot and motion")
    lerobot: LeRobotSettings = group(LeRobotSettings, "for lerobot")
    motion: MotionSettings = group(MotionSettings, "for motion")
    importer: ImportSettings = group(ImportSettings, "reading another program's recording")


class ExportJobSettings(ExportSettings):
    trace: str = option("", "a trace, its episode folder or a run folder", path="any")
    to: str = option("", "format to write: npz, motion, usd or lerobot")
    out: str = option("", "file or folder to write", path="output")
    episode: str | None = option(
        None, "episode to export; lerobot and motion also take 0,3,7-9 (default: the faithful episodes)", many=True
    )
