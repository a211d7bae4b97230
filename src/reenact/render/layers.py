"""Depth, segmentation, and the albedo and normal images that guide a denoiser.

They are always rasterised: Mitsuba's own pass takes 20 times as long as its path tracing once a scene has 50 shapes.
"""

from typing import Any

import moderngl
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from reenact.render.describe.lights import FLOOR_COLOUR, FLOOR_HALF_SIDE
from reenact.render.describe.meshes import sheet
from reenact.render.description import Description, Floats, Frame, Mesh, View
from reenact.render.opengl import open_context
from reenact.render.preview.drawable import NO_GROUND, clipped_at_ground, gl_matrix
from reenact.render.preview.preview import projection
from reenact.render.surfaces import flat_image, flat_mesh, linear

GROUND, FIRST_SHAPE = 1, 2
_FINENESS = 2
_FLOOR_GUIDES = np.array([FLOOR_COLOUR, (1, 1, 2)], np.float32)

_VERTEX = """#version 330
uniform mat4 clip_from_world, world_from_shape;
uniform float ground;
in vec3 position, normal;
in vec2 uv;
centroid out vec3 facing;
out vec2 place;
out float depth;
void main() {
    vec4 world = world_from_shape * vec4(position, 1);
    gl_ClipDistance[0] = world.z - ground;
    gl_Position = clip_from_world * world;
    facing = mat3(world_from_shape) * normal;
    place = uv;
    depth = gl_Position.w;
}
"""
_FRAGMENT = """#version 330
uniform sampler2D image;
uniform vec4 tint;
uniform float label, moves;
uniform bool guides, is_ghost;
uniform vec3 backward;
centroid in vec3 facing;
in vec2 place;
in float depth;
layout(location = 0) out vec4 first;
layout(location = 1) out vec4 second;
layout(location = 2) out vec4 third;
void main() {
    vec3 texel = texture(image, place).rgb;
    first = guides ? tint.a * vec4(tint.rgb * texel * texel * (0.75 + 0.25 * texel), 1) : vec4(depth, label, 0, 1);
    second = tint.a * vec4(0.5 + 0.5 * normalize(facing), 1);
    third = vec4(moves, 0, 0, tint.a);
    if (is_ghost) {
        vec3 n = normalize(facing);
        float shade = 0.25 + 0.45 * abs(dot(n, backward)) + 0.4 * max(dot(n, normalize(backward + vec3(0, 0, 1.5))), 0);
        // A ray through a clear shape meets two surfaces.
        first = tint.a * (2 - tint.a) * vec4(sqrt(tint.rgb * shade) * texel, 1);
    }
}
"""


