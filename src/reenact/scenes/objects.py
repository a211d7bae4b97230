"""Any mesh, URDF or MJCF as an object of a scene: its texture, its collision shapes and how it rests."""

import io
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from reenact.assets.blobs import intern, locate
from reenact.config import convert_config
from reenact.data import Array
from reenact.errors import InputError, UnknownNameError
from reenact.geometry.rotations import conjugate, from_matrix, from_z_to, multiply, rotate
from reenact.robots.meshes import obj_text
from reenact.robots.pictures import picture_of
from reenact.robots.urdf_links import UrdfJoint
from reenact.scenes.config import ObjectConfig, with_files
from reenact.settings.dataset import COLLISIONS

_SMALLEST_M, _FIRM_DEG = 0.005, 12.0
_AXES = {"Z": np.array([0.0, 0, 1]), "Y": np.array([0.0, 1, 0])}


class Use(NamedTuple):
    """The expected mass and size of an object, which depend on what handles it."""

    usual_mass: float | None
    """The default mass in kg; None for a fixed object."""
    largest_m: float
    concave_m: float
    """A gap this large between hull and surface, about a finger's or a hand's thickness, changes the grasps."""


BY_FINGERS, BY_ARMS, FIXED = Use(0.1, 2.0, 0.015), Use(2.0, 4.0, 0.04), Use(None, 100.0, 0.015)


class RestingPose(NamedTuple):
    quaternion: Array
    height: float
    """The height of the mesh's origin above the table, in metres."""
    notes: tuple[str, ...]


@dataclass(frozen=True)
class RigidObject:
    source: str
    keys: dict[str, Any]
    """The keys of an `ObjectConfig`, whose files are in the cache under their hashes."""
    hull: Array
    """(V, 3) the vertices of the collision shapes in the file's frame, with any joints at 0."""
    centre: Array
    notes: tuple[str, ...] = ()
    seen_as: Array | None = None
    """(4,) the object's orientation in a recording, which tells which side is up."""
    friction: float | None = None
    """The sliding friction, if the object's MJCF states one."""

    @property
    def joint_names(self) -> tuple[str, ...]:
        """The names of the hinges and slides in a scene that calls this `object`. Parents come before children."""
        return tuple(f"object/{link['joint']}" for link in self.keys.get("links", {}).values())

    def resting(self) -> RestingPose:
        """Return a stable resting pose: as recorded, or as modelled with Z or Y up, or else on the most stable face."""
        from reenact.geometry.resting import firmest_stance

        seen = np.array([1.0, 0, 0, 0]) if self.seen_as is None else self.seen_as
        # glTF fixes Y as up.
        hints = {f"its {axis} axis up": _AXES[axis] for axis in ("YZ" if self.source.endswith(".glb") else "ZY")}
        if self.seen_as is not None:
            hints = {"the side up that it was recorded with": rotate(conjugate(seen), _AXES["Z"])} | hints
        found = {how: each for how, up in hints.items() if (each := firmest_stance(self.hull, self.centre, up))}
        # A can on its side balances on a facet, and rolls at a touch.
        firm = [how for how, stance in found.items() if stance.tipping_deg >= _FIRM_DEG]
        if not firm and (best := firmest_stance(self.hull, self.centre)):
            found = {how: each for how, each in found.items() if each.tipping_deg > 0.8 * best.tipping_deg}
            found["its firmest face down"] = best
        if not found:
            raise InputError(f"{self.source} has no face on which it can stand. Check the mesh.")
        how = (firm or list(found))[0]
        attitude = multiply(conjugate(from_z_to(rotate(seen, found[how].up))), seen)
        note = f"{Path(self.source).name} rests with {how}; it tips at {found[how].tipping_deg:.0f}°."
        return RestingPose(attitude, -float(rotate(attitude, self.hull)[:, 2].min()), (*self.notes, note))

    def at_rest(self, stock: ObjectConfig, table_z: float) -> ObjectConfig:
        """Return this object resting in place of `stock`, with its centre over the same point and the same friction."""
        rest = self.resting()
        x, y = (stock.position[:2] - rotate(rest.quaternion, self.centre)[:2]).tolist()
        place = {"position": (x, y, table_z + rest.height), "quaternion": tuple(rest.quaternion.tolist())}
        item = convert_config(msgspec.to_builtins(stock) | self.keys | place, ObjectConfig, self.source)
        return with_files(item, locate)


