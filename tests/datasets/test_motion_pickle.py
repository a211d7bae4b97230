import contextlib
import os
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from reenact.errors import InputError
from support.datasets import G1_JOINTS, load, sway

MOTION = sway(10)
GMR = {
    "fps": np.float64(29.5),
    "root_pos": MOTION.position.astype(">f8"),
    "root_rot": MOTION.rotation.as_quat(),
    "dof_pos": np.asfortranarray(MOTION.joints),
    "local_body_pos": None,
    "link_body_list": None,
}


def load_bytes(tmp_path, content):
    (tmp_path / "a.pkl").write_bytes(content)
    return load(tmp_path / "a.pkl")


@pytest.mark.parametrize("protocol", range(6))
@pytest.mark.parametrize("as_lists", [False, True])
def test_gmr_is_read_under_every_protocol(tmp_path, protocol, as_lists):
    content = {key: np.asarray(value).tolist() for key, value in GMR.items()} if as_lists else GMR
    episode = load_bytes(tmp_path, pickle.dumps(content, protocol))
    assert episode.joint_names == G1_JOINTS
    assert_array_equal(episode.joint_pos, MOTION.joints)
    assert_allclose(episode.root_pose, MOTION.qpos()[:, :7])
    assert episode.time[1] == 1 / 29.5


@pytest.mark.parametrize(("name", "frames", "fps"), [("squat", 304, 60), ("walk_stand", 222, 29.932)])
def test_gmt_has_three_waist_joints_and_no_wrists(samples, name, frames, fps):
    episode = load(samples / f"g1_motions/gmt_{name}.pkl")
    assert episode.joint_names == G1_JOINTS[:19] + G1_JOINTS[22:26]
    assert (episode.frames, 1 / episode.time[1]) == (frames, pytest.approx(fps, abs=1e-3))
    assert np.abs(episode.root_pose[0, 4:6]).max() < 0.1


def test_a_pickle_runs_nothing(tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    with pytest.raises(InputError, match="mkdir, which is not loaded"):
        load_bytes(tmp_path, pickle.dumps(GMR | {"extra": MakesFolder()}))
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (pickle.dumps(GMR)[:900], "cut off"),
        (pickle.dumps([1, 2]), "holds no dict"),
        (pickle.dumps({"states": 1}), "none of joint_pos.*only: states"),
        (pickle.dumps(GMR | {"dof_pos": MOTION.joints.astype(object)}), "dof_pos is not an array"),
        (pickle.dumps(GMR | {"dof_pos": [[0.0] * 1000] * 200_000}), "more than 100,000,000 values"),
        (pickle.dumps(GMR | {"root_pos": MOTION.position[:5]}), "root_pos has the shape"),
        (pickle.dumps(GMR | {"link_body_list": ["Trunk", "Waist"]}), "not those of a G1"),
        (pickle.dumps(GMR | {"fps": None}), "--source-fps"),
        (b"\x80\x04Nr\xff\xff\xff\x7f.", "out of range"),
        (b"\x80\x02}N" + b"\x85" * 500_000 + b"Ns.", "nested too deeply"),
        (b"\x80\x02}N" + b"q\x00h\x00\x86" * 80 + b"Ns.", "nested too deeply"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_faulty_file_is_refused_with_its_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=f"a.pkl.*{message}"):
        load_bytes(tmp_path, content)


@given(st.dictionaries(st.integers(0, 500), st.integers(0, 255), max_size=3))
def test_a_mangled_file_gives_finite_numbers_or_an_input_error(tmp_path, edits):
    content = bytearray(pickle.dumps(GMR, 4))
    for place, byte in edits.items():
        content[place] = byte
    with contextlib.suppress(InputError):
        assert np.isfinite(load_bytes(tmp_path, content).root_pose).all()
