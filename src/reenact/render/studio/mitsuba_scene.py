"""A description as Mitsuba's objects."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from reenact.data import Array
from reenact.render.describe.lights import AMBIENT, FLOOR_COLOUR, FLOOR_HALF_SIDE
from reenact.render.description import Description, Frame, Light, Material, Mesh, View
from reenact.render.studio.variant import mitsuba
from reenact.render.surfaces import MATTE, flat_image, flat_mesh, linear, roughness

NEAR = 0.02
_LIGHT_FACES = 20_000
# Mitsuba's cameras and lights face +Z, and a camera's +X is to its left.
_HALF_TURN = np.diag([-1.0, 1, -1, 1])


class MitsubaScene:
    """A Mitsuba scene in which each frame only moves mesh instances. A deforming mesh forces a rebuild.

    Small static meshes are added directly, since a ray costs twice as much in an instance.
    """

    def __init__(self, description: Description, *, ghosts: bool = True) -> None:
        """With `ghosts` false, ghost shapes are left out."""
        self._mi, self._description = mitsuba(), description
        self._finishes: dict[tuple[object, ...], Any] = {}
        self._made: dict[tuple[int, bool], Any] = {}
        self._instances: dict[int, Any] = {}
        self._scene: Any = None
        self._sky = self._mi.load_dict(self._ambient())
        self._is_drawn = np.array([ghosts or not shape.is_ghost for shape in description.shapes], bool)
        self._is_light = np.array([not s.moves and len(s.mesh.faces) < _LIGHT_FACES for s in description.shapes], bool)

    def scene(self, frame: Frame) -> Any:
        if self._scene is None or frame.deformed or self._instanced(frame) != list(self._instances):
            self._scene = self.build(frame)
            self._values = self._mi.traverse(self._scene)
        else:
            for index in self._instances:
                self._values[f"shape_{index}.to_world"] = self._transform(frame.world_from_shape[index])
            for light in frame.lights:
                self._values[f"light_{light.name}.to_world"] = self._transform(_panel_pose(light))
            self._values.update()
        return self._scene

    def build(self, frame: Frame) -> Any:
        mi, parts, instanced, self._instances = self._mi, dict[str, Any](), set(self._instanced(frame)), {}
        for index, (shape, pose) in enumerate(zip(self._description.shapes, frame.world_from_shape, strict=True)):
            if not self._is_drawn[index]:
                continue
            if (key := (index, index in instanced)) not in self._made or index in frame.deformed:
                mesh = self._mesh(index, frame.deformed.get(index, shape.mesh))
                self._made[key] = mi.load_dict({"type": "shapegroup", "mesh": mesh}) if index in instanced else mesh
            parts[f"mesh_{index}"] = self._made[key]
            if index in instanced:
                instance = {"type": "instance", "group": self._made[key], "to_world": self._transform(pose)}
                parts[f"shape_{index}"] = self._instances[index] = mi.load_dict(instance)
        if self._description.ground is not None:
            pose = np.diag([FLOOR_HALF_SIDE, FLOOR_HALF_SIDE, 1, 1])
            pose[2, 3] = self._description.ground
            matte = {"type": "diffuse", "reflectance": _rgb(FLOOR_COLOUR)}
            parts["ground"] = {"type": "rectangle", "to_world": self._transform(pose), "bsdf": matte}
        return mi.load_dict({"type": "scene", **parts, **self._lights(frame)}, parallel=False, optimize=False)

    def sensor(self, view: View, size: tuple[int, int], sampler: dict[str, Any], crop: Sequence[int] = ()) -> Any:
        """`crop` is left, top, width and height."""
        film = {"type": "hdrfilm", "width": size[0], "height": size[1]}
        film |= dict(zip(("crop_offset_x", "crop_offset_y", "crop_width", "crop_height"), crop, strict=False))
        return self._mi.load_dict(
            {
                "type": "perspective",
                "fov": view.fovy,
                "fov_axis": "y",
                "principal_point_offset_x": view.shift[0] / view.slopes(size)[0] / 2,
                "principal_point_offset_y": -view.shift[1] / view.slopes(size)[1] / 2,
                "near_clip": NEAR,
                "to_world": self._transform(view.world_from_camera @ _HALF_TURN),
                # The denoiser needs noise that is independent from pixel to pixel.
                "film": film | {"rfilter": {"type": "box"}},
                "sampler": sampler,
            }
        )

    def shape_poses(self) -> Array:
        """Return the shapes' poses as the last Mitsuba scene holds them."""
        poses = np.tile(np.eye(4), (len(self._description.shapes), 1, 1))
        poses[~self._is_drawn] = np.nan
        for index, instance in self._instances.items():
            poses[index] = self._pose_of(instance)
        return poses

    def camera_pose(self, sensor: Any) -> Array:
        return self._pose_of(sensor) @ _HALF_TURN

    def _instanced(self, frame: Frame) -> list[int]:
        is_in_place = (frame.world_from_shape == np.eye(4)).all(axis=(1, 2))
        return list(np.flatnonzero(self._is_drawn & ~(self._is_light & is_in_place)).tolist())

    def _finish(self, index: int) -> Any:
        """Return the BSDF of a shape."""
        material = self._description.shapes[index].material
        key = (material.rgba, material.specular, material.shininess, id(material.texture))
        if key not in self._finishes:
            self._finishes[key] = self._mi.load_dict(self._bsdf(material))
        return self._finishes[key]

    def _bsdf(self, material: Material) -> dict[str, Any]:
        # Nothing real reflects all light, and pure white would lose its shading.
        tint = 0.9 * linear(material.rgba[:3])
        colour = _rgb(tint)
        if material.texture is not None:
            pixels = linear(np.arange(256) / 255)[flat_image(material.texture)] * tint
            colour = {"type": "bitmap", "bitmap": self._mi.Bitmap(pixels), "raw": True}
        specular = float(np.clip(material.specular, 0.1, 1))
        surface = {"type": "principled", "base_color": colour, "roughness": roughness(material), "specular": specular}
        if specular <= MATTE:  # Its faint sheen would cost a third more.
            surface = {"type": "diffuse", "reflectance": colour}
        solid = {"type": "twosided", "bsdf": surface}
        return solid if material.rgba[3] >= 1 else {"type": "mask", "opacity": material.rgba[3], "bsdf": solid}

    def _mesh(self, index: int, mesh: Mesh) -> Any:
        mi, mesh = self._mi, flat_mesh(self._description.shapes[index], mesh)
        properties = mi.Properties()
        properties["bsdf"] = self._finish(index)
        made = mi.Mesh(
            f"mesh_{index}",
            len(mesh.vertices),
            len(mesh.faces),
            props=properties,
            has_vertex_normals=True,
            has_vertex_texcoords=mesh.uv is not None,
        )
        values = mi.traverse(made)
        values["vertex_positions"], values["faces"] = mesh.vertices.ravel(), mesh.faces.astype(np.uint32).ravel()
        if mesh.uv is not None:
            values["vertex_texcoords"] = mesh.uv.ravel()
        values.update()
        # Normals are set separately: new positions make Mitsuba recompute them, which rounds off sharp edges.
        values["vertex_normals"] = np.where(mesh.normals.any(axis=1)[:, None], mesh.normals, np.float32(1)).ravel()
        values.update()
        return made

    def _ambient(self) -> dict[str, Any]:
        """Return the sky emitter. The default averages AMBIENT, and fades to the floor's colour at the horizon."""
        sky, floor = self._description.sky, np.array(FLOOR_COLOUR)
        if sky.colour:
            return {"type": "constant", "radiance": _rgb(sky.gain * np.array(sky.colour)), "sampling_weight": 1.5}
        up = np.maximum(np.cos(np.linspace(0, np.pi, 65)), 0)[:, None, None].repeat(4, axis=1)
        light = AMBIENT * (floor + 2 * (1 - floor) * up**2) if sky.panorama is None else sky.panorama
        # Mitsuba cannot sample a map that is black.
        bitmap = self._mi.Bitmap(np.maximum(sky.gain * light, 1e-6).astype(np.float32))
        weight, pose = 0.3 if sky.panorama is None else 6.0, self._transform(sky.world_from_dome)
        return {"type": "envmap", "bitmap": bitmap, "to_world": pose, "sampling_weight": weight}

    def _lights(self, frame: Frame) -> dict[str, Any]:
        lights: dict[str, Any] = {"ambient": self._sky}
        for light in frame.lights:
            pose = _panel_pose(light)
            # Shadow rays go to each panel in proportion to the light that it gives.
            weight = (
                light.side**2 * sum(light.radiance) / max(each.side**2 * sum(each.radiance) for each in frame.lights)
            )
            glow = {"type": "area", "radiance": _rgb(light.radiance), "sampling_weight": 3 * weight}
            lights[f"light_{light.name}"] = {"type": "rectangle", "to_world": self._transform(pose), "emitter": glow}
        return lights

    def _transform(self, matrix: Array) -> Any:
        return self._mi.ScalarTransform4f(matrix.tolist())

    def _pose_of(self, item: Any) -> Array:
        return np.array(self._mi.traverse(item)["to_world"].matrix, dtype=float).reshape(4, 4)


def _panel_pose(light: Light) -> Array:
    return light.world_from_light @ _HALF_TURN @ np.diag([light.side / 2, light.side / 2, 1, 1])


def _rgb(values: Any) -> dict[str, Any]:
    return {"type": "rgb", "value": [float(value) for value in values]}
