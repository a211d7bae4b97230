"""Rolling a group of candidates forward from one moment, each in a simulation of its own."""

from dataclasses import dataclass

import mujoco
import numpy as np
from numpy.typing import NDArray

from reenact.control.protocol import TrackerBatch
from reenact.data import CONTROL_HZ, Array, Command, Reference, State
from reenact.pipeline.refine.cost import Cost
from reenact.pipeline.refine.offsets import shown_reference
from reenact.wire.header import Header

_INTEGRATION = mujoco.mjtState.mjSTATE_INTEGRATION
FALL_COST = 100.0
"""For each frame of the horizon that a candidate does not reach."""
_CHECK_FRAMES, _HOPELESS, _HOPELESS_MARGIN = 5, 1.25, 0.003


@dataclass(frozen=True)
class Moment:
    """All on which the future depends."""

    frame: int
    physics: Array
    memory: Array | None
    """The policy's. None before its first tick."""
    misses: Array
    """(2, points, 3) in the last two frames."""


@dataclass(frozen=True)
class Rollout:
    offsets: Array
    """(H, 6 + J)."""
    cost: float
    """The mean over the horizon."""
    qpos: Array
    """(F, nq) after each of the F commands that it got to."""
    errors: Array
    """(F, P, 3)."""
    commands: list[Command]
    """Up to `then`."""
    then: Moment | None
    """None if it did not get that far."""
    was_dropped: bool
    """Whether it was stopped for being far behind the best of its group. It may then not have fallen."""

    @property
    def is_whole(self) -> bool:
        return len(self.qpos) == len(self.offsets)


class Rollouts:
    """The commands that it finds give the same bits in the episode's own simulation, which steps in the same way."""

    def __init__(self, header: Header, batch: TrackerBatch, count: int, reference: Reference, first: State) -> None:
        self.model, self._header, self._batch, self._reference, self._first = (
            header.physics_model(),
            header,
            batch,
            reference,
            first,
        )
        self.model.actuator_biasprm[:, 1], self.model.actuator_biasprm[:, 2] = -batch.kp, -batch.kd
        self._datas = [mujoco.MjData(self.model) for _ in range(count)]
        self._views = [(data.ctrl, data.qpos, data.qvel, data.xpos, data.xquat) for data in self._datas]
        for data in self._datas:
            data.warning.number[:] = 1  # MuJoCo prints a warning only while its count is 0.
        self._before = 1 + round(4 * CONTROL_HZ * max(term.smoothing for term in batch.terms))
        self._after = self._before + max(max(term.ahead) for term in batch.terms)
        batch.reset(reference, first)

    def run(
        self, cost: Cost, now: Moment, past: Array, offsets: Array, keep: int, *, may_fall: bool, may_drop: bool
    ) -> list[Rollout]:
        """For offsets (N, H, 6 + J) that follow on those of the `past`. Each keeps its moment after `keep` frames."""
        (count, horizon, _), model, batch = offsets.shape, self.model, self._batch
        rows = self._show(now, past, offsets)
        for data in self._datas:
            mujoco.mj_setState(model, data, now.physics, _INTEGRATION)
        qpos, qvel = np.tile(self._datas[0].qpos, (horizon + 1, count, 1)), np.tile(self._datas[0].qvel, (count, 1))
        positions, rotations = np.zeros((count, horizon, model.nbody, 3)), np.zeros((count, horizon, model.nbody, 4))
        misses = np.zeros((count, 2 + horizon, *now.misses.shape[1:]))
        errors, sums = np.zeros((count, horizon, len(cost.weights), 3)), np.zeros(count)
        misses[:, :2], running, reached, checked = now.misses, list(range(count)), np.zeros(count, int), 0
        answers, moments, dropped = [], dict[int, Moment](), set[int]()
        for tick in range(horizon):
            targets, signals = batch.step(qpos[tick], qvel, rows + tick)
            answers.append((targets, signals))
            ctrls, after = batch.kp * targets, qpos[tick + 1]
            for n in running:
                ctrl, own_qpos, own_qvel, xpos, xquat = self._views[n]
                ctrl[:] = ctrls[n]
                self._step(self._datas[n], now.frame + tick)
                after[n], qvel[n], positions[n, tick], rotations[n, tick] = own_qpos, own_qvel, xpos, xquat
            if (done := tick + 1) % _CHECK_FRAMES and done not in (keep, horizon):
                continue
            part, start = slice(checked, done), now.frame + 1 + checked
            misses[:, 2 + checked : 2 + done] = cost.misses(start, positions[:, part], rotations[:, part])
            errors[:, part] = cost.errors(misses[:, checked : 2 + done])
            sums[running] += cost.of(errors[running, part]).sum(axis=1)
            is_out, checked = (cost.has_fallen(now.frame + done, after) & (not may_fall)) | ~np.isfinite(sums), done
            running = [n for n in running if not is_out[n]]
            reached[running] = done
            if done == keep:
                memory = batch.memory()
                moments = {
                    n: Moment(now.frame + keep, self._state(n), memory[n], misses[n, keep : keep + 2]) for n in running
                }
            if not running:
                break
            if may_drop:
                bound = _HOPELESS * sums[running].min() + _HOPELESS_MARGIN * done
                dropped |= {n for n in running if sums[n] >= bound}
                running = [n for n in running if n not in dropped]
        costs = (np.nan_to_num(sums, nan=np.inf) + FALL_COST * (horizon - reached)) / horizon
        return [
            Rollout(
                offsets[n],
                costs[n],
                qpos[1 : 1 + reached[n], n],
                errors[n, : reached[n]],
                [self._command(n, *each) for each in answers[:keep]],
                moments.get(n),
                n in dropped,
            )
            for n in range(count)
        ]

    def _show(self, now: Moment, past: Array, offsets: Array) -> NDArray[np.intp]:
        """Give the policy its past, and the reference with these offsets. Gives each candidate's first row in that."""
        count, horizon, _ = offsets.shape
        if now.memory is None:
            self._batch.reset(self._reference, self._first)
        else:
            self._batch.recall(now.memory)
        frames = np.arange(now.frame - self._before, now.frame + horizon + self._after)
        earlier = np.broadcast_to(past[frames[: self._before].clip(0)], (count, self._before, past.shape[1]))
        whole = np.concatenate([earlier, offsets, np.repeat(offsets[:, -1:], self._after, axis=1)], axis=1)
        self._batch.follow(shown_reference(self._reference, frames.clip(0, self._reference.frames - 1), whole))
        return np.arange(count) * len(frames) + self._before

    def _step(self, data: mujoco.MjData, frame: int) -> None:
        steps, perturbation = self._header.rates.steps_per_frame, self._header.perturbation
        if perturbation:
            perturbation.step(self.model, data, frame * steps, (frame + 1) * steps)
        else:
            mujoco.mj_step(self.model, data, steps)

    def _state(self, candidate: int) -> Array:
        state = np.empty(mujoco.mj_stateSize(self.model, _INTEGRATION))
        mujoco.mj_getState(self.model, self._datas[candidate], state, _INTEGRATION)
        return state

    def _command(self, candidate: int, targets: Array, signals: dict[str, Array]) -> Command:
        own = {name: values[candidate] for name, values in signals.items()}
        return Command(position=targets[candidate], kp=self._batch.kp, kd=self._batch.kd, signals=own)
