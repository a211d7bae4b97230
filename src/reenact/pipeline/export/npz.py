"""A trace's states as one NumPy file."""

from pathlib import Path
from typing import Any

import numpy as np

from reenact.errors import InputError
from reenact.pipeline.export.handling import handling_of, with_names
from reenact.pipeline.export.provenance import as_columns, provenance
from reenact.pipeline.export.selection import Candidate
from reenact.progress import say

_DERIVED = ("reference_qpos", "reference_joint_pos", "body_pos", "body_quat", "effort", "in_contact", "contact_force")


def export_npz(episode: Candidate, out: Path) -> None:
    trace = episode.trace
    arrays, layout = trace.arrays(), trace.header.layout
    is_finite = np.isfinite(arrays.qpos).all(axis=1) & np.isfinite(arrays.qvel).all(axis=1)
    if not (count := int(np.append(is_finite, False).argmin())):
        raise InputError(f"{trace.file} holds no finite state, so there is nothing to export.")
    if count < len(is_finite):
        say(f"The state at {arrays.time[count]:.2f} s is not finite, so the file ends before it.")
    named: dict[str, Any] = {name: getattr(arrays, name)[:count] for name in ("time", "qpos", "qvel")}
    named |= {"joint_qpos": layout.qpos_index, "joint_qvel": layout.qvel_index}
    for name in _DERIVED:
        if (series := getattr(arrays, name)) is not None:
            named[name], is_known = series[:count], np.isfinite(series[:count])
            if not is_known.all():
                named |= {name: np.where(is_known, series[:count], 0), f"{name}_known": is_known}
    names = {"joint_names": layout.joint_names, "body_names": arrays.body_names}
    named |= {key: np.array(each, dtype=str) for key, each in names.items()}
    named |= with_names(handling_of(trace, arrays.qpos[:count]))
    named |= as_columns(provenance(episode, (arrays.time[0], arrays.time[count - 1])))
    with out.open("wb") as file:
        np.savez(file, **named)
