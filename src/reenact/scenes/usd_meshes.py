"""The visible surfaces of a USD stage, in metres with Z up, with their colours and textures."""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image
import trimesh
from pxr import Ar, Tf, Usd, UsdGeom, UsdShade

from reenact.data import Array
from reenact.errors import InputError
from reenact.progress import say
from reenact.robots.mesh_files import Piece, srgb

MOST_TRIANGLES = 5_000_000
_GREY = (0.5, 0.5, 0.5)
# The inputs that hold the base colour: of UsdPreviewSurface, and of Omniverse's OmniPBR.
_COLOURS, _PICTURES = ("diffuseColor", "diffuse_color_constant"), ("diffuse_texture",)


def read_usd(path: Path) -> list[Piece]:
    try:
        stage = Usd.Stage.Open(str(path))
    except Tf.ErrorException as error:
        raise InputError(f"Cannot read the backdrop {path}: it is not USD, or is damaged. Export it again.") from error
    if errors := stage.GetCompositionErrors():
        raise InputError(f"{path} is incomplete: {' '.join(str(errors[0]).split())} Collect its files beside it.")
    is_y_up, time = UsdGeom.GetStageUpAxis(stage) == UsdGeom.Tokens.y, Usd.TimeCode.EarliestTime()
    world_from_stage = trimesh.transformations.rotation_matrix(is_y_up * np.pi / 2, (1, 0, 0))
    world_from_stage[:3] *= UsdGeom.GetStageMetersPerUnit(stage)
    poses, looks, pieces, skipped, count = UsdGeom.XformCache(time), _Looks(), [], set(), 0
    prims = iter(Usd.PrimRange(stage.GetPseudoRoot(), Usd.TraverseInstanceProxies()))
    for prim in prims:
        if (shown := UsdGeom.Imageable(prim)) and (
            shown.ComputeVisibility(time) == UsdGeom.Tokens.invisible or shown.ComputePurpose() in ("guide", "proxy")
        ):
            prims.PruneChildren()
        elif prim.IsA(UsdGeom.Gprim) or prim.IsA(UsdGeom.PointInstancer):
            pose = world_from_stage @ np.array(poses.GetLocalToWorldTransform(prim)).T
            try:
                own = list(_pieces(prim, pose, looks, time))
            except (IndexError, ValueError) as error:
                raise InputError(f"{path}: the arrays of {prim.GetPath()} do not fit. Export it again.") from error
            pieces += own
            if not own and not prim.IsA(UsdGeom.Mesh):
                skipped.add(prim.GetTypeName())
                prims.PruneChildren()
            if (count := count + sum(len(piece.faces) for piece in own)) > MOST_TRIANGLES:
                raise InputError(f"{path} has over {MOST_TRIANGLES:,} triangles, the limit for a backdrop.")
    if skipped:
        say(f"Warning: the {', '.join(sorted(skipped))} prims of {path.name} are not rendered.")
    if looks.missing:
        say(f"Warning: {path.name} lacks the picture {min(looks.missing)}, so that surface has one colour.")
    return pieces


def _pieces(prim: Any, pose: Array, looks: "_Looks", time: Any) -> Iterator[Piece]:
    if not prim.IsA(UsdGeom.Mesh):
        if (solid := _primitive(prim, time)) is not None:
            solid.apply_transform(pose)
            yield Piece(solid.vertices, solid.faces, None, looks.of(prim, prim)[0], None)
        return
    mesh = UsdGeom.Mesh(prim)
    points, counts, index = (
        np.array(each.Get(time) or [])
        for each in (mesh.GetPointsAttr(), mesh.GetFaceVertexCountsAttr(), mesh.GetFaceVertexIndicesAttr())
    )
    if not len(points) or not len(counts):
        return
    # A fan of triangles for each face, as indices into `index`.
    fans = np.maximum(counts - 2, 0)
    face = np.repeat(np.arange(len(counts)), fans)
    start, step = (np.cumsum(counts) - counts)[face], np.arange(len(face)) - (np.cumsum(fans) - fans)[face]
    corners = np.column_stack([start, start + step + 1, start + step + 2])
    if (mesh.GetOrientationAttr().Get() == UsdGeom.Tokens.leftHanded) != (np.linalg.det(pose) < 0):
        corners = corners[:, ::-1]
    owner = np.zeros(len(counts), int)
    subsets = [each for each in UsdGeom.Subset.GetAllGeomSubsets(mesh) if each.GetElementTypeAttr().Get() == "face"]
    for number, subset in enumerate(subsets, 1):
        owner[np.array(subset.GetIndicesAttr().Get(time) or [], int)] = number
    vertices, uv = trimesh.transform_points(points, pose)[index], _corner_uv(prim, index, time)
    for number, bound in enumerate((prim, *(subset.GetPrim() for subset in subsets))):
        if len(faces := corners[owner[face] == number]):
            rgba, picture, uv_from_own = looks.of(bound, prim)
            laid = None if uv is None else trimesh.transform_points(uv, uv_from_own)
            yield Piece(vertices, faces, laid, rgba, picture)


