"""RViz's configuration for a graph."""

from pathlib import Path

import yaml

from reenact.files import write_text
from reenact.paths import cache_dir, config_dir
from reenact.progress import say


def rviz_config(prefix: str) -> Path:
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
    write_text(path, yaml.safe_dump(config))
    return path
