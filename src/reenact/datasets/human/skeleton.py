"""From a rig's motion to a skeleton in metres with Z up."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from reenact.config import read_config
from reenact.data import Array, Skeleton
from reenact.data.skeleton import ARM, LEG, SIDES, limb_length
from reenact.datasets.human.anatomy import check_anatomy
from reenact.datasets.human.axes import BodyAxes
from reenact.datasets.human.bones import SkeletonFile, find_bones, find_fingers, keypoints, knuckles
from reenact.datasets.human.posture import Body
from reenact.datasets.human.rest_pose import rest_up, toe_pitch
from reenact.datasets.human.rig import Rig
from reenact.datasets.human.up import find_up
from reenact.datasets.units import PER_METRE
from reenact.geometry.rotations import Z, conjugate, from_z_to, multiply, rotate
from reenact.settings import DatasetSettings

_UNITS = {
    "metres": 1.0,
    "centimetres": 0.01,
    "millimetres": 0.001,
    "inches": 0.0254,
    "CMU's 1/0.45 inch": 0.0254 / 0.45,
}
# From the hip to the ankle, in metres.
_SHORTEST_LEG, _USUAL_LEG, _LONGEST_LEG = 0.6, 0.82, 1.1
# From the ankle to the toe joint, in leg lengths.
_TOE = np.array([0.15, 0.0, -0.07])


class Take(NamedTuple):
    skeleton: Skeleton
    z_up: Array
    scale: float
    """The rotation (4,) and the factor that took the file's points to the skeleton's."""

    def placed(self, poses: Array) -> Array:
        """Convert an object's poses (T, 7) from the file's axes and unit to the skeleton's."""
        return np.hstack([rotate(self.z_up, self.scale * poses[:, :3]), multiply(self.z_up, poses[:, 3:])])


def skeleton_file(settings: DatasetSettings) -> SkeletonFile:
    return read_config(Path(settings.skeleton).expanduser(), SkeletonFile) if settings.skeleton else SkeletonFile()


def take_of_rig(
    source: str,
    rig: Rig,
    fps: float,
    usual_up: str,
    settings: DatasetSettings,
    notes: list[str],
    *,
    is_smpl: bool = False,
) -> Take:
    """Convert a rig's motion to a take. An SMPL rig is in metres, has known bones, and has flat feet at rest."""
    given = skeleton_file(settings)
    bones = find_bones(source, rig, given)
    points = {name: rig.poses(bone)[:, :3] for name, bone in bones.items()}
    check_anatomy(source, points)
    leg = limb_length(points, LEG)
    scale = 1.0 if is_smpl else metres_per_unit(leg, given, settings, notes)
    rest = {name: rig.at_rest(bone) for name, bone in bones.items()}
    # Blender writes BVH files with Z up, and their rest pose says so.
    if (at_rest := rest_up(rest)) is not None and at_rest @ Z > 0:
        usual_up = "z"
    # Some exporters mean the root's position channels to be added to its offset.
    origins = np.stack([np.zeros(3), -rig.offsets[0]])
    up = find_up(source, Body(points, fps, toe_pitch(rest), origins), usual_up, given.up, notes)
    fingers = {side: find_fingers(source, rig, given, bones, side) for side in SIDES}
    if not is_smpl:
        listed = ", ".join(f"{joint} {rig.names[bones[f'left_{joint}']]}" for joint in (*LEG, *ARM))
        notes.append(f"Bones of the left side: {listed} (--skeleton to change).")
        shown = (
            f"the fingers ({', '.join(fingers['left'])})" if fingers["left"] else "the rest pose, as no finger is found"
        )
        notes.append(f"A straight wrist is taken from {shown}.")
    z_up = conjugate(from_z_to(up))
    points = {name: rotate(z_up, scale * path) for name, path in points.items()}
    palms = {side: knuckles(rig, bones[f"{side}_wrist"], fingers[side]) for side in SIDES}
    rotations, hands = BodyAxes(rig, bones, points, z_up, fps).rotations(palms, is_smpl), {}
    for side in SIDES:
        if (hand := keypoints(rig, bones[f"{side}_wrist"], fingers[side])) is not None:
            hands[side] = rotate(z_up, scale * hand)
        foot, ankle = rotations[f"{side}_foot"], points[f"{side}_ankle"]
        points.setdefault(f"{side}_toe", ankle + rotate(foot, _TOE * scale * leg))
    return Take(Skeleton(points, rotations, hands), z_up, scale)


def metres_per_unit(leg: float, given: SkeletonFile, settings: DatasetSettings, notes: list[str]) -> float:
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
