"""Building the scene of a reference, and starting a simulation in it."""

import copy
import dataclasses
import hashlib
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import msgspec
import mujoco
import numpy as np

from reenact.data import PLANNER, Actuation, ControllerInfo, Reference
from reenact.errors import InputError
from reenact.files import sha256_of
from reenact.kinematics.extremities import for_size
from reenact.robots import FloatingHand, Robot, hand_of, layout_of
from reenact.scenes import Scene, SceneConfig, SuccessRule, build_scene, choose_scene
from reenact.scenes.build import allowed_actuation
from reenact.scenes.perturbation import Perturbation
from reenact.settings import NO_EFFECT
from reenact.settings.perturb import PerturbSettings, parse_perturbations
from reenact.sim.placing import with_object_at_grasp
from reenact.sim.simulation import Simulation
from reenact.wire.header import build_header


def build_simulation(
    robot: Robot,
    reference: Reference,
    controller: ControllerInfo,
    scene_name: str | None = None,
    settings: dict[str, Any] | None = None,
    notes: Sequence[str] = (),
    perturbing: PerturbSettings | None = None,
    place: str | None = None,
) -> Simulation:
    """Return a simulation at the reference's first state.

    The scene is the named one, else the episode's, else the robot's. `place` names an object to put at the grasp.
    """
    sizes = parse_perturbations(perturbing.perturb if perturbing else None)
    notes = [*notes, *_check_perturbations(sizes, robot, controller)]
    controller = _on_models_motors(controller, robot)
    table = reference.ik.robot_from_table if reference.ik else None
    config, scene_file, of_scene = chosen = choose_scene(robot, scene_name, reference.scene, table, reference.episode)
    notes = [*reference.notes, *controller.notes, *notes, *of_scene]
    if reference.root_pose is not None and not reference.whole_body:
        reference = reference.starting_at(config.start)
    is_placed = bool(reference.scene and reference.scene.robot)
    if place and not is_placed:  # An arm that was placed for its task comes with its object in position.
        config, of_object = with_object_at_grasp(config, place, robot, reference)
        notes += of_object + [f"Nothing moves {place} without physics (--controller pd)."] * (
            controller.name == "kinematic"
        )

    scene, model = _compiled(robot, msgspec.json.encode([config, controller.actuation]), str(scene_file))
    layout = layout_of(model, scene.base)
    absent = [name for name in reference.objects if name not in layout.objects]
    notes += [f"The episode moves an object {name!r} that the scene does not have." for name in absent]
    absent = [name for name in reference.object_joints if name not in layout.object_joints]
    notes += [f"The episode moves a joint {name!r} that no object of the scene has." for name in absent]
    # The reference's hash covers its other inputs, such as calibrations and a fitted placement.
    digest = hashlib.sha256(np.ascontiguousarray(reference.joint_pos)).hexdigest()
    inputs = {f"dataset/{name}": each for name, each in reference.inputs.items()}
    inputs |= {"robot": sha256_of(robot.path), "scene": sha256_of(scene_file), "reference": digest}
    about = {"episode": reference.episode, "task": reference.task, "robot": robot.name, "inputs": inputs}
    about |= {"ratings_digest": robot.ratings_digest, "moves": ("reach",) * is_placed + chosen.moves}
    if reference.is_hand_clip:
        about["wrists"] = {
            side: (robot.hand if isinstance(robot, FloatingHand) else hand_of(robot, side)).link
            for side in reference.hand_sides
        }
    header = build_header(scene, model, controller, **about, settings=settings or {}, notes=tuple(notes))
    model = copy.copy(model)
    if perturbing and sizes and controller.name != "kinematic":
        sizes = {name: size for name, size in sizes.items() if name != "push" or robot.floating}
        seconds = reference.frames / header.rates.control_hz
        loose = {name: body for name, body in header.layout.objects.items() if name not in reference.objects}
        perturbation = Perturbation.drawn(sizes, perturbing.seed, reference.episode, robot.model, model, loose, seconds)
        perturbation.change(model)
        if sizes.get("latency") and not perturbation.latency_steps:
            notes.append(f"--perturb latency {NO_EFFECT}: it is under half a physics step of {model.opt.timestep:g} s.")
        if "objects" in sizes and not loose:
            notes.append(f"--perturb objects {NO_EFFECT}: the scene has no free object without a recorded path.")
        header = dataclasses.replace(header, perturbation=perturbation, notes=tuple(notes))
    drop = config.success.max_drop_m
    rule = msgspec.structs.replace(config.success, max_drop_m=drop and for_size(robot, drop, SuccessRule().max_drop_m))
    simulation = Simulation(header, model, rule, reference)
    start = reference.teleport_to(0, simulation.state)
    simulation.start(start.qpos, start.qvel if controller.starts_moving else None)
    return simulation


def _on_models_motors(controller: ControllerInfo, robot: Robot) -> ControllerInfo:
    """Return `controller` with its effort limits capped at the model's, and a note if any was lowered."""
    asked, allowed = controller.actuation.effort_limit, allowed_actuation(robot, controller.actuation)
    lowered = [
        f"{name} {own:g} instead of {asked[name]:g}" for name, own in allowed.effort_limit.items() if own < asked[name]
    ]
    note = f"{controller.name} expects stronger motors than {robot.name} has, and gets the model's effort limits: "
    notes = (*controller.notes, *[note + f"{', '.join(lowered)}."] * bool(lowered))
    return dataclasses.replace(controller, actuation=allowed, notes=notes)


def _check_perturbations(sizes: dict[str, float], robot: Robot, controller: ControllerInfo) -> list[str]:
    """Refuse perturbations that the controller cannot run under, and return a note for each that has no effect."""
    if controller.refined and "noise" in sizes:
        what = "--controller planner" if controller.name == PLANNER else "--refine"
        raise InputError(f"{what} plans on exact states, so it does not go with --perturb noise. Leave one out.")
    notes = []
    if "push" in sizes and not robot.floating:
        notes.append(f"--perturb push {NO_EFFECT}: {robot.name} has a fixed base.")
    if "noise" in sizes and controller.name == "node":
        notes.append(f"--perturb noise {NO_EFFECT}: your node is sent the exact states.")
    return notes


@lru_cache(maxsize=2)
def _compiled(robot: Robot, parts: bytes, where: str) -> tuple[Scene, mujoco.MjModel]:
    """Build and compile a scene. `parts` holds its config and actuation as JSON, so that the cache can hash them."""
    scene = build_scene(robot, *msgspec.json.decode(parts, type=tuple[SceneConfig, Actuation]), where)
    return scene, scene.physics_model()
