"""Which robot a recording is of, and which of its columns is which joint: read, proved or asked for."""

import h5py
import numpy as np
import pyarrow.parquet as pq
import pytest
import yaml

import reenact
from reenact import InputError
from reenact.geometry.poses import compose, pose_errors
from reenact.kinematics.forward import Kinematics
from reenact.robots.g1 import GMT_ORDER, MUJOCO_ORDER, UNITREE_23
from support.arms import CAMERA, MOTORS, SHAPES, arm_urdf, joint, saved, swings, write_dataset, write_joint_bag
from support.commands import report_of
from support.sonic import write_sonic

RAMP = np.linspace(0, 1, 20)[:, None]


def last_pose(dataset, out, **settings):
    [folder] = reenact.replay(dataset, out=out, controller="kinematic", **settings)
    reference = reenact.Trace(folder).reference()
    return report_of(folder)["robot"], dict(zip(reference.joint_names, reference.joint_pos[-1], strict=True))


def held(folder, pose, names, robot_type):
    return write_dataset(
        folder / "data", {"observation.state": np.tile(pose, (4, 1))}, names=names, robot_type=robot_type
    )


def follower(joints, *sides):
    return [f"{side}{name}.pos" for side in sides for name in (*(f"joint_{n + 1}" for n in range(joints)), "gripper")]


@pytest.mark.parametrize("pose", [[10, 60, 50, -20, 15, 25, 50], [*np.radians([10, 60, 50, -20, 15, 25]), 0.5]])
@pytest.mark.parametrize("sides", [("left_", "right_"), ("",)])
def test_lerobots_yam_plays_in_either_of_its_units(tmp_path, pose, sides):
    dataset = held(tmp_path, pose * len(sides), follower(6, *sides), "bi_" * (len(sides) > 1) + "yam_follower")
    robot, joints = last_pose(dataset, tmp_path / "run")
    assert (robot, joints["right_joint2"]) == ("yam", pytest.approx(np.pi / 3))
    assert joints["right_gripper_left"] == pytest.approx(-0.04695 / 2)


@pytest.mark.parametrize(("sides", "side"), [(("left_", "right_"), "left"), (("",), "left")])
def test_lerobots_openarm_plays_with_its_gripper_open_at_minus_65_degrees(tmp_path, sides, side):
    pose = [10, -30, 0, 70, 0, 0, 0, -65, 10, 30, 0, 70, 0, 0, 0, 0][: 8 * len(sides)]
    dataset = held(tmp_path, pose, follower(7, *sides), "bi_" * (len(sides) > 1) + "openarm_follower")
    robot, joints = last_pose(dataset, tmp_path / "run")
    assert (robot, joints[f"openarm_{side}_joint2"]) == ("openarmv1", pytest.approx(-np.pi / 6))
    assert joints[f"openarm_{side}_finger_joint1"] == pytest.approx(0.044)


def test_one_openarm_that_shows_no_side_is_refused(tmp_path):
    with pytest.raises(InputError, match="left or a right arm"):
        reenact.open_dataset(held(tmp_path, [5, 0, 0, 70, 0, 0, 0, -9], follower(7, ""), "openarm_follower"))[0]


TOKENS = [f"motion_token.{number}.pos" for number in range(64)]


@pytest.mark.parametrize("source", ["state", "action"])
def test_a_g1s_motion_tokens_are_decoded_by_sonic_and_never_taken_for_joints(tmp_path, source):
    tokens = np.round(16 * swings(10, 64)) / 16
    dataset = write_dataset(
        tmp_path / "data", {"observation.state": tokens, "action": tokens}, names=TOKENS, robot_type="unitree_g1"
    )
    write_sonic(tmp_path / "sonic")
    [folder] = reenact.replay(dataset, source=source, policy=tmp_path / "sonic", out=tmp_path / "run")
    first = next(reenact.Trace(folder).commands()).action
    assert report_of(folder)["controller"] == "sonic" and np.array_equal(first.signals["token"], tokens[0])
    with pytest.raises(InputError, match="tokens and no joints"):
        last_pose(dataset, tmp_path / "still", source=source)


@pytest.mark.parametrize(
    ("robot_type", "names"),
    [
        ("omx_follower", [f"{motor}.pos" for motor in MOTORS]),
        ("Unitree_H1_2", ["kLeftShoulderPitch", "kLeftElbow"]),
        (None, ["left_shoulder_pitch_joint", "left_elbow_pitch_joint", "waist_pitch_joint"]),
        (None, ["joint1", "joint2"]),
        (None, None),
    ],
)
def test_an_unknown_robot_is_never_tried_on_the_g1(tmp_path, robot_type, names):
    with pytest.raises(InputError, match="Give --robot") as refusal:
        reenact.replay(held(tmp_path, [0.1] * len(names or "ab"), names, robot_type), out=tmp_path / "run")
    assert "g1" not in str(refusal.value).partition("episode 0")[2].lower() and not (tmp_path / "run").exists()


