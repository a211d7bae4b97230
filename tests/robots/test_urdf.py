import mujoco
import numpy as np
import pytest
import trimesh

from reenact.errors import InputError
from reenact.robots import load_robot
from reenact.robots.description import read_model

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
