"""Merges two datasets with LeRobot itself, and saves what it gives for the first and the last row of each episode."""

import sys
from pathlib import Path

import numpy as np
from lerobot.datasets.aggregate import aggregate_datasets
from lerobot.datasets.lerobot_dataset import LeRobotDataset

first, second, merged, out = map(Path, sys.argv[1:])
aggregate_datasets(["local/first", "local/second"], "local/merged", roots=[first, second], aggr_root=merged)
dataset = LeRobotDataset("local/merged", root=merged, video_backend="pyav")
ends = [(each["dataset_from_index"], each["dataset_to_index"] - 1) for each in dataset.meta.episodes]
rows = [dataset[index] for pair in ends for index in pair]
np.savez(out, **{key: np.array([np.asarray(row[key]) for row in rows]) for key in rows[0]})
