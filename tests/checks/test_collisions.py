import mujoco
import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

import reenact
from reenact.geometry.rotations import about_z
from reenact.kinematics.collisions import CollisionModel, Contacts
from reenact.kinematics.overlaps import find_overlaps
from reenact.kinematics.sweep import sweep
from reenact.scenes import choose_scene, collision_scene
from support.collisions import deepest
from support.commands import report_of
from support.handumi import reaching, write_recording, write_table

# A rod of 0.5 m and 1 cm in radius that turns about the vertical, with two fingers at its end.
ROD = """<mujoco><compiler angle="radian"/><worldbody><body name="base" pos="0 0 0.3">
<body name="rod"><joint name="turn" axis="0 0 1"/><geom type="capsule" size="0.01" fromto="0 0 0 0.4 0 0" {0}/>
<body name="palm" pos="0.45 0 0"><joint name="roll" axis="1 0 0"/><geom size="0.01" {0}/>
<body name="finger" pos="0.05 0 0"><joint name="finger" type="slide" axis="0 1 0" range="0 0.02"/>
<geom size="0.01" {0}/></body></body></body></body></worldbody></mujoco>"""


def found(folder):
    return {each["subject"]: each for each in report_of(folder)["findings"] if each["kind"] == "collision"}


def swing(tmp_path, angles, objects, shapes="", **settings):
    (tmp_path / "rod.xml").write_text(ROD.format(shapes))
    (tmp_path / "scene.yaml").write_text(yaml.safe_dump({"objects": objects}))
    motion = reenact.Episode(time=np.arange(len(angles)) / 50, joint_names=("turn",), joint_pos=np.c_[angles])
    files = {"robot": tmp_path / "rod.xml", "scene": tmp_path / "scene.yaml", "out": tmp_path / "run"}
    return reenact.replay(motion, **files, **{"controller": "kinematic"} | settings)[0]


def post(distance, **more):
    return {"shape": "cylinder", "size": [0.02, 0.2], "position": [distance, 0, 0.2]} | more


def test_the_pair_the_depth_and_the_times_are_those_of_the_geometry(tmp_path):
    [finding] = found(swing(tmp_path, np.linspace(-0.5, 0.5, 101), {"post": post(0.3)})).values()
    reach = np.arcsin(0.029 / 0.3) / 0.5
    assert (finding["subject"], finding["worst_time"]) == ("rod / post", pytest.approx(1, abs=0.021))
    assert finding["value"] == pytest.approx(0.03, abs=0.003)
    assert finding["ranges"] == [pytest.approx([1 - reach, 1 + reach], abs=0.021)]


@pytest.mark.parametrize("angles", [(-0.5, 0.5), (-1.5, 1.5)])
def test_a_post_that_is_passed_between_two_frames_is_found(tmp_path, angles):
    [finding] = found(swing(tmp_path, np.repeat(angles, 10), {"post": post(0.3)})).values()
    assert 9 / 50 < finding["worst_time"] < 10 / 50


def test_shapes_collide_even_where_the_model_keeps_them_from_it(tmp_path):
    folder = swing(tmp_path, np.linspace(-0.5, 0.5, 51), {"post": post(0.3)}, 'contype="8" conaffinity="0"')
    assert list(found(folder)) == ["rod / post"]


def test_a_robot_without_shapes_is_not_called_checked(tmp_path):
    folder = swing(tmp_path, np.linspace(-0.5, 0.5, 51), {"post": post(0.3)}, 'contype="0" conaffinity="0"')
    assert "collision" not in report_of(folder)["checks"]


@pytest.mark.parametrize(
    ("item", "subjects"),
    [
        (post(0.475, mass=0.1), []),
        (post(0.475), ["finger / item", "palm / item"]),
        (post(0.51, mass=0.1), ["finger / item"]),
        (post(0.3, mass=0.1), ["rod / item"]),
    ],
)
def test_only_a_loose_object_between_the_fingers_may_be_touched(tmp_path, item, subjects):
    findings = found(swing(tmp_path, np.linspace(-0.5, 0.5, 51), {"item": item}))
    assert sorted(pair for subject, each in findings.items() for pair in (subject, *each["related"])) == subjects


def test_two_arms_that_overlap_at_home_still_collide(tmp_path):
    (tmp_path / "rod.xml").write_text(ROD.format(""))
    copies = {"left": {"position": [0, 0, 0]}, "right": {"position": [0.2, -0.2, 0], "yaw_deg": 90}}
    (tmp_path / "pair.yaml").write_text(yaml.safe_dump({"model": "rod.xml", "copies": copies}))
    motion = reenact.Episode(time=np.arange(3) / 50, joint_names=("left_turn",), joint_pos=np.zeros((3, 1)))
    [folder] = reenact.replay(motion, robot=tmp_path / "pair.yaml", out=tmp_path / "run")
    assert list(found(folder)) == ["left_rod / right_rod"]


