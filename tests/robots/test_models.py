"""What is read from a robot's model, and what its YAML file changes."""

import json

import mujoco
import numpy as np
import pytest
import trimesh
import yourdfpy
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

import reenact
from reenact import Command, Episode, InputError, load_robot
from reenact.assets import resolve
from reenact.kinematics.arms import arms_of
from reenact.kinematics.forward import Kinematics
from reenact.robots import Coupling, with_followers
from support.arms import MOTORS, SHAPES, arm_urdf, gripper_urdf, joint, saved, write_dataset
from support.commands import report_of

MENAGERIE = (
    *("agilex_piper", "aloha", "franka_emika_panda", "low_cost_robot_arm", "robotiq_2f85", "robotstudio_so101"),
    *("trs_so_arm100", "ufactory_xarm7", "unitree_h1", "universal_robots_ur5e"),
)
ARMS = ("so101", "so100", "so101_bimanual", "koch", "aloha", "panda", "ur5e", "xarm7", "piper_single")
SERVOS = """<mujoco><compiler angle="degree"/><option timestep="0.003"/><worldbody><body name="base"><geom size=".03"/>
<body name="upper" pos="0 0 .2"><joint name="a" axis="0 1 0" range="-90 90"/><geom size=".03" pos="0 0 .1"/>
<body name="lower" pos="0 0 .2"><joint name="b" axis="0 1 0"/><geom size=".03" pos="0 0 .1"/>
<site name="arm_tcp" pos="0 0 .2"/></body></body></body></worldbody>
<actuator><position joint="a" kp="30" kv="2" forcerange="-7 7"/><position joint="b" kp="10" kv="1" gear="2"/></actuator>
<keyframe><key name="zero"/><key name="home" qpos="0.3 -0.6"/></keyframe></mujoco>"""


def moving(names, *poses, seconds=1.0):
    return Episode(time=seconds * np.arange(len(poses)), joint_names=names, joint_pos=np.array(poses, float))


def corners(spec, link, collides):
    """Of a link's meshes, in its frame."""
    model, found = spec.compile(), []
    for geom in map(model.geom, np.flatnonzero(model.geom_bodyid == model.body(link).id)):
        if (mesh := geom.dataid[0]) >= 0 and bool(geom.contype[0]) == collides:
            vertices = model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]]
            found.append(geom.pos + Rotation.from_quat(geom.quat, scalar_first=True).apply(vertices.copy()))
    return np.vstack(found)


def mesh_shapes(name, scale="1 1 1"):
    geometry = f'<geometry><mesh filename="{name}" scale="{scale}"/></geometry>'
    return f"<visual>{geometry}</visual><collision>{geometry}</collision>"


def test_an_mjcf_gives_its_home_gains_limits_tool_and_time_step(tmp_path):
    robot = load_robot(saved(tmp_path / "servos.xml", SERVOS))
    assert (robot.name, robot.home.tolist(), robot.gains.tolist()) == ("servos", [0.3, -0.6], [[30, 40], [2, 4]])
    assert (robot.effort_limit("a"), robot.arms["arm"].link_from_tool[2]) == (7, 0.2)
    [folder] = reenact.replay(moving(("a",), [0.3], [0.5], [0.5]), robot=robot, controller="pd", out=tmp_path / "run")
    trace = reenact.Trace(folder)
    assert (trace.header.rates.physics_hz, reenact.verify(folder)) == (350, 101)
    assert trace.arrays().joint_pos[-1] == pytest.approx([0.5, -0.6], abs=2e-3)


def test_a_yaml_file_overrides_copies_and_frees(tmp_path):
    saved(tmp_path / "servos.xml", SERVOS)
    copies = "copies: {left: {position: [0, 1, 0]}, right: {position: [0, -1, 0], yaw_deg: 180}}"
    text = f"model: servos.xml\nlimits: {{a: [-1, 2]}}\ntimestep: 0.001\ngains: {{'*_b': [5, 6]}}\n{copies}"
    pair = load_robot(saved(tmp_path / "pair.yaml", text))
    assert (pair.joint_names, list(pair.arms)) == (("left_a", "left_b", "right_a", "right_b"), ["left", "right"])
    assert np.allclose([pair.limits[2], pair.home[2:], pair.gains[:, 3]], [[-1, 2], [0.3, -0.6], [5, 6]])
    assert pair.rates.physics_hz == 1000
    saved(tmp_path / "arm.urdf", arm_urdf())
    assert load_robot(saved(tmp_path / "free.yaml", "model: arm.urdf\nfree_base: true")).floating


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ("limits: {knee: [0, 1]}", "unknown joint 'knee'"),
        ("arms: {left: {}}", "unknown arm 'left'.*Valid: arm"),
        ("arms: {arm: {tool: hand}}", "unknown link or site 'hand'"),
        ("gripper: {model: arm.urdf, at: flange}", "unknown site or link 'flange'"),
    ],
)
def test_a_wrong_name_in_the_yaml_file_is_refused(tmp_path, keys, words):
    saved(tmp_path / "arm.urdf", arm_urdf())
    with pytest.raises(InputError, match=words):
        load_robot(saved(tmp_path / "arm.yaml", f"model: arm.urdf\n{keys}")).arms  # noqa: B018


