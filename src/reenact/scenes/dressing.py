"""Applying another scene's look to a finished trace."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import mujoco
import numpy as np
from msgspec.structs import replace

from reenact.data import Array
from reenact.geometry.rotations import to_matrix
from reenact.robots import FLOOR, CameraConfig, check_camera_name
from reenact.scenes.config import TABLE, RobotPlace, SceneConfig, load_scene_config
from reenact.scenes.freeze import freeze
from reenact.scenes.look import Look, Surface
from reenact.scenes.look_files import with_look, with_stored_pictures
from reenact.scenes.mounting import mounted, moved
from reenact.scenes.rigid_bodies import add_object
from reenact.scenes.scene import Scene
from reenact.scenes.stance import stance_of, stands_on_table

_DOOR_M = 2.0


def dressed(scene: Scene, folders: Sequence[Path], qpos: Array, name: str) -> tuple[Scene, list[str]]:
    """Return a trace's scene with the look of the scene `name`, and notes. The MJCF is unchanged."""
    config, model, old = load_scene_config(name), scene.physics_model(folders), scene.look or Look()
    is_placed, own_floor, floor = config.robot is not None, config.floor_height, _floor_height(model)
    stance, table = stance_of(model, scene.base), mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_GEOM, TABLE)
    # A trace's own table cannot move, so the arm is mounted on the new table only if it stands on the old one.
    config, notes = mounted(config, stance if table < 0 or stands_on_table(model) else None)
    if not is_placed and config.floor_height == own_floor:  # Align the scene's floor with the trace's.
        config = moved(config, RobotPlace(position=(0, 0, config.floor_height - floor)))
    elif not stance and config.floor_height < floor:
        notes.append(
            f"The robot is rendered {floor - config.floor_height:.2f} m above the scene's floor, as `robot:` says."
        )
    bodies = {model.body(body).name for body in range(model.nbody)}
    new = {key: item for key, item in config.objects.items() if key not in bodies}
    props = {key: item for key, item in new.items() if item.mass is None}
    if props:
        notes.append(f"The trace has no {', '.join(props)}: rendered, but not simulated.")
    if loose := new.keys() - props.keys():
        notes.append(f"The trace has no {', '.join(sorted(loose))}, so that is not rendered.")
    scene = with_look(scene, config, (model, qpos), name)
    look, files = scene.look or Look(), set(scene.files)
    if props:
        spec = mujoco.MjSpec()
        for key, item in props.items():
            add_object(spec, key, item, config.floor_height, name)
        files.update((part := freeze(spec, None, {}, name)).files)
        look = replace(look, props_mjcf=part.mjcf)
    known = {key: item.surface for key, item in config.objects.items() if key in bodies and item.surface != Surface()}
    known = with_stored_pictures(Look(surfaces=known)).surfaces
    files.update(surface.file for surface in known.values() if surface.file)
    surfaces = old.surfaces | look.surfaces | known
    if (look.backdrop or look.hdri) and walls_of(model):
        look = replace(look, hides_walls=True)
        notes.append("The trace's own walls would hide that look, and are left out.")
    look = replace(look, surfaces=surfaces, floor_drop=look.floor_drop + floor - config.floor_height)
    cameras = _cameras(scene, config, model, name)
    return dataclasses.replace(scene, look=look, files=tuple(sorted(files)), **cameras), notes


def walls_of(model: mujoco.MjModel) -> list[int]:
    """Return the box geoms of the world body that are at least as high as a door."""
    heights = (np.abs(to_matrix(model.geom_quat)[:, 2]) * model.geom_size).sum(axis=1)
    is_wall = (model.geom_bodyid == 0) & (model.geom_type == mujoco.mjtGeom.mjGEOM_BOX) & (2 * heights >= _DOOR_M)
    return list(np.flatnonzero(is_wall).tolist())


def _cameras(scene: Scene, config: SceneConfig, model: mujoco.MjModel, where: str) -> dict[str, Any]:
    """Add the scene's cameras, replacing those of the same name. One that only has `fit` is not added beside others."""
    follow: dict[str, CameraConfig] = dict(scene.follow)
    fitted, names = list(scene.fitted), list(scene.cameras)
    for name, camera in config.cameras.items():
        check_camera_name(name, where)
        if camera.fit and camera.position is None and scene.cameras:
            if name not in scene.cameras or name in follow or model.camera(name).bodyid[0]:
                continue
            camera = _tilted(model, name, camera)
        fitted = [each for each in fitted if each != name] + [name] * bool(camera.fit and camera.position)
        is_of_robot = camera.follow == "robot" or (camera.fit and camera.position is None)
        follow[name] = replace(camera, follow=scene.base or "world") if is_of_robot else camera
        names.append(name)
    return {"follow": follow, "fitted": tuple(dict.fromkeys(fitted)), "cameras": tuple(dict.fromkeys(names))}


def _tilted(model: mujoco.MjModel, name: str, camera: CameraConfig) -> CameraConfig:
    """Return the model's camera `name` with its azimuth kept and with the elevation of `camera`."""
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    eye, back, elevation = data.camera(name).xpos, data.camera(name).xmat[2::3], np.radians(camera.elevation_deg)
    distance = max(0.1, float((eye - data.xipos[1:].mean(axis=0)) @ back))
    azimuth, aim = np.arctan2(back[1], back[0]), eye - distance * back
    eye = aim + distance * np.cos(elevation) * np.array([np.cos(azimuth), np.sin(azimuth), np.tan(elevation)])
    return replace(camera, position=tuple(eye.tolist()), look_at=tuple(aim.tolist()))


def _floor_height(model: mujoco.MjModel) -> float:
    named = mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_GEOM, FLOOR)
    planes = [named] if named >= 0 else np.flatnonzero(model.geom_type == mujoco.mjtGeom.mjGEOM_PLANE)
    return min((float(model.geom_pos[g, 2] + model.body_pos[model.geom_bodyid[g], 2]) for g in planes), default=0.0)
