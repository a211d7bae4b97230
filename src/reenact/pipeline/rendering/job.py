"""Rendering traces, and recordings from other tools."""

import json
from collections.abc import Callable
from functools import cache
from pathlib import Path

from reenact.errors import DamageError, InputError
from reenact.files import remove_stale_drafts
from reenact.pipeline.importing import TraceSet
from reenact.pipeline.output import check_free, output_folder
from reenact.pipeline.rendering.episode import draw_trace, look_digest
from reenact.pipeline.rendering.panels import render_panels
from reenact.progress import say
from reenact.render import check_render
from reenact.render.checks import chosen_cameras, drawn_cameras
from reenact.render.outputs import PROVENANCE, damaged_output
from reenact.render.renderer import load_renderer
from reenact.render.vertices import FrozenVertices
from reenact.settings import RenderJobSettings, RenderSettings
from reenact.trace import TRACE, Trace, episode_folder
from reenact.trace.recovery import set_aside_to_redo


def render(settings: RenderJobSettings) -> list[Path]:
    """Render the chosen episodes of `settings.trace` into a new folder, and return the files written."""
    check_render(settings.video)
    # Made only when needed, so that bad input leaves no dated folder.
    run = cache(lambda: output_folder(settings.out))
    if settings.panels or settings.beside:
        return render_panels(settings, run)
    if settings.labels:
        raise InputError("--labels names panels. Give --panels or --beside too.")
    return render_episodes(settings, run)


def render_episodes(settings: RenderJobSettings, run: Callable[[], Path]) -> list[Path]:
    frozen = FrozenVertices(Path(settings.reference).expanduser()) if settings.reference else None
    chosen = settings.episode or (str(frozen.episode) if frozen else None)
    episodes = TraceSet(Path(settings.trace or ""), chosen, settings.importer, dresses=True)
    if frozen and len(episodes.numbers) > 1:
        raise InputError(f"{settings.reference} is of one episode, {frozen.episode}. Leave out --episode.")
    for trace in (episodes.traces[episode] for episode in episodes.numbers if episode in episodes.traces):
        chosen_cameras(settings.video, trace.drawn_scene.cameras)
    if settings.out:
        remove_stale_drafts(run())
        check_free(run(), () if settings.resume else (episode_folder(run(), episode) for episode in episodes.numbers))
    files = []
    for episode in episodes.numbers:
        trace = episodes.trace(episode, run, lambda scene: check_render(settings.video, scene.cameras))
        folder, facts = episode_folder(run(), episode), {}
        if settings.resume and _is_done(folder, trace, settings.video):
            say(f"{folder} is finished already.")
            continue
        if frozen:
            facts["vertex_check"] = result = frozen.check(trace.header.scene, trace.asset_folders, trace.states())
            worst = result["max_error_m"] * 1e6
            say(f"Every vertex of {result['frames']} frames is within {worst:.2f} µm of MuJoCo {result['mujoco']}'s.")
        try:
            files += draw_trace(trace, settings.video, folder, facts)
        except KeyboardInterrupt:
            say(f"Interrupted. To continue, run the same command with --resume --out {run()}")
            raise
    return files


def _is_done(folder: Path, trace: Trace, settings: RenderSettings) -> bool:
    if fault := damaged_output(folder):
        if (folder / TRACE).exists():
            raise DamageError(fault, "Render it again into another --out, or use `reenact replay --resume`.")
        set_aside_to_redo(folder, fault)
    if not (folder / PROVENANCE).exists():
        return False
    wanted = settings.values() | {
        "camera": ",".join(drawn_cameras(settings, trace.drawn_scene, trace.header.layout)),
        "fps": settings.fps or load_renderer(settings.renderer).default_fps,
    }
    try:
        done = json.loads((folder / PROVENANCE).read_bytes())
        then = RenderSettings().values() | done["settings"]  # A setting that the file lacks had its default.
        is_same = (done["trace_digest"], done.get("look"), then) == (trace.contents.digest, look_digest(trace), wanted)
    except (ValueError, KeyError, TypeError):
        is_same = False
    if not is_same:
        raise InputError(f"{folder} was rendered from another trace or with other settings. Give another --out.")
    return True
