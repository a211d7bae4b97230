"""Layouts in which labs save arms' recordings, other than the usual one."""

import json

import h5py
import numpy as np
import pyarrow.parquet as pq
import pytest

import reenact
from reenact import InputError, open_dataset
from reenact.datasets.lerobot.robot_types import robot_for
from support.arms import MOTORS, SHAPES, arm_urdf, filled_in, gripper_urdf, joint, saved, swings, write_dataset
from support.commands import report_of, succeed
from support.datasets import ARM_NAMES, write_lerobot

SPANS = np.array([2560, 2333, 2205, 2287, 4095, 1400])
TICKS = np.rint(0.35 * SPANS * np.sin(np.arange(400)[:, None] / 60 + np.arange(6)))
NORMALISED = TICKS / SPANS * [200, 200, 200, 200, 200, 100] + [0, 0, 0, 0, 0, 50]
ANGLES = np.radians(TICKS[:, :5] * 360 / 4095)
SLICES = {"state": {"single_arm": {"start": 0, "end": 5}, "gripper": {"start": 5, "end": 6}}}


def dataset(folder, state, names, robot_type=None, **more):
    return write_dataset(folder / "data", {"observation.state": state, **more}, names=names, robot_type=robot_type)


@pytest.fixture
def arm(tmp_path):
    return saved(tmp_path / "arm.urdf", arm_urdf())


@pytest.mark.parametrize("layout", ["with velocities", "counted", "sliced"])
def test_an_so_arms_units_are_found_whatever_its_columns_are_called(tmp_path, layout):
    state, names = NORMALISED, [f"motor_{n}" for n in range(6)]
    if layout == "with velocities":
        state, names = np.hstack([state, state]), [f"{motor}.{part}" for part in ("pos", "vel") for motor in MOTORS]
    folder = dataset(tmp_path, state, None if layout == "sliced" else names, "so101_follower")
    if layout == "sliced":
        saved(folder / "meta/modality.json", json.dumps(SLICES))
    assert np.allclose(open_dataset(folder, angle_unit="deg")[0].joint_pos[:, :5], ANGLES, atol=1e-5)


def test_degrees_that_are_rounded_to_a_tenth_are_not_taken_for_shares_of_a_range(tmp_path):
    degrees = (20 * np.sin(np.arange(300)[:, None] / 40 + np.arange(6)) + 30).round(1)
    folder = dataset(tmp_path, degrees, [f"{motor}.pos" for motor in MOTORS], "so101_follower")
    assert np.allclose(open_dataset(folder, angle_unit="deg")[0].joint_pos[:, :5], np.radians(degrees[:, :5]))


def test_shares_of_a_range_that_are_taken_as_degrees_get_a_warning(tmp_path):
    folder = dataset(tmp_path, NORMALISED, list("abcdef"))
    columns = saved(tmp_path / "map.yaml", 'joints: {a: {from: "observation.state[0]", unit: deg}}')
    for settings in ({"angle_unit": "deg"}, {"columns": columns}):
        assert "which is not degrees" in " ".join(open_dataset(folder, **settings)[0].notes)


def test_an_so_arm_stands_in_only_where_no_other_type_is_stated(tmp_path):
    assert "it is taken as so101" in " ".join(open_dataset(dataset(tmp_path, NORMALISED, MOTORS))[0].notes)
    assert open_dataset(dataset(tmp_path, NORMALISED, MOTORS, "omx_follower"))[0].origin.robot is None
    assert robot_for("so101_bimanual", ["arm1_shoulder_pan"]) == "so101_bimanual"


def test_a_modality_file_of_another_tool_costs_only_a_warning(tmp_path):
    folder = dataset(tmp_path, swings(), ["shoulder", "elbow"])
    saved(folder / "meta/modality.json", '{"state": ["shoulder", "elbow"]}')
    assert "is not GR00T's" in " ".join(open_dataset(folder)[0].notes)


def test_an_arm_whose_joint_lost_its_column_does_not_pass(tmp_path, arm):
    said = succeed("audit", dataset(tmp_path, swings(), ["base", "elbow"]), "--robot", arm, "--out", tmp_path / "a")
    assert "0 of 1 pass" in said.stdout and "not played: base" in said.stderr
    assert [each["kind"] for each in report_of(tmp_path / "a/arm/episode_0")["findings"]] == ["unplayed"]


