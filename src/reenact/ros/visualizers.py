"""The commands of the programs that only watch a graph."""

import shutil
import sys
from pathlib import Path

import yaml

from reenact.files import staged
from reenact.paths import cache_dir, config_dir
from reenact.progress import say
from reenact.ros.parameters import node_arguments
from reenact.settings.graph import VisualizerSettings


def visualizer_commands(settings: VisualizerSettings) -> dict[str, list[str]]:
    own = VisualizerSettings.picked_from(settings.values())
    nodes = ["viewer"] * own.view + ["foxglove"] * own.foxglove
    commands = {node: [sys.executable, *node_arguments(node, own)] for node in nodes}
    if own.rviz and (program := shutil.which("rviz2")):
        commands["rviz"] = [program, "-d", str(_rviz_config(own.frame_prefix)), "--ros-args"]
        commands["rviz"] += ["-r", f"__ns:=/{own.namespace.strip('/')}", "-r", "/tf:=tf", "-r", "/clock:=clock"]
        commands["rviz"] += ["-p", "use_sim_time:=true"]
    elif own.rviz:
        say("rviz2 is not on PATH, so RViz is left out. Source a ROS 2 that has it, or give view:=true.")
    return commands


def _rviz_config(prefix: str) -> Path:
    stock = config_dir() / "rviz" / "reenact.rviz"
    if not prefix:
        return stock
    config = yaml.safe_load(stock.read_bytes())
    manager = config["Visualization Manager"]
    manager["Global Options"]["Fixed Frame"] = f"{prefix}world"
    for display in manager["Displays"]:
        if "TF Prefix" in display:
            # RViz puts a slash between its prefix and a link's name.
            display["TF Prefix"] = prefix.removesuffix("/")
    if not prefix.endswith("/"):
        say(f"RViz finds the robot's links only under a prefix that ends in a slash: frame_prefix:={prefix}/")
    path = cache_dir() / "rviz" / f"{prefix.encode().hex()}.rviz"
    with staged(path) as draft:
        draft.write_text(yaml.safe_dump(config), encoding="utf-8")
    return path
