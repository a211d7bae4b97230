"""Splits a dataset in two with LeRobot itself: its first episode, and the rest."""

import sys

from lerobot.datasets.dataset_tools import split_dataset
from lerobot.datasets.lerobot_dataset import LeRobotDataset

dataset = LeRobotDataset("local/export", root=sys.argv[1], video_backend="pyav")
split_dataset(dataset, {"first": [0], "rest": list(range(1, dataset.num_episodes))}, output_dir=sys.argv[2])
