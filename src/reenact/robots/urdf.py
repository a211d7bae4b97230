"""Reading a URDF. MuJoCo parses it, once its meshes are found and readable."""

import contextlib
import copy
import re
import xml.etree.ElementTree as ET
from collections import Counter
from collections.abc import Callable
from functools import cached_property
from itertools import combinations
from pathlib import Path
from typing import Any, Literal

import mujoco
import numpy as np

from reenact.errors import InputError
from reenact.robots.couplings import Coupling
from reenact.robots.meshes import Part, collision_part, display_parts, is_flat, lay_texture, png_of
from reenact.robots.packages import find_in_package, find_moved, package_folders
from reenact.robots.specs import HIDDEN_GROUP, mujoco_errors
from reenact.robots.urdf_limits import locked_joints, read_ratings, state_ranges
from reenact.robots.urdf_links import UrdfLink, origin_of, read_links
from reenact.robots.urdf_xml import parse_urdf, read_model_bytes

type Shapes = Literal["both", "visual", "collision"]

# Keep every link as a named body, and compile even a link whose inertia is missing or invalid.
_COMPILER = {
    "discardvisual": "false",
    "fusestatic": "false",
    "balanceinertia": "true",
    "boundmass": "0.001",
    "boundinertia": "1e-8",
}


# An invalid inertia is replaced with that of a ball of this radius, in metres.
_STAND_IN_RADIUS = 0.05
_MOVED = "Some meshes are not where the URDF says, and are taken from the same paths in a nearby folder."

type _Files = dict[tuple[Path, str], str]
"""A name for each mesh file at each scale."""


def is_urdf(path: Path) -> bool:
    """Return whether this is a URDF, by its suffix or, for an .xml file, by its root element."""
    if path.suffix.lower() != ".xml":
        return path.suffix.lower() == ".urdf"
    with contextlib.suppress(OSError, ET.ParseError, LookupError, ValueError), path.open("rb") as file:
        return next(ET.iterparse(file, ["start"]))[1].tag == "robot"
    return False


