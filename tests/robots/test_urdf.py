import json
import re

import mujoco
import numpy as np
import pytest
import trimesh

from reenact import open_dataset, replay
from reenact.errors import InputError
from reenact.robots import load_robot
from reenact.robots.description import read_model
from reenact.scenes.object_files import read_shapes
from support.arms import SHAPES, arm_urdf, joint, saved

BOX = trimesh.creation.box((0.1, 0.2, 0.3))


def write_urdf(path, visual, collision=None):
    shapes = "".join(
        f'<{kind}><geometry><mesh filename="{name}"/></geometry></{kind}>'
        for kind, name in (("visual", visual), ("collision", collision or visual))
    )
    joint = '<joint name="j" type="continuous"><parent link="a"/><child link="b"/></joint>'
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f'<robot name="r"><link name="a"/><link name="b">{shapes}</link>{joint}</robot>')
    return path


def extents(path):
    model = read_model(path).spec.compile()
    return np.sort(2 * model.geom_aabb[:, 3:])


@pytest.mark.parametrize("kind", ["stl", "stl_ascii", "obj", "glb", "dae", "ply"])
def test_each_kind_of_mesh_is_drawn_and_collides_at_its_size(tmp_path, kind):
    BOX.export(tmp_path / f"box.{kind[:3]}", kind)
    assert extents(write_urdf(tmp_path / "r.urdf", f"box.{kind[:3]}")) == pytest.approx(np.array([BOX.extents] * 2))


def test_a_collada_file_keeps_its_unit(tmp_path):
    text = BOX.export(file_type="dae").decode()
    (tmp_path / "box.dae").write_text(text.replace("</asset>", '<unit meter="0.1" name="decimeter"/></asset>', 1))
    assert extents(write_urdf(tmp_path / "r.urdf", "box.dae"))[0] == pytest.approx(BOX.extents / 10)


@pytest.mark.parametrize(
    "name", ["package://pkg/meshes/box.stl", "package://renamed/meshes/box.stl", "../meshes/box.stl"]
)
def test_meshes_are_found_in_their_package(tmp_path, name):
    (tmp_path / "pkg/meshes").mkdir(parents=True)
    BOX.export(tmp_path / "pkg/meshes/box.stl")
    assert extents(write_urdf(tmp_path / "pkg/urdf/r.urdf", name))[0] == pytest.approx(BOX.extents)


def test_two_meshes_of_one_name_stay_apart(tmp_path):
    for folder, scale in (("fine", 1), ("coarse", 2)):
        (tmp_path / folder).mkdir()
        BOX.copy().apply_scale(scale).export(tmp_path / folder / "box.stl")
    assert extents(write_urdf(tmp_path / "r.urdf", "fine/box.stl", "coarse/box.stl"))[:, 0] == pytest.approx([0.1, 0.2])


@pytest.mark.parametrize(
    ("name", "message"), [("gone.stl", "'gone.stl' is not there"), ("bad.glb", "Cannot read the mesh")]
)
def test_a_missing_or_broken_mesh_is_named(tmp_path, name, message):
    (tmp_path / "bad.glb").write_text("no mesh")
    with pytest.raises(InputError, match=message):
        read_model(write_urdf(tmp_path / "r.urdf", name))


@pytest.mark.parametrize("name", ["openarmv1", "piper", "trlc_dk1", "axol", "yam"])
def test_each_moving_link_shows_and_nothing_jams_at_home(name):
    robot = load_robot(name)
    spec = robot.spec()
    drawn = {geom.parent.name for geom in spec.geoms if geom.meshname and geom.group < 3}
    assert {robot.model.body(body).name for body in robot.model.jnt_bodyid} <= drawn
    data = mujoco.MjData(robot.model)
    data.qpos = robot.home
    mujoco.mj_forward(robot.model, data)
    assert data.contact.dist.min(initial=0) > -0.001


@pytest.mark.parametrize(
    "name",
    [
        "file:///opt/ws/install/pkg/share/pkg/meshes/box.stl",
        r"C:\robots\pkg\meshes\box.stl",
        "pkg/meshes/box.stl",
        "meshes/box.stl",
        "model://pkg/meshes/box.stl",
    ],
)
def test_meshes_are_found_by_the_paths_of_another_machine_or_folder(tmp_path, name):
    (tmp_path / "pkg/meshes").mkdir(parents=True)
    BOX.export(tmp_path / "pkg/meshes/box.stl")
    assert extents(write_urdf(tmp_path / "pkg/urdf/r.urdf", name))[0] == pytest.approx(BOX.extents)


