"""The views of a posed model: its own cameras, those that follow or fit it, and the built-in ones."""

import math
from collections.abc import Sequence

import mujoco
import numpy as np

from reenact.data import Array
from reenact.render.describe.bounds import Bounds, Geoms
from reenact.render.describe.camera_presets import CAMERA_PRESETS, CAPTIONED, body_named, detail_body, main_body
from reenact.render.describe.fitted import FittedCamera
from reenact.render.describe.follow import FollowCamera
from reenact.render.describe.indoors import IndoorCamera
from reenact.render.describe.rays import Obstacles
from reenact.render.description import View
from reenact.robots.cameras import Intrinsics
from reenact.scenes import Scene


class Cameras:
    """Computes views from the current pose in `data`. `body` is what the built-in cameras look at."""

    def __init__(
        self,
        scene: Scene,
        model: mujoco.MjModel,
        data: mujoco.MjData,
        bounds: Bounds,
        names: Sequence[str],
        aspect: float,
        body: str | None,
    ) -> None:
        self._model, self._data, self._bounds, self._names, self._aspect = model, data, bounds, names, aspect
        self.notes: list[str] = []
        self._main = main_body(model, scene.base)
        self._followers: dict[str, tuple[FollowCamera, int, Geoms | None]] = {}
        self._fixed = {name: each for name, each in scene.follow.items() if each.follow is None}
        self._captioned: int | None = None
        for name in (name for name in names if name not in self._fixed):
            if name in scene.follow:
                target = body_named(model, scene.follow[name].follow or "")
                self._followers[name] = FollowCamera(scene.follow[name], aspect), target, bounds.carried_by(target)
            elif name in CAMERA_PRESETS and name not in scene.cameras:
                self._add_preset(name, body)
        self._is_tight, self._indoors = False, dict[str, IndoorCamera]()
        self.follows = bool(self._followers)
        self.may_fit = [name for name in names if name in scene.fitted and name not in self._followers]
        self._fitted: dict[str, FittedCamera] = {}

    def hold(self, points: Array) -> None:
        """Make the cameras that fit the episode keep `points` (N, 3) in view."""
        for name in self.may_fit:
            self._fitted.setdefault(name, FittedCamera(self._still_view(name), self._aspect)).hold(points)

    def forget(self, azimuth: float | None = None) -> None:
        """Reset the follow cameras. With an `azimuth`, they frame the subject tightly from there, for a still."""
        self._is_tight = azimuth is not None
        for camera, _, _ in self._followers.values():
            camera.forget(azimuth)

    def views(self, time: float, subject: Array, beside: Array) -> dict[str, View]:
        """Return each camera's view. `subject` (N, 3) bounds all that moves, `beside` only ghosts and overlays."""
        views = {name: self._view(name, time, subject, beside) for name in self._names}
        for name, camera in self._indoors.items():
            # A still camera is placed by the robot's base, so that it does not move with the arm.
            views[name] = camera.view(
                views[name], subject if name in self._followers else self._data.xpos[[self._main]]
            )
        return views

    def keep_inside(self, walls: Obstacles) -> None:
        """Keep the automatically placed cameras inside `walls`."""
        self._indoors = {name: IndoorCamera(name, walls) for name in (*self._followers, *self.may_fit) if walls}

    def captions(self, subject: Array) -> dict[str, str]:
        if (body := self._captioned) is None:
            return {}
        name = self._model.body(body).name if body else "centre"
        x, y, z = self._data.xpos[body] if body else (subject.min(axis=0) + subject.max(axis=0)) / 2
        return {CAPTIONED: f"{name}   x {x:+.4f}   y {y:+.4f}   z {z:+.4f} m".strip()}

    def _add_preset(self, name: str, body: str | None) -> None:
        preset, model = CAMERA_PRESETS[name], self._model
        target = self._main if name == CAPTIONED else detail_body(model, self._main)
        target = body_named(model, body) if body else target
        geoms = self._bounds.carried_by(target)
        is_of_body = bool(body) or (preset.of_one_body and model.body_weldid[target] != 0 and len(geoms) > 0)
        if is_of_body and not body:
            self.notes.append(f"The {name} camera looks at {model.body(target).name!r}. Name another with --body.")
        follower = FollowCamera(preset.config, self._aspect, preset.turn_deg_per_s)
        self._followers[name] = (follower, target, geoms) if is_of_body else (follower, self._main, None)
        if name == CAPTIONED:
            self._captioned = target if is_of_body else 0

    def _view(self, name: str, time: float, subject: Array, beside: Array) -> View:
        data, bounds = self._data, self._bounds
        if name in self._fitted:
            return self._fitted[name].view(np.vstack([bounds.corners(bounds.of_robot), beside]))
        if name not in self._followers:
            return self._still_view(name)
        follower, body, geoms = self._followers[name]
        if geoms is None:  # Include the fixed links of a fixed-base robot.
            points = np.vstack([subject, bounds.corners(bounds.of_robot)])
        else:
            points = np.vstack([bounds.corners(geoms), data.xpos[body], *[beside] * (body == self._main)])
        facing = self._main if name in CAMERA_PRESETS else body
        view = follower.view(time, points, data.xmat[facing].reshape(3, 3))
        if not (self._is_tight and geoms is None):
            return view
        (still := FittedCamera(view, self._aspect)).hold(points)
        return still.view(points)

    def _still_view(self, name: str) -> View:
        data, pose = self._data, np.eye(4)
        if config := self._fixed.get(name):
            body = body_named(self._model, config.body)
            pose[:3, :3], pose[:3, 3] = data.xmat[body].reshape(3, 3), data.xpos[body]
            own = np.eye(4)
            own[:3, :3], own[:3, 3] = config.axes, config.position
            return _view_through(pose @ own, config.fovy_deg, config.intrinsics)
        camera = self._model.camera(name)
        pose[:3, :3], pose[:3, 3] = data.cam_xmat[camera.id].reshape(3, 3), data.cam_xpos[camera.id]
        return _view_through(pose, float(camera.fovy[0]), Intrinsics.of(self._model, camera.id))


def _view_through(pose: Array, fovy: float, lens: Intrinsics | None) -> View:
    if not lens:
        return View(world_from_camera=pose, fovy=fovy)
    fovy, (right, down) = 2 * math.degrees(math.atan(lens.height / 2 / lens.fy)), lens.to_middle
    shift = right / lens.fx, -down / lens.fy
    return View(world_from_camera=pose, fovy=fovy, shift=shift, pixel_aspect=lens.fy / lens.fx)
