"""The preview renderer."""

from importlib.metadata import version
from typing import Any

import moderngl
import numpy as np

from reenact.data import Array
from reenact.render.description import Description, Frame, Image, View
from reenact.render.opengl import describe_context, open_context
from reenact.render.preview import shaders
from reenact.render.preview.coverage import coverage
from reenact.render.preview.drawable import NO_GROUND, Drawable, GpuResources, clipped_at_ground, gl_matrix
from reenact.render.preview.lighting import Lighting, own_lighting, sky_light, studio_lighting
from reenact.render.preview.shadow import DARKNESS_UNIT, Shadow
from reenact.render.renderer import Drawn
from reenact.render.surfaces import develop

_NEAR, _FAR = 0.02, 300.0
_LAYER_UNIT, _PANORAMA_UNIT = 4, 5
_UNDRAWN = np.full(16, np.nan, np.float32).tobytes()


class Preview:
    """An OpenGL renderer that minimises triangles and samples, as both are costly on a software rasteriser.

    Sky and ground are analytic and take one sample per pixel. Shapes go into a layer with four samples per pixel, of
    which only the covered rectangle is composited over the backdrop.
    """

    default_fps = 25.0
    light_meshes = True
    is_quick = False

    def __init__(self, description: Description, size: tuple[int, int]) -> None:
        self._size, self._ground = size, description.ground
        self._description = description
        self._sky_light = sky_light(description.sky) if description.has_own_lights else None
        self._lighting: Lighting | None = None
        self._cameras: dict[str, Array] = {}
        self._context = context = open_context()
        with context:
            self._resources = GpuResources(context)
            self._drawables = [Drawable(self._resources, shape, self.is_quick) for shape in description.shapes]
            # A table widens the area that the map covers.
            height = size[1] * (1 + any(not each.moves and not each.is_backdrop for each in description.shapes))
            self._shadow = Shadow(
                self._resources, 512 if height <= 480 else 1024 if height <= 1080 else 2048, self._ground
            )
            extent, samples = (size, 4) if self.is_quick else ((2 * size[0], 2 * size[1]), 0)
            self._layer_image = context.texture(extent, 4, samples=samples)
            if not samples:
                self._layer_image.repeat_x = self._layer_image.repeat_y = False
            self._layer = context.framebuffer(self._layer_image, context.depth_renderbuffer(extent, samples=samples))
            self._picture = context.simple_framebuffer(size)
            sky = description.sky
            head = "#version 330\n" + "#define PANORAMA\n" * (sky.panorama is not None)
            self._ceiling: Any = None
            """The ceiling colour of a built-in room, which replaces the sky and ground pass."""
            self._backdrop: Any = context.vertex_array(
                context.program(head + shaders.BACKDROP_VERTEX, head + shaders.BACKDROP_FRAGMENT), []
            )
            if sky.colour:
                self._ceiling = (*(develop(sky.gain * np.array(sky.colour, np.float32)) / 255).tolist(), 1.0)
            elif sky.panorama is not None:
                shown = develop(sky.gain * sky.panorama)
                self._panorama = context.texture(shown.shape[1::-1], 3, shown.tobytes())
                self._panorama.repeat_y = False
                self._panorama.use(_PANORAMA_UNIT)
                self._backdrop.program["panorama"] = _PANORAMA_UNIT
            self._overlay: Any = context.vertex_array(
                context.program(shaders.SCREEN_VERTEX, shaders.SAMPLES_FRAGMENT if samples else shaders.LAYER_FRAGMENT),
                [],
            )
            self._backdrop.program["darkness"], self._overlay.program["layer"] = DARKNESS_UNIT, _LAYER_UNIT
            context.blend_func = moderngl.ONE, moderngl.ONE_MINUS_SRC_ALPHA
            self._about = {"device": describe_context(context), "moderngl": version("moderngl")}
        self._moves = np.array([shape.moves for shape in description.shapes], dtype=bool)
        self._is_backdrop = np.array([shape.is_backdrop for shape in description.shapes], dtype=bool)
        self._extents = np.array([np.ptp(shape.mesh.vertices, axis=0).sum() for shape in description.shapes])
        self._is_clear = np.array([shape.material.rgba[3] < 1 for shape in description.shapes], dtype=bool)

    def about(self) -> dict[str, str]:
        return self._about

    def close(self) -> None:
        self._context.release()

    def read_back(self) -> Drawn:
        matrices = b"".join(drawable.drawn_with or _UNDRAWN for drawable in self._drawables)
        return Drawn(np.frombuffer(matrices, np.float32).reshape(-1, 4, 4).swapaxes(1, 2).astype(float), self._cameras)

    def draw(self, frame: Frame) -> dict[str, Image]:
        for drawable in self._drawables:
            drawable.drawn_with = None
        with self._context:
            for index, mesh in frame.deformed.items():
                self._drawables[index].load(mesh)
            poses = frame.world_from_shape
            corners = np.array([d.corners for d in self._drawables]).reshape(-1, 8, 4) @ poses.transpose(0, 2, 1)
            subject = corners[self._moves, :, :3].reshape(-1, 3) if self._moves.any() else np.zeros((1, 3))
            if self._sky_light:
                self._lighting = own_lighting(self._sky_light, frame, subject.mean(axis=0))
            lighting = self._lighting = self._lighting or studio_lighting(self._description, frame)
            casts = np.flatnonzero(~self._is_backdrop)
            self._shadow.cast(
                [self._drawables[k] for k in casts], poses[casts], corners[casts, :, :3], subject, lighting.key
            )
            shared = lighting.uniforms | {
                "shadow_from_world": self._shadow.from_world,
                "sky_turn": self._description.sky.turn,
                "texel": self._shadow.texel,
                "centre": subject.mean(axis=0)[:2],
            }
            return {name: self._draw_view(name, view, poses, corners, shared) for name, view in frame.views.items()}

    def _draw_view(self, camera: str, view: View, poses: Array, corners: Array, shared: dict[str, Any]) -> Image:
        (width, height), eye = self._size, view.world_from_camera[:3, 3]
        (across, up), (x, y) = view.slopes(self._size), view.shift
        clip_from_world = projection(view, self._size) @ np.linalg.inv(view.world_from_camera)
        ray_from_place = np.array([[2 * across, 0, x - across], [0, -2 * up, y + up], [0, 0, -1]])
        is_above = self._ground is not None and eye[2] > self._ground
        uniforms = shared | {
            "eye": eye,
            "clip_from_world": clip_from_world,
            "ray_from_place": view.world_from_camera[:3, :3] @ ray_from_place,
            "ground": self._ground if is_above else NO_GROUND,
            "height": eye[2] - (self._ground or 0) if is_above else 0,
        }
        packed = {name: np.asarray(value, np.float32).T.tobytes() for name, value in uniforms.items()}
        for program in (*self._resources.programs.values(), self._backdrop.program):
            for name in packed.keys() & set(program):
                program[name].write(packed[name])
        held, pose = self._backdrop.program, np.eye(4)
        pose[:3, :3] = np.reshape(held["ray_from_place"].value, (3, 3)).T @ np.linalg.inv(ray_from_place)
        pose[:3, 3], self._cameras[camera] = held["eye"].value, pose

        clip = corners @ clip_from_world.T
        seen, area = coverage(clip, self._size)
        area = (0, 0, width, height) if self._ceiling else area
        if area:
            self._draw_layer(seen, clip[seen, :, 3], poses, 2 * up / height)
        self._picture.scissor = (0, 0, width, height)
        self._picture.use()
        self._context.enable_only(moderngl.NOTHING)
        if not self._ceiling:
            self._backdrop.render(vertices=3)
        if area:
            self._picture.scissor = area
            self._context.enable_only(moderngl.NOTHING if self._ceiling else moderngl.BLEND)
            self._layer_image.use(_LAYER_UNIT)
            self._overlay.render(vertices=3)
        rgb = np.empty((height, width, 3), np.uint8)
        self._picture.read_into(rgb)
        return rgb

    def _draw_layer(self, seen: np.ndarray, of_corners: Array, poses: Array, pixel_slope: float) -> None:
        """Render the shapes `seen`. `of_corners` (shapes, 8) holds the depths of their bounding-box corners."""
        depths, pixels_m = of_corners.mean(axis=1), (pixel_slope * of_corners.min(axis=1)).tolist()
        self._layer.use()
        self._layer.clear(color=self._ceiling)
        self._context.front_face = "cw"
        # Opaque shapes go from near to far, so that hidden ones are not shaded; then transparent ones from far to near.
        # A room's parts surround the scene, so they follow the other opaque shapes, with the largest last.
        depths = np.where(self._is_backdrop[seen] & ~self._is_clear[seen], _FAR + self._extents[seen], depths)
        is_clear, matrices = self._is_clear[seen], gl_matrix(poses[seen])
        with clipped_at_ground(self._context):
            for k in np.lexsort((np.where(is_clear, -depths, depths), is_clear)):
                self._context.enable_only(moderngl.DEPTH_TEST | (moderngl.BLEND if is_clear[k] else 0))
                self._drawables[seen[k]].draw(matrices[k], pixels_m[k])
        self._context.front_face = "ccw"


class QuickPreview(Preview):
    """A faster preview for the many small pictures of a training set.

    It shades each pixel once, multisamples only edges, and drops mesh detail that is finer than a pixel.
    """

    is_quick = True


def projection(view: View, size: tuple[int, int]) -> Array:
    """Return the projection matrix, flipped vertically so that OpenGL's rows are read back top first."""
    depth = (_FAR + _NEAR) / (_NEAR - _FAR), 2 * _FAR * _NEAR / (_NEAR - _FAR)
    (across, up), (x, y) = view.slopes(size), view.shift
    return np.array([[1 / across, 0, x / across, 0], [0, -1 / up, -y / up, 0], [0, 0, *depth], [0, 0, -1, 0]])
