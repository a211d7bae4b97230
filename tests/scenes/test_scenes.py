import xml.etree.ElementTree as ET

import mujoco
import numpy as np
import pytest
import yourdfpy
from scipy.spatial.transform import Rotation

from reenact.data import Actuation
from reenact.errors import InputError
from reenact.robots import load_robot
from reenact.scenes import Scene, build_scene, load_scene_config
from reenact.scenes.config import with_objects
from reenact.scenes.urdf import scene_urdf
from support.models import pendulum, resting, run

CUBE = "".join(f"v {x} {y} {z}\n" for x in (-0.1, 0.1) for y in (-0.1, 0.1) for z in (-0.1, 0.1))


def scene_file(folder, text):
    (folder / "scene.yaml").write_text(text)
    return str(folder / "scene.yaml")


def test_dropping_the_display_meshes_changes_no_bit_of_the_physics(g1):
    scene, ends = build_scene(g1, load_scene_config("floor")), []
    for model in (scene.spec().compile(), scene.physics_model()):
        data = mujoco.MjData(model)
        mujoco.mj_step(model, data, 200)
        ends.append((model.nmesh, data.qpos.tobytes()))
    assert ends[0][0] > 30 and ends[1] == (0, ends[0][1])


def test_a_mesh_object_comes_to_rest_on_a_fixed_table(tmp_path):
    (tmp_path / "cube.obj").write_text(CUBE)
    scene = scene_file(
        tmp_path,
        """objects:
          table: {size: [0.5, 0.5, 0.2], position: [3, 0, 0.2]}
          cube: {shape: mesh, mesh: cube.obj, position: [3, 0, 0.6], mass: 1}""",
    )
    robot = pendulum(tmp_path)
    states, _ = run(robot, resting(robot, 0.6), controller="support.models:Wave", scene=scene)
    assert list(states[-1].layout.objects) == ["cube"]
    assert states[-1].qpos[states[-1].layout.objects["cube"].pose][:3] == pytest.approx([3, 0, 0.5], abs=2e-3)


def test_a_fixed_camera_looks_at_its_point_with_a_level_horizon(tmp_path):
    config = load_scene_config(scene_file(tmp_path, "cameras: {side: {position: [2, 1, 3], look_at: [0, 0, 1]}}"))
    model = build_scene(pendulum(tmp_path), config).physics_model()
    right, _, backward = Rotation.from_quat(model.camera("side").quat, scalar_first=True).as_matrix().T
    assert np.allclose(backward, np.array([2, 1, 2]) / 3, atol=1e-5) and abs(right[2]) < 1e-5


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sucess: {}", "unknown key 'sucess'. Did you mean 'success'"),
        ("objects: {box: {sise: [1, 1, 1]}}", "'sise'. Did you mean 'size'"),
        ("objects: {box: {size: [1, 1]}}", "3 positive numbers"),
        ("objects: {rod: {size: [1, 1, 1]}}", "'rod' belongs to the robot"),
        ("objects: {a: {shape: mesh, mesh: no.obj}}", "no.obj does not exist"),
        ("success: {task: {object: a, seconds: -1}}", ">= 0.0"),
        ("objects: {a: {size: [1, 1, 1], mass: 1}}\nsuccess: {task: {object: a, put_on: a}}", "another object"),
        ("cameras: {../up: {follow: robot}}", "camera name"),
        ("cameras: {eye: {fit: true, position: [1, 0, 1]}}", "a different point to `look_at`"),
        ("cameras: {eye: {follow: rood}}", "Did you mean 'rod'"),
        ("cameras: {}\ncameras: {}", "line 2: 'cameras' is given twice"),
        ("objects: !!python/object/apply:os.getcwd []", "line 1: not valid YAML"),
        ("a: &a [*a]", "expands to more than"),
        ("[" * 5000, "nested too deeply"),
        ("", "is empty"),
    ],
)
def test_a_faulty_scene_file_is_refused_with_the_cause(tmp_path, text, message):
    path = scene_file(tmp_path, text)
    with pytest.raises(InputError, match=f"scene.yaml.*{message}"):
        build_scene(pendulum(tmp_path), load_scene_config(path), where=path)


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("start: [.nan, 0]", "start"),
        ("floor_height: .inf", "floor_height"),
        ("cameras: {max_view: {position: [.inf, 0, 1], look_at: [0, 0, 0]}}", "cameras.max_view.position"),
        ("success: {max_drop_m: .nan}", "success.max_drop_m"),
        ("objects: {a: {size: [1, 1, 1], solref: [nan, 1]}}", "objects.a.solref"),
        ("cameras: {c: {position: [0, -.inf, 1], look_at: [0, 0, 0]}}", "cameras.c.position"),
    ],
)
def test_a_number_that_is_not_finite_is_refused_with_its_key(tmp_path, text, place):
    with pytest.raises(InputError, match=f"scene.yaml, in {place}: .* is not a finite number"):
        load_scene_config(scene_file(tmp_path, text))