def test_an_audit_of_an_unknown_robot_type_gives_only_the_refusal(tmp_path):
    with pytest.raises(InputError, match="No built-in robot has the type 'omx_follower'"):
        reenact.audit(dataset(tmp_path, NORMALISED, MOTORS, "omx_follower"), out=tmp_path / "a")
    assert not (tmp_path / "a").exists()


def test_an_audit_that_could_play_nothing_says_why(tmp_path, arm):
    said = succeed("audit", dataset(tmp_path, swings(), ["a", "b"]), "--robot", arm, "--out", tmp_path / "a")
    assert "shoulder:  # perhaps observation.state[0]" in said.stdout


def test_a_map_of_the_state_serves_for_the_action_too(tmp_path):
    folder = dataset(tmp_path, swings(), None, action=swings(phase=1))
    columns = saved(tmp_path / "map.yaml", 'joints: {elbow: {from: "observation.state[1]", sign: -1}}')
    episode = open_dataset(folder, columns=columns, source="action", angle_unit="deg")[0]
    assert np.allclose(episode.joint_pos[:, 0], -swings(phase=1)[:, 1], atol=1e-6)
    assert np.allclose(episode.measured["elbow"], -swings()[:, 1], atol=1e-6)
    assert any(note.startswith("--angle-unit has no effect") for note in episode.notes)


def test_a_gripper_has_one_unit_in_all_episodes(tmp_path):
    episodes = [{"observation.state": np.c_[swings(), np.full(40, opening)]} for opening in (0.04, 0.9)]
    folder = write_dataset(tmp_path / "data", *episodes, names=["shoulder", "elbow", "gripper"])
    robot = reenact.load_robot(str(saved(tmp_path / "arm.urdf", gripper_urdf())))
    reference = reenact.retarget_episode(open_dataset(folder)[0], robot)
    assert reference.joint_pos[0, 2] == pytest.approx(0.03 * (1 - 0.04))


def test_a_guessed_map_heeds_the_names_of_the_columns(tmp_path):
    names = ["gripper_position", "eef0", "x.vel", "eef1", "joint_a", "joint_b"]
    with pytest.raises(InputError) as refusal:
        robot = saved(tmp_path / "arm.urdf", gripper_urdf())
        reenact.replay(dataset(tmp_path, swings(columns=6), names), robot=robot, out=tmp_path / "run")
    lines = [f"  {name}:  # perhaps observation.state[{n}]" for name, n in (("shoulder", 4), ("elbow", 5))]
    assert "\n".join([*lines, "  gripper:", "    from: observation.state[0]"]) in str(refusal.value)


def test_values_that_were_converted_are_not_blamed_on_degrees(tmp_path, arm):
    with pytest.raises(InputError) as refusal:
        folder = dataset(tmp_path, 900 * swings(), ["shoulder", "elbow"])
        reenact.replay(folder, robot=arm, angle_unit="deg", out=tmp_path / "run")
    assert "--angle-unit" not in str(refusal.value)


def test_a_folder_of_mapped_hdf5_files_is_exported_with_its_own_values_and_actions(tmp_path, arm):
    (folder := tmp_path / "recordings").mkdir()
    for number in range(2):
        with h5py.File(folder / f"episode_{number}.hdf5", "w") as file:
            file["observations/qpos"], file["action"] = 50 * swings(phase=number), 50 * swings(phase=number) + 5
    columns = saved(tmp_path / "map.yaml", 'joints: {"shoulder, elbow": {from: observations/qpos, unit: deg}}')
    reenact.replay(folder, robot=arm, columns=columns, episode="all", out=tmp_path / "run")
    succeed("export", tmp_path / "run", "--to", "lerobot", "--keep-source", "--episode", 1, "--out", tmp_path / "out")
    table = pq.read_table(tmp_path / "out/data/chunk-000/file-000.parquet").to_pydict()
    assert np.allclose(table["observation.state"], 50 * swings(phase=1), atol=1e-4)
    assert np.allclose(table["action"], 50 * swings(phase=1) + 5, atol=1e-4)


