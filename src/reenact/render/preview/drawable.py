"""Shapes as OpenGL buffers and programs."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import moderngl
import numpy as np

from reenact.render.description import Image, Mesh, Shape
from reenact.render.preview import shaders
from reenact.render.preview.detail import can_coarsen, coarsened, level_for
from reenact.render.surfaces import MATTE

SHADOW_UNIT, IMAGE_UNIT = 1, 2
NO_GROUND = -1e6
_GL_CLIP_DISTANCE0 = 0x3000
_SIGNS = np.array([(x, y, z, 1) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)])


class GpuResources:
    """The programs and textures that shapes share."""

    def __init__(self, context: moderngl.Context) -> None:
        self.context = context
        self.depth: Any = context.program(shaders.DEPTH_VERTEX, shaders.DEPTH_FRAGMENT)
        self.programs: dict[str, Any] = {}
        self._textures: dict[int, Any] = {}

    def program(self, shape: Shape, is_far: bool = False) -> Any:
        """Return a shape's shader program. With `is_far` it is lit per vertex, as its triangles are tiny."""
        image, head = shape.material.texture, "#version 330\n" + "#define TWO_SIDED\n" * shape.two_sided
        if image is not None:
            head += "#define UV vec{}\n#define SAMPLER sampler{}\n".format(
                *((2, "2D") if image.ndim == 3 else (3, "Cube"))
            )
        is_matte = is_far or shape.is_backdrop or (not shape.moves and shape.material.specular <= MATTE)
        # In a room, only the floor and other upward-facing surfaces receive shadows.
        is_shaded = not shape.is_backdrop or shape.two_sided or shape.mesh.normals[:, 2].min() > 0
        head += "#define MATTE\n" * is_matte + "#define SHADED\n" * bool(is_shaded)
        if head not in self.programs:
            fragment = shaders.MATTE_FRAGMENT if is_matte else shaders.SHAPE_FRAGMENT
            program: Any = self.context.program(head + shaders.SHAPE_VERTEX, head + fragment)
            for name, unit in {"shadow": SHADOW_UNIT, "image": IMAGE_UNIT}.items():
                if name in program:
                    program[name] = unit
            self.programs[head] = program
        return self.programs[head]

    def texture(self, image: Image) -> Any:
        if id(image) not in self._textures:
            make = self.context.texture if image.ndim == 3 else self.context.texture_cube
            self._textures[id(image)] = make((image.shape[-2], image.shape[-3]), 3, image.tobytes())
            self._textures[id(image)].build_mipmaps()
            # Four samples a pixel hide the steps between levels, and blending them would take twice as long.
            self._textures[id(image)].filter = moderngl.LINEAR_MIPMAP_NEAREST, moderngl.LINEAR
        return self._textures[id(image)]


class Drawable:
    def __init__(self, resources: GpuResources, shape: Shape, may_coarsen: bool) -> None:
        self._may_coarsen = may_coarsen and can_coarsen(shape)
        self.shape, self._resources, self._program = shape, resources, resources.program(shape)
        self._far_program = resources.program(shape, is_far=self._may_coarsen and not shape.material.emission)
        material = shape.material
        self._texture = None if material.texture is None else resources.texture(material.texture)
        self._finish = (material.specular, max(2.0, 60 * material.shininess), material.emission)
        self._owned: list[Any] = []
        self.drawn_with: bytes | None = None
        """The matrix that OpenGL held for the last draw call."""
        self.load(shape.mesh)

    def load(self, mesh: Mesh) -> None:
        while self._owned:
            self._owned.pop().release()
        low, high = mesh.vertices.min(axis=0), mesh.vertices.max(axis=0)
        self.corners = np.append((low + high) / 2, 0) + _SIGNS * np.append((high - low) / 2, 1)
        self._levels = {0: self._upload(mesh, self._program)}
        self.is_deformed = mesh is not self.shape.mesh

    def _arrays(self, pixel_m: float) -> tuple[Any, Any]:
        """Return the colour and depth vertex arrays, at the level of detail for pixels `pixel_m` metres wide."""
        if (level := level_for(pixel_m) if self._may_coarsen and not self.is_deformed else 0) not in self._levels:
            self._levels[level] = self._upload(coarsened(self.shape.mesh, level), self._far_program)
        return self._levels[level]

    def _upload(self, mesh: Mesh, program: Any) -> tuple[Any, Any]:
        context, columns = self._resources.context, {"position": mesh.vertices, "normal": mesh.normals}
        if self._texture is not None and mesh.uv is not None:
            columns["uv"] = mesh.uv
        content = [(context.buffer(a.astype("f4").tobytes()), f"{a.shape[1]}f", name) for name, a in columns.items()]
        faces = context.buffer(mesh.faces.astype("i4").tobytes())
        colour = context.vertex_array(program, content, faces)
        depth = context.vertex_array(self._resources.depth, content[:1], faces)
        self._owned += [faces, *(buffer for buffer, _, _ in content), colour, depth]
        return colour, depth

    def draw_depth(self, world_from_shape: np.ndarray, texel_m: float) -> None:
        self._render(self._arrays(texel_m)[1], world_from_shape)

    def draw(self, world_from_shape: np.ndarray, pixel_m: float) -> None:
        array = self._arrays(pixel_m)[0]
        array.program["rgba"] = self.shape.material.rgba
        if finish := array.program.get("finish", None):
            finish.value = self._finish
        if self._texture is not None:
            self._texture.use(IMAGE_UNIT)
        self._render(array, world_from_shape)

    def _render(self, array: Any, world_from_shape: np.ndarray) -> None:
        context = self._resources.context
        (context.disable if self.shape.two_sided else context.enable)(moderngl.CULL_FACE)
        array.program["world_from_shape"].write(world_from_shape)
        array.render()
        self.drawn_with = array.program["world_from_shape"].read()


@contextmanager
def clipped_at_ground(context: moderngl.Context) -> Iterator[None]:
    """Clip geometry below the ground, which has no triangles that could hide it."""
    context.enable_direct(_GL_CLIP_DISTANCE0)
    yield
    context.disable_direct(_GL_CLIP_DISTANCE0)


def gl_matrix(matrices: np.ndarray) -> np.ndarray:
    """Return one matrix or a stack of them as column-major float32."""
    return np.ascontiguousarray(matrices.swapaxes(-1, -2), dtype=np.float32)
