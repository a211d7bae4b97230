"""robosuite's own demonstrations, and the check of their vertices against the MuJoCo of their day."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from reenact.assets.store import fetch
from reenact.errors import ReenactError
from support.foreign import ARM, rendered, sliding
from support.upstream import uv

ROOT = Path(__file__).parents[2]
FREEZE = ROOT / "scripts/freeze_vertices.py"


@pytest.fixture(scope="module")
def demos():
    return fetch("robosuite") / "demonstrations"


def test_the_check_names_the_first_frame_that_differs(tmp_path):
    source = sliding(tmp_path / "in")
    command = [FREEZE, source / "trajectory.npz", tmp_path / "frozen.npz", "--model", source / "display.xml"]
    subprocess.run([sys.executable, *command], check=True)
    for name, shift in (("near", 9e-6), ("far", 11e-6)):
        sliding(tmp_path / name, model=ARM, qpos=(np.arange(11) / 20 + shift * (np.arange(11) >= 7))[:, None])
    check = rendered(tmp_path / "near", tmp_path / "a", reference=str(tmp_path / "frozen.npz"))["vertex_check"]
    assert check["max_error_m"] == pytest.approx(9e-6)
    with pytest.raises(ReenactError, match="'ball' is 11.0 µm.*frame 7"):
        rendered(tmp_path / "far", tmp_path / "b", reference=str(tmp_path / "frozen.npz"))
    assert not list(tmp_path.glob("b/*/*.mp4"))


@pytest.mark.slow
def test_lift_passes_against_mujoco_2_3_7_and_fails_with_a_mesh_moved_by_20_micrometres(demos, tmp_path):
    python, lift = tmp_path / "old/bin/python", demos / "lift/demo.hdf5"
    uv("venv", "-p", "3.11", tmp_path / "old")
    uv("pip", "install", "-p", python, "mujoco==2.3.7", "numpy<2", "h5py")
    subprocess.run([python, FREEZE, lift, tmp_path / "frozen.npz", "--assets", demos.parent], check=True)
    options = {"reference": str(tmp_path / "frozen.npz"), "pilot": True, "camera": "frontview"}
    check = rendered(lift, tmp_path / "good", **options)["vertex_check"]
    assert (check["mujoco"], check["frames"]) == ("2.3.7", 482)

    name = "grippers/meshes/panda_gripper/hand_vis.stl"
    stl = bytearray((demos.parent / name).read_bytes())
    np.frombuffer(stl, [("points", "<f4", (4, 3)), ("", "<u2")], offset=84)["points"][:, 1:, 0] += 20e-6
    (tmp_path / "moved" / name).parent.mkdir(parents=True)
    (tmp_path / "moved" / name).write_bytes(stl)
    with pytest.raises(ReenactError, match="mesh 'gripper0_hand_vis' is 20.0 µm.*frame 0"):
        rendered(lift, tmp_path / "bad", assets=str(tmp_path / "moved"), **options)


@pytest.mark.slow
@pytest.mark.parametrize("task", ["lift", "handover/panda_panda"])
def test_a_demonstration_is_drawn_with_its_wooden_floor_and_no_green_collision_shape(demos, tmp_path, task):
    rendered(demos / task / "demo.hdf5", tmp_path, episode="0", pilot=True, camera="frontview", size="320x180")
    red, green, blue = np.asarray(Image.open(tmp_path / "episode_0/frontview_last.png"), int).transpose(2, 0, 1)
    assert (red > blue + 50)[140:].mean() > 0.1
    assert not (green > red + 40).any()


def test_the_old_wipe_is_drawn_with_a_warning_for_each_of_its_two_faults(demos, tmp_path):
    record = rendered(demos / "wipe/panda", tmp_path, pilot=True, camera="frontview")
    missing, rejected = (note for note in record["notes"] if note.startswith("Warning"))
    assert "pedestal.stl" in missing
    assert 'pos="[0, 0, 0.005]" of <site>' in rejected
