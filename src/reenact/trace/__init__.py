"""Traces: rosbag2 folders in MCAP, written and read without ROS."""

from reenact.trace.reader import Trace, find_traces
from reenact.trace.recorder import Recorder

__all__ = ["Recorder", "Trace", "find_traces"]