class Layers:
    def __init__(self, description: Description, size: tuple[int, int], *, fine: bool = False) -> None:
        """The guides have four samples a pixel, or sixteen if `fine` and the picture is not too large for that."""
        self._description, self._size = description, size
        self._samples = 4 if fine and max(size) <= 2048 else 0
        self.labels = ["background", "ground", *(shape.name for shape in description.shapes)]
        self._context = context = open_context()
        self._targets: dict[bool, Any] = {}
        self._guides: list[tuple[Any, Any]] = []
        """For each guide, its own framebuffer and the one that it is resolved into."""
        with context:
            self._program: Any = context.program(_VERTEX, _FRAGMENT)
            context.blend_func = moderngl.ONE, moderngl.ONE_MINUS_SRC_ALPHA
            self._program["ground"] = NO_GROUND if description.ground is None else description.ground - 1e-4
            self._textures = {id(None): context.texture((1, 1), 3, b"\xff\xff\xff")}
            for texture in (shape.material.texture for shape in description.shapes):
                if texture is not None and id(texture) not in self._textures:
                    image = flat_image(texture)
                    self._textures[id(texture)] = context.texture(image.shape[1::-1], 3, image.tobytes())
                    self._textures[id(texture)].build_mipmaps()
                    self._textures[id(texture)].anisotropy = 4
            self._meshes = [self._upload(flat_mesh(shape, shape.mesh)) for shape in description.shapes]
            # The floor is a graded grid, since one huge triangle would lose depth precision.
            edges = np.geomspace(1, FLOOR_HALF_SIDE, 10)
            edges = np.r_[-edges[::-1], edges]
            self._floor = self._upload(sheet(edges, edges, description.ground or 0))

    def close(self) -> None:
        self._context.release()

    def geometry(self, frame: Frame, view: View) -> tuple[Floats, NDArray[np.uint16]]:
        """Return each pixel's depth along the camera axis (metres, 0 for background) and index into `labels`."""
        with self._context:
            target = self._draw(frame, view, guides=False)
            both = np.frombuffer(target.read(components=2, dtype="f4"), np.float32).reshape(*self._size[::-1], 2)
        return both[..., 0].copy(), both[..., 1].astype(np.uint16)

    def guides(self, frame: Frame, view: View) -> tuple[Floats, Floats, NDArray[np.bool_]]:
        """Return linear colours and world normals, each (H, W, 3), and a mask of the moving shapes."""
        with self._context:
            self._draw(frame, view, guides=True)
            colour, normal, moves = (self._read(k, mode) for k, mode in enumerate(("CMYK", "CMYK", "L")))
        # Their alpha is the share of the pixel that shapes cover. The rest counts as floor, so there is no horizon.
        rest = 1 - colour[..., 3:]
        return (
            colour[..., :3] + rest * _FLOOR_GUIDES[0],
            2 * normal[..., :3] - 1 + rest * _FLOOR_GUIDES[1],
            moves > 0,
        )

    def with_ghosts(self, picture: NDArray[np.uint8], frame: Frame, view: View) -> NDArray[np.uint8]:
        """Blend the ghosts over `picture`. Call right after `guides` for the same view, whose depths it reuses."""
        ghosts = [index for index, shape in enumerate(self._description.shapes) if shape.is_ghost]
        if not ghosts:
            return picture
        with self._context:
            context, target, program = self._context, self._targets[True], self._program
            self._guides[0][0].clear()
            target.use()
            context.enable_only(moderngl.DEPTH_TEST)
            # Where a ghost coincides with the robot, the robot shows.
            context.polygon_offset = 2, 64
            program["is_ghost"], program["backward"] = True, tuple(view.world_from_camera[:3, 2])
            with clipped_at_ground(context):
                for index in ghosts:
                    self._render(index, frame)
            program["is_ghost"], context.polygon_offset = False, (0, 0)
            layer = self._read(0, "CMYK")
        return np.rint(255 * layer[..., :3] + (1 - layer[..., 3:]) * picture).clip(0, 255).astype(np.uint8)

    def _read(self, guide: int, mode: str) -> Floats:
        """Read and downsample a guide. Mode CMYK stops Pillow from weighting the channels by alpha."""
        sampled, target = self._guides[guide]
        self._context.copy_framebuffer(target, sampled)
        pixels = target.read(components=len(mode))
        return np.asarray(Image.frombuffer(mode, target.size, pixels, "raw", mode, 0, 1).reduce(_FINENESS), "f4") / 255

    def _render(self, index: int, frame: Frame) -> None:
        shape, program = self._description.shapes[index], self._program
        program["tint"] = (*linear(shape.material.rgba[:3]), shape.material.rgba[3])
        program["label"], program["moves"] = FIRST_SHAPE + index, float(shape.moves)
        program["world_from_shape"].write(gl_matrix(frame.world_from_shape[index]))
        self._textures[id(shape.material.texture)].use(0)
        self._meshes[index][0].render()

    def _draw(self, frame: Frame, view: View, *, guides: bool) -> Any:
        context, program, shapes = self._context, self._program, self._description.shapes
        for index, mesh in frame.deformed.items():
            for old in self._meshes[index]:
                old.release()
            self._meshes[index] = self._upload(flat_mesh(shapes[index], mesh))
        if guides not in self._targets:
            size = (_FINENESS * self._size[0], _FINENESS * self._size[1]) if guides else self._size
            # Multisampling uses a rotated grid, which resolves a horizontal edge twice as finely as a square grid.
            samples = min(self._samples, context.max_samples) * guides
            images = [context.renderbuffer(size, 4, samples) for _ in range(3)] if guides else []
            self._guides += [(context.framebuffer(image), context.simple_framebuffer(size)) for image in images]
            images = images or [context.renderbuffer(size, 2, dtype="f4")]
            self._targets[guides] = context.framebuffer(images, context.depth_renderbuffer(size, samples=samples))
        self._targets[guides].use()
        self._targets[guides].clear()
        context.enable_only(moderngl.DEPTH_TEST)
        lens = projection(view, self._size)
        program["clip_from_world"].write(gl_matrix(lens @ np.linalg.inv(view.world_from_camera)))
        program["guides"] = guides
        with clipped_at_ground(context):
            drawn = [index for index, shape in enumerate(shapes) if not (guides and shape.is_ghost)]
            for index in sorted(drawn, key=lambda k: guides and shapes[k].material.rgba[3] < 1):
                if guides and shapes[index].material.rgba[3] < 1:  # Transparent shapes are blended last.
                    context.enable(moderngl.BLEND)
                    self._targets[guides].depth_mask = False
                self._render(index, frame)
            self._targets[guides].depth_mask = True
            if not guides and self._description.ground is not None:
                program["label"] = GROUND
                program["world_from_shape"].write(gl_matrix(np.eye(4)))
                self._floor[0].render()
        return self._targets[guides]

    def _upload(self, mesh: Mesh) -> list[Any]:
        """Upload a mesh, and return its vertex array followed by its buffers."""
        uv = mesh.vertices[:, :2] if mesh.uv is None else mesh.uv
        vertices = self._context.buffer(np.hstack([mesh.vertices, mesh.normals, uv], dtype="f4").tobytes())
        faces = self._context.buffer(mesh.faces.astype("i4").tobytes())
        content = [(vertices, "3f 3f 2f", "position", "normal", "uv")]
        return [self._context.vertex_array(self._program, content, faces), vertices, faces]
