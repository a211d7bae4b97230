"""Traces: rosbag2 folders in MCAP, written and read without ROS."""

from reenact.trace.arrays import TraceArrays
from reenact.trace.bag import DATA_FILE, is_being_written, read_messages
from reenact.trace.folders import REPORT, TRACE, episode_folder, episode_number
from reenact.trace.reader import Trace, find_traces
from reenact.trace.recorder import Recorder
from reenact.trace.report import add_render_seconds, inconclusive_suffix, inputs_of, read_report, summarise
