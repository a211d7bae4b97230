"""From a rig's motion to a skeleton in metres with Z up."""

from pathlib import Path

import numpy as np

from reenact.config import read_config
from reenact.data import Array, Skeleton
from reenact.data.skeleton import ARM, LEG, SIDES, limb_length, middle
from reenact.datasets.human.axes import BodyAxes
from reenact.datasets.human.bones import SkeletonFile, find_bones
from reenact.datasets.human.rig import Rig
from reenact.datasets.units import PER_METRE
from reenact.errors import InputError
from reenact.geometry.rotations import conjugate, from_z_to, rotate, unit
from reenact.settings import DatasetSettings

_AXES = {sign + name: row * float(f"{sign}1") for name, row in zip("xyz", np.eye(3), strict=True) for sign in ("", "-")}
_UNITS = {
    "metres": 1.0,
    "centimetres": 0.01,
    "millimetres": 0.001,
    "inches": 0.0254,
    "CMU's 1/0.45 inch": 0.0254 / 0.45,
}
# From the hip to the ankle, in metres.
_SHORTEST_LEG, _USUAL_LEG, _LONGEST_LEG = 0.6, 0.82, 1.1
_UPRIGHT = 0.7
# From the ankle to the toe's joint, in legs.
_TOE = np.array([0.15, 0.0, -0.07])


def skeleton_of(
    source: str,
    rig: Rig,
    fps: float,
    usual_up: str,
    settings: DatasetSettings,
    notes: list[str],
    *,
    is_smpl: bool = False,
) -> Skeleton:
    """An SMPL rig is in metres, has known bones, and stands on flat feet at rest."""
    given = read_config(Path(settings.skeleton).expanduser(), SkeletonFile) if settings.skeleton else SkeletonFile()
    bones = find_bones(source, rig, given)
    points = {name: rig.poses(bone)[:, :3] for name, bone in bones.items()}
    if not (leg := limb_length(points, LEG)) > 0:
        raise InputError(f"{source}: its legs have no length. Export it again.")
    scale = 1.0 if is_smpl else _unit(leg, given, settings, notes)
    up: str | None = given.up
    if up:
        notes.append(f"Up is {up.upper()}, as --skeleton says.")
    else:
        up, is_shown = _up_axis({name: scale * path for name, path in points.items()}, usual_up)
        choice = (
            f"Up is {up.upper()}, as the motion shows"
            if is_shown
            else f"Warning: the body never stands, and up is taken as {up.upper()}"
        )
        notes.append(f"{choice} (--skeleton to change).")
    if not is_smpl:
        listed = ", ".join(f"{joint} {rig.names[bones[f'left_{joint}']]}" for joint in (*LEG, *ARM))
        notes.append(f"Bones of the left side: {listed} (--skeleton to change).")
    z_up = conjugate(from_z_to(_AXES[up]))
    points = {name: rotate(z_up, scale * path) for name, path in points.items()}
    rotations = BodyAxes(rig, bones, points, z_up, fps).rotations(is_smpl)
    for side in SIDES:
        foot, ankle = rotations[f"{side}_foot"], points[f"{side}_ankle"]
        points.setdefault(f"{side}_toe", ankle + rotate(foot, _TOE * scale * leg))
    forward = sum(rotate(rotations[f"{side}_foot"], (1, 0, 0)) for side in SIDES) * rotate(
        rotations["pelvis"], (1, 0, 0)
    )
    if forward.sum(axis=1).mean() < -1:
        raise InputError(
            f"{source}: its left leg is on its right, as in a mirror. Export it with right-handed axes, "
            "or swap the sides with --skeleton."
        )
    return Skeleton(points, rotations)


def _unit(leg: float, given: SkeletonFile, settings: DatasetSettings, notes: list[str]) -> float:
    """Metres per unit."""
    fitting = [name for name, size in _UNITS.items() if _SHORTEST_LEG < leg * size < _LONGEST_LEG]
    if settings.length_unit or given.metres_per_unit:
        scale = 1 / PER_METRE[settings.length_unit] if settings.length_unit else float(given.metres_per_unit or 0)
        choice = f"One unit is {scale:g} m, as {'--length-unit' if settings.length_unit else '--skeleton'} says"
    elif fitting:
        scale, choice = _UNITS[fitting[0]], f"Lengths taken as {fitting[0]}"
    else:
        scale, choice = _USUAL_LEG / leg, f"No usual unit fits, so one is taken as {_USUAL_LEG / leg:.3g} m"
    notes.append(f"{choice}: a leg is then {leg * scale:.2f} m long.")
    return scale


def _up_axis(points: dict[str, Array], usual: str) -> tuple[str, bool]:
    """The one along which the body stands, and True; or else the one that has a floor, and False."""
    body = unit(middle(points, "shoulder") - middle(points, "ankle"))
    stands = {name: float((body @ axis > _UPRIGHT).mean()) for name, axis in _AXES.items()}
    upright = usual if stands[usual] > 0.1 else max(stands, key=stands.__getitem__)
    # The floor is where the lowest point keeps one height, and in most files that height is 0.
    lowest = {name: np.min([path @ axis for path in points.values()], axis=0) for name, axis in _AXES.items()}
    unevenness = {name: heights.std() + 0.1 * abs(np.median(heights)) for name, heights in lowest.items()}
    level = min("y", "z", key=lambda name: unevenness[name] * (1 if name == usual else 1.5))
    lies = abs(np.median(lowest[level])) < 0.15 and 1.5 * unevenness[level] < unevenness[upright]
    if (
        level != usual and stands[upright] > 0.1
    ):  # Unless it crawls along, it may as well stand on a floor that is not at 0.
        lies &= lowest[upright].std() > 0.1 + 3 * lowest[level].std()
    if lies or stands[upright] <= 0.1:
        return level if lies else usual, False
    return upright, True
