from dataclasses import replace

import msgspec
import mujoco
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.transform import Rotation

from reenact.data import Episode
from reenact.errors import InputError
from reenact.retarget import retarget
from reenact.robots import Robot, load_robot
from reenact.settings import RetargetSettings
from support.datasets import G1_JOINTS, load, sway, write_csv

SETTINGS = RetargetSettings()


def episode_of(motion, **changes):
    root_pose = motion.qpos()[:, :7]
    episode = Episode(
        index=0, source="clip", time=motion.time, joint_names=G1_JOINTS, joint_pos=motion.joints, root_pose=root_pose
    )
    return replace(episode, **changes)


def named(*names, value=0.25):
    return episode_of(sway(4), joint_names=names, joint_pos=np.full((4, len(names)), value), root_pose=None)


def posed(robot, reference, frame, lift=0.0):
    data = mujoco.MjData(robot.model)
    data.qpos = np.r_[reference.root_pose[frame], reference.joint_pos[frame]]
    data.qpos[2] += lift
    mujoco.mj_forward(robot.model, data)
    return data


def on_the_floor(robot, reference, frame):
    """Whether MuJoCo finds contacts with the floor a millimetre lower, and none a millimetre higher."""
    floor = robot.model.geom("floor").id
    contacts = (posed(robot, reference, frame, lift).contact for lift in (-0.001, 0.001))
    return [bool(((each.geom == floor).any(axis=1) & (each.dist < 0)).any()) for each in contacts] == [True, False]


@pytest.fixture
def slider(tmp_path):
    (tmp_path / "arm.xml").write_text(
        """<mujoco><worldbody><body name="base"><geom size=".1"/>
        <body name="a"><joint name="left_elbow_joint"/><geom size=".1"/>
        <body name="b"><joint name="finger" type="slide" range="0 .04"/><geom size=".1"/></body></body>
        </body></worldbody></mujoco>"""
    )
    (tmp_path / "arm.yaml").write_text("model: arm.xml")
    return load_robot(str(tmp_path / "arm.yaml"))


def test_an_episode_at_the_control_rate_keeps_its_values(g1):
    episode = episode_of(sway(77, 50), joint_vel=np.ones((77, 29)))
    before = episode.root_pose.copy()
    reference = retarget(episode, g1, SETTINGS)
    assert_array_equal(reference.joint_pos, episode.joint_pos)
    assert_array_equal(reference.joint_vel, episode.joint_vel)
    assert_array_equal(np.delete(reference.root_pose, 2, axis=1), np.delete(before, 2, axis=1))
    assert np.ptp(reference.root_pose[:, 2] - before[:, 2]) < 1e-12
    assert_array_equal(episode.root_pose, before)
    assert reference.whole_body and on_the_floor(g1, reference, 0)


@pytest.mark.parametrize("fps", [10, 29.932, 30, 50, 59.99999, 120])
def test_twenty_seconds_are_the_first_thousand_frames_at_any_rate(g1, tmp_path, fps):
    path = write_csv(tmp_path / "a.csv", sway(int(21 * fps), fps).qpos())
    whole = retarget(load(path, source_fps=fps), g1, SETTINGS)
    part = retarget(load(path, source_fps=fps, duration=20.0), g1, SETTINGS)
    assert part.frames == 1000
    for series in ("joint_pos", "joint_vel", "root_pose", "root_vel"):
        assert_allclose(getattr(part, series), getattr(whole, series)[:1000], atol=1e-12)


@given(fps=st.floats(5, 240), spin=st.floats(-4, 4), seed=st.integers(0, 1000))
def test_steady_motion_is_resampled_exactly_whatever_the_quaternions_signs(g1, fps, spin, seed):
    random = np.random.default_rng(seed)
    start, axis = Rotation.from_quat(random.normal(size=4)), np.array([0.6, 0, 0.8])

    def pose(time):
        rotation = start * Rotation.from_rotvec(np.outer(time * spin, axis))
        return np.column_stack([time, -2 * time, np.ones_like(time), rotation.as_quat(scalar_first=True)])

    time = np.arange(int(fps) + 1) / fps
    poses = pose(time)
    poses[:, 3:] *= random.choice([-1, 1], (len(time), 1))
    episode = episode_of(sway(len(time), fps), joint_pos=np.outer(time, np.full(29, 0.2)), root_pose=poses)
    reference = retarget(episode, g1, SETTINGS)
    grid = np.arange(reference.frames) / 50
    assert grid[-1] - 1e-6 <= time[-1] < grid[-1] + 0.02
    assert_allclose(reference.joint_pos[:, 3], 0.2 * grid, atol=1e-6)
    assert_allclose(np.abs((reference.root_pose[:, 3:] * pose(grid)[:, 3:]).sum(axis=1)), 1)
    assert_allclose(reference.joint_vel, 0.2, atol=1e-5)
    assert_allclose(reference.root_vel, np.tile([1, -2, 0, *axis * spin], (len(grid), 1)), atol=1e-5)


def test_an_episode_shorter_than_a_tick_is_one_still_frame(g1):
    reference = retarget(episode_of(sway(2, 120)), g1, SETTINGS)
    assert (reference.frames, reference.root_vel.tolist()) == (1, [[0] * 6])


