"""A look's fixed shapes, in the world's frame."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import mujoco
import numpy as np
from msgspec.structs import replace as with_keys

from reenact.data import Array
from reenact.geometry.rotations import about_z, heading, to_matrix
from reenact.render.describe import meshes
from reenact.render.describe.geoms import shown_shapes
from reenact.render.describe.rays import Obstacles
from reenact.render.description import Image, Material, Shape
from reenact.render.scenery import lab
from reenact.render.scenery.builder import STEEL, ShapeBuilder, paint
from reenact.render.scenery.cyclorama import build_cyclorama, cyclorama_paint
from reenact.render.scenery.texturing import Texturer
from reenact.render.surfaces import flat_image, flat_mesh
from reenact.robots import posed
from reenact.robots.specs import mujoco_errors
from reenact.scenes import Scene
from reenact.scenes.config import TABLE
from reenact.scenes.look import Backdrop, Look, Surface
from reenact.scenes.stance import Stance, stance_of

# The infinite floor stays this far below a floor mesh, to prevent z-fighting.
_SUNK_M, _LAID_M = 0.01, 0.0005
_SMALLEST_GAP_M = 0.004
_SMALLEST_HALF_M, _FLOOR_HALF_M = 2.3, 100.0
_PLINTH = paint((0.62, 0.64, 0.67), 0.4)


class Scenery:
    """`floor` is the simulated floor's height. `used` (2, 2) bounds the area that a room must leave clear."""

    def __init__(
        self,
        scene: Scene,
        folders: Sequence[Path],
        model: mujoco.MjModel,
        floor: float,
        texturer: Texturer,
        used: Array,
    ) -> None:
        self._look = look = scene.look or Look()
        self._folders, self._texturer = folders, texturer
        self._floor = self.ground = floor - look.floor_drop
        """The height of the infinite floor."""
        self.walls = Obstacles()
        """The walls of a backdrop file, inside which lights and cameras must stay."""
        self.shapes = self._of_mjcf(look.props_mjcf, np.eye(4), look.surfaces)
        surface, outline = look.floor, np.outer((-1, 1), (_FLOOR_HALF_M, _FLOOR_HALF_M))
        if look.backdrop and look.backdrop_mjcf:
            self._add_backdrop(look.backdrop)
        elif look.backdrop:
            surface, outline = self._add_room(look.backdrop, used)
        if surface:
            self._add_floor(surface, outline)
        if look.has_stands and (stance := stance_of(model, scene.base)):
            self._add_supports(model, stance, floor)

    def _add_backdrop(self, place: Backdrop) -> None:
        pose = np.eye(4)
        pose[:3, :3] = place.scale * to_matrix(about_z(np.radians(place.yaw_deg)))
        pose[:3, 3] = place.position
        shapes = self._of_mjcf(self._look.backdrop_mjcf, pose, {})
        self.shapes += [
            replace(each, name=f"backdrop/{each.name}", is_backdrop=True, two_sided=True) for each in shapes
        ]
        self.walls = Obstacles(each.mesh for each in shapes if each.material.rgba[3] > 0.5)
        if self.walls.free_distance((0.013, 0.007, self._floor + 0.05), (0, 0, -1)) < 0.3:  # It has its own floor.
            self.ground = min(float(each.mesh.vertices[:, 2].min()) for each in shapes) - _SUNK_M

    def _add_room(self, place: Backdrop, used: Array) -> tuple[Surface, Array]:
        """Add a built-in room, and return its floor's surface and outline."""
        look, turn = self._look, to_matrix(about_z(np.radians(place.yaw_deg)))[:2, :2]
        middle, builder = used.mean(axis=0), ShapeBuilder()
        half = np.maximum((used[1] - middle) @ np.abs(turn), _SMALLEST_HALF_M)
        build = lab.build_lab if place.file == "lab" else build_cyclorama
        build(builder.at(middle[0], middle[1], self._floor, place.yaw_deg), half, look.seed)
        self.shapes += (shapes := builder.shapes(place.file, self._texturer, is_backdrop=True))
        corners = np.vstack([shape.mesh.vertices[:, :2] for shape in shapes])
        own = lab.FLOOR if place.file == "lab" else cyclorama_paint(look.seed)
        return look.floor or own, np.array([corners.min(axis=0), corners.max(axis=0)])

    def _add_floor(self, surface: Surface, outline: Array) -> None:
        # A large floor is a graded grid, since one huge triangle would lose depth precision.
        steps = np.r_[-np.geomspace(1, 0.02, 4), np.geomspace(0.02, 1, 4)] if np.ptp(outline) > 50 else np.r_[-1, 1]
        x, y = (outline.mean(axis=0) + steps[:, None] * np.ptp(outline, axis=0) / 2).T
        mesh, plain = meshes.sheet(x, y, self._floor + _LAID_M * bool(self.walls)), Material(rgba=(0.5, 0.5, 0.5, 1))
        shape = Shape(name="floor", mesh=mesh, material=plain, moves=False, is_backdrop=True)
        tiled = with_keys(surface, texture_m=1.0) if surface.file and not surface.texture_m else surface
        self.shapes.append(self._texturer.apply(shape, tiled))
        self.ground = min(self.ground, self._floor - _SUNK_M)

    def _add_supports(self, model: mujoco.MjModel, stance: Stance, floor: float) -> None:
        """Add a bench, legs under the table, and a stand under each robot foot that would hang in the air."""
        builder, bench, data = ShapeBuilder(), self._look.bench, posed(model)
        base = floor if bench else self._floor
        if bench:
            builder.table(bench.surface, bench.outline[::2], bench.outline[1::2], (self._floor, floor), 0.035)
        fixed_geoms = _fixed_objects(model)
        fixed = [
            meshes.placed(shape.mesh, pose)
            for geom, shape, pose in shown_shapes(model, data, fixed_geoms)
            if model.geom_type[geom] != mujoco.mjtGeom.mjGEOM_PLANE
        ]
        table = mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_GEOM, TABLE)
        if table in fixed_geoms and model.geom_type[table] == mujoco.mjtGeom.mjGEOM_BOX:
            (x, y, z), (length, width, half), body = data.geom_xpos[table], model.geom_size[table], model.geom(table)
            has_legs = model.body_geomnum[body.bodyid[0]] > 1 and base == floor
            if z - half > base + _SMALLEST_GAP_M and data.geom_xmat[table, 8] > 0.99 and not has_legs:
                under = builder.at(x, y, 0, float(np.degrees(heading(data.xquat[body.bodyid[0]]))))
                under.frame((-length, length), (-width, width), (base, z - half), 0.05)
        solids = Obstacles([*fixed, *(shape.mesh for shape in self.shapes)])
        for low, high in stance.feet:
            below = solids.free_distance((*(low + high) / 2, stance.sole + 0.01), (0, 0, -1)) - 0.01
            if (gap := min(below, stance.sole - base)) > _SMALLEST_GAP_M:
                _stand(builder, low, high, stance.sole - gap, stance.sole)
        self.shapes += builder.shapes("bench" if bench else "stand", self._texturer, is_backdrop=False)

    def _of_mjcf(self, mjcf: str, world_from_model: Array, surfaces: dict[str, Surface]) -> list[Shape]:
        if not mjcf:
            return []
        with mujoco_errors("The scene's backdrop"):
            model = Scene(mjcf=mjcf, base=None).spec(self._folders).compile()
        shapes, flat = [], dict[int, Image]()
        for _, shape, pose in shown_shapes(model, posed(model), None, surfaces, self._texturer.apply):
            # A cube texture is projected along the shape's own axes, so flatten it before transforming the mesh.
            mesh, material = meshes.placed(flat_mesh(shape, shape.mesh), world_from_model @ pose), shape.material
            if material.texture is not None:
                material = replace(
                    material, texture=flat.setdefault(id(material.texture), flat_image(material.texture))
                )
            shapes.append(replace(shape, mesh=mesh, material=material, moves=False))
        return shapes


def _fixed_objects(model: mujoco.MjModel) -> list[int]:
    """Return the geoms of the trees that have no joint."""
    return np.flatnonzero(~np.isin(model.body_rootid[model.geom_bodyid], model.body_rootid[model.jnt_bodyid])).tolist()


def _stand(builder: ShapeBuilder, low: Array, high: Array, bottom: float, top: float) -> None:
    """Add a stand: a block if it is low, or else a column between two plates."""

    def slab(surface: Surface, grown: Array | float, z: tuple[float, float]) -> None:
        x, y = np.array([low - grown, high + grown]).T
        builder.box(surface, x, y, z)

    if top - bottom < 0.1:
        slab(STEEL, 0.01, (bottom, top))
        return
    slab(STEEL, 0.02, (top - 0.02, top))
    slab(_PLINTH, -0.1 * (high - low), (bottom + 0.02, top - 0.02))
    slab(STEEL, 0.08, (bottom, bottom + 0.02))
