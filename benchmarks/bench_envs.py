"""The vector environment against bare MuJoCo on all cores, and against Gymnasium's SyncVectorEnv.

All three play the scripted grasp's episode from the same seeds, in turn, and the best of the rounds counts.
"""

import os
import time
from concurrent.futures import ThreadPoolExecutor

import gymnasium
import mujoco
import numpy as np
from harness import show

from reenact.data import DEFAULT_RATES
from reenact.learn import SONIC_MANIP
from reenact.learn.scripted import ScriptedGrasp

COUNT, ROUNDS = 32, 3
CORES = len(os.sched_getaffinity(0))


def play(envs: gymnasium.vector.VectorEnv, actions: list[np.ndarray]) -> float:
    envs.reset(seed=0)
    began = time.perf_counter()
    for action in actions:
        envs.step(action)
    return time.perf_counter() - began


def bare(envs: gymnasium.vector.VectorEnv) -> float:
    """The same commands with nothing between the steps, and no thread waiting for another; plus the inference."""
    worlds, legs = envs.task.worlds, envs.task.actions.body.legs
    jobs = []
    for simulation in worlds.worlds:
        start, commands = np.array(simulation.header.initial_state), simulation.commands
        mujoco.mj_setState(
            worlds.model, data := mujoco.MjData(worlds.model), start, mujoco.mjtState.mjSTATE_INTEGRATION
        )
        jobs.append((data, [command.kp * command.position + command.torque for command in commands]))

    def roll(job: tuple[mujoco.MjData, list[np.ndarray]]) -> None:
        data, ctrl = job[0], job[0].ctrl
        for ctrl[:] in job[1]:
            mujoco.mj_step(worlds.model, data, DEFAULT_RATES.steps_per_frame)

    began = time.perf_counter()
    with ThreadPoolExecutor(CORES) as pool:
        list(pool.map(roll, jobs))
    for _ in jobs[0][1]:
        legs.policy.actor.act(legs.policy.observation.rows)
    seconds = time.perf_counter() - began
    assert all(np.array_equal(data.qpos, qpos) for (data, _), qpos in zip(jobs, worlds.qpos, strict=True))
    return seconds


def main() -> None:
    ours, sync = (gymnasium.make_vec(SONIC_MANIP, COUNT, mode) for mode in ("vector_entry_point", "sync"))
    script, observations, actions = ScriptedGrasp(ours.task), ours.reset(seed=0)[0], []
    for _ in range(ours.task.max_steps):
        actions.append(script(observations))
        observations = ours.step(actions[-1])[0]
    vector, floor, single = np.min(
        [(play(ours, actions), bare(ours), play(sync, actions)) for _ in range(ROUNDS)], axis=0
    )
    show(f"{COUNT} environments on {CORES} cores", f"{COUNT * len(actions) / vector:.0f} steps/s")
    show("share of bare MuJoCo plus inference", f"{floor / vector:.0%}", "80%", floor / vector >= 0.8)
    show("against SyncVectorEnv", f"{single / vector:.2f}×", "1.7×", single / vector >= 1.7)


if __name__ == "__main__":
    main()