def test_links_of_one_chain_may_overlap_as_deeply_as_at_home_and_are_named(tmp_path):
    rest = '<body name="base" pos="0 0 0.3"><geom size="0.02" pos="0.5 -0.025 0"/>'
    (tmp_path / "rod.xml").write_text(ROD.format("").replace('<body name="base" pos="0 0 0.3">', rest))
    for angle, subjects in ((0.0, []), (-0.02, ["base / finger"])):
        motion = reenact.Episode(time=np.arange(3) / 50, joint_names=("turn",), joint_pos=np.full((3, 1), angle))
        [folder] = reenact.replay(motion, robot=tmp_path / "rod.xml", out=tmp_path / str(angle))
        assert list(found(folder)) == subjects and any("base / finger" in note for note in report_of(folder)["notes"])


def test_an_arm_that_goes_through_its_table_is_found_in_the_reference_and_in_physics(tmp_path):
    poses = [{"left_joint2": a, "left_joint3": b} for a, b in ((0, 0), (2.9, -1.2), (2.9, -1.2))]
    keyframes = [{"time": 2 * number, "joints": pose} for number, pose in enumerate(poses)]
    (tmp_path / "down.yaml").write_text(yaml.safe_dump({"keyframes": keyframes}))
    [folder] = reenact.replay(tmp_path / "down.yaml", robot="piper", controller="pd", out=tmp_path / "run")
    trace = reenact.Trace(folder)
    wanted, simulated = (each for each in report_of(folder)["findings"] if each["kind"] == "collision")
    assert (wanted["where"], simulated["where"]) == ("reference", "physics") and len(wanted["related"]) > 3
    assert all(
        pair.startswith("left_") and pair.endswith("/ table") for pair in (wanted["subject"], *wanted["related"])
    )
    model, path = trace.header.scene.physics_model(), trace.reference().joint_pos
    assert wanted["value"] == pytest.approx(deepest(model, path[-1:]), abs=0.01)
    assert simulated["value"] == pytest.approx(deepest(model, trace.arrays().qpos), abs=0.001)
    first = wanted["ranges"][0][0]
    assert deepest(model, path[: round(50 * first) - 1]) < 0.001 < deepest(model, path[: round(50 * first) + 2])


def test_a_humanoids_feet_may_stand_on_a_step_but_not_kick_a_wall(g1, tmp_path):
    still = reenact.Episode(time=np.arange(5) / 50, joint_names=("waist_yaw_joint",), joint_pos=np.zeros((5, 1)))
    boxes = {"step": {"size": [1, 1, 0.01]}, "kerb": {"size": [0.1, 1, 0.05], "position": [0.21, 0, 0.05]}}
    (tmp_path / "scene.yaml").write_text(yaml.safe_dump({"objects": boxes}))
    [folder] = reenact.replay(still, controller="kinematic", scene=tmp_path / "scene.yaml", out=tmp_path / "run")
    assert sorted(found(folder)) == ["left_ankle_roll_link / kerb", "right_ankle_roll_link / kerb"]


@pytest.mark.parametrize("name", ["piper", "axol"])
def test_the_deepest_overlap_of_any_pose_is_that_of_the_independent_check(name):
    robot = reenact.load_robot(name)
    scene, rng = CollisionModel(robot, robot.model), np.random.default_rng(0)
    poses = rng.uniform(*robot.limits.T, (60, len(robot.home)))
    depths = [max((each.depths.max() for each in find_overlaps(scene, pose[None])), default=0) for pose in poses]
    assert depths == pytest.approx([deepest(robot.model, [pose]) for pose in poses], abs=0.002)
    assert np.count_nonzero(depths) > 5


@pytest.mark.parametrize(("cut", "fine_stride"), [(1, None), (17, None), (33, None), (17, 0.01)])
def test_a_path_has_the_same_contacts_to_the_last_bit_wherever_it_is_cut(g1, cut, fine_stride):
    scene = CollisionModel(g1, g1.model)
    path = np.tile(scene.home, (40, 1))
    path[:, 7:] += np.random.default_rng(0).normal(0, 0.1, (40, 29)).cumsum(axis=0)

    def rows(*parts):
        contacts = Contacts.joined(parts)
        return np.unique(np.c_[contacts.frame, contacts.geoms, contacts.distance], axis=0)

    whole = rows(sweep(scene, path, 0.0, fine_stride))
    assert (whole[:, 0] % 1).any()
    parts = sweep(scene, path[: cut + 1], 0.0, fine_stride), sweep(scene, path, 0.0, fine_stride, first=cut)
    assert np.array_equal(rows(*parts), whole)