def test_a_limit_may_be_infinite(tmp_path):
    assert load_scene_config(scene_file(tmp_path, "success: {max_drop_m: .inf}")).success.max_drop_m == np.inf


@pytest.mark.parametrize(
    "mjcf",
    [
        '<asset><mesh name="m" file="/etc/hostname"/></asset>',
        '<include file="/etc/hostname"/>',
        '<asset><hfield name="h" file="/etc/hostname" size="1 1 1 1"/></asset>',
        '<asset><model name="m" file="/etc/hostname"/></asset>',
    ],
)
def test_a_stored_scene_cannot_name_a_file_outside_its_assets(mjcf):
    with pytest.raises(InputError, match="not written by reenact"):
        Scene(mjcf=f"<mujoco>{mjcf}</mujoco>", base=None).spec()


def test_the_urdf_has_the_models_kinematics(g1, tmp_path):
    scene = build_scene(g1, load_scene_config("floor"))
    model, urdf = scene.physics_model(), ET.fromstring(scene_urdf(scene, scene.physics_model(), tmp_path))
    for link in urdf.iter("link"):
        link[:] = ET.fromstring(
            '<l><inertial><mass value="1"/><inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/></inertial></l>'
        )
    other = mujoco.MjModel.from_xml_string(ET.tostring(urdf, encoding="unicode"))
    hands = []
    for each in (model, other):
        data = mujoco.MjData(each)
        for name, angle in zip(g1.joint_names, np.linspace(-0.2, 0.2, 29), strict=True):
            data.joint(name).qpos = angle
        mujoco.mj_kinematics(each, data)
        hands.append(np.r_[data.body("left_wrist_yaw_link").xpos, data.body("right_ankle_roll_link").xmat])
    assert np.allclose(*hands, atol=1e-7)


def test_a_scenes_text_does_not_depend_on_what_mujoco_has_loaded_before(g1):
    def text():
        return build_scene(g1, load_scene_config("floor"), Actuation(), "floor").mjcf

    mujoco.mj_clearCache(mujoco.mj_getCache())
    assert text() == text()


def test_an_episode_that_fixes_the_tasks_object_in_place_is_refused():
    with pytest.raises(InputError, match=r"Episode 3: the task's object 'box'"):
        with_objects(load_scene_config("carry_box"), {"box": {"mass": None}}, "Episode 3")


def test_the_urdf_puts_links_where_mujoco_does_when_joints_have_a_ref(tmp_path):
    mjcf = """<mujoco><worldbody><body name="base" pos="0 0 .5"><geom size=".05"/>
        <body name="upper" pos="0 0 .3" euler="20 0 50"><joint name="turn" axis="0 1 0" ref="25" range="-60 90"/>
        <geom size=".02"/><body name="tip" pos=".3 0 0" euler="0 40 0">
        <joint name="push" type="slide" axis="1 0 1" ref=".07" range="0 .2"/><geom size=".02"/>
        </body></body></body></worldbody></mujoco>"""
    (tmp_path / "arm.xml").write_text(mjcf)
    scene = build_scene(load_robot(tmp_path / "arm.xml"), load_scene_config("floor"))
    (tmp_path / "arm.urdf").write_text(scene_urdf(scene, scene.physics_model(), tmp_path))
    urdf = yourdfpy.URDF.load(str(tmp_path / "arm.urdf"), load_meshes=False)
    urdf.update_cfg({"turn": -0.4, "push": 0.15})
    data = mujoco.MjData(model := mujoco.MjModel.from_xml_string(mjcf))
    data.qpos = -0.4, 0.15
    mujoco.mj_kinematics(model, data)
    base_from_tip = urdf.get_transform("tip", "base")
    assert base_from_tip[:3, 3] == pytest.approx(data.body("tip").xpos - data.body("base").xpos, abs=1e-6)
    assert base_from_tip[:3, :3].ravel() == pytest.approx(data.body("tip").xmat, abs=1e-6)