def load_object(path: Path, collision: str = "auto", mass: float | None = None, use: Use = BY_FINGERS) -> RigidObject:
    """Load an object from its file. `mass` is the total in kg, and replaces any mass that the file states."""
    from trimesh import transform_points

    from reenact.scenes.convex_parts import is_flat
    from reenact.scenes.object_files import MJCF_SUFFIXES, read_shapes

    if collision not in COLLISIONS:
        raise UnknownNameError("collision", collision, COLLISIONS)
    bodies, object_from = read_shapes(path.expanduser()), dict[str, Array]()
    for body in bodies:
        object_from[body.name] = (
            object_from[body.joint.parent] @ body.joint.parent_from_link if body.joint else np.eye(4)
        )
    vertices = np.vstack([transform_points(body.surface.vertices, object_from[body.name]) for body in bodies])
    most, is_fixed = use.largest_m, use.usual_mass is None
    if not _SMALLEST_M <= (size := float(np.ptp(vertices, axis=0).max())) <= most:
        raise InputError(
            f"{path} is {size:.3g} m across, and an object is {_SMALLEST_M} to {most:g}. Scale it to metres."
        )
    if any(is_flat(body.surface.vertices) for body in bodies):
        raise InputError(f"{path} is flat, so it has no volume to collide with. Give it a thickness.")
    hulls = [body.surface.convex_hull for body in bodies]
    masses, notes = _masses(
        path, [body.mass for body in bodies], [hull.volume for hull in hulls], mass, use.usual_mass or 1.0
    )
    notes *= not is_fixed

    keys, corners, centres = dict[str, Any](), [], []
    for body, hull, own_mass in zip(bodies, hulls, masses, strict=True):
        parts, how = _collision_parts(body.surface, body.parts, collision, use.concave_m)
        notes.append(f"{path.name}{f': its link {body.name}' * (len(bodies) > 1)} collides {how}.")
        solids = [part.convex_hull for part in parts]
        own = {"mass": own_mass} | _appearance(body.surface)
        own["parts"] = tuple(keep(".stl", solid.export(file_type="stl")) for solid in solids)
        if body.joint:
            keys.setdefault("links", {})[body.name] = own | _joint_keys(body.joint, bodies[0].name)
        else:
            keys = {"shape": "mesh", "size": ()} | own
        corners += [transform_points(solid.vertices, object_from[body.name]) for solid in solids or [hull]]
        centres += [transform_points([hull.center_mass], object_from[body.name])[0]]
    if is_fixed:
        keys = {key: value for key, value in keys.items() if key not in ("mass", "links")}
    if bodies[0].radius and not bodies[1:]:
        keys |= {"shape": "sphere", "size": (bodies[0].radius,), "mesh": None, "parts": ()}
    if not keys["texture"] and path.suffix.lower() not in MJCF_SUFFIXES:
        notes.append(f"{path.name} has no texture, or its image is missing; it is rendered in one colour.")
    if joints := [body.joint.name for body in bodies if body.joint]:
        notes.append(f"{path.name} moves freely at its joints: {', '.join(joints)}.")
        convert_config(keys, ObjectConfig, str(path))  # Validate here, so that an error names this file.
    centre = np.array(masses) / sum(masses) @ centres
    return RigidObject(str(path), keys, np.vstack(corners), centre, tuple(notes), friction=bodies[0].friction)


def _masses(
    path: Path, stated: list[float | None], volumes: list[float], total: float | None, usual: float
) -> tuple[list[float], list[str]]:
    """Return each body's mass, and notes. The total is divided as the file's masses are, or else by volume."""
    known = [each for each in stated if each and (each > 0 or total is None)]
    for mass in known if total is None else [total]:
        if not 0 < mass < 1000:
            raise InputError(f"{path}: a mass of {mass:g} kg is not that of an object. Correct it.")
    shares = known if len(known) == len(stated) else volumes
    notes = [] if total or known else [f"{path.name} has no stated mass; taken as {usual:g} kg (--object-mass)."]
    return [float((total or sum(known) or usual) * (share / sum(shares))) for share in shares], notes


def _joint_keys(joint: UrdfJoint, root: str) -> dict[str, Any]:
    """Return the keys of a `LinkConfig` that describe its joint."""
    return {
        "joint": joint.name,
        "type": "slide" if joint.kind == "prismatic" else "hinge",
        "parent": None if joint.parent == root else joint.parent,
        "position": joint.parent_from_link[:3, 3].tolist(),
        "quaternion": from_matrix(joint.parent_from_link[:3, :3]).tolist(),
        "axis": joint.axis.tolist(),
        "range": joint.range,
        "damping": joint.damping,
        "frictionloss": joint.friction,
    }


def _collision_parts(surface: Any, own: list[Any], collision: str, concave_m: float) -> tuple[list[Any], str]:
    """Return the meshes whose hulls collide (none to use the surface's hull), and a description of that choice."""
    from reenact.scenes.convex_parts import convex_parts, hull_gap

    if len(own) > 1:
        return own, f"as the {len(own)} convex parts of its file"
    solid = own[0] if own else surface
    if collision == "hull":
        return own, "by its convex hull"
    if collision == "parts":
        return (parts := convex_parts(solid)), f"as {len(parts)} convex part(s)"
    within = f"up to {100 * (gap := hull_gap(solid)):.1f} cm from its surface (--collision to change)"
    if gap < concave_m:
        return own, f"by its convex hull, which is {within}"
    return (parts := convex_parts(solid)), f"as {len(parts)} convex part(s), because its hull is {within}"


def _appearance(mesh: Any) -> dict[str, Any]:
    visual = mesh.visual
    material = getattr(visual, "material", None)
    if (image := picture_of(material)) is None or visual.uv is None:
        colour = np.asarray((material or visual).main_color) / 255 if visual.defined else (0.8, 0.2, 0.15, 1.0)
        return {
            "mesh": keep(".obj", obj_text(mesh.vertices, mesh.faces)),
            "texture": None,
            "rgba": tuple(map(float, colour)),
        }
    text = obj_text(mesh.vertices, mesh.faces, visual.uv)
    image.convert("RGB").save(png := io.BytesIO(), "png")
    return {"mesh": keep(".obj", text), "texture": keep(".png", png.getvalue()), "rgba": (1.0, 1.0, 1.0, 1.0)}


def keep(suffix: str, content: bytes) -> str:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "file" + suffix)).write_bytes(content)
        return intern(path)
