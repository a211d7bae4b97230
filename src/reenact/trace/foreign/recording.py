"""One episode of a foreign recording, and writing it as a trace."""

import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from reenact.data import DEFAULT_RATES, Array, ControllerInfo, Outcome, State
from reenact.errors import InputError
from reenact.scenes import Scene
from reenact.settings.jobs import ImportSettings
from reenact.trace.folders import REPORT, TRACE
from reenact.trace.recorder import Recorder
from reenact.wire.header import build_header
from reenact.wire.poses import POSES_HZ

type Sample = tuple[float, Array, Array | None]
"""Time, qpos, and qvel if it was recorded."""

LONGEST_SECONDS = 24 * 3600


@dataclass(frozen=True, kw_only=True)
class ImportedEpisode:
    path: Path
    episode: int
    scene: Scene
    samples: Iterable[Sample]
    """Read once. Times rise, and start at 0 or soon after."""
    inputs: dict[str, str]
    robot: str = ""
    task: str = ""
    notes: tuple[str, ...] = ()


def record(recording: ImportedEpisode, run: Path, settings: ImportSettings) -> Path:
    """Gives the episode's folder. A recording that proves bad halfway leaves no trace."""
    header = build_header(
        recording.scene,
        recording.scene.physics_model(),
        ControllerInfo(name="none"),
        source="imported",
        rates=DEFAULT_RATES,
        episode=recording.episode,
        task=recording.task,
        robot=recording.robot or recording.scene.base or "none",
        inputs=recording.inputs,
        settings=settings.values(),
        notes=recording.notes,
    )
    recorder, layout, last = Recorder(run, header), header.layout, -np.inf
    try:
        with recorder:
            for tick, (time, qpos, qvel) in enumerate(recording.samples):
                if not (time > last and 0 <= time <= LONGEST_SECONDS):
                    raise InputError(
                        f"{recording.path}: frame {tick} has the time {time:g} s. "
                        "Times must be seconds, rise from frame to frame, and span at most a day."
                    )
                # There were no physics steps of ours. These make every state due for /tf.
                step, last = tick * (header.rates.physics_hz // POSES_HZ), time
                qpos, qvel = (np.array(a, float) for a in (qpos, np.zeros(layout.nv) if qvel is None else qvel))
                recorder.add(State(recording.episode, tick, step, float(time), qpos, qvel, layout))
            if not recorder.states:
                raise InputError(f"{recording.path} holds no state of episode {recording.episode}. Record it again.")
            recorder.close(Outcome(episode=recording.episode, ticks=recorder.states))
    except BaseException:
        shutil.rmtree(recorder.folder / TRACE, ignore_errors=True)
        (recorder.folder / REPORT).unlink(missing_ok=True)
        raise
    return recorder.folder
