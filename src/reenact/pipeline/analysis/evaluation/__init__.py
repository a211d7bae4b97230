"""Comparing policies on the same motions under the same perturbations."""

import dataclasses
import itertools
import os
import re
from hashlib import sha256
from pathlib import Path

from reenact.datasets.motion_folder import MotionFolder
from reenact.errors import InputError, UnknownNameError, WrongControllerError
from reenact.files import write_text
from reenact.pipeline.analysis.evaluation.page import html_page
from reenact.pipeline.analysis.evaluation.ranking import conclusions
from reenact.pipeline.analysis.evaluation.results import Result, spreadsheet, text_table
from reenact.pipeline.batch.replay import ReplayJob, checked_plan, job_of
from reenact.pipeline.batch.workers import raise_together, run_tasks
from reenact.pipeline.output import check_free, output_folder
from reenact.pipeline.replay.plan import Plan
from reenact.pipeline.replay.replayer import Replayer
from reenact.pipeline.run_file import write_run_file
from reenact.progress import Notes, say
from reenact.settings import NO_EFFECT, ReplayJobSettings
from reenact.settings.batch import EvaluateSettings
from reenact.settings.control import CONTROLLER_NAMES, SONIC_MODELS
from reenact.settings.perturb import parse_perturbations
from reenact.trace import read_report

type Cell = tuple[str, str, int]
"""A policy, a perturbation and a seed: one run over all motions."""


@dataclasses.dataclass(frozen=True)
class Evaluation:
    """The result of `evaluate`."""

    rows: list[Result]
    """One row for each motion, policy, perturbation and seed."""
    page: Path
    """The path of results.html."""
    table: Path
    """The path of results.csv."""

    def __str__(self) -> str:
        return "\n".join([text_table(self.rows), *conclusions(self.rows), "", str(self.page), str(self.table)])


def evaluate(settings: EvaluateSettings) -> Evaluation:
    """Evaluate the policies, and write results.csv, results.html and run folders POLICY/PERTURBATION/seed_N."""
    if (controller := settings.control.controller) != "auto":
        raise InputError(f"evaluate takes no --controller. Name {controller} in --policy, with those to compare it to.")
    if not settings.control.policy:
        raise InputError("Name what to compare with --policy, as in --policy twist2,logs/mine.")
    policies, conditions = _listed("--policy", settings.control.policy), _conditions(settings.perturb)
    # Without a perturbation every seed gives the same run, so it is made once.
    seeds = {each: range(settings.seeds if parse_perturbations(each) else 1) for each in conditions}
    cells = [(policy, each, seed) for policy in policies for each in conditions for seed in seeds[each]]
    folders = _folders(policies), _folders(conditions)

    def replay_of(cell: Cell, run: Path | None) -> ReplayJobSettings:
        policy, condition, seed = cell
        out = run and run / folders[0][policy] / folders[1][condition] / f"seed_{seed}"
        return ReplayJobSettings.picked_from(
            settings.values(), **_control(policy), perturb=condition, seed=seed, out=out
        )

    plans = {cell: checked_plan(replay_of(cell, Path(settings.out) if settings.out else None)) for cell in cells}
    for cell in (cell for cell in cells if not cell[2]):
        _try_starting(plans[cell], cell[0])
    run, first = output_folder(settings.out), plans[cells[0]]
    page, table = run / "results.html", run / "results.csv"
    check_free(run, () if settings.resume else (page, table))

    player = _Player({cell: job_of(plans[cell], replay_of(cell, run)) for cell in cells})
    tasks, done, errors, notes = [(cell, episode) for cell in cells for episode in first.episodes], {}, {}, Notes()
    for (cell, episode), folder in run_tasks(player, tasks, settings.workers, "evaluate"):
        if isinstance(folder, Exception):
            errors[episode] = folder
            continue
        done[cell, episode] = folder, (report := read_report(folder))
        notes.say(note for note in report["notes"] if note.startswith("Warning") or NO_EFFECT in note)
    rows = [
        Result.of(_motion(first, episode), policy, condition, seed, *done[key])
        for episode in first.episodes
        for policy in policies
        for condition in conditions
        for seed in range(settings.seeds)
        if episode not in errors and (key := ((policy, condition, min(seed, seeds[condition][-1])), episode)) in done
    ]
    if rows:
        write_run_file(run, "evaluate", settings)
        write_text(table, spreadsheet(rows))
        write_text(page, html_page(settings.data.dataset, run, rows))
    if errors and rows:
        say(str(Evaluation(rows, page, table)))
    raise_together(errors, len(first.episodes))
    return Evaluation(rows, page, table)


