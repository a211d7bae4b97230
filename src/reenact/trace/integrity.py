"""Checking that the files of a stored episode are intact."""

import yaml

from reenact.assets.blobs import is_intact
from reenact.errors import DamageError
from reenact.trace.bag import METADATA_FILE, is_closed, is_index_intact
from reenact.trace.reader import Trace
from reenact.wire import topics


def check_episode(trace: Trace) -> None:
    """Check the trace against its report, and the bag's index and metadata, which only other programs read."""
    states = trace.contents.states
    if is_closed(trace.file) and not is_index_intact(trace.file):
        raise DamageError(f"{trace.file} is damaged in its index")
    if trace.folder:
        path = trace.file.with_name(METADATA_FILE)
        try:
            bag = yaml.safe_load(path.read_bytes())["rosbag2_bagfile_information"]
            listed, files = bag["topics_with_message_count"], bag["relative_file_paths"]
            counts = {each["topic_metadata"]["name"]: each["message_count"] for each in listed}
            is_whole = (counts.get(f"/{topics.STATE.name}", 0), files) == (states, [trace.file.name])
        except (FileNotFoundError, yaml.YAMLError, KeyError, TypeError, ValueError):
            is_whole = False
        if not is_whole:
            raise DamageError(f"{path} is missing or damaged", "Copy it again, or rebuild it with `ros2 bag reindex`.")


def check_assets(trace: Trace) -> None:
    """Check the assets in the run's folder. If it has none at all, the cache is used and nothing is checked."""
    scene = trace.header.scene
    for folder in trace.asset_folders:
        files = [folder / name for name in scene.files if name not in scene.withheld]
        if any(file.exists() for file in files) and (lost := [file for file in files if not is_intact(file)]):
            more = f", as are {len(lost) - 1} more" if lost[1:] else ""
            raise DamageError(f"{lost[0]} is missing or damaged{more}", "Copy the run again, or fix it with --resume.")
