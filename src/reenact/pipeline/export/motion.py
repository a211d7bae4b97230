"""A run's states or its references as motion files with a manifest, for training or for another tool."""

from pathlib import Path
from typing import Any

import numpy as np

from reenact.datasets.sidecar import sidecar_of
from reenact.errors import InputError
from reenact.files import check_new, staged_new, staged_new_files, write_json
from reenact.pipeline.export.handling import handling_of, with_names
from reenact.pipeline.export.motion_formats import WRITERS, Motion
from reenact.pipeline.export.provenance import MANIFEST, provenance, source_name
from reenact.pipeline.export.rows import UnwritableError, check_finite
from reenact.pipeline.export.selection import Candidate, Selection
from reenact.pipeline.export.surroundings import surroundings_of
from reenact.progress import say
from reenact.settings import NO_EFFECT, MotionSettings
from reenact.wire.text import to_plain


def export_motion(selection: Selection, out: Path, settings: MotionSettings) -> Path:
    """Write the motions to `out`, a new folder or a file.

    If `out` is a file and there are several episodes, each gets that name with its source's name appended.
    """
    suffix = _suffix_of(out, settings)
    write, flag = WRITERS[suffix]
    for each in settings.changed():
        if each.name not in ("track", "file_type", flag):
            say(f"{each.flag} {NO_EFFECT}: a {suffix} file does not use it.")
    names, manifest = _file_names(selection, out, suffix), f"{out.name}.{MANIFEST}" if out.suffix else MANIFEST
    if is_hdmi := suffix == ".npz" and settings.order == "hdmi":
        if out.suffix:
            raise InputError(f"{out}: HDMI has a folder for each motion. Give --out a name with no dot.")
        names = {number: f"{name.removesuffix(suffix)}/motion.npz" for number, name in names.items()}
    if out.suffix:
        for name in (*names.values(), manifest):
            check_new(out.with_name(name))
    taken = selection.take(lambda candidate: _motion_of(candidate, selection, settings.track))
    records: list[dict[str, Any]] = []
    with staged_new_files(out.parent, first=manifest) if out.suffix else staged_new(out) as folder:
        folder.mkdir(exist_ok=True)
        for candidate, (motion, span) in taken:
            (file := folder / names[candidate.number]).parent.mkdir(exist_ok=True)
            write(motion, file, settings)
            if motion.around and len(motion.around.poses) > 1 and not is_hdmi and suffix != ".csv":
                say(
                    f"{file.name} has keys for one object, the {next(iter(motion.around.poses))}. --order hdmi has all."
                )
            if suffix == ".csv":
                facts = {"fps": motion.fps, "quat_order": settings.quat_order, "joint_names": motion.joint_names}
                write_json(sidecar_of(file), facts)
            about = {"file": names[candidate.number], "robot": candidate.trace.header.robot, "fps": motion.fps}
            records.append(about | {"frames": len(motion.qpos)} | provenance(candidate, span))
        layout = {"track": settings.track} | ({flag: settings.values()[flag]} if flag else {})
        write_json(folder / manifest, to_plain(layout | {"episodes": records, "left_out": selection.left_out}))
    if suffix == ".csv":
        say(f"Quaternions are {settings.quat_order} (--quat-order to change), at {motion.fps} frames a second.")
        if "object_pose" in motion.handling or motion.around:
            say("A .csv file holds the robot alone. For objects, terrain and contacts, write .npz or .pkl.")
    elif suffix == ".npz":
        say(f"Joints and links are in {settings.order}'s order (--order to change).")
    return out.parent if out.suffix and len(names) > 1 else out


def _suffix_of(out: Path, settings: MotionSettings) -> str:
    chosen, suffix = settings.file_type and f".{settings.file_type}", out.suffix.lower()
    if suffix and suffix not in WRITERS:
        raise InputError(
            f"{out}: a motion's file must end in {', '.join(WRITERS)}, which chooses its format. "
            "For a folder of motions, give a name with no dot."
        )
    if suffix and chosen not in (None, suffix):
        raise InputError(f"{out} does not end in {chosen}. Leave out --file-type, which is for a folder.")
    return suffix or chosen or ".npz"


def _file_names(selection: Selection, out: Path, suffix: str) -> dict[int, str]:
    """Return each episode's file name. Sources with the same name get the episode's number appended."""
    if out.suffix and len(selection.traces) == 1:
        return {selection.traces[0].header.episode: out.name}
    names, used = {}, set()
    for trace in selection.traces:
        stem = f"{out.stem}_{source_name(trace)}" if out.suffix else source_name(trace)
        while stem.casefold() in used:
            stem += f"_{trace.header.episode}"
        used.add(stem.casefold())
        names[trace.header.episode] = stem + (out.suffix or suffix)
    return names


def _motion_of(candidate: Candidate, selection: Selection, track: str) -> tuple[Motion, tuple[float, float]]:
    """Return an episode's motion, and its first and last time in the run, in seconds."""
    trace = candidate.trace
    header, layout = trace.header, trace.header.layout
    if not layout.root:
        raise InputError(f"{trace.file}: its robot has a fixed base, and a motion has a root pose. Use --to npz.")
    if track == "reference":
        if not (reference := candidate.reference) or reference.root_pose is None or reference.root_vel is None:
            raise InputError(f"{trace.file} has no reference. Leave out --track.")
        qpos, qvel = np.c_[reference.root_pose, reference.joint_pos], np.c_[reference.root_vel, reference.joint_vel]
        scene_qpos = reference.qpos_in(layout, next(trace.states()).qpos)
    else:
        arrays = trace.arrays()
        frames = arrays.time * header.rates.control_hz
        kept = np.abs(frames - np.rint(frames)) < 1e-6
        if not np.allclose(np.diff(frames[kept]), 1):
            raise InputError(f"{trace.file} does not have a state at each control frame. Use --to npz.")
        scene_qpos = arrays.qpos[kept]
        qpos = np.c_[scene_qpos[:, layout.root.pose], scene_qpos[:, layout.qpos_index]]
        qvel = np.c_[arrays.qvel[kept][:, layout.root.velocity], arrays.qvel[kept][:, layout.qvel_index]]
    if len(qpos) < 2:
        raise UnwritableError("it has fewer than two frames. Replay a longer part.")
    with np.errstate(over="ignore"):
        check_finite({"qpos": qpos.astype(np.float32), "qvel": qvel.astype(np.float32)})
    time = np.arange(len(qpos)) / header.rates.control_hz
    part = selection.trimmed(candidate, time, lambda: [qpos])
    model = header.physics_model(trace.asset_folders)
    tables = handling_of(trace, scene_qpos[part], model)
    check_finite({key: table.values for key, table in tables.items()})
    around = None if header.wrists else surroundings_of(model, layout, scene_qpos[part])
    motion = Motion(
        model, layout.joint_names, header.rates.control_hz, qpos[part], qvel[part], with_names(tables), around
    )
    return motion, (time[part][0], time[part][-1])
