import json

import mujoco
import numpy as np
import pytest

import reenact
from reenact.errors import InputError
from reenact.render.describe import Poser
from reenact.render.describe.rays import Obstacles
from reenact.robots import load_robot
from reenact.scenes import build_scene, choose_scene, load_scene_config
from reenact.scenes.dressing import dressed
from support.arms import saved
from support.commands import report_of
from support.rooms import scene_file, scene_of, small_arm

TABLE = {"size": [0.4, 0.6, 0.02], "position": [0.2, 0, 0.7]}
ARMS = ["so101", "piper", "openarmv1"]
OTHER_ARMS = [
    "so101_bimanual",
    "panda",
    "aloha",
    "axol",
    "so100",
    "koch",
    "ur5e",
    "xarm7",
    "piper_single",
    "yam",
    "trlc_dk1",
]


def chosen(folder, robot=None, /, **keys):
    return choose_scene(robot or small_arm(folder), str(scene_file(folder, **keys)), None, None, 0)


@pytest.mark.parametrize("x", [0.2, 0.9])
def test_an_arm_stands_on_its_scenes_table_and_not_under_or_below_it(tmp_path, x):
    cube = {"size": [0.02] * 3, "position": [x + 0.1, 0.1, 0.74], "mass": 0.1}
    config, _, notes = chosen(tmp_path, objects={"table": TABLE | {"position": [x, 0, 0.7]}, "cube": cube})
    table = config.objects["table"]
    assert (table.position[2], config.floor_height) == pytest.approx((-0.02, -0.72))
    assert abs(table.position[0]) < 0.4 - 0.02 and "stands on the scene's table" in notes[0]
    assert np.subtract(config.objects["cube"].position, table.position) == pytest.approx((0.1, 0.1, 0.04))


@pytest.mark.parametrize(
    "keys",
    [
        {"objects": {"table": TABLE | {"position": [0.6, 0, 0.1]}}},
        {"objects": {"table": TABLE | {"position": [0, 0, -0.02]}}, "floor_height": -0.7},
        {"objects": {"table": TABLE}, "robot": {"position": [0, 0, 0]}},
    ],
)
def test_an_arm_that_can_work_where_it_is_or_was_placed_stays(tmp_path, keys):
    config, _, notes = chosen(tmp_path, **keys)
    assert (list(config.objects["table"].position), notes) == (keys["objects"]["table"]["position"], [])


def test_an_arm_that_reaches_a_high_table_or_has_a_placement_stays_on_the_floor(tmp_path):
    piper, high = load_robot("piper"), {"size": [0.2, 0.5, 0.02], "position": [0.5, 0, 0.48]}
    assert chosen(tmp_path, piper, objects={"table": high}).config.floor_height == 0
    file = str(scene_file(tmp_path, objects={"table": TABLE}))
    config, _, [note] = choose_scene(piper, file, None, (0.3, 0, 0.1, 1, 0, 0, 0), 0)
    assert config.floor_height == 0 and "placement's height" in note


def test_a_humanoid_is_never_put_on_a_table(tmp_path, g1):
    assert chosen(tmp_path, g1, objects={"table": TABLE}).config.floor_height == 0


def test_objects_cameras_and_lights_keep_their_places_about_a_robot_that_is_placed_and_turned(tmp_path):
    aimed = {"position": [1, 3, 1.5], "look_at": [1, 2, 0.5]}
    keys = {"objects": {"post": {"size": [0.1, 0.2, 0.3], "position": [1, 2.5, 0.3]}}}
    keys |= {"cameras": {"c": aimed}, "lights": {"lamp": aimed}, "robot": {"position": [1, 2, 0.5], "yaw_deg": 90}}
    scene = build_scene(small_arm(tmp_path), load_scene_config(str(scene_file(tmp_path, **keys))))
    mujoco.mj_forward(model := scene.physics_model(), data := mujoco.MjData(model))
    assert data.geom("post").xpos == pytest.approx((0.5, 0, -0.2))
    assert data.geom("post").xmat.reshape(3, 3)[:, 1] == pytest.approx((1, 0, 0), abs=1e-5)
    assert data.camera("c").xpos == pytest.approx((1, 0, 1)) and data.geom("floor").xpos[2] == -0.5
    assert (scene.look.lights["lamp"].position, scene.look.lights["lamp"].look_at) == ((1, 0, 1), (0, 0, 0))


def assert_is_carried(scene):
    """Something lies right under the robot, and what is drawn reaches down to the floor."""
    poser = Poser(scene, (), (), 1, light=True)
    frame, model = poser.frame(0, poser.qpos), poser.model
    shapes = list(zip(poser.geoms, poser.description.shapes, frame.world_from_shape, strict=False))
    own = np.vstack(
        [
            shape.mesh.vertices @ pose[:3, :3].T + pose[:3, 3]
            for geom, shape, pose in shapes
            if not shape.moves and model.body(model.geom_bodyid[geom]).name != "table"
        ]
    )
    sole, scenery = own[own[:, 2].argmin()], [shape.mesh for shape in poser.scenery.shapes]
    assert Obstacles(scenery).free_distance(sole + np.array([1e-4, 1e-4, 0.03]), (0, 0, -1)) < 0.036
    assert min(mesh.vertices[:, 2].min() for mesh in scenery) == pytest.approx(poser.description.ground, abs=0.011)
    assert sole[2] - poser.description.ground > 0.3


