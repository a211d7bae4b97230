"""The 3D view of a snapshot."""

import math
from typing import Any

import numpy as np
import viser

from reenact.data import Array
from reenact.render.describe.gait import FOOT_COLOURS, TRAIL_COLOUR, Footprint
from reenact.render.describe.gait_overlay import SHADES, by_shade, cuboids
from reenact.render.describe.overlays import NOTHING
from reenact.render.describe.skeleton_overlay import SKELETON_COLOUR, bones_at
from reenact.render.schedule import has_blown_up
from reenact.viewer.finding_marker import FindingMarker
from reenact.viewer.floor import Floor, Lighting
from reenact.viewer.path_view import PathView
from reenact.viewer.readout import PoseReadout
from reenact.viewer.scene_nodes import SceneNodes, colour_bytes, poser_of, segments
from reenact.viewer.snapshot import Mark, Rows, ShownScene, Snapshot

LAYERS = ("Follow", "Ghost", "Paths", "Whole paths", "Contacts", "Footprints", "Skeleton", "Shadows")
_GHOST, _BESIDE, _CONTACT = (60, 200, 120), (220, 60, 200), (255, 40, 40)
_FOLLOW_SECONDS = 0.3
_TO_CAMERA = np.array([2.0, -2.2, 0.9])
_TO_SKELETON = np.array([0.63, 0.57, 0.0])
"""The skeleton's offset: to the right in the initial camera view, whichever way the robot faces."""


