import gc
from dataclasses import replace

import av
import numpy as np
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

import reenact
from reenact.errors import InputError
from reenact.kinematics.collisions import CollisionModel
from reenact.kinematics.forward import Kinematics
from reenact.kinematics.whole_body import WholeBodyIk
from reenact.paths import config_dir
from support.commands import report_of
from support.datasets import G1_JOINTS, load
from support.person import SIDES, posed, walking, walking_angles, write_bvh

SOLE = np.array([(-0.05, 0.025, -0.035), (-0.05, -0.025, -0.035), (0.12, 0.03, -0.035), (0.12, -0.03, -0.035)])


def retargeted(tmp_path, person, robot):
    return reenact.retarget_episode(load(write_bvh(tmp_path / "a.bvh", person)), robot)


def links(robot, reference, *names):
    return Kinematics(robot).poses(names, reference.joint_pos, reference.root_pose)


def joint(reference, name):
    return reference.joint_pos[:, reference.joint_names.index(name)]


def assert_feasible(robot, reference):
    kinematics, (lower, upper) = Kinematics(robot), robot.limits.T
    assert ((lower <= reference.joint_pos) & (reference.joint_pos <= upper)).all()
    assert np.abs(reference.joint_vel).max() < 20
    assert min(map(kinematics.lowest_point, reference.joint_pos, reference.root_pose)) > -0.003
    qpos = kinematics.qpos_of(reference.joint_pos, reference.root_pose)
    assert CollisionModel(robot, robot.model).contacts(qpos, 0).distance.min(initial=0) > -0.002


@pytest.mark.parametrize("name", ["g1", "t1", "h1"])
def test_limbs_point_as_the_persons_do_on_each_robot(tmp_path, request, name):
    if name == "h1":
        request.getfixturevalue("menagerie")
    robot, person = reenact.load_robot(name), walking(fps=50)
    reference, body = retargeted(tmp_path, person, robot), robot.config.body
    assert_feasible(robot, reference)
    for place, side in enumerate(SIDES):
        for a, b in (("hip", "knee"), ("knee", "ankle"), ("shoulder", "elbow")):
            ends = links(robot, reference, getattr(body, a)[place], getattr(body, b)[place])[..., :3]
            own, wanted = ends[:, 1] - ends[:, 0], person.points[f"{side}_{b}"] - person.points[f"{side}_{a}"]
            cosine = (own * wanted).sum(axis=1) / np.linalg.norm(own, axis=1) / np.linalg.norm(wanted, axis=1)
            assert np.degrees(np.arccos(cosine.clip(-1, 1))).mean() < 4


def test_planted_feet_stay_put_and_flat_although_the_source_drifts_and_jitters(tmp_path, g1):
    angles, clean = walking_angles(fps=50), walking(fps=50)
    noise = np.random.default_rng(0).normal(0, 0.01, (120, 3))
    drift = np.outer(np.arange(120) / 50, (0.04, 0.03, 0.08))
    person = posed(angles | {"left_shoulder": angles["left_shoulder"] + noise}, 50, clean.points["pelvis"] + drift)
    reference = retargeted(tmp_path, person, g1)
    for side in SIDES:
        foot = links(g1, reference, f"{side}_ankle_roll_link")[:, 0]
        sole = np.stack([foot[:, :3] + Rotation.from_quat(foot[:, 3:], scalar_first=True).apply(p) for p in SOLE], 1)
        stands = np.linalg.norm(np.gradient(clean.points[f"{side}_toe"], axis=0), axis=1) < 1e-9
        assert stands.sum() > 40
        assert np.linalg.norm(np.gradient(sole, axis=0), axis=2)[stands].mean() * 50 < 0.005
        assert np.abs(sole[stands, :, 2]).max() < 0.004
    assert np.diff(joint(reference, "left_shoulder_pitch_joint"), 2).std() < np.diff(noise[:, 1], 2).std() / 4
    assert any("rises and falls by 0.19 m" in note for note in reference.notes)


