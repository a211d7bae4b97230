"""What earlier releases wrote with their own code from the git history."""

import csv
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import reenact
from reenact.hardware.rig import read_hardware
from reenact.robots import load_robot
from reenact.scenes import build_scene, load_scene_config
from support.arms import arm_urdf, saved, swings, write_dataset
from support.commands import REENACT, report_of, succeed, wait_until
from support.foreign import sliding
from support.handumi import write_recording
from support.manual import blocks, parsed_commands, run_examples
from support.person import walking, write_bvh

pytestmark = pytest.mark.slow
ROOT, RELEASE, LAST_RELEASE = Path(__file__).parents[2], "0c7ce87", "d4be9a2"


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    return unpacked(RELEASE, tmp_path_factory.mktemp("release"))


@pytest.fixture(scope="module")
def last_release(tmp_path_factory):
    return unpacked(LAST_RELEASE, tmp_path_factory.mktemp("last_release"))


def unpacked(commit, folder):
    archive = subprocess.run(["git", "archive", commit], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip(f"the commit {commit} is not in this checkout")
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    return folder


def of(release):
    return {"PYTHONPATH": str(release / "src")}


def make_run(release, kind, folder):
    run = folder / "run"
    arguments = {
        "physics": ("sample:dance", "--controller", "tracker", "--duration", "2"),
        "kinematic": ("sample:dance", "--controller", "kinematic", "--duration", "2"),
        "killed": ("sample:dance", "--controller", "tracker", "--duration", "8"),
        "handumi": (write_recording(folder / "recording"), "--robot", "piper"),
        "imported": (sliding(folder / "foreign"),),
    }[kind]
    if kind == "killed":
        command = [*REENACT, "replay", *arguments, "--rate", "1", "--out", run]
        with subprocess.Popen(command, env=os.environ | of(release)) as process:
            wait_until(lambda: any(file.stat().st_size > 500_000 for file in run.glob("*/trace/*.mcap")))
            process.send_signal(signal.SIGKILL)
        assert not (run / "episode_0/report.json").exists()
    else:
        succeed("import" if kind == "imported" else "replay", *arguments, "--out", run, env=of(release))
        assert "verdict" not in report_of(run / "episode_0")
    return run


@pytest.mark.parametrize("kind", ["physics", "kinematic", "handumi", "imported", "killed"])
def test_a_run_of_the_release_opens_verifies_renders_and_exports(release, tmp_path, kind):
    run = make_run(release, kind, tmp_path)
    succeed("export", run, "--to", "npz", "--out", tmp_path / "then.npz", env=of(release))
    succeed("export", run, "--to", "npz", "--out", tmp_path / "now.npz")
    with np.load(tmp_path / "then.npz") as then, np.load(tmp_path / "now.npz") as now:
        assert all(np.array_equal(then[key], now[key]) for key in then)
        states = len(then["time"])
    succeed("info", run)
    if kind != "imported":
        assert reenact.verify(run / "episode_0") == states
        succeed("export", run, "--to", "lerobot", "--size", "32x18", "--fps", 5, "--out", tmp_path / "lerobot")
    for look in ((), ("--scene", "lab")):
        succeed("render", run, *look, "--size", "64x36", "--fps", 2, "--out", tmp_path / f"video{len(look)}")
    succeed("export", run, "--to", "usd", "--out", tmp_path / "usd")


@pytest.mark.parametrize("kind", ["tracker", "refined", "human", "arm"])
def test_a_run_of_the_last_release_opens_verifies_renders_and_exports(last_release, tmp_path, menagerie, kind):
    arguments = {
        "tracker": lambda: ("sample:dance", "--controller", "tracker", "--duration", 1),
        "refined": lambda: ("sample:dance", "--controller", "tracker", "--duration", 1, "--refine", "quick"),
        "human": lambda: (write_bvh(tmp_path / "walk.bvh", walking(1.0)), "--controller", "kinematic"),
        "arm": lambda: (write_recording(tmp_path / "tools"), "--robot", "piper", "--controller", "pd"),
    }[kind]()
    run = tmp_path / "run"
    succeed("replay", *arguments, "--out", run, env=of(last_release))
    succeed("export", run, "--to", "npz", "--out", tmp_path / "then.npz", env=of(last_release))
    succeed("export", run, "--to", "npz", "--out", tmp_path / "now.npz")
    with np.load(tmp_path / "then.npz") as then, np.load(tmp_path / "now.npz") as now:
        assert all(np.array_equal(then[key], now[key]) for key in ("time", "qpos", "qvel", "reference_qpos"))
        assert reenact.verify(run / "episode_0") == len(then["time"])
    succeed("render", run, "--size", "64x36", "--fps", 2, "--out", tmp_path / "video")
    succeed("export", run, "--to", "lerobot", "--size", "32x18", "--fps", 5, "--out", tmp_path / "lerobot")


@pytest.mark.timeout(1800)
def test_the_commands_and_examples_of_the_last_releases_manual_still_run(last_release, tmp_path, menagerie):
    pages = [last_release / "README.md", *sorted(last_release.glob("docs/*.md"))]
    assert len(parsed_commands(pages)) > 30
    for page in (page for page in pages if blocks(page, "(?:bash|python)")):
        (tmp_path / page.stem).mkdir()
        run_examples(page, tmp_path / page.stem)
    for example in last_release.glob("examples/*.py"):
        (tmp_path / example.stem).mkdir()
        subprocess.run([sys.executable, example], cwd=tmp_path / example.stem, check=True)


def test_the_gate_knows_that_the_last_release_moved_an_arm_onto_a_table(last_release, tmp_path):
    scene = saved(tmp_path / "scene.yaml", "objects: {table: {size: [0.5, 0.5, 0.02], position: [0, 0, 0.7]}}")
    dataset = write_dataset(tmp_path / "dataset", {"observation.state": swings()}, names=["shoulder", "elbow"])
    arguments = (dataset, "--robot", saved(tmp_path / "arm.urdf", arm_urdf()), "--scene", scene)
    succeed("replay", *arguments, "--out", tmp_path / "run", env=of(last_release))
    assert reenact.Trace(tmp_path / "run/episode_0").header.moves == ("mount",)


def test_a_run_of_the_last_releases_ik_verifies_and_is_not_added_to(last_release, tmp_path):
    recording, run = write_recording(tmp_path / "tools"), tmp_path / "run"
    succeed("replay", recording, "--robot", "piper", "--out", run, env=of(last_release))
    with pytest.raises(reenact.InputError, match=r"another mjcf, reference, robot\. Give another output folder"):
        reenact.replay(recording, robot="piper", out=run, resume=True)
    assert reenact.verify(run / "episode_0") == report_of(run / "episode_0")["frames"]


def test_a_run_of_the_last_release_is_audited_without_being_simulated_again(last_release, tmp_path):
    arguments, run = (
        ("sample:dance", "--controller", "tracker", "--robot", "g1", "--duration", 1),
        tmp_path / "audit/g1",
    )
    succeed("replay", *arguments, "--out", run, env=of(last_release))
    succeed("audit", *arguments, "--resume", "--out", run.parent)
    with (run.parent / "audit.csv").open(encoding="utf-8-sig") as file:
        assert [row["verdict"] in ("pass", "review") for row in csv.DictReader(file)] == [True]
    assert reenact.Trace(run / "episode_0").header.format == 1


def test_a_run_of_a_robot_that_has_since_been_corrected_stays_whole_and_is_not_added_to(release, tmp_path):
    arguments, run = (write_recording(tmp_path / "recording"), "--robot", "axol"), tmp_path / "run"
    succeed("replay", *arguments, "--out", run, env=of(release))
    then = reenact.Trace(run / "episode_0").contents
    with pytest.raises(reenact.InputError, match="made with another.*robot.*Give another output folder"):
        reenact.replay(arguments[0], robot="axol", out=run, resume=True)
    assert reenact.Trace(run / "episode_0").contents.digest == then.digest
    assert reenact.verify(run / "episode_0") == then.states
    succeed("render", run, "--size", "64x36", "--fps", 2, "--out", tmp_path / "video")


def test_the_releases_robot_scene_rig_and_calibration_files_load(release, tmp_path):
    for file in release.glob("config/robots/*.yaml"):
        robot = load_robot(file)
        scene = release / f"config/scenes/{robot.default_scene}.yaml"
        assert build_scene(robot, load_scene_config(str(scene))).physics_model().nu == len(robot.joint_names)
    assert all(load_scene_config(str(file)).cameras for file in release.glob("config/scenes/*.yaml"))
    assert read_hardware(str(release / "config/rig.example.yaml"), load_robot("piper")).arms
    table = release / "config/calibration/table/sim/piper.yaml"
    recording = write_recording(tmp_path / "recording")
    [episode] = reenact.replay(recording, robot="piper", deployment_calibration=table, out=tmp_path / "run")
    assert report_of(episode)["success"]


def test_actions_that_the_last_release_passed_are_checked_by_an_export_and_a_resumed_audit(last_release, tmp_path):
    episodes = [{"observation.state": swings(), "action": swings() * scale} for scale in (1, 0, 1)]
    dataset = write_dataset(tmp_path / "dataset", *episodes, names=["shoulder", "elbow"])
    audit = ("audit", dataset, "--robot", saved(tmp_path / "arm.urdf", arm_urdf()), "--out", tmp_path / "audit")
    assert "3 of 3 pass" in succeed(*audit, env=of(last_release)).stdout
    exported = succeed("export", tmp_path / "audit/arm", "--to", "lerobot", "--keep-source", "--out", tmp_path / "out")
    assert "Left out episode 1 (review: constant_action" in exported.stderr
    assert "2 of 3 pass: --episode 0,2" in succeed(*audit, "--resume").stdout


def test_an_import_that_the_last_release_called_faithful_opens_as_unchecked(last_release, tmp_path):
    succeed("import", sliding(tmp_path / "foreign"), "--out", tmp_path / "run", env=of(last_release))
    assert report_of(tmp_path / "run/episode_0")["verdict"] == "faithful"
    assert reenact.Trace(tmp_path / "run/episode_0").outcome.verdict == "unchecked"


def test_a_run_on_stronger_motors_than_the_models_verifies_and_is_not_added_to(last_release, tmp_path):
    arguments = ("sample:box_lift", "--controller", "twist2", "--duration", 1, "--out", tmp_path)
    succeed("replay", *arguments, env=of(last_release))
    assert reenact.verify(tmp_path / "episode_0") == 50
    with pytest.raises(reenact.InputError, match="made with another mjcf.*another output folder"):
        reenact.replay("sample:box_lift", controller="twist2", duration=1, out=tmp_path, resume=True)


def test_a_perturbed_run_of_the_last_release_opens_and_verifies(last_release, tmp_path):
    perturbed = ("--controller", "tracker", "--duration", "2", "--perturb", "push=0.3,mass,friction,latency,noise")
    succeed("replay", "sample:dance", *perturbed, "--out", tmp_path, env=of(last_release))
    assert reenact.verify(tmp_path / "episode_0") == report_of(tmp_path / "episode_0")["frames"]