def test_an_absolute_path_through_another_package_does_not_find_this_ones_mesh(tmp_path):
    (tmp_path / "pkg/meshes").mkdir(parents=True)
    BOX.export(tmp_path / "pkg/meshes/box.stl")
    with pytest.raises(InputError, match="is not there"):
        extents(write_urdf(tmp_path / "pkg/urdf/r.urdf", "/opt/ws/share/gripper/meshes/box.stl"))


@pytest.mark.parametrize(
    "empty", ['<box size="0 0 0"/>', '<sphere radius="0.0"/>', '<cylinder radius="1" length="0"/>']
)
def test_a_shape_with_no_size_is_left_out(tmp_path, empty):
    shapes = "".join(f"<{kind}><geometry>{empty}</geometry></{kind}>" for kind in ("visual", "collision"))
    robot = read_model(saved(tmp_path / "r.urdf", arm_urdf(lower=SHAPES + shapes)))
    assert robot.spec.compile().ngeom == 6
    assert robot.notes[0] == "A shape of the link lower has a size of 0, and is left out."


def write_xacro(folder, content):
    return saved(folder / "r.xacro", f'<robot name="r" xmlns:xacro="http://ros.org/wiki/xacro">{content}</robot>')


def test_a_xacro_file_that_lacks_an_argument_writes_out_a_robot_file_that_works(tmp_path):
    saved(tmp_path / "arm7.xacro", arm_urdf())
    content = '<xacro:arg name="dof" default=""/><xacro:include filename="arm$(arg dof).xacro"/>'
    with pytest.raises(InputError, match="pass that as --robot") as refusal:
        read_model(write_xacro(tmp_path, content))
    filled = str(refusal.value).partition("\n\n")[2].replace('dof: ""', "dof: 7")
    assert load_robot(str(saved(tmp_path / "mine.yaml", filled))).joint_names == ("shoulder", "elbow")


def test_a_xacro_file_names_the_package_that_it_lacks(tmp_path):
    with pytest.raises(InputError, match="needs the ROS package arm_bringup, which is not here"):
        read_model(write_xacro(tmp_path, '<xacro:include filename="$(find arm_bringup)/gains.xacro"/>'))


def test_a_model_given_as_a_dataset_is_sent_to_the_robot_flag(tmp_path):
    with pytest.raises(InputError, match="Give it as --robot"):
        open_dataset(saved(tmp_path / "r.urdf", arm_urdf()))


@pytest.mark.parametrize(
    ("visual", "collision", "advice"),
    [("gone.stl", "box.stl", ["collision"]), ("box.stl", "gone.stl", ["visual"]), ("gone.stl", "lost.stl", [])],
)
def test_the_other_kind_of_shape_is_suggested_only_where_it_is_whole(tmp_path, visual, collision, advice):
    BOX.export(tmp_path / "box.stl")
    with pytest.raises(InputError, match="is not there") as refusal:
        read_model(write_urdf(tmp_path / "r.urdf", visual, collision))
    assert re.findall(r"`shapes: (\w+)`", str(refusal.value)) == advice


def xacro_file(path, body):
    return saved(path, f'<robot name="arm" xmlns:xacro="http://www.ros.org/wiki/xacro">{body}</robot>')


@pytest.mark.parametrize(
    "fault", ['<link name="${nothing}"/>', '<xacro:macro name="part"><link name="${nothing}"/></xacro:macro>']
)
def test_a_fault_in_an_included_file_names_it_and_spoils_no_later_robot(tmp_path, fault):
    xacro_file(tmp_path / "bad/parts/body.xacro", fault)
    with pytest.raises(InputError, match="nothing.*while expanding .*parts/body.xacro"):
        read_model(xacro_file(tmp_path / "bad/arm.xacro", '<xacro:include filename="parts/body.xacro"/><xacro:part/>'))
    saved(tmp_path / "good/body.xacro", arm_urdf())
    good = xacro_file(tmp_path / "good/arm.xacro", '<xacro:include filename="body.xacro"/>')
    assert load_robot(good).joint_names == ("shoulder", "elbow")


def colour_under_a_red_material(mesh):
    urdf = write_urdf(mesh.with_name("r.urdf"), mesh.name)
    red = '<material name="red"><color rgba="1 0 0 1"/></material></visual>'
    urdf.write_text(urdf.read_text().replace("</visual>", red))
    model = read_model(urdf).spec.compile()
    return model.geom_rgba[model.geom_contype == 0].tolist()


