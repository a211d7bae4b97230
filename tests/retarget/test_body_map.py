import mujoco
import numpy as np
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

import reenact
from reenact.errors import InputError
from reenact.kinematics.forward import Kinematics
from reenact.paths import config_dir
from reenact.robots.body_map import BodyMap, body_map
from support.commands import report_of
from support.datasets import load
from support.legged import Link, X, Y, Z, biped, quadruped, walk, write_mjcf, write_urdf
from support.person import SIDES, posed, walking, write_bvh

PAIRS = ("hip", "knee", "ankle", "shoulder", "elbow", "wrist")


@pytest.fixture(scope="module")
def person():
    return walking(1.2, 50)


@pytest.fixture(scope="module")
def episode(tmp_path_factory, person):
    return load(write_bvh(tmp_path_factory.mktemp("walk") / "a.bvh", person))


def poses(robot, reference, *links):
    return Kinematics(robot).poses(links, reference.joint_pos, reference.root_pose)


def degrees_off(robot, reference, person, first, second):
    own = np.diff(poses(robot, reference, first, second)[..., :3], axis=1)[:, 0]
    wanted = person.points[second] - person.points[first]
    cosines = (own * wanted).sum(axis=1) / np.linalg.norm(own, axis=1) / np.linalg.norm(wanted, axis=1)
    return np.degrees(np.arccos(cosines.clip(-1, 1))).mean()


@pytest.mark.parametrize("name", ["g1", "t1", "h1"])
def test_the_inferred_map_is_the_one_in_a_built_in_robots_file(tmp_path, request, name):
    if name == "h1":
        request.getfixturevalue("menagerie")
    config = yaml.safe_load((config_dir() / f"robots/{name}.yaml").read_text())
    (file := tmp_path / "mine.yaml").write_text(yaml.safe_dump({"model": config["model"]}))
    [note] = body_map(reenact.load_robot(file))[1]
    assert yaml.safe_load(note[note.index("{") : -1]) == config["body"]


@settings(max_examples=25)
@given(st.sampled_from(["hanging", "out", "bent"]), st.booleans(), st.integers(0, 3), st.floats(0.2, 2), st.randoms())
def test_the_map_does_not_depend_on_names_order_size_or_heading(tmp_path, arms, torso_is_base, quarters, size, random):
    base = biped(arms, torso_is_base)
    links = [link for link, _ in walk(base)]
    names = dict(
        zip((link.name for link in links), random.sample([link.name for link in links], len(links)), strict=True)
    )
    for link in links:
        link.name = names[link.name]
        random.shuffle(link.children)
    turn = size * Rotation.from_euler("z", 90 * quarters, degrees=True).as_matrix().round()
    found, _ = body_map(reenact.load_robot(write_mjcf(tmp_path / "a.xml", base, turn)))
    pairs = {part: (names[f"left_{part}"], names[f"right_{part}"]) for part in PAIRS}
    assert found == BodyMap(pelvis=names["pelvis"], chest=names["chest"], head=names["head"], **pairs)


@pytest.mark.parametrize(
    ("arms", "torso_is_base", "heading"), [("out", True, 0), ("bent", False, 180), (None, False, 90)]
)
def test_a_model_with_no_yaml_file_walks_as_the_person(tmp_path, person, episode, arms, torso_is_base, heading):
    turn = Rotation.from_euler("z", heading, degrees=True).as_matrix().round()
    robot = reenact.load_robot(write_mjcf(tmp_path / "a.xml", biped(arms, torso_is_base), turn))
    reference = reenact.retarget_episode(episode, robot)
    assert reference.report["retargeting"]["scale"] == pytest.approx(0.8 / 0.82, abs=0.001)
    assert sum("Body map inferred" in note for note in reference.notes) == 1
    for side in SIDES:
        for a, b in (("hip", "knee"), ("knee", "ankle"), ("shoulder", "elbow"), ("elbow", "wrist"))[: 4 if arms else 2]:
            assert degrees_off(robot, reference, person, f"{side}_{a}", f"{side}_{b}") < 4
    lowest = list(map(Kinematics(robot).lowest_point, reference.joint_pos, reference.root_pose))
    assert np.abs(lowest).max() < 0.003