def test_the_base_is_placed_so_that_the_dances_torso_is_where_the_clip_has_it(g1):
    episode = load("sample:dance", duration=20.0)
    reference = retarget(episode, g1, SETTINGS)
    assert reference.frames == 1000 and on_the_floor(g1, reference, 0)
    for frame in (0, 400, 999):
        torso = posed(g1, reference, frame).body("torso_link")
        assert_allclose(np.r_[torso.xpos, torso.xquat], episode.root_pose[frame], atol=0.003)


def test_a_motion_that_starts_in_the_air_lands_on_the_floor(g1):
    time = np.arange(100) / 50
    poses = np.tile([0, 0, 0, 1.0, 0, 0, 0], (100, 1))
    poses[:, 2] = 1 + np.maximum(0, 0.4 - 4.9 * time**2)
    reference = retarget(episode_of(sway(100, 50), root_pose=poses, joint_pos=np.zeros((100, 29))), g1, SETTINGS)
    assert on_the_floor(g1, reference, 99)
    assert "0.40 m in the air" in reference.notes[-1]


def test_objects_rise_with_the_robot_and_other_tracks_do_not(g1):
    motion = sway()
    poses = motion.qpos()[:, :7] - [0, 0, 2, 0, 0, 0, 0]
    tracks, objects = {"grip": motion.time[:, None]}, {"box": poses}
    reference = retarget(episode_of(motion, root_pose=poses, tracks=tracks, objects=objects), g1, SETTINGS)
    assert on_the_floor(g1, reference, 0)
    assert_array_equal(reference.objects["box"], reference.root_pose)
    assert_allclose(reference.tracks["grip"][:, 0], np.arange(reference.frames) / 50)


def test_real_arm_motion_stands_at_the_origin_and_lists_what_is_left_over(g1, samples):
    episode = load(samples / "lerobot_g1_inspire")
    reference = retarget(episode, g1, SETTINGS)
    assert (reference.driven, reference.whole_body) == (G1_JOINTS[15:], False)
    assert_allclose(reference.joint_pos[::5, 15:], episode.joint_pos[::3, :14])
    assert_array_equal(reference.joint_pos[-1, :6], [-0.312, 0, 0, 0.669, -0.363, 0])
    assert_array_equal(np.delete(reference.root_pose[-1], 2), [0, 0, 1, 0, 0, 0])
    assert on_the_floor(g1, reference, 0) and not reference.root_vel.any()
    assert all(name in " ".join(reference.notes) for name in (*episode.joint_names[14:], *G1_JOINTS[:15]))


@pytest.mark.parametrize("index", range(5))
def test_real_motions_start_on_the_floor_and_give_the_same_bits_twice(g1, samples, index):
    first, second = (retarget(load(samples / "g1_motions", index), g1, SETTINGS) for _ in range(2))
    assert on_the_floor(g1, first, 0)
    for series in ("joint_pos", "joint_vel", "root_pose", "root_vel"):
        assert getattr(first, series).tobytes() == getattr(second, series).tobytes()


@pytest.mark.parametrize(
    "name", ["kLeftElbow", "left_elbow", "LEFT_ELBOW_JOINT", "left_elbow_joint_dof", "kLeftElbow.q", "Left Elbow.pos"]
)
def test_other_spellings_find_the_joint(g1, name):
    reference = retarget(named(name, "left_elbow.vel"), g1, SETTINGS)
    assert (reference.driven, reference.joint_pos[0, 18]) == (("left_elbow_joint",), 0.25)


def test_an_alias_wins_over_a_likeness(g1):
    robot = Robot(g1.path, msgspec.structs.replace(g1.config, aliases={"left_elbow": "right_elbow_joint"}))
    assert retarget(named("left_elbow"), robot, SETTINGS).driven == ("right_elbow_joint",)


@pytest.mark.parametrize(
    ("episode", "message"),
    [
        (named("left_elbw", "tail"), "none matches.*Did you mean 'left_elbow_joint'.*aliases"),
        (named("left_elbow", "kLeftElbow"), "both name left_elbow_joint"),
        (named("left_elbow", value=45.0), "frame 0: left_elbow is 45.*in degrees, pass --angle-unit deg"),
        (named("left_elbow", value=2048.0), "must be in radians"),
    ],
)
def test_names_and_units_that_do_not_fit_are_refused(g1, episode, message):
    with pytest.raises(InputError, match=f"clip.*{message}"):
        retarget(episode, g1, SETTINGS)


def test_a_small_overshoot_is_noted_and_kept(g1):
    reference = retarget(named("waist_pitch", value=0.72), g1, SETTINGS)
    assert reference.joint_pos[0, 14] == 0.72
    assert "waist_pitch_joint by 0.20" in " ".join(reference.notes)


def test_millimetres_on_a_sliding_joint_are_refused(slider):
    with pytest.raises(InputError, match="convert its column to metres"):
        retarget(named("finger", value=30.0), slider, SETTINGS)


def test_a_bolted_robot_plays_the_joints_of_a_whole_body_motion_and_says_so(slider):
    reference = retarget(episode_of(sway()), slider, SETTINGS)
    assert (reference.root_pose, reference.whole_body, reference.driven) == (None, False, ("left_elbow_joint",))
    assert "has a fixed base" in reference.notes[-1]
