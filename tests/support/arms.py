"""Small arms and their recordings, written by the tests."""

import json
import re
from fractions import Fraction

import av
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from support.datasets import _table

FPS = 30
MOTORS = ("shoulder_pan", "shoulder_lift", "elbow_flex", "wrist_flex", "wrist_roll", "gripper")
CAMERA = "observation.images.wrist"
_BOX = '<geometry><box size=".02 .02 .08"/></geometry>'
SHAPES = f"<visual>{_BOX}</visual><collision>{_BOX}</collision>"


def joint(name, parent, child, kind="revolute", limits=(-2, 2), xyz="0 0 .15", axis="0 1 0", more=""):
    limit = f'<limit lower="{limits[0]}" upper="{limits[1]}" effort="20" velocity="5"/>' * (kind != "continuous")
    return (
        f'<joint name="{name}" type="{kind}"><parent link="{parent}"/><child link="{child}"/>'
        f'<origin xyz="{xyz}"/><axis xyz="{axis}"/>{limit}{more}</joint>'
    )


def arm_urdf(*more_joints, elbow="revolute", **links):
    """base, `shoulder`, upper, `elbow`, lower. `links` gives the content of any link, and adds others."""
    links = dict.fromkeys(("base", "upper", "lower"), SHAPES) | links
    joints = joint("shoulder", "base", "upper") + joint("elbow", "upper", "lower", elbow) + "".join(more_joints)
    return (
        '<robot name="arm">' + "".join(f'<link name="{k}">{v}</link>' for k, v in links.items()) + joints + "</robot>"
    )


def gripper_urdf():
    """Two sliding fingers that are closed at 0.03 m, of which the second mimics the first."""
    first = joint("slide_a", "lower", "a", "prismatic", (0, 0.03), "0 .045 .1", "0 -1 0")
    second = joint("slide_b", "lower", "b", "prismatic", (0, 0.03), "0 -.045 .1", "0 1 0", '<mimic joint="slide_a"/>')
    return arm_urdf(first, second, a=SHAPES, b=SHAPES)


def arm_xacro(side="0.02"):
    """`arm_urdf`, with an expression for the first side of its boxes."""
    start = '<robot xmlns:xacro="http://www.ros.org/wiki/xacro" name="arm">'
    return arm_urdf().replace('<robot name="arm">', start).replace(".02 .02", f"${{{side}}} .02")


