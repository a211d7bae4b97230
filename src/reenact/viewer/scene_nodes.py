"""A scene's bodies as nodes in Viser."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

import mujoco
import numpy as np
import viser

from reenact.data import Array
from reenact.geometry.rotations import to_matrix
from reenact.render.describe import Poser
from reenact.render.description import Mesh, Shape
from reenact.viewer.snapshot import ShownScene

type Colour = tuple[int, int, int]

MARKED = (255, 30, 30)
_TINT_OPACITY, _MARKED_TINT_OPACITY = 0.3, 0.8


def poser_of(setup: ShownScene) -> Poser:
    """Return a poser for the scene without its room, which would hide the robot from the user's camera."""
    return Poser(setup.scene.without_room(), setup.folders, (), 1.0, light=True)


class SceneNodes:
    """A scene's nodes. With a `tint`, only moving bodies are shown, translucent and in that colour."""

    def __init__(self, scene: viser.SceneApi, name: str, poser: Poser, tint: Colour | None = None) -> None:
        self._scene, self._name, self._tint, self._poser = scene, name, tint, poser
        self.root = scene.add_frame(name, show_axes=False)
        self.model = model = poser.model
        self.data = mujoco.MjData(model)
        parts: dict[tuple[int, Any], list[tuple[Shape, Array]]] = defaultdict(list)
        for geom, shape in zip(poser.geoms, poser.description.shapes, strict=False):
            if shape.moves or not tint or model.body_mocapid[model.geom_bodyid[geom]] >= 0:
                vertices = shape.mesh.vertices @ to_matrix(model.geom_quat[geom]).T + model.geom_pos[geom]
                look = tint or (geom if _is_textured(shape) else shape.material.rgba)
                parts[int(model.geom_bodyid[geom]), look].append((shape, vertices))
        self.bodies = sorted({body for body, _ in parts})
        self._frames = [scene.add_frame(f"{name}/{body}", show_axes=False) for body in self.bodies]
        self._meshes: list[tuple[int, Any, Any]] = []
        """The body, node and original colour of each untextured mesh."""
        for number, ((body, _), group) in enumerate(parts.items()):
            starts = np.cumsum([0, *(len(vertices) for _, vertices in group)])
            faces = np.vstack([shape.mesh.faces + start for (shape, _), start in zip(group, starts, strict=False)])
            node = self._add(f"{name}/{body}/{number}", group[0][0], np.vstack([each for _, each in group]), faces)
            if isinstance(node, viser.MeshHandle):
                self._meshes.append((body, node, node.color))
        for number, shape in enumerate(() if tint else poser.scenery.shapes):
            self._add(f"{name}/scenery/{number}", shape, shape.mesh.vertices, shape.mesh.faces)
        self._sent = np.full((len(self.bodies), 7), np.inf)
        self._soft: dict[int, Any] = {}

    def pose(self, qpos: Array) -> None:
        self.data.qpos[:] = qpos
        mujoco.mj_kinematics(self._poser.model, self.data)
        poses = np.hstack([self.data.xpos[self.bodies], self.data.xquat[self.bodies]])
        for index in np.flatnonzero(np.abs(poses - self._sent).max(axis=1) > 1e-5):
            self._sent[index] = pose = poses[index]
            self._frames[index].position, self._frames[index].wxyz = pose[:3], pose[3:]

    def highlight(self, bodies: Collection[int]) -> None:
        """Colour `bodies` red, and restore the colours of the others."""
        for body, node, colour in self._meshes:
            node.color = MARKED if body in bodies else colour
            if self._tint:
                node.opacity = _MARKED_TINT_OPACITY if body in bodies else _TINT_OPACITY

    def deform(self, time: float, qpos: Array) -> None:
        """Update cloth and recorded surfaces, which cost too much to send with every pose."""
        shapes = self._poser.description.shapes
        if len(shapes) > len(self._poser.geoms) + len(self._poser.scenery.shapes):
            meshes: dict[int, Mesh] = self._poser.frame(time, qpos).deformed
            for index, mesh in meshes.items():
                if index in self._soft:
                    self._soft[index].vertices, self._soft[index].faces = mesh.vertices, mesh.faces.astype(np.uint32)
                else:
                    self._soft[index] = self._plain(
                        f"{self._name}/soft_{index}", shapes[index], mesh.vertices, mesh.faces
                    )

    def _add(self, name: str, shape: Shape, vertices: Any, faces: Any) -> Any:
        if self._tint or not _is_textured(shape):
            # Merge repeated vertices, which flat shading does not need.
            points, index = np.unique(vertices.astype(np.float32), axis=0, return_inverse=True)
            return self._plain(name, shape, points, index.ravel()[faces])
        import PIL.Image
        import trimesh

        assert shape.mesh.uv is not None and shape.material.texture is not None
        image = PIL.Image.fromarray(shape.material.texture)
        material = trimesh.visual.material.PBRMaterial(
            baseColorTexture=image, baseColorFactor=shape.material.rgba, metallicFactor=0.0
        )
        # trimesh has v = 0 in the last row.
        visual = trimesh.visual.TextureVisuals(uv=shape.mesh.uv * (1, -1) + (0, 1), material=material)
        mesh = trimesh.Trimesh(vertices, faces, visual=visual, process=False)
        return self._scene.add_mesh_trimesh(name, mesh, **self._shadows(shape))

    def _plain(self, name: str, shape: Shape, vertices: Any, faces: Any) -> Any:
        *colour, alpha = shape.material.rgba
        if (texture := shape.material.texture) is not None:
            colour = (colour * texture.reshape(-1, 3).mean(axis=0) / 255).tolist()
        return self._scene.add_mesh_simple(
            name,
            vertices,
            faces,
            color=self._tint or np.array(colour, dtype=float),
            opacity=_TINT_OPACITY if self._tint else alpha if alpha < 1 else None,
            flat_shading=True,
            side="double" if shape.two_sided else "front",
            **self._shadows(shape),
        )

    def _shadows(self, shape: Shape) -> dict[str, Any]:
        """Return shadow flags. Only moving shapes cast shadows, or a room's ceiling would shade everything."""
        return {"cast_shadow": shape.moves and not self._tint, "receive_shadow": not shape.moves}


def segments(points: Any) -> Any:
    """Return the line segments (N - 1, 2, 3) through `points` (N, 3)."""
    return np.stack([points[:-1], points[1:]], axis=1).astype(np.float32)


def colour_bytes(colours: Any) -> Any:
    return (255 * np.array(colours)).astype(np.uint8)


def _is_textured(shape: Shape) -> bool:
    """Return whether the shape has a 2D texture. A cube texture is shown as its mean colour."""
    return shape.material.texture is not None and shape.material.texture.ndim == 3 and shape.mesh.uv is not None