@pytest.mark.parametrize("height", [-0.15, 0.1])
def test_the_table_follows_the_placement_in_physics(tmp_path, height):
    state, table = reaching(60), write_table(tmp_path / "table.yaml", "piper", (0.3, 0, height))
    settings = {"robot": "piper", "controller": "pd", "deployment_calibration": table, "out": tmp_path / "run"}
    [folder] = reenact.replay(write_recording(tmp_path / "data", state), **settings)
    model = reenact.Trace(folder).header.scene.physics_model()
    assert model.body("table").pos[2] + model.geom("table").size[2] == pytest.approx(height)
    assert model.geom("floor").pos[2] < height and report_of(folder)["verdict"] == "faithful"


def test_a_scenes_own_table_keeps_its_outline_and_its_load(tmp_path):
    objects = {"table": {"size": [0.2, 0.3, 0.01], "position": [0.5, 0, 0.04]}, "can": post(0.5), "lamp": post(2)}
    (tmp_path / "scene.yaml").write_text(yaml.safe_dump({"objects": objects}))
    scene = choose_scene(reenact.load_robot("piper"), str(tmp_path / "scene.yaml"), None, (0.3, 0, 0.1, 1, 0, 0, 0), 0)
    assert [each.position[2] for each in scene.config.objects.values()] == pytest.approx([0.25, 0.2, 0.09])
    assert scene.config.objects["table"].size == (0.2, 0.3, 0.01) and "+5.0 cm" in scene.notes[0]


AXOL = reenact.load_robot("axol")


@given(st.floats(-0.5, 0.5), st.floats(-0.5, 0.5), st.floats(0.05, 0.9), st.floats(-3.2, 3.2))
def test_no_placement_puts_the_table_through_the_stand(x, y, z, yaw):
    model = collision_scene(AXOL, choose_scene(AXOL, None, None, (x, y, z, *about_z(yaw).tolist()), 0).config)
    data, table = mujoco.MjData(model), model.geom("table").id
    mujoco.mj_kinematics(model, data)
    stand = [model.body(name).geomadr[0] for name in ("base", "s1")]
    assert min(mujoco.mj_geomDistance(model, data, table, geom, 0.1, None) for geom in stand) > 0


def test_two_arms_that_crash_give_one_finding_for_each_cause(tmp_path):
    crossed = {"left_joint1": -0.9, "right_joint1": 0.9}
    crossed |= {f"{side}_joint{number}": angle for side in ("left", "right") for number, angle in ((2, 2), (3, -1.4))}
    keyframes = [{"time": 0, "joints": dict.fromkeys(crossed, 0)}, {"time": 2, "joints": crossed}]
    (tmp_path / "crash.yaml").write_text(yaml.safe_dump({"keyframes": keyframes}))
    [folder] = reenact.replay(tmp_path / "crash.yaml", robot="piper", controller="kinematic", out=tmp_path / "run")
    [finding] = report_of(folder)["findings"]
    assert len(finding["related"]) > 3 and not finding["minor"]
    assert all(pair.startswith("left_") and "/ right_" in pair for pair in (finding["subject"], *finding["related"]))


BRUSHING = """<mujoco><compiler angle="radian"/><worldbody><body name="trunk" pos="0 0 0.1">{}<geom size="0.1"/>
<body name="arm" pos="0.3 0 0"><joint name="lift" axis="0 1 0"/><geom size="0.01"/>
<body name="tip"><joint name="reach" type="slide" axis="-1 0 0"/><geom size="0.02"/></body>
</body></body></worldbody></mujoco>"""


@pytest.mark.parametrize(
    ("base", "depth", "verdict"),
    [("<freejoint/>", 0.009, "faithful"), ("<freejoint/>", 0.011, "review"), ("", 0.009, "review")],
)
def test_a_floating_robots_brush_with_itself_is_minor_under_a_centimetre(tmp_path, base, depth, verdict):
    (tmp_path / "robot.xml").write_text(BRUSHING.format(base))
    reach = np.linspace(0, 0.18 + depth, 50)
    motion = reenact.Episode(time=np.arange(50) / 50, joint_names=("reach",), joint_pos=np.c_[reach])
    [folder] = reenact.replay(motion, robot=tmp_path / "robot.xml", controller="kinematic", out=tmp_path / "run")
    [finding] = report_of(folder)["findings"]
    assert (finding["subject"], finding["value"]) == ("trunk / tip", pytest.approx(depth, abs=1e-4))
    assert (report_of(folder)["verdict"], finding["minor"]) == (verdict, verdict == "faithful")
