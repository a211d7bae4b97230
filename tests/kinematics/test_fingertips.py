import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from reenact.kinematics.fingertips import FingertipSolver
from reenact.kinematics.forward import Kinematics
from reenact.kinematics.hand_tree import hand_tree
from reenact.robots import load_robot

# dex-retargeting's mean error on the same track, hand and tips, from benchmarks/bench_fingers.py.
PEER_MM = {"dex3": 10.32, "inspire": 10.62, "wuji": 5.05}
TIPS = {"thumb": 4, "index": 8, "middle": 12, "ring": 16, "pinky": 20}


@pytest.mark.parametrize("name", PEER_MM)
def test_a_real_hand_is_followed_as_well_as_by_the_peer_and_within_the_limits(samples, name):
    keypoints = np.load(samples / "hands/right_hand_keypoints.npy").astype(float)
    tree = hand_tree(load_robot("g1", name), "right")
    hand, motion, errors = tree.robot, FingertipSolver(tree).solve(keypoints), []
    for finger, (link, offset) in tree.hand.fingertips.items():
        poses = Kinematics(hand).poses([link], motion.joint_pos, motion.wrist)[:, 0]
        tips = poses[:, :3] + Rotation.from_quat(poses[:, 3:], scalar_first=True).apply(offset)
        errors.append(np.linalg.norm(tips - keypoints[:, TIPS[finger]], axis=1))
    assert 1000 * np.mean(errors) <= PEER_MM[name]
    assert ((hand.limits[:, 0] <= motion.joint_pos) & (motion.joint_pos <= hand.limits[:, 1])).all()
    if name == "inspire":
        leader, follower = motion.joint_pos[:, hand.index(["R_thumb_proximal_pitch_joint", "R_thumb_distal_joint"])].T
        assert follower == pytest.approx(2.4 * leader, abs=1e-9)


def test_a_hand_with_four_joints_a_finger_reaches_its_targets_wherever_the_track_begins(samples):
    keypoints = np.load(samples / "hands/right_hand_keypoints.npy").astype(float)
    solver = FingertipSolver(hand_tree(load_robot("g1", "wuji"), "right"))
    for start in range(0, len(keypoints), 50):
        assert solver.solve(keypoints[start : start + 5]).errors.mean() < 0.5e-3
