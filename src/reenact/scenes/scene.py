"""A finished scene, as a trace stores it."""

import xml.etree.ElementTree as ET
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec
import mujoco

from reenact.assets.blobs import intern, locate
from reenact.data.text import printable
from reenact.errors import InputError
from reenact.robots import CameraConfig, compile_bare, decoration, mujoco_errors
from reenact.scenes.hull_faces import OUTWARD_FACES, turn_faces_outwards
from reenact.scenes.look import Look


@dataclass(frozen=True, kw_only=True)
class Scene:
    """A scene as MJCF text. Every model is compiled from it, so a run and its verification use identical numbers."""

    mjcf: str
    base: str | None
    """The robot's first body."""
    files: tuple[str, ...] = ()
    """The meshes and textures that the MJCF names, each by its hash."""
    withheld: dict[str, str] = field(default_factory=dict)
    """The files that may not be redistributed, with the asset that holds each."""
    cameras: tuple[str, ...] = ()
    """All cameras: those of `follow`, and those in the MJCF."""
    follow: dict[str, CameraConfig] = field(default_factory=dict)
    """Cameras that the renderer places: those that follow a body, and the fixed ones of a dressed trace."""
    surfaces: dict[str, str] = field(default_factory=dict)
    """Recorded mesh sequences by name, each one of `files`."""
    fitted: tuple[str, ...] = ()
    """Cameras of the MJCF that keep their direction, and are moved so that a whole episode fills their image."""
    look: Look | None = None

    def without_room(self) -> "Scene":
        """Return the scene without the look's floor and backdrop, for an image that has its own background."""
        look = self.look and msgspec.structs.replace(self.look, floor=None, backdrop=None, backdrop_mjcf="")
        return replace(self, look=look)

    def spec(self, folders: Sequence[Path] = ()) -> mujoco.MjSpec:
        """Return the whole scene, for rendering. Files are looked up in `folders`, then in the cache."""
        spec = self.parse()
        self._locate([*spec.meshes, *spec.textures], folders)
        return spec

    def physics_model(self, folders: Sequence[Path] = ()) -> mujoco.MjModel:
        """Compile the scene without its visual meshes and textures."""
        spec = self.parse()
        unused = {mesh.name for mesh in decoration(spec)[1]}
        self._locate([mesh for mesh in spec.meshes if mesh.name not in unused], folders)
        model = compile_bare(spec, "The scene")
        if spec.text(OUTWARD_FACES):
            turn_faces_outwards(model)
        return model

    def parse(self) -> mujoco.MjSpec:
        """Return the spec with its files still named by hash."""
        _refuse_other_files(self.mjcf)
        with mujoco_errors("The scene"):
            return mujoco.MjSpec.from_string(self.mjcf)

    def _locate(self, elements: Sequence[mujoco.MjsMesh | mujoco.MjsTexture], folders: Sequence[Path]) -> None:
        for element in elements:
            if element.file:
                path = locate(element.file, folders, self.withheld.get(element.file)).absolute()
                # MuJoCo takes only UTF-8 paths, so any other file is read from a copy in the cache.
                element.file = str(path if printable(str(path)) == str(path) else locate(intern(path)))


def _refuse_other_files(mjcf: str) -> None:
    """Refuse file references other than meshes and textures. A trace is untrusted, and MuJoCo would open any path."""
    try:
        elements = list(ET.fromstring(mjcf).iter())
    except ET.ParseError as error:
        raise InputError(f"The scene is not XML ({error}). It was not written by reenact.") from error
    for element in elements:
        for key, value in element.attrib.items():
            if key.startswith("file") and (key != "file" or element.tag not in ("mesh", "texture")):
                raise InputError(
                    f"The scene's <{element.tag}> names the file {value!r}. It was not written by reenact."
                )
