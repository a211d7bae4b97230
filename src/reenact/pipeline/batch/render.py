"""Rendering the episodes of a run folder in parallel, one task each."""

import dataclasses
from functools import partial
from pathlib import Path

from reenact.pipeline.batch.workers import raise_together, run_tasks
from reenact.pipeline.output import check_free, output_folder
from reenact.pipeline.rendering import job as single
from reenact.progress import Notes
from reenact.render import check_render
from reenact.settings import RenderManySettings, select_episodes
from reenact.trace import episode_folder, episode_number, find_traces


def render(settings: RenderManySettings) -> list[Path]:
    """Render the chosen episodes, and return the files written."""
    Notes().say(settings.unused_notes(settings.video.absent_scopes))
    source = Path(settings.trace or "").expanduser()
    folders = {episode_number(path): path for path in find_traces(source) if path != source}
    if len(folders) < 2 or settings.panels or settings.beside or settings.reference:
        return single.render(settings)
    check_render(settings.video)
    episodes = select_episodes(settings.episode or "all", list(folders), str(source))
    run = output_folder(settings.out)
    check_free(run, () if settings.resume else (episode_folder(run, episode) for episode in episodes))
    if settings.workers.scheduler:  # A cluster's workers have working folders of their own.
        settings, run, source = settings.with_absolute_paths(), run.absolute(), source.absolute()
    each = dataclasses.replace(settings, trace=str(source), out=str(run), episode=None, resume=True)
    results = dict(run_tasks(partial(_draw, each), episodes, settings.workers, "render"))
    raise_together(
        {episode: error for episode, error in results.items() if isinstance(error, Exception)}, len(episodes)
    )
    return [file for episode in episodes if isinstance(files := results[episode], list) for file in files]


def _draw(settings: RenderManySettings, episode: int) -> list[Path]:
    return single.render(dataclasses.replace(settings, episode=str(episode)))