@pytest.mark.parametrize("kind", ["dae", "glb", "obj"])
def test_a_mesh_keeps_its_own_colour_under_a_urdf_material(tmp_path, kind):
    box, green = BOX.copy(), trimesh.visual.material.PBRMaterial(baseColorFactor=(0, 255, 0, 255))
    box.visual = trimesh.visual.TextureVisuals(uv=np.zeros((8, 2)), material=green)
    box.export(tmp_path / f"box.{kind}")
    assert colour_under_a_red_material(tmp_path / f"box.{kind}") == [[0, 1, 0, 1]]


@pytest.mark.parametrize("has_coordinates", [False, True])
@pytest.mark.parametrize("kind", ["stl", "obj", "dae", "gltf", "ply"])
def test_a_mesh_without_a_material_takes_the_urdfs(tmp_path, kind, has_coordinates):
    box, path = BOX.copy(), tmp_path / f"box.{kind}"
    if has_coordinates:
        box.visual = trimesh.visual.TextureVisuals(uv=BOX.vertices[:, :2])
    box.export(path)
    for picture_or_library in (*tmp_path.glob("*.mtl"), *tmp_path.glob("*.png")):
        picture_or_library.unlink()
    if kind == "dae":
        path.write_text(re.sub(r"<bind_material>.*</bind_material>", "", path.read_text(), flags=re.DOTALL))
    if kind == "gltf":
        content = json.loads(path.read_text())
        content["meshes"][0]["primitives"][0].pop("material", None)
        path.write_text(json.dumps(content))
    assert colour_under_a_red_material(path) == [[1, 0, 0, 1]]


def test_links_that_no_motion_separates_do_not_collide(tmp_path):
    """A ball joint made of three hinges lies within the base. The lower link is in it too, until the knee bends."""
    ball = '<collision><origin xyz="0 0 {}"/><geometry><sphere radius="{}"/></geometry></collision>'
    links = {"base": ball.format(0.5, 0.1), "a": "", "b": "", "upper": ball.format(0.08, 0.05)}
    links["lower"] = ball.format(-0.2, 0.05)
    joints = [
        joint("yaw", "base", "a", xyz="0 0 .5", axis="0 0 1"),
        joint("roll", "a", "b", xyz="0 0 0", axis="1 0 0"),
        joint("pitch", "b", "upper", xyz="0 0 0"),
        joint("knee", "upper", "lower", limits=(-3, 3), xyz="0 0 .2"),
    ]
    text = "".join(f'<link name="{name}">{shape}</link>' for name, shape in links.items()) + "".join(joints)
    robot = load_robot(saved(tmp_path / "leg.urdf", f'<robot name="leg">{text}</robot>'))

    def touching(knee):
        data = mujoco.MjData(robot.model)
        data.joint("knee").qpos = knee
        mujoco.mj_forward(robot.model, data)
        return {robot.model.body(body).name for body in robot.model.geom_bodyid[data.contact.geom].ravel()}

    assert touching(3) == set() and touching(0) == {"base", "lower"}
    assert any("do not collide with each other: base / upper." in note for note in robot.notes)


def test_an_objects_missing_mesh_is_not_blamed_on_a_robots_file(tmp_path):
    BOX.export(tmp_path / "box.stl")
    urdf = write_urdf(tmp_path / "r.urdf", "gone.stl", "box.stl")
    with pytest.raises(InputError, match="shapes: collision"):
        read_model(urdf)
    with pytest.raises(InputError, match=r"beside the URDF\.$"):
        read_shapes(urdf)


@pytest.mark.parametrize("collides", [0, 1])
def test_an_mjcfs_missing_mesh_is_named_with_a_remedy(tmp_path, collides):
    geom = f'<geom type="mesh" mesh="gone" mass="0" contype="{collides}" conaffinity="0"/><geom size=".1"/>'
    body = f'<worldbody><body name="arm" pos="0 0 1"><joint name="j"/>{geom}</body></worldbody>'
    model = saved(tmp_path / "r.xml", f'<mujoco><asset><mesh file="gone.stl"/></asset>{body}</mujoco>')
    motion = saved(tmp_path / "a.csv", "time,j\n0,0\n0.1,0.1\n")
    with pytest.raises(InputError, match=r"gone\.stl.* Put it there, or correct its path in the (robot's )?model"):
        replay(motion, robot=model, out=tmp_path / "run")
