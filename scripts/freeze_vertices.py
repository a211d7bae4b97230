"""Freeze a recording's geometry under the MuJoCo that made it, for `reenact render --reference`.

    python freeze_vertices.py demo.hdf5 reference.npz --assets robosuite/models/assets --episode 0
    python freeze_vertices.py trajectory.npz reference.npz --model model.xml

This file stands alone. It needs Python 3.8, numpy, mujoco 2.2 or later, and h5py for HDF5.
It saves each geom's vertices once and its pose in every frame, which gives every frame's world vertices.
"""

from __future__ import annotations

import argparse
import itertools
import os
import sys
import xml.etree.ElementTree as ET
from pathlib import Path

import mujoco
import numpy as np


def read_recording(path: Path, episode: int, model: Path | None) -> tuple[Path | str, np.ndarray]:
    """Return the MJCF's path or text, and rows that begin with qpos."""
    if path.suffix == ".npz":
        with np.load(path) as saved:
            if "qpos" in saved:
                rows = saved["qpos"]
            else:
                rows = np.vstack([saved[key] for key in ("initial", "state") if key in saved])[:, 1:]
        return model or sys.exit("An npz needs --model."), rows
    import h5py

    with h5py.File(path, "r") as file:
        names = sorted((name for name in file["data"] if name.startswith("demo_")), key=lambda name: int(name[5:]))
        if not 0 <= episode < len(names):
            sys.exit(f"{path} has the episodes 0 to {len(names) - 1}.")
        demo = file["data"][names[episode]]
        text, rows = demo.attrs["model_file"], demo["states"][:, 1:]
    text = text.decode() if isinstance(text, bytes) else text
    return model or (path.parent / "models" / text if text.endswith(".xml") else text), rows


def load_model(source: Path | str, folders: list[Path]) -> mujoco.MjModel:
    if isinstance(source, Path) and not folders:
        return mujoco.MjModel.from_xml_path(str(source))
    root = ET.fromstring(source.read_bytes() if isinstance(source, Path) else source)
    for element in root.findall("asset/*[@file]"):
        parts = Path(os.path.normpath(element.attrib["file"])).parts
        places = (folder.joinpath(*parts[start:]) for start in range(len(parts)) for folder in folders or [Path()])
        found = next((place for place in places if place.is_file()), None)
        if found is None:
            sys.exit(f"The model's file {element.attrib['file']} is not here. Name its folder with --assets.")
        element.set("file", str(found.absolute()))
    return mujoco.MjModel.from_xml_string(ET.tostring(root, encoding="unicode"))


def freeze(model: mujoco.MjModel, rows: np.ndarray) -> dict[str, object]:
    data, positions, rotations = mujoco.MjData(model), [], []
    for row in rows:
        data.qpos[:] = row[: model.nq]
        mujoco.mj_kinematics(model, data)
        positions.append(data.geom_xpos.copy())
        rotations.append(data.geom_xmat.copy())
    names, frozen = [], {"positions": positions, "rotations": rotations, "mujoco": mujoco.__version__}
    for geom, mesh in enumerate(model.geom_dataid):
        if model.geom_type[geom] == mujoco.mjtGeom.mjGEOM_MESH:
            names.append(f"mesh {model.mesh(mesh).name!r}")
            vertices = model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]]
        else:
            names.append(f"geom {model.geom(geom).name or geom!r}")
            vertices = np.array(list(itertools.product((-1, 1), repeat=3))) * model.geom_size[geom]
        frozen[f"vertices_{geom}"] = vertices
    return {**frozen, "names": names}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("recording", type=Path, help="a robosuite, robomimic or LIBERO HDF5 file, or an npz")
    parser.add_argument("out", type=Path, help="the npz to write")
    parser.add_argument("--episode", type=int, default=0, help="counted from 0 (default: 0)")
    parser.add_argument("--model", type=Path, help="the MJCF, where the recording holds none")
    parser.add_argument("--assets", type=Path, action="append", default=[], help="a folder of meshes and textures")
    given = parser.parse_args()
    if given.out.exists():
        sys.exit(f"{given.out} exists. Choose a new name.")
    try:
        source, rows = read_recording(given.recording, given.episode, given.model)
        frozen = freeze(load_model(source, given.assets), rows)
    except (OSError, KeyError, ValueError, ET.ParseError) as error:
        sys.exit(f"{given.recording}: {error}")
    with given.out.open("xb") as file:
        np.savez_compressed(file, episode=given.episode, **frozen)
    print(f"{given.out}: {len(rows)} frames of {len(frozen['names'])} geoms under MuJoCo {mujoco.__version__}")


if __name__ == "__main__":
    main()