@dataclasses.dataclass(frozen=True)
class _Player:
    jobs: dict[Cell, ReplayJob]

    def __call__(self, task: tuple[Cell, int]) -> Path:
        cell, episode = task
        replayer = self.jobs[cell].replayer()
        reference, seconds = replayer.prepare(episode)
        if not reference.whole_body:
            raise _not_whole_body(replayer.plan, episode)
        try:
            started = replayer.start(reference)
        except WrongControllerError as error:
            raise _refusal_of(cell[0], error) from error
        return replayer.simulate(reference, seconds, *started)


def _listed(flag: str, text: str) -> list[str]:
    names = [name.strip() for name in text.split(",") if name.strip()]
    if not names or len(set(names)) < len(names):
        raise InputError(f"{flag} {text}: give at least one, and each once.")
    return names


def _conditions(text: str) -> list[str]:
    conditions = _listed("--perturb", text)
    for one, other in itertools.combinations(conditions, 2):
        if parse_perturbations(one) == parse_perturbations(other):
            raise InputError(f"--perturb {text}: {one} and {other} are the same perturbation. Leave one out.")
    return conditions


def _control(policy: str) -> dict[str, str | None]:
    if policy in CONTROLLER_NAMES:
        return {"controller": policy, "policy": None}
    if policy in SONIC_MODELS or policy.startswith("asset:") or os.path.exists(os.path.expanduser(policy)):  # noqa: PTH110, PTH111
        return {"controller": "auto", "policy": policy}
    if re.fullmatch(r"[\w.]+:\w+", policy):
        return {"controller": policy, "policy": None}
    raise UnknownNameError("policy", policy, CONTROLLER_NAMES, remedy="Or give the path of a policy's file or folder.")


def _folders(names: list[str]) -> dict[str, str]:
    """Return a unique folder name for each name. A duplicate, such as a second policy.onnx, gets a hash suffix."""
    short = {name: re.sub(r"[^\w=+.-]+", "_", Path(name).name).lstrip(".")[:80] or "policy" for name in names}
    first = {own: name for name, own in reversed(short.items())}
    return {
        name: own + f"_{sha256(os.fsencode(name)).hexdigest()[:8]}" * (first[own] != name)
        for name, own in short.items()
    }


def _try_starting(plan: Plan, policy: str) -> None:
    """Refuse a bad policy, flag or arm dataset before any run starts. A single bad motion is reported later."""
    replayer, of_arms = Replayer(plan), []
    for episode in plan.episodes[:3]:
        try:
            reference, _ = replayer.prepare(episode)
        except InputError:
            continue
        if not reference.whole_body:
            of_arms.append(episode)
            continue
        try:
            replayer.start(reference)
        except InputError as error:
            raise _refusal_of(policy, error) from error
        return
    if of_arms:
        raise _not_whole_body(plan, of_arms[0])


def _not_whole_body(plan: Plan, episode: int) -> InputError:
    return InputError(
        f"{plan.file_of(episode)}: episode {episode} is not a whole-body motion of a floating-base robot, "
        "on which evaluate compares policies. Use `reenact audit`."
    )


def _refusal_of(policy: str, error: InputError) -> InputError:
    text = f"{error.problem} {error.otherwise}" if isinstance(error, WrongControllerError) else error
    return InputError(f"--policy {policy}: {text}")


def _motion(plan: Plan, episode: int) -> str:
    has_own_file = isinstance(plan.dataset, MotionFolder) or len(plan.dataset.episodes) == 1
    return plan.file_of(episode) + ("" if has_own_file else f" {episode}")
