import numpy as np
import pytest

import reenact
from support.sonic import write_sonic


def write_motion(folder, **more):
    folder.mkdir(parents=True)
    joints = np.zeros((10, 29))
    joints[:, 9] = 0.5  # The left knee, in Isaac Lab's order.
    bodies = {"body_pos": [[1, 2, 0.8, 9, 9, 9]] * 10, "body_quat": [[0.6, 0, 0, 0.8, 1, 0, 0, 0]] * 10}
    for name, values in ({"joint_pos": joints, "joint_vel": 0 * joints} | bodies | more).items():
        header = ",".join(f"{name}_{column}" for column in range(len(values[0])))
        np.savetxt(folder / f"{name}.csv", values, "%.6f", ",", header=header, comments="")
    return folder


def test_a_folder_of_motions_plays_by_isaac_labs_order_from_the_first_body(tmp_path):
    write_motion(tmp_path / "set/b_walk")
    write_motion(tmp_path / "set/a_dance")
    [folder] = reenact.replay(tmp_path / "set", episode=1, controller="kinematic", out=tmp_path / "out")
    trace = reenact.Trace(folder)
    state = next(trace.states())
    assert trace.header.task == "b_walk"
    assert {name for name, q in zip(state.layout.joint_names, state.joint_pos, strict=True) if q} == {"left_knee_joint"}
    assert state.root_pose[[0, 1, 3, 6]] == pytest.approx([1, 2, 0.6, 0.8])


def test_smpl_mode_takes_the_motions_smpl_joints_and_says_when_there_are_none(tmp_path):
    settings = {"policy": write_sonic(tmp_path / "sonic"), "sonic_mode": "smpl"}
    human = write_motion(tmp_path / "human", smpl_joint=np.ones((10, 72)))
    assert reenact.verify(reenact.replay(human, **settings, out=tmp_path / "out")[0]) == 10
    with pytest.raises(reenact.InputError, match="'smpl_joint'"):
        reenact.replay(write_motion(tmp_path / "robot"), **settings, out=tmp_path / "other")
    assert not (tmp_path / "other").exists()


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"joint_vel": np.zeros((9, 29))}, "not as long"), ({"joint_pos": np.zeros((10, 23))}, "23 columns")],
)
def test_files_that_disagree_are_refused(tmp_path, change, cause):
    with pytest.raises(reenact.InputError, match=f"csv.*{cause}"):
        reenact.replay(write_motion(tmp_path / "motion", **change), controller="kinematic", out=tmp_path / "out")
