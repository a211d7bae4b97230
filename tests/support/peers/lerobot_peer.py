"""Loads a dataset with LeRobot itself, and saves what it gives for every row."""

import sys

import numpy as np
from lerobot.datasets.lerobot_dataset import LeRobotDataset

dataset = LeRobotDataset("local/export", root=sys.argv[1], video_backend="pyav")
rows = [dataset[index] for index in range(len(dataset))]
np.savez(sys.argv[2], **{key: np.array([np.asarray(row[key]) for row in rows]) for key in rows[0]})
