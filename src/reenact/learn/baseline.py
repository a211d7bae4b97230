"""Trying one policy on several objects. A stock cylinder is the control, which exposes a broken policy port."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from reenact.control.policy.network import open_network
from reenact.datasets.clip import HandClip
from reenact.datasets.locate import locate_dataset
from reenact.errors import InputError, require
from reenact.files import write_json
from reenact.learn.evaluate import PolicyFunction, evaluate
from reenact.learn.jobs import make_task
from reenact.learn.lift import Lift
from reenact.learn.scripted import ScriptedGrasp
from reenact.pipeline.output import check_free, output_folder
from reenact.pipeline.rendering.episode import render_episode
from reenact.progress import say
from reenact.render import check_render
from reenact.scenes.objects import RigidObject, load_object
from reenact.settings import BaselineSettings, DatasetSettings, RenderSettings
from reenact.trace.folders import episode_folder

CONTROL = "control"

type Trial = Callable[[RigidObject | None, Path], dict[str, float]]


def baseline(settings: BaselineSettings) -> str:
    """Write baseline.json and each object's first trace and video. Return the results as a table."""
    rigid_objects: dict[str, RigidObject | None] = {CONTROL: None}
    for path in [Path(name.strip()).expanduser() for name in (settings.clips or "").split(",") if name.strip()]:
        # Exports tend to share one file name.
        rigid_objects[f"{len(rigid_objects)}_{path.stem}"] = _object_of(path, settings)
    trial = _walk_grab(settings) if settings.policy == "coordex" else _lifting(settings)
    drawing = RenderSettings.of(camera="follow", size=settings.size, fps=settings.fps)
    if not settings.no_video:
        check_render(drawing, ["follow"])
    run = output_folder(settings.out)
    check_free(run, [run / name for name in (*rigid_objects, "baseline.json")])

    rows, videos = {}, []
    for name, rigid_object in rigid_objects.items():
        rates = trial(rigid_object, run / name)
        rates["success"] = rates.pop("lift")
        rows[name] = {"object": rigid_object.source if rigid_object else "the stock cylinder", **rates}
    write_json(run / "baseline.json", {"settings": settings.values(), "objects": rows})
    for name in () if settings.no_video else rigid_objects:
        videos += render_episode(episode_folder(run / name, 0), drawing)

    width = max(map(len, rows)) + 2
    lines = [f"{'':<{width}}contact  lift height  success"]
    lines += [
        f"{name:<{width}}{row['contact']:>7.0%}{row['lift_height_m']:>11.3f} m{row['success']:>9.0%}"
        for name, row in rows.items()
    ]
    if not rows[CONTROL]["success"]:
        lines.append("The control failed, so the other rows say nothing about their objects.")
    return "\n".join([*lines, *map(str, videos), str(run / "baseline.json")])


def _object_of(path: Path, settings: BaselineSettings) -> RigidObject:
    if path.suffix.lower() != ".npz":
        return load_object(path, settings.collision)
    # Only the object is taken, so the clip's rate does not matter.
    reading = DatasetSettings(
        clip_keys=settings.clip_keys, collision=settings.collision, quat_order=settings.quat_order, source_fps=30
    )
    clip = HandClip(locate_dataset(str(path), (".npz",)), reading)
    clip.read(0)
    if not clip.rigid_object:
        raise InputError(f"{path} has no object_pos, so no object to try. Give a clip that has one, or a mesh.")
    return clip.rigid_object


def _lifting(settings: BaselineSettings) -> Trial:
    def trial(rigid_object: RigidObject | None, run: Path) -> dict[str, float]:
        task = make_task(settings, settings.episodes, rigid_object)
        policy = ScriptedGrasp(task) if settings.policy == "scripted" else _exported(Path(settings.policy), task)
        return evaluate(task, policy, settings.seed, lambda index: index or task.save_trace(0, run, 0))

    return trial


def _exported(path: Path, task: Lift) -> PolicyFunction:
    network = open_network(path.expanduser())
    inputs, output = network.get_inputs(), network.get_outputs()[0]
    if len(inputs) != 1 or (inputs[0].shape[1:], output.shape[1:]) != ([task.size], [task.actions.size]):
        raise InputError(
            f"{path} maps {inputs[0].shape[-1]} values to {output.shape[-1]}, and this task {task.size} to "
            f"{task.actions.size}. Give the --task, --hands and --orientation that it was trained with."
        )
    # Run row by row, as a user's export may have a fixed batch size of one.
    return lambda rows: np.concatenate([network.run(None, {inputs[0].name: row[None]})[0] for row in rows])


def _walk_grab(settings: BaselineSettings) -> Trial:
    if not settings.checkpoints:
        raise InputError("reenact does not download CoordEx's weights. Give its ckpts folder with --checkpoints.")
    require("Reading CoordEx's checkpoints", "train", "torch")
    from reenact.learn.coordex.networks import WalkGrabNetworks
    from reenact.learn.coordex.trial import NOT_YET_RUN, WalkGrab

    networks = WalkGrabNetworks(Path(settings.checkpoints).expanduser())
    say(f"CoordEx brings its own task, controller and Wuji hands. {NOT_YET_RUN}")
    return lambda rigid_object, run: WalkGrab(networks, rigid_object).run(settings.episodes, settings.seed, run)