def test_an_export_keeps_groots_names(tmp_path, arm):
    folder = dataset(tmp_path, swings(), None)
    saved(folder / "meta/modality.json", json.dumps({"state": {"arm": {"start": 0, "end": 2}}}))
    reenact.replay(folder, robot=arm, out=tmp_path / "run")
    succeed("export", tmp_path / "run", "--to", "lerobot", "--keep-source", "--out", tmp_path / "out")
    assert open_dataset(tmp_path / "out")[0].joint_names == ("arm[0]", "arm[1]")


def test_a_xacro_file_includes_the_file_beside_it(tmp_path):
    saved(tmp_path / "parts/body.xacro", arm_urdf())
    text = (
        '<robot name="arm" xmlns:xacro="http://www.ros.org/wiki/xacro"><xacro:include filename="body.xacro"/></robot>'
    )
    assert reenact.load_robot(str(saved(tmp_path / "parts/arm.xacro", text))).joint_names == ("shoulder", "elbow")


PIPER = [*(f"joint_{n}.pos" for n in range(1, 7)), "gripper.pos"]
# A reach in which the shoulder and the elbow have the signs that they would have in degrees.
PIPER_DEGREES = np.round(20 * swings(columns=6) + [5, 120, -110, 0, 30, -20], 3)


@pytest.mark.parametrize("wrist", [[(-65, 65), (-100, 130)], [(-70, 70), (-180, 180)]])
@pytest.mark.parametrize("flag", [None, "deg"])
def test_a_pipers_normalised_values_show_their_ranges(tmp_path, wrist, flag):
    low, high = np.array([(-150, 150), (0, 180), (-170, 0), (-100, 100), *wrist]).T
    state = np.c_[(PIPER_DEGREES - low) / (high - low) * 200 - 100, np.full(40, 25)]
    [episode] = open_dataset(dataset(tmp_path, state, PIPER, "piper_follower"), angle_unit=flag)
    assert np.allclose(episode.joint_pos, np.c_[np.radians(PIPER_DEGREES), np.full(40, 0.25)], atol=1e-6)
    assert any("--angle-unit" in note for note in episode.notes) == bool(flag)


@pytest.mark.parametrize("decimals", [0, 1, 3])
def test_a_pipers_degrees_are_not_taken_for_normalised(tmp_path, decimals):
    degrees = np.round(PIPER_DEGREES - [0, 50, -50, 0, 0, 0], decimals)
    [episode] = open_dataset(dataset(tmp_path, degrees, PIPER[:6], "piper"), angle_unit="deg")
    assert np.allclose(episode.joint_pos, np.radians(degrees), atol=1e-6)


def test_numbered_columns_with_a_servos_steps_are_the_motors_of_two_so_arms(tmp_path):
    names = [f"arm{arm}_j{joint}" for arm in (1, 2) for joint in range(1, 7)]
    [episode] = open_dataset(dataset(tmp_path, np.hstack([NORMALISED, NORMALISED[::-1]]), names, "so101_bimanual"))
    assert episode.joint_names == tuple(f"{side}_{motor}" for side in ("left", "right") for motor in MOTORS)
    assert np.allclose(episode.joint_pos[:, 6:11], ANGLES[::-1], atol=1e-5)


def test_numbered_columns_in_radians_keep_their_names(tmp_path):
    names = tuple(f"joint{n}" for n in range(1, 7))
    assert open_dataset(dataset(tmp_path, swings(columns=6), names, "so101"))[0].joint_names == names


def test_a_guessed_map_keeps_each_sides_columns_on_that_side(tmp_path):
    saved(tmp_path / "arm.urdf", gripper_urdf())
    copies = "copies: {left: {position: [0, 1, 0]}, right: {position: [0, -1, 0]}}"
    names = ["right.j1", "right.j2", "left.j1", "left.j2", *(f"left_hand.j{n}" for n in range(3))]
    with pytest.raises(InputError) as refusal:
        robot = saved(tmp_path / "pair.yaml", f"model: arm.urdf\n{copies}")
        reenact.replay(dataset(tmp_path, swings(columns=7), names), robot=robot, out=tmp_path / "run")
    places = {"left_shoulder": 2, "left_elbow": 3, "right_shoulder": 0, "right_elbow": 1}
    assert all(f"  {name}: observation.state[{n}]" in str(refusal.value) for name, n in places.items())