def test_a_wrist_turns_as_the_persons_and_a_knee_bends_forwards(tmp_path, g1):
    angles = walking_angles(fps=50)
    reference = retargeted(tmp_path, posed(angles, 50), g1)
    for side in SIDES:
        # The G1's roll axis points along the forearm, and the person's Z axis back up it.
        assert joint(reference, f"{side}_wrist_roll_joint") == pytest.approx(-angles[f"{side}_wrist"][:, 2], abs=0.08)
        assert joint(reference, f"{side}_knee_joint").min() > 0.05


def test_a_rigs_tilted_pelvis_does_not_bend_an_upright_robot(tmp_path, g1):
    angles, tilt = walking_angles(), np.tile((0, 0.35, 0), (72, 1))
    angles |= {"pelvis": tilt, "spine": -1.4 * tilt} | {f"{side}_hip": angles[f"{side}_hip"] - tilt for side in SIDES}
    assert np.abs(joint(retargeted(tmp_path, posed(angles), g1), "waist_pitch_joint")).max() < 0.2


def test_a_motion_of_an_unknown_humanoid_is_not_taken_for_the_g1s():
    names = (*G1_JOINTS[:12], "torso_joint", *G1_JOINTS[15:])
    joint_pos, root = np.full((9, 27), np.linspace(0, 0.1, 9)[:, None]), np.tile([0, 0, 1, 1, 0, 0, 0.0], (9, 1))
    episode = reenact.Episode(time=np.arange(9) / 50, joint_names=names, joint_pos=joint_pos, root_pose=root)
    for robot in ("g1", "t1"):
        [finding] = reenact.retarget_episode(episode, robot).data_findings
        assert (finding.kind, "torso_joint" in finding.text) == ("unplayed", True)


def test_a_jump_keeps_its_flight(tmp_path, g1):
    time = np.arange(100) / 50
    angles = {
        name: np.tile(series[15], (100, 1)) for name, series in walking_angles(fps=50).items() if "shoulder" in name
    }
    height = np.maximum(0, 0.3 - 9.81 / 2 * (time - 1) ** 2)
    reference = retargeted(tmp_path, posed(angles, 50, np.outer(0.96 + height, (0, 0, 1))), g1)
    assert np.ptp(reference.root_pose[:, 2]) == pytest.approx(0.3 * reference.report["retargeting"]["scale"], abs=0.025)


@settings(max_examples=8)
@given(st.integers(0, 10_000))
def test_any_waving_of_the_arms_stays_within_what_the_robot_can_do(tmp_path, g1, seed):
    random, angles = np.random.default_rng(seed), walking_angles(2)
    wave = np.sin(np.arange(60)[:, None] / 30 * random.uniform(1, 4, 8) + random.uniform(0, 6, 8))
    for side, own in zip(SIDES, np.split(wave, 2, axis=1), strict=True):
        angles[f"{side}_shoulder"] = own[:, :3] * (0.7 * SIDES[side], 1.0, 0.8) + (0.6 * SIDES[side], -0.6, 0)
        angles[f"{side}_elbow"] = np.outer(own[:, 3] - 1.1, (0, 1, 0))
    assert_feasible(g1, retargeted(tmp_path, posed(angles), g1))


def test_a_long_motion_has_no_seam_and_two_frames_are_enough(tmp_path, g1):
    reference = retargeted(tmp_path, walking(24, 50), g1)
    steps = np.diff(reference.joint_pos, axis=0)
    assert steps[900:1100] == pytest.approx(steps[300:500], abs=0.025)
    assert retargeted(tmp_path, walking(2 / 120, 120), g1).frames == 1