def saved(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def picture(number, size=(64, 48)):
    """Eight stripes that spell the frame's number in binary."""
    stripes = np.repeat([200 * (number >> bit & 1) + 25 for bit in range(8)], size[0] // 8)
    return np.ascontiguousarray(np.broadcast_to(stripes[None, :, None], (size[1], size[0], 3)), np.uint8)


def number_in(rgb):
    middles = (np.arange(8) + 0.5) * rgb.shape[1] / 8
    return sum(int(rgb[rgb.shape[0] // 2, int(x), 1] > 125) << bit for bit, x in enumerate(middles))


def write_video(path, frames, codec="libx264", keyframes=25):
    path.parent.mkdir(parents=True, exist_ok=True)
    options = {"libx264": {"sc_threshold": "0", "bf": "3"}, "libsvtav1": {"preset": "12"}}.get(codec, {})
    options["g"] = str(keyframes)
    with av.open(str(path), "w") as file:
        stream = file.add_stream(codec, rate=Fraction(FPS), options=options)
        stream.codec_context.width, stream.codec_context.height, stream.codec_context.pix_fmt = 128, 96, "yuv420p"
        for number in range(frames):
            file.mux(stream.encode(av.VideoFrame.from_ndarray(picture(number, (128, 96)), format="rgb24")))
        file.mux(stream.encode())


def write_dataset(root, *episodes, names=None, robot_type=None, codec=None):
    """LeRobot v3 in one data file. Each episode is its features. With a codec, frame n of all shows the number n."""
    listed, tables, start = [], [], 0
    for index, features in enumerate(episodes):
        count = len(next(iter(features.values())))
        clock = {"timestamp": np.float32(np.arange(count) / FPS), "frame_index": np.arange(count)}
        clock |= {"episode_index": np.full(count, index), "task_index": np.full(count, index % 2)}
        tables.append(_table({key: np.float32(values) for key, values in features.items()} | clock))
        video = {f"videos/{CAMERA}/{key}": value for key, value in {"from_timestamp": start / FPS}.items() if codec}
        listed.append({"episode_index": index, "length": count, "tasks": [f"task {index % 2}"]} | video)
        start += count
    for name, table in {
        "data/chunk-000/file-000.parquet": pa.concat_tables(tables),
        "meta/episodes/chunk-000/file-000.parquet": pa.Table.from_pylist(listed),
        "meta/tasks.parquet": pa.table({"task_index": [0, 1], "__index_level_0__": ["task 0", "task 1"]}),
    }.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(table, root / name)
    features = {key: {"dtype": "float32", "shape": np.shape(v)[1:], "names": names} for key, v in episodes[0].items()}
    if codec:
        write_video(root / f"videos/{CAMERA}/chunk-000/file-000.mp4", start, codec)
        features[CAMERA] = {"dtype": "video", "shape": [96, 128, 3]}
    info = {"codebase_version": "v3.0", "fps": FPS, "robot_type": robot_type, "features": features}
    info["data_path"] = "data/chunk-{chunk_index:03d}/file-{file_index:03d}.parquet"
    info["video_path"] = "videos/{video_key}/chunk-{chunk_index:03d}/file-{file_index:03d}.mp4"
    saved(root / "meta/info.json", json.dumps(info))
    return root


def swings(frames=40, columns=2, phase=0.0):
    return 0.5 * np.sin(np.arange(frames)[:, None] / 15 + np.arange(columns) + phase)


def filmed(folder, codec="libx264"):
    """Three episodes of 40 frames for `arm_urdf`, with a video; and that URDF."""
    episodes = [{"observation.state": swings(phase=n), "action": swings(phase=n + 0.1)} for n in range(3)]
    dataset = write_dataset(folder / "dataset", *episodes, names=["shoulder", "elbow"], codec=codec)
    return dataset, saved(folder / "arm.urdf", arm_urdf())


def ramp(count=50, stamp=lambda n: 10**18 + n * 20_000_000, names=("shoulder", "elbow")):
    """Messages at 50 Hz, as (the bag's time, stamp, names, positions, velocities, efforts)."""
    return [(10**18 + n * 20_000_000, stamp(n), names, (n / 100, -n / 50), (0.5, -1), (2, n)) for n in range(count)]


def write_joint_bag(path, messages, storage="MCAP", urdf=None, topic="/joint_states"):
    """`storage` is MCAP, SQLITE3 or ROS1. A message whose names are None is damaged."""
    is_old = storage == "ROS1"
    store = get_typestore(Stores.ROS1_NOETIC if is_old else Stores.ROS2_JAZZY)
    kinds = {name.rpartition("/")[2]: kind for name, kind in store.types.items() if name != "std_msgs/msg/Time"}
    encode = store.serialize_ros1 if is_old else store.serialize_cdr
    plugin = None if is_old else rosbag2.StoragePlugin[storage]
    with rosbag1.Writer(path) if is_old else rosbag2.Writer(path, version=9, storage_plugin=plugin) as bag:
        if urdf:
            text = bag.add_connection("/robot_description", "std_msgs/msg/String", typestore=store)
            bag.write(text, messages[0][0], encode(kinds["String"](urdf), text.msgtype))
        joints = bag.add_connection(topic, "sensor_msgs/msg/JointState", typestore=store)
        for logged, stamp, names, *values in messages:
            header = kinds["Header"](*[0] * is_old, kinds["Time"](*divmod(stamp, 10**9)), "")
            message = kinds["JointState"](header, list(names or ()), *(np.array(each, float) for each in values))
            bag.write(joints, logged, encode(message, joints.msgtype) if names is not None else b"\0\1\0\0damaged")
    return path


def filled_in(refusal):
    """The column map that a refusal suggests, with its blanks filled in as its comments propose."""
    text = str(refusal.value).split("\n\n")[1].replace("  # perhaps", "")
    for key, value in {"sign": 1, "offset": 0, "frame": "base"}.items():
        text = re.sub(rf"\b{key}:  #.*", f"{key}: {value}", text)
    return re.sub(r".*:  #.*\n?", "", text)
