"""Mesh files for MuJoCo. A file that MuJoCo cannot read is converted once and cached."""

import hashlib
import io
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import mujoco
import numpy as np

from reenact.assets.blobs import withheld_by
from reenact.files import sha256_of, staged, write_json
from reenact.paths import cache_dir
from reenact.progress import Notes
from reenact.robots.mesh_files import Piece, SideFiles, read_pieces, too_few_corners, unread_extensions
from reenact.robots.pictures import as_texture, read_picture

# MuJoCo's limit for an STL file.
_MAX_FACES = 200_000
# Above this file size, computing the hull would take most of each compilation.
_HULL_BYTES = 50_000
_notes = Notes()


class Part(NamedTuple):
    path: Path
    rgba: tuple[float, ...] | None = None
    texture: Path | None = None
    """A PNG file."""


def display_parts(path: Path, picture: Path | None = None) -> list[Part]:
    """Return a mesh for each colour and texture of the file. `picture` is as in `read_pieces`."""
    if _is_native(path) and (withheld_by(path) or not (picture or _has_materials(path))):
        return [Part(path)]
    folder = cache_dir() / "meshes" / f"{sha256_of(path)}-parts{'-' + sha256_of(picture) if picture else ''}"
    listing, files = folder / "parts.json", SideFiles(path)
    known = json.loads(listing.read_bytes()) if listing.exists() else None
    if known is None or any(files.digest(name) != digest for name, digest in known["files"].items()):
        parts = write_parts(read_pieces(path, files, picture), folder, path)
        listed = [(part.path.name, part.rgba, part.texture and part.texture.name) for part in parts]
        write_json(listing, known := {"files": {name: files.digest(name) for name in files.asked}, "parts": listed})
    _notes.say(unread_extensions(path))
    missing = [name for name, digest in known["files"].items() if not digest and not name.endswith(".mtl")]
    _notes.say(f"Warning: {path.name} lacks the picture {name}, so that surface has one colour." for name in missing)
    return [Part(folder / mesh, rgba and tuple(rgba), png and folder / png) for mesh, rgba, png in known["parts"]]


def collision_part(path: Path) -> Part:
    """Return a small mesh with the same convex hull, as MuJoCo collides only the hull."""
    # A converted copy of a file that may not be redistributed would not be recognised as restricted.
    if _is_native(path) and (path.stat().st_size < _HULL_BYTES or withheld_by(path)):
        return Part(path)
    if not (hull := cache_dir() / "meshes" / f"{sha256_of(path)}-hull" / "0.stl").exists():
        if len((whole := _joined(read_pieces(path))).vertices) < 4:
            raise too_few_corners(path)
        with staged(hull) as draft:
            whole.convex_hull.export(draft)
    return Part(hull)


def is_flat(path: Path) -> bool:
    """Return whether the mesh has no volume to collide with, like a label or a decal."""
    answer = cache_dir() / "meshes" / f"{sha256_of(path)}-flat.json"
    if not answer.exists():
        corners = _joined(read_pieces(path)).vertices
        spread = np.linalg.svd(corners - corners.mean(axis=0), compute_uv=False)
        write_json(answer, bool(spread[-1] <= 1e-7 * spread[0]))
    return bool(json.loads(answer.read_bytes()))


def write_parts(pieces: Iterable[Piece], folder: Path, source: Path) -> list[Part]:
    """Merge the pieces of equal colour and texture, and write each result to a file that is named by its hash."""
    alike: dict[tuple[object, int], list[Piece]] = {}
    for piece in pieces:
        alike.setdefault((piece.rgba, id(None if piece.uv is None else piece.picture)), []).append(piece)
    if not alike:
        raise too_few_corners(source)
    parts = []
    for group in alike.values():
        is_textured = group[0].uv is not None and group[0].picture is not None
        mesh = _joined(group, textured=is_textured)
        if len(mesh.vertices) < 4:  # MuJoCo requires at least four vertices.
            mesh = mesh.subdivide()
        if is_textured or len(mesh.faces) > _MAX_FACES:
            file = _kept(folder, ".obj", obj_text(mesh.vertices, mesh.faces, mesh.visual.uv if is_textured else None))
        else:
            file = _kept(folder, ".stl", mesh.export(file_type="stl"))
        parts.append(Part(file, group[0].rgba, _as_png(group[0].picture, folder) if is_textured else None))
    return parts


