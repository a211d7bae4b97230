"""One episode of a foreign recording: its scene and its states, and writing it as a trace."""

import shutil
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import mujoco
import numpy as np

from reenact.data import DEFAULT_RATES, Array, ControllerInfo, Outcome, State
from reenact.errors import InputError
from reenact.robots import load_robot
from reenact.scenes import Scene, build_scene, load_scene_config
from reenact.scenes.foreign.mjcf import MOCAP_JOINT, ForeignModel
from reenact.settings import ImportSettings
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
    """Iterated only once. Times increase, and start at 0 or soon after."""
    inputs: dict[str, str]
    robot: str = ""
    task: str = ""
    notes: tuple[str, ...] = ()


def record(recording: ImportedEpisode, run: Path, settings: ImportSettings) -> Path:
    """Write a recording as a trace, and return the episode's folder. On any error, the partial trace is removed."""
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
                # An imported state has no physics step. These step numbers give every state a /tf message.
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


class QposColumns:
    """Maps recorded qpos and qvel to the model's. `nq` and `nv` exclude the joints added for mocap bodies."""

    def __init__(self, model: ForeignModel) -> None:
        self._model: mujoco.MjModel = model.scene.physics_model()
        joints = {name: self._model.joint(MOCAP_JOINT.format(name)) for name in model.mocap}
        self._mocap = {name: joint.qposadr[0] + np.arange(7) for name, joint in joints.items()}
        added = [joint.dofadr[0] + k for joint in joints.values() for k in range(6)]
        self._qpos = np.setdiff1d(np.arange(self._model.nq), list(self._mocap.values()))
        self._qvel = np.setdiff1d(np.arange(self._model.nv), added)
        self.nq, self.nv = len(self._qpos), len(self._qvel)

    def qpos(self, recorded: Array | None, mocap: Mapping[str, Array] | None = None) -> Array:
        qpos: Array = self._model.qpos0.copy()
        if recorded is not None:
            qpos[self._qpos] = recorded
        for name, pose in (mocap or {}).items():
            qpos[self._mocap[name]] = pose
        return qpos

    def qvel(self, recorded: Array | None) -> Array:
        qvel = np.zeros(self._model.nv)
        if recorded is not None:
            qvel[self._qvel] = recorded
        return qvel


def users_scene(settings: ImportSettings) -> Scene:
    """Build the scene from --robot, --hands and --scene, with replay's defaults."""
    robot = load_robot(settings.robot or "g1", settings.hands)
    return build_scene(robot, load_scene_config(settings.scene or robot.default_scene))
