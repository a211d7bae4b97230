"""Reading recorded demonstrations. docs/reference/datasets.md describes the formats."""

from reenact.datasets.dataset import Dataset, robot_of
from reenact.datasets.describe import describe_dataset
from reenact.datasets.formats import open_reader
from reenact.datasets.load import load_episode
