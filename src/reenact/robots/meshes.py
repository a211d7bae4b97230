"""Mesh files as MuJoCo takes them. What it cannot read is converted once, into the cache."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from reenact.assets.blobs import withheld_by
from reenact.errors import InputError
from reenact.files import sha256_of, staged, write_json
from reenact.paths import cache_dir

SUFFIXES = (".stl", ".obj", ".glb", ".dae", ".ply")
# MuJoCo's limit for an STL file.
_MAX_FACES = 200_000
# Above this, finding the hull at every compilation takes longer than all the rest.
_HULL_BYTES = 50_000


class Part(NamedTuple):
    path: Path
    rgba: tuple[float, ...] | None = None


def display_parts(path: Path) -> list[Part]:
    """One mesh for each colour of the file."""
    return [Part(path)] if _is_native(path) else _converted(path, hull=False)


def collision_part(path: Path) -> Part:
    """A mesh with the same convex hull, which is all of it that collides."""
    # A copy of a file that may not be passed on would not be recognised as such.
    if _is_native(path) and (path.stat().st_size < _HULL_BYTES or withheld_by(path)):
        return Part(path)
    return _converted(path, hull=True)[0]


def is_flat(path: Path) -> bool:
    """Whether it has no hull to collide by, as a label or a decal has not."""
    answer = cache_dir() / "meshes" / f"{sha256_of(path)}-flat.json"
    if not answer.exists():
        corners = np.vstack([mesh.vertices for mesh in _read(path, hull=False, fewest=3).values()])
        spread = np.linalg.svd(corners - corners.mean(axis=0), compute_uv=False)
        write_json(answer, bool(spread[-1] <= 1e-7 * spread[0]))
    return bool(json.loads(answer.read_bytes()))


def _is_native(path: Path) -> bool:
    if path.suffix.lower() != ".stl":
        return path.suffix.lower() == ".obj"
    with path.open("rb") as file:
        faces = int.from_bytes(file.read(84)[80:], "little")
    return 0 < faces <= _MAX_FACES and path.stat().st_size == 84 + 50 * faces


def _converted(path: Path, *, hull: bool) -> list[Part]:
    folder = cache_dir() / "meshes" / f"{sha256_of(path)}-{'hull' if hull else 'parts'}"
    listing = folder / "parts.json"
    if not listing.exists():
        parts = {}
        for number, (rgba, mesh) in enumerate(_read(path, hull).items()):
            name = f"{number}.stl" if len(mesh.faces) <= _MAX_FACES else f"{number}.obj"
            with staged(folder / name) as draft:
                mesh.export(draft)
            parts[name] = rgba
        write_json(listing, parts)
    return [Part(folder / name, rgba and tuple(rgba)) for name, rgba in json.loads(listing.read_bytes()).items()]


def _read(path: Path, hull: bool, fewest: int = 4) -> dict[tuple[float, ...] | None, Any]:
    """By colour. MuJoCo refuses a mesh of fewer than four corners."""
    import trimesh

    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path} is not a kind of mesh that is read. Convert it to one of {', '.join(SUFFIXES)}.")
    by_colour: dict[tuple[float, ...] | None, list[Any]] = {}
    try:
        scene = trimesh.load_scene(path)
        if path.suffix.lower() == ".dae" and scene.units:
            scene = scene.convert_units("meters")
        for mesh in scene.dump():
            if isinstance(mesh, trimesh.Trimesh) and len(mesh.faces):
                bare = trimesh.Trimesh(mesh.vertices, mesh.faces)
                by_colour.setdefault(None if hull else _colour(mesh.visual), []).append(bare)
        joined: dict[tuple[float, ...] | None, Any] = {
            rgba: trimesh.util.concatenate(meshes) for rgba, meshes in by_colour.items()
        }
        joined = {rgba: m.convex_hull if hull else m for rgba, m in joined.items() if len(m.vertices) >= fewest}
    except Exception as error:  # Each format's parser has errors of its own, with no common base.
        raise InputError(f"Cannot read the mesh {path}: {error}. Export it again.") from error
    if not joined:
        raise InputError(f"The mesh {path} has no surface. Export it again.")
    return joined


def _colour(visual: Any) -> tuple[float, ...] | None:
    if not visual.defined:
        return None
    colour = visual.material.main_color if visual.kind == "texture" else visual.main_color
    return tuple((np.asarray(colour) / 255).round(3).tolist())
