"""`reenact train`, and its smoke test."""

import json
from pathlib import Path

from reenact.errors import InputError, require
from reenact.files import write_json
from reenact.learn import SONIC_MANIP
from reenact.learn.evaluate import evaluate, rates_text
from reenact.learn.lift import Lift
from reenact.learn.scripted import ScriptedGrasp
from reenact.pipeline.output import check_free, output_folder
from reenact.progress import say
from reenact.scenes.objects import RigidObject
from reenact.settings import TaskSettings, TrainSettings, Value
from reenact.trace.folders import episode_folder

UNSEEN_SEEDS = 1_000_000
"""The first seed of every evaluation. Training draws from other streams."""
SMOKE_SHARE = 0.9
_MAY_CHANGE = ("out", "iterations", "minutes", "save_interval", "threads", "eval_episodes", "resume", "no_live")


def make_task(settings: TaskSettings, count: int, object: str | RigidObject | None, threads: int | None = None) -> Lift:
    return Lift(
        count,
        actions="wrist" if settings.task == SONIC_MANIP else "joints",
        controller=settings.controller,
        policy=settings.controller_policy,
        hands=settings.hands,
        orientation=settings.orientation,
        object=object,
        collision=settings.collision,
        threads=threads,
    )


def smoke(settings: TrainSettings) -> int:
    """Run the scripted grasp. Return exit status 0 if balance, reach and lift each hold in 90% of episodes, else 1."""
    task = make_task(settings, settings.eval_episodes, settings.object, settings.threads)
    script, run = ScriptedGrasp(task), output_folder(settings.out)
    check_free(run, [run / "smoke.json", episode_folder(run, 0)])
    rates = evaluate(task, script, settings.seed, lambda index: index or task.save_trace(0, run, 0))
    write_json(run / "smoke.json", rates | {"settings": settings.values()})
    passed = {name: rates[name] >= SMOKE_SHARE for name in ("balance", "reach", "lift")}
    for name, ok in passed.items():
        print(f"{name:<8}{round(rates[name] * task.count)}/{task.count}  {'ok' if ok else 'FAILED'}")
    print(run)
    return int(not all(passed.values()))


def train(settings: TrainSettings) -> int:
    require("Training", "train", "rsl_rl", "tensorboard")
    if settings.resume and not settings.out:
        raise InputError("--resume continues a run. Name its folder with --out.")
    run = output_folder(settings.out)
    result_affecting = {name: value for name, value in settings.values().items() if name not in _MAY_CHANGE}
    checkpoint = _checkpoint_to_resume(run, result_affecting) if settings.resume else None
    if not checkpoint:
        check_free(run, [run / "settings.json", *run.glob("model_*.pt")])
    task = make_task(settings, settings.num_envs, settings.object, settings.threads)
    unseen = make_task(settings, settings.eval_episodes, settings.object, settings.threads)
    from reenact.learn.ppo import Trainer

    trainer = Trainer(task, settings, run)
    untrained = evaluate(unseen, trainer.act, UNSEEN_SEEDS)
    say(f"Untrained, on unseen seeds: {rates_text(untrained)}.")
    if checkpoint:
        trainer.load(checkpoint)
        say(f"Resuming from {checkpoint}.")
    write_json(run / "settings.json", result_affecting)
    trainer.learn()
    trainer.export(run / "policy.onnx")
    trained = evaluate(unseen, trainer.act, UNSEEN_SEEDS)
    write_json(run / "evaluation.json", {"first_seed": UNSEEN_SEEDS, "untrained": untrained, "trained": trained})
    print(f"untrained: {rates_text(untrained)}\ntrained:   {rates_text(trained)}\n{run}")
    return 0


def _checkpoint_to_resume(run: Path, result_affecting: dict[str, Value]) -> Path:
    saved = {int(path.stem[6:]): path for path in run.glob("model_*.pt") if path.stem[6:].isdecimal()}
    if not saved:
        raise InputError(f"{run} has no model_*.pt to resume from. Check --out, or leave --resume out.")
    try:
        before = dict(json.loads((run / "settings.json").read_bytes()))
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"Cannot read {run / 'settings.json'} ({error}). Restore it, or start a new run.") from error
    for name, value in result_affecting.items():
        if before.get(name) != value:
            raise InputError(f"{run} was trained with {name} {before.get(name)}, not {value}. Give the same settings.")
    return saved[max(saved)]
