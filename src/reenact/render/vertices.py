"""Comparing a scene's geometry with what `scripts/freeze_vertices.py` saved under the MuJoCo that recorded it."""

import zipfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import mujoco
import numpy as np

from reenact.data import Array, State
from reenact.errors import InputError, ReenactError
from reenact.files import sha256_of
from reenact.scenes import Scene
from reenact.scenes.geoms import BOX_CORNERS, mesh_vertices

TOLERANCE = 10e-6


class FrozenVertices:
    """Each geom's vertices in its own frame, and its pose in every frame: together, every frame's world vertices."""

    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            with path.open("rb") as file, np.lib.npyio.NpzFile(file) as saved:
                self.episode, self._version = int(saved["episode"]), str(saved["mujoco"])
                self._names, self._positions, self._rotations = saved["names"], saved["positions"], saved["rotations"]
                self._vertices = [saved[f"vertices_{geom}"].astype(float) for geom in range(len(self._names))]
        except (OSError, KeyError, ValueError, EOFError, zipfile.BadZipFile) as error:
            raise InputError(f"Cannot read {path} ({error}). Make it with scripts/freeze_vertices.py.") from error

    def check(self, scene: Scene, folders: Sequence[Path], states: Iterable[State]) -> dict[str, Any]:
        """Return a section of the provenance, or raise at the earliest difference over TOLERANCE."""
        model = scene.spec(folders).compile()
        if model.ngeom != len(self._names):
            ours = {_name(model, geom) for geom in range(model.ngeom)}
            lost = next((f", such as {name}" for name in self._names if name not in ours and "'" in name), "")
            raise ReenactError(f"{self._path} has {len(self._names)} geoms{lost}, but the scene has {model.ngeom}.")
        positions, rotations = (np.array(each) for each in zip(*_poses(model, states), strict=True))
        if len(positions) != len(self._positions):
            raise InputError(
                f"{self._path} has {len(self._positions)} frames and the recording {len(positions)}. "
                "Freeze the same episode of the same file."
            )
        errors = np.array([self._errors(model, g, positions[:, g], rotations[:, g]) for g in range(model.ngeom)]).T
        for frame, geom in np.argwhere(~(errors <= TOLERANCE)):
            raise ReenactError(
                f"{_name(model, geom)} is {errors[frame, geom] * 1e6:.1f} µm from where MuJoCo {self._version} "
                f"had it, in frame {frame}; {TOLERANCE * 1e6:g} µm is allowed. "
                "Use the recording's own meshes (--assets)."
            )
        compared = {"reference": {self._path.name: sha256_of(self._path)}, "mujoco": self._version}
        counts = {"frames": len(errors), "geoms": model.ngeom}
        return compared | counts | {"max_error_m": float(errors.max(initial=0)), "tolerance_m": TOLERANCE}

    def _errors(self, model: mujoco.MjModel, geom: int, positions: Array, rotations: Array) -> Array:
        """Return a bound (T,) on the distance between matching vertices, exact at the first frame over TOLERANCE."""
        from scipy.spatial import KDTree

        ours, theirs = _vertices(model, geom), self._vertices[geom]
        their_positions, their_rotations = self._positions[:, geom], self._rotations[:, geom].reshape(-1, 3, 3)
        # MuJoCo versions order and merge vertices differently, so match nearest neighbours in frame 0, both ways.
        here, there = ours @ rotations[0].T + positions[0], theirs @ their_rotations[0].T + their_positions[0]
        forth, back = KDTree(there).query(here)[1], KDTree(here).query(there)[1]
        alone = np.flatnonzero(forth[back] != np.arange(len(theirs)))
        pairs = np.vstack([np.hstack([ours, theirs[forth]]), np.hstack([ours[back[alone]], theirs[alone]])]).T.copy()
        turns, shifts = np.concatenate([rotations, -their_rotations], axis=2), positions - their_positions
        # A bound from eight corners: the first frame's error, plus how differently the two have moved since.
        errors = np.full(len(turns), _largest(turns[0], shifts[0], pairs))
        box = here.mean(axis=0) + BOX_CORNERS * np.abs(np.vstack([here, there]) - here.mean(axis=0)).max(axis=0)
        corners = np.hstack([(box - positions[0]) @ rotations[0], (box - their_positions[0]) @ their_rotations[0]]).T
        errors += np.linalg.norm(turns @ corners + shifts[..., None], axis=1).max(axis=1)
        for frame in np.flatnonzero(errors > TOLERANCE):
            errors[frame] = _largest(turns[frame], shifts[frame], pairs)
            if errors[frame] > TOLERANCE:
                errors[frame + 1 :] = np.inf
                break
        return errors


def _largest(turn: Array, shift: Array, pairs: Array) -> float:
    return float(np.linalg.norm(turn @ pairs + shift[:, None], axis=0).max())


def _poses(model: mujoco.MjModel, states: Iterable[State]) -> Iterator[tuple[Array, Array]]:
    data = mujoco.MjData(model)
    for state in states:
        data.qpos[:] = state.qpos
        mujoco.mj_kinematics(model, data)
        yield data.geom_xpos.copy(), data.geom_xmat.reshape(-1, 3, 3).copy()


def _vertices(model: mujoco.MjModel, geom: int) -> Array:
    """Return a mesh's vertices, or the corners of the box that a primitive's sizes span."""
    if model.geom_type[geom] != mujoco.mjtGeom.mjGEOM_MESH:
        return np.asarray(BOX_CORNERS * model.geom_size[geom])
    return mesh_vertices(model, geom).astype(float)


def _name(model: mujoco.MjModel, geom: int) -> str:
    if model.geom_type[geom] == mujoco.mjtGeom.mjGEOM_MESH:
        return f"mesh {model.mesh(model.geom_dataid[geom]).name!r}"
    return f"geom {model.geom(geom).name!r}" if model.geom(geom).name else f"geom {geom}"
