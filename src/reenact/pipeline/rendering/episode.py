"""Rendering one trace."""

import hashlib
import time
from pathlib import Path
from typing import Any

import numpy as np

from reenact.data import Reference, State
from reenact.data.text import json_bytes
from reenact.errors import InputError
from reenact.files import sha256_of
from reenact.pipeline.rendering.source_video import add_source_video, check_source_video
from reenact.render import RenderSession
from reenact.render.describe.copies import Ghost
from reenact.render.schedule import has_blown_up, sampled, with_approach
from reenact.settings import RenderSettings
from reenact.trace import Trace, add_render_seconds, read_messages
from reenact.wire import topics
from reenact.wire.bundle import BundleHeader
from reenact.wire.text import decode_json

_LATE_SECONDS = 0.05
_DRAWN = ("targets", "achieved", "skeleton_points")


def render_episode(folder: Path, settings: RenderSettings) -> list[Path]:
    """Render an episode that was just recorded into its own folder."""
    began = time.perf_counter()
    files = draw_trace(Trace(folder), settings, folder)
    add_render_seconds(folder, time.perf_counter() - began)
    return files


def draw_trace(
    trace: Trace, settings: RenderSettings, out: Path, facts: dict[str, Any] | None = None, *, lead_in: bool = True
) -> list[Path]:
    """Render `trace` into `out`, and return the files. `facts` are extra sections of the provenance."""
    if not trace.contents.states:
        raise InputError(f"{trace.file} holds no state, so there is nothing to render.")
    scene, seconds = trace.drawn_scene, trace.contents.seconds
    reference = trace.reference() if settings.ghost else None if settings.plain else shown_reference(trace)
    first = next(trace.states()) if trace.header.source == "sim" else None
    if settings.is_figure:
        from reenact.render.figures import Figures

        figures = Figures(
            scene, trace.asset_folders, settings, reference, Ghost(reference, first) if settings.ghost else None
        )
        return figures.draw(
            _chosen_states(trace, settings), out, _provenance(trace) | (facts or {}), failed=_has_failed(trace)
        )
    if settings.source_video:
        check_source_video(trace.reference(), settings, trace.file)
        lead_in = False
    ramp = reference if lead_in and not settings.pilot and not settings.plain else None
    sample = sampled(with_approach(trace.states(), ramp), trace.contents.states)
    with RenderSession(
        scene, trace.asset_folders, settings, out, seconds=seconds, reference=reference, first=first, states=sample
    ) as session:
        for state in with_approach(trace.states(), ramp):
            session.add(state)
        return finish_session(session, trace, facts)


def shown_reference(trace: Trace) -> Reference | None:
    """Load the reference only if it has overlays to show, since its size grows with the episode's length."""
    for topic, _, data in read_messages(trace.file):
        if topic == topics.STATE.name:
            break
        if topic == topics.REFERENCE.header.name:
            fields = decode_json(data, BundleHeader).fields
            return trace.reference() if any(map(fields.get, _DRAWN)) else None
    return None


def finish_session(session: RenderSession, trace: Trace, facts: dict[str, Any] | None = None) -> list[Path]:
    files = session.finish(failed=_has_failed(trace), provenance=_provenance(trace) | (facts or {}))
    return add_source_video(trace, session.settings, files) if session.settings.source_video else files


def look_digest(trace: Trace) -> str | None:
    """Return a hash of the look in which the trace is rendered, or None if that is the trace's own."""
    scene = trace.drawn_scene
    return None if scene is trace.header.scene else hashlib.sha256(json_bytes([scene.look, scene.follow])).hexdigest()


def _chosen_states(trace: Trace, settings: RenderSettings) -> list[State]:
    """Return the state nearest to each time of --at, or to each evenly spaced time of a strobe."""
    times, end = settings.times or [0.0, trace.contents.seconds], trace.contents.seconds
    if times[-1] > end + _LATE_SECONDS:
        raise InputError(f"--at {times[-1]:g} is past the end of {trace.file}, at {end:.2f} s. Give an earlier time.")
    times = np.linspace(times[0], times[1], settings.strobe).tolist() if settings.strobe else times
    chosen: list[State] = []
    for state in (each for each in trace.states() if not has_blown_up(each.qpos)):
        chosen = [
            min(old, state, key=lambda each: abs(each.time - time))
            for old, time in zip(chosen or [state] * len(times), times, strict=True)
        ]
    if not chosen:
        raise InputError(f"Every state of {trace.file} has blown up, so there is no pose to render.")
    return chosen


def _has_failed(trace: Trace) -> bool:
    return trace.contents.outcome is not None and trace.contents.outcome.task_failed


def _provenance(trace: Trace) -> dict[str, Any]:
    header = trace.header
    is_imported = header.source == "imported"
    return {
        "episode": header.episode,
        "source": header.source,
        "trace_digest": trace.contents.digest,
        "inputs": {trace.file.name: sha256_of(trace.file)} | (header.inputs if is_imported else {}),
        "assets": trace.drawn_scene.files,
        "look": look_digest(trace),
        "notes": header.notes if is_imported else (),
    }
