"""The 3D view of a moment."""

import math
from typing import Any

import numpy as np
import viser

from reenact.data import Array
from reenact.render.describe.gait import FOOT_COLOURS, TRAIL_COLOUR, Footprint
from reenact.render.describe.gait_overlay import SHADES, by_shade, cuboids
from reenact.render.describe.overlays import NOTHING, PATH_COLOURS, tool_paths_of
from reenact.render.describe.skeleton_overlay import SKELETON_COLOUR, bones_at
from reenact.viewer.readout import PoseReadout
from reenact.viewer.scene_nodes import SceneNodes, poser_of
from reenact.viewer.snapshot import ShownScene, Snapshot

LAYERS = ("Follow", "Ghost", "Paths", "Contacts", "Footprints", "Skeleton")
_GHOST, _BESIDE, _CONTACT = (60, 200, 120), (220, 60, 200), (255, 40, 40)
_GRID, _GRID_REACH = (205, 210, 215), 8
_FOLLOW_SECONDS = 0.3
_MOST_PATH_POINTS = 4000


class SceneView:
    """To follow, the world slides under the camera, which so stays the user's to orbit."""

    _robot: SceneNodes
    _ghost: SceneNodes | None
    _beside: SceneNodes | None
    _paths: Any
    _is_new: bool

    def __init__(self, server: viser.ViserServer) -> None:
        self._server, self._scene = server, server.scene
        # Shadows and an environment map would make it a slide show in a browser that has no GPU.
        self._scene.configure_default_lights(cast_shadow=False)
        self._scene.configure_environment_map(None)
        self._scene.add_light_hemisphere("/sky", ground_color=(90, 90, 90), intensity=1.6, position=(0, 0, 5))
        self.shown = dict.fromkeys(LAYERS, True)
        self._setup: ShownScene | None = None
        self._world: Any = None
        self._take: object = None
        self._offset = np.zeros(3)
        self.body: PoseReadout | None = None

    def show(self, snapshot: Snapshot, seconds: float) -> None:
        """The poses."""
        if snapshot.setup is not self._setup:
            self._build(snapshot.setup)
        if not self.body or snapshot.qpos is None or not np.all(np.abs(snapshot.qpos) < 1e6):
            return
        self.body.follow(snapshot)
        self._robot.pose(snapshot.qpos)
        if self._beside and snapshot.beside is not None:
            self._beside.pose(snapshot.beside)
        # A ghost on top of the robot would only tint it.
        ghost = snapshot.ghost if self.shown["Ghost"] else None
        has_ghost = ghost is not None and np.abs(ghost - snapshot.qpos).max() > 1e-6
        if ghost is not None and has_ghost:
            self._ghost = self._ghost or SceneNodes(self._scene, "/world/ghost", self._poser, _GHOST)
            self._ghost.pose(ghost)
        if self._ghost:
            self._ghost.root.visible = bool(has_ghost)
        self._show_skeleton(snapshot.time, snapshot.qpos)
        if self._is_new:
            self._aim(self.body.centre)
        if self.shown["Follow"] and self.body.root:
            share = 1.0 if snapshot.take != self._take else 1 - math.exp(-seconds / _FOLLOW_SECONDS)
            self._offset += share * (-self.body.centre * (1, 1, 0) - self._offset)
            self._world.position = self._offset.copy()
        self._take, self._is_new = snapshot.take, False

    def mark(self, snapshot: Snapshot) -> None:
        """What need not come with every pose: footprints, the trail, contacts and cloth."""
        if not self.body or snapshot.qpos is None or self._is_new:
            return
        self._robot.deform(snapshot.time, snapshot.qpos)
        if self._floor:  # The grid follows the robot in whole cells, and so seems endless.
            self._floor.position = (*self.body.centre[:2].round(), self._floor.position[2])
        self._paths.visible = self.shown["Paths"]
        contacts = self.body.contacts() if self.shown["Contacts"] else ()
        self._contacts.visible = len(contacts) > 0
        if len(contacts):
            self._contacts.points = np.array(contacts, np.float32)
        prints, trail = self.body.gait.prints, np.array([point for _, point in self.body.gait.trail], np.float32)
        for (side, shade), marks in by_shade(prints if self.shown["Footprints"] else (), snapshot.time).items():
            node, drawn = self._prints[side, shade]
            if marks != drawn:
                mesh, self._prints[side, shade] = cuboids(marks), (node, marks)
                node.vertices, node.faces, node.visible = mesh.vertices, mesh.faces.astype(np.uint32), bool(marks)
        self._trail.visible = self.shown["Footprints"] and len(trail) > 1
        if self._trail.visible:
            self._trail.points = _segments(trail)

    def _show_skeleton(self, time: float, qpos: Array) -> None:
        reference = self._setup.reference if self._setup and self.shown["Skeleton"] else None
        self._skeleton.visible = bool(reference and reference.skeleton_points)
        if reference and reference.skeleton_points:
            self._skeleton.points = bones_at(reference, time, qpos).astype(np.float32)

    def _build(self, setup: ShownScene | None) -> None:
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
        for number, (kind, _, track) in enumerate(tool_paths_of(setup.reference) if setup.reference else ()):
            if len(track) > 1:
                points = _segments(track[:: math.ceil(len(track) / _MOST_PATH_POINTS)])
                thickness = 0.003 if kind == "target" else 0.004
                scene.add_line_segments(
                    f"/world/paths/{number}", points, _bytes(PATH_COLOURS[kind][:3]), thickness=thickness
                )
        if self._beside:
            self._beside.root.remove()
        self._beside = None
        if setup.beside:
            poser = self._poser if setup.beside.scene == setup.scene else poser_of(setup.beside)
            self._beside = SceneNodes(scene, "/world/beside", poser, _BESIDE)

    def _build_scene(self, setup: ShownScene) -> None:
        scene, self._poser, body = self._scene, poser_of(setup), PoseReadout(setup)
        self._world, self._is_new = scene.add_frame("/world", show_axes=False), True
        self._offset, self._take = np.zeros(3), None
        self._floor: Any = None
        if (ground := self._poser.description.ground) is not None:
            self._floor = scene.add_frame("/world/floor", show_axes=False, position=(0, 0, ground))
            scene.add_line_segments("/world/floor/grid", _grid(), _GRID, thickness=1, thickness_units="screen")
        self._robot = SceneNodes(scene, "/world/robot", self._poser)
        self._ghost = self._beside = None
        self._paths = scene.add_frame("/world/paths", show_axes=False)
        none = np.zeros((1, 3), np.float32)
        self._contacts: Any = scene.add_point_cloud(
            "/world/contacts", none, _CONTACT, point_size=0.02, point_shape="circle", precision="float32", visible=False
        )
        self._prints: dict[tuple[str, int], tuple[Any, list[Footprint]]] = {}
        for side, shade in by_shade((), 0):
            look: dict[str, Any] = {"color": _bytes(FOOT_COLOURS[side]), "opacity": 0.95 * (1 - shade / SHADES)}
            name = f"/world/footprints/{side}_{shade}"
            node = scene.add_mesh_simple(
                name, NOTHING.vertices, NOTHING.faces, flat_shading=True, visible=False, **look
            )
            self._prints[side, shade] = node, []
        self._trail: Any = scene.add_line_segments(
            "/world/trail", np.zeros((1, 2, 3)), _bytes(TRAIL_COLOUR), thickness=0.008, visible=False
        )
        self._skeleton: Any = scene.add_line_segments(
            "/world/skeleton", np.zeros((1, 2, 3)), _bytes(SKELETON_COLOUR), thickness=0.03, visible=False
        )
        self.body = body

    def _aim(self, centre: Array) -> None:
        assert self.body
        is_followed = self.body.root and self.shown["Follow"]
        target = centre * (0, 0, 1) if is_followed else centre + np.array([0.2, 0, 0])
        position = target + np.array([2.0, -2.2, 0.9]) * (1 if self.body.root else 0.6)
        cameras: list[Any] = [client.camera for client in self._server.get_clients().values()]
        for camera in (self._server.initial_camera, *cameras):
            camera.position, camera.look_at, camera.fov = position, target, 0.8


def _grid() -> Array:
    ends, places = (-_GRID_REACH, _GRID_REACH), range(-_GRID_REACH, _GRID_REACH + 1)
    along = np.array([[(end, place, 0.0) for end in ends] for place in places])
    return np.vstack([along, along[..., [1, 0, 2]]])


def _segments(points: Any) -> Any:
    return np.stack([points[:-1], points[1:]], axis=1).astype(np.float32)


def _bytes(colours: Any) -> Any:
    return (255 * np.array(colours)).astype(np.uint8)
