"""Copies of the moving shapes in other poses: the reference's ghost, and the poses of a strobe."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import mujoco
import numpy as np
from numpy.typing import NDArray

from reenact.data import Array, Reference, State
from reenact.errors import InputError
from reenact.render.description import Material, Shape

GHOST = Material(rgba=(0.1, 0.75, 0.4, 0.28), specular=0.1)


@dataclass(frozen=True)
class Copy:
    name: str
    material: Material | None = None
    """Replaces each shape's own material."""
    opacity: float = 1.0
    without: Collection[str] = ()
    """Objects to leave out."""

    def chosen(self, model: mujoco.MjModel, geoms: NDArray[np.intp]) -> NDArray[np.intp]:
        """Return the indices into `geoms` of the geoms to copy."""
        bodies = model.geom_bodyid[geoms]
        is_left_out = np.isin(model.body_rootid[bodies], [model.body(name).id for name in self.without])
        return np.flatnonzero((model.body_weldid[bodies] != 0) & ~is_left_out)

    def of(self, shape: Shape) -> Shape:
        own = shape.material
        material = self.material or replace(own, rgba=(*own.rgba[:3], self.opacity * own.rgba[3]))
        return replace(
            shape,
            name=f"{self.name}/{shape.name}",
            material=material,
            is_ghost=self.material is not None or self.opacity < 1,
        )


class Ghost:
    def __init__(self, reference: Reference | None, first: State | None) -> None:
        if not reference or not first or reference.joint_names != first.layout.joint_names:
            raise InputError("--ghost shows the reference of a replay, and this trace has none. Leave it out.")
        self._path = reference.qpos_in(first.layout, first.qpos)
        self.copy = Copy("ghost", GHOST, without=first.layout.objects.keys() - reference.objects.keys())

    def at(self, state: State) -> Array:
        return np.asarray(self._path[min(state.frame, len(self._path) - 1)])
