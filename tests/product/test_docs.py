"""The commands, programs and links in the manual."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from reenact.cli.main import build_parser, with_default_action
from support.arms import MOTORS, swings, write_dataset
from support.datasets import sway, write_csv
from support.graph import own_domain
from support.handumi import write_recording
from support.motions import write_motions

ROOT = Path(__file__).parents[2]
PAGES = {str(page.relative_to(ROOT)): page for page in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGES[page].read_text(), re.MULTILINE | re.DOTALL)


def anchors(path):
    headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
    names = [re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings]
    return {*names, *(f"{name}-1" for name in names if names.count(name) > 1)}


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", PAGES[page].read_text()):
        path = PAGES[page].parent / target if target else PAGES[page]
        assert path.exists(), target
        assert not anchor or anchor in anchors(path), f"{target}#{anchor}"


def test_the_readme_lists_every_page():
    assert {name for name in PAGES if f"({name})" not in PAGES["README.md"].read_text()} == {"README.md"}


def test_the_pages_that_messages_and_comments_name_exist():
    files = [*ROOT.glob("src/**/*.py"), *ROOT.glob("launch/*.py"), *ROOT.glob("config/**/*.yaml")]
    named = {name for file in files for name in re.findall(r"docs/[\w/-]+\.md", file.read_text())}
    assert named and named <= PAGES.keys()


def test_the_generated_references_are_up_to_date(tmp_path):
    subprocess.run([sys.executable, ROOT / "scripts/write_reference.py", tmp_path], check=True)
    for name in ("commands.md", "python.md"):
        assert (tmp_path / name).read_text() == PAGES[f"docs/reference/{name}"].read_text(), "Run `make docs`."


def test_every_command_is_one_that_the_command_line_takes():
    code = [block for page in PAGES for block in blocks(page, "(?:bash|sh|text)")]
    code += [line[4:] for page in PAGES.values() for line in page.read_text().splitlines() if line.startswith("    ")]
    code += re.findall(r"<br>`(reenact .*?)`", PAGES["README.md"].read_text())
    commands = re.findall(r"^reenact (?!ros2)(.*?)&?$", "\n".join(code).replace("\\\n", ""), re.MULTILINE)
    parser = build_parser()
    assert len(commands) > 30
    assert all(parser.parse_args(with_default_action(shlex.split(command, comments=True))).run for command in commands)


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "(?:bash|python)")])
def test_the_examples_run(page, tmp_path, menagerie):
    """Blocks marked `bash` or `python`. One marked `sh` or `text` needs hardware, other data, or somebody watching."""
    write_motions(tmp_path / "motions", 2, frames=25)
    write_csv(tmp_path / "walk.csv", sway(frames=30).qpos("xyzw"))
    write_recording(tmp_path / "my_recording")
    degrees = np.round(swings(columns=6) * 300) * 360 / 4095 + (0, 0, 0, 0, 0, 30)
    columns, names = {"observation.state": degrees, "action": degrees}, [f"{motor}.pos" for motor in MOTORS]
    write_dataset(tmp_path / "my_so101_dataset", columns, names=names, robot_type="so101_follower", codec="libx264")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path} | own_domain(tmp_path)
    for language, program in (("bash", ["bash", "-ec"]), ("python", [sys.executable, "-c"])):
        for block in blocks(page, language):
            result = subprocess.run([*program, block], cwd=tmp_path, env=environment, capture_output=True, text=True)
            assert result.returncode == 0, block + result.stderr
