"""A worker with the studio behind it. It knows only the stage and the messages, as Isaac Sim and OVRTX do."""

import os
import sys
from pathlib import Path

import numpy as np

from reenact.render.description import Description, Frame, Light, Material, Mesh, Shape, View
from reenact.render.studio.studio import Studio
from reenact.render.workers.scripts.exchange import serve
from reenact.render.workers.worker import Worker


class StudioWorker(Worker):
    title, script = "The studio worker", Path(__file__)


def mesh_of(prim):
    points, normals, faces = (np.array(prim.GetAttribute(a).Get()) for a in ("points", "normals", "faceVertexIndices"))
    return Mesh(points, normals, faces.reshape(-1, 3))


class StageRenderer:
    def __init__(self, job):
        from pxr import Usd

        print("[Warning] [omni.ext] a deprecated extension", flush=True)
        self.stage, self.job, self.frames = Usd.Stage.Open(job["stage"]), job, 0
        self.prims = self.stage.GetPrimAtPath("/World/Shapes").GetChildren()
        colours = [np.array(p.GetAttribute("primvars:displayColor").Get()[0]) ** (1 / 2.2) for p in self.prims]
        shapes = [
            Shape(name=prim.GetName(), mesh=mesh_of(prim), material=Material(rgba=(*colour.tolist(), 1)))
            for prim, colour in zip(self.prims, colours, strict=True)
        ]
        self.studio = Studio(Description(shapes=tuple(shapes), ground=0), tuple(job["size"]))
        self.about = self.studio.about()

    def draw(self, request):
        from pxr import Usd, UsdGeom

        self.frames += 1
        fault = os.environ.get("WORKER_FAULT") if self.frames == 2 else None
        if fault == "raise":
            raise RuntimeError("out of video memory")
        if fault == "die":
            os._exit(7)
        poses = dict(zip(request["prims"], request["poses"].swapaxes(1, 2), strict=True))
        views, lights, deformed = {}, [], {}
        for name, path in self.job["cameras"].items():
            frustum = UsdGeom.Camera.Get(self.stage, path).GetCamera().frustum
            views[name] = View(world_from_camera=poses[path], fovy=frustum.GetFOV(True))
        for path in (path for path in poses if "/Lights/" in path):
            prim = self.stage.GetPrimAtPath(path)
            side, colour, power = (prim.GetAttribute(f"inputs:{a}").Get() for a in ("width", "color", "intensity"))
            radiance = tuple(colour * power / 1000)
            lights.append(Light(name=prim.GetName(), world_from_light=poses[path], side=side, radiance=radiance))
        if request["layer"]:
            now = Usd.Stage.Open(request["layer"])
            deformed = {index: mesh_of(now.GetPrimAtPath(prim.GetPath())) for index, prim in enumerate(self.prims)}
        shapes = np.array([poses[str(prim.GetPath())] for prim in self.prims])
        frame = Frame(time=0, world_from_shape=shapes, views=views, lights=tuple(lights), deformed=deformed)
        images, drawn = list(self.studio.draw(frame).values()), self.studio.read_back()
        held = [*drawn.world_from_shape, *drawn.world_from_camera.values(), *(x.world_from_light for x in lights)]
        if fault == "drift":
            held[0][0, 3] += 1e-5
        return np.array(held).swapaxes(1, 2), [] if fault == "blank" else images

    def close(self):
        self.studio.close()


if __name__ == "__main__":
    sys.exit(serve(StageRenderer))
