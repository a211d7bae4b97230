"""Renders a stage with Isaac Sim 6's Replicator. The timeline never plays, so no physics runs."""

from typing import Any

import numpy as np
from exchange import serve

_MOST_SAMPLES_AT_ONCE = 32
_SURFACE = ("points", "normals", "faceVertexIndices", "faceVertexCounts", "extent", "primvars:st")


class StageRenderer:
    def __init__(self, job: dict[str, Any]) -> None:
        from isaacsim import SimulationApp

        self._app = SimulationApp({"headless": True})
        # These exist only once the application runs.
        import carb.settings
        import omni.kit.app
        import omni.replicator.core as replicator
        import omni.usd

        context = omni.usd.get_context()
        if not context.open_stage(job["stage"]):
            raise RuntimeError(f"Isaac Sim cannot open {job['stage']}")
        self._app.update()
        while context.get_stage_loading_status()[2] > 0:
            self._app.update()
        self._stage, self._orchestrator = context.get_stage(), replicator.orchestrator
        self._orchestrator.set_capture_on_play(False)
        settings = carb.settings.get_settings()
        settings.set("/rtx/rendermode", "PathTracing")
        settings.set("/rtx/pathtracing/spp", min(job["samples"], _MOST_SAMPLES_AT_ONCE))
        settings.set("/rtx/pathtracing/totalSpp", job["samples"])
        settings.set("/rtx/pathtracing/optixDenoiser/enabled", 1)
        settings.set("/omni/replicator/captureMotionBlur", False)
        self._subframes = -(-job["samples"] // _MOST_SAMPLES_AT_ONCE)
        self._annotators = []
        for camera in job["cameras"].values():
            self._annotators.append(replicator.annotators.get("rgb"))
            self._annotators[-1].attach(replicator.create.render_product(camera, tuple(job["size"])))
        # Materials load over the first few updates.
        for _ in range(5):
            self._app.update()
        self.about = {"kit": str(omni.kit.app.get_app().get_build_version())}

    def draw(self, request: dict[str, Any]) -> tuple[Any, list[Any]]:
        from pxr import Gf, Sdf, UsdGeom

        prims = [self._stage.GetPrimAtPath(path) for path in request["prims"]]
        layer = Sdf.Layer.FindOrOpen(request["layer"]) if request["layer"] else None
        for prim, pose in zip(prims, request["poses"], strict=True):
            prim.GetAttribute("xformOp:transform").Set(Gf.Matrix4d(pose.tolist()))
            for name in _SURFACE if layer else ():
                if layer and (changed := layer.GetAttributeAtPath(prim.GetPath().AppendProperty(name))):
                    prim.GetAttribute(name).Set(changed.default)
        self._orchestrator.step(delta_time=0.0, rt_subframes=self._subframes)
        cache = UsdGeom.XformCache()
        poses = np.array([cache.GetLocalToWorldTransform(prim) for prim in prims])
        return poses, [np.array(annotator.get_data()) for annotator in self._annotators]

    def close(self) -> None:
        self._app.close()


if __name__ == "__main__":
    serve(StageRenderer)
