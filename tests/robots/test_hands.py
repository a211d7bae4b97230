import numpy as np
import pyarrow.parquet as pq
import pytest

import reenact
from reenact.assets import fetch
from reenact.errors import AssetError
from reenact.geometry.poses import compose, invert
from reenact.kinematics.forward import Kinematics
from reenact.robots import load_robot
from support.commands import report_of

OPENINGS = [f"k{side}Hand{finger}" for side in ("Left", "Right") for finger in ("Index", "Middle", "ThumbBend")]
FINGER_ENDS = {
    "dex3": ("{side}_hand_index_1_link", "{side}_hand_middle_1_link"),
    "inspire": ("{S}_index_intermediate", "{S}_middle_intermediate"),
    "wuji": ("{side}_finger2_link4", "{side}_finger3_link4"),
}


@pytest.fixture(scope="module", autouse=True)
def hand_models():
    try:
        fetch("unitree-hands"), fetch("wuji-hands")
    except AssetError as error:
        pytest.skip(str(error))


@pytest.mark.parametrize(("hands", "joints"), [("none", 29), ("dex3", 43), ("inspire", 53), ("wuji", 69)])
def test_each_hand_adds_its_joints(hands, joints):
    assert len(load_robot("g1", hands).joint_names) == joints


@pytest.mark.parametrize("hands", FINGER_ENDS)
def test_closing_curls_the_fingers_towards_the_palm_in_physics(hands, tmp_path):
    opening = np.clip(1.5 - np.arange(100) / 50, 0, 1)
    np.savetxt(tmp_path / "fist.csv", np.tile(opening, (6, 1)).T, "%.4f", ",", header=",".join(OPENINGS), comments="")
    [folder] = reenact.replay(tmp_path / "fist.csv", source_fps=50, hands=hands, controller="decoupled", out=tmp_path)
    robot, states = load_robot("g1", hands), list(reenact.Trace(folder).states())
    assert report_of(folder)["success"] and reenact.verify(folder) == 100
    for side, inward in (("left", -1), ("right", 1)):
        links = [f"{side}_wrist_yaw_link", *(name.format(side=side, S=side[0].upper()) for name in FINGER_ENDS[hands])]
        poses = Kinematics(robot).poses(links, np.array([states[0].joint_pos, states[-1].joint_pos]))
        opened, closed = compose(invert(poses[:, :1]), poses[:, 1:])[..., :3]
        assert (inward * (closed - opened)[:, 1] > 0.02).all()
    copied = {path.name for path in (tmp_path / "assets").iterdir()}
    withheld = set(reenact.Trace(folder).header.scene.withheld)
    assert bool(withheld) == (hands == "wuji") and not withheld & copied


def test_real_finger_openings_drive_the_inspire_hand_and_its_linkages(samples, tmp_path):
    dataset = samples / "lerobot_g1_inspire"
    [folder] = reenact.replay(dataset, hands="inspire", out=tmp_path)
    states = list(reenact.Trace(folder).states())
    q = dict(zip(states[0].layout.joint_names, np.array([state.joint_pos for state in states]).T, strict=True))
    recorded = np.array(
        pq.read_table(dataset / "data/chunk-000/episode_000000.parquet")["observation.state"].to_pylist()
    )
    assert not any("has no joint" in note for note in report_of(folder)["notes"])
    for side, index_column in (("L", 17), ("R", 23)):
        assert q[f"{side}_index_proximal_joint"].max() == pytest.approx(
            1.7 * (1 - recorded[:, index_column].min()), abs=0.05
        )
        assert q[f"{side}_index_intermediate_joint"] == pytest.approx(q[f"{side}_index_proximal_joint"], abs=0.02)
        assert q[f"{side}_thumb_distal_joint"] == pytest.approx(2.4 * q[f"{side}_thumb_proximal_pitch_joint"], abs=0.03)
    assert max(np.ptp(q[f"{side}_index_proximal_joint"]) for side in "LR") > 0.3
