"""Reading a mesh file into triangles with their colours and textures."""

from collections.abc import Sequence
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

import numpy as np

from reenact.data.colour import srgb_from_linear
from reenact.errors import InputError
from reenact.files import sha256_of
from reenact.robots.pictures import picture_of, read_picture

SUFFIXES = (".stl", ".obj", ".glb", ".gltf", ".dae", ".ply")
_SIDE_SUFFIXES = (".mtl", ".bin", ".png", ".jpg", ".jpeg", ".tga", ".bmp", ".tif", ".tiff", ".webp")
_COMPRESSIONS = ("KHR_draco_mesh_compression", "EXT_meshopt_compression")
_UNREAD = ("KHR_texture_transform", "KHR_texture_basisu")
_WHITE = (1.0, 1.0, 1.0, 1.0)


class Piece(NamedTuple):
    vertices: Any
    faces: Any
    uv: Any
    """(V, 2) texture coordinates with v = 0 in the image's last row, or None."""
    rgba: tuple[float, ...] | None
    """The sRGB colour, which multiplies the image."""
    picture: Any
    """The texture as a Pillow image, or None."""


class SideFiles:
    """The materials, buffers and pictures that a mesh names. trimesh takes it as its resolver."""

    def __init__(self, mesh: Path) -> None:
        self._folder, self.asked = mesh.parent, list[str]()

    def find(self, name: str) -> Path | None:
        """Find a file at its written path, or else beside the mesh, as exporters write paths of their own machine."""
        own = PureWindowsPath(name.strip().removeprefix("file://"))
        places = (self._folder / own.as_posix(), self._folder / own.name)
        return next((path for path in places if path.suffix.lower() in _SIDE_SUFFIXES and path.is_file()), None)

    def digest(self, name: str) -> str | None:
        return sha256_of(path) if (path := self.find(name)) else None

    def get(self, name: str) -> bytes:
        self.asked.append(name)
        if not (path := self.find(name)):
            raise FileNotFoundError(f"its file {name} is not there")
        return path.read_bytes()

    __getitem__ = get


def read_pieces(path: Path, files: SideFiles | None = None, picture: Path | None = None) -> list[Piece]:
    """Read the meshes in a file. `picture` textures those that have texture coordinates but no texture."""
    import trimesh

    if (suffix := path.suffix.lower()) not in SUFFIXES:
        raise InputError(f"{path} is not in a supported mesh format. Convert it to one of {', '.join(SUFFIXES)}.")
    pieces, given = [], picture and read_picture(picture)
    unread_extensions(path)
    try:
        scene = trimesh.load_scene(path, resolver=files or SideFiles(path))  # type: ignore[arg-type]
        metres = trimesh.units.unit_conversion(scene.units, "meters") if suffix == ".dae" and scene.units else 1
        for node in scene.graph.nodes_geometry:
            pose, name = scene.graph[node]
            if isinstance(mesh := scene.geometry[name], trimesh.Trimesh) and len(mesh.faces):
                faces = mesh.faces if np.linalg.det(pose) > 0 else mesh.faces[:, ::-1]
                look = _look(mesh.visual, given, is_linear=suffix in (".glb", ".gltf"))
                if suffix == ".ply" and isinstance(mesh.visual, trimesh.visual.TextureVisuals) and look[2] is None:
                    look = look[0], None, None  # PLY has no materials, so this colour is trimesh's default grey.
                pieces.append(Piece(metres * trimesh.transform_points(mesh.vertices, pose), faces, *look))
    except Exception as error:  # Each format's parser has errors of its own, with no common base.
        raise InputError(f"Cannot read the mesh {path}: {error}. Export it again.") from error
    if not pieces:
        raise too_few_corners(path)
    return pieces


def unread_extensions(path: Path) -> list[str]:
    """Return a warning for each unsupported glTF extension that changes the look. Refuse a compressed file."""
    if path.suffix.lower() not in (".glb", ".gltf"):
        return []
    with path.open("rb") as file:
        head = file.read(20)
        # A GLB file's JSON follows its header, which gives the length.
        text = file.read(int.from_bytes(head[12:16], "little")) if head.startswith(b"glTF") else head + file.read()
    if name := next((name for name in _COMPRESSIONS if f'"{name}"'.encode() in text), None):
        raise InputError(f"{path} is compressed with {name}, which is not read. Export it without compression.")
    unread = (name for name in _UNREAD if f'"{name}"'.encode() in text)
    return [f"Warning: {path.name} uses {name}, which is not supported, so textures may be wrong." for name in unread]


def too_few_corners(path: Path) -> InputError:
    return InputError(f"The mesh {path} has no surface. Export it again.")


def srgb(linear: Sequence[float]) -> list[float]:
    return list(srgb_from_linear(np.clip(linear, 0, 1)).round(3).tolist())


def _look(visual: Any, given: Any, *, is_linear: bool) -> tuple[Any, tuple[float, ...] | None, Any]:
    if not visual.defined and getattr(visual, "uv", None) is None:
        return None, None, None
    material, uv = getattr(visual, "material", None), getattr(visual, "uv", None)
    picture = picture_of(material) or given
    is_textured = picture is not None and uv is not None
    factor = getattr(material, "baseColorFactor", None) if is_linear else None
    if is_textured:
        picture.load()
        if factor is None:
            return uv, _WHITE, picture
    colour = (np.asarray((material or visual).main_color) / 255).round(3).tolist()
    if is_linear and getattr(material, "alphaMode", None) != "BLEND":
        colour[3] = 1.0
    return uv, (*(srgb(colour[:3]) if is_linear else colour[:3]), colour[3]), picture if is_textured else None
