"""Each way of installing, in a clean environment outside the checkout."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from reenact.ros.isolation import free_domain
from support.bags import video_frames
from support.commands import report_of

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1200)]
ROOT = Path(__file__).parents[2]
SOURCED = ("bash", "-c", '. install/setup.bash && exec reenact "$@"', "bash")
JOB = {"controller": "tracker", "duration": "1", "render": "offline", "camera": "follow", "size": "160x90"}


def run(*command, cwd):
    environment = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "VIRTUAL_ENV")}
    environment |= {"ROS_DOMAIN_ID": str(free_domain()), "ROS_LOG_DIR": str(cwd)}
    result = subprocess.run([*map(str, command)], cwd=cwd, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def clone(target):
    run("git", "clone", "--quiet", ROOT, target, cwd=ROOT)
    return target


def environment_with(folder, *requirements):
    run(sys.executable, "-m", "venv", "--without-pip", "env", cwd=folder)
    run(sys.executable, "-m", "pip", "--python", "env", "install", "--no-compile", *requirements, cwd=folder)
    return folder / "env/bin"


def assert_runs_the_main_job(folder, *reenact):
    run(*reenact, "replay", "sample:dance", *(f"--{k}={v}" for k, v in JOB.items()), "--out=alone", cwd=folder)
    arguments = [f"{name}:={value}" for name, value in JOB.items()]
    run(*reenact, "ros2", "launch", "reenact", "replay.launch.py", *arguments, "out:=graph", cwd=folder)
    alone, graph = folder / "alone/episode_0", folder / "graph/episode_0"
    assert report_of(alone)["trace_digest"] == report_of(graph)["trace_digest"]
    assert len(video_frames(alone / "follow.mp4")) == len(video_frames(graph / "follow.mp4")) == 25


def test_a_wheel(tmp_path):
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", clone(tmp_path / "source"), cwd=tmp_path)
    [wheel] = tmp_path.glob("reenact-*.whl")
    assert_runs_the_main_job(tmp_path, environment_with(tmp_path, wheel) / "reenact")


def test_pip_from_git(tmp_path):
    assert_runs_the_main_job(tmp_path, environment_with(tmp_path, f"git+{ROOT.as_uri()}") / "reenact")


def test_a_colcon_workspace(tmp_path):
    source = clone(tmp_path / "src/reenact")
    programs = environment_with(tmp_path, f"{source}[import,test]", "colcon-common-extensions")
    (tmp_path / "env/COLCON_IGNORE").touch()
    run(programs / "python", "-m", "pip", "uninstall", "--yes", "reenact", cwd=tmp_path)
    run(programs / "colcon", "build", "--packages-select", "reenact", cwd=tmp_path)
    assert (tmp_path / "install/reenact/share/reenact/launch/replay.launch.py").is_file()
    assert_runs_the_main_job(tmp_path, *SOURCED)
    # With no `out`, the renderer refuses to start, which it can do only once it is a node.
    script = ". install/setup.bash && install/reenact/lib/reenact/renderer; echo $?"
    assert (
        run(*SOURCED, "ros2", "python", "-c", f"import os; os.execlp('bash', 'bash', '-c', {script!r})", cwd=tmp_path)
        == "2\n"
    )
    run(programs / "colcon", "test", "--metas", source / "colcon.meta", "--return-code-on-test-failure", cwd=tmp_path)
    assert " 0 errors, 0 failures" in (summary := run(programs / "colcon", "test-result", cwd=tmp_path))
    assert "Summary: 0 tests" not in summary