def test_an_opening_is_not_spread_over_a_finger_that_turns_right_round(tmp_path):
    finger = joint("gripper_joint_1", "lower", "jaw", limits=(-6.283, 6.283))
    robot = reenact.load_robot(saved(tmp_path / "arm.urdf", arm_urdf(finger, jaw=SHAPES)))
    [episode] = open_dataset(dataset(tmp_path, 0.5 + swings(columns=3), ["shoulder", "elbow", "gripper"]))
    with pytest.raises(InputError, match="makes a full turn.*arms.NAME.gripper"):
        reenact.retarget_episode(episode, robot)


def played(dataset, robot, **settings):
    """The joints' positions in the last frame, by name."""
    reference = reenact.retarget_episode(open_dataset(dataset, **settings)[0], reenact.load_robot(robot))
    return dict(zip(reference.joint_names, reference.joint_pos[-1], strict=True))


def guess_in(refusal, folder):
    return saved(folder / "map.yaml", filled_in(refusal))


def test_a_mapped_grippers_length_is_its_width_and_not_one_fingers_travel(tmp_path):
    folder = dataset(tmp_path, np.tile([0.1, 0.2, 15], (4, 1)), None)
    keys = 'joints:\n  shoulder, elbow: observation.state[0:2]\n  gripper: {from: "observation.state[2]", unit: mm}'
    joints = played(folder, saved(tmp_path / "arm.urdf", gripper_urdf()), columns=saved(tmp_path / "map.yaml", keys))
    assert joints["slide_a"] == pytest.approx(0.03 - 0.015 / 2)


@pytest.mark.parametrize(("first", "second", "opening"), [(0.5, 1, 0.5), (1.2, 80, 0.012)])
def test_degrees_leave_a_grippers_opening_as_it_is_in_every_episode(tmp_path, first, second, opening):
    saved(tmp_path / "arm.urdf", arm_urdf(joint("jaw", "lower", "tip", limits=(0, 1)), tip=SHAPES))
    robot = saved(tmp_path / "arm.yaml", "model: arm.urdf\narms: {arm: {gripper: {jaw: [0, 1]}}}")
    episodes = [{"observation.state": np.tile([30, 60, value], (4, 1))} for value in (first, second)]
    folder = write_dataset(tmp_path / "data", *episodes, names=["shoulder", "elbow", "gripper"])
    wanted = {"shoulder": np.pi / 6, "elbow": np.pi / 3, "jaw": opening}
    assert played(folder, robot, angle_unit="deg") == pytest.approx(wanted)


@pytest.mark.parametrize(("degrees", "flag"), [(60, None), (3, "deg")])
def test_a_guessed_map_of_degrees_says_so(tmp_path, arm, degrees, flag):
    folder = dataset(tmp_path, np.tile([degrees, -1], (4, 1)), ["axis_1.pos", "axis_2.pos"])
    with pytest.raises(InputError, match="Check this map") as refusal:
        played(folder, arm, angle_unit=flag)
    wanted = {"shoulder": np.radians(degrees), "elbow": np.radians(-1)}
    assert played(folder, arm, columns=guess_in(refusal, tmp_path)) == pytest.approx(wanted)


@pytest.mark.parametrize(
    ("state", "action"), [("state.joints", "action.joints"), ("observation.states.joint_pos", "actions.joint_pos")]
)
def test_a_state_in_parts_gets_a_map_of_its_own_robots_joints_that_serves_for_the_action(
    menagerie, tmp_path, state, action
):
    names = [*(f"joint_{n}" for n in range(6)), "gripper"]
    features = {state: swings(4, 7), action: swings(4, 7) / 2, "state.gripper_width": swings(4, 7)}
    folder = write_dataset(tmp_path / "data", features, names=names, robot_type="ur5e")
    with pytest.raises(InputError, match="Fill in or delete the blank lines") as refusal:
        open_dataset(folder)[0]
    episode = open_dataset(folder, columns=guess_in(refusal, tmp_path), source="action")[0]
    assert episode.joint_names[::5] == ("shoulder_pan_joint", "wrist_3_joint")
    assert episode.joint_names[6:] == ("gripper",)
    assert np.allclose(episode.joint_pos, swings(4, 7) / 2)


