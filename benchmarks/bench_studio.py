"""How much sooner the studio reaches the image error of plain Mitsuba, and whether its memory is flat.

Plain Mitsuba builds the scene anew for the frame and takes 64 independent samples, with no denoiser. Errors are the RMS
difference in sRGB levels from one frame at 1,024 samples, which takes minutes: `--reference FILE.npy` keeps it.
Flicker is the RMS change of the error from one frame to the next, at 320x180, against the `final` quality. Its peer
takes four samples everywhere, and denoises them.
"""

import argparse
import resource
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from harness import run, show

from reenact.render import RenderSession
from reenact.render.describe import Poser
from reenact.render.description import Description, Frame, Image
from reenact.render.studio.mitsuba_scene import MitsubaScene
from reenact.render.studio.studio import PATH, PRESETS, Preset, Studio
from reenact.render.studio.variant import mitsuba
from reenact.render.surfaces import develop
from reenact.scenes.dressing import dressed
from reenact.settings import RenderSettings
from reenact.trace import Trace

SIZE = (640, 360)


def plain(description: Description, frame: Frame, samples: int, seed: int) -> Image:
    mi, world = mitsuba(), MitsubaScene(description)
    sensor = world.sensor(frame.views["follow"], SIZE, {"type": "independent", "sample_count": samples})
    return develop(np.array(mi.render(world.build(frame), sensor=sensor, integrator=mi.load_dict(PATH), seed=seed)))


def timed[T](draw: Callable[[], T]) -> tuple[T, float, float]:
    wall, cpu = time.perf_counter(), time.process_time()
    return draw(), time.perf_counter() - wall, time.process_time() - cpu


def speed(trace: Trace, kept: Path) -> None:
    poser, states = Poser(trace.header.scene, trace.asset_folders, ["follow"], 16 / 9), list(trace.states())
    before, frame = (poser.frame(state.time, state.qpos) for state in states[248:251:2])
    if not kept.exists():
        np.save(kept, plain(poser.description, frame, 1024, seed=1))
    truth = np.load(kept).astype(float)
    studio = Studio(poser.description, SIZE)
    studio.draw(before)
    ours, wall, cpu = timed(lambda: studio.draw(frame)["follow"])
    theirs, their_wall, their_cpu = timed(lambda: plain(poser.description, frame, 64, seed=2))
    error, their_error = (np.sqrt(np.mean((image - truth) ** 2)) for image in (ours, theirs))
    show("plain Mitsuba, 64 samples", f"{their_wall:.2f} s ({their_cpu:.2f} s of CPU), error {their_error:.2f}")
    show("studio", f"{wall:.2f} s ({cpu:.2f} s of CPU), error {error:.2f}", "no larger error", error <= their_error)
    show("sooner by", f"{their_wall / wall:.1f}x ({their_cpu / cpu:.1f}x in CPU time)", "4x", their_wall >= 4 * wall)


def rooms(trace: Trace) -> None:
    states, seconds = list(trace.states()), {}
    PRESETS["peer"] = Preset(4, 0, "fast", straightens=False)
    for room in ("floor", "lab"):
        scene, _ = dressed(trace.header.scene, trace.asset_folders, states[0].qpos, room)
        poser = Poser(scene, trace.asset_folders, ["follow"], 16 / 9, moments=[[each.qpos] for each in states[::10]])
        frames, studio = [poser.frame(each.time, each.qpos) for each in states[::2]], Studio(poser.description, SIZE)
        seconds[room] = np.median([timed(partial(studio.draw, frame))[1] for frame in frames[::30]][1:])
        drawn = {}
        for quality in ("final", "standard", "peer"):
            studio = Studio(poser.description, (320, 180), quality)
            drawn[quality] = np.array([studio.draw(frame)["follow"] for frame in frames[124:127]], float)
        ours, theirs = (np.diff(drawn[each] - drawn["final"], axis=0).std() for each in ("standard", "peer"))
        show(f"flicker, {room}", f"{ours:.2f} levels, against {theirs:.2f}", "less", ours < theirs)
    show("a frame on the floor, median", f"{seconds['floor']:.2f} s", "1 s", seconds["floor"] <= 1)
    ratio = seconds["lab"] / seconds["floor"]
    show("a frame in the lab, median", f"{seconds['lab']:.2f} s, {ratio:.1f}x", "3x", ratio <= 3)


def memory(trace: Trace, out: Path) -> None:
    settings, peaks = RenderSettings(renderer="studio", camera="follow", size="64x36", quality="draft"), []
    with RenderSession(
        trace.header.scene, trace.asset_folders, settings, out, seconds=trace.contents.seconds
    ) as session:
        for state in trace.states():
            if session.add(state):
                peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)
        session.finish(failed=False, provenance={})
    figure = f"{peaks[19]:.0f} MB, {peaks[-1]:.0f} MB"
    show(f"peak memory after 20 and {len(peaks)} small frames", figure, "flat", peaks[-1] < 1.05 * peaks[19])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reference", type=Path)
    parser.add_argument("--only", choices=("memory", "speed", "rooms"))
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        run("replay", "sample:dance", "--controller", "kinematic", "--duration", 10, "--out", scratch)
        dance = Trace(Path(scratch, "episode_0"))
        if given.only in (None, "memory"):
            memory(dance, Path(scratch, "video"))
        if given.only in (None, "rooms"):
            rooms(dance)
        if given.only in (None, "speed"):
            speed(dance, given.reference or Path(scratch, "reference.npy"))