def test_a_gripper_is_found_by_its_coupling_and_is_closed_where_its_fingers_meet(tmp_path):
    [arm] = load_robot(saved(tmp_path / "arm.urdf", gripper_urdf())).arms.values()
    assert (arm.link, arm.gripper, arm.width_m) == ("lower", {"slide_a": (0.03, 0)}, 0.06)


class LeaderOnly:
    def reset(self, reference, state):
        self.reference = reference

    def step(self, state):
        kp = np.array([20.0, 20, 0, 0])
        return Command(position=self.reference.joint_pos[state.frame], kp=kp, kd=kp / 20)


@pytest.mark.parametrize("controller", ["kinematic", "pd", LeaderOnly()])
def test_a_chain_of_mimic_joints_follows_under_every_controller(tmp_path, controller):
    second = joint("second", "third_link", "second_link", more='<mimic joint="third" multiplier="0.5" offset="0.1"/>')
    third = joint("third", "lower", "third_link", more='<mimic joint="elbow" multiplier="-1"/>')
    robot = saved(tmp_path / "arm.urdf", arm_urdf(second, third, second_link=SHAPES, third_link=SHAPES))
    episode = moving(("shoulder", "elbow"), [0, 0], [0, 0.5], [0, 0.5])
    [folder] = reenact.replay(episode, robot=robot, controller=controller, out=tmp_path / "run")
    _, elbow, *followers = reenact.Trace(folder).arrays().joint_pos[-1]
    assert elbow == pytest.approx(0.5, abs=0.03)
    assert followers == pytest.approx([-elbow, 0.1 - elbow / 2], abs=0.01)


@given(st.lists(st.tuples(st.floats(0.2, 3), st.floats(-1, 1)), min_size=1, max_size=5), st.randoms())
def test_any_one_joint_of_a_chain_gives_all_the_others(rules, random):
    values = [0.3]
    for ratio, offset in rules:
        values.append(ratio * values[-1] + offset)
    couplings = [(str(n + 1), Coupling(str(n), *rule)) for n, rule in enumerate(rules)]
    random.shuffle(couplings)
    known = random.randrange(len(values))
    filled = with_followers({str(known): values[known]}, dict(couplings))
    assert [filled[str(n)] for n in range(len(values))] == pytest.approx(values, abs=1e-9)


def test_xacro_is_expanded_with_its_packages_and_arguments(tmp_path):
    start = '<robot name="r" xmlns:xacro="http://www.ros.org/wiki/xacro">'
    saved(tmp_path / "renamed/package.xml", "<package><name>parts</name></package>")
    link = f'<link name="${{name}}">{SHAPES}</link>'
    saved(
        tmp_path / "renamed/link.xacro", f'{start}<xacro:macro name="part" params="name">{link}</xacro:macro></robot>'
    )
    body = '<xacro:include filename="$(find parts)/link.xacro"/><xacro:part name="a"/><xacro:part name="b"/>'
    body += joint("turn", "a", "b", limits=("${-pi/2}", "$(arg upper)"))
    model = saved(tmp_path / "mine/urdf/arm.urdf.xacro", f"{start}{body}</robot>")
    with pytest.raises(InputError, match="(?s)upper.*xacro_args"):
        load_robot(model).spec()
    robot = load_robot(saved(tmp_path / "arm.yaml", "model: mine/urdf/arm.urdf.xacro\nxacro_args: {upper: 1}"))
    assert robot.limits[0] == pytest.approx([-np.pi / 2, 1])


@pytest.mark.parametrize("scale", [(1, -1, 1), (2, 2, 2), (0.5, 0.5, 0.5)])
def test_each_use_of_a_mesh_has_its_own_scale(tmp_path, scale):
    trimesh.creation.box(bounds=[[0, 0.03, 0], [0.02, 0.07, 0.01]]).export(tmp_path / "part.stl")
    links = {"upper": mesh_shapes("part.stl"), "lower": mesh_shapes("part.stl", " ".join(map(str, scale)))}
    robot = load_robot(saved(tmp_path / "arm.urdf", arm_urdf(**links)))
    for collides in (False, True):
        y = corners(robot.spec(), "lower", collides)[:, 1]
        assert [y.min(), y.max()] == pytest.approx(sorted([0.03 * scale[1], 0.07 * scale[1]]), abs=1e-6)


