"""The verbs that run in one process."""

import json
from argparse import Namespace
from pathlib import Path
from typing import Any

from reenact.cli.flags import Verbs, add_settings, add_verb, settings_from
from reenact.settings import DatasetSettings
from reenact.settings.batch import AuditSettings, LeRobotSettings, RenderManySettings, ReplayJobSettings
from reenact.settings.jobs import ImportJobSettings, ImportSettings

_TRACE = "a trace or its episode folder"


def add_verbs(verbs: Verbs) -> None:
    parser = add_verb(
        verbs,
        "replay",
        _replay,
        "play a dataset on a simulated robot and record it",
        "replay sample:dance --duration 20 --render offline",
        "replay my_lerobot_dataset --robot g1 --episode 0,3,7-9 --out runs/picks",
    )
    add_settings(parser, ReplayJobSettings, positional=["dataset"])

    parser = add_verb(
        verbs,
        "render",
        _render,
        "draw a trace, or somebody else's recording",
        "render runs/picks/episode_0 --size 1280x720 --out videos",
        "render runs/dance --renderer studio --camera orbit --pilot",
        "render demo.hdf5 --episode 0 --camera frontview",
    )
    add_settings(parser, RenderManySettings, positional=["trace"])

    parser = add_verb(
        verbs,
        "import",
        _import,
        "turn somebody else's recording into traces",
        "import my_bag --robot g1 --out runs/lab",
    )
    add_settings(parser, ImportJobSettings, positional=["recording"])

    parser = add_verb(verbs, "info", _info, "describe a dataset or a trace", "info walk.csv", "info runs/picks --json")
    add_settings(parser, DatasetSettings, positional=["dataset"])
    parser.add_argument("--json", action="store_true", help="print JSON")

    parser = add_verb(verbs, "verify", _verify, "step a trace's commands again and compare", "verify runs/picks")
    parser.add_argument("trace", metavar="TRACE", type=Path, help=f"{_TRACE}, or a run folder")

    parser = add_verb(
        verbs, "export", _export, "write a trace in another format", "export runs/picks/episode_0 --to npz --out 0.npz"
    )
    parser.add_argument("trace", metavar="TRACE", type=Path, help=_TRACE)
    parser.add_argument("--to", required=True, help="npz, usd or lerobot")
    parser.add_argument("--out", required=True, type=Path, help="the path to write")
    parser.add_argument("--episode", help="the episode, where TRACE holds several; for lerobot, 0,3,7-9 (default: all)")
    add_settings(parser.add_argument_group("for a foreign recording"), ImportSettings)
    add_settings(parser.add_argument_group("for lerobot"), LeRobotSettings)

    parser = add_verb(
        verbs,
        "audit",
        _audit,
        "find which episodes are good on which robots",
        "audit my_dataset --robot piper,yam --jobs 4",
    )
    add_settings(parser, AuditSettings, positional=["dataset"])


def _replay(parsed: Namespace) -> None:
    settings = settings_from(parsed, ReplayJobSettings)
    from reenact.pipeline.batch.replay import replay
    from reenact.trace.report import summarise

    for folder in replay(settings):
        print(summarise(folder), flush=True)


def _render(parsed: Namespace) -> None:
    settings = settings_from(parsed, RenderManySettings)
    from reenact.pipeline.batch.render import render

    print(*render(settings), sep="\n")


def _import(parsed: Namespace) -> None:
    settings = settings_from(parsed, ImportJobSettings)
    from reenact.pipeline.importing import import_recording

    for folder in import_recording(settings):
        print(folder, flush=True)


def _info(parsed: Namespace) -> None:
    settings = settings_from(parsed, DatasetSettings)
    from reenact.pipeline.analysis.info import describe

    facts = describe(settings)
    print(json.dumps(facts, indent=2) if parsed.json else _as_text(facts))


def _as_text(facts: dict[str, Any]) -> str:
    import yaml

    plain = json.loads(json.dumps({key: value for key, value in facts.items() if value not in (None, "", [])}))
    return yaml.safe_dump(plain, sort_keys=False, allow_unicode=True, default_flow_style=None, width=110).rstrip()


def _verify(parsed: Namespace) -> None:
    from reenact.pipeline.analysis.verify import verify
    from reenact.trace import find_traces

    for path in find_traces(parsed.trace) or [parsed.trace]:
        print(f"{path}: all {verify(path)} states are reproduced bit for bit.", flush=True)


def _export(parsed: Namespace) -> None:
    from reenact.pipeline.export.formats import export

    settings = settings_from(parsed, ImportSettings), settings_from(parsed, LeRobotSettings)
    print(export(parsed.trace, parsed.to, parsed.out, parsed.episode, *settings))


def _audit(parsed: Namespace) -> None:
    settings = settings_from(parsed, AuditSettings)
    from reenact.pipeline.analysis.audit import audit

    print(audit(settings))
