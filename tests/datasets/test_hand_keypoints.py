"""A clip's keypoints are a right hand's in the documented order, or the clip is refused."""

import re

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


def read(tmp_path, keypoints):
    np.savez(tmp_path / "a.npz", fps=30, hand_keypoints=keypoints)
    return load(tmp_path / "a.npz").hand.keypoints


def assert_only_the_right_hand_is_read(tmp_path, keypoints):
    assert read(tmp_path, keypoints) == pytest.approx(keypoints)
    with pytest.raises(InputError, match=r"a.npz: the keypoints are a left hand's.*Only right hands"):
        read(tmp_path, keypoints * (1, -1, 1))
    for order in ORDERS.values():
        with pytest.raises(InputError, match=r"a.npz: the keypoints are in .* order"):
            read(tmp_path, keypoints[:, order])


@pytest.mark.parametrize("noise_m", [0, 0.002])
def test_mirrored_and_reordered_keypoints_are_refused(tmp_path, noise_m):
    assert_only_the_right_hand_is_read(tmp_path, HAND + np.random.default_rng(0).normal(0, noise_m, HAND.shape))


def test_real_hands_are_read_and_their_mirrored_and_reordered_copies_are_not(samples, tmp_path):
    clips = [np.load(path)["hand_keypoints"] for path in (samples / "clips/dexycb").glob("*.npz")]
    assert len(clips) == 21
    for keypoints in (*clips, np.load(samples / "hands/right_hand_keypoints.npy")):
        assert_only_the_right_hand_is_read(tmp_path, keypoints)


@pytest.mark.parametrize("name", list(ORDERS)[:3])
def test_a_known_order_is_named_with_the_indices_that_undo_it(tmp_path, name):
    theirs = HAND[:, ORDERS[name]]
    with pytest.raises(InputError, match=f"in {name.partition(',')[0]}'s order") as refusal:
        read(tmp_path, theirs)
    indices = [int(index) for index in re.search(r"\[:, \[(.*)\]\]", str(refusal.value))[1].split(",")]
    assert read(tmp_path, theirs[:, indices]) == pytest.approx(HAND)


def test_a_tracker_that_swaps_hands_midway_is_refused(tmp_path):
    with pytest.raises(InputError, match="left hand's in 25% of the frames"):
        read(tmp_path, np.concatenate([HAND, HAND[:10] * (-1, 1, 1)]))


def test_a_hand_that_is_flat_throughout_is_the_right_hand_that_the_format_states(tmp_path):
    flat = hand_keypoints(np.zeros(5))
    flat[:, THUMB] = np.outer(np.arange(1, 5), (0.02, 0, 0.018))
    assert np.allclose(read(tmp_path, flat), flat)
