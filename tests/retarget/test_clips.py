import json

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import reenact
from reenact.errors import InputError
from reenact.pipeline.analysis.verify import verify
from reenact.settings import DatasetSettings
from reenact.trace import Trace
from support.clips import HEIGHT, pick_arrays, write_chest, write_clip
from support.commands import report_of, succeed
from support.sonic import write_sonic


def reference_of(clip, controller="kinematic", **options):
    reading = {name: options.pop(name) for name in list(options) if name in DatasetSettings.options()}
    return reenact.retarget_episode(reenact.open_dataset(clip, **reading)[0], "g1", controller=controller, **options)


def rotation(poses):
    return Rotation.from_quat(poses[..., 3:], scalar_first=True)


def test_the_object_drops_upright_with_its_xy_fixed_and_the_hand_attached(tmp_path):
    reference = reference_of(write_clip(tmp_path), table_z=0.7, settle_sec=1.0)
    can, wrist = reference.objects["object"][:51], reference.root_pose[:51]
    assert reference.frames == 50 + 201
    assert can[:, :2] == pytest.approx(np.tile((1.1, 0.4), (51, 1)))
    assert can[-1, 2] == pytest.approx(0.7 + HEIGHT / 2 - 0.01, abs=0.001)
    assert rotation(can[-1]).apply((0, 1, 0))[2] > np.cos(np.radians(0.5))
    assert np.ptp(rotation(can).inv().apply(wrist[:, :3] - can[:, :3]), axis=0).max() < 1e-9
    assert reference.objects["object"][-1, :3] - can[-1, :3] == pytest.approx((0, 0, 0.1), abs=0.001)


def test_an_object_with_a_long_open_lid_stands_as_its_masses_let_it(tmp_path):
    """The hull's centroid is beyond the base's edge, but the lid weighs only a seventh of the whole."""
    chest = write_chest(tmp_path)
    chest.write_text(
        chest.read_text().replace('"0.05 0 0.005"', '"-0.15 0 0.005"').replace("0.1 0.08 0.01", "0.3 0.08 0.01")
    )
    frames = len(pick_arrays()["object_pos"])
    upright = {"object_quat": np.tile([1.0, 0, 0, 0], (frames, 1)), "object_joints": np.zeros(frames)}
    reference = reference_of(write_clip(tmp_path, object_file=chest.name, **upright))
    assert rotation(reference.objects["object"][-1]).magnitude() < np.radians(0.5)


def test_a_clip_that_its_toppling_object_tilts_needs_review(tmp_path):
    clip = write_clip(tmp_path, **pick_arrays(tilt_deg=60))
    (folder,) = reenact.replay(clip, controller="kinematic", duration=0.2, out=tmp_path / "run")
    report = report_of(folder)
    (finding,) = (each for each in report["findings"] if each["kind"] == "unsupported")
    assert report["verdict"] == "review" and finding["value"] == pytest.approx(30, abs=1)


def test_without_the_settle_the_clip_is_played_as_recorded(tmp_path):
    reference, recorded = reference_of(write_clip(tmp_path), no_settle=True), pick_arrays()
    assert reference.objects["object"][-1, :3] == pytest.approx(recorded["object_pos"][-1])
    assert reference.objects["keypoint_8"][-1, :3] == pytest.approx(recorded["hand_keypoints"][-1, 8])


def test_a_clip_below_the_table_is_raised_and_says_so(tmp_path):
    reference = reference_of(write_clip(tmp_path), table_z=1.5, duration=0.1)
    assert reference.objects["object"][-1, 2] == pytest.approx(1.55, abs=0.001)
    assert any("below the table" in note for note in reference.notes)


def test_another_export_reads_the_same_through_a_key_map(tmp_path):
    ours = pick_arrays()
    theirs = {"mano": 1000 * ours["hand_keypoints"], "t": 1000 * ours["object_pos"], "mesh": "can.obj", "fps": 30}
    np.savez(tmp_path / "theirs.npz", q=ours["object_quat"][:, [1, 2, 3, 0]], **theirs)
    (tmp_path / "keys.yaml").write_text("hand_keypoints: mano\nobject_pos: t\nobject_quat: q\nobject_file: mesh\n")
    expected = reference_of(write_clip(tmp_path), duration=0.2)
    options = {"clip_keys": str(tmp_path / "keys.yaml"), "length_unit": "mm", "quat_order": "xyzw", "duration": 0.2}
    assert reference_of(tmp_path / "theirs.npz", **options).root_pose == pytest.approx(expected.root_pose, abs=1e-6)
    (tmp_path / "keys.yaml").write_text("hand_keypoints: manos\n")
    with pytest.raises(InputError, match="Did you mean 'mano'"):
        reference_of(tmp_path / "theirs.npz", **options)


def test_keypoints_in_the_hands_frame_are_put_into_the_world(tmp_path):
    local, quarter = pick_arrays()["hand_keypoints"][:2], [(0.5**0.5, 0, 0, 0.5**0.5)] * 2
    np.savez(tmp_path / "a.npz", fps=50, hand_keypoints_local=local, hand_pos=[(0, 0, 1)] * 2, hand_quat=quarter)
    x, y, z = local[0, 4]
    assert reference_of(tmp_path / "a.npz").objects["keypoint_4"][0, :3] == pytest.approx((-y, x, z + 1))


