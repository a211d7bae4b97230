import mujoco
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from reenact.assets import resolve
from reenact.datasets.locate import SAMPLES
from reenact.errors import InputError
from support.datasets import G1_JOINTS, load, sway

# Each joint of Isaac Lab's order, by its place in MuJoCo's, as NVIDIA's deployment code publishes it.
ISAAC_LAB = [0, 6, 12, 1, 7, 13, 2, 8, 14, 3, 9, 15, 22, 4, 10, 16, 23, 5, 11, 17, 24, 18, 25, 19, 26, 20, 27, 21, 28]
QPOS = sway(20).qpos()


@pytest.mark.parametrize(("name", "frames"), [("box_lift", 325), ("box_lift_object", 325), ("crawl", 959)])
def test_holosoma_samples_agree_with_their_own_link_poses_and_differences(name, frames):
    episode = load(f"sample:{name}")
    with np.load(resolve(SAMPLES[f"sample:{name}"])) as file:
        pelvis = np.hstack([file["body_pos_w"][:, 1], file["body_quat_w"][:, 1]])
    assert (episode.frames, episode.joint_names, episode.time[50]) == (frames, G1_JOINTS, 1)
    assert_allclose(episode.root_pose, pelvis, atol=1e-6)
    assert_allclose(episode.joint_vel, np.gradient(episode.joint_pos, 0.02, axis=0), atol=1e-4)
    assert list(episode.objects) == (["box"] if name.endswith("object") else [])


def test_the_sample_box_starts_flat_on_the_floor_and_is_lifted():
    box = load("sample:box_lift_object").objects["box"]
    assert box[0, 2] < 0.2 < 0.5 < box[:, 2].max()


def link_arrays(g1, order):
    data = mujoco.MjData(g1.model)
    bodies = [g1.model.body("pelvis").id, *(g1.model.joint(G1_JOINTS[n]).bodyid[0] for n in order)]
    positions, rotations = [], []
    for data.qpos in QPOS:
        mujoco.mj_kinematics(g1.model, data)
        positions.append(data.xpos[bodies])
        rotations.append(data.xquat[bodies])
    joints = QPOS[:, 7:][:, order]
    return {"fps": [50], "joint_pos": joints, "joint_vel": -joints, "body_pos_w": positions, "body_quat_w": rotations}


@pytest.mark.parametrize("order", [ISAAC_LAB, list(range(29))], ids=["BeyondMimic", "mjlab"])
def test_the_order_of_unnamed_joints_is_told_from_the_links(g1, tmp_path, order):
    np.savez(tmp_path / "a.npz", **link_arrays(g1, order))
    episode = load(tmp_path / "a.npz")
    assert episode.joint_names == tuple(G1_JOINTS[n] for n in order)
    assert_allclose(episode.root_pose, QPOS[:, :7])
    assert_array_equal(episode.joint_vel, -episode.joint_pos)


def test_unnamed_joints_of_another_robot_are_refused(g1, tmp_path):
    arrays = link_arrays(g1, ISAAC_LAB)
    np.savez(tmp_path / "a.npz", **arrays | {"body_pos_w": np.multiply(arrays["body_pos_w"], 1.3)})
    with pytest.raises(InputError, match="not those of a 29-joint G1"):
        load(tmp_path / "a.npz")


def test_plain_qpos_with_times_is_read(tmp_path):
    np.savez_compressed(tmp_path / "a.npz", qpos=QPOS, time=np.arange(20) * 0.02)
    episode = load(tmp_path / "a.npz")
    assert_array_equal(episode.joint_pos, QPOS[:, 7:])
    assert_array_equal(episode.time, np.arange(20) / 50)


def test_another_rate_rescales_the_stored_velocities():
    episode = load("sample:box_lift", source_fps=25.0)
    assert episode.time[25] == 1
    assert_allclose(episode.joint_vel, load("sample:box_lift").joint_vel / 2)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"qpos": QPOS}, "--source-fps"),
        ({"qpos": QPOS, "fps": 0}, "states a rate of 0"),
        ({"qpos": QPOS[0], "fps": 30}, "has the shape"),
        ({"qpos": QPOS[:, :20], "fps": 30}, "13 joints without names"),
        ({"states": QPOS}, "none of joint_pos.*only: states"),
        ({"qpos": QPOS.astype(object), "fps": 30}, "plain NumPy array"),
        ({"joint_pos": QPOS, "joint_vel": QPOS[:, :5], "fps": 30}, "joint velocities have the shape"),
        ({"qpos": np.zeros((2_000_001, 1), np.int8), "fps": 30}, "more than 2,000,000 frames"),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause(tmp_path, arrays, message):
    np.savez(tmp_path / "a.npz", **arrays)
    with pytest.raises(InputError, match=f"a.npz.*{message}"):
        load(tmp_path / "a.npz")


def test_a_cut_off_file_is_refused(tmp_path):
    path = tmp_path / "a.npz"
    np.savez(path, qpos=QPOS, fps=30)
    path.write_bytes(path.read_bytes()[:3000])
    with pytest.raises(InputError, match="cut off"):
        load(path)
