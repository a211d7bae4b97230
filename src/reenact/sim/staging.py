"""Building the scene of a reference, and starting a simulation in it."""

import copy
import hashlib
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import msgspec
import mujoco
import numpy as np

from reenact.config import find_config
from reenact.data import Actuation, ControllerInfo, Reference
from reenact.files import sha256_of
from reenact.robots import Robot, layout_of
from reenact.scenes import Scene, SceneConfig, build_scene, load_scene_config, with_objects
from reenact.sim.simulation import Simulation
from reenact.wire.header import build_header


def build_simulation(
    robot: Robot,
    reference: Reference,
    controller: ControllerInfo,
    scene_name: str | None = None,
    settings: dict[str, Any] | None = None,
    notes: Sequence[str] = (),
) -> Simulation:
    """At its first state, in the named scene, else the episode's, else the robot's."""
    own, notes = reference.scene, [*reference.notes, *controller.notes, *notes]
    if own and not scene_name:
        notes.append(f"Scene: {own.name}, the episode's own (--scene to change).")
    scene_name = scene_name or (own.name if own else robot.default_scene)
    scene_file, config = find_config("scene", scene_name), load_scene_config(scene_name)
    if own and scene_name == own.name:
        config = with_objects(config, own.objects, f"Episode {reference.episode}")
    if reference.root_pose is not None and not reference.whole_body:
        reference = reference.starting_at(config.start)

    scene, model = _compiled(robot, msgspec.json.encode([config, controller.actuation]), str(scene_file))
    absent = [name for name in reference.objects if name not in layout_of(model, scene.base).objects]
    notes += [f"The episode moves an object {name!r} that the scene does not have." for name in absent]
    # The reference's hash covers its other inputs, such as calibrations and a fitted placement.
    digest = hashlib.sha256(np.ascontiguousarray(reference.joint_pos)).hexdigest()
    inputs = {f"dataset/{name}": each for name, each in reference.inputs.items()}
    inputs |= {"robot": sha256_of(robot.path), "scene": sha256_of(scene_file), "reference": digest}
    about = {"episode": reference.episode, "task": reference.task, "robot": robot.name, "inputs": inputs}
    header = build_header(scene, model, controller, **about, settings=settings or {}, notes=tuple(notes))
    simulation = Simulation(header, copy.copy(model), config.success, reference)
    simulation.start(reference.teleport_to(0, simulation.physics.state()).qpos)
    return simulation


@lru_cache(maxsize=2)
def _compiled(robot: Robot, parts: bytes, where: str) -> tuple[Scene, mujoco.MjModel]:
    """Cached, as most runs have one scene. `parts` is the scene and the motors as JSON, to be hashable."""
    scene = build_scene(robot, *msgspec.json.decode(parts, type=tuple[SceneConfig, Actuation]), where)
    return scene, scene.physics_model()
