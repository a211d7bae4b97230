"""Small scenes, states and renderers for the render tests."""

import av
import mujoco
import numpy as np

from reenact.data import State
from reenact.render.describe import Poser
from reenact.render.preview.preview import Preview
from reenact.scenes import Scene

BALL = Scene(
    mjcf="""<mujoco><worldbody><geom type="plane" size="0 0 1"/>
    <camera name="side" pos="0 -2 0.5" xyaxes="1 0 0 0 0 1"/><camera name="top" pos="0 0 3"/>
    <body name="ball" pos="0 0 0.5"><joint type="slide" axis="1 0 0"/><geom size="0.2" rgba="1 0 0 1"/></body>
    </worldbody></mujoco>""",
    base="ball",
    cameras=("side", "top"),
)


def state(tick, qpos=(0.0,), rate=50):
    qpos = np.array(qpos, dtype=float)
    return State(episode=0, tick=tick, step=4 * tick, time=tick / rate, qpos=qpos, qvel=0 * qpos, layout=None)


def decode(path):
    """In the colours that the file's own tags say."""
    with av.open(str(path)) as file:
        return [frame.to_ndarray(format="rgb24") for frame in file.decode(video=0)]


def draw(scene, qpos=None, camera="c", size=(320, 240), folders=()):
    poser = Poser(scene, folders, [camera], size[0] / size[1], light=True)
    preview = Preview(poser.description, size)
    try:
        return preview.draw(poser.frame(0, poser.qpos if qpos is None else qpos))[camera]
    finally:
        preview.close()


def ray_cast(model, qpos, view, size):
    """The geom at the centre of each pixel, or -1, by MuJoCo's ray caster."""
    data = mujoco.MjData(model)
    data.qpos[:] = qpos
    mujoco.mj_forward(model, data)
    focal = size[1] / 2 / np.tan(np.radians(view.fovy) / 2)
    x, y = np.meshgrid(np.arange(size[0]) + 0.5 - size[0] / 2, size[1] / 2 - 0.5 - np.arange(size[1]))
    rays = np.stack([x, y, np.full_like(x, -focal)], axis=-1).reshape(-1, 3) @ view.world_from_camera[:3, :3].T
    rays /= np.linalg.norm(rays, axis=1, keepdims=True)
    eye, groups = view.world_from_camera[:3, 3].copy(), np.array([1, 1, 1, 0, 0, 0], np.uint8)
    geom, geoms = np.zeros(1, np.int32), []
    for ray in rays:
        mujoco.mj_ray(model, data, eye, ray, groups, True, -1, geom)
        geoms.append(geom[0])
    return np.reshape(geoms, size[::-1])


def overlap(a, b):
    return (a & b).sum() / (a | b).sum()


class Flat:
    """A renderer whose red channel tells the frame's time: 100 a second."""

    default_fps, light_meshes = 25.0, False

    def __init__(self, description, size):
        self.shape = size[1], size[0], 3

    def draw(self, frame):
        return {name: np.full(self.shape, (round(100 * frame.time) % 256, 180, 40), np.uint8) for name in frame.views}

    def about(self):
        return {"device": "none"}

    def close(self):
        pass


class Blind(Flat):
    def draw(self, frame):
        return {}
