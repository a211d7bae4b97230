"""Pictures of chosen moments: stills, and a strobe that has several poses in one."""

import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import mujoco
import numpy as np
import PIL.Image

from reenact.data import Array, Reference, State
from reenact.files import writing
from reenact.geometry.rotations import heading
from reenact.progress import say
from reenact.render.checked_renderer import CheckedRenderer
from reenact.render.checks import drawn_cameras, picture_size
from reenact.render.describe import Poser
from reenact.render.describe.copies import Copy, Ghost
from reenact.render.describe.overlays import overlays_of
from reenact.render.outputs import Outputs, figure_endings
from reenact.render.provenance import FrameLog, versions_and_settings
from reenact.render.renderer import load_renderer
from reenact.scenes import Scene
from reenact.settings import RenderSettings

# The minimum gap between the links of two poses of a floating-base robot, as a fraction of its base height.
_APART = 0.3
_TRAVELS_M, _FAINTEST = 1.0, 0.3


class Figures:
    def __init__(
        self,
        scene: Scene,
        folders: Sequence[Path],
        settings: RenderSettings,
        reference: Reference | None,
        ghost: Ghost | None,
    ) -> None:
        self._scene, self._folders, self._settings, self._ghost = scene, folders, settings, ghost
        self._overlays = [] if settings.plain else overlays_of(reference, skeleton=not settings.strobe)

    def draw(self, states: Sequence[State], out: Path, provenance: dict[str, Any], *, failed: bool) -> list[Path]:
        """Render each state from each camera or, for a strobe, all states in one picture per camera."""
        began, settings, size = time.perf_counter(), self._settings, picture_size(self._settings)
        kind, is_free = load_renderer(settings.renderer), bool(states[0].layout.root)
        cameras = drawn_cameras(settings, self._scene, states[0].layout)
        endings = figure_endings(settings)
        poses = [[state.qpos, *([self._ghost.at(state)] if self._ghost else [])] for state in states]
        copies, azimuth, notes = [self._ghost.copy] if self._ghost else [], None, list[str]()
        if settings.strobe:
            if is_free:
                poses, azimuth = _lined_up(self._scene.physics_model(self._folders), states, poses, notes)
            # An arm's poses overlap, so the earlier ones fade.
            opacities = np.linspace(1 if is_free else 0.6, 1 if is_free else _FAINTEST, len(states) - 1)
            copies += [
                each
                for k, opacity in enumerate(opacities)
                for each in (Copy(f"pose_{k}", opacity=float(opacity)), *copies)
            ]
            states, poses = states[-1:], [[each for moment in reversed(poses) for each in moment]]
        poser = Poser(
            self._scene.without_room() if settings.background else self._scene,
            self._folders,
            cameras,
            size[0] / size[1],
            light=kind.light_meshes,
            body=settings.body,
            overlays=self._overlays,
            copies=copies,
            moments=poses,
        )
        for note in (notes := [*notes, *poser.notes]):
            say(note)
        outputs = Outputs(out, [camera + ending for camera in cameras for ending in endings])
        with (
            writing(out),
            closing(CheckedRenderer(kind, poser.description, size, settings, keep=False)) as renderer,
            closing(outputs),
            closing(FrameLog(cameras)) as log,
        ):
            outputs.begin()
            for state, (qpos, *others), ending in zip(states, poses, endings, strict=True):
                poser.forget(azimuth)
                log.add(state.tick, frame := poser.frame(state.time, qpos, others))
                for camera, picture in renderer.draw(frame).items():
                    PIL.Image.fromarray(picture).save(outputs.draft(camera + ending))
            record = (
                provenance | {"notes": [*provenance.get("notes", ()), *notes]} | renderer.sections() | log.sections()
            )
            return outputs.finish(
                record | versions_and_settings(settings, kind.default_fps, cameras, began), failed=failed
            )


def _lined_up(
    model: mujoco.MjModel, states: Sequence[State], poses: list[list[Array]], notes: list[str]
) -> tuple[list[list[Array]], float]:
    """Return the poses shifted apart, and the camera azimuth from which they run left to right."""
    root, places = states[0].layout.root, np.array([state.root_pose[:2] for state in states])
    assert root
    travel = places[-1] - places[0]
    if np.hypot(*travel) > _TRAVELS_M:
        turn = np.arctan2(travel[1], travel[0])
    else:
        turn = heading(states[0].root_pose[3:]) + np.pi / 2
    along, data, spans = np.array([np.cos(turn), np.sin(turn)]), mujoco.MjData(model), []
    for moment in poses:
        data.qpos = moment[0]
        mujoco.mj_kinematics(model, data)
        links = data.xipos[model.body_weldid != 0, :2] @ along
        spans.append((links.min(), links.max()))
    (rear, front), gap = np.transpose(spans), _APART * max(state.root_pose[2] for state in states)
    shifts = np.r_[0, np.cumsum(np.maximum(0, gap - (rear[1:] - front[:-1])))]
    if states[0].layout.objects or not shifts.any():  # A pose that was moved would no longer be at its object.
        return poses, float(turn - np.pi / 2)
    notes.append(f"The poses are shown up to {shifts[-1]:.2f} m from where they were, so that they stand apart.")
    moved = [[qpos.copy() for qpos in moment] for moment in poses]
    for moment, shift in zip(moved, shifts, strict=True):
        for qpos in moment:
            qpos[root.pose][:2] += shift * along
    return moved, float(turn - np.pi / 2)
