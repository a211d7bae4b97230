"""Writing HandUMI recordings and calibrations."""

import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import yaml
from scipy.spatial.transform import Rotation

from reenact.paths import share_dir
from reenact.pipeline.replay.plan import plan_run
from reenact.retarget import retarget
from reenact.robots import load_robot
from reenact.settings import ReplaySettings

SMALL_ARMS = share_dir() / "urdf" / "small_arms.yaml"
FPS = 30
UNMOVED = {"position": [0, 0, 0], "quaternion": [0, 0, 0, 1]}
FACING_X = [0, 0, -(0.5**0.5), 0.5**0.5]


def snapshot(pose=UNMOVED, **changes):
    identity = {"source_robot": "piper", "source_gripper": "g", "tracking_device": "pico", "controller_mount": "m"}
    poses = {"controller_to_gripper_tcp": {"left": pose, "right": pose}}
    return {"schema_version": 2, "sha256": "ab" * 32, "applied_to_state": False} | identity | poses | changes


def reaching(frames=40, shift=(0, 0, 0)):
    """(T, 16): both hands go 6 cm away from the operator at a steady speed, turn 0.3 rad about Z, and open to 4 cm."""
    share = np.linspace(0, 1, frames)[:, None]
    turn = Rotation.from_rotvec(share * (0, 0, 0.3)).as_quat()
    hands = [np.hstack([np.add((x, 0.05, 0.15), shift) + share * (0, 0.06, 0), turn]) for x in (-0.2, 0.2)]
    return np.hstack([*hands, 0.04 * share, 0.04 * share])


def write_recording(root, *episodes, columns=None, **block):
    episodes = episodes or (reaching(),)
    numbers = np.concatenate([np.arange(len(state)) for state in episodes])
    values = {"observation.state": np.vstack(episodes), **(columns or {})}
    table = {name: [*np.asarray(rows, np.float32).reshape(len(numbers), -1)] for name, rows in values.items()}
    table |= {"timestamp": np.float32(numbers / FPS), "frame_index": numbers}
    table["episode_index"] = np.repeat(np.arange(len(episodes)), [len(state) for state in episodes])
    listing = [{"episode_index": index, "length": len(state)} for index, state in enumerate(episodes)]
    for name, content in (
        ("data/0.parquet", pa.table(table)),
        ("meta/episodes/0.parquet", pa.Table.from_pylist(listing)),
    ):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(content, root / name)
    handumi = {
        "recording_device": "pico",
        "tracking_schema": "controller_raw_compact",
        "capture_schema": "synchronized_sources",
        "state_semantics": "workspace_controller_pose7_plus_gripper_widths",
        "tracking_workspace": "table",
        "controller_tcp_calibration": snapshot(),
    }
    info = {"codebase_version": "v3.0", "robot_type": "handumi_raw", "fps": FPS, "data_path": "data/0.parquet"}
    info |= {"features": {name: {"dtype": "float32"} for name in values}, "handumi": handumi | block}
    (root / "meta/info.json").write_text(json.dumps(info))
    return root


def write_yaml(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(yaml.safe_dump(content))
    return path


def write_table(path, robot="piper", position=(0.3, 0, 0), quaternion=FACING_X, **keys):
    pose = {"position": list(position), "quaternion": list(quaternion)}
    return write_yaml(path, {"robot": robot, "calibration": {"robot_from_table": pose}, **keys})


def reference_of(dataset, robot="piper", **options):
    """Of the first episode that the options select."""
    settings = ReplaySettings.of(**{"dataset": dataset, "robot": robot, **options})
    plan = plan_run(settings)
    return retarget(plan.load(plan.episodes[0]), load_robot(robot), settings.retarget)


def rotations(poses):
    return Rotation.from_quat(poses[..., 3:], scalar_first=True)
