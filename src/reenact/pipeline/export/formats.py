"""A trace in other tools' formats."""

import os
from pathlib import Path

import numpy as np

from reenact.errors import InputError
from reenact.files import staged
from reenact.pipeline.importing import TraceSet, one_trace
from reenact.plugins import load_plugin
from reenact.settings.batch import LeRobotSettings
from reenact.settings.jobs import ImportSettings
from reenact.trace import Trace

EXPORTERS = {
    "npz": "reenact.pipeline.export.formats:export_npz",
    "usd": "reenact.pipeline.export.usd:export_usd",
    "lerobot": "reenact.pipeline.export.lerobot:export_lerobot",
}


def export(
    path: Path,
    to: str,
    out: Path,
    episode: str | None = None,
    settings: ImportSettings | None = None,
    lerobot: LeRobotSettings | None = None,
) -> Path:
    exporter = load_plugin("export format", to, EXPORTERS)
    if os.path.lexists(out):
        raise InputError(f"{out} exists, and a result is never overwritten. Give another output path.")
    if to == "lerobot":
        episodes = TraceSet(path, episode, ImportSettings())
        if episodes.foreign:
            raise InputError(f"{path} has no actions, so it gives no training data. Export a run of `reenact replay`.")
        with staged(out) as draft:
            exporter([episodes.traces[number] for number in episodes.numbers], draft, lerobot or LeRobotSettings())
        return out
    if lerobot not in (None, LeRobotSettings()):
        raise InputError(f"Cameras, rates and variations are for --to lerobot. Leave them out for {to}.")
    with one_trace(path, episode, settings or ImportSettings()) as trace, staged(out) as draft:
        exporter(trace, draft)
    return out


def export_npz(trace: Trace, out: Path) -> None:
    arrays, layout = trace.arrays(), trace.header.layout
    with out.open("wb") as file:
        np.savez(
            file,
            time=arrays.time,
            qpos=arrays.qpos,
            qvel=arrays.qvel,
            joint_names=np.array(layout.joint_names, dtype=str),
            joint_qpos=layout.qpos_index,
            joint_qvel=layout.qvel_index,
        )
