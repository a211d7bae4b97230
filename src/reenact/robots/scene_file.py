"""Reading the scene file beside a floating-base robot's MJCF, where MuJoCo Menagerie keeps contact pairs."""

import contextlib
import xml.etree.ElementTree as ET
from pathlib import Path

import mujoco

from reenact.robots.specs import FLOOR
from reenact.robots.urdf_xml import read_model_bytes

_PAIR = ("name", "geomname1", "geomname2", "condim", "friction", "margin", "gap", "solref", "solreffriction", "solimp")


def scene_beside(model: Path) -> Path | None:
    """Return the first `scene*.xml` in the model's folder that includes it."""
    for scene in sorted(model.parent.glob("scene*.xml")):
        with contextlib.suppress(ET.ParseError, OSError, LookupError, ValueError):
            if any(each.get("file") == model.name for each in ET.fromstring(read_model_bytes(scene)).iter("include")):
                return scene
    return None


def copy_pairs(scene: mujoco.MjSpec, robot: mujoco.MjSpec) -> int:
    """Copy the scene's contact pairs among the robot's geoms and the floor. Return how many were new."""
    shapes = {geom.name for geom in robot.geoms} | {FLOOR}
    known = {frozenset((pair.geomname1, pair.geomname2)) for pair in robot.pairs}
    new = [pair for pair in scene.pairs if (ends := {pair.geomname1, pair.geomname2}) <= shapes and ends not in known]
    for pair in new:
        robot.add_pair(**{key: getattr(pair, key) for key in _PAIR})
    return len(new)
