"""The 3D view of a moment."""

import math
from typing import Any

import numpy as np
import viser

from reenact.data import Array
from reenact.geometry.quaternions import about_z
from reenact.render.describe.gait import FADE_SECONDS, FOOT_COLOURS, PRINT_HALF_SIZE, TRAIL_COLOUR
from reenact.render.describe.meshes import box
from reenact.render.describe.overlays import PATH_COLOURS
from reenact.viewer.body import Body
from reenact.viewer.figure import Figure, poser_of
from reenact.viewer.moment import Moment, Setup

LAYERS = ("Follow", "Ghost", "Paths", "Contacts", "Footprints")
_GHOST, _BESIDE, _CONTACT = (60, 200, 120), (220, 60, 200), (255, 40, 40)
_FOLLOW_SECONDS = 0.3
_MOST_PATH_POINTS = 4000


class Stage:
    """To follow, the world slides under the camera, which so stays the user's to orbit."""

    def __init__(self, server: viser.ViserServer) -> None:
        self._server, self._scene = server, server.scene
        self.shown = dict.fromkeys(LAYERS, True)
        self._setup: Setup | None = None
        self._world: Any = None
        self._take: object = None
        self._offset = np.zeros(3)
        self.body: Body | None = None

    def show(self, moment: Moment, seconds: float) -> None:
        """The poses."""
        if moment.setup is not self._setup:
            self._build(moment.setup)
        if not self.body or moment.qpos is None or not np.all(np.abs(moment.qpos) < 1e6):
            return
        self.body.follow(moment)
        self._robot.pose(moment.qpos)
        if self._beside and moment.beside is not None:
            self._beside.pose(moment.beside)
        # A ghost on top of the robot would only tint it.
        ghost = moment.ghost if self.shown["Ghost"] else None
        has_ghost = ghost is not None and np.abs(ghost - moment.qpos).max() > 1e-6
        if ghost is not None and has_ghost:
            self._ghost = self._ghost or Figure(self._scene, "/world/ghost", self._poser, _GHOST)
            self._ghost.pose(ghost)
        if self._ghost:
            self._ghost.root.visible = bool(has_ghost)
        if self._is_new:
            self._aim(self.body.centre)
        if self.shown["Follow"] and self.body.root:
            share = 1.0 if moment.take != self._take else 1 - math.exp(-seconds / _FOLLOW_SECONDS)
            self._offset += share * (-self.body.centre * (1, 1, 0) - self._offset)
            self._world.position = self._offset.copy()
        self._take, self._is_new = moment.take, False

    def mark(self, moment: Moment) -> None:
        """What need not come with every pose: footprints, the trail, contacts and cloth."""
        if not self.body or moment.qpos is None or self._is_new:
            return
        self._robot.deform(moment.time, moment.qpos)
        self._paths.visible = self.shown["Paths"]
        contacts = self.body.contacts() if self.shown["Contacts"] else ()
        self._contacts.visible = len(contacts) > 0
        if len(contacts):
            self._contacts.points = np.float32(contacts)
        prints, trail = self.body.gait.prints, np.array([point for _, point in self.body.gait.trail], np.float32)
        self._prints.visible = self.shown["Footprints"] and len(prints) > 0
        if self._prints.visible:
            self._prints.batched_positions = np.array([mark.position for mark in prints], np.float32)
            self._prints.batched_wxyzs = about_z([mark.yaw for mark in prints]).astype(np.float32)
            self._prints.batched_colors = _bytes([FOOT_COLOURS[mark.side] for mark in prints])
            ages = np.array([moment.time - mark.time for mark in prints], np.float32)
            self._prints.batched_opacities = np.clip(1 - ages / FADE_SECONDS, 0, 1)
        self._trail.visible = self.shown["Footprints"] and len(trail) > 1
        if self._trail.visible:
            self._trail.points = _segments(trail)

    def _build(self, setup: Setup | None) -> None:
        old, self._setup, scene = self._setup, setup, self._scene
        if not (setup and old and self.body and old.scene == setup.scene):
            if self._world:
                self._world.remove()
            self._world = self.body = None
            if not setup:
                return
            self._build_scene(setup)
        self._paths.remove()
        self._paths = scene.add_frame("/world/paths", show_axes=False)
        for number, (name, track) in enumerate(setup.reference.tracks.items() if setup.reference else ()):
            if (colour := PATH_COLOURS.get(name.partition("/")[0])) and len(track) > 1:
                points = _segments(track[:: math.ceil(len(track) / _MOST_PATH_POINTS), :3])
                thickness = 0.003 if name.startswith("target") else 0.004
                scene.add_line_segments(f"/world/paths/{number}", points, _bytes(colour[:3]), thickness=thickness)
        if self._beside:
            self._beside.root.remove()
        self._beside = None
        if setup.beside:
            poser = self._poser if setup.beside.scene == setup.scene else poser_of(setup.beside)
            self._beside = Figure(scene, "/world/beside", poser, _BESIDE)

    def _build_scene(self, setup: Setup) -> None:
        scene, self._poser, body = self._scene, poser_of(setup), Body(setup)
        self._world, self._is_new = scene.add_frame("/world", show_axes=False), True
        self._offset, self._take = np.zeros(3), None
        if (ground := self._poser.description.ground) is not None:
            scene.add_grid("/world/floor", infinite_grid=True, fade_distance=25, position=(0, 0, ground))
        self._robot = Figure(scene, "/world/robot", self._poser)
        self._ghost: Figure | None = None
        self._beside: Figure | None = None
        self._paths: Any = scene.add_frame("/world/paths", show_axes=False)
        none, cuboid = np.zeros((1, 3), np.float32), box(PRINT_HALF_SIZE)
        self._contacts: Any = scene.add_point_cloud(
            "/world/contacts", none, _CONTACT, point_size=0.02, point_shape="circle", precision="float32", visible=False
        )
        self._prints: Any = scene.add_batched_meshes_simple(
            "/world/footprints",
            cuboid.vertices,
            cuboid.faces,
            about_z([0.0]),
            none,
            batched_opacities=np.ones(1),
            lod="off",
            flat_shading=True,
            cast_shadow=False,
            visible=False,
        )
        self._trail: Any = scene.add_line_segments(
            "/world/trail", np.zeros((1, 2, 3)), _bytes(TRAIL_COLOUR), thickness=0.008, visible=False
        )
        self.body = body

    def _aim(self, centre: Array) -> None:
        assert self.body
        is_followed = self.body.root and self.shown["Follow"]
        target = centre * (0, 0, 1) if is_followed else centre + np.array([0.2, 0, 0])
        position = target + np.array([2.0, -2.2, 0.9]) * (1 if self.body.root else 0.6)
        for camera in (self._server.initial_camera, *(each.camera for each in self._server.get_clients().values())):
            camera.position, camera.look_at, camera.fov = position, target, 0.8


def _segments(points: Any) -> Any:
    return np.stack([points[:-1], points[1:]], axis=1).astype(np.float32)


def _bytes(colours: Any) -> Any:
    return (255 * np.array(colours)).astype(np.uint8)