def pair_of_arms(path, gripper, shoulder=-0.5):
    with h5py.File(path, "w") as file:
        file["observations/qpos"] = np.tile(np.c_[RAMP * (0.1, shoulder, 0.6, 0, 0.2, 0), gripper(RAMP)], 2)
    return path


def test_fourteen_columns_that_keep_to_alohas_ranges_are_alohas(menagerie, tmp_path):
    robot, joints = last_pose(pair_of_arms(tmp_path / "a.hdf5", lambda share: 1 - share / 2), tmp_path / "run")
    assert (robot, joints["right/shoulder"]) == ("aloha", pytest.approx(-0.5))


@pytest.mark.parametrize(
    ("gripper", "shoulder", "cause"),
    [
        (lambda share: 2.4 * share - 1.2, -0.5, "column 6 runs from -1.2 to 1.2"),
        (lambda share: 0.07 * share, -0.5, "may be widths in metres"),
        (lambda share: share, 2.5, "column 1 runs from 0 to 2.5"),
    ],
)
def test_fourteen_columns_of_other_arms_are_refused(tmp_path, gripper, shoulder, cause):
    with pytest.raises(InputError, match=f"It is not an ALOHA: .*{cause}.*--robot.*--columns"):
        last_pose(pair_of_arms(tmp_path / "a.hdf5", gripper, shoulder), tmp_path / "run")


def test_a_column_that_is_no_opening_is_not_clipped_into_one(menagerie, tmp_path):
    names = ["left_waist", "left_gripper"]
    with pytest.raises(InputError, match="left_gripper is read as a gripper's opening.*to 40"):
        last_pose(held(tmp_path, [0, 40], names, "aloha"), tmp_path / "run")


def test_23_joints_that_fit_two_orders_are_refused_until_one_is_named(tmp_path):
    joints = np.zeros((20, 23))
    joints[:, UNITREE_23.index("left_elbow_joint")] = 0.3 * RAMP[:, 0]
    np.savetxt(tmp_path / "wave.csv", np.c_[np.tile([0, 0, 0.79, 1, 0, 0, 0], (20, 1)), joints], delimiter=",")
    with pytest.raises(InputError, match="fits several orders. Pass --joint-layout: gmt.*unitree-23"):
        last_pose(tmp_path / "wave.csv", tmp_path / "run", quat_order="wxyz")
    named = last_pose(tmp_path / "wave.csv", tmp_path / "run", quat_order="wxyz", joint_layout="unitree-23")[1]
    assert {name for name in MUJOCO_ORDER if abs(named[name]) > 0.2} == {"left_elbow_joint"}


def suggested(folder, dataset, robot):
    with pytest.raises(InputError, match="--columns") as refusal:
        last_pose(dataset, folder / "refused", robot=robot)
    return saved(folder / "map.yaml", str(refusal.value).split("\n\n")[1])


def test_a_suggested_map_pairs_numbered_joints_by_their_number(tmp_path):
    messages = [(10**18 + n * 10**8, 10**18 + n * 10**8, ("axis_1", "axis_0"), (0.2, 0.7), (), ()) for n in range(5)]
    bag, arm = write_joint_bag(tmp_path / "bag", messages), saved(tmp_path / "arm.urdf", arm_urdf())
    columns = suggested(tmp_path, bag, arm)
    assert yaml.safe_load(columns.read_text()) == {"joints": {"shoulder": "axis_0", "elbow": "axis_1"}}
    assert last_pose(bag, tmp_path / "run", robot=arm, columns=columns)[1] == {"shoulder": 0.7, "elbow": 0.2}


@pytest.mark.parametrize("names", [None, ["pan", "lift"], ["axis_1", "axis_2", "axis_3"], ["a\nb: 1", "c"]])
def test_a_map_that_names_do_not_settle_cannot_be_played_unread(tmp_path, names):
    dataset, arm = held(tmp_path, [0.1] * len(names or "ab"), names, None), saved(tmp_path / "arm.urdf", arm_urdf())
    with pytest.raises(InputError, match="leaves joints.shoulder and 1 more blank"):
        last_pose(dataset, tmp_path / "run", robot=arm, columns=suggested(tmp_path, dataset, arm))


