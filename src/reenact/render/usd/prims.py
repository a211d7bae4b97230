"""The prims of a stage, and the values that a frame gives them."""

import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from pxr import Gf, Sdf, Tf, Usd, UsdGeom, UsdLux, UsdRender, UsdShade, Vt

from reenact.data import Array
from reenact.render.describe.lights import AMBIENT, FLOOR_COLOUR, FLOOR_HALF_SIDE
from reenact.render.describe.meshes import sheet
from reenact.render.description import Description, Frame, Material, Mesh, Shape, Sky, View
from reenact.render.surfaces import flat_image, flat_mesh, linear, roughness

WORLD, POSE = "/World", "xformOp:transform"
_APERTURE = 24.0
# The intensity that RTX renderers show as white at their default exposure, roughly.
_WHITE = 1000.0
_Type = Sdf.ValueTypeNames


class Prims:
    """Writes the scene, posed as in `first`, into a new layer with its textures beside it."""

    def __init__(self, file: Path, description: Description, size: tuple[int, int], first: Frame) -> None:
        self._description, self._folder = description, file.parent
        self.shapes = _paths(f"{WORLD}/Shapes", (shape.name for shape in description.shapes))
        self.cameras = dict(zip(first.views, _paths(f"{WORLD}/Cameras", first.views), strict=True))
        self.products = dict(zip(first.views, _paths("/Render", first.views), strict=True))
        self._sky, *self.lights = _paths(f"{WORLD}/Lights", ("ambient", *(light.name for light in first.lights)))
        self.stage = stage = Usd.Stage.CreateNew(str(file))
        set_units(stage.GetRootLayer())
        Usd.ModelAPI(UsdGeom.Xform.Define(stage, WORLD)).SetKind("component")
        for scope in ("/Render", *(f"{WORLD}/{name}" for name in ("Shapes", "Cameras", "Lights", "Looks"))):
            UsdGeom.Scope.Define(stage, scope)
        self._looks: dict[tuple[object, ...], Any] = {}
        self._textures: dict[int, str] = {}
        for path, shape in zip(self.shapes, description.shapes, strict=True):
            self._add_shape(path, shape).AddTransformOp()
        if description.ground is not None:
            edges = np.array([-FLOOR_HALF_SIDE, FLOOR_HALF_SIDE])
            matte = Material(rgba=(*np.power(FLOOR_COLOUR, 1 / 2.2), 1), specular=0, shininess=-1)
            ground = Shape(name="ground", mesh=sheet(edges, edges, description.ground), material=matte)
            self._add_shape(f"{WORLD}/Ground", ground)
        for name, view in first.views.items():
            self._add_camera(name, view, size)
        self._add_sky(description.sky)
        for path, light in zip(self.lights, first.lights, strict=True):
            panel = UsdLux.RectLight.Define(stage, path)
            panel.CreateWidthAttr(float(light.side))
            panel.CreateHeightAttr(float(light.side))
            panel.AddTransformOp()
            _shine(panel, light.radiance)
        for path, value in self.values(first).items():
            stage.GetAttributeAtPath(path).Set(value)
        stage.Save()

    def poses(self, frame: Frame) -> dict[str, Array]:
        """Return the poses by prim path: shapes, then cameras, then lights."""
        return {
            **dict(zip(self.shapes, frame.world_from_shape, strict=True)),
            **{self.cameras[name]: view.world_from_camera for name, view in frame.views.items()},
            **{path: light.world_from_light for path, light in zip(self.lights, frame.lights, strict=True)},
        }

    def values(self, frame: Frame) -> dict[str, Any]:
        """Return the frame's values by attribute path. USD's matrices act on row vectors."""
        values = {f"{path}.{POSE}": Gf.Matrix4d(pose.T.tolist()) for path, pose in self.poses(frame).items()}
        for index, mesh in frame.deformed.items():
            surface = _surface(flat_mesh(self._description.shapes[index], mesh))
            values |= {f"{self.shapes[index]}.{name}": value for name, value in surface.items()}
        return values

    def declare(self, layer: Any, path: str) -> Any:
        """Declare the attribute at `path` in another layer, with no value, and return its spec."""
        owner, _, name = path.partition(".")
        kind = self.stage.GetAttributeAtPath(path).GetTypeName()
        return layer.GetAttributeAtPath(path) or Sdf.AttributeSpec(Sdf.CreatePrimInLayer(layer, owner), name, kind)

    def _add_shape(self, path: str, shape: Shape) -> Any:
        mesh, prim = flat_mesh(shape, shape.mesh), UsdGeom.Mesh.Define(self.stage, path)
        prim.GetPrim().SetDisplayName(shape.name)
        prim.CreateSubdivisionSchemeAttr(UsdGeom.Tokens.none)
        prim.CreateDoubleSidedAttr(shape.two_sided)
        prim.CreateDisplayColorAttr([Gf.Vec3f(*linear(shape.material.rgba[:3]).tolist())])
        if mesh.uv is not None:
            UsdGeom.PrimvarsAPI(prim).CreatePrimvar("st", _Type.TexCoord2fArray, UsdGeom.Tokens.vertex)
        for name, value in _surface(mesh).items():
            prim.GetPrim().GetAttribute(name).Set(value)
        material = shape.material
        key = (material.rgba, material.specular, material.shininess, material.emission, id(material.texture))
        if key not in self._looks:
            self._looks[key] = self._add_look(f"{WORLD}/Looks/look_{len(self._looks)}", material)
        UsdShade.MaterialBindingAPI.Apply(prim.GetPrim()).Bind(self._looks[key])
        return prim

    def _add_sky(self, sky: Sky) -> None:
        dome = UsdLux.DomeLight.Define(self.stage, self._sky)
        if sky.file:
            (self._folder / "textures").mkdir(exist_ok=True)
            shutil.copyfile(sky.file, self._folder / (file := f"./textures/sky{sky.file.suffix}"))
            dome.CreateTextureFileAttr(file)
            dome.CreateTextureFormatAttr(UsdLux.Tokens.latlong)
            dome.AddTransformOp().Set(Gf.Matrix4d(sky.world_from_dome.T.tolist()))
        _shine(dome, (1, 1, 1) if sky.file else sky.colour or AMBIENT, sky.gain)

    def _add_look(self, path: str, material: Material) -> Any:
        look, tint = UsdShade.Material.Define(self.stage, path), linear(material.rgba[:3]).tolist()
        surface = self._shader(f"{path}/surface", "UsdPreviewSurface")
        look.CreateSurfaceOutput().ConnectToSource(surface.CreateOutput("surface", _Type.Token))
        surface.CreateInput("roughness", _Type.Float).Set(roughness(material))
        surface.CreateInput("opacity", _Type.Float).Set(float(material.rgba[3]))
        surface.CreateInput("emissiveColor", _Type.Color3f).Set(Gf.Vec3f(*tint) * material.emission)
        colour = surface.CreateInput("diffuseColor", _Type.Color3f)
        colour.Set(Gf.Vec3f(*tint))
        if material.texture is not None:
            if id(material.texture) not in self._textures:
                self._textures[id(material.texture)] = file = f"./textures/{len(self._textures)}.png"
                (self._folder / "textures").mkdir(exist_ok=True)
                Image.fromarray(flat_image(material.texture)).save(self._folder / file, compress_level=3)
            place = self._shader(f"{path}/place", "UsdPrimvarReader_float2")
            place.CreateInput("varname", _Type.String).Set("st")
            image = self._shader(f"{path}/image", "UsdUVTexture")
            image.CreateInput("file", _Type.Asset).Set(self._textures[id(material.texture)])
            image.CreateInput("st", _Type.Float2).ConnectToSource(place.CreateOutput("result", _Type.Float2))
            image.CreateInput("scale", _Type.Float4).Set(Gf.Vec4f(*tint, 1))
            for name, value in {"wrapS": "repeat", "wrapT": "repeat", "sourceColorSpace": "sRGB"}.items():
                image.CreateInput(name, _Type.Token).Set(value)
            colour.ConnectToSource(image.CreateOutput("rgb", _Type.Float3))
        return look

    def _shader(self, path: str, kind: str) -> Any:
        shader = UsdShade.Shader.Define(self.stage, path)
        shader.CreateIdAttr(kind)
        return shader

    def _add_camera(self, name: str, view: View, size: tuple[int, int]) -> None:
        camera = UsdGeom.Camera.Define(self.stage, self.cameras[name])
        camera.AddTransformOp()
        camera.CreateVerticalApertureAttr(_APERTURE)
        camera.CreateHorizontalApertureAttr(_APERTURE * view.pixel_aspect * size[0] / size[1])
        camera.CreateFocalLengthAttr(focal := _APERTURE / 2 / view.slopes(size)[1])
        camera.CreateHorizontalApertureOffsetAttr(focal * view.shift[0])
        camera.CreateVerticalApertureOffsetAttr(focal * view.shift[1])
        camera.CreateClippingRangeAttr(Gf.Vec2f(0.02, 2 * FLOOR_HALF_SIDE))
        product = UsdRender.Product.Define(self.stage, self.products[name])
        product.CreateResolutionAttr(Gf.Vec2i(*size))
        product.CreateCameraRel().AddTarget(self.cameras[name])
        colour = UsdRender.Var.Define(self.stage, f"{self.products[name]}/LdrColor")
        colour.CreateSourceNameAttr("LdrColor")
        product.CreateOrderedVarsRel().AddTarget(colour.GetPath())