def test_a_sole_that_is_pitched_at_zero_is_put_flat_on_the_floor(tmp_path, person, episode):
    text = (file := write_mjcf(tmp_path / "a.xml", biped(None))).read_text()
    file.write_text(text.replace('size="0.1 0.04 0.01"', 'size="0.1 0.04 0.01" euler="0 -12 0"'))
    reference = reenact.retarget_episode(episode, robot := reenact.load_robot(file))
    foot = Rotation.from_quat(poses(robot, reference, "left_ankle")[:, 0, 3:], scalar_first=True)
    up = (foot * Rotation.from_euler("y", -12, degrees=True)).apply(Z)
    stands = np.linalg.norm(np.gradient(person.points["left_toe"], axis=0), axis=1) < 1e-9
    assert stands.sum() > 10 and up[stands, 2].min() > np.cos(np.radians(2))


def test_links_whose_origins_are_off_along_their_axes_give_the_same_motion(tmp_path, episode):
    plain = reenact.retarget_episode(episode, write_mjcf(tmp_path / "a.xml", base := biped(None)))
    for link, _ in walk(base):
        if link.name.endswith("_hip"):
            link.place = link.place + 0.1 * X
    moved = reenact.retarget_episode(episode, write_mjcf(tmp_path / "b.xml", base))
    assert moved.joint_pos == pytest.approx(plain.joint_pos, abs=0.01)


def test_motors_follow_the_joints_that_they_drive_through_a_gear_or_a_tendon(tmp_path, episode):
    base = biped()
    base.add("gear", 0.1 * X, Z), base.add("pulley", -0.1 * X, Z)
    more = """<equality><joint joint1="left_knee" joint2="gear" polycoef="0 -0.5 0 0 0"/></equality>
      <tendon><fixed range="-1e-4 1e-4"><joint joint="right_knee" coef="1"/><joint joint="pulley" coef="-0.25"/></fixed>
      </tendon>"""
    reference = reenact.retarget_episode(episode, write_mjcf(tmp_path / "a.xml", base, more=more))
    angles = dict(zip(reference.joint_names, reference.joint_pos.T, strict=True))
    assert np.ptp(angles["left_knee"]) > 0.3 and {"gear", "pulley"} <= set(reference.driven)
    assert angles["gear"] == pytest.approx(-2 * angles["left_knee"], abs=1e-3)
    assert angles["pulley"] == pytest.approx(4 * angles["right_knee"], abs=1e-3)


def test_a_motor_follows_a_joint_that_it_drives_through_a_curve(tmp_path, episode):
    (base := biped()).add("gear", 0.1 * X, Z)
    more = '<equality><joint joint1="left_knee" joint2="gear" polycoef="0 1 0.2 0 0"/></equality>'
    reference = reenact.retarget_episode(episode, write_mjcf(tmp_path / "a.xml", base, more=more))
    knee, gear = (reference.joint_pos[:, reference.joint_names.index(name)] for name in ("left_knee", "gear"))
    assert np.ptp(knee) > 0.3 and knee == pytest.approx(gear + 0.2 * gear**2, abs=1e-3)


def test_a_yaml_file_overrides_the_map_entry_by_entry(tmp_path):
    write_mjcf(tmp_path / "a.xml", biped())
    (file := tmp_path / "a.yaml").write_text("model: a.xml\nbody: {head: neck, wrist: null}")
    found, [note] = body_map(reenact.load_robot(file))
    assert (found.head, found.wrist, found.knee) == ("neck", None, ("left_knee", "right_knee"))
    assert "knee:" in note and "head:" not in note


