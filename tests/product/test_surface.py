"""A program that follows the user docs keeps working. surface.txt lists the names that they show."""

import os
import subprocess
import sys
from pathlib import Path

from support.commands import REENACT
from support.surface import launch_names, plain_names, python_names

PINNED = set(Path(__file__).with_name("surface.txt").read_text().splitlines())
LAUNCH = {line for line in PINNED if line.startswith("launch ")}
PYTHON = {line for line in PINNED if line.startswith("python ")}


def test_flags_and_topics_are_the_pinned_ones():
    assert set(plain_names()) == PINNED - LAUNCH - PYTHON


def test_the_python_names_of_the_docs_exist():
    assert set(python_names()) >= PYTHON


def test_launch_arguments_are_the_pinned_ones():
    assert set(launch_names()) == LAUNCH


def test_help_gives_examples_and_imports_nothing_heavy():
    result = subprocess.run([sys.executable, "-X", "importtime", "-m", "reenact", "replay", "-h"], capture_output=True)
    imported = {line.split("|")[-1].strip() for line in result.stderr.decode().splitlines()}
    assert b"examples:" in result.stdout and "argparse" in imported
    assert not imported & {"numpy", "mujoco", "yaml", "onnxruntime", "pyarrow"}


def test_the_shell_completes_a_flag(tmp_path):
    line, answer = "reenact replay walk.csv --source-f", tmp_path / "answer"
    shell = {"_ARGCOMPLETE": "1", "COMP_LINE": line, "COMP_POINT": str(len(line))}
    subprocess.run(REENACT, env=os.environ | shell | {"_ARGCOMPLETE_STDOUT_FILENAME": str(answer)}, check=True)
    assert answer.read_text().strip() == "--source-fps"
