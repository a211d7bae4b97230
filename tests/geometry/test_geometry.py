import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import RigidTransform, Rotation

from reenact.geometry import poses, rotations


def as_array(transform):
    return np.c_[transform.translation, transform.rotation.as_quat(scalar_first=True)]


@given(st.integers(0, 2**32))
def test_poses_compose_and_invert_as_scipys_do(seed):
    rng = np.random.default_rng(seed)
    a, b = (RigidTransform.from_components(rng.normal(size=(5, 3)), Rotation.random(5, rng)) for _ in range(2))
    ours, theirs = poses.compose(poses.invert(as_array(a)), as_array(b)), a.inv() * b
    assert np.allclose(ours[:, :3], theirs.translation)
    assert np.allclose(rotations.to_matrix(ours[:, 3:]), theirs.rotation.as_matrix())


@given(st.floats(-3, 3), st.floats(-1.5, 1.5), st.floats(-3, 3))
def test_heading_is_the_yaw(yaw, pitch, roll):
    tilt = Rotation.from_euler("YX", [pitch, roll]).as_quat(scalar_first=True)
    assert np.isclose(rotations.heading(rotations.multiply(rotations.about_z(yaw), tilt)), yaw, atol=1e-9)
