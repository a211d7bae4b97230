"""A clip's keypoints show their order and their side, or the clip is refused."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from reenact.errors import InputError
from support.clips import hand_keypoints
from support.datasets import load

HAND = hand_keypoints(np.linspace(0.05, 1.1, 30)) @ Rotation.from_euler("xyz", (1, 2, 3)).as_matrix()
THUMB, INDEX, MIDDLE, RING, LITTLE = FINGERS = [list(range(first, first + 4)) for first in range(1, 21, 4)]
_MANO = [0, *INDEX[:3], *MIDDLE[:3], *LITTLE[:3], *RING[:3], *THUMB[:3]]
ORDERS = {
    "MANO": [*_MANO, 4, 8, 12, 16, 20],
    "MANO, thumb's tip last": [*_MANO, 8, 12, 20, 16, 4],
    "InterHand": [*(point for finger in FINGERS for point in finger[::-1]), 0],
    "tips first": [0, *(point for finger in FINGERS for point in finger[::-1])],
    "joint by joint": [0, *np.transpose(FINGERS).ravel()],
    "thumb last": [0, *INDEX, *MIDDLE, *RING, *LITTLE, *THUMB],
    "little finger first": [0, *LITTLE, *RING, *MIDDLE, *INDEX, *THUMB],
    "ring and little swapped": [0, *THUMB, *INDEX, *MIDDLE, *LITTLE, *RING],
}


def read(tmp_path, keypoints=None, **arrays):
    np.savez(tmp_path / "a.npz", fps=30, **(arrays or {"hand_keypoints": keypoints}))
    return load(tmp_path / "a.npz").hand.by_side


def assert_side_and_order_are_told(tmp_path, right):
    for side, keypoints in (("right", right), ("left", right * (1, -1, 1))):
        for order in (range(21), *list(ORDERS.values())[:3]):
            ((found, points),) = read(tmp_path, keypoints[:, order]).items()
            assert found == side and np.allclose(points, keypoints)
    for order in list(ORDERS.values())[3:]:
        with pytest.raises(InputError, match=r"a.npz: the keypoints are in an unknown order"):
            read(tmp_path, right[:, order])


@pytest.mark.parametrize("noise_m", [0, 0.002])
def test_the_side_and_a_known_order_are_told_from_the_shape(tmp_path, noise_m):
    assert_side_and_order_are_told(tmp_path, HAND + np.random.default_rng(0).normal(0, noise_m, HAND.shape))


def test_the_same_holds_for_real_hands(samples, tmp_path):
    clips = [np.load(path)["hand_keypoints"] for path in (samples / "clips/dexycb").glob("*.npz")]
    assert len(clips) == 21
    for keypoints in (*clips, np.load(samples / "hands/right_hand_keypoints.npy")):
        assert_side_and_order_are_told(tmp_path, keypoints)


def test_two_hands_are_read_from_one_array_in_either_order_or_from_two(tmp_path):
    left = HAND * (1, -1, 1)
    for arrays in (
        {"hand_keypoints": np.stack([left, HAND], axis=1)},
        {"hand_keypoints": np.stack([HAND, left], axis=1)},
        {"left_hand_keypoints": left, "right_hand_keypoints": HAND},
    ):
        found = read(tmp_path, **arrays)
        assert np.allclose(found["left"], left) and np.allclose(found["right"], HAND)


def test_a_hand_that_is_not_what_the_clip_says_is_refused(tmp_path):
    with pytest.raises(
        InputError, match="left_hand_keypoints has the shape of a right hand, and the clip names a left"
    ):
        read(tmp_path, left_hand_keypoints=HAND)
    with pytest.raises(InputError, match="shape of a right hand, as the other hand is"):
        read(tmp_path, np.stack([HAND, HAND + 1], axis=1))


def test_a_tracker_that_swaps_hands_midway_is_refused(tmp_path):
    with pytest.raises(InputError, match="left hand's in 25% of the frames"):
        read(tmp_path, np.concatenate([HAND, HAND[:10] * (-1, 1, 1)]))


def test_a_hand_that_is_flat_throughout_is_a_right_hand_unless_its_key_says_otherwise(tmp_path):
    flat = hand_keypoints(np.zeros(5))
    flat[:, THUMB] = np.outer(np.arange(1, 5), (0.02, 0, 0.018))
    assert np.allclose(read(tmp_path, flat)["right"], flat)
    assert list(read(tmp_path, left_hand_keypoints=flat)) == ["left"]