def _corner_uv(prim: Any, index: Any, time: Any) -> Array | None:
    pairs = ("texCoord2f[]", "float2[]")
    primvars = [each for each in UsdGeom.PrimvarsAPI(prim).GetPrimvarsWithValues() if each.GetTypeName() in pairs]
    if not (primvar := min(primvars, key=lambda each: each.GetPrimvarName() != "st", default=None)):
        return None
    values = np.array(primvar.ComputeFlattened(time), float)
    return values[np.arange(len(index)) if primvar.GetInterpolation() == UsdGeom.Tokens.faceVarying else index]


def _primitive(prim: Any, time: Any) -> Any:
    def value(name: str) -> Any:
        return prim.GetAttribute(name).Get(time)

    match prim.GetTypeName():
        case "Cube":
            return trimesh.creation.box([value("size")] * 3)
        case "Sphere":
            return trimesh.creation.icosphere(radius=value("radius"))
        case "Cylinder" | "Capsule" | "Cone" as kind:
            solid = getattr(trimesh.creation, kind.lower())(radius=value("radius"), height=value("height"))
            solid.apply_translation(-solid.bounds.mean(axis=0))
        case "Plane":
            solid = trimesh.creation.box([value("width"), value("length"), 1e-6])
        case _:
            return None
    return solid.apply_transform(trimesh.geometry.align_vectors((0, 0, 1), np.eye(3)["XYZ".index(value("axis"))]))


class _Looks:
    def __init__(self) -> None:
        self._pictures: dict[str, Any] = {}
        self.missing: set[str] = set()

    def of(self, bound: Any, gprim: Any) -> tuple[tuple[float, ...], Any, Array]:
        """Return the colour, the image or None, and the transform (3, 3) of the texture coordinates."""
        material = UsdShade.MaterialBindingAPI(bound).ComputeBoundMaterial()[0]
        shader = material and (material.ComputeSurfaceSource()[0] or material.ComputeSurfaceSource("mdl")[0])
        inputs = {each.GetBaseName(): each for each in shader.GetInputs()} if shader else {}
        colour = next(iter(UsdGeom.Gprim(gprim).GetDisplayColorAttr().Get() or []), _GREY)
        picture, uv_from_own = None, np.eye(3)
        for name in inputs.keys() & _PICTURES:
            picture = self._picture(_value(inputs[name]))
        for name in inputs.keys() & _COLOURS:
            if texture := _source(inputs[name], "UsdUVTexture"):
                picture = self._picture(_value(texture.GetInput("file")))
                colour = (_value(texture.GetInput("scale")) or (1, 1, 1)) if picture else colour
                if place := _source(texture.GetInput("st"), "UsdTransform2d"):
                    turn, shift = _value(place.GetInput("rotation")) or 0, _value(place.GetInput("translation"))
                    uv_from_own = trimesh.transformations.planar_matrix(shift and list(shift), -np.radians(turn))
                    uv_from_own[:2, :2] *= _value(place.GetInput("scale")) or 1
            else:
                colour = (1, 1, 1) if picture else _value(inputs[name]) or colour
        opacity = _value(inputs.get("opacity"))
        return (*srgb(list(colour)[:3]), 1.0 if opacity is None else float(opacity)), picture, uv_from_own

    def _picture(self, asset: Any) -> Any:
        if asset and asset.path and (name := asset.resolvedPath or asset.path) not in self._pictures:
            file = asset.resolvedPath and Ar.GetResolver().OpenAsset(Ar.ResolvedPath(asset.resolvedPath))
            try:
                self._pictures[name] = PIL.Image.open(io.BytesIO(bytes(file.GetBuffer()) if file else b""))
            except OSError:
                self._pictures[name] = None
                self.missing.add(asset.path)
        return self._pictures.get(asset.resolvedPath or asset.path) if asset else None


def _value(socket: Any) -> Any:
    """Return a shader input's value, or that of the material input to which it is connected."""
    sources = socket.GetValueProducingAttributes() if socket else []
    return sources[0].Get() if sources else None


def _source(socket: Any, kind: str) -> Any:
    sources = socket.GetValueProducingAttributes() if socket else []
    shader = UsdShade.Shader(sources[0].GetPrim()) if sources else None
    return shader if shader and shader.GetShaderId() == kind else None
