"""A dataset in the layout that SIMPLE's whole-body recorder writes."""

import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from reenact.robots import load_robot

PARTS = ("thumb_0", "thumb_1", "thumb_2", "index_0", "index_1", "middle_0", "middle_1")
FINGERS = [f"{side}_hand_{part}_joint" for side in ("left", "right") for part in PARTS]
BOXES = [[-0.52, 0.04, 0.217], [-0.58, -0.03, 0.217]]


def tokens_of(episode, frames=50):
    return np.random.default_rng(episode).integers(-16, 16, (frames, 64)) / 16


def write_simple(folder, frames=50):
    """Two episodes in which the right index finger alone closes."""
    g1 = load_robot("g1")
    (folder / "meta").mkdir(parents=True)
    (folder / "data/chunk-000").mkdir(parents=True)
    names = {
        "observation.state": [*g1.joint_names, *FINGERS],
        "action": [*(f"token_{i}" for i in range(64)), *FINGERS],
        "observation.base_pose": list("xyzwijk"),
    }
    features = {key: {"dtype": "float64", "shape": [len(each)], "names": each} for key, each in names.items()}
    path = "data/chunk-{episode_chunk:03d}/episode_{episode_index:06d}.parquet"
    info = {"codebase_version": "v2.1", "fps": 50, "chunks_size": 1000, "data_path": path, "features": features}
    (folder / "meta/info.json").write_text(json.dumps(info))
    with (folder / "meta/episodes.jsonl").open("w") as listing:
        for episode, box in enumerate(BOXES):
            table = {"size": [1.25, 0.9, 0.1], "pose": {"position": [0.3, 0, 0.4], "quaternion": [1, 0, 0, 0]}}
            drawn = {"scene": {"table": table}, "spatial": {"cube": {"position": box, "quaternion": [1, 0, 0, 0]}}}
            config = json.dumps({"uid": "g1_wholebody_xmove_bend_carry_box_sonic", "dr_state_dict": drawn})
            entry = {
                "episode_index": episode,
                "tasks": ["carry the box"],
                "length": frames,
                "environment_config": config,
            }
            listing.write(json.dumps(entry) + "\n")
            fingers = np.tile(np.equal(FINGERS, "right_hand_index_0_joint"), (frames, 1))
            columns = {
                "observation.state": np.tile(np.r_[g1.home, np.zeros(14)], (frames, 1)).tolist(),
                "action": np.c_[tokens_of(episode, frames), fingers].tolist(),
                "observation.base_pose": [[-1.2, 0, 0.757, 1, 0, 0, 0]] * frames,
                "timestamp": np.arange(frames, dtype=np.float32) / 50,
                "episode_index": [episode] * frames,
            }
            pq.write_table(pa.table(columns), folder / path.format(episode_chunk=0, episode_index=episode))
    return folder
