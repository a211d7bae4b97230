"""The commands that need no ROS graph."""

from json import dumps, loads
from pathlib import Path

from reenact.cli.verb import argument, verb
from reenact.errors import InputError
from reenact.settings import DatasetSettings
from reenact.settings.batch import (
    AuditSettings,
    EvaluateSettings,
    ExportJobSettings,
    FitSettings,
    GenerateSettings,
    RenderManySettings,
    ReplayJobSettings,
)
from reenact.settings.jobs import ImportJobSettings


@verb(
    "replay",
    "play a dataset on a simulated robot and record it",
    "replay sample:dance --duration 20 --render offline",
    "replay my_lerobot_dataset --robot g1 --episode 0,3,7-9 --out runs/picks",
    "replay --config runs/picks/run.yaml --out runs/again",
    positional="dataset",
    common="out episode start duration robot hands scene controller policy refine render camera size jobs resume",
)
def _replay(settings: ReplayJobSettings) -> None:
    from reenact.pipeline.batch.replay import replay
    from reenact.trace.report import summarise

    for folder in replay(settings):
        print(summarise(folder), flush=True)


@verb(
    "generate",
    "generate many successful episodes from a few, with the objects moved",
    "generate my_so101_dataset --scene pick.yaml --place cube --count 200 --jobs 2 --out runs/picks",
    "generate demo.hdf5 --robot ur5e --count 50 --spread-m 0.08 --spread-deg 45 --out runs/stacks",
    positional="dataset",
    common="out episode count robot scene place spread_m spread_deg seed perturb refine jobs resume",
)
def _generate(settings: GenerateSettings) -> None:
    from reenact.pipeline.generating.job import generate
    from reenact.pipeline.generating.summary import described

    *_, summary = generate(settings)
    print(described(summary))


@verb(
    "render",
    "render a trace, or another program's recording",
    "render runs/picks/episode_0 --size 1280x720 --out videos",
    "render runs/dance --renderer studio --camera orbit --pilot",
    "render demo.hdf5 --episode 0 --camera frontview",
    positional="trace",
    common="out episode renderer camera size fps pilot at strobe ghost quality scene beside jobs resume",
)
def _render(settings: RenderManySettings) -> None:
    from reenact.pipeline.batch.render import render

    print(*render(settings), sep="\n")


@verb(
    "import",
    "convert another program's recording into traces",
    "import my_bag --robot g1",
    positional="recording",
)
def _import(settings: ImportJobSettings) -> None:
    from reenact.pipeline.importing import import_recording

    for folder in import_recording(settings):
        print(folder, flush=True)


@argument("--json", "print JSON", action="store_true")
@verb(
    "info",
    "describe a dataset or a trace",
    "info walk.csv",
    "info runs/picks --json",
    positional="dataset",
    common="json episode start duration source columns source_fps quat_order angle_unit length_unit format",
)
def _info(settings: DatasetSettings, json: bool) -> None:
    from reenact.pipeline.analysis.info import as_yaml, describe

    text = dumps(describe(settings), indent=2)
    print(text if json else as_yaml(loads(text)))


@argument("trace", "a trace, its episode folder or a run folder", path="any")
@verb("verify", "simulate a trace's commands again and compare every state", "verify runs/picks")
def _verify(trace: Path) -> None:
    from reenact.pipeline.analysis.verify import verify_all

    for line in verify_all(trace):
        print(line, flush=True)


@verb(
    "export",
    "export a run as a LeRobot dataset, motion files, npz or USD",
    "export runs/picks/episode_0 --to npz --out 0.npz",
    "export runs/walk --to motion --track reference --out walk.npz",
    "export audit/so101 --to lerobot --keep-source --trim-idle --out good",
    "export runs/all --to motion --accept drift,foot_slide --out motions",
    positional="trace",
    required=["to", "out"],
    common="to out episode accept successes trim_idle camera size fps keep_source track order file_type",
)
def _export(settings: ExportJobSettings) -> None:
    from reenact.pipeline.export import export

    print(export(Path(settings.trace), settings.to, Path(settings.out), settings.episode, settings))


@verb(
    "audit",
    "check every episode of a dataset, on one or more robots",
    "audit picks --robot piper,yam",
    positional="dataset",
    common="out episode start duration columns robot hands scene controller policy placement refine jobs resume",
)
def _audit(settings: AuditSettings) -> None:
    from reenact.pipeline.analysis.audit import audit

    print(audit(settings))


@verb(
    "evaluate",
    "compare policies on motions, under perturbations",
    "evaluate motions --policy twist2,logs/mine --out eval",
    "evaluate motions --policy a.onnx,b.onnx --perturb none,push=0.5,push=1,latency --seeds 3 --jobs 2 --out eval",
    positional="dataset",
    common="out episode start duration robot scene policy refine perturb seeds jobs resume",
)
def _evaluate(settings: EvaluateSettings) -> None:
    from reenact.pipeline.analysis.evaluation import evaluate

    print(evaluate(settings))


@verb(
    "fit",
    "fit a robot's servos to a recording's commands and states",
    "fit my_so101_dataset --out my_arm.yaml",
    "fit my_bag --robot arm.urdf --command-topic /joint_commands --out my_arm.yaml",
    positional="dataset",
    required=["out"],
    common="out episode held_out start duration robot hands scene columns topic command_topic",
    leave_out=["source"],
)
def _fit(settings: FitSettings) -> None:
    from reenact.pipeline.fit import fit

    print(fit(settings))


@argument("traces", "two traces, or their episode folders", path="any", many=True)
@argument("--out", "a PNG, PDF or SVG (default: compare.png)", path="output")
@verb(
    "compare",
    "plot two traces against each other and their reference",
    "compare runs/pd/episode_0 runs/real/episode_0 --out c.png",
)
def _compare(traces: list[str], out: Path | None) -> None:
    from reenact.pipeline.analysis.compare import compare

    if len(traces) != 2:
        raise InputError(f"Give two traces to compare, not {len(traces)}. See `reenact compare --help`.")
    print(compare(Path(traces[0]), Path(traces[1]), out or Path("compare.png")))
