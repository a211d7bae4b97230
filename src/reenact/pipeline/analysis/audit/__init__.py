"""Which episodes of a dataset are good on which robots, and why the others are not."""

import dataclasses
from collections.abc import Iterator
from pathlib import Path

from reenact.datasets import open_reader, robot_of
from reenact.errors import InputError
from reenact.files import write_text
from reenact.pipeline.analysis.audit.page import html_page, idle_summary, passing, spreadsheet
from reenact.pipeline.analysis.audit.pictures import close_renderer
from reenact.pipeline.analysis.audit.row import Auditor, CannotStartError, Reason, Row
from reenact.pipeline.batch.replay import checked_plan, job_of
from reenact.pipeline.batch.workers import raise_if_shared, run_tasks
from reenact.pipeline.output import check_free, output_folder
from reenact.pipeline.run_file import write_run_file
from reenact.progress import Notes, say
from reenact.robots import robot_name
from reenact.settings import NO_EFFECT, AuditSettings, ReplayJobSettings, WorkerSettings

_SHOWN_ROWS = 5


@dataclasses.dataclass(frozen=True)
class Audit:
    """The result of `audit`."""

    rows: list[Row]
    """One row for each episode and robot."""
    page: Path
    """The path of audit.html."""
    table: Path
    """The path of audit.csv."""
    part_flags: str = ""
    """The audit's `--start` and `--duration`, each after a space."""

    def __str__(self) -> str:
        lines = [f"{robot}: {text}" for robot, text in passing(self.rows, self.part_flags).items()]
        flagged = [row for row in self.rows if row.reasons and row.folder]
        lines += [f"  {row.robot}, episode {row.episode}: {row.findings[0]}" for row in flagged[:_SHOWN_ROWS]]
        lines += [f"  and {len(flagged) - _SHOWN_ROWS} more, on the page"] * (len(flagged) > _SHOWN_ROWS)
        lines += filter(None, [idle_summary(self.rows)])
        if not any(row.folder for row in self.rows):
            lines.append(f"No episode gave a run. The first: {self.rows[0].findings[-1].text}\n")
        return "\n".join([*lines, str(self.page), str(self.table)])


def audit(settings: AuditSettings) -> Audit:
    """Audit a dataset, and write audit.html, audit.csv and a run folder for each robot."""
    known = settings.model.robot or robot_of(open_reader(settings.data))
    given = settings.model.robot_for(known)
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
    rows, notes, values = list[Row](), Notes(), settings.values()
    conditions = {name: str(values[name]) for name in ("refine", "perturb") if values.get(name) not in (None, "off")}
    perturbation, refine = conditions.get("perturb", ""), conditions.get("refine", "")
    for name, plan in plans.items():
        job = job_of(plan, dataclasses.replace(replays[name], out=str(run / name)))
        for row in _rows(Auditor(job, name), plan.episodes, settings.workers):
            rows.append(
                dataclasses.replace(row, file=plan.file_of(row.episode), perturbation=perturbation, refine=refine)
            )
            notes.say(row.shared_notes)
    close_renderer()
    if not known and all("refused" in row.reasons for row in rows):  # The default robot was only a guess.
        raise InputError(rows[0].findings[-1].text)
    rows.sort(key=lambda row: (row.episode, list(robots).index(row.robot)))
    write_run_file(run, "audit", settings)
    write_text(table, spreadsheet(rows), "utf-8-sig")
    flags = "".join(f" --{name} {value}" for name, value in conditions.items())
    part_flags = "".join(f" --{name} {values[name]:g}" for name in ("start", "duration") if values.get(name))
    write_text(page, html_page(settings.data.dataset + flags + part_flags, rows, part_flags))
    return Audit(rows, page, table, part_flags)


def _rows(auditor: Auditor, episodes: list[int], workers: WorkerSettings) -> Iterator[Row]:
    """Yield each episode's row. An error of the whole run stops the audit, so that the dataset is not blamed for it."""
    errors = list[Exception]()
    for episode, result in run_tasks(auditor, episodes, workers, auditor.robot):
        if isinstance(result, Row):
            yield result
            continue
        is_refused = isinstance(result, CannotStartError)
        if isinstance(result, InputError) and not is_refused:
            raise result
        raise_if_shared(result, errors)
        errors.append(result)
        reason = Reason("refused" if is_refused else "broke", str(result))
        yield Row(robot=auditor.robot, episode=episode, findings=(reason,))
