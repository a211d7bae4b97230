"""A scene's look from its file, for a new scene or for that of a finished trace."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import mujoco
import numpy as np
from msgspec.structs import replace

from reenact.assets.blobs import intern
from reenact.data import Array
from reenact.geometry.rotations import to_matrix
from reenact.robots import FLOOR, CameraConfig, check_camera_name
from reenact.robots.pictures import read_picture
from reenact.scenes.backdrop import read_backdrop
from reenact.scenes.config import TABLE, RobotPlace, SceneConfig, load_scene_config
from reenact.scenes.freeze import freeze
from reenact.scenes.hdri import read_hdri
from reenact.scenes.look import ROOMS, Bench, Look, Surface
from reenact.scenes.mounting import mounted, moved
from reenact.scenes.rigid_bodies import add_object
from reenact.scenes.scene import Scene
from reenact.scenes.stance import Stance, stance_of, stands_on_table

BENCH_HEIGHT_M = 0.75
# A robot whose first joint is higher has a column of its own, and stands beside its table.
_TALL_M = 0.5
# One whose first joint is lower is a walking robot with no free joint, whose legs hang below the floor.
_LOWEST_M, _DOOR_M = 0.01, 2.0
_WOOD = Surface(texture="wood", shininess=0.25)


def with_look(scene: Scene, config: SceneConfig, posed: tuple[mujoco.MjModel, Array] | None, where: str) -> Scene:
    """`config` is in the robot's frame. `posed` is the scene's model and a qpos of it, if the robot may be bolted."""
    files, room = set(scene.files), config.room
    surfaces = {name: item.surface for name, item in config.objects.items() if not item.is_in_mjcf}
    look = Look(floor=config.floor, surfaces=surfaces, lights=config.lights, ambient=config.ambient, backdrop=room)
    if hdri := config.panorama:
        read_hdri(Path(hdri.file))
        files.add(name := intern(Path(hdri.file)))
        look = replace(look, hdri=replace(hdri, file=name))
    if room and room.file not in ROOMS:
        part = read_backdrop(Path(room.file), where)
        files.update(part.files)
        look = replace(look, backdrop=replace(room, file=Path(room.file).name), backdrop_mjcf=part.mjcf)
    if posed and (stance := stance_of(posed[0], scene.base, posed[1])):
        look = _with_stands(look, config, posed[0], stance)
    if room := look.backdrop:  # A bench lowers the room with its floor.
        x, y, z = room.position
        look = replace(look, backdrop=replace(room, position=(x, y, z - look.floor_drop)))
    look = _interned(look)
    files.update(surface.file for surface in look.all_surfaces() if surface.file)
    return dataclasses.replace(scene, look=None if look == Look() else look, files=tuple(sorted(files)))


def dressed(scene: Scene, folders: Sequence[Path], qpos: Array, name: str) -> tuple[Scene, list[str]]:
    """A trace's scene in the look of the scene `name`, and notes. Its MJCF stays as it is."""
    config, model, old = load_scene_config(name), scene.physics_model(folders), scene.look or Look()
    is_placed, own_floor, floor = config.robot is not None, config.floor_height, _floor_height(model)
    stance, table = stance_of(model, scene.base), mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_GEOM, TABLE)
    # A trace's own table stays where it is, so the arm is put on the scene's only if it stands on that one.
    config, notes = mounted(config, stance if table < 0 or stands_on_table(model) else None)
    if not is_placed and config.floor_height == own_floor:  # Lay its floor on the trace's.
        config = moved(config, RobotPlace(position=(0, 0, config.floor_height - floor)))
    elif not stance and config.floor_height < floor:
        notes.append(
            f"The robot is drawn {floor - config.floor_height:.2f} m above the scene's floor, as `robot:` says."
        )
    bodies = {model.body(body).name for body in range(model.nbody)}
    new = {key: item for key, item in config.objects.items() if key not in bodies}
    props = {key: item for key, item in new.items() if item.mass is None}
    if props:
        notes.append(f"The trace has no {', '.join(props)}: drawn, though nothing touched it.")
    if loose := new.keys() - props.keys():
        notes.append(f"The trace has no {', '.join(sorted(loose))}, so that is not drawn.")
    scene = with_look(scene, config, (model, qpos), name)
    look, files = scene.look or Look(), set(scene.files)
    if props:
        spec = mujoco.MjSpec()
        for key, item in props.items():
            add_object(spec, key, item, config.floor_height, name)
        files.update((part := freeze(spec, None, {}, name)).files)
        look = replace(look, props_mjcf=part.mjcf)
    known = {key: item.surface for key, item in config.objects.items() if key in bodies and item.surface != Surface()}
    known = _interned(Look(surfaces=known)).surfaces
    files.update(surface.file for surface in known.values() if surface.file)
    surfaces = old.surfaces | look.surfaces | known
    if (look.backdrop or look.hdri) and walls_of(model):
        look = replace(look, hides_walls=True)
        notes.append("The trace's own walls would hide that look, and are left out.")
    look = replace(look, surfaces=surfaces, floor_drop=look.floor_drop + floor - config.floor_height)
    cameras = _cameras(scene, config, model, name)
    return dataclasses.replace(scene, look=look, files=tuple(sorted(files)), **cameras), notes


