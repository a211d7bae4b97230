"""The names in a motion: read in any form, and listed if they are not played."""

import json
import pickle

import joblib
import mujoco
import numpy as np
import pytest

import reenact
from reenact.errors import InputError
from support.commands import report_of
from support.datasets import G1_JOINTS, load, sway

QPOS = sway(60).qpos()
WRITERS = {
    "a.npz": lambda path, content: np.savez(path, **content),
    "compressed.npz": lambda path, content: np.savez_compressed(path, **content),
    "a.pkl": lambda path, content: path.write_bytes(pickle.dumps(content)),
    "a.joblib": lambda path, content: joblib.dump(content, path),
}


@pytest.mark.parametrize("kind", [str, np.str_, str.encode])
@pytest.mark.parametrize("file", WRITERS)
def test_joint_names_are_read_from_an_array_of_python_strings(tmp_path, file, kind):
    names = np.array([kind(name) for name in reversed(G1_JOINTS)], object)
    WRITERS[file](tmp_path / file, {"joint_names": names, "fps": 30, "qpos": np.c_[QPOS[:, :7], QPOS[:, :6:-1]]})
    episode = load(tmp_path / file)
    assert episode.joint_names == G1_JOINTS[::-1]
    assert np.array_equal(episode.joint_pos[:, ::-1], QPOS[:, 7:])


@pytest.mark.parametrize("file", WRITERS)
def test_names_that_hold_code_or_numbers_are_refused_unrun(tmp_path, file):
    class Touches:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    for item, words in ((Touches(), "could run code"), (3, "joint_names.*not a list of names")):
        WRITERS[file](tmp_path / file, {"joint_names": np.array([item] * 29, object), "fps": 30, "qpos": QPOS})
        with pytest.raises(InputError, match=words):
            load(tmp_path / file)
    assert not (tmp_path / "ran").exists()


def test_none_in_place_of_names_is_no_names(tmp_path):
    np.savez(tmp_path / "a.npz", qpos=QPOS, fps=30, joint_names=None, link_body_list=None)
    assert load(tmp_path / "a.npz", joint_layout="g1").joint_names == G1_JOINTS


def test_unnamed_links_that_do_not_follow_the_base_are_not_taken_for_objects(tmp_path):
    # As in the clips of wbc-g1-deploy, where only the first body carries the root's motion.
    positions, rotations = np.tile(QPOS[:, None, 7:10], (1, 30, 1)), np.tile(QPOS[:, None, 3:7], (1, 30, 1))
    positions[:, 0] = QPOS[:, :3]
    links = {"body_pos_w": positions * np.arange(1, 31)[:, None], "body_quat_w": rotations}
    np.savez(tmp_path / "a.npz", joint_pos=QPOS[:, 7:], joint_names=np.array(G1_JOINTS, object), fps=30, **links)
    assert not load(tmp_path / "a.npz").unplayed_bodies


def test_every_key_that_is_not_read_is_named(tmp_path):
    np.savez(tmp_path / "a.npz", qpos=QPOS, fps=30, **{f"extra_{number}": [0] for number in range(40)})
    assert any("extra_0," in note and "extra_39." in note for note in load(tmp_path / "a.npz").notes)


def replayed_with(g1, folder, pose, *, name="suitcase", joint=None, named=True, **options):
    """The report of a standing G1 whose motion lists one more body, laid out as HDMI's are."""
    data, frames = mujoco.MjData(g1.model), len(pose)
    data.qpos[:7], data.qpos[7:] = (0, 0, 0.757, 1, 0, 0, 0), g1.home
    joints, poses = np.tile(g1.home, (frames, 1)), []
    joints[:, G1_JOINTS.index("left_shoulder_pitch_joint")] -= np.linspace(0, 0.5, frames)
    for data.qpos[7:], other in zip(joints, pose, strict=True):
        mujoco.mj_kinematics(g1.model, data)
        poses.append(np.vstack([np.c_[data.xpos, data.xquat][1:], other]))
    poses, names = np.array(poses), {"joint_names": list(G1_JOINTS), "fps": 50}
    if named:
        names["body_names"] = [*(g1.model.body(index).name for index in range(1, g1.model.nbody)), name]
    if joint is not None:
        joints, names["joint_names"] = np.c_[joints, joint], [*G1_JOINTS, f"{name}_joint"]
    np.savez(folder / "motion.npz", joint_pos=joints, body_pos_w=poses[..., :3], body_quat_w=poses[..., 3:])
    (folder / "meta.json").write_text(json.dumps(names if named else {}))
    if not named:
        np.savez(folder / "motion.npz", **dict(np.load(folder / "motion.npz")), **names)
    [episode] = reenact.replay(folder / "motion.npz", controller="kinematic", out=folder / "run", **options)
    return report_of(episode)


RESTING = np.tile((1.0, 0, 0.2, 1, 0, 0, 0), (100, 1))
RAMP = np.clip(np.arange(100) / 50 - 1, 0, 1)
LIFTED = RESTING + np.outer(RAMP, (0, 0, 0.5, 0, 0, 0, 0))
TURNED = np.c_[RESTING[:, :3], np.cos(RAMP), 0 * RAMP, 0 * RAMP, np.sin(RAMP)]


@pytest.mark.parametrize(
    ("pose", "more", "subject"),
    [
        (LIFTED, {}, "suitcase"),
        (LIFTED, {"name": "lamp_base"}, "lamp_base"),
        (LIFTED, {"named": False}, "body 32"),
        (TURNED, {"name": "valve"}, "valve"),
        (RESTING, {"name": "door", "joint": RAMP}, "door"),
    ],
)
def test_a_body_that_moves_and_is_not_played_needs_review(g1, tmp_path, pose, more, subject):
    report = replayed_with(g1, tmp_path, pose, **more)
    [finding] = report["findings"]
    assert (report["verdict"], finding["kind"], finding["subject"]) == ("review", "unplayed", subject)
    assert finding["ranges"] == [[pytest.approx(1.05, abs=0.06), 1.98]]


@pytest.mark.parametrize(("pose", "more"), [(RESTING, {}), (LIFTED, {"duration": 0.9})])
def test_a_body_that_rests_in_the_played_part_is_only_named(g1, tmp_path, pose, more):
    report = replayed_with(g1, tmp_path, pose, **more)
    assert report["verdict"] == "faithful"
    assert any("are not played: suitcase (--object" in note for note in report["notes"])


@pytest.mark.parametrize("sample", ["box_lift", "box_lift_object", "crawl"])
def test_the_links_and_the_played_object_of_a_real_motion_are_not_reported(sample):
    assert not load(f"sample:{sample}").unplayed_bodies
