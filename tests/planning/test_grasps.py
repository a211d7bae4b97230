"""`--refine` on clips: the robot's hand really carries the object."""

import mujoco
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import reenact
from reenact.errors import InputError
from reenact.pipeline.analysis.verify import verify
from reenact.planning.grasps.holds import holds_of
from reenact.planning.smoothing import denoised
from reenact.trace import Trace
from support.clips import pick_arrays, write_clip
from support.commands import report_of, succeed
from support.sonic import write_sonic

FLOATING = {"controller": "pd", "refine": "quick"}


def played(clip, out, **settings):
    (folder,) = reenact.replay(clip, out=out, **settings)
    return folder, report_of(folder)


def assert_holds(folder, report):
    errors = report["tracking"]["objects"]["object"]
    assert report["success"] and errors["position_error_max_m"] < 0.03 and errors["rotation_error_max_deg"] < 30
    assert verify(folder) == report["frames"]


def deepest_contact(folder):
    trace = Trace(folder)
    model, depth = trace.header.scene.physics_model(), 0.0
    data = mujoco.MjData(model)
    for state in trace.states():
        data.qpos = state.qpos
        mujoco.mj_forward(model, data)
        depth = max(depth, -data.contact.dist.min(initial=0))
    return depth


def missing_clip(folder, **changes):
    """The person's hand is 5 cm from the can, as a poor reconstruction has it."""
    keypoints = pick_arrays()["hand_keypoints"] + np.array([0.05, 0, 0.02])
    return write_clip(folder, **{"hand_keypoints": keypoints, "object_mass": 0.3} | changes)


def test_a_grasp_that_fails_plainly_holds_when_refined_whatever_the_threads(tmp_path):
    clip = missing_clip(tmp_path)
    _, plain = played(clip, tmp_path / "plain", controller="pd")
    assert not plain["success"] and "--refine" in plain["failure"]
    folder, report = played(clip, tmp_path / "two", threads=2, **FLOATING)
    assert_holds(folder, report)
    assert report["verdict"] == "faithful" and report["grasps"]["robust"] and deepest_contact(folder) < 0.003
    assert played(clip, tmp_path / "one", threads=1, **FLOATING)[1]["trace_digest"] == report["trace_digest"]


def test_a_left_hand_puts_the_object_down_and_takes_it_again(tmp_path):
    once, mirror = pick_arrays(tilt_deg=0, above=0), np.array([1, -1, 1])
    frames = np.r_[:121:2, 120:0:-2, :121:2]
    turns = Rotation.from_quat(once["object_quat"][frames] * (1, -1, 1, -1), scalar_first=True)
    upright = turns * Rotation.from_euler("x", 180, degrees=True)
    changes = {key: once[key][frames] * mirror for key in ("hand_keypoints", "object_pos")}
    clip = write_clip(tmp_path, object_quat=upright.as_quat(scalar_first=True), **changes)
    folder, report = played(clip, tmp_path / "run", **FLOATING)
    assert_holds(folder, report)
    assert [hold["side"] for hold in report["grasps"]["holds"]] == ["left", "left"]


def test_the_g1_carries_out_the_grasp(tmp_path):
    folder, report = played(missing_clip(tmp_path), tmp_path / "run", refine="quick")
    assert report["controller"] == "decoupled"
    assert_holds(folder, report)


@pytest.mark.parametrize(
    "robot", ["panda", *(pytest.param(name, marks=pytest.mark.slow) for name in ("ur5e", "xarm7"))]
)
def test_an_arm_uses_its_own_gripper(tmp_path, menagerie, robot):
    folder, report = played(missing_clip(tmp_path), tmp_path / "run", robot=robot, refine="quick")
    assert_holds(folder, report)
    assert not any("dex3" in note for note in report["notes"])


def test_a_scene_without_the_object_is_refused(tmp_path):
    with pytest.raises(InputError, match="Leave out --scene"):
        played(write_clip(tmp_path), tmp_path / "run", scene="floor", refine="quick")


def test_a_clip_whose_object_stays_put_has_no_grasp(tmp_path):
    _, report = played(write_clip(tmp_path), tmp_path / "run", duration=0.3, **FLOATING)
    assert "grasps" not in report and any("no grasp to search for" in note for note in report["notes"])


