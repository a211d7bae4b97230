"""Which episodes of a dataset are good on which robots, and why the others are not."""

import dataclasses
from pathlib import Path

from reenact.data.text import printable
from reenact.datasets import open_reader, robot_of
from reenact.datasets.motion_folder import MotionFolder
from reenact.errors import InputError
from reenact.files import staged, write_text
from reenact.pipeline.analysis.audit.page import html_page, passing, spreadsheet
from reenact.pipeline.analysis.audit.pictures import close_renderer
from reenact.pipeline.analysis.audit.row import Auditor, Reason, Row
from reenact.pipeline.batch.replay import checked_plan, job_of
from reenact.pipeline.batch.workers import run_tasks
from reenact.pipeline.output import check_free, output_folder
from reenact.pipeline.replay.plan import Plan
from reenact.progress import Notes, say
from reenact.robots import robot_name
from reenact.settings import NO_EFFECT, AuditSettings, FlatSettings, ReplayJobSettings


@dataclasses.dataclass(frozen=True)
class Audit:
    rows: list[Row]
    """One for each episode and robot."""
    page: Path
    table: Path

    def __str__(self) -> str:
        lines = [f"{robot}: {text}" for robot, text in passing(self.rows).items()]
        if not any(row.folder for row in self.rows):
            lines.append(f"No episode gave a run. The first: {self.rows[0].findings[-1].text}\n")
        return "\n".join([*lines, str(self.page), str(self.table)])


def audit(settings: AuditSettings) -> Audit:
    """Writes audit.html, audit.csv, and a run folder for each robot."""
    flat = FlatSettings.picked_from(settings.values())
    given = settings.model.robot or settings.model.robot_for(robot_of(open_reader(settings.data, flat)))
    robots = {robot_name(name.strip()): name.strip() if settings.model.robot else None for name in given.split(",")}
    if len(robots) != len(given.split(",")):
        raise InputError(f"Two of the robots {given} have the same name. Give each once.")
    replays = {name: ReplayJobSettings.picked_from(settings.values(), robot=robot) for name, robot in robots.items()}
    if settings.out:
        replays = {name: dataclasses.replace(each, out=str(Path(settings.out, name))) for name, each in replays.items()}
    plans = {name: checked_plan(each, judges_again=True) for name, each in replays.items()}
    run = output_folder(settings.out)
    page, table = run / "audit.html", run / "audit.csv"
    check_free(run, () if settings.resume else (page, table))

    if settings.retarget.strict_ik:
        say(f"--strict-ik {NO_EFFECT}: an audit lists the episodes that are out of reach.")
    rows, notes = list[Row](), Notes()
    values = settings.values()
    conditions = {name: str(values[name]) for name in ("refine", "perturb") if values.get(name) not in (None, "off")}
    for name, plan in plans.items():
        job = job_of(plan, dataclasses.replace(replays[name], out=str(run / name)))
        for episode, result in run_tasks(Auditor(job, name), plan.episodes, settings.workers, name):
            if isinstance(result, InputError):  # An episode's own faults become rows, so this is about the whole run.
                raise result
            broken = Row(robot=name, episode=episode, findings=(Reason("broke", str(result)),))
            rows.append(
                dataclasses.replace(
                    result if isinstance(result, Row) else broken,
                    file=_file_of(plan, episode),
                    perturbation=conditions.get("perturb", ""),
                    refine=conditions.get("refine", ""),
                )
            )
            notes.say(rows[-1].shared_notes)
    close_renderer()
    rows.sort(key=lambda row: (row.episode, list(robots).index(row.robot)))
    write_text(table, spreadsheet(rows), "utf-8-sig")
    flags = "".join(f" --{name} {value}" for name, value in conditions.items())
    write_text(page, html_page(settings.data.dataset + flags, rows))
    return Audit(rows, page, table)


def _file_of(plan: Plan, episode: int) -> str:
    if isinstance(plan.dataset, MotionFolder):
        return printable(plan.dataset.name_of(episode))
    return printable(Path(plan.settings.data.dataset).resolve().name)