@pytest.mark.parametrize("has_root", [True, False])
def test_a_g1s_t_pose_is_a_t_pose_on_the_t1(has_root):
    pose = dict.fromkeys(G1_JOINTS if has_root else G1_JOINTS[15:], 0.0)
    for side, sign in SIDES.items():
        pose |= {f"{side}_shoulder_roll_joint": sign * np.pi / 2, f"{side}_elbow_joint": np.pi / 2}
    root = np.tile([0, 0, 0.79, 1, 0, 0, 0.0], (20, 1)) if has_root else None
    episode = reenact.Episode(
        time=np.arange(20) / 50, joint_names=tuple(pose), joint_pos=np.tile([*pose.values()], (20, 1)), root_pose=root
    )
    t1 = reenact.load_robot("t1")
    reference = reenact.retarget_episode(episode, t1)
    ends = links(t1, reference, "AL2", "left_hand_link", "AR2", "right_hand_link")[-1, :, :3]
    assert ends[1::2] - ends[::2] == pytest.approx(np.array([(0, 0.425, 0), (0, -0.425, 0)]), abs=0.05)
    assert reference.whole_body == ("Left_Knee_Pitch" in reference.driven) == has_root


def test_a_g1_moves_alike_without_its_map_and_a_wrong_map_is_refused(tmp_path, g1):
    episode, config = load(write_bvh(tmp_path / "a.bvh")), yaml.safe_load((config_dir() / "robots/g1.yaml").read_text())
    (file := tmp_path / "mine.yaml").write_text(
        yaml.safe_dump({key: config[key] for key in ("model", "home", "policies")})
    )
    assert np.array_equal(
        reenact.retarget_episode(episode, file).joint_pos, reenact.retarget_episode(episode, g1).joint_pos
    )
    file.write_text(yaml.safe_dump({"model": config["model"], "body": config["body"] | {"knee": ["pelvis", "pelvis"]}}))
    with pytest.raises(InputError, match="pelvis is not the link that the left knee turns"):
        reenact.retarget_episode(episode, file)
    (file := tmp_path / "ball.xml").write_text(
        '<mujoco><worldbody><body name="a"><freejoint/><geom size="1"/>'
        '<body name="b"><joint name="j"/><geom size="1"/></body></body></worldbody></mujoco>'
    )
    with pytest.raises(InputError, match=r"(?s)Its links are a, b.*body:.*hip: \[LEFT, RIGHT\]"):
        reenact.retarget_episode(episode, file)
    with pytest.raises(InputError, match="skeleton needs left_hip"):
        reenact.retarget_episode(replace(episode, skeleton=replace(episode.skeleton, points={})), g1)


def test_videos_show_the_skeleton_unless_they_are_plain(tmp_path):
    [run] = reenact.replay(write_bvh(tmp_path / "a.bvh"), controller="kinematic", duration=0.5, out=tmp_path / "run")
    counts = []
    for plain in (False, True):
        files = reenact.render_trace(run, camera="follow", fps=4, plain=plain, out=tmp_path / str(plain))
        with av.open(next(file for file in files if file.suffix == ".mp4")) as video:
            red, _, blue = next(video.decode()).to_ndarray(format="rgb24").astype(int).T
        counts.append((red - blue > 80).sum())
    assert counts[0] > 500 and counts[1] == 0


def test_cmus_walk_stays_up_in_physics(samples, tmp_path):
    [run] = reenact.replay(samples / "human/bvh/cmu_12_01_walk.bvh", controller="twist2", out=tmp_path)
    report = report_of(run)
    assert report["success"] and report["tracking"]["mpjpe_local_mm"] < 60
    assert report["retargeting"]["limb_error_mean_deg"] < 4


@pytest.mark.slow
@pytest.mark.parametrize("robot", ["g1", "t1", "h1"])
def test_cmus_jumps_have_no_finding_on_any_robot(samples, menagerie, tmp_path, robot):
    [run] = reenact.replay(samples / "human/bvh/cmu_01_01_jumps.bvh", robot=robot, controller="kinematic", out=tmp_path)
    assert report_of(run)["findings"] == []


def test_a_solver_is_freed_without_the_garbage_collector(tmp_path, g1):
    gc.collect()
    gc.disable()
    try:
        retargeted(tmp_path, walking(), g1)
        assert not any(type(each) is WholeBodyIk for each in gc.get_objects())
    finally:
        gc.enable()
