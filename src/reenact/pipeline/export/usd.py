"""A trace as an animated USD stage."""

from pathlib import Path

import numpy as np

from reenact.errors import InputError, require
from reenact.files import write_json
from reenact.pipeline.export.handling import handling_of
from reenact.pipeline.export.provenance import MANIFEST, provenance
from reenact.pipeline.export.selection import Candidate
from reenact.pipeline.rendering.episode import shown_reference
from reenact.progress import progress_bar, say
from reenact.render.checks import chosen_cameras, picture_size
from reenact.render.describe import Poser
from reenact.render.describe.overlays import overlays_of
from reenact.render.schedule import has_blown_up, sampled
from reenact.settings import RenderSettings


def export_usd(episode: Candidate, out: Path) -> None:
    """Write each state as a time sample, with as many time codes per second as there are states."""
    require("USD export", "usd", "pxr")
    from reenact.render.usd.stage import ROOT_LAYER, StageWriter
    from reenact.render.usd.tables import add_tables

    trace = episode.trace
    scene, contents, settings = trace.drawn_scene, trace.contents, RenderSettings()
    if not contents.states:
        raise InputError(f"{trace.file} holds no state, so there is nothing to export.")
    span, (width, height) = contents.seconds - next(trace.states()).time, picture_size(settings)
    rate = max(1, round((contents.states - 1) / span)) if span > 0 else 1
    cameras = chosen_cameras(settings, scene.cameras)
    overlays, moments = overlays_of(shown_reference(trace)), sampled(trace.states(), contents.states)
    poser = Poser(
        scene, trace.asset_folders, cameras, width / height, overlays=overlays, moments=([s.qpos] for s in moments)
    )
    stage = StageWriter(out, poser.description, (width, height), rate)
    shown = {}
    for state in progress_bar("export", contents.states, "state", iterable=trace.states()):
        if is_blown_up := has_blown_up(state.qpos):
            say(f"The state at {state.time:.2f} s has blown up; the last good pose is used instead.")
        code, qpos = round(state.time * rate, 6), poser.qpos if is_blown_up else state.qpos
        stage.add(code, poser.frame(state.time, qpos))
        if trace.header.wrists:  # Only hand clips need all states in memory.
            shown[code] = qpos.copy()
    stage.finish()
    if shown:
        add_tables(out, "Handling", list(shown), handling_of(trace, np.array([*shown.values()])))
    record = provenance(episode, (contents.seconds - span, contents.seconds))
    write_json(out / MANIFEST, {"episodes": [{"file": ROOT_LAYER} | record]})
