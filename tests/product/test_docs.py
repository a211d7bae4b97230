"""The commands, programs and links in the manual."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from support.commands import report_of, succeed
from support.graph import own_domain
from support.manual import blocks, parsed_commands, run_examples

ROOT = Path(__file__).parents[2]
PAGES = {str(page.relative_to(ROOT)): page for page in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])}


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
    commands = parsed_commands(PAGES.values())
    assert len(commands) > 30 and all(each.run for each in commands)


@pytest.mark.slow
def test_the_demo_is_the_readmes_first_command_and_ends_faithful(tmp_path):
    command = re.search(r"<br>`(reenact .*?)`", PAGES["README.md"].read_text())[1]
    assert f"$(BIN)/{command}\n" in (ROOT / "Makefile").read_text()
    succeed(*command.split()[1:], "size:=64x36", "out:=run", cwd=tmp_path, env=own_domain(tmp_path))
    assert report_of(tmp_path / "run/episode_0")["verdict"] == "faithful"


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if blocks(PAGES[page], "(?:bash|python)")])
def test_the_examples_run(page, tmp_path, menagerie):
    run_examples(PAGES[page], tmp_path)