class Urdf:
    """The one reader of URDF: for robots, hands, objects and the descriptions in bags."""

    def __init__(self, path: Path, text: str | bytes | None = None) -> None:
        """`text` replaces the content of the file at `path`. Meshes are still looked up beside `path`."""
        self.path, self.notes = path, list[str]()
        try:
            self._robot = parse_urdf(path, read_model_bytes(path) if text is None else text)
            if any("xacro" in element.tag for element in self._robot.iter()):
                raise InputError(f"{path} still has xacro macros. Expand them first: xacro FILE > robot.urdf")
            if "" in (moving := self.moving_joints):
                raise InputError(f"{path}: a joint has no name. Give each <joint> a name.")
            names = Counter(joint.get("name") for joint in self._robot.findall("joint"))
            if repeated := [name for name, count in names.items() if name and count > 1]:
                raise InputError(f"{path}: several joints are named {repeated[0]!r}. Give each <joint> its own name.")
            self.ratings = read_ratings(self._robot)
            if locked := ", ".join(locked_joints(self._robot)):
                self.notes.append(
                    f"The URDF locks {locked}, as the lower and upper limits are equal "
                    "(`limits` in a robot's YAML file to change)."
                )
            self.mimics = {
                name: Coupling(m.attrib["joint"], float(m.get("multiplier", 1)), float(m.get("offset", 0)))
                for joint in self._robot.findall("joint")
                for m in joint.findall("mimic")
                if (name := joint.attrib["name"]) in moving and m.attrib["joint"] in set(moving) - {name}
            }
        except (OSError, LookupError, ValueError) as error:
            raise InputError(f"{path} is not valid XML of a URDF: {error}. Correct it, or export it again.") from error

    @property
    def moving_joints(self) -> list[str]:
        return [joint.get("name", "") for joint in self._robot.findall("joint") if joint.get("type") != "fixed"]

    def beyond(self, link: str) -> "Urdf":
        """Return the subtree of `link`, with that link's inertia but without its shapes."""

        def below(name: str | None) -> list[ET.Element]:
            joints = [each for each in self._robot.findall("joint") if _attribute(each, "parent", "link") == name]
            return [found for joint in joints for found in (joint, *below(_attribute(joint, "child", "link")))]

        if not (joints := below(link)):
            raise InputError(f"{self.path} has nothing beyond the link {link!r}.")
        part, children = ET.Element("robot", name=link), {_attribute(joint, "child", "link") for joint in joints}
        part.extend([*self._robot.findall("material"), *joints])
        for each in self._robot.findall("link"):
            if (name := each.get("name")) in (link, *children):
                ET.SubElement(part, "link", each.attrib).extend(each.findall("inertial") if name == link else each)
        return Urdf(self.path, ET.tostring(part))

    def keep_found_meshes(self, find: Callable[[str], Path | None], *, to_collide: bool = False) -> None:
        """Remove the meshes that `find` cannot locate. A link with no visual shape left shows its collision shapes."""
        for link in self._robot.findall("link"):
            for kind in ("visual", "collision"):
                is_shown = kind == "visual" or link.find("visual") is None
                for shape in link.findall(kind) if is_shown or to_collide else ():
                    mesh = shape.find("geometry/mesh")
                    if mesh is not None and not (file := find(mesh.get("filename", ""))):
                        link.remove(shape)
                        continue
                    if mesh is not None:
                        mesh.set("filename", str(file))
                    if kind == "collision" and is_shown:
                        ET.SubElement(link, "visual").extend(copy.deepcopy(shape))

    @property
    def name(self) -> str:
        return self._robot.get("name", "")

    def text(self) -> str:
        return ET.tostring(self._robot, encoding="unicode")

    def spec(self, shapes: Shapes = "both") -> mujoco.MjSpec:
        """Return the spec. The root is fixed unless it has a floating joint, and mimic joints are not coupled yet."""
        robot, files = copy.deepcopy(self._robot), dict[tuple[Path, str], str]()
        state_ranges(robot)
        for parent, tag in ((robot, "mujoco"), *((joint, "mimic") for joint in robot.findall("joint"))):
            parent[:] = [child for child in parent if child.tag != tag]
        ET.SubElement(ET.SubElement(robot, "mujoco"), "compiler", _COMPILER)
        textures: dict[str, Path] = {}
        for link in robot.findall("link"):
            self._mend_inertia(link)
            textures |= self._rewrite_shapes(link, shapes, files)
        with mujoco_errors(str(self.path)):
            spec = mujoco.MjSpec.from_string(ET.tostring(robot, encoding="unicode"))
        self._check_meshes(robot, spec)
        paths = {name: file for (file, _), name in files.items()}
        solid = {geom.meshname for geom in spec.geoms if geom.contype}
        for mesh in spec.meshes:
            mesh.file = str(paths[mesh.file])
            if mesh.name not in solid:  # A label has no volume.
                mesh.inertia = mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL
        for geom in spec.geoms:
            if geom.contype:
                geom.group = HIDDEN_GROUP
            if geom.name in textures:
                lay_texture(spec, geom, textures[geom.name], geom.name)
        return spec

    def links(self, read_mesh: Callable[[Path], Any]) -> dict[str, UrdfLink]:
        """Return the links of an object's URDF, by name."""
        state_ranges(robot := copy.deepcopy(self._robot))
        return read_links(robot, lambda shape: self._mesh(shape, read_mesh))

    @property
    def packages(self) -> set[str]:
        """The packages whose meshes the URDF names."""
        names = (mesh.get("filename", "") for mesh in self._robot.iter("mesh"))
        return {name.split("/")[2] for name in names if name.startswith("package://")}

    def _mend_inertia(self, link: ET.Element) -> None:
        for inertia in link.findall("inertial/inertia"):
            with contextlib.suppress(ValueError, np.linalg.LinAlgError):  # MuJoCo reports a bad number later.
                tensor = [[float(inertia.get("i" + "".join(sorted(a + b)), 0)) for a in "xyz"] for b in "xyz"]
                if np.any(tensor) and np.linalg.eigvalsh(tensor)[0] < 1e-14:
                    moment = 0.4 * abs(float(_attribute(link, "inertial/mass", "value") or 0)) * _STAND_IN_RADIUS**2
                    inertia.attrib = {f"i{a}{b}": str(moment * (a == b)) for a in "xyz" for b in "xyz" if a <= b}
                    self.notes.append(
                        f"No body can have the inertia of the link {link.get('name')}, so it gets that of a ball "
                        f"{200 * _STAND_IN_RADIUS:g} cm across. Correct the URDF before relying on physics."
                    )

    def _rewrite_shapes(self, link: ET.Element, shapes: Shapes, files: _Files) -> dict[str, Path]:
        """Give each mesh file and scale a unique name, and return the textures by geom name.

        Otherwise MuJoCo confuses two files with the same stem, and applies a file's second scale to only one use.
        """
        textures: dict[str, Path] = {}
        given = {kind: link.findall(kind) for kind in ("visual", "collision")}
        for element in (*given["visual"], *given["collision"]):
            link.remove(element)
        for kind in given:
            for source in given[kind if shapes == "both" else shapes]:
                picture = self._picture(source) if kind == "visual" else None
                for part in self._parts(source, kind, link, picture):
                    element = copy.deepcopy(source)
                    element.tag, element.attrib = kind, {"name": ""}  # Otherwise it inherits the previous name.
                    link.append(element)
                    if part and (mesh := element.find("geometry/mesh")) is not None:
                        name = f"{Path(mesh.attrib['filename']).stem}_{len(files)}_{part.path.suffix}"
                        mesh.set("filename", files.setdefault((part.path, mesh.get("scale", "1 1 1")), name))
                    colour = part and part.rgba
                    if texture := part.texture if part else picture and png_of(picture):
                        element.set("name", name := f"{link.get('name')}/textured_{len(textures)}")
                        textures[name], colour = texture, colour or (1, 1, 1, 1)
                    if colour:  # As in RViz, a mesh's own colour overrides the URDF's material.
                        element[:] = [child for child in element if child.tag != "material"]
                        rgba = " ".join(map(str, colour))
                        ET.SubElement(ET.SubElement(element, "material", name=rgba), "color", rgba=rgba)
        return textures

    def _picture(self, shape: ET.Element) -> Path | None:
        """Return the texture of a shape's material, which may be defined elsewhere under the same name."""
        own = _attribute(shape, "material", "name")
        materials = [*shape.findall("material"), *(m for m in self._robot.iter("material") if m.get("name") == own)]
        name = next(filter(None, (_attribute(each, "texture", "filename") for each in materials)), None)
        if name and not self._find(name):
            self._note_once(f"The texture {name} is not there, and is left out.")
        return self._find(name) if name else None

    def _note_once(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)

    def _parts(self, shape: ET.Element, kind: str, link: ET.Element, picture: Path | None) -> list[Part] | list[None]:
        if _has_no_volume(shape):
            self._note_once(f"A shape of the link {link.get('name')} has a size of 0, and is left out.")
            return list[Part]()
        if (mesh := shape.find("geometry/mesh")) is None:
            return [None]
        path = self._find_mesh(mesh.get("filename", ""))
        if kind == "visual":
            return display_parts(path, picture)
        if is_flat(path):
            self.notes.append(f"{path.name} of the link {link.get('name')} is flat, so nothing collides with it.")
            return list[Part]()
        return [collision_part(path)]

    def _find(self, name: str) -> Path | None:
        folder = self.path.absolute().parent
        name = re.sub("^model://", "package://", name)  # Gazebo's scheme for packages.
        if name.startswith("package://"):
            own = [root for root in [self._folders.get(name.split("/")[2])] if root]
            return find_in_package(name, [*own, folder, *folder.parents], self.packages)
        if (written := folder / (name := name.removeprefix("file://"))).is_file():
            return written
        if found := find_moved(name, folder, self._folders):
            self._note_once(_MOVED)
        return found

    def _find_mesh(self, name: str, *, is_robot: bool = True) -> Path:
        if found := self._find(name):
            return found
        remedy = "Put it, or its package, beside the URDF"
        for kind in ("visual", "collision") * is_robot:
            meshes = self._robot.iterfind(f"link/{kind}/geometry/mesh")
            if self._robot.findall(f"link/{kind}") and all(self._find(each.get("filename", "")) for each in meshes):
                remedy += f"; or set `shapes: {kind}` in a robot's YAML file"
        raise InputError(f"{self.path}: the mesh {name!r} is not there. {remedy}.")

    @cached_property
    def _folders(self) -> dict[str, Path]:
        return package_folders(self.path.absolute().parent)

    def _check_meshes(self, robot: ET.Element, spec: mujoco.MjSpec) -> None:
        """Check that MuJoCo built each link with the URDF's meshes and scales."""
        for link in robot.findall("link"):
            body = spec.body(link.get("name", ""))
            built = [spec.mesh(geom.meshname) for geom in (body.geoms if body else ()) if geom.meshname]
            wanted = [(m.get("filename"), *map(float, m.get("scale", "1 1 1").split())) for m in link.iter("mesh")]
            if sorted(wanted) != sorted((mesh.file, *mesh.scale) for mesh in built):
                raise InputError(
                    f"{self.path}: MuJoCo {mujoco.__version__} builds the link {link.get('name')} with other meshes "
                    "or scales than the URDF gives it. Apply the scales to the mesh files."
                )

    def _mesh(self, shape: ET.Element, read_mesh: Callable[[Path], Any]) -> Any:
        from trimesh import creation

        def numbers(path: str, key: str, default: str = "") -> Any:
            return np.array((_attribute(shape, path, key) or default).split(), float)

        match (geometry := shape.findall("geometry/*")[0]).tag:
            case "mesh":
                mesh = read_mesh(self._find_mesh(geometry.attrib["filename"], is_robot=False))
                mesh.apply_scale(numbers("geometry/mesh", "scale", "1 1 1"))
            case "box":
                mesh = creation.box(numbers("geometry/box", "size"))
            case "cylinder":
                mesh = creation.cylinder(float(geometry.attrib["radius"]), float(geometry.attrib["length"]))
            case "sphere":
                mesh = creation.icosphere(radius=float(geometry.attrib["radius"]))
            case other:
                raise InputError(f"{self.path}: <{other}> is not a URDF shape. Use a mesh, box, cylinder or sphere.")
        return mesh.apply_transform(origin_of(shape))


