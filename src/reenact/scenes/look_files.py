"""Building a scene's look from its file, and caching its images, HDRI and room."""

import dataclasses
from pathlib import Path

import mujoco
from msgspec.structs import replace

from reenact.assets.blobs import intern
from reenact.data import Array
from reenact.robots.pictures import read_picture
from reenact.scenes.backdrop import read_backdrop
from reenact.scenes.benches import with_stands
from reenact.scenes.config import SceneConfig
from reenact.scenes.hdri import read_hdri
from reenact.scenes.look import ROOMS, Look, Surface
from reenact.scenes.scene import Scene
from reenact.scenes.stance import stance_of


def with_look(scene: Scene, config: SceneConfig, posed: tuple[mujoco.MjModel, Array] | None, where: str) -> Scene:
    """Return the scene with the look of `config`, which is in the robot's frame.

    `posed` is the scene's model and a qpos, if the robot may have a fixed base.
    """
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
        look = with_stands(look, config, posed[0], stance)
    if room := look.backdrop:  # A bench lowers the room with its floor.
        x, y, z = room.position
        look = replace(look, backdrop=replace(room, position=(x, y, z - look.floor_drop)))
    look = with_stored_pictures(look)
    files.update(surface.file for surface in look.all_surfaces() if surface.file)
    return dataclasses.replace(scene, look=None if look == Look() else look, files=tuple(sorted(files)))


def with_stored_pictures(look: Look) -> Look:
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
