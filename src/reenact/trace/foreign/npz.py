"""Arrays of qpos, mocap poses or mesh vertices in an npz file, with an MJCF beside it."""

import dataclasses
import re
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from reenact.assets.blobs import intern
from reenact.data import Array
from reenact.errors import InputError, UnknownNameError
from reenact.files import sha256_of
from reenact.npz import MAX_BYTES, NpzArchive
from reenact.scenes import Scene
from reenact.scenes.foreign.mjcf import ForeignModel, read_model
from reenact.settings import ImportSettings
from reenact.trace.foreign.recording import LONGEST_SECONDS, ImportedEpisode, QposColumns, Sample, users_scene

_USUAL_NAME = "trajectory.npz"
_FLOOR = '<mujoco><worldbody><geom type="plane" size="0 0 1" pos="0 0 {}"/></worldbody></mujoco>'


class Npz:
    episodes = (0,)

    @staticmethod
    def recognises(path: Path) -> bool:
        return path.suffix.lower() == ".npz" or (path / _USUAL_NAME).is_file()

    def __init__(self, path: Path, settings: ImportSettings) -> None:
        self._path, self._settings = path / _USUAL_NAME if path.is_dir() else path, settings
        self._notes: list[str] = []

    def read(self, episode: int) -> ImportedEpisode:
        try:
            with NpzArchive(self._path, str(self._path)) as self._saved:
                if self._saved.unpacked_bytes > MAX_BYTES:
                    raise InputError(f"{self._path} unpacks to over {MAX_BYTES >> 30} GiB. Split it.")
                return self._read()
        except (ValueError, MemoryError) as error:
            raise InputError(f"{self._path} is not a valid npz of plain arrays ({error}). Save it again.") from error

    def _read(self) -> ImportedEpisode:
        saved, self._notes = self._saved, self._settings.no_effect_notes("it is for bags", "topic")
        has_surface = "vertices" in saved or "vertices_0" in saved
        has_bodies = any(key in saved for key in ("qpos", "state", "frames", "mocap_pos"))
        if not has_surface and not has_bodies:
            raise InputError(
                f"{self._path} has none of qpos, state, frames, mocap_pos and vertices, only {', '.join(saved)[:300]}. "
                "If it is a motion to be played, use `reenact replay`."
            )
        model = self._model(is_needed=has_bodies)
        columns = QposColumns(model) if model else None
        times, qpos, qvel = self._states(columns) if columns else (None, None, None)
        mocap = self._mocap(model.mocap) if model else {}
        vertices = self._array("vertices", None, None, 3) if "vertices" in saved else None
        counts = {len(a) for a in (qpos, qvel, vertices, *mocap.values()) if a is not None}
        counts |= {sum(key.startswith("vertices_") for key in saved)} if "vertices_0" in saved else set()
        if len(counts) != 1 or 0 in counts:
            raise InputError(f"{self._path}: its arrays have {sorted(counts)} frames. Save the same number of each.")
        times = self._times(counts.pop(), times)
        if has_surface:
            file, lowest = self._surface(times, vertices)
            model = model or ForeignModel(Scene(mjcf=_FLOOR.format(min(0, lowest - 1e-3)), base=None), [])
            model.scene = dataclasses.replace(model.scene, surfaces={"surface": file}, files=(*model.scene.files, file))
        assert model
        places = columns or QposColumns(model)

        def sample(k: int) -> Sample:
            position = places.qpos(None if qpos is None else qpos[k], {name: poses[k] for name, poses in mocap.items()})
            return times[k], position, places.qvel(None if qvel is None else qvel[k])

        return ImportedEpisode(
            path=self._path,
            episode=0,
            scene=model.scene,
            samples=map(sample, range(len(times))),
            inputs={self._path.name: sha256_of(self._path)} | model.inputs,
            robot="" if self._settings.model else self._settings.robot or "",
            notes=(*self._notes, *model.notes),
        )

    def _model(self, *, is_needed: bool) -> ForeignModel | None:
        settings, folder = self._settings, self._path.parent
        if settings.robot and not settings.model:
            self._notes += settings.no_effect_notes("--robot gives the model", "assets")
            return ForeignModel(users_scene(settings), [])
        self._notes += settings.no_effect_notes("the model is an MJCF file", "robot", "hands")
        if settings.model:
            return read_model(Path(settings.model).expanduser(), settings.assets)
        usual = [self._path.with_suffix(".xml"), folder / "display.xml", folder / "effective-model.xml"]
        found = [file for file in usual if file.is_file()][:1] or (sorted(folder.glob("*.xml")) if is_needed else [])
        if len(found) == 1:
            self._notes.append(f"The model is {found[0].name}, found beside {self._path.name}.")
            return read_model(found[0], settings.assets)
        if is_needed:
            beside = ", ".join(file.name for file in found) or "no MJCF"
            raise InputError(f"{self._path} has {beside} beside it. Name its model with --model, or give --robot.")
        return None

    def _states(self, columns: QposColumns) -> tuple[Array | None, Array | None, Array | None]:
        """Return the times, qpos and qvel. Each is None if the file lacks it."""
        if "qpos" in self._saved:
            qvel = self._array("qvel", None, columns.nv) if "qvel" in self._saved else None
            return None, self._array("qpos", None, columns.nq), qvel
        if "state" not in self._saved:
            return None, None, None
        rows = self._array("state", None, 1 + columns.nq + columns.nv)
        rows = np.vstack([self._saved["initial"], rows]) if "initial" in self._saved else rows
        return rows[:, 0], rows[:, 1 : 1 + columns.nq], rows[:, 1 + columns.nq :]

    def _mocap(self, bodies: list[str]) -> dict[str, Array]:
        if "mocap_pos" in self._saved:
            parts = self._array("mocap_pos", None, len(bodies), 3), self._array("mocap_quat", None, len(bodies), 4)
            return dict(zip(bodies, np.concatenate(parts, axis=2).swapaxes(0, 1), strict=True))
        if "frames" not in self._saved or "qpos" in self._saved:
            return {}
        names = [str(name) for name in np.atleast_1d(self._saved.get("names", bodies))]
        poses, by_name = self._array("frames", None, len(names), 7)[..., [0, 1, 2, 6, 3, 4, 5]], {}
        self._notes.append("`frames` is read as position and xyzw quaternion of each named mocap body.")
        for index, name in enumerate(names):
            if (body := name if name in bodies else f"native_{name}") not in bodies:
                raise UnknownNameError("mocap body", name, bodies, where=str(self._path))
            by_name[body] = poses[:, index]
        return by_name

    def _times(self, count: int, own: Array | None) -> Array:
        saved, rate = self._saved, self._settings.source_fps
        if key := next((key for key in ("time", "times", "t") if key in saved), None):
            own = self._array(key, count)
        if rate is None and own is not None:
            if 0 <= own[0] < LONGEST_SECONDS / 2:
                return own
            self._notes.append(f"Times are counted from the first, {own[0]:.9f} s.")
            return np.asarray(own - own[0])
        if rate is None and (key := next((key for key in ("fps", "dt") if key in saved), None)):
            value = float(saved[key].item())
            rate = value if key == "fps" or value <= 0 else 1 / value
        if not rate or not rate > 0:
            raise InputError(f"{self._path} has no `time`, nor a positive `dt` or `fps`. Give it with --source-fps.")
        return np.arange(count) / rate

    def _surface(self, times: Array, vertices: Array | None) -> tuple[str, float]:
        """Store the mesh sequence as a blob with one entry per frame. Return its name and its lowest Z."""
        lowest = np.inf
        with tempfile.TemporaryDirectory() as scratch:
            with zipfile.ZipFile(file := Path(scratch, "surface.npz"), "w") as archive:
                for key, array in (("time", times), *self._meshes(len(times), vertices)):
                    lowest = array[:, 2].min(initial=lowest) if key.startswith("vertices") else lowest
                    # With no date, the same sequence always has the same hash.
                    with archive.open(zipfile.ZipInfo(f"{key}.npy"), "w") as member:
                        np.save(member, array)
            return intern(file), float(lowest)

    def _meshes(self, count: int, vertices: Array | None) -> Iterator[tuple[str, np.ndarray]]:
        shared = self._array("faces", None, 3) if "faces" in self._saved else None
        for k in range(count):
            points = self._array(f"vertices_{k}", None, 3) if vertices is None else vertices[k]
            faces = self._array(f"faces_{k}", None, 3) if shared is None else shared
            if not np.isfinite(points).all() or not np.all((faces >= 0) & (faces < len(points)) & (faces % 1 == 0)):
                raise InputError(
                    f"{self._path}: frame {k} has a vertex that is not finite, or a face that names no vertex. "
                    "Faces count vertices from 0."
                )
            yield f"vertices_{k}", points.astype(np.float32)
            if shared is None or k == 0:
                yield f"faces_{k}" if shared is None else "faces", faces.astype(np.int32)

    def _array(self, key: str, *shape: int | None) -> Array:
        array = np.asarray(self._saved[key], float) if key in self._saved else None
        if array is None or array.ndim != len(shape) or any(n not in (None, m) for n, m in zip(shape, array.shape)):  # noqa: B905
            found = "is missing" if array is None else f"has the shape {array.shape}"
            needed = ", ".join("any" if n is None else str(n) for n in shape)
            raise InputError(f"{self._path}: `{key}` {found}, but ({needed}) is needed. Check the file and its model.")
        return array


_NAME = re.compile(r"episode_(\d+)_mujoco_state_trace\.npz")
_CARRY_BOX = {"robot": "g1", "hands": "dex3", "scene": "carry_box"}


class SimpleTrace:
    @staticmethod
    def recognises(path: Path) -> bool:
        return bool(_NAME.fullmatch(path.name))

    def __init__(self, path: Path, settings: ImportSettings) -> None:
        self.episodes = (int(re.findall(_NAME, path.name)[0]),)
        self._assumed = (
            {} if settings.model else {key: value for key, value in _CARRY_BOX.items() if not getattr(settings, key)}
        )
        self._npz = Npz(path, dataclasses.replace(settings, **self._assumed, source_fps=settings.source_fps or 50.0))

    def read(self, episode: int) -> ImportedEpisode:
        recording = self._npz.read(episode)
        flags = " ".join(f"--{key} {value}" for key, value in self._assumed.items())
        notes = (f"SIMPLE's trace has no model, so its carry-box task is assumed: {flags}.",) if flags else ()
        return dataclasses.replace(recording, episode=episode, notes=(*notes, *recording.notes))
