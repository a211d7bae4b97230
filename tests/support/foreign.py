"""Recordings as other people's tools write them."""

import json

import mujoco
import numpy as np
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from reenact.pipeline.importing import import_recording
from reenact.pipeline.rendering.job import render
from reenact.settings.jobs import ImportJobSettings, RenderJobSettings
from reenact.trace import Trace

ARM = """<mujoco><worldbody><geom type="plane" size="0 0 1"/><camera name="side" pos="0 -2 .5" xyaxes="1 0 0 0 0 1"/>
<body name="arm" pos="0 0 0.512345678"><joint name="slide" type="slide" axis="1 0 0"/>
<geom name="ball" size=".2" rgba="1 0 0 1"/></body></worldbody></mujoco>"""
CLOTH = """<mujoco><option timestep="0.002" integrator="implicitfast" solver="CG"/>
<worldbody><geom type="plane" size="0 0 1"/><geom size=".12" pos="0 0 .18"/>
<flexcomp name="cloth" type="grid" count="5 5 1" spacing=".1 .1 .1" pos="0 0 .35" dim="2" radius=".004" rgba="1 0 0 1">
<edge equality="true"/></flexcomp></worldbody></mujoco>"""
URDF = """<robot name="r"><link name="base"><visual><geometry><box size=".2 .2 .2"/></geometry></visual></link>
<link name="a"><visual><geometry><mesh filename="package://r_description/meshes/a.obj"/></geometry></visual></link>
<link name="b"><collision><geometry><sphere radius=".1"/></geometry></collision></link>
<joint name="first" type="continuous"><parent link="base"/><child link="a"/><origin xyz="0 0 .3"/></joint>
<joint name="second" type="continuous"><parent link="a"/><child link="b"/><origin xyz="0 0 .3"/>
<mimic joint="first" multiplier="-2" offset="0.1"/></joint></robot>"""
OBJ = "v 0 0 0\nv .1 0 0\nv 0 .1 0\nv 0 0 .1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"


def sliding(folder, count=11, model=ARM, **more):
    """A ball that moves 1 m/s along X, at 20 states a second."""
    folder.mkdir(exist_ok=True)
    (folder / "display.xml").write_text(model)
    time = np.arange(count) / 20
    np.savez(folder / "trajectory.npz", **{"qpos": time[:, None], "time": time} | more)
    return folder


def falling_cloth(folder):
    model = mujoco.MjModel.from_xml_string(CLOTH)
    data, rows = mujoco.MjData(model), []
    for _ in range(5):
        rows.append(data.qpos.copy())
        mujoco.mj_step(model, data, 25)
    return sliding(folder, 5, CLOTH, qpos=rows)


def imported(path, out, **settings):
    [folder] = import_recording(ImportJobSettings.of(recording=str(path), out=str(out), **settings))
    return Trace(folder)


def rendered(path, out, **settings):
    """The provenance."""
    files = render(RenderJobSettings.of(**{"trace": str(path), "out": str(out), "size": "64x36"} | settings))
    return json.loads(files[-1].read_text())


def write_bag(path, storage, ticks, *, urdf=URDF, names=("first",), base=None, stamped=True, topic="/joint_states"):
    """Each joint is at tick / 10 rad, ten ticks a second; and `base` at x = tick."""
    store = get_typestore(Stores.ROS2_JAZZY)
    kinds = {name.rpartition("/")[2]: kind for name, kind in store.types.items()}
    with Writer(path, version=9, storage_plugin=StoragePlugin[storage]) as bag:
        connections = {}

        def write(topic, time, message):
            kind = message.__msgtype__
            connections[topic] = connections.get(topic) or bag.add_connection(topic, kind, typestore=store)
            bag.write(connections[topic], time, store.serialize_cdr(message, kind))

        for tick in ticks:
            time = 1_700_000_000 * 10**9 + tick * 10**8
            header = kinds["Header"](kinds["Time"](*divmod(time * stamped, 10**9)), "odom")
            if urdf and tick == 0:
                write("/robot_description", time, kinds["String"](urdf))
            position, none = np.full(len(names), tick / 10), np.empty(0)
            write(topic, time, kinds["JointState"](header, list(names), position, none, none))
            if base:
                pose = kinds["Transform"](kinds["Vector3"](tick, 0, 1), kinds["Quaternion"](0, 0, 1, 0))
                write("/tf", time + 1, kinds["TFMessage"]([kinds["TransformStamped"](header, base, pose)]))
    return path