def test_a_suggested_map_of_a_tool_asks_for_its_link_and_the_grippers_direction(tmp_path):
    dataset = held(tmp_path, [0.3] * 7, ["x", "y", "z", "roll", "pitch", "yaw", "gripper"], "panda")
    with pytest.raises(InputError, match="a tool's pose") as refusal:
        reenact.open_dataset(dataset)[0]
    tool = yaml.safe_load(str(refusal.value).split("\n\n")[1])["tools"]["arm"]
    assert (tool["euler"], tool["link"], tool["opening"]["sign"]) == ("observation.state[3:6]", None, None)


def test_degrees_reach_a_hinge_and_pass_a_slide_by_whether_the_episode_is_opened_first_or_not(tmp_path):
    robot = saved(tmp_path / "arm.urdf", arm_urdf(joint("lift", "lower", "tip", "prismatic", (0, 1)), tip=SHAPES))
    table = saved(tmp_path / "a.csv", "time,shoulder,lift\n0,30,0.25\n0.02,30,0.25\n")
    opened = reenact.open_dataset(table, angle_unit="deg")[0]
    assert opened.joint_pos[0, 0] == pytest.approx(np.pi / 6)
    wanted = {"shoulder": np.pi / 6, "elbow": 0, "lift": 0.25}
    assert last_pose(table, tmp_path / "file", robot=robot, angle_unit="deg")[1] == wanted
    assert last_pose(opened, tmp_path / "opened", robot=robot)[1] == pytest.approx(wanted)


@pytest.mark.parametrize("robot", ["panda", "xarm7", "ur5e"])
def test_a_maps_link_is_the_recording_robots_and_its_video_goes_with_no_other_robots_joints(menagerie, tmp_path, robot):
    panda = reenact.load_robot("panda")
    joints = np.tile(panda.home, (20, 1))
    joints[:, [0, 1, 6]] += 0.2 * RAMP
    link7, hand = Kinematics(panda).poses(["link7", "hand"], joints).swapaxes(0, 1)
    dataset = write_dataset(tmp_path / "data", {"observation.state": link7}, robot_type="panda", codec="libx264")
    tool = {"position": "observation.state[0:3]", "quat_wxyz": "observation.state[3:7]", "link": "link7"}
    columns = saved(tmp_path / "map.yaml", yaml.safe_dump({"tools": {"arm": tool}}))
    [folder] = reenact.replay(dataset, columns=columns, robot=robot, out=tmp_path / "run")
    achieved = reenact.Trace(folder).reference().achieved["arm"][:1]
    metres, degrees = pose_errors(compose(hand[:1], panda.arms["arm"].link_from_tool), achieved)
    assert metres < 0.005 and degrees < 5
    out = reenact.export(folder, to="lerobot", keep_source=True, out=tmp_path / "export")
    assert (out / "videos" / CAMERA).exists() == (robot == "panda")


def test_the_axes_in_asaps_pose_aa_settle_the_order(tmp_path, g1):
    joints = np.full((20, 23), 0.1)
    axes = np.array([g1.model.joint(name).axis for name in GMT_ORDER])
    turns = np.concatenate([np.zeros((20, 1, 3)), joints[..., None] * axes, np.zeros((20, 3, 3))], axis=1)
    root = {"root_trans_offset": np.tile([0, 0, 0.79], (20, 1)), "root_rot": np.tile([0, 0, 0, 1.0], (20, 1))}
    np.savez(tmp_path / "kick.npz", dof=joints, pose_aa=turns, fps=30, **root)
    assert reenact.open_dataset(tmp_path / "kick.npz")[0].joint_names == GMT_ORDER


def test_the_type_unknown_is_no_type(tmp_path):
    dataset = held(tmp_path, [0.1, 0.5], ["kLeftShoulderPitch", "kLeftElbow"], "unknown")
    assert last_pose(dataset, tmp_path / "run")[0] == "g1"


def test_an_export_of_a_table_in_degrees_keeps_its_own_units(tmp_path):
    robot = saved(tmp_path / "arm.urdf", arm_urdf(joint("lift", "lower", "tip", "prismatic", (0, 1)), tip=SHAPES))
    table = saved(tmp_path / "a.csv", "time,shoulder,lift\n0,30,0.25\n0.02,31,0.25\n0.04,32,0.25\n")
    [folder] = reenact.replay(table, robot=robot, angle_unit="deg", out=tmp_path / "run")
    out = reenact.export(folder, to="lerobot", keep_source=True, out=tmp_path / "export")
    assert pq.read_table(next(out.glob("data/*/*")))["observation.state"][0].as_py() == [30, 0.25]