@pytest.mark.parametrize("seed", range(5))
def test_a_trackers_jitter_is_not_taken_for_a_hold(seed):
    random, frames = np.random.default_rng(seed), np.arange(300)
    heights = 0.2 * np.sin(np.pi * ((frames - 150) / 80).clip(0, 1))
    turns = Rotation.from_rotvec(random.normal(0, 0.01, (300, 3))).as_quat(scalar_first=True)
    path = denoised(np.c_[np.outer(heights, (0, 0, 1)) + random.normal(0, 0.002, (300, 3)), turns])
    gaps = {"right": np.where((frames > 100) & (frames < 260), 0.0, 0.2), "left": np.full(300, 0.2)}
    (hold,) = holds_of(path, path[:, 2], gaps, np.zeros((300, 0)))
    assert hold.side == "right" and 135 <= hold.first <= 152 and hold.last >= 228


def test_the_faces_of_a_scanned_hull_point_outwards(samples, tmp_path):
    """MuJoCo gives this block seven inward faces, which pull fingers 3 cm into it."""
    clip = samples / "clips/dexycb/036_wood_block_20200709_151948.npz"
    folder, report = played(clip, tmp_path / "run", **FLOATING)
    assert_holds(folder, report)
    model = Trace(folder).header.scene.physics_model()
    mesh = model.geom("object").dataid[0]
    faces = model.mesh_polyadr[mesh] + np.arange(model.mesh_polynum[mesh])
    corners = model.mesh_vert[model.mesh_vertadr[mesh] + model.mesh_polyvert[model.mesh_polyvertadr[faces]]]
    assert ((corners * model.mesh_polynormal[faces]).sum(axis=1) > 0).all() and deepest_contact(folder) < 0.003


@pytest.mark.slow
def test_the_planner_carries_out_the_grasp(tmp_path):
    assert_holds(*played(missing_clip(tmp_path), tmp_path / "run", controller="planner"))


@pytest.mark.slow
def test_under_sonic_no_finger_is_asked_to_lead_by_more_than_it_allows(tmp_path):
    write_sonic(tmp_path / "sonic")
    episode = reenact.open_dataset(write_clip(tmp_path))[0]
    reference = reenact.retarget_episode(episode, "g1", controller="sonic", policy=tmp_path / "sonic", refine="quick")
    fingers = [n for n, name in enumerate(reference.joint_names) if "hand" in name]
    assert 0.05 < np.abs(reference.lead[:, fingers]).max() <= 0.25 + 1e-9


@pytest.mark.slow
def test_the_graph_refines_a_clip_to_the_same_bits(tmp_path, graphs):
    clip = missing_clip(tmp_path)
    graph = graphs(f"dataset:={clip}", "refine:=quick", "render:=none").finish()
    succeed("replay", clip, "--refine", "quick", "--out", tmp_path / "direct")
    assert report_of(graph.episode)["trace_digest"] == report_of(tmp_path / "direct/episode_0")["trace_digest"]


def test_an_object_that_starts_in_the_air_is_not_taken_for_one_on_the_table(tmp_path):
    backwards = {key: rows[::-1] for key, rows in pick_arrays().items() if np.ndim(rows)}
    episode = reenact.open_dataset(clip := write_clip(tmp_path, **backwards))[0]
    path = reenact.retarget_episode(episode, "g1", controller="kinematic").objects["object"]
    assert path[[0, -1], 2] == pytest.approx((0.9, 0.8), abs=0.002)
    with pytest.raises(InputError, match="starts 10 cm above the table"):
        played(clip, tmp_path / "run", **FLOATING)


@pytest.mark.slow
def test_two_grippers_of_one_robot_play_two_hands(tmp_path, menagerie):
    right = pick_arrays()["hand_keypoints"]
    left = np.tile(right[0] * (-1, 1, 1) + (2 * right[0, 0, 0] - 0.35, 0, 0.1), (len(right), 1, 1))
    clip = write_clip(tmp_path, hand_keypoints=np.stack([left, right], axis=1))
    assert played(clip, tmp_path / "run", robot="aloha", refine="quick")[1]["grasps"]["robust"]
