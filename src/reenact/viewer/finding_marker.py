"""A finding's subject in the 3D view: its links in red, with a ball and its name at the spot."""

from collections.abc import Callable
from functools import partial

import mujoco
import numpy as np
import viser

from reenact.data import Array, Finding, FindingKind
from reenact.data.finding import Where
from reenact.viewer.scene_nodes import MARKED, SceneNodes
from reenact.viewer.snapshot import ShownScene
from reenact.viewer.tool_links import ToolLinks

type Part = tuple[int, Callable[[], Array]]
"""A body id, and a function that returns the marked point in the current pose."""

_RADIUS = 0.05


class FindingMarker:
    """Marks a finding's subject. Nothing is shown for a subject outside the scene, such as the recording."""

    def __init__(
        self,
        scene: viser.SceneApi,
        name: str,
        robot: SceneNodes,
        surroundings: SceneNodes,
        setup: ShownScene,
        finding: Finding,
    ) -> None:
        """`robot` may be a ghost, which has only moving bodies, so fixed bodies are marked in `surroundings`."""
        self.robot, self._surroundings = robot, surroundings
        self._parts = _parts_of(finding, robot.model, robot.data, setup)
        self._root = scene.add_frame(name, show_axes=False)
        if self._parts:
            bodies = {each for body, _ in self._parts for each in _drawn_as(body, robot)}
            if surroundings.model is robot.model:
                surroundings.highlight(bodies - set(robot.bodies))
            robot.highlight(bodies)
            scene.add_icosphere(
                f"{name}/ball", _RADIUS, MARKED, subdivisions=2, opacity=0.4, cast_shadow=False, receive_shadow=False
            )
            label = finding.subject + " (reference)" * (finding.where == Where.REFERENCE)
            scene.add_label(f"{name}/label", label, position=(0, 0, 1.2 * _RADIUS), anchor="bottom-center")

    def follow(self) -> None:
        if self._parts:
            self._root.position = self._parts[0][1]().copy()

    def remove(self) -> None:
        self.robot.highlight(())
        self._surroundings.highlight(())
        self._root.remove()


def _drawn_as(body: int, robot: SceneNodes) -> list[int]:
    """Return the bodies to highlight: `body` or, if it has no shape, all moving links welded to it."""
    weld = robot.model.body_weldid
    return [body] if body in robot.bodies or not weld[body] else np.flatnonzero(weld == weld[body]).tolist()


def _parts_of(finding: Finding, model: mujoco.MjModel, data: mujoco.MjData, setup: ShownScene) -> list[Part]:
    """Return the parts to mark for a finding's subject. docs/reference/verdict.md lists the kinds of subject."""
    if finding.kind == FindingKind.VIDEO:  # A camera may be named like the link or the joint that carries it.
        return []
    side, _, noun = finding.subject.rpartition(" ")
    if noun in ("tool", "controller") and side in (tools := ToolLinks(model, setup)).bodies:
        return [(tools.bodies[side], partial(tools.position, side, data))]
    is_of_joint = finding.kind in (FindingKind.LIMITS, FindingKind.SPEED, FindingKind.STALL) or finding.unit == "rad"
    is_of_joint |= finding.where == Where.DATA
    subjects, is_pair = (finding.subject, *finding.related), finding.kind == FindingKind.COLLISION
    names = [name for each in subjects for name in (each.split(" / ") if is_pair else [each.removesuffix(" heading")])]
    return [part for name in names if (part := _part(name, model, data, is_of_joint))]


def _part(name: str, model: mujoco.MjModel, data: mujoco.MjData, is_of_joint: bool) -> Part | None:
    """Return the joint or link called `name`. If both exist, `is_of_joint` selects the joint."""
    joint = mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_JOINT, name)
    body = mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_BODY, name)
    if joint >= 0 and (is_of_joint or body < 0):
        return int(model.jnt_bodyid[joint]), lambda: data.xanchor[joint]
    return (body, lambda: data.xipos[body]) if body >= 0 else None