def test_every_link_of_openarm_lies_where_another_urdf_library_puts_it():
    robot = load_robot("openarmv1")
    path = resolve(robot.config.model)
    theirs, spec = yourdfpy.URDF.load(path, load_meshes=False, build_scene_graph=False), robot.spec()
    for link in (link for link in theirs.robot.links if link.collisions):
        [shape] = link.collisions
        file = next(path.parents[1].glob("**/collision/" + shape.geometry.mesh.filename.rpartition("/")[2]))
        expected = trimesh.transform_points(trimesh.load(file).vertices * shape.geometry.mesh.scale, shape.origin)
        for ours in (corners(spec, link.name, collides) for collides in (False, True)):
            assert np.allclose([ours.min(0), ours.max(0)], [expected.min(0), expected.max(0)], atol=1e-5), link.name


def test_a_mesh_comes_from_its_own_package_or_from_none(tmp_path):
    for package, side in (("arm", 0.2), ("hand", 0.02)):
        (tmp_path / package / "meshes").mkdir(parents=True)
        trimesh.creation.box([side] * 3).export(tmp_path / package / "meshes/base.stl")
    links = {
        "upper": mesh_shapes("package://arm/meshes/base.stl"),
        "lower": mesh_shapes("package://hand/meshes/base.stl"),
    }
    path = saved(tmp_path / "arm/urdf/arm.urdf", arm_urdf(**links))
    assert np.ptp(corners(load_robot(path).spec(), "lower", False)) == pytest.approx(0.02)
    (tmp_path / "hand/meshes/base.stl").unlink()
    with pytest.raises(InputError, match="package://hand/meshes/base.stl' is not there"):
        load_robot(path).spec()


def test_a_flat_mesh_and_an_impossible_inertia_cost_only_a_note(tmp_path):
    square = [[0, 0, 0], [0.1, 0, 0], [0.1, 0.1, 0], [0, 0.1, 0]]
    trimesh.Trimesh(square, [[0, 1, 2], [0, 2, 3]]).export(tmp_path / "label.stl")
    inertia = '<inertial><mass value="1"/><inertia ixx="-1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/></inertial>'
    robot = saved(tmp_path / "arm.urdf", arm_urdf(upper=SHAPES + mesh_shapes("label.stl"), lower=SHAPES + inertia))
    [folder] = reenact.replay(moving(("elbow",), [0], [0.5]), robot=robot, out=tmp_path / "run")
    notes = " ".join(report_of(folder)["notes"])
    assert "label.stl of the link upper is flat" in notes
    assert "inertia of the link lower" in notes


@pytest.mark.parametrize("name", MENAGERIE)
def test_a_model_of_menagerie_plays_with_no_yaml_file(menagerie, tmp_path, name):
    robot = load_robot(f"menagerie:{name}")
    episode = moving(robot.joint_names[:1], robot.home[:1], robot.home[:1] + 0.1, seconds=0.1)
    [folder] = reenact.replay(episode, robot=robot, controller="kinematic", out=tmp_path)
    assert (report_of(folder)["robot"], report_of(folder)["verdict"]) == (name, "faithful")
    assert len(robot.arms) == {"aloha": 2, "robotiq_2f85": 0, "unitree_h1": 0}.get(name, 1)


@pytest.mark.parametrize("name", ARMS)
def test_a_built_in_arm_holds_its_home_and_closes_and_opens_its_whole_gripper(menagerie, tmp_path, name):
    robot = load_robot(name)
    grippers = {joint: ends for arm in robot.arms.values() for joint, ends in arm.gripper.items()}
    closed, opened = np.array(list(grippers.values())).T
    episode = moving(tuple(grippers), opened, closed, closed, opened, opened)
    [folder] = reenact.replay(episode, robot=robot, controller="pd", out=tmp_path)
    trace, is_finger = reenact.Trace(folder), np.isin(robot.joint_names, list(robot.fingers))
    actual, wanted = trace.arrays().joint_pos, trace.reference().joint_pos
    assert np.abs(actual - robot.home)[[100, 200]][:, ~is_finger].max() < 0.01
    travel = np.maximum(np.ptp(wanted, axis=0), np.where(robot.slides, 0, 0.5))
    assert (np.abs(actual - wanted)[[100, 200]] <= 0.2 * travel)[:, is_finger].all()
    assert np.ptp(actual[:, robot.index(grippers)], axis=0) == pytest.approx(np.abs(opened - closed), rel=0.2)