def _has_no_volume(shape: ET.Element) -> bool:
    """Return whether a primitive has a size of 0. Authors mark frames that way, and MuJoCo rejects it."""
    sizes = (each.get(key, "") for each in shape.findall("geometry/*") for key in ("size", "radius", "length"))
    with contextlib.suppress(ValueError):  # MuJoCo reports a bad number later.
        return 0 in map(float, " ".join(sizes).split())
    return False


def _attribute(parent: ET.Element, path: str, key: str) -> str | None:
    return next((element.get(key) for element in parent.findall(path)), None)


def exclude_neighbours(spec: mujoco.MjSpec) -> None:
    """Exclude contacts between links at most two joints apart, whose hulls overlap. URDF has no such exclusions."""
    joints_above: dict[str, frozenset[str]] = {"world": frozenset()}
    pending = list(spec.worldbody.bodies)
    while pending:
        body = pending.pop()
        joints_above[body.name] = joints_above[body.parent.name] | ({body.name} if body.joints else set())
        pending += body.bodies
    solid = dict.fromkeys(geom.parent.name for geom in spec.geoms if geom.contype and geom.parent.name != "world")
    for a, b in combinations(solid, 2):
        if 0 < len(joints_above[a] ^ joints_above[b]) <= 2:
            spec.add_exclude(bodyname1=a, bodyname2=b)
