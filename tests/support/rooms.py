"""Small rooms, pictures and panoramas, written by the tests."""

import collada
import numpy as np
import trimesh
import yaml
from PIL import Image

from reenact.render.describe import Poser
from reenact.render.preview.preview import Preview
from reenact.robots import load_robot
from reenact.scenes import build_scene, load_scene_config
from support.arms import gripper_urdf, saved

RED, GREEN, BLUE, YELLOW = (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 0)
QUARTERS = [[RED, GREEN], [BLUE, YELLOW]]
# A wall at x = -2 m that faces +X, 2 m wide and high: its corners from the top left, anticlockwise.
WALL = np.array([(-2, -1, 2), (-2, -1, 0), (-2, 1, 0), (-2, 1, 2)], float)
WALL_UV, WALL_FACES = np.array([(0, 1), (0, 0), (1, 0), (1, 1)], float), np.array([(0, 1, 2), (0, 2, 3)])
FACING_THE_WALL = {"position": [-0.5, 0, 1], "look_at": [-2, 0, 1], "fovy_deg": 60}


def quartered(path=None):
    picture = Image.fromarray(np.array(QUARTERS, np.uint8).repeat(32, axis=0).repeat(32, axis=1))
    if path:
        path.parent.mkdir(parents=True, exist_ok=True)
        picture.save(path)
    return picture


def quarters_of(rgb):
    """The pure colours in the middle of each quarter."""
    height, width, _ = rgb.shape
    pixels = [[rgb[height * row // 4, width * column // 4] for column in (1, 3)] for row in (1, 3)]
    return [[tuple(255 * (pixel > 0.62 * pixel.max())) for pixel in row] for row in pixels]


def wall_mesh(vertices=WALL):
    material = trimesh.visual.material.PBRMaterial(baseColorTexture=quartered())
    return trimesh.Trimesh(vertices, WALL_FACES, visual=trimesh.visual.TextureVisuals(uv=WALL_UV, material=material))


def write_wall(path):
    """As each format has it: glTF with Y up, and USD with Y up in centimetres."""
    y_up = WALL[:, [0, 2, 1]] * (1, 1, -1)
    if path.suffix == ".glb":
        wall_mesh(y_up).export(path)
        return path
    quartered(path.parent / "pictures/wall.png")
    if path.suffix == ".dae":
        return _write_collada(path)
    if path.suffix == ".xml":
        return saved(
            path,
            """<mujoco><compiler texturedir="pictures"/><asset><texture name="t" type="2d" file="wall.png"/>
            <material name="m" texture="t"/></asset><worldbody><body pos="-2 0 1" xyaxes="0 1 0 0 0 1"><freejoint/>
            <geom type="box" size="1 1 .01" material="m"/></body></worldbody></mujoco>""",
        )
    return saved(
        path,
        f"""#usda 1.0
(metersPerUnit = 0.01
upAxis = "Y")
def Xform "room" {{
  double3 xformOp:translate = (-200, 0, 0)
  uniform token[] xformOpOrder = ["xformOp:translate"]
  def Cube "hidden" {{
    double size = 250
    token visibility = "invisible"
  }}
  def Mesh "wall" (prepend apiSchemas = ["MaterialBindingAPI"]) {{
    int[] faceVertexCounts = [4]
    int[] faceVertexIndices = [0, 1, 2, 3]
    point3f[] points = {[tuple(each) for each in (100 * y_up * (0, 1, 1)).tolist()]}
    texCoord2f[] primvars:st = {[tuple(each) for each in WALL_UV.tolist()]} (interpolation = "faceVarying")
    rel material:binding = </room/paint>
  }}
  def Material "paint" {{
    token outputs:surface.connect = </room/paint/surface.outputs:surface>
    def Shader "surface" {{
      uniform token info:id = "UsdPreviewSurface"
      color3f inputs:diffuseColor.connect = </room/paint/image.outputs:rgb>
      token outputs:surface
    }}
    def Shader "image" {{
      uniform token info:id = "UsdUVTexture"
      asset inputs:file = @pictures/wall.png@
      float3 outputs:rgb
    }}
  }}
}}
""",
    )


def _write_collada(path):
    """In centimetres."""
    file, image = collada.Collada(), collada.material.CImage("image", "pictures/wall.png")
    file.assetInfo.unitname, file.assetInfo.unitmeter = "centimeter", 0.01
    surface = collada.material.Surface("surface", image)
    sampler = collada.material.Sampler2D("sampler", surface)
    effect = collada.material.Effect(
        "effect", [surface, sampler], "lambert", diffuse=collada.material.Map(sampler, "UV")
    )
    material, inputs = collada.material.Material("paint", "paint", effect), collada.source.InputList()
    sources = [
        collada.source.FloatSource("xyz", 100 * WALL.ravel(), "XYZ"),
        collada.source.FloatSource("uv", WALL_UV.ravel(), "ST"),
    ]
    wall = collada.geometry.Geometry(file, "wall", "wall", sources)
    inputs.addInput(0, "VERTEX", "#xyz")
    inputs.addInput(0, "TEXCOORD", "#uv", "0")
    wall.primitives.append(wall.createTriangleSet(WALL_FACES.ravel(), inputs, "paint"))
    painted = collada.scene.GeometryNode(
        wall, [collada.scene.MaterialNode("paint", material, [("UV", "TEXCOORD", "0")])]
    )
    file.scene = collada.scene.Scene("scene", [collada.scene.Node("node", [painted])])
    file.images, file.effects, file.materials, file.geometries = [image], [effect], [material], [wall]
    file.scenes.append(file.scene)
    file.write(str(path))
    return path


def write_hdr(path, light):
    """Radiance's format, with no run lengths."""
    fraction, exponent = np.frexp(light.max(axis=2, keepdims=True))
    rgbe = np.dstack([light * fraction * 256 / light.max(axis=2, keepdims=True), exponent + 128]).astype(np.uint8)
    head = f"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y {light.shape[0]} +X {light.shape[1]}\n"
    path.write_bytes(head.encode() + rgbe.tobytes())
    return path


def small_arm(folder):
    return load_robot(saved(folder / "arm.urdf", gripper_urdf()))


def scene_file(folder, **keys):
    return saved(folder / "scene.yaml", yaml.safe_dump(keys))


def scene_of(folder, robot=None, /, **keys):
    return build_scene(robot or small_arm(folder), load_scene_config(str(scene_file(folder, **keys))))


def picture_of(scene, renderer="preview", size=(48, 48)):
    """From its camera `c`."""
    poser = Poser(scene, (), ["c"], size[0] / size[1])
    if renderer == "studio":
        from reenact.render.studio.studio import Studio

    drawing = (Preview if renderer == "preview" else Studio)(poser.description, size)
    try:
        return drawing.draw(poser.frame(0, poser.qpos))["c"].astype(int)
    finally:
        drawing.close()