class SceneView:
    """The 3D view. It follows the robot by moving the world, which leaves the camera to the user."""

    _robot: SceneNodes
    _ghosts: dict[bool, SceneNodes]
    """Keyed by whether the ghost belongs to the trace beside. Each is created when first shown."""
    _beside: SceneNodes | None
    _paths: PathView | None
    _floor: Floor | None
    _is_new: bool

    def __init__(self, server: viser.ViserServer) -> None:
        self._server, self._scene = server, server.scene
        self._lighting = Lighting(self._scene)
        self.shown = dict.fromkeys(LAYERS, True) | {"Whole paths": False}
        self._setup: ShownScene | None = None
        self._world: Any = None
        self._take: object = None
        self._offset = np.zeros(3)
        self._mark: Mark | None = None
        self._marker: FindingMarker | None = None
        self.body: PoseReadout | None = None

    def rows(self, snapshot: Snapshot) -> Rows:
        """Return the HUD rows that derive from the pose."""
        return (self._paths.rows if self._paths else {}) | self.body.rows(snapshot) if self.body else {}

    def legend(self, snapshot: Snapshot) -> list[tuple[str, str]]:
        """Return a CSS colour and a name for each figure, if there are several."""
        if not self.body:
            return []
        this, beside = (*snapshot.runs, "", "")[:2]
        figures = [(_BESIDE, f"beside: {beside}")] if self._beside else []
        for is_beside, ghost in self._ghosts.items():
            # The entry stays while the robot hides the ghost, so that the HUD does not jump.
            if ghost.root.visible or (self.shown["Ghost"] and not is_beside):
                figures.append((_GHOST, "reference" + " of the run beside" * is_beside))
        figures += [(tuple(colour_bytes(SKELETON_COLOUR).tolist()), "source of the motion")] * self._skeleton.visible
        entries = [(f"rgb{colour}", name) for colour, name in figures]
        return [("", f"this: {this}" if self._beside else "robot"), *entries] if entries else []

    def show(self, snapshot: Snapshot, seconds: float) -> None:
        """Update the poses."""
        if snapshot.setup is not self._setup:
            self._build(snapshot.setup)
        if not self.body or snapshot.qpos is None or has_blown_up(snapshot.qpos):
            return
        self.body.follow(snapshot)
        self._robot.pose(snapshot.qpos)
        if self._beside and snapshot.beside is not None and not has_blown_up(snapshot.beside):
            self._beside.pose(snapshot.beside)
        marked = self._show_ghosts(snapshot)
        self._show_skeleton(snapshot.pose_time, snapshot.qpos)
        self._show_mark(snapshot.mark, marked)
        if self._is_new:
            self._aim(self.body.centre)
        if self.shown["Follow"] and self.body.root:
            share = 1.0 if snapshot.take != self._take else 1 - math.exp(-seconds / _FOLLOW_SECONDS)
            self._offset += share * (-self._centre(snapshot) * (1, 1, 0) - self._offset)
            self._world.position = self._offset.copy()
        self._take, self._is_new = snapshot.take, False

    def mark(self, snapshot: Snapshot) -> None:
        """Update the layers that refresh less often: paths, footprints, the trail, contacts and cloth."""
        if not self.body or snapshot.qpos is None or has_blown_up(snapshot.qpos) or self._is_new:
            return
        self._robot.deform(snapshot.pose_time, snapshot.qpos)
        centre = self._centre(snapshot)
        self._lighting.shine_on((centre + self._offset).round(1), casts_shadows=self.shown["Shadows"])
        if self._floor:
            self._floor.follow(centre)
        self._show_paths(snapshot)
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
            self._trail.points = segments(trail)

    def _centre(self, snapshot: Snapshot) -> Array:
        """Return the point to follow: the marked figure, the robot beside once this trace ends, or this robot."""
        assert self.body and self._setup
        is_beside = snapshot.mark.is_beside if snapshot.mark else snapshot.ended is not None
        figure = self._marker.robot if self._marker else self._beside if is_beside else None
        setup = self._setup.beside if is_beside else self._setup
        if figure and figure is not self._robot and setup and setup.scene.base:
            return np.array(figure.data.body(setup.scene.base).xpos)
        return self.body.centre

    def _show_paths(self, snapshot: Snapshot) -> None:
        assert self.body
        if self._paths and self._setup and (reference := self._setup.reference):
            frame, shift = min(snapshot.frame, reference.frames - 1), np.zeros(3)
            if self.body.root and reference.root_pose is not None and snapshot.ghost is not None:
                shift = snapshot.ghost[self.body.root.pose][:3] - reference.root_pose[frame, :3]
            self._paths.show(frame, self._robot.data, shift, is_whole=self.shown["Whole paths"])
            self._paths.root.visible = self.shown["Paths"]

    def _show_ghosts(self, snapshot: Snapshot) -> SceneNodes | None:
        """Pose the ghosts, and return the figure with the marked finding. A marked ghost is always shown."""
        mark, wanted = snapshot.mark, {False: snapshot.ghost if self.shown["Ghost"] else None, True: None}
        marked = (self._beside if mark.is_beside else self._robot) if mark else None
        has_mark = mark.is_beside if mark and snapshot.marked_reference is not None else None
        if has_mark is not None:
            wanted[has_mark] = snapshot.marked_reference
        for is_beside, state in ((False, snapshot.qpos), (True, snapshot.beside)):
            pose = wanted[is_beside]
            # A ghost on top of the robot would only tint it.
            if pose is None or state is None or has_blown_up(pose) or np.abs(pose - state).max() <= 1e-6:
                if is_beside in self._ghosts:
                    self._ghosts[is_beside].root.visible = False
                continue
            if is_beside not in self._ghosts:
                name, poser = ("beside_ghost", self._beside_poser) if is_beside else ("ghost", self._poser)
                self._ghosts[is_beside] = SceneNodes(self._scene, f"/world/{name}", poser, _GHOST)
            ghost = self._ghosts[is_beside]
            ghost.pose(pose)
            ghost.root.visible = True
            marked = ghost if is_beside is has_mark else marked
        return marked

    def _show_mark(self, mark: Mark | None, figure: SceneNodes | None = None) -> None:
        if mark is not self._mark or (self._marker and self._marker.robot is not figure):
            if self._marker:
                self._marker.remove()
            self._mark, self._marker = mark, None
            if mark and figure and self._setup:
                setup = self._setup.beside if mark.is_beside else self._setup
                assert setup
                self._marker = FindingMarker(self._scene, "/world/mark", figure, self._robot, setup, mark.finding)
        if self._marker:
            self._marker.follow()

    def _show_skeleton(self, time: float, qpos: Array) -> None:
        reference = self._setup.reference if self._setup and self.shown["Skeleton"] else None
        self._skeleton.visible = bool(reference and reference.skeleton_points)
        if reference and reference.skeleton_points:
            self._skeleton.points = bones_at(reference, time, qpos, _TO_SKELETON).astype(np.float32)

    def _build(self, setup: ShownScene | None) -> None:
        self._show_mark(None)
        old, self._setup, scene = self._setup, setup, self._scene
        if not (setup and old and self.body and old.scene == setup.scene):
            if self._world:
                self._world.remove()
            self._world = self.body = None
            if not setup:
                return
            self._build_scene(setup)
        if self._paths:
            self._paths.root.remove()
        self._paths = PathView(scene, "/world/paths", self._poser.model, setup)
        for figure in filter(None, (self._beside, self._ghosts.pop(True, None))):
            figure.root.remove()
        self._beside = None
        if setup.beside:
            self._beside_poser = self._poser if setup.beside.scene == setup.scene else poser_of(setup.beside)
            self._beside = SceneNodes(scene, "/world/beside", self._beside_poser, _BESIDE)

    def _build_scene(self, setup: ShownScene) -> None:
        scene, self._poser, body = self._scene, poser_of(setup), PoseReadout(setup)
        self._world, self._is_new = scene.add_frame("/world", show_axes=False), True
        self._offset, self._take = np.zeros(3), None
        ground = self._poser.description.ground
        self._floor = None if ground is None else Floor(scene, "/world/floor", ground)
        self._robot = SceneNodes(scene, "/world/robot", self._poser)
        self._ghosts, self._beside, self._paths = {}, None, None
        none = np.zeros((1, 3), np.float32)
        self._contacts: Any = scene.add_point_cloud(
            "/world/contacts", none, _CONTACT, point_size=0.02, point_shape="circle", precision="float32", visible=False
        )
        self._prints: dict[tuple[str, int], tuple[Any, list[Footprint]]] = {}
        for side, shade in by_shade((), 0):
            look: dict[str, Any] = {"color": colour_bytes(FOOT_COLOURS[side]), "opacity": 0.95 * (1 - shade / SHADES)}
            name = f"/world/footprints/{side}_{shade}"
            node = scene.add_mesh_simple(
                name, NOTHING.vertices, NOTHING.faces, flat_shading=True, visible=False, cast_shadow=False, **look
            )
            self._prints[side, shade] = node, []
        self._trail: Any = scene.add_line_segments(
            "/world/trail", np.zeros((1, 2, 3)), colour_bytes(TRAIL_COLOUR), thickness=0.008, visible=False
        )
        self._skeleton: Any = scene.add_line_segments(
            "/world/skeleton", np.zeros((1, 2, 3)), colour_bytes(SKELETON_COLOUR), thickness=0.03, visible=False
        )
        self.body = body

    def _aim(self, centre: Array) -> None:
        assert self.body
        is_followed = self.body.root and self.shown["Follow"]
        target = centre * (0, 0, 1) if is_followed else centre + np.array([0.2, 0, 0])
        position = target + _TO_CAMERA * (1 if self.body.root else 0.6)
        cameras: list[Any] = [client.camera for client in self._server.get_clients().values()]
        for camera in (self._server.initial_camera, *cameras):
            camera.position, camera.look_at, camera.fov = position, target, 0.8
