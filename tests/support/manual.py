"""The commands and programs in a manual's pages."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np

from reenact.cli.main import build_parser, with_default_action
from support.arms import MOTORS, swings, write_dataset
from support.datasets import sway, write_csv
from support.graph import own_domain
from support.handumi import write_recording
from support.motions import write_motions


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def parsed_commands(pages):
    """Every `reenact` command of these pages, parsed by the command line, which raises on an unknown flag."""
    code = [block for page in pages for block in blocks(page, "(?:bash|sh|text)")]
    code += [line for page in pages for line in re.findall(r"(?:^    |<br>`)([^`\n]*)", page.read_text(), re.MULTILINE)]
    commands = re.findall(r"^reenact (?!ros2)(.*?)&?$", "\n".join(code).replace("\\\n", ""), re.MULTILINE)
    parser, optional = build_parser(), r"\[(--[\w-]+)\]"
    arguments = (shlex.split(re.sub(optional, r"\1", command), comments=True) for command in commands)
    return [parser.parse_args(with_default_action(each)) for each in arguments]


def run_examples(page, folder):
    """Blocks marked `bash` or `python`. One marked `sh` or `text` needs hardware, other data, or somebody watching."""
    write_motions(folder / "motions", 2, frames=25)
    write_csv(folder / "walk.csv", sway(frames=30).qpos("xyzw"))
    write_recording(folder / "my_recording")
    degrees = np.round(swings(columns=6) * 300) * 360 / 4095 + (0, 0, 0, 0, 0, 30)
    columns, names = {"observation.state": degrees, "action": degrees}, [f"{motor}.pos" for motor in MOTORS]
    write_dataset(folder / "my_so101_dataset", columns, names=names, robot_type="so101_follower", codec="libx264")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path} | own_domain(folder)
    for language, program in (("bash", ["bash", "-ec"]), ("python", [sys.executable, "-c"])):
        for block in blocks(page, language):
            result = subprocess.run([*program, block], cwd=folder, env=environment, capture_output=True, text=True)
            assert result.returncode == 0, f"{page.name}: {block}{result.stderr}"
