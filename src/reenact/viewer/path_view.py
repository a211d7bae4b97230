"""A reference's paths near the current time, and each tool's current target."""

import math
from typing import Any

import mujoco
import numpy as np
import viser

from reenact.data import CONTROL_HZ, Array
from reenact.render.describe.overlays import PATH_COLOURS
from reenact.viewer.scene_nodes import colour_bytes, segments
from reenact.viewer.snapshot import Rows, ShownScene, quantity
from reenact.viewer.tool_links import ToolLinks

_NEAR_SECONDS = 0.5
_MOST_POINTS = 4000
_THICKNESS = {"target": 0.003, "achieved": 0.004}
_TARGET_RADIUS, _MISS = 0.014, (230, 30, 30)


class PathView:
    def __init__(self, scene: viser.SceneApi, name: str, model: mujoco.MjModel, setup: ShownScene) -> None:
        self.root = scene.add_frame(name, show_axes=False)
        self.rows: Rows = {}
        """How far each tool is from its target."""
        self._tools, self._window = ToolLinks(model, setup), slice(0)
        self._paths: list[tuple[Any, Array]] = []
        self._targets: dict[str, tuple[Any, Any, Array]] = {}
        if not (reference := setup.reference):
            return
        tracks = [("target", track) for track in reference.paths.values()]
        tracks += [("achieved", poses[:, :3]) for poses in reference.achieved.values()]
        none = np.zeros((1, 2, 3))
        for number, (kind, track) in enumerate(tracks if reference.frames > 1 else ()):
            colour = colour_bytes(PATH_COLOURS[kind][:3])
            line = scene.add_line_segments(f"{name}/{number}", none, colour, thickness=_THICKNESS[kind])
            self._paths.append((line, track))
        for number, (side, poses) in enumerate(reference.targets.items()):
            colour = colour_bytes(PATH_COLOURS["target"][:3])
            ball = scene.add_icosphere(
                f"{name}/target_{number}", _TARGET_RADIUS, colour, subdivisions=2, receive_shadow=False
            )
            line = scene.add_line_segments(f"{name}/miss_{number}", none, _MISS, thickness=0.004)
            self._targets[side] = ball, line, poses[:, :3]

    def show(self, frame: int, data: mujoco.MjData, shift: Array, *, is_whole: bool) -> None:
        """Show the paths at `frame`. `data` is posed, and `shift` translates the reference's world to the scene's."""
        self.root.position = shift
        near = round(_NEAR_SECONDS * CONTROL_HZ)
        window = slice(None) if is_whole else slice(max(0, frame - near), frame + near + 1)
        if window != self._window:
            self._window = window
            for line, track in self._paths:
                line.points = segments(track[window][:: math.ceil(len(track[window]) / _MOST_POINTS)])
        for side, (ball, line, track) in self._targets.items():
            ball.position = track[frame]
            if side in self._tools.bodies:
                tool = self._tools.position(side, data) - shift
                line.points = segments(np.array([tool, track[frame]]))
                self.rows[f"{side} tool"] = f"{quantity(math.dist(tool, track[frame]), 'm')} from its target"
