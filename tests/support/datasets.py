"""Motions, and files of them in each format, written without the code under test."""

import json
import pickle
import pickletools
import zipfile
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from scipy.spatial.transform import Rotation

from reenact.datasets import load_episode, open_reader
from reenact.settings import DatasetSettings

_LEG = ["hip_pitch", "hip_roll", "hip_yaw", "knee", "ankle_pitch", "ankle_roll"]
_ARM = ["shoulder_pitch", "shoulder_roll", "shoulder_yaw", "elbow", "wrist_roll", "wrist_pitch", "wrist_yaw"]
G1_JOINTS = (
    *(f"{side}_{part}_joint" for side in ("left", "right") for part in _LEG),
    *(f"waist_{axis}_joint" for axis in ("yaw", "roll", "pitch")),
    *(f"{side}_{part}_joint" for side in ("left", "right") for part in _ARM),
)
QPOS_HEADER = ("root_x", "root_y", "root_z", "root_qw", "root_qx", "root_qy", "root_qz", *G1_JOINTS)
ARM_NAMES = ("kLeftShoulderPitch", "kLeftElbow", "kRightElbow")


def load(dataset, index=0, **options):
    settings = DatasetSettings.of(dataset=str(dataset), **options)
    return load_episode(open_reader(settings), index, settings).in_our_units()


@dataclass
class Motion:
    time: np.ndarray
    position: np.ndarray
    rotation: Rotation
    joints: np.ndarray

    def qpos(self, order="wxyz"):
        return np.hstack([self.position, self.rotation.as_quat(scalar_first=order == "wxyz"), self.joints])


def sway(frames=60, fps=30.0):
    """An upright G1 that faces about +Y, drifts, and moves every joint differently."""
    time = np.arange(frames) / fps
    position = np.column_stack([1 + 0.1 * time, -2 + 0.05 * time, 0.8 + 0.01 * np.sin(time)])
    angles = np.column_stack([0.05 * np.sin(time), 0.1 * np.cos(time), 1.5 + 0.3 * np.sin(time)])
    joints = 0.1 + 0.1 * np.sin(time[:, None] + np.arange(29))
    return Motion(time, position, Rotation.from_euler("xyz", angles), joints)


def csv_text(rows, header=None, delimiter=","):
    lines = [delimiter.join(f"{value:.9f}" for value in row) for row in rows]
    return "".join(f"{line}\n" for line in ([delimiter.join(header)] if header else []) + lines)


def write_csv(path, rows, header=None):
    path.write_text(csv_text(rows, header), encoding="utf-8")
    return path


def arm_state(episode, frames):
    """(frames, 3), different for each episode."""
    return (0.5 * np.sin(np.arange(frames)[:, None] / 20 + np.arange(3) + episode)).astype(np.float32)


def write_lerobot(root, version="v2.1", lengths=None, edit=None, info=None, row_group_size=None):
    """`lengths` gives each episode's frames; `edit` changes its columns in place. The action is half the state."""
    lengths = lengths or {0: 30, 1: 20, 2: 25}
    (root / "meta").mkdir(parents=True)
    (root / "data/chunk-000").mkdir(parents=True)
    episodes = []
    for index, frames in lengths.items():
        columns = {
            "observation.state": arm_state(index, frames),
            "action": arm_state(index, frames) / 2,
            "timestamp": (np.arange(frames) / 30).astype(np.float32),
            "frame_index": np.arange(frames),
            "episode_index": np.full(frames, index),
        }
        if edit:
            edit(columns)
        episodes.append(columns)
    listed = [{"episode_index": i, "tasks": [f"task {i % 2}"], "length": frames} for i, frames in lengths.items()]
    if version.startswith("v2"):
        data_path = "data/chunk-{episode_chunk:03d}/episode_{episode_index:06d}.parquet"
        for index, columns in zip(lengths, episodes, strict=True):
            pq.write_table(_table(columns), root / f"data/chunk-000/episode_{index:06d}.parquet")
        (root / "meta/episodes.jsonl").write_text("".join(json.dumps(row) + "\n" for row in listed))
    else:
        data_path = "data/chunk-{chunk_index:03d}/file-{file_index:03d}.parquet"
        # The last episode has a file to itself.
        for file, part in enumerate([episodes[:-1], episodes[-1:]]):
            table = _table({name: np.concatenate([each[name] for each in part]) for name in part[0]})
            pq.write_table(table, root / f"data/chunk-000/file-{file:03d}.parquet", row_group_size=row_group_size)
        listed = [row | {"data/chunk_index": 0, "data/file_index": int(row is listed[-1])} for row in listed]
        (root / "meta/episodes/chunk-000").mkdir(parents=True)
        pq.write_table(pa.Table.from_pylist(listed), root / "meta/episodes/chunk-000/file-000.parquet")
    joints = {"dtype": "float32", "shape": [3], "names": list(ARM_NAMES)}
    content = {
        "codebase_version": version,
        "fps": 30,
        "total_episodes": len(lengths),
        "total_frames": sum(lengths.values()),
        "chunks_size": 1000,
        "data_path": data_path,
        "features": {"observation.state": joints, "action": joints, "observation.images.top": {"dtype": "video"}},
    }
    (root / "meta/info.json").write_text(json.dumps(content | (info or {}), indent=2))
    return root


def _table(columns):
    def column(values):
        if isinstance(values, np.ndarray) and values.ndim == 2:
            return pa.ListArray.from_arrays(np.arange(0, values.size + 1, values.shape[1]), values.ravel())
        return values

    return pa.table({name: column(values) for name, values in columns.items()})


def write_torch(path, content):
    """As torch.save lays out a dict of float32 tensors, each a view that begins one value into its storage."""
    storages = []

    def pickled(value):
        if isinstance(value, dict):
            return b"}(" + b"".join(pickled(key) + pickled(each) for key, each in value.items()) + b"u"
        if not isinstance(value, np.ndarray):
            return pickletools.optimize(pickle.dumps(value, 2))[2:-1]
        storages.append(np.r_[9, value.T.ravel()].astype("<f4"))
        key = pickled("storage") + b"ctorch\nFloatStorage\n" + pickled(str(len(storages) - 1)) + pickled("cuda:0")
        strides = tuple(int(stride) for stride in np.cumprod([1, *value.shape[:-1]]))
        view = b"".join(map(pickled, (1, value.shape, strides, False))) + b"ccollections\nOrderedDict\n)R"
        return b"ctorch._utils\n_rebuild_tensor_v2\n((" + key + pickled(value.size + 1) + b"tQ" + view + b"tR"

    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("archive/data.pkl", b"\x80\x02" + pickled(content) + b".")
        for number, storage in enumerate(storages):
            archive.writestr(f"archive/data/{number}", storage.tobytes())
    return path