def test_a_urdf_has_a_free_base_only_if_it_has_legs(tmp_path):
    (armless := biped(None)).children.pop(0)
    torso = biped(torso_is_base=True)
    torso.children.pop(0)
    for base, has_legs in ((biped(), True), (armless, True), (quadruped(), True), (torso, False)):
        robot = reenact.load_robot(write_urdf(tmp_path / "a.urdf", base))
        assert (robot.floating, robot.default_scene) == ((True, "floor") if has_legs else (False, "bench"))
    write_urdf(tmp_path / "a.urdf", biped())
    (file := tmp_path / "a.yaml").write_text("model: a.urdf")
    assert not reenact.load_robot(file).floating


def test_contact_pairs_and_the_keyframe_come_from_the_scene_beside_the_model(tmp_path):
    base = Link("block", np.zeros(3))
    base.add("lid", 0.1 * Z, Y)
    file = write_mjcf(tmp_path / "a.xml", base, geom='contype="0" conaffinity="0"')
    (tmp_path / "scene.xml").write_text("""<mujoco><include file="a.xml"/>
      <worldbody><geom name="floor" type="plane" size="0 0 1"/><geom name="wall" size="1"/></worldbody>
      <contact><pair geom1="block" geom2="floor" friction="0.7 0.7"/><pair geom1="lid" geom2="wall"/></contact>
      <keyframe><key name="home" qpos="0 0 1 1 0 0 0 0.3"/></keyframe></mujoco>""")
    robot = reenact.load_robot(file)
    mujoco.mj_forward(robot.model, data := mujoco.MjData(robot.model))
    assert data.ncon and (data.contact.friction[:, 0] == 0.7).all()
    assert robot.home.tolist() == [0.3]


def test_a_quadruped_plays_its_own_motion_and_refuses_a_persons(tmp_path, episode):
    robot = reenact.load_robot(file := write_mjcf(tmp_path / "dog.xml", quadruped()))
    with pytest.raises(InputError, match=r"dog has 4 legs.*Give a motion of dog's own joints"):
        reenact.retarget_episode(episode, robot)
    rows = np.zeros((45, 19))
    rows[:, 0], rows[:, 2], rows[:, 3] = 0.5 * np.arange(45) / 30, 0.4, 1
    header = ",".join(["root_x,root_y,root_z,root_qw,root_qx,root_qy,root_qz", *robot.joint_names])
    np.savetxt(tmp_path / "glide.csv", rows, delimiter=",", header=header, comments="")
    [run] = reenact.replay(tmp_path / "glide.csv", robot=file, controller="kinematic", out=tmp_path / "run")
    [finding] = report_of(run)["findings"]
    assert finding["kind"] == "foot_slide" and finding["subject"].endswith("calf")
    assert finding["value"] == pytest.approx(0.5, abs=0.01)


def test_a_menagerie_model_is_found_by_its_name_alone(menagerie):
    assert reenact.load_robot("unitree_h1").source == "menagerie:unitree_h1"


def test_a_robot_with_a_heavy_backpack_stands_with_its_centre_of_mass_over_its_feet(tmp_path):
    base = biped()
    base.children[0].add("pack", 0.2 * Z - 0.35 * X, Z, (0, 0, 0), (0.1, 0.1, 0.1))
    robot = reenact.load_robot(write_mjcf(tmp_path / "a.xml", base))
    still = posed({"left_elbow": np.zeros((60, 3))}, 50, np.tile((0, 0, 0.96), (60, 1)))
    reference = reenact.retarget_episode(load(write_bvh(tmp_path / "a.bvh", still)), robot)

    def ahead_of_ankle(qpos):
        data = mujoco.MjData(robot.model)
        data.qpos = qpos
        mujoco.mj_forward(robot.model, data)
        return data.subtree_com[1, 0] - data.body("left_ankle").xpos[0]

    # The sole reaches from 6 cm behind the ankle to 14 cm ahead of it.
    assert ahead_of_ankle(robot.model.qpos0) < -0.1
    assert -0.04 < ahead_of_ankle(np.r_[reference.root_pose[30], reference.joint_pos[30]]) < 0.12