@pytest.mark.parametrize("name", [*ARMS, *(pytest.param(name, marks=pytest.mark.slow) for name in OTHER_ARMS)])
def test_every_built_in_arm_stands_on_a_bench_or_a_stand(menagerie, name):
    robot = load_robot(name)
    assert_is_carried(build_scene(robot, load_scene_config(robot.default_scene)))


def test_an_arm_that_was_played_on_the_bare_floor_gets_a_bench_or_the_looks_table(tmp_path):
    scene = scene_of(tmp_path, bench=False)
    qpos = scene.physics_model().qpos0
    assert_is_carried(dressed(scene, (), qpos, "studio")[0])
    table = TABLE | {"legs": True}
    on_table, notes = dressed(scene, (), qpos, str(scene_file(tmp_path, objects={"table": table})))
    assert (on_table.look.bench, on_table.look.floor_drop, on_table.mjcf) == (None, pytest.approx(0.72), scene.mjcf)
    assert "The trace has no table" in notes[-1]


PINCHER = """<mujoco><compiler angle="radian"/>
<default><joint damping="1" armature="0.01"/><position kp="800" kv="40"/></default>
<worldbody><body name="base"><geom size="0.02" pos="0 0 0.02"/>
<body name="turret" pos="0 0 0.3"><joint name="pan" range="-3 3"/><geom size="0.02"/>
<body name="hand" pos="0.3 0 0"><joint name="lift" type="slide" range="-0.3 0.1"/><geom size="0.02"/>
<site name="tcp" pos="0 0 -0.08"/>
<body name="left"><joint name="finger_left" type="slide" axis="0 1 0" range="0 0.04"/>
<geom type="box" size="0.012 0.004 0.03" pos="0 0.004 -0.06"/></body>
<body name="right"><joint name="finger_right" type="slide" axis="0 -1 0" range="0 0.04"/>
<geom type="box" size="0.012 0.004 0.03" pos="0 -0.004 -0.06"/></body></body></body></body></worldbody>
<actuator><position joint="pan"/><position joint="lift"/><position joint="finger_left"/><position joint="finger_right"/>
</actuator></mujoco>"""


def picked(folder, closed=0.008, first_lift=0, **settings):
    """It closes once on nothing, at the height `first_lift`, and then picks at a pan of 0.6 rad."""
    miss = [(0, first_lift, 0.04), (0, first_lift, closed), (0, first_lift, 0.04)]
    steps = [*miss, (0.6, 0, 0.04), (0.6, -0.2, 0.04), (0.6, -0.2, closed), (0.6, 0, closed)]
    frames = [
        {"time": 0.7 * k, "joints": {"pan": pan, "lift": lift, "finger_left": gap, "finger_right": gap}}
        for k, (pan, lift, gap) in enumerate([*steps, steps[-1]])
    ]
    block = {"size": [0.012, 0.03, 0.02], "position": [-0.5, 0, 0.02], "mass": 0.05}
    scene = scene_file(folder, objects={"block": block}, firm_contacts=True, success={"task": {"object": "block"}})
    motion, robot = saved(folder / "pick.yaml", json.dumps({"keyframes": frames})), saved(folder / "arm.xml", PINCHER)
    [episode] = reenact.replay(motion, **{"robot": robot, "scene": scene, "out": folder / "run"} | settings)
    return episode


@pytest.mark.parametrize(("first_lift", "why"), [(0, "too far above"), (-0.2, "lifts nothing")])
def test_an_object_is_put_between_the_fingers_where_they_close_to_lift_it(tmp_path, first_lift, why):
    episode = picked(tmp_path, first_lift=first_lift, place="block")
    trace, report = reenact.Trace(episode), report_of(episode)
    pose = next(trace.states()).qpos[trace.header.layout.objects["block"].pose]
    assert pose[:3] == pytest.approx((0.3 * np.cos(0.6), 0.3 * np.sin(0.6), 0.02), abs=1e-3)
    assert 2 * np.arctan2(pose[6], pose[3]) % np.pi == pytest.approx(0.6 + np.pi / 2, abs=0.01)
    assert (report["success"], trace.header.controller.name) == (True, "pd")
    assert any(why in note for note in trace.header.notes)
    assert reenact.verify(episode) == report["frames"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"place": "blok"}, "block"),
        ({"place": "block", "closed": 0.04}, "no gripper closes"),
        ({"place": "x", "scene": "bench"}, "no object with a mass"),
    ],
)
def test_what_cannot_be_placed_is_refused(tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        picked(tmp_path, **settings)


def test_the_wavering_of_an_idle_gripper_is_no_grasp(samples, tmp_path):
    scene = scene_file(tmp_path, objects={"cube": {"size": [0.015] * 3, "position": [0.4, 0, 0.017], "mass": 0.02}})
    settings = {"robot": "piper", "scene": scene, "place": "cube", "controller": "kinematic", "out": tmp_path / "run"}
    [episode] = reenact.replay(samples / "handumi_derived", **settings)
    assert any("the right gripper closes at 8." in note for note in reenact.Trace(episode).header.notes)


def test_a_table_that_a_placement_put_on_the_floor_keeps_its_bench_when_dressed(tmp_path):
    piper = load_robot("piper")
    scene = build_scene(piper, choose_scene(piper, None, None, (0.3, 0, 0, 0.7071068, 0, 0, -0.7071068), 0).config)
    in_look, notes = dressed(
        scene, (), scene.physics_model().qpos0, str(scene_file(tmp_path, objects={"table": TABLE}))
    )
    assert in_look.look.bench and not notes
