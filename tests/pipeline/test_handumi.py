import numpy as np
import pytest
from PIL import Image

import reenact
from reenact.errors import InputError
from reenact.files import sha256_of
from support.commands import assert_refused, report_of, succeed
from support.commands import reenact as run
from support.handumi import SMALL_ARMS, reaching, write_recording, write_table, write_yaml

LINES = ("source tool", "sha256=", "deployment calibration", "source TCP workspace bounds", "start prepared")
LINES += ("approach", "IK EE error", "max_joint_delta", "saved")


@pytest.fixture
def recording(tmp_path):
    return write_recording(tmp_path / "recording")


def contents(folder):
    return {path: path.is_file() and sha256_of(path) for path in folder.rglob("*")}


def test_a_replay_prints_and_saves_its_diagnostics_and_leaves_the_dataset_alone(recording, tmp_path):
    before, folder = contents(recording), tmp_path / "out/episode_0"
    result = succeed(
        "replay", recording, "--robot", SMALL_ARMS, "--placement", "auto", "--strict-ik", "--out", folder.parent
    )
    assert [line for line in LINES if line not in result.stderr] == [] and contents(recording) == before
    ik, arrays = report_of(folder)["ik"], np.load(folder / "ik.npz")
    distance = np.linalg.norm(arrays["target"][..., :3] - arrays["achieved"][..., :3], axis=-1)
    assert distance.shape == (40, 2) and distance.max() == pytest.approx(ik["position_error_max_m"])
    assert arrays["qpos"].shape == (40, 16) and arrays["approach_qpos"].shape == (50, 16)
    assert (31, 119, 180, 255) in {colour for _, colour in Image.open(folder / "ik_error.png").getcolors(1 << 16)}

    saved = folder / "placement.yaml"
    [again] = reenact.replay(recording, robot=SMALL_ARMS, deployment_calibration=saved, out=tmp_path / "again")
    assert np.load(again / "ik.npz")["target"] == pytest.approx(arrays["target"], abs=1e-9)
    assert report_of(again)["ik"]["deployment"]["scope"] == "simulation"


def test_strict_ik_exits_with_1_after_saving_the_result(tmp_path):
    state = reaching()
    state[20:, 1] = 1.5
    result = run(
        "replay", write_recording(tmp_path / "far", state), "--robot", "piper", "--strict-ik", "--out", tmp_path / "out"
    )
    assert result.returncode == 1 and "--strict-ik" in result.stderr and "Traceback" not in result.stderr
    assert (tmp_path / "out/episode_0/ik.npz").exists()


def test_a_calibration_for_another_robot_exits_with_2(recording, tmp_path):
    table = write_table(tmp_path / "table.yaml", "axol")
    result = run("replay", recording, "--robot", "piper", "--deployment-calibration", table, "--out", tmp_path / "out")
    assert_refused(result.returncode, result.stderr, "table.yaml", "--robot axol")


def test_the_graph_gives_the_same_states_and_files(graphs, recording, tmp_path):
    options = {"robot": "piper", "controller": "pd", "placement": "auto", "render": "none"}
    [folder] = reenact.replay(recording, out=tmp_path / "out", **options)
    graph = graphs(f"dataset:={recording}", *(f"{key}:={value}" for key, value in options.items())).finish()
    assert report_of(graph.episode)["trace_digest"] == report_of(folder)["trace_digest"]
    assert report_of(graph.episode)["ik"] == report_of(folder)["ik"]
    assert report_of(graph.episode)["inputs"] == report_of(folder)["inputs"]
    assert (graph.episode / "placement.yaml").read_text() == (folder / "placement.yaml").read_text()


@pytest.mark.parametrize("robot", ["openarmv1", "piper", "trlc_dk1", "yam"])
def test_pd_follows_the_reference_in_physics(recording, tmp_path, robot):
    [folder] = reenact.replay(recording, robot=robot, controller="pd", out=tmp_path / "out")
    assert report_of(folder)["success"] and 0 < report_of(folder)["tracking"]["joint_error_mean_rad"] < 0.01


def test_under_pd_a_gripper_pushes_a_box(tmp_path):
    state = reaching(90)
    state[:, 1], state[:, 2], state[:, 14] = np.linspace(0, 0.2, 90), 0.03, 0
    state[:, 3:7] = (0, 0, 0, 1)
    box = {"size": [0.03, 0.06, 0.03], "position": [0.37, 0.2, 0.03], "mass": 0.1, "friction": 0.3}
    [folder] = reenact.replay(
        write_recording(tmp_path / "push", state),
        robot=SMALL_ARMS,
        controller="pd",
        scene=write_yaml(tmp_path / "scene.yaml", {"objects": {"box": box}}),
        deployment_calibration=write_table(tmp_path / "table.yaml", "small_arms", (0.28, 0, 0)),
        out=tmp_path / "out",
    )
    *_, last = reenact.Trace(folder).states()
    # The tool ends at x = 0.48, and the box's middle is 3 cm ahead of the fingertips.
    assert last.qpos[last.layout.objects["box"].qpos] == pytest.approx(0.52, abs=0.015)


def test_the_g1_stands_and_follows_with_its_arms(recording, tmp_path):
    [folder] = reenact.replay(recording, robot="g1", controller="decoupled", out=tmp_path / "out")
    report = report_of(folder)
    assert report["success"] and report["tracking"]["joints"] == 14 and report["ik"]["position_error_max_m"] < 0.01
    with pytest.raises(InputError, match="cannot balance g1"):
        reenact.replay(recording, robot="g1", controller="pd", out=tmp_path / "other")
