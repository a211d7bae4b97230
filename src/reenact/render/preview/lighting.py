"""The preview's lighting model: a shadow-casting key light, a fill light, and ambient light from above and below."""

from dataclasses import dataclass

import numpy as np

from reenact.data import Array
from reenact.render.describe.lights import form_factor
from reenact.render.description import Description, Frame, Sky

_KEY, _FILL = np.array([1.08, 1.0, 0.9]), np.array([0.2, 0.23, 0.28])
_ABOVE, _BELOW = np.array([0.42, 0.45, 0.52]), np.array([0.15, 0.16, 0.18])
_USUAL_ON_FLOOR = _ABOVE + _KEY * np.sin(np.radians(50)) + _FILL * np.sin(np.radians(15))
# A room's pale floor and walls reflect light.
_IN_ROOM = {"key": 0.62, "fill": 0.8, "above": np.array([1.3, 1.22, 1.08]), "below": np.array([2.6, 2.4, 2.1])}
_SUN_COSINE, _MOST_ROWS = np.cos(np.radians(25)), 64


@dataclass(frozen=True)
class Lighting:
    """Directions point at the light. A colour is the linear shade of a white surface that faces it."""

    key: Array
    key_colour: Array
    fill: Array
    fill_colour: Array
    above: Array
    below: Array

    @property
    def uniforms(self) -> dict[str, Array]:
        direct = self.key_colour * max(self.key[2], 0)
        on_floor = self.above + direct + self.fill_colour * max(self.fill[2], 0)
        # The floor is drawn in the picture's gamma of 2.
        shaded = 1 - np.sqrt(1 - direct / np.maximum(on_floor, 1e-9))
        return vars(self) | {"floor_light": np.sqrt(on_floor / _USUAL_ON_FLOOR), "floor_shade": 1.25 * shaded}


@dataclass(frozen=True)
class SkyLight:
    sources: list[tuple[Array, Array]]
    """The direction and the colour of each."""
    above: Array
    below: Array


def studio_lighting(description: Description, frame: Frame) -> Lighting:
    """Return the default lighting: the key high over the first camera's left shoulder, the fill low on its right."""
    right = next(iter(frame.views.values())).world_from_camera[:3, 0]
    behind = np.arctan2(right[1], right[0]) - np.pi / 2 + frame.light_turn
    key, fill = _towards(behind + np.radians([-48, 75]), np.radians([50, 15]))
    in_room, tint, gain = not description.sky.is_default, np.array(frame.light_tint), description.sky.gain
    scale = _IN_ROOM if in_room else dict.fromkeys(_IN_ROOM, 1.0)
    glow = gain * _ABOVE * scale["above"], gain * _BELOW * scale["below"]
    return Lighting(key, tint * _KEY * scale["key"], fill, tint * _FILL * scale["fill"], *glow)


def own_lighting(sky: SkyLight, frame: Frame, subject: Array) -> Lighting:
    """Approximate the scene's lights at the point `subject`: the strongest is the key, the rest form the fill."""
    sources, above, below = list(sky.sources), sky.above, sky.below
    for light in frame.lights:
        offset = light.world_from_light[:3, 3] - subject
        distance = max(float(np.linalg.norm(offset)), 1e-6)
        share = form_factor(light.side, distance) * max(float(offset @ light.world_from_light[:3, 2]) / distance, 0)
        sources.append((offset / distance, share * np.array(light.radiance)))
    sources.sort(key=lambda source: -source[1].sum())
    (key, key_colour), *others = sources or [(np.array([0.0, 0, 1]), np.zeros(3))]
    total = sum((colour for _, colour in others), np.zeros(3))
    mean = sum((way * colour.sum() for way, colour in others), np.zeros(3)) / max(total.sum(), 1e-9)
    # To the extent that the other sources oppose each other, they count as ambient light.
    focus = float(np.linalg.norm(mean))
    glow, bounce = (1 - focus) * total / 3, 0.15 * key_colour * max(key[2], 0)
    return Lighting(key, key_colour, mean / max(focus, 1e-9), focus * total, above + glow, below + glow + bounce)


def sky_light(sky: Sky) -> SkyLight:
    """Approximate the sky. A panorama gives two sources: its brightest patch, and the mean direction of the rest."""
    if sky.panorama is None:
        glow = sky.gain * np.array(sky.colour or 0.85 * _ABOVE)
        return SkyLight([], glow, 0.35 * glow)
    step = max(1, len(sky.panorama) // _MOST_ROWS)
    rows, columns = len(sky.panorama) // step, sky.panorama.shape[1] // step
    light = sky.gain * sky.panorama[: rows * step, : columns * step].reshape(rows, step, columns, step, 3).mean((1, 3))
    v, u = (np.mgrid[:rows, :columns] + 0.5) / [[[rows]], [[columns]]]
    ways = _towards(sky.turn + 2 * np.pi * (0.5 - u), np.pi * (0.5 - v))[v < 0.5]
    # Each texel's solid angle, over π. The floor hides the lower half.
    shares = (light * np.sin(np.pi * v)[..., None] * 2 * np.pi / (rows * columns))[v < 0.5]
    is_sun = ways @ ways[light[v < 0.5].sum(axis=1).argmax()] > _SUN_COSINE
    sun, lean = (shares[each].sum(axis=1) @ ways[each] for each in (is_sun, ~is_sun))
    above, strength = ways[~is_sun, 2] @ shares[~is_sun], max(float(np.hypot(*lean[:2])), 1e-9)
    sources = [(sun / max(float(np.linalg.norm(sun)), 1e-9), shares[is_sun].sum(axis=0))]
    sources.append((np.append(lean[:2], 0) / strength, strength / 4 * above / max(above.sum(), 1e-9)))
    return SkyLight(sources, above, 0.3 * above)


def _towards(azimuth: Array, elevation: Array) -> Array:
    flat = np.cos(elevation)
    return np.stack([np.cos(azimuth) * flat, np.sin(azimuth) * flat, np.sin(elevation)], axis=-1)