def set_units(layer: Any) -> None:
    layer.defaultPrim = WORLD.lstrip("/")
    layer.pseudoRoot.SetInfo(UsdGeom.Tokens.upAxis, UsdGeom.Tokens.z)
    layer.pseudoRoot.SetInfo(UsdGeom.Tokens.metersPerUnit, 1.0)


def _shine(light: Any, radiance: Sequence[float], gain: float = 1.0) -> None:
    light.CreateIntensityAttr(float(_WHITE * gain * max(radiance)))
    light.CreateColorAttr(Gf.Vec3f(*np.divide(radiance, max(radiance)).tolist()))


def _surface(mesh: Mesh) -> dict[str, Any]:
    surface = {
        "points": Vt.Vec3fArray.FromNumpy(mesh.vertices),
        "normals": Vt.Vec3fArray.FromNumpy(mesh.normals),
        "faceVertexIndices": Vt.IntArray.FromNumpy(mesh.faces.ravel()),
        "faceVertexCounts": Vt.IntArray.FromNumpy(np.full(len(mesh.faces), 3, np.int32)),
        "extent": Vt.Vec3fArray.FromNumpy(np.array([mesh.vertices.min(axis=0), mesh.vertices.max(axis=0)])),
    }
    if mesh.uv is not None:
        # USD counts rows from the bottom.
        surface["primvars:st"] = Vt.Vec2fArray.FromNumpy((mesh.uv * (1, -1) + (0, 1)).astype(np.float32))
    return surface


def _paths(parent: str, names: Iterable[str]) -> list[str]:
    paths: dict[str, None] = {}
    for index, name in enumerate(names):
        path = f"{parent}/{Tf.MakeValidIdentifier(name)}"
        while path in paths:
            path += f"_{index}"
        paths[path] = None
    return list(paths)
