"""SONIC's reference motions: a folder of CSV files for each, at 50 frames a second in Isaac Lab's joint order."""

from pathlib import Path

import numpy as np

from reenact.data import CONTROL_HZ, Array, Episode
from reenact.datasets.dataset import Location
from reenact.datasets.limits import check_file
from reenact.datasets.table import read_table
from reenact.errors import InputError
from reenact.files import sha256_of
from reenact.robots.g1 import ISAAC_LAB_ORDER
from reenact.settings import DatasetSettings

# The number of columns in each file. A body file may have a multiple of it, with the pelvis first.
_WIDTHS = {"joint_pos": 29, "joint_vel": 29, "body_quat": 4, "body_pos": 3, "smpl_joint": 72, "smpl_pose": 63}
_REQUIRED = ("joint_pos", "body_quat")
_STANDING_HEIGHT = 0.78


class SonicMotions:
    """One motion's folder, or a folder of them, numbered in the order of their names."""

    def __init__(self, location: Location, settings: DatasetSettings) -> None:
        self._location, self._fps = location, settings.source_fps or CONTROL_HZ
        own = (location.path / "joint_pos.csv").exists()
        self._folders = [""] if own else sorted(path.parent.name for path in location.path.glob("*/joint_pos.csv"))
        self.episodes = range(len(self._folders))

    def read(self, index: int) -> Episode:
        folder, series, inputs = self._folders[index], dict[str, Array](), {}
        source, notes = str(Path(self._location.name, folder)), list[str]()
        for stem, width in _WIDTHS.items():
            name = str(Path(folder, f"{stem}.csv"))
            path, label = self._location.file(name), str(Path(self._location.name, name))
            if not path.exists():
                if stem in _REQUIRED:
                    raise InputError(f"{source} has no {stem}.csv, which a SONIC motion needs. Convert it again.")
                continue
            check_file(path, label)
            table = read_table(path, label)
            rows, columns = table.values.shape
            if table.cut or rows != len(series.get("joint_pos", table.values)):
                raise InputError(f"{label} is cut off, or not as long as joint_pos.csv. Convert the motion again.")
            if columns != width and (columns % width or not stem.startswith("body")):
                raise InputError(f"{label} has {columns} columns, where SONIC has {width} for each body or frame.")
            series[stem], inputs[name] = table.values[:, :width], sha256_of(path)
            notes += table.notes

        frames = len(series["joint_pos"])
        position = series.get("body_pos")
        if position is None or not position.any():
            position = np.tile((0, 0, _STANDING_HEIGHT), (frames, 1))
            notes.append("The motion has no positions, so the reference keeps its pelvis in one place.")
        return Episode(
            index=index,
            source=source,
            time=np.arange(frames) / self._fps,
            joint_names=ISAAC_LAB_ORDER,
            joint_pos=series["joint_pos"],
            joint_vel=series["joint_vel"] * (self._fps / CONTROL_HZ) if "joint_vel" in series else None,
            root_pose=np.hstack([position, series["body_quat"]]),
            tracks={name: series[name] for name in ("smpl_joint", "smpl_pose") if name in series},
            task=folder,
            notes=tuple(dict.fromkeys(notes)),
            inputs=inputs,
        )
