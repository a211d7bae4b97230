"""Drawing traces, and other people's recordings."""

import json
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from reenact.data import Reference
from reenact.errors import InputError
from reenact.files import remove_stale_drafts, sha256_of
from reenact.pipeline.importing import Episodes
from reenact.pipeline.output import check_free, output_folder
from reenact.progress import say
from reenact.render import Filming, check_render
from reenact.render.approach import with_approach
from reenact.render.checks import chosen_cameras
from reenact.render.describe.overlays import PATH_COLOURS
from reenact.render.outputs import PROVENANCE
from reenact.render.renderer import load_renderer
from reenact.render.vertices import FrozenVertices
from reenact.settings import RenderJobSettings, RenderSettings
from reenact.trace import Trace
from reenact.trace.bag import read_messages
from reenact.trace.folders import episode_folder
from reenact.trace.report import add_render_seconds
from reenact.wire import topics
from reenact.wire.bundle import BundleHeader
from reenact.wire.text import decode_json


def render(settings: RenderJobSettings) -> list[Path]:
    """Draw the chosen episodes of `settings.trace` into a new folder, and give the files written."""
    check_render(settings)
    # Made only when needed, so that bad input leaves no dated folder.
    run = cache(lambda: output_folder(settings.out))
    if settings.panels or settings.beside:
        from reenact.pipeline.panels import render_panels

        return render_panels(settings, run)
    if settings.labels:
        raise InputError("--labels names panels. Give --panels or --beside too.")
    return render_episodes(settings, run)


def render_episodes(settings: RenderJobSettings, run: Callable[[], Path]) -> list[Path]:
    frozen = FrozenVertices(Path(settings.reference).expanduser()) if settings.reference else None
    chosen = settings.episode or (str(frozen.episode) if frozen else None)
    episodes = Episodes(Path(settings.trace or ""), chosen, settings)
    if frozen and len(episodes.numbers) > 1:
        raise InputError(f"{settings.reference} is of one episode, {frozen.episode}. Leave out --episode.")
    for trace in (episodes.traces[episode] for episode in episodes.numbers if episode in episodes.traces):
        chosen_cameras(settings, trace.header.scene.cameras)
    if settings.out:
        remove_stale_drafts(run())
        check_free(run(), () if settings.resume else (episode_folder(run(), episode) for episode in episodes.numbers))
    files = []
    for episode in episodes.numbers:
        trace = episodes.trace(episode, run, lambda scene: check_render(settings, scene.cameras))
        folder, facts = episode_folder(run(), episode), {}
        if settings.resume and _is_done(folder, trace, settings):
            say(f"{folder} is finished already.")
            continue
        if frozen:
            facts["vertex_check"] = result = frozen.check(trace.header.scene, trace.asset_folders, trace.states())
            worst = result["max_error_m"] * 1e6
            say(f"Every vertex of {result['frames']} frames is within {worst:.2f} µm of MuJoCo {result['mujoco']}'s.")
        try:
            files += film(trace, settings, folder, facts)
        except KeyboardInterrupt:
            say(f"Interrupted. To go on, run the same command with --resume --out {run()}")
            raise
    return files


def render_episode(folder: Path, settings: RenderSettings) -> list[Path]:
    """Draw an episode that was just recorded into its own folder."""
    began = time.perf_counter()
    files = film(Trace(folder), settings, folder)
    add_render_seconds(folder, time.perf_counter() - began)
    return files


def film(
    trace: Trace, settings: RenderSettings, out: Path, facts: dict[str, Any] | None = None, *, lead_in: bool = True
) -> list[Path]:
    """`facts` are further sections of the provenance."""
    if not trace.contents.states:
        raise InputError(f"{trace.file} holds no state, so there is nothing to draw.")
    scene, seconds, reference = (
        trace.header.scene,
        trace.contents.seconds,
        None if settings.plain else shown_reference(trace),
    )
    with Filming(scene, trace.asset_folders, settings, out, seconds=seconds, reference=reference) as filming:
        for state in with_approach(trace.states(), reference if lead_in and not settings.pilot else None):
            filming.add(state)
        return finish_filming(filming, trace, facts)


def shown_reference(trace: Trace) -> Reference | None:
    """Only one with something to draw is loaded, since its size grows with the episode's length."""
    for topic, _, data in read_messages(trace.file):
        if topic == topics.STATE.name:
            break
        if topic == topics.REFERENCE.header.name:
            header = decode_json(data, BundleHeader)
            has_paths = any(f"/{kind}/" in name for name in header.shapes for kind in PATH_COLOURS)
            return trace.reference() if has_paths or "approach_qpos" in header.fields.get("meta", ()) else None
    return None


def finish_filming(filming: Filming, trace: Trace, facts: dict[str, Any] | None = None) -> list[Path]:
    header, outcome = trace.header, trace.contents.outcome
    is_imported = header.source == "imported"
    provenance = {
        "episode": header.episode,
        "source": header.source,
        "trace_digest": trace.contents.digest,
        "inputs": {trace.file.name: sha256_of(trace.file)} | (header.inputs if is_imported else {}),
        "assets": header.scene.files,
        "notes": header.notes if is_imported else (),
    }
    return filming.finish(failed=outcome is not None and outcome.task_failed, provenance=provenance | (facts or {}))


def _is_done(folder: Path, trace: Trace, settings: RenderSettings) -> bool:
    if not (folder / PROVENANCE).exists():
        return False
    wanted = settings.values(RenderSettings) | {
        "camera": ",".join(chosen_cameras(settings, trace.header.scene.cameras)),
        "fps": settings.fps or load_renderer(settings.renderer).default_fps,
    }
    try:
        done = json.loads((folder / PROVENANCE).read_bytes())
        is_same = (done["trace_digest"], done["settings"]) == (trace.contents.digest, wanted)
    except (ValueError, KeyError, TypeError):
        is_same = False
    if not is_same:
        raise InputError(f"{folder} was drawn from another trace or with other settings. Give another --out.")
    return True
