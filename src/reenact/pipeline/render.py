"""Drawing traces."""

import time
from pathlib import Path

from reenact.errors import InputError
from reenact.files import sha256_of
from reenact.pipeline.output import check_free, output_folder
from reenact.render import Filming, check_render
from reenact.settings import RenderJobSettings, RenderSettings
from reenact.settings.episodes import select_episodes
from reenact.trace import Trace, find_traces
from reenact.trace.folders import episode_folder
from reenact.trace.report import add_render_seconds


def render(settings: RenderJobSettings) -> list[Path]:
    """Draw the chosen episodes of `settings.trace` into a new folder, and give the files written."""
    path = Path(settings.trace or "").expanduser()
    traces = {trace.header.episode: trace for trace in map(Trace, find_traces(path) or [path])}
    episodes = select_episodes(settings.episode or "all", list(traces), str(path))
    for episode in episodes:
        check_render(settings, traces[episode].header.scene.cameras)
    run = output_folder(settings.out)
    check_free(run, (episode_folder(run, episode) for episode in episodes))
    return [file for episode in episodes for file in film(traces[episode], settings, episode_folder(run, episode))]


def render_episode(folder: Path, settings: RenderSettings) -> list[Path]:
    """Draw an episode that was just recorded into its own folder."""
    began = time.perf_counter()
    files = film(Trace(folder), settings, folder)
    add_render_seconds(folder, time.perf_counter() - began)
    return files


def film(trace: Trace, settings: RenderSettings, out: Path) -> list[Path]:
    if not trace.contents.states:
        raise InputError(f"{trace.file} holds no state, so there is nothing to draw.")
    with Filming(trace.header.scene, trace.asset_folders, settings, out, seconds=trace.contents.seconds) as filming:
        for state in trace.states():
            filming.add(state)
        return finish_filming(filming, trace)


def finish_filming(filming: Filming, trace: Trace) -> list[Path]:
    outcome = trace.contents.outcome
    provenance = {
        "episode": trace.header.episode,
        "trace_digest": trace.contents.digest,
        "inputs": {trace.file.name: sha256_of(trace.file)},
    }
    return filming.finish(failed=outcome is not None and outcome.task_failed, provenance=provenance)
