import json
import pickle

import numpy as np
import pyarrow.parquet as pq
import pytest
from scipy.spatial.transform import Rotation

import reenact
from support.clips import HEIGHT, RADIUS, chest_episode, write_clip

KEYS = ("right_wrist_pose", "right_finger_pos", "object_pose", "object_contact")


def exported(run, to, name, **flags):
    return reenact.export(run, to=to, out=run.parent / name, **flags)


@pytest.fixture(scope="module", params=[{"controller": "pd", "hands": "dex3"}, {"robot": "g1"}], ids=["hand", "g1"])
def pick(request, tmp_path_factory):
    """The run, and its npz."""
    folder = tmp_path_factory.mktemp("pick")
    (run,) = reenact.replay(write_clip(folder), duration=2.4, out=folder / "run", **request.param)
    return run, dict(np.load(exported(run, "npz", "states.npz")))


def test_an_npz_has_the_wrist_the_fingers_and_the_object(pick):
    _, file = pick
    for key, body in ("right_wrist_pose", "right_wrist_yaw_link"), ("object_pose", "object"):
        place = list(file["body_names"]).index(body)
        assert file[key] == pytest.approx(np.c_[file["body_pos"][:, place], file["body_quat"][:, place]])
    is_finger = np.char.startswith(file["joint_names"], "right_hand_")
    assert list(file["right_finger_pos_names"]) == list(file["joint_names"][is_finger]) and is_finger.sum() == 7
    assert np.array_equal(file["right_finger_pos"], file["qpos"][:, file["joint_qpos"][is_finger]])
    assert not {"left_wrist_pose", "object_joint_pos"} & file.keys()


def test_only_links_of_the_hand_that_are_at_the_can_touch_it(pick):
    _, file = pick
    rows, columns = np.nonzero(file["object_contact"])
    links = file["object_contact_names"][columns]
    assert file["time"][rows].min() > 0.3 and all(link.startswith("right_hand_") for link in links)
    bodies = [list(file["body_names"]).index(link) for link in links]
    assert file["in_contact"][rows, bodies].all()
    can = file["object_pose"][rows]
    x, y, z = (
        Rotation.from_quat(can[:, 3:], scalar_first=True).inv().apply(file["body_pos"][rows, bodies] - can[:, :3]).T
    )
    assert np.hypot(x, z).max() < RADIUS + 0.1 and np.abs(y).max() < HEIGHT


def test_a_lerobot_dataset_has_them_as_features(pick):
    run, file = pick
    dataset = exported(run, "lerobot", "lerobot", camera="none")
    rows, info = pq.read_table(dataset / "data").to_pydict(), json.loads((dataset / "meta/info.json").read_text())
    for key in KEYS:
        assert np.allclose(rows[f"observation.{key}"], file[key][:-1:2], atol=1e-6)
        assert info["features"][f"observation.{key}"]["names"] == list(file[f"{key}_names"])


@pytest.mark.parametrize("pick", [{"robot": "g1"}], ids=["g1"], indirect=True)
def test_a_motion_has_them_for_the_run_or_for_its_reference(pick):
    run, file = pick
    motion = np.load(exported(run, "motion", "motion.npz"))
    assert all(np.array_equal(motion[key], file[key]) for key in KEYS)
    wanted = pickle.loads(exported(run, "motion", "motion.pkl", track="reference").read_bytes())
    assert np.array_equal(wanted["object_pose"], reenact.Trace(run).reference().objects["object"])


def test_an_npz_and_a_stage_have_a_hinges_angle(tmp_path):
    usd, angles = pytest.importorskip("pxr.Usd"), np.linspace(0.2, 1.0, 5)
    (run,) = reenact.replay(
        chest_episode(tmp_path, angles), controller="kinematic", no_settle=True, out=tmp_path / "run"
    )
    assert np.load(exported(run, "npz", "states.npz"))["object_joint_pos"][:, 0] == pytest.approx(angles)
    stage = usd.Stage.Open(str(exported(run, "usd", "usd") / "stage.usda"))
    prim = stage.GetPrimAtPath("/World/Handling")
    assert [prim.GetAttribute("object_joint_pos").Get(code)[0] for code in range(5)] == pytest.approx(angles)
    assert list(prim.GetAttribute("object_joint_pos_names").Get()) == ["object/hinge"]
    assert all(prim.GetAttribute(key).GetNumTimeSamples() == 5 for key in KEYS)
