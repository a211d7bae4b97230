"""A demonstration of robosuite, robomimic or LIBERO, as its tool's path among its objects."""

import re
from collections.abc import Sequence
from typing import Any

import mujoco
import numpy as np

from reenact.data import Array, Episode, Origin, SceneChoice, ToolPaths
from reenact.datasets.dataset import Location
from reenact.datasets.load import check_finite
from reenact.errors import InputError
from reenact.geometry.poses import compose, invert
from reenact.geometry.rotations import from_matrix, heading, lengths, unit
from reenact.robots import mujoco_errors, posed
from reenact.scenes.foreign.furniture import Furniture
from reenact.scenes.foreign.robosuite import Demo, RobosuiteFile
from reenact.settings import DatasetSettings

_ARMS = {"Panda": "panda", "UR5e": "ur5e", "XArm7": "xarm7"}
_MOVED_RAD_OR_M = 0.02
# robosuite parks the objects that a task does not use further away than this.
_IN_PLAY_M = 3.0


class RobosuiteDemos:
    def __init__(self, location: Location, settings: DatasetSettings) -> None:
        self._file, self._settings, self._location = RobosuiteFile(location.path, settings.assets), settings, location
        self.episodes: Sequence[int] = range(len(self._file.names))

    def robot(self) -> str:
        return _ARMS.get(next(iter(self._file.robots), ""), "panda")

    def read(self, index: int) -> Episode:
        demo, source = self._file.read(index, self._settings.source_fps), f"{self._location.name}, episode {index}"
        with mujoco_errors(source):
            furniture = Furniture(demo.model.scene)
        model = furniture.model
        sites = [n for n in range(model.nsite) if re.fullmatch(r"gripper\d+_(\w+_)?grip_site", model.site(n).name)]
        fingers = [n for n in range(model.njnt) if model.joint(n).name.startswith("gripper")]
        if len(sites) != 1 or not fingers or demo.model.mocap or demo.actions is None:
            raise InputError(
                f"{source} cannot be replayed: that needs one gripper with fingers, its `actions`, and no mocap "
                "bodies. Render it with `reenact render`."
            )
        self._file.check_width(demo, index, model.nq, model.nv)
        qpos, base = demo.states[:, : model.nq], int(model.body_rootid[model.site_bodyid[sites[0]]])
        check_finite(source, qpos, [f"qpos[{n}]" for n in range(model.nq)])
        objects, paths = self._objects(source, furniture, base, qpos)
        world_from_base = np.r_[model.body_pos[base], model.body_quat[base]]
        tool, widths = _tool_path(model, sites[0], qpos)
        commands = demo.actions[np.arange(len(qpos)).clip(max=len(demo.actions) - 1), -1]
        in_base = {name: compose(invert(world_from_base), path) for name, path in paths.items()}
        tools = ToolPaths(
            poses={"arm": compose(invert(world_from_base), tool)},
            widths={"arm": widths},
            openings={"arm": _openings(commands)},
            workspace="base",
        )
        joints = self._joints(model, demo)
        x, y, z = world_from_base[:3].tolist()
        place = (x, y, z, float(np.degrees(heading(world_from_base[3:]))))
        kind = next(iter(self._file.robots), None)
        return Episode(
            index=index,
            source=source,
            time=demo.time - demo.time[0],
            joint_names=tuple(joints),
            joint_pos=np.reshape([*joints.values()], (-1, len(qpos))).T,
            tool_paths=tools,
            objects=in_base,
            scene=SceneChoice("simulated", objects, robot=place),
            origin=Origin(dataset=self._location.address, robot_type=kind, robot=self.robot()),
            task=self._file.task,
            notes=tuple(note for note in demo.notes if not note.startswith("Geom group")),
            inputs=self._file.inputs | demo.model.inputs,
        )

    def _joints(self, model: mujoco.MjModel, demo: Demo) -> dict[str, Array]:
        """Return the arm's joint positions by name, if that arm is built in."""
        own = [model.joint(n) for n in range(model.njnt) if model.joint(n).name.startswith("robot0_")]
        return {
            each.name: demo.states[:, each.qposadr[0]] for each in own if next(iter(self._file.robots), "") in _ARMS
        }

    def _objects(
        self, source: str, furniture: Furniture, base: int, qpos: Array
    ) -> tuple[dict[str, dict[str, Any]], dict[str, Array]]:
        """Return the objects as the keys of a scene file, and the paths (T, 7) of the free ones."""
        model, objects, paths = furniture.model, dict[str, dict[str, Any]](), {}
        for root in sorted(set(model.body_rootid[1:].tolist()) - {base}):
            joints = [model.joint(n) for n in np.flatnonzero(model.body_rootid[model.jnt_bodyid] == root)]
            free = [each for each in joints if each.type[0] == mujoco.mjtJoint.mjJNT_FREE]
            for joint in joints[len(free) :]:
                if np.ptp(qpos[:, joint.qposadr[0]]) > _MOVED_RAD_OR_M:
                    raise InputError(
                        f"{source} moves the joint {joint.name}. Only loose objects are replayed. "
                        "Render it with `reenact render`."
                    )
            name = model.body(root).name.removesuffix("_main")
            if not free:
                objects |= furniture.fixed(root, qpos[0])
            elif not furniture.solids(root):
                raise InputError(
                    f"{source}: the mesh of {name} was not found. Name robosuite's models/assets with --assets."
                )
            elif lengths(qpos[0, free[0].qposadr[0] :][:3] - model.body_pos[base]) < _IN_PLAY_M:
                objects[name], paths[name] = furniture.loose(root, qpos[0]), qpos[:, free[0].qposadr[0] :][:, :7]
        return objects, paths


def _openings(commands: Array) -> Array:
    """Return the openings (T,). A positive command closes the gripper, a negative one opens it, and 0 holds it."""
    latest = np.maximum.accumulate(np.where(commands != 0, np.arange(len(commands)), 0))
    return np.asarray(commands[latest] <= 0, float)


def _tool_path(model: mujoco.MjModel, site: int, qpos: Array) -> tuple[Array, Array]:
    """Return the tool's poses (T, 7), with Z out of the gripper and X between the fingers, and its widths (T,)."""
    prefix = model.site(site).name.partition("_")[0]
    joints = [n for n in range(model.njnt) if model.joint(n).name.startswith(prefix)]
    pads = [n for n in range(model.ngeom) if model.geom(n).name.startswith(prefix) and "pad" in model.geom(n).name]
    pads = [pads[0], pads[-1]] if len(pads) > 1 else [model.body_geomadr[model.jnt_bodyid[joints[n]]] for n in (0, -1)]
    data, rows, across = posed(model), np.empty((len(qpos), 7)), np.empty((len(qpos), 3))
    for frame, row in enumerate(qpos):
        data.qpos = row
        mujoco.mj_kinematics(model, data)
        rows[frame, :3], rows[frame, 3:] = data.site_xpos[site], data.xquat[model.site_bodyid[site]]
        across[frame] = np.subtract(*data.geom_xpos[pads]) @ data.xmat[model.site_bodyid[site]].reshape(3, 3)
    body = model.site_bodyid[site]
    outwards = (data.site_xpos[site] - data.xpos[model.body_weldid[body]]) @ data.xmat[body].reshape(3, 3)
    x = unit(across[lengths(across).argmax()])
    z = unit(outwards - x * (outwards @ x))
    return compose(rows, np.r_[0, 0, 0, from_matrix(np.column_stack([x, np.cross(z, x), z]))]), lengths(across)
