"""A stand-in for NVIDIA's `ovrtx`, with the signatures and the documented behaviour of the version in OVRTX_VERSION.

| from | difference |
| --- | --- |
| 0.5 | render variables go by their full paths, and `samplesPerPixel` is a uint |
| 0.6 | a matrix is read as (N, 4, 4), not as 16 lanes |
| 0.7 | a unique short name works again; a step need not converge; an output can fail; telemetry is sent |

OVRTX_FAULT makes it misbehave. It notes in the file STAND_IN_LOG what a test cannot see in the pictures.
"""

import enum
import os
import weakref
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pxr import Usd, UsdGeom, UsdRender
from raster import picture, world_matrix

VERSION = tuple(map(int, os.environ["OVRTX_VERSION"].split(".")))
FAULT = os.environ.get("OVRTX_FAULT")
Device = enum.Enum("Device", "DEFAULT CPU CUDA CUDA_ARRAY")
Semantic = enum.Enum("Semantic", "NONE XFORM_MAT4x4")
EventStatus = enum.Enum("EventStatus", "COMPLETED FAILURE")


def _note(event):
    with Path(os.environ["STAND_IN_LOG"]).open("a") as log:
        print(event, file=log)


class _Tensor:
    def __init__(self, array):
        self._array = array

    def __dlpack__(self, **options):
        return self._array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self._array.__dlpack_device__()


class MappedRenderVar(_Tensor):
    def unmap(self, event=None, stream=None):
        self._array = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.unmap()


class RenderVarOutput:
    def __init__(self, draw, results):
        self._draw, self._results = draw, weakref.ref(results)
        if VERSION >= (0, 7):
            self.status = EventStatus.FAILURE if FAULT == "output" else EventStatus.COMPLETED
            self.error_message = "the buffer is too large" if FAULT == "output" else ""

    def map(self, device=Device.CPU, sync_stream=None):
        if self._results() is None or device is not Device.CPU or FAULT == "output":
            raise RuntimeError("Failed to map output")
        return MappedRenderVar(self._draw())


class _RenderVars(dict):
    def __missing__(self, name):
        found = [path for path in self if VERSION >= (0, 7) and path.endswith(f"/{name}")]
        if len(found) != 1:
            raise KeyError(name)
        return self[found[0]]


@dataclass
class FrameOutput:
    render_vars: dict
    progression: int
    converged: bool


@dataclass
class ProductOutput:
    name: str
    frames: list


class RenderProductSetOutputs(dict):
    pass


class Renderer:
    version = VERSION

    def __init__(self, config=None):
        if VERSION >= (0, 7) and os.environ.get("NVIDIA_OMNIVERSE_PRODUCT_TELEMETRY_DISABLED") != "1":
            _note("telemetry")

    def open_usd(self, usd_file_path):
        self._stage, self._written, self._samples = Usd.Stage.Open(usd_file_path), {}, {}
        assert not self._stage.GetCompositionErrors()
        assert (UsdGeom.GetStageUpAxis(self._stage), UsdGeom.GetStageMetersPerUnit(self._stage)) == ("Z", 1)

    def write_attribute(self, prim_paths, attribute_name, tensor, semantic=Semantic.NONE):
        matrices = np.from_dlpack(tensor).copy()
        assert (attribute_name, matrices.dtype, matrices.shape) == ("omni:xform", np.float64, (len(prim_paths), 4, 4))
        self._written |= {p: m for p, m in zip(prim_paths, matrices, strict=True) if self._stage.GetPrimAtPath(p)}

    def read_attribute(self, attribute_name, prim_paths):
        assert attribute_name == "omni:xform"
        matrices = np.array([self._matrix(self._stage.GetPrimAtPath(path)) for path in prim_paths])
        return _Tensor(matrices if VERSION >= (0, 6) else matrices.reshape(-1, 16))

    def reset(self, time=0.0):
        self._samples = {}

    def step(self, render_products, delta_time, ordinal=None):
        assert ordinal is None and delta_time >= 0
        results = RenderProductSetOutputs()
        for path in render_products:
            results[path] = ProductOutput(path, [self._frame(UsdRender.Product.Get(self._stage, path), results)])
        return results

    def destroy(self):
        _note("closed")

    def _matrix(self, prim):
        path = str(prim.GetPath())
        return self._written[path] if path in self._written else world_matrix(prim)

    def _frame(self, product, results):
        def setting(name, kind, default):
            """One of another type is taken to have no effect."""
            attribute = product.GetPrim().GetAttribute(f"omni:rtx:{name}")
            return attribute.Get() if attribute and str(attribute.GetTypeName()) == kind else default

        def draw():
            [camera] = product.GetCameraRel().GetTargets()
            return picture(self._stage, camera, product.GetResolutionAttr().Get(), samples, self._matrix)

        limit, path = setting("pt:samplesPerPixel", "uint" if VERSION >= (0, 5) else "int", 512), product.GetPath()
        gained = min(setting("pt:samplesPerIteration", "int", 1), 32) if VERSION >= (0, 7) else limit
        samples = self._samples[path] = 1 if FAULT == "restless" else min(limit, self._samples.get(path, 0) + gained)
        outputs = _RenderVars()
        for target in product.GetOrderedVarsRel().GetTargets():
            source = UsdRender.Var.Get(self._stage, target).GetSourceNameAttr().Get()
            outputs[str(target) if VERSION >= (0, 5) else source] = RenderVarOutput(draw, results)
        return FrameOutput(outputs, samples, samples == limit and setting("rendermode", "token", "") == "PathTracing")