def obj_text(vertices: Any, faces: Any, uv: Any = None) -> bytes:
    np.savetxt(text := io.BytesIO(), vertices, "v %.7g %.7g %.7g")
    if uv is None:
        np.savetxt(text, faces + 1, "f %d %d %d")
    else:
        np.savetxt(text, uv, "vt %.7g %.7g")
        np.savetxt(text, np.repeat(faces + 1, 2, axis=1), "f %d/%d %d/%d %d/%d")
    return text.getvalue()


def png_of(path: Path) -> Path:
    return _as_png(read_picture(path), cache_dir() / "meshes" / "pictures")


def _as_png(picture: Any, folder: Path) -> Path:
    """Save a Pillow image as PNG, which MuJoCo reads."""
    as_texture(picture).save(png := io.BytesIO(), "png", compress_level=3)
    return _kept(folder, ".png", png.getvalue())


def add_display_part(
    spec: mujoco.MjSpec, body: mujoco.MjsBody, part: Part, name: str, scale: float = 1
) -> mujoco.MjsGeom:
    """Add a visual-only geom without mass. Its mesh may be flat or open."""
    spec.add_mesh(name=name, file=str(part.path), scale=[scale] * 3, inertia=mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL)
    geom = body.add_geom(type=mujoco.mjtGeom.mjGEOM_MESH, meshname=name, contype=0, conaffinity=0, mass=0, group=0)
    geom.rgba = part.rgba or (0.7, 0.7, 0.7, 1)
    if part.texture:
        lay_texture(spec, geom, part.texture, name)
    return geom


def lay_texture(spec: mujoco.MjSpec, geom: mujoco.MjsGeom, png: Path, name: str) -> None:
    texture = next((each for each in spec.textures if each.file == str(png)), None)
    texture = texture or spec.add_texture(name=name, file=str(png), type=mujoco.mjtTexture.mjTEXTURE_2D)
    material = spec.add_material(name=name)
    material.textures[mujoco.mjtTextureRole.mjTEXROLE_RGB] = texture.name
    geom.material = name


def _joined(pieces: Sequence[Piece], *, textured: bool = False) -> Any:
    import trimesh

    if not textured:
        return trimesh.util.concatenate([trimesh.Trimesh(piece.vertices, piece.faces) for piece in pieces])
    starts = np.cumsum([0, *(len(piece.vertices) for piece in pieces)])
    faces = np.vstack([piece.faces + start for piece, start in zip(pieces, starts, strict=False)])
    visual = trimesh.visual.TextureVisuals(uv=np.vstack([piece.uv for piece in pieces if piece.uv is not None]))
    return trimesh.Trimesh(np.vstack([piece.vertices for piece in pieces]), faces, visual=visual)


def _kept(folder: Path, suffix: str, content: bytes) -> Path:
    with staged(path := folder / (hashlib.sha256(content).hexdigest()[:16] + suffix)) as draft:
        draft.write_bytes(content)
    return path


def _is_native(path: Path) -> bool:
    if path.suffix.lower() != ".stl":
        return path.suffix.lower() == ".obj"
    with path.open("rb") as file:
        faces = int.from_bytes(file.read(84)[80:], "little")
    return 0 < faces <= _MAX_FACES and path.stat().st_size == 84 + 50 * faces


def _has_materials(path: Path) -> bool:
    """Return whether this is an OBJ file whose material library exists. MuJoCo would ignore the materials."""
    if path.suffix.lower() != ".obj":
        return False
    with path.open("rb") as file:
        named = (line[7:].decode(errors="replace") for line in file.read(8192).splitlines() if line[:7] == b"mtllib ")
    return any(SideFiles(path).digest(name) for name in named)
