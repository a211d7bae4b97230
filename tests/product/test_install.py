"""Each way of installing, in a clean environment outside the checkout."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from support.arms import MOTORS, swings, write_dataset
from support.bags import video_frames
from support.clips import write_clip
from support.commands import assert_refused, report_of
from support.datasets import sway, write_csv
from support.graph import own_domain
from support.handumi import write_recording
from support.person import walking, write_bvh
from support.sonic import write_sonic

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1200)]
ROOT = Path(__file__).parents[2]
SOURCED = ("bash", "-c", '. install/setup.bash && exec reenact "$@"', "bash")
JOB = {"controller": "tracker", "duration": "1", "render": "offline", "camera": "follow", "size": "160x90"}


def attempt(*command, cwd):
    environment = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "VIRTUAL_ENV")}
    environment |= own_domain(cwd)
    return subprocess.run([*map(str, command)], cwd=cwd, env=environment, capture_output=True, text=True)


def run(*command, cwd):
    result = attempt(*command, cwd=cwd)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def clone(target):
    run("git", "clone", "--quiet", ROOT, target, cwd=ROOT)
    return target


def environment_with(folder, *requirements, cwd=None):
    run(sys.executable, "-m", "venv", "--without-pip", "env", cwd=folder)
    run(
        sys.executable,
        "-m",
        "pip",
        "--python",
        folder / "env",
        "install",
        "--no-compile",
        *requirements,
        cwd=cwd or folder,
    )
    return folder / "env/bin"


@pytest.fixture(scope="module")
def from_wheel(tmp_path_factory):
    """The `reenact` command of an environment with no extra."""
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", clone(folder / "source"), cwd=folder)
    [wheel] = folder.glob("reenact-*.whl")
    return environment_with(folder, wheel) / "reenact"


@pytest.fixture(scope="module")
def from_git(tmp_path_factory):
    return environment_with(tmp_path_factory.mktemp("git"), f"git+{ROOT.as_uri()}") / "reenact"


def assert_runs_the_main_job(folder, *reenact):
    run(*reenact, "replay", "sample:dance", *(f"--{k}={v}" for k, v in JOB.items()), "--out=alone", cwd=folder)
    arguments = [f"{name}:={value}" for name, value in JOB.items()]
    run(*reenact, "ros2", "launch", "reenact", "replay.launch.py", *arguments, "out:=graph", cwd=folder)
    alone, graph = folder / "alone/episode_0", folder / "graph/episode_0"
    assert report_of(alone)["trace_digest"] == report_of(graph)["trace_digest"]
    assert len(video_frames(alone / "follow.mp4")) == len(video_frames(graph / "follow.mp4")) == 25


def write_so101_dataset(folder):
    degrees = np.round(swings(columns=6) * 300) * 360 / 4095 + (0, 0, 0, 0, 0, 30)
    columns, names = {"observation.state": degrees, "action": degrees}, [f"{motor}.pos" for motor in MOTORS]
    write_dataset(folder, columns, names=names, robot_type="so101_follower")


def test_the_docker_images_requirements_replay_a_csv_and_a_lerobot_dataset(tmp_path, menagerie):
    source = clone(tmp_path / "source")
    for file in ("Dockerfile", "Dockerfile.isaac"):
        assert (
            "/opt/venv/bin/pip install --no-cache-dir -r docker/requirements.txt"
            in (source / "docker" / file).read_text()
        )
    programs = environment_with(tmp_path, "-r", "docker/requirements.txt", cwd=source)
    extras = "import numpy, cyclonedds, zmq, h5py, mitsuba, pxr.Usd; print(numpy.__version__)"
    assert run(programs / "python", "-c", extras, cwd=tmp_path).startswith("1.")
    write_csv(tmp_path / "walk.csv", sway(frames=10).qpos("xyzw"))
    write_so101_dataset(tmp_path / "picks")
    for dataset, robot in (("walk.csv", "g1"), ("picks", "so101")):
        run(programs / "reenact", "replay", dataset, "--out", robot, cwd=tmp_path)
        report = report_of(tmp_path / robot / "episode_0")
        assert (report["robot"], report["complete"]) == (robot, True)


def test_a_wheel(from_wheel, tmp_path):
    assert_runs_the_main_job(tmp_path, from_wheel)


def test_pip_from_git(from_git, tmp_path):
    assert_runs_the_main_job(tmp_path, from_git)


@pytest.mark.parametrize("install", ["from_wheel", "from_git"])
def test_an_installed_copy_plans_a_walk_and_audits_a_dataset(install, request, tmp_path, menagerie):
    program = request.getfixturevalue(install)
    write_bvh(tmp_path / "walk.bvh", walking(1.0))
    write_so101_dataset(tmp_path / "picks")
    run(program, "replay", "walk.bvh", "--robot", "t1", "--out", "walk", cwd=tmp_path)
    run(program, "audit", "picks", "--out", "audit", cwd=tmp_path)
    report = report_of(tmp_path / "walk/episode_0")
    assert (report["controller"], report["success"]) == ("planner", True)
    assert report_of(tmp_path / "audit/so101/episode_0")["complete"] and (tmp_path / "audit/audit.html").is_file()


@pytest.mark.parametrize(
    ("extra", "command"),
    [
        ("studio", "render {trace} --renderer studio"),
        ("usd", "export {trace} --to usd --out a.usdz"),
        ("flow", "view {trace} --interpolate --port 0"),
        ("import", "render demo.hdf5"),
        ("external", "serve --controller tracker"),
        ("cluster", "replay sample:dance --scheduler tcp://127.0.0.1:1"),
        ("train", "train"),
        ("pyroki", "replay recording --robot piper --solver pyroki"),
        ("pyroki", "audit recording --robot piper --solver pyroki"),
        ("cuda", "replay sample:dance --controller sonic --policy sonic --device cuda"),
    ],
)
def test_a_feature_names_the_extra_that_it_lacks(from_wheel, dance, tmp_path, extra, command):
    (tmp_path / "demo.hdf5").touch()
    write_recording(tmp_path / "recording")
    write_sonic(tmp_path / "sonic")
    result = attempt(from_wheel, *(word.format(trace=dance) for word in command.split()), cwd=tmp_path)
    assert_refused(result.returncode, result.stderr, f"the {extra!r} extra", "pip install")
    assert not list(tmp_path.glob("bags/*"))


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


def test_the_newest_mujoco_attaches_hands_with_no_warning_and_no_log(from_wheel, tmp_path):
    command = [from_wheel, "replay", "sample:dance", "--hands", "dex3", "--duration", "0.1", "--out", "run"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "warning" not in result.stderr.lower()
    assert [each.name for each in tmp_path.iterdir()] == ["run"]


def test_the_newest_mujoco_grasps_with_a_floating_hand(from_wheel, tmp_path):
    clip = write_clip(tmp_path)
    run(from_wheel, "replay", clip, "--controller", "pd", "--refine", "quick", "--out", "run", cwd=tmp_path)
    assert report_of(tmp_path / "run/episode_0")["verdict"] == "faithful"