def walls_of(model: mujoco.MjModel) -> list[int]:
    """The boxes of the world itself that are at least as high as a door."""
    heights = (np.abs(to_matrix(model.geom_quat)[:, 2]) * model.geom_size).sum(axis=1)
    is_wall = (model.geom_bodyid == 0) & (model.geom_type == mujoco.mjtGeom.mjGEOM_BOX) & (2 * heights >= _DOOR_M)
    return list(np.flatnonzero(is_wall).tolist())


def _cameras(scene: Scene, config: SceneConfig, model: mujoco.MjModel, where: str) -> dict[str, Any]:
    """Each is added, or replaces the trace's of its name. One that only asks to fit the robot is never added."""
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
    """The model's camera of this name, from the same side and at the elevation of `camera`."""
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    eye, back, elevation = data.camera(name).xpos, data.camera(name).xmat[2::3], np.radians(camera.elevation_deg)
    distance = max(0.1, float((eye - data.xipos[1:].mean(axis=0)) @ back))
    azimuth, aim = np.arctan2(back[1], back[0]), eye - distance * back
    eye = aim + distance * np.cos(elevation) * np.array([np.cos(azimuth), np.sin(azimuth), np.tan(elevation)])
    return replace(camera, position=tuple(eye.tolist()), look_at=tuple(aim.tolist()))


def _with_stands(look: Look, config: SceneConfig, model: mujoco.MjModel, stance: Stance) -> Look:
    """A bench under an arm that stands on the floor; under a column, a plinth that brings its table up to height."""
    floor, look = config.floor_height, replace(look, has_stands=True)
    is_on_floor = stance.sole - floor < _TALL_M / 2 and stance.shoulder > floor + _LOWEST_M
    if config.bench is False or not is_on_floor:
        return look
    table = mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_GEOM, TABLE)
    if stance.shoulder - floor > _TALL_M:
        top = float(model.body_pos[model.geom_bodyid[table], 2]) if table >= 0 else floor + BENCH_HEIGHT_M
        return replace(look, floor_drop=max(0.0, round(BENCH_HEIGHT_M + floor - top, 3)))
    surface = config.bench if isinstance(config.bench, Surface) else _WOOD
    return replace(look, floor_drop=BENCH_HEIGHT_M, bench=Bench(_bench_outline(model, stance), surface))


def _bench_outline(model: mujoco.MjModel, stance: Stance) -> tuple[float, float, float, float]:
    """It holds the robot's feet, the space before them, and the scene's objects."""
    along = np.abs(stance.ahead)
    aside = (1 - along) * max(0.4, 0.6 * stance.reach) * (1 if along.any() else 0.5)
    front, back = max(0.45, 0.75 * stance.reach), 0.1
    points = [
        stance.outline[0] - aside - along * np.where(stance.ahead < 0, front, back),
        stance.outline[1] + aside + along * np.where(stance.ahead > 0, front, back),
    ]
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    hinged = model.body_rootid[model.jnt_bodyid[model.jnt_type != mujoco.mjtJoint.mjJNT_FREE]]
    for geom in np.flatnonzero((model.geom_bodyid > 0) & ~np.isin(model.body_rootid[model.geom_bodyid], hinged)):
        half = np.abs(data.geom_xmat[geom].reshape(3, 3)[:2]) @ model.geom_aabb[geom, 3:] + 0.05
        points += [data.geom_xpos[geom, :2] - half, data.geom_xpos[geom, :2] + half]
    (left, near), (right, far) = np.min(points, axis=0).round(3).tolist(), np.max(points, axis=0).round(3).tolist()
    return left, near, right, far


def _floor_height(model: mujoco.MjModel) -> float:
    named = mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_GEOM, FLOOR)
    planes = [named] if named >= 0 else np.flatnonzero(model.geom_type == mujoco.mjtGeom.mjGEOM_PLANE)
    return min((float(model.geom_pos[g, 2] + model.body_pos[model.geom_bodyid[g], 2]) for g in planes), default=0.0)


def _interned(look: Look) -> Look:
    def stored(surface: Surface) -> Surface:
        if not surface.file:
            return surface
        read_picture(Path(surface.file))
        return replace(surface, texture=intern(Path(surface.file)))

    return replace(
        look,
        floor=look.floor and stored(look.floor),
        bench=look.bench and replace(look.bench, surface=stored(look.bench.surface)),
        surfaces={name: stored(surface) for name, surface in look.surfaces.items()},
    )
