"""report.json: an episode's result, for people and scripts."""

import contextlib
import hashlib
import re
from pathlib import Path
from typing import Any

import msgspec

from reenact.data import PLANNER, Finding, FindingKind, Outcome
from reenact.errors import DamageError
from reenact.files import write_json
from reenact.trace.folders import REPORT
from reenact.wire.header import Header
from reenact.wire.text import to_plain

REPORT_FORMAT = 1
_RELEASED_KEYS = {"episode", "robot", "controller", "frames", "success", "failure", "complete", "inconclusive"}
_RELEASED_KEYS |= {"stand_in_for", "trace_digest", "seconds", "notes", "settings", "inputs", "versions"}


def write_report(folder: Path, header: Header, outcome: Outcome, digest: str, seconds: dict[str, float]) -> None:
    """Write report.json. It is written last, so its presence marks the episode as closed."""
    write_json(folder / REPORT, report_for(header, outcome, digest, seconds))


def report_for(header: Header, outcome: Outcome, digest: str, seconds: dict[str, float]) -> dict[str, Any]:
    controller = header.controller
    report = {
        "format": REPORT_FORMAT,
        "episode": header.episode,
        "task": header.task,
        "robot": header.robot,
        "controller": controller.name,
        "frames": outcome.ticks,
        "verdict": outcome.verdict,
        "findings": outcome.findings,
        "checks": outcome.checks,
        "success": outcome.success,
        "failure": outcome.failure,
        "failure_kind": outcome.failure_kind,
        "inconclusive": not outcome.complete or (not outcome.success and controller.stand_in_for is not None),
        "complete": outcome.complete,
        "stand_in_for": controller.stand_in_for,
        "wall_clock": controller.wall_clock,
        "refined": controller.refined,
        **({"played_plainly": True} if controller.played_plainly else {}),
        "perturbation": header.perturbation,
        **({"token_model": controller.token_model} if controller.token_model else {}),
        "trace_digest": digest,
        **outcome.report,
        "seconds": dict.fromkeys(("load", "retarget", "simulate", "render"), 0.0) | seconds,
        "notes": header.notes,
        "settings": header.settings,
        "inputs": inputs_of(header),
        "versions": header.versions,
    }
    return dict(to_plain(report))


def inputs_of(header: Header) -> dict[str, str]:
    """Return the hash of everything that a run read. The scene's MJCF covers the model and its meshes."""
    inputs = header.inputs | {f"weights/{name}": digest for name, digest in header.controller.weights.items()}
    physical = re.sub(r"(?s)\n  <sensor>.*?</sensor>\n", "", header.scene.mjcf)  # Sensors change no state.
    return dict(to_plain(inputs | {"mjcf": hashlib.sha256(physical.encode()).hexdigest()}))


def read_report(folder: Path) -> dict[str, Any]:
    path = folder / REPORT
    try:
        report = msgspec.json.decode(path.read_bytes(), type=dict[str, Any])
    except (ValueError, RecursionError) as error:
        raise DamageError(f"{path} is damaged or cut off ({error})") from error
    if missing := sorted(_RELEASED_KEYS - report.keys()):
        raise DamageError(f"{path} is damaged: it lacks {', '.join(missing)}")
    return report


def migrated(report: dict[str, Any]) -> dict[str, Any]:
    """Return a stored report in the current format.

    Older reports have findings with fewer keys, and call an unchecked run `faithful`.
    """
    current = dict(report)
    with contextlib.suppress(KeyError, msgspec.ValidationError):
        current["findings"] = to_plain(msgspec.convert(report["findings"], list[Finding]))
    if report.get("verdict") == "faithful" and report.get("checks") == []:
        current["verdict"] = "unchecked"
    return current


def add_render_seconds(folder: Path, seconds: float) -> None:
    report = read_report(folder)
    report["seconds"]["render"] = seconds
    write_json(folder / REPORT, report)


def inconclusive_suffix(report: dict[str, Any]) -> str:
    """Return a remark to append to a failure under a stand-in controller, or an empty string."""
    is_doubtful = report["complete"] and report["inconclusive"]
    return f" (inconclusive: {report['controller']} stood in for {report['stand_in_for']})" * is_doubtful


def summarise(folder: Path) -> str:
    """Return the terminal summary of an episode: its result and its files."""
    report = read_report(folder)
    outcome = msgspec.convert(report | {"ticks": report["frames"]}, Outcome)
    line = f"Episode {outcome.episode}: {outcome.headline}{inconclusive_suffix(report)}"
    line += f"; {outcome.ticks} frames under {report['controller']}"
    if report.get("played_plainly"):
        line += f", played plainly (--refine {report['refined']} found no better commands)"
    elif budget := report.get("refined"):
        line += f" ({budget})" if report["controller"] == PLANNER else f", refined ({budget})"
    if sizes := (report.get("perturbation") or {}).get("sizes"):
        line += f", perturbed ({', '.join(f'{name}={size:g}' for name, size in sizes.items())})"
    tracking = report.get("tracking", {})
    if report.get("kinematic", report["controller"] == "kinematic"):
        line += ", with no physics"
    else:
        if "mpjpe_global_mm" in tracking:
            line += f", MPJPE {tracking['mpjpe_global_mm']:.0f} mm global and {tracking['mpjpe_local_mm']:.0f} mm local"
        if "joint_error_mean_rad" in tracking:
            line += f", mean joint error {tracking['joint_error_mean_rad']:.3f} rad"
            if tracking["joints"] < tracking.get("joints_driven", 0):
                line += f" over the {tracking['joints']} of {tracking['joints_driven']} joints that it follows"
        if "mean_rad" in (gap := report.get("real_gap", {})):
            line += f", {gap['mean_rad']:.3f} rad from the real robot's joints ({gap['max_rad']:.3f} at most)"
    limited = [
        f"At {each.worst_time:.2f} s, {each.text}." for each in outcome.findings if each.kind == FindingKind.LIMITED
    ]
    return "\n  ".join(
        [line + ".", *limited[: not outcome.success], *(str(path) for path in sorted(folder.glob("[!.]*")))]
    )
