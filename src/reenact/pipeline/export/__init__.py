"""Traces in other tools' formats."""

from pathlib import Path
from typing import Any

import numpy as np

from reenact.errors import InputError
from reenact.files import check_new, remove_stale_drafts, staged
from reenact.pipeline.importing import TraceSet, one_trace
from reenact.plugins import load_plugin
from reenact.progress import say
from reenact.settings import NO_EFFECT, ImportSettings, LeRobotSettings, MotionSettings
from reenact.trace import Trace

EXPORTERS = {
    "npz": "reenact.pipeline.export:export_npz",
    "usd": "reenact.pipeline.export.usd:export_usd",
    "lerobot": "reenact.pipeline.export.lerobot:export_lerobot",
    "motion": "reenact.pipeline.export.motion:export_motion",
}
_DERIVED = ("reference_qpos", "reference_joint_pos", "body_pos", "body_quat", "effort", "in_contact", "contact_force")


def export(
    path: Path,
    to: str,
    out: Path,
    episode: str | None,
    settings: ImportSettings,
    lerobot: LeRobotSettings,
    motion: MotionSettings | None = None,
) -> Path:
    """Gives what it wrote, or the folder of several motion files."""
    exporter, motion = load_plugin("export format", to, EXPORTERS), motion or MotionSettings()
    if to != "motion" and motion.changed():
        raise InputError(f"--track, --order and --quat-order are for --to motion. Leave them out for {to}.")
    check_new(out)
    remove_stale_drafts(out.parent, below=False)
    if to == "lerobot":
        for each in (each for each in settings.changed() if each.name != "scene"):
            say(f"{each.flag} {NO_EFFECT}: it is for other people's recordings.")
        episodes = TraceSet(path, episode, ImportSettings(scene=settings.scene), dresses=True)
        if episodes.foreign:
            raise InputError(f"{path} has no actions, so it gives no training data. Export a run of `reenact replay`.")
        with staged(out) as draft:
            exporter([episodes.traces[number] for number in episodes.numbers], draft, lerobot)
        return out
    if lerobot.changed():
        raise InputError(f"Cameras, rates, variations and --keep-source are for --to lerobot. Leave them out for {to}.")
    if to == "motion":
        episodes = TraceSet(path, episode, settings)
        if episodes.foreign:
            raise InputError(f"{path} is not a trace. Play it with `reenact replay`, and export that run.")
        files = exporter({number: episodes.traces[number] for number in episodes.numbers}, out, motion)
        return out if files == [out] else out.parent
    with one_trace(path, episode, settings, dresses=to == "usd") as trace, staged(out) as draft:
        exporter(trace, draft)
    return out


def export_npz(trace: Trace, out: Path) -> None:
    arrays, layout = trace.arrays(), trace.header.layout
    named: dict[str, Any] = {"time": arrays.time, "qpos": arrays.qpos, "qvel": arrays.qvel}
    named |= {"joint_qpos": layout.qpos_index, "joint_qvel": layout.qvel_index}
    named |= {name: each for name in _DERIVED if (each := getattr(arrays, name)) is not None}
    names = {"joint_names": layout.joint_names, "body_names": arrays.body_names}
    named |= {key: np.array(each, dtype=str) for key, each in names.items()}
    with out.open("wb") as file:
        np.savez(file, **named)