@pytest.mark.parametrize("name", ["ur5e", "xarm7"])
def test_a_linked_grippers_loops_stay_closed_without_physics(menagerie, name):
    robot = load_robot(name)
    [(driver, ends)] = robot.arms["arm"].gripper.items()
    data = mujoco.MjData(robot.model)
    for pose in reenact.retarget_episode(moving((driver,), *np.c_[list(ends)], seconds=0.1), robot).joint_pos:
        data.qpos = pose
        mujoco.mj_forward(robot.model, data)
        assert np.abs(data.efc_pos[: data.ne]).max() < 1e-3


def test_the_so100_puts_its_gripper_where_the_so101_does(menagerie):
    episode, paths = moving(MOTORS[:5], [0.5, -0.4, 0.6, 0.3, 1], [-0.7, 0.6, -0.5, -0.8, -1]), []
    for robot, turn in ((load_robot("so101"), 0), (load_robot("so100"), 90)):
        arm = arms_of(robot)["arm"]
        poses = arm.tool_pose(reenact.retarget_episode(episode, robot).joint_pos[:, arm.joints])
        facing, turns = (
            Rotation.from_euler("z", turn, degrees=True),
            Rotation.from_quat(poses[:, 3:], scalar_first=True),
        )
        paths.append((facing.apply(poses[:, :3] - poses[0, :3]), (facing * turns).apply([0, 0, 1])))
    assert np.abs(paths[0][0] - paths[1][0]).max() < 0.03
    assert np.abs(paths[0][1] - paths[1][1]).max() < 0.02


@pytest.mark.parametrize("number", [199, 1799])
@pytest.mark.slow
def test_the_panda_matches_droids_flange_and_ik_finds_it_again(menagerie, samples, tmp_path, number):
    real, robot = (
        json.loads((samples / f"arms/droid_json/annotation/val/{number}.json").read_text()),
        load_robot("panda"),
    )
    poses, joints = (np.array(real[f"observation.state.{key}_position"]) for key in ("cartesian", "joint"))

    def flange_errors(joint_pos):
        link = Kinematics(robot).poses(["link7"], joint_pos)[:, 0]
        turns = Rotation.from_quat(link[:, 3:], scalar_first=True)
        distance = np.linalg.norm(link[:, :3] + turns.apply([0, 0, 0.107]) - poses[:, :3], axis=1)
        return distance.max(), (turns.inv() * Rotation.from_euler("xyz", poses[:, 3:])).magnitude().max()

    assert max(flange_errors(np.pad(joints, ((0, 0), (0, 2))))) < 1e-5
    dataset = write_dataset(tmp_path / "droid", {"pose": poses}, robot_type="panda")
    tool = "{position: 'pose[0:3]', euler: 'pose[3:6]', link: link7, link_offset: [0, 0, 0.107]}"
    [episode] = reenact.open_dataset(dataset, columns=saved(tmp_path / "map.yaml", f"tools: {{arm: {tool}}}"))
    distance, angle = flange_errors(reenact.retarget_episode(episode, robot).ik.series["qpos"])
    assert (distance < 0.001, angle < 0.02) == (True, True), (distance, angle)


@pytest.mark.parametrize(
    ("compiler", "visual", "is_shown"),
    [
        ("", 'type="mesh" mesh="shell" group="1"', False),
        ("", 'type="mesh" mesh="shell" group="0"', True),  # A decal on the link's only shape.
        ("", 'type="mesh" mesh="shell" group="4"', True),
        ("", 'size=".001" group="1"', True),  # A marker.
        ('inertiagrouprange="0 0"', 'type="mesh" mesh="shell" group="1"', True),
    ],
)
def test_a_visual_mesh_replaces_its_links_collision_geoms_in_the_picture(tmp_path, compiler, visual, is_shown):
    (path := tmp_path / "arm.xml").write_text(
        f"""<mujoco><compiler {compiler}/><asset><mesh name="shell" vertex="0 0 0 .1 0 0 0 .1 0 0 0 .1"/></asset>
        <worldbody><body name="base"><geom name="bare" size=".03"/><body name="link" pos="0 0 .2"><joint name="a"/>
        <geom name="solid" size=".03"/><geom {visual} contype="0" conaffinity="0"/>
        </body></body></worldbody></mujoco>"""
    )
    model = load_robot(path).spec().compile()
    assert (model.geom("solid").group[0] < 3) == is_shown
    assert model.geom("bare").group[0] == 0
    assert model.body("link").mass == mujoco.MjModel.from_xml_path(str(path)).body("link").mass
