"""One episode's videos, from a stream of states."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from datetime import timedelta
from pathlib import Path
from typing import Any

from reenact.data import Array, Reference, State
from reenact.errors import InputError, ReenactError
from reenact.files import writing
from reenact.progress import progress_bar, say
from reenact.render.captions import captioned
from reenact.render.checked_renderer import CheckedRenderer
from reenact.render.checks import check_live, chosen_cameras, picture_size
from reenact.render.describe import Poser
from reenact.render.describe.copies import Ghost
from reenact.render.describe.gait_overlay import GaitOverlay
from reenact.render.describe.overlays import overlays_of
from reenact.render.description import Frame, Image
from reenact.render.outputs import STAGE, Outputs
from reenact.render.provenance import FrameLog, versions_and_settings
from reenact.render.renderer import Picture, load_renderer, traces_paths
from reenact.render.schedule import FrameSchedule, has_blown_up, sampled
from reenact.render.video import VideoWriter
from reenact.scenes import Scene
from reenact.settings import RenderSettings

STILLS = ("first", "middle", "last")


class RenderSession(ExitStack):
    """Renders one episode. `add` the states in time order, then `finish`; otherwise no file is left.

    `seconds` is the time of the last state, or None if not yet known. The paths of `reference` are shown as overlays. A
    ghost also needs the episode's `first` state. Cameras and rooms are fitted to `states`, a sample of the states to
    come, or else to the reference.
    """

    def __init__(
        self,
        scene: Scene,
        folders: Sequence[Path],
        settings: RenderSettings,
        out: Path,
        *,
        seconds: float | None = None,
        reference: Reference | None = None,
        first: State | None = None,
        states: Iterable[State] | None = None,
    ) -> None:
        super().__init__()
        self._began = time.perf_counter()
        self.cameras = cameras = chosen_cameras(settings, scene.cameras)
        size, kind = picture_size(settings), load_renderer(settings.renderer)
        if settings.pilot and seconds is None:
            raise InputError("--pilot picks frames of a finished trace. Use it with offline rendering, not live.")
        check_live(settings)
        self._ghost = Ghost(reference, first) if settings.ghost else None
        self.settings, self._out, self._seconds = settings, out, seconds
        self._traces_paths = traces_paths(kind)
        self._has_stills = settings.pilot or (self._traces_paths and seconds is not None)
        self._layer_kinds = [name for name in ("depth", "segmentation") if getattr(settings, name)]
        endings = [] if settings.pilot else [".mp4"]
        endings += [f"_{still}.png" for still in STILLS if self._has_stills]
        endings += [f"_{name}.npz" for name in self._layer_kinds]
        has_stage = settings.stage or self._traces_paths
        self._outputs = Outputs(out, [*(camera + end for camera in cameras for end in endings), *[STAGE] * has_stage])
        self._schedule = FrameSchedule(settings.fps or kind.default_fps)
        overlays = [] if settings.plain else [*overlays_of(reference)]
        overlays += [GaitOverlay(scene.base)] if settings.trails else []
        self._poser = Poser(
            scene.without_room() if settings.background else scene,
            folders,
            cameras,
            size[0] / size[1],
            light=kind.light_meshes,
            body=settings.body,
            overlays=overlays,
            copies=[self._ghost.copy] if self._ghost else (),
            moments=self._moments(states, reference, first),
        )
        description, self._notes = self._poser.description, self._poser.notes
        for note in self._notes:
            say(note)
        self._posed: tuple[int, Frame] | None = None
        self._shown: tuple[int, Frame, dict[str, Image]] | None = None
        self._videos: dict[str, VideoWriter] = {}
        self._stills, self._has_blown_up = 0, False
        self._stage: Any = None
        self._layers: Any = None
        with ExitStack() as stack:
            stack.enter_context(writing(out))
            can_resume = self._traces_paths and seconds is not None and not settings.pilot
            self._renderer = CheckedRenderer(kind, description, size, settings, keep=can_resume)
            stack.callback(self._renderer.close)
            self._log = FrameLog(cameras)
            stack.callback(self._log.close)
            stack.callback(self._outputs.close)
            self._outputs.begin()
            for camera in () if settings.pilot else cameras:
                video = VideoWriter(self._outputs.draft(f"{camera}.mp4"), size, self._schedule.fps)
                self._videos[camera] = stack.enter_context(video)
            if has_stage:
                from reenact.render.usd.stage import StageWriter

                self._stage = StageWriter(self._outputs.draft(STAGE), description, size, self._schedule.fps)
            if self._layer_kinds:
                from reenact.render.layers import Layers

                self._layers = Layers(description, size)
                stack.callback(self._layers.close)
            self._bar = stack.enter_context(progress_bar("render", None, disable=seconds is None or settings.pilot))
            self.push(stack.pop_all())

    def add(self, state: State) -> dict[str, Picture]:
        """Return this state's pictures by camera, or an empty dict if no frame is due."""
        due = self._schedule.advance(state.time)
        if not due:
            return {}
        total = self._schedule.frame_at(self._seconds or 0) + 1
        self._pose(state)
        is_still = self._stills == 0 or (self._stills == 1 and self._schedule.frames > (total - 1) // 2)
        if self.settings.pilot and not is_still:
            return {}
        for _ in range(0 if self.settings.pilot else due - 1):
            self._write()
        pictures = self._draw(total)
        self._write()
        if is_still and self._has_stills:
            self._save_still()
        if self._seconds is not None:
            self._bar.total = total
            self._bar.update(due)
        return pictures

    def finish(self, *, failed: bool, provenance: dict[str, Any]) -> list[Path]:
        """Write the provenance, move the files into place, and return their paths with the provenance last."""
        if self._posed is None:
            raise ReenactError(f"{self._out}: no state arrived, so there is nothing to render.")
        while self._has_stills and self._stills < len(STILLS):
            if self.settings.pilot:
                self._draw(self._schedule.frames)
                self._write()
            self._save_still()
        for video in self._videos.values():
            video.finish()
        if self._stage:
            self._stage.finish()
        notes = {"notes": [*provenance.get("notes", ()), *self._notes]}
        files = self._outputs.finish(provenance | notes | self._record(), failed=failed)
        if self._renderer.cache:
            self._renderer.cache.discard()
        self.close()
        return files

    def _moments(
        self, states: Iterable[State] | None, reference: Reference | None, first: State | None
    ) -> Iterator[list[Array]]:
        if states is not None:
            yield from ([state.qpos, self._ghost.at(state)] if self._ghost else [state.qpos] for state in states)
        elif reference and first and reference.joint_names == first.layout.joint_names:
            for qpos in sampled(reference.qpos_in(first.layout, first.qpos), reference.frames):
                yield [qpos] * (2 if self._ghost else 1)

    def _pose(self, state: State) -> None:
        qpos = state.qpos
        if has_blown_up(qpos):
            qpos = self._poser.qpos
            if not self._has_blown_up:
                self._notes.append(f"The state at {state.time:.2f} s has blown up; the last good pose is shown.")
                say(self._notes[-1])
            self._has_blown_up = True
        self._posed = state.tick, self._poser.frame(state.time, qpos, [self._ghost.at(state)] if self._ghost else ())

    def _draw(self, total: int) -> dict[str, Picture]:
        assert self._posed
        (tick, frame), drawing, before = self._posed, self._renderer, self._renderer.drawn
        images = drawing.draw(frame)
        # Estimate from the second frame, since the first includes the start-up.
        if self._traces_paths and self._seconds is not None and (before, drawing.drawn) == (1, 2):
            left = total if self.settings.pilot else total - self._schedule.frames
            estimate = timedelta(seconds=round(left * drawing.last_seconds))
            say(f"At {drawing.last_seconds:.1f} s a frame, {left} frames of video take about {estimate}.")
        with_captions = images | {name: captioned(images[name], text) for name, text in frame.captions.items()}
        self._shown = tick, frame, with_captions
        return {name: Picture(rgb=images[name], **vars(view)) for name, view in frame.views.items()}

    def _write(self) -> None:
        """Write the last rendered pictures as the next frame of every output."""
        assert self._shown
        (tick, frame, images), index = self._shown, self._log.count
        for camera, video in self._videos.items():
            video.write(images[camera])
        if self._stage:
            self._stage.add(self._schedule.frame_at(frame.time) if self.settings.pilot else index, frame)
        for camera, view in frame.views.items() if self._layers else ():
            layers = dict(zip(("depth", "segmentation"), self._layers.geometry(frame, view), strict=True))
            for name in self._layer_kinds:
                self._outputs.add_array(f"{camera}_{name}.npz", f"frame_{index}", layers[name])
        self._log.add(tick, frame)

    def _save_still(self) -> None:
        import PIL.Image

        assert self._shown
        for camera, image in self._shown[2].items():
            PIL.Image.fromarray(image).save(self._outputs.draft(f"{camera}_{STILLS[self._stills]}.png"))
        self._stills += 1

    def _record(self) -> dict[str, Any]:
        packages = ("av", *["usd-core"] * bool(self._stage))
        return {
            **self._renderer.sections(),
            **versions_and_settings(self.settings, self._schedule.fps, self.cameras, self._began, *packages),
            **({"segmentation_labels": self._layers.labels} if self.settings.segmentation else {}),
            **self._log.sections(),
        }