def test_finger_joints_choose_their_hand_and_drive_its_linkages(tmp_path):
    root = {"hand_pos": [(0, 0, 1)] * 2, "hand_quat": [(1, 0, 0, 0)] * 2}
    names = ["R_thumb_proximal_pitch_joint"]
    np.savez(tmp_path / "a.npz", fps=50, finger_joints=[[0.1], [0.25]], finger_joint_names=names, **root)
    reference = reference_of(tmp_path / "a.npz")
    assert reference.joint_pos[1, reference.joint_names.index("R_thumb_distal_joint")] == pytest.approx(0.6)
    assert np.linalg.norm(reference.root_pose[0, :3] - (0, 0, 1)) == pytest.approx(0.0415, abs=1e-4)
    with pytest.raises(InputError, match="--hands"):
        reference_of(tmp_path / "a.npz", hands="wuji")


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"object_file": "../can.obj"}, "outside its own folder"),
        ({"without": ["object_file"]}, "--object"),
        ({"without": ["object_pos"]}, "no object_pos"),
        ({"without": ["fps"]}, "--source-fps"),
        ({"object_mass": -1}, "mass"),
        ({"hand_keypoints": np.zeros((121, 21, 3))}, "frame 0: the keypoints coincide"),
        ({"hand_keypoints": np.full((121, 21, 3), np.nan)}, "frame 0.*NaN"),
        ({"hand_keypoints": np.ones((121, 16, 3))}, "shape"),
        ({"hand_keypoints": 1000 * pick_arrays()["hand_keypoints"]}, "--length-unit"),
    ],
)
def test_a_bad_clip_is_refused_with_its_cause(tmp_path, changes, words):
    with pytest.raises(InputError, match=words):
        reference_of(write_clip(tmp_path, **changes))


def test_the_standing_robot_lifts_the_can_of_a_clip_that_was_out_of_reach(tmp_path):
    succeed("replay", write_clip(tmp_path), "--out", tmp_path / "run")
    report = report_of(tmp_path / "run/episode_0")
    assert report["controller"] == "decoupled" and report["success"] and report["object"]["lift_max_m"] > 0.08
    move, first = report["scene_move"], next(iter(Trace(tmp_path / "run/episode_0").states()))
    assert move["yaw_deg"] == pytest.approx(-70, abs=45) and move["outside_max_m"] < 0.1
    moved = Rotation.from_euler("z", move["yaw_deg"], degrees=True).apply((1.1, 0.4, 0.8)) + move["translation_m"]
    assert first.qpos[first.layout.objects["object"].pose][:3] == pytest.approx(moved, abs=0.001)
    assert verify(tmp_path / "run/episode_0") == 201


@pytest.mark.slow
def test_sonic_follows_a_clip_in_teleop_mode(tmp_path):
    write_sonic(tmp_path / "sonic")
    options = ["--controller", "sonic", "--policy", tmp_path / "sonic", "--duration", 0.2]
    assert "mode: teleop" in succeed("replay", write_clip(tmp_path), *options, "--out", tmp_path / "run").stderr


@pytest.mark.slow
@pytest.mark.parametrize("controller", ["kinematic", "decoupled"])
def test_the_graph_replays_a_clip_to_the_same_bits(tmp_path, graphs, controller):
    clip = write_clip(tmp_path)
    graph = graphs(f"dataset:={clip}", f"controller:={controller}", "duration:=0.5", "render:=none").finish()
    succeed("replay", clip, "--controller", controller, "--duration", 0.5, "--out", tmp_path / "direct")
    assert report_of(graph.episode)["trace_digest"] == report_of(tmp_path / "direct/episode_0")["trace_digest"]
    model = Trace(graph.episode).header.scene.physics_model()
    green = [geom for geom in range(model.ngeom) if model.geom_rgba[geom, 1] > 3 * model.geom_rgba[geom, 0]]
    assert (len(green), model.nu) == ((21, 7) if controller == "kinematic" else (0, 43))


def test_a_clip_gives_the_angle_of_its_objects_hinge(tmp_path):
    angles = np.linspace(0, 90, 121)
    clip = write_clip(tmp_path, object_file=write_chest(tmp_path).name, object_joints=angles)
    reference = reference_of(clip, angle_unit="deg", no_settle=True)
    assert reference.object_joints["object/hinge"][[0, -1]] == pytest.approx((0, np.pi / 2))
    with pytest.raises(InputError, match="its object has no joint"):
        reference_of(write_clip(tmp_path, object_joints=angles))


def test_a_ball_from_an_mjcf_file_settles_at_its_radius(tmp_path):
    (tmp_path / "ball.xml").write_text('<mujoco><worldbody><body><geom size=".03"/></body></worldbody></mujoco>')
    reference = reference_of(write_clip(tmp_path, object_file="ball.xml"), table_z=0.7)
    assert reference.objects["object"][:, 2].min() == pytest.approx(0.7 + 0.03, abs=1e-3)


def test_the_default_camera_keeps_a_floating_hand_and_its_object_large_and_in_view(tmp_path):
    [folder] = reenact.replay(write_clip(tmp_path), controller="pd", out=tmp_path / "run")
    reenact.render_trace(folder, segmentation=True, fps=2, size="160x90", out=tmp_path / "video")
    labels = json.loads((tmp_path / "video/episode_0/provenance.json").read_text())["segmentation_labels"]
    moving = [number for number, label in enumerate(labels) if "right_" in label or "object" in label]
    with np.load(next(tmp_path.glob("video/episode_0/*segmentation.npz"))) as frames:
        for shown in (np.isin(frame, moving) for frame in frames.values()):
            assert shown.mean() > 0.01 and shown.sum() == shown[1:-1, 1:-1].sum()
