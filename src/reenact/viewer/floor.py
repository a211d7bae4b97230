"""The 3D view's light, and the floor on which its shadows fall."""

from typing import Any

import numpy as np
import viser

from reenact.data import Array

_REACH = 12.0
_SUN = np.array([-1.5, -3.0, 7.0])


class Lighting:
    def __init__(self, scene: viser.SceneApi) -> None:
        # Viser's default sun uses three shadow maps, and a spot light only one. Three maps or an environment map are
        # too slow in a browser without a GPU.
        scene.configure_default_lights(enabled=False, cast_shadow=False)
        scene.configure_environment_map(None)
        scene.add_light_hemisphere("/sky", ground_color=(90, 90, 90), intensity=1.9, position=(0, 0, 5))
        scene.add_light_directional("/fill", intensity=0.9, position=(4, -1, 1))
        self._sun = scene.add_light_spot(
            "/sun", angle=0.33, penumbra=0.2, decay=0, intensity=1.6, cast_shadow=True, direction=tuple(-_SUN)
        )

    def shine_on(self, point: Array, *, casts_shadows: bool) -> None:
        self._sun.position, self._sun.cast_shadow = point + _SUN, casts_shadows


class Floor:
    """A translucent grid that follows the robot in whole cells and fades out, so that it seems infinite."""

    def __init__(self, scene: viser.SceneApi, name: str, height: float) -> None:
        # A little lower, so that it does not flicker through what lies on it.
        self._height = height - 0.002
        self._grid: Any = scene.add_grid(
            name,
            2 * _REACH,
            2 * _REACH,
            cell_color=(190, 196, 204),
            section_color=(160, 168, 178),
            plane_color=(208, 214, 222),
            plane_opacity=0.75,
            shadow_opacity=0.45,
            fade_distance=_REACH,
            position=(0, 0, self._height),
        )

    def follow(self, centre: Array) -> None:
        self._grid.position = (*centre[:2].round(), self._height)