def test_a_lekiwis_arm_is_an_so_arm_and_its_wheels_are_not_played(tmp_path):
    names = [*(f"arm_{motor}.pos" for motor in MOTORS), "x.vel", "y.vel", "theta.vel"]
    episode = open_dataset(dataset(tmp_path, np.c_[NORMALISED, swings(400, 3)], names, "lekiwi_client"))[0]
    assert (episode.joint_names, episode.origin.robot) == (MOTORS, "so101")
    assert np.allclose(episode.joint_pos[:, :5], ANGLES, atol=1e-5)


def test_values_that_fit_no_degrees_may_be_shares_of_each_range(tmp_path):
    robot = saved(tmp_path / "arm.urdf", arm_urdf().replace('lower="-2"', 'lower="0"'))
    with pytest.raises(InputError, match="-100 to 100 over each joint's range, give each its `scale`"):
        played(dataset(tmp_path, np.tile([-95, 40], (4, 1)), ["shoulder", "elbow"], "my_arm"), robot)


def test_a_map_does_not_choose_between_two_columns_of_one_name(tmp_path):
    table = saved(tmp_path / "a.csv", "x,y,r,y\n0,1,2,3\n4,5,6,7\n")
    for source in ("y", "row[y]"):
        with pytest.raises(InputError, match="several columns named 'y'"):
            open_dataset(table, columns=saved(tmp_path / "map.yaml", f"joints:\n  a: {source}"))[0]


def test_videos_that_are_linked_from_elsewhere_cost_only_themselves(tmp_path):
    folder = write_dataset(tmp_path / "data", {"observation.state": swings(4)}, names=["a", "b"], codec="libx264")
    (folder / "videos").symlink_to((folder / "videos").rename(tmp_path / "elsewhere"))
    [episode] = open_dataset(folder)
    assert not episode.origin.videos
    assert "is left out" in " ".join(episode.notes)


def two_sliced_arms(folder, robot_type):
    data = dataset(folder, 0.2 * swings(columns=14), None, robot_type)
    slices = {"left_arm": {"start": 0, "end": 7}, "right_arm": {"start": 7, "end": 14}}
    saved(data / "meta/modality.json", json.dumps({"state": slices}))
    return data


@pytest.mark.parametrize("robot_type", ["unitree_g1", None])
def test_slices_that_drive_a_humanoids_limbs_are_noted(tmp_path, robot_type):
    [episode] = open_dataset(two_sliced_arms(tmp_path, robot_type))
    reference = reenact.retarget_episode(episode, reenact.load_robot("g1"))
    assert reference.joint_pos[0, reference.joint_names.index("right_elbow_joint")] == episode.joint_pos[0, 10]
    assert "left_arm, right_arm go to the joints of g1 in their order" in " ".join(reference.notes)


@pytest.mark.parametrize("robot_type", ["GR1ArmsOnly", "agibot_g1", "new_embodiment"])
def test_another_types_slices_drive_the_g1_only_through_the_suggested_map(tmp_path, robot_type):
    data = two_sliced_arms(tmp_path, robot_type)
    with pytest.raises(InputError, match=f"No built-in robot has the type '{robot_type}'"):
        reenact.replay(data, out=tmp_path / "run")
    with pytest.raises(InputError, match="blank lines") as refusal:
        played(data, "g1")
    joints = played(data, "g1", columns=guess_in(refusal, tmp_path))
    assert joints["right_elbow_joint"] == pytest.approx(0.2 * swings(columns=14)[-1, 10], abs=0.01)


def test_an_episode_in_another_chunk_keeps_its_video(tmp_path):
    features = {"observation.state": {"dtype": "float32", "names": list(ARM_NAMES)}, "top": {"dtype": "video"}}
    videos = "videos/chunk-{episode_chunk:03d}/{video_key}/episode_{episode_index:06d}.mp4"
    root = write_lerobot(tmp_path, info={"chunks_size": 1, "features": features, "video_path": videos})
    saved(root / (name := "videos/chunk-000/top/episode_000002.mp4"), "a video")
    assert open_dataset(root)[2].origin.videos["top"].file == name
