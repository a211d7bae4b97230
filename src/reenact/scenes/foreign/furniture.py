"""Converting the objects around the robot in a foreign model to the keys of a scene file."""

from typing import Any

import mujoco
import numpy as np
from PIL import Image

from reenact.assets.blobs import locate
from reenact.data import Array
from reenact.geometry.rotations import from_matrix, rotate
from reenact.robots import posed
from reenact.robots.specs import blank_textures
from reenact.robots.surfaces import world_vertices
from reenact.scenes.config import FIRM_CONTACT, TABLE
from reenact.scenes.objects import keep
from reenact.scenes.scene import Scene

_SHAPES = {
    "mjGEOM_BOX": ("box", 3),
    "mjGEOM_CYLINDER": ("cylinder", 2),
    "mjGEOM_CAPSULE": ("capsule", 2),
    "mjGEOM_SPHERE": ("sphere", 1),
}
_GREY = (0.7, 0.7, 0.7)


class Furniture:
    def __init__(self, scene: Scene) -> None:
        """`scene` is one that `adopt` made for rendering. The masses of its collision geoms are restored."""
        self._spec = spec = scene.spec()
        for mesh in spec.meshes:
            mesh.inertia = mujoco.mjtMeshInertia.mjMESH_INERTIA_CONVEX
        self._colours = {each.name: self._colour(each) for each in spec.materials}
        blank_textures(spec)
        for geom in spec.geoms:
            if not geom.contype | geom.conaffinity:
                geom.mass = 0
                if geom.meshname:  # A visual-only mesh may be flat.
                    geom.type, geom.meshname, geom.size = mujoco.mjtGeom.mjGEOM_SPHERE, "", (1e-3, 0, 0)
        for mesh in [each for each in spec.meshes if each.name not in {geom.meshname for geom in spec.geoms}]:
            spec.delete(mesh)
        spec.compiler.inertiagrouprange = (0, 5)
        self.model = model = spec.compile()
        self._is_solid = ((model.geom_contype | model.geom_conaffinity) != 0) & (model.geom_type != 0)

    def solids(self, root: int) -> list[int]:
        """Return the collision geoms in the tree of the body `root`."""
        return list(np.flatnonzero(self._is_solid & (self.model.body_rootid[self.model.geom_bodyid] == root)).tolist())

    def fixed(self, root: int, qpos: Array) -> dict[str, dict[str, Any]]:
        """Return a fixed object for each collision geom in the tree of `root`."""
        data, geoms, name = posed(self.model, qpos), self.solids(root), self.model.body(root).name
        return {
            f"{name}_{number}" if number else name: self._shape([geom], self._pose(data, geom), data)
            | {"friction": float(self.model.geom_friction[geom, 0]), "rgba": self._look(root)}
            | ({"legs": True} if name == TABLE and not number and self.model.geom_type[geom] == 6 else {})
            for number, geom in enumerate(geoms)
        }

    def loose(self, root: int, qpos: Array) -> dict[str, Any]:
        """Return one object for a free body and its subtree."""
        data, geoms = posed(self.model, qpos), self.solids(root)
        keys = self._shape(geoms, np.r_[data.xpos[root], data.xquat[root]], data)
        sliding, *others = self.model.geom_friction[geoms[0]].tolist()
        keys["friction"] = (sliding, *others) if self.model.geom_condim[geoms[0]] > 3 else sliding
        return keys | {"mass": float(self.model.body_subtreemass[root]), "rgba": self._look(root)}

    def _pose(self, data: mujoco.MjData, geom: int) -> Array:
        return np.r_[data.geom_xpos[geom], from_matrix(data.geom_xmat[geom].reshape(3, 3))]

    def _shape(self, geoms: list[int], frame: Array, data: mujoco.MjData) -> dict[str, Any]:
        import trimesh

        model, keys = self.model, FIRM_CONTACT | {"position": frame[:3].tolist(), "quaternion": frame[3:].tolist()}
        shape, count = _SHAPES.get(mujoco.mjtGeom(model.geom_type[geoms[0]]).name, ("", 0))
        own = self._pose(data, geoms[0])
        if shape and len(geoms) == 1 and np.allclose(own[:3], frame[:3]) and np.isclose(abs(own[3:] @ frame[3:]), 1):
            return keys | {"shape": shape, "size": model.geom_size[geoms[0], :count].tolist()}
        corners = [world_vertices(model, data, n) for n in geoms]
        hulls: list[Any] = [
            trimesh.convex.convex_hull(rotate(frame[3:] * (1, -1, -1, -1), each - frame[:3])) for each in corners
        ]
        meshes: list[Any] = [trimesh.util.concatenate(hulls), *hulls]
        whole, *parts = (keep(".stl", each.export(file_type="stl")) for each in meshes)
        return keys | {"shape": "mesh", "size": (), "mesh": whole, "parts": parts * (len(parts) > 1)}

    def _look(self, root: int) -> tuple[float, ...]:
        """Return the colour of the tree's first geom that has a material."""
        model = self.model
        geoms = np.flatnonzero(model.body_rootid[model.geom_bodyid] == root)
        materials = [model.material(each).name for each in model.geom_matid[geoms] if each >= 0]
        return (*(self._colours[materials[0]] if materials else _GREY), 1.0)

    def _colour(self, material: mujoco.MjsMaterial) -> tuple[float, ...]:
        """Return the material's colour, multiplied by the mean of its texture."""
        colour, texture = np.array(material.rgba[:3], float), self._spec.texture(material.textures[1])
        if texture and texture.file.endswith(".png"):
            with Image.open(locate(texture.file.rpartition("/")[2])) as picture:
                colour *= np.array(picture.convert("RGB").resize((1, 1), Image.Resampling.BOX))[0, 0] / 255
        return tuple(colour.round(3).tolist())
