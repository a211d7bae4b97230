"""The verbs that run in one process."""

import json
from pathlib import Path

from reenact.cli.verb import argument, verb
from reenact.settings import DatasetSettings
from reenact.settings.batch import (
    AuditSettings,
    EvaluateSettings,
    ExportSettings,
    RenderManySettings,
    ReplayJobSettings,
)
from reenact.settings.jobs import ImportJobSettings

_TRACE = "a trace or its episode folder"


@verb(
    "replay",
    "play a dataset on a simulated robot and record it",
    "replay sample:dance --duration 20 --render offline",
    "replay my_lerobot_dataset --robot g1 --episode 0,3,7-9 --out runs/picks",
    positional="dataset",
)
def _replay(settings: ReplayJobSettings) -> None:
    from reenact.pipeline.batch.replay import replay
    from reenact.trace.report import summarise

    for folder in replay(settings):
        print(summarise(folder), flush=True)


@verb(
    "render",
    "draw a trace, or somebody else's recording",
    "render runs/picks/episode_0 --size 1280x720 --out videos",
    "render runs/dance --renderer studio --camera orbit --pilot",
    "render demo.hdf5 --episode 0 --camera frontview",
    positional="trace",
)
def _render(settings: RenderManySettings) -> None:
    from reenact.pipeline.batch.render import render

    print(*render(settings), sep="\n")


@verb("import", "turn somebody else's recording into traces", "import my_bag --robot g1", positional="recording")
def _import(settings: ImportJobSettings) -> None:
    from reenact.pipeline.importing import import_recording

    for folder in import_recording(settings):
        print(folder, flush=True)


@argument("--json", "print JSON", action="store_true", dest="as_json")
@verb("info", "describe a dataset or a trace", "info walk.csv", "info runs/picks --json", positional="dataset")
def _info(settings: DatasetSettings, as_json: bool) -> None:
    from reenact.pipeline.analysis.info import as_yaml, describe

    text = json.dumps(describe(settings), indent=2)
    print(text if as_json else as_yaml(json.loads(text)))


@argument("trace", f"{_TRACE}, or a run folder", metavar="TRACE", type=Path)
@verb("verify", "step a trace's commands again and compare", "verify runs/picks")
def _verify(trace: Path) -> None:
    from reenact.pipeline.analysis.verify import verify_all

    for line in verify_all(trace):
        print(line, flush=True)


@argument("trace", f"{_TRACE}, or a run folder", metavar="TRACE", type=Path)
@argument("--to", "npz, motion, usd or lerobot", required=True)
@argument("--out", "the path to write", required=True, type=Path)
@argument("--episode", "the episode to take; for lerobot and motion, 0,3,7-9 (default: the faithful ones)")
@verb(
    "export",
    "write a trace in another format",
    "export runs/picks/episode_0 --to npz --out 0.npz",
    "export runs/walk --to motion --track reference --out walk.npz",
    "export audit/so101 --to lerobot --keep-source --trim-idle --out good",
    "export runs/all --to motion --accept drift,foot_slide --out motions",
)
def _export(trace: Path, to: str, out: Path, episode: str, settings: ExportSettings) -> None:
    from reenact.pipeline.export import export

    print(export(trace, to, out, episode, settings))


@verb("audit", "find which episodes are good on which robots", "audit picks --robot piper,yam", positional="dataset")
def _audit(settings: AuditSettings) -> None:
    from reenact.pipeline.analysis.audit import audit

    print(audit(settings))


@verb(
    "evaluate",
    "compare policies on motions, under perturbations",
    "evaluate motions --policy twist2,logs/mine --out eval",
    "evaluate motions --policy a.onnx,b.onnx --perturb none,push=0.5,push=1,latency --seeds 3 --jobs 2 --out eval",
    positional="dataset",
)
def _evaluate(settings: EvaluateSettings) -> None:
    from reenact.pipeline.analysis.evaluation import evaluate

    print(evaluate(settings))


@argument("traces", _TRACE, metavar="TRACE", type=Path, nargs=2)
@argument("--out", "a PNG, PDF or SVG (default: compare.png)", type=Path, default=Path("compare.png"))
@verb(
    "compare",
    "plot two traces against each other and their reference",
    "compare runs/pd/episode_0 runs/real/episode_0 --out c.png",
)
def _compare(traces: list[Path], out: Path) -> None:
    from reenact.pipeline.analysis.compare import compare

    print(compare(traces[0], traces[1], out))
