"""Our work around SONIC's two networks, and steps a second with them.

Where the real weights cannot be had, random networks of the same layer widths take their place.
bench_sonic.py [cpu|cuda]: with `cuda`, the peer is the same networks on all of the CPU's cores.
"""

import dataclasses
import os
import sys
import tempfile
import time
import timeit
from pathlib import Path

import numpy as np
from harness import show

from reenact.assets.store import is_available
from reenact.control.policy.actors import Actor
from reenact.control.sonic.batch import SonicBatch
from reenact.control.sonic.controller import Sonic
from reenact.control.sonic.model import SonicModel
from reenact.control.sonic.rebatch import batched_folder
from reenact.control.sonic.standing import standing_reference
from reenact.control.sonic.weights import weights_folder
from reenact.data import State
from reenact.robots import load_robot
from reenact.settings import ControlSettings

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.sonic import V1_1_HIDDEN, write_sonic

ROBOT = load_robot("g1")
REFERENCE = standing_reference(ROBOT, 3000)


def free(network: Actor, count: int) -> Actor:
    """In place of a network: it has the same layout, and costs nothing."""
    result = np.zeros((count, network.outputs))
    return dataclasses.replace(network, act=lambda _: result)


def without_networks(model: SonicModel, count: int) -> SonicModel:
    model.encoder, model.decoder = free(model.encoder, count), free(model.decoder, count)
    return model


def batch_seconds(model: SonicModel, count: int, calls: int, rounds: int = 7) -> float:
    rng, batch = np.random.default_rng(0), SonicBatch(model, "g1", ROBOT, count)
    batch.follow([REFERENCE])
    qpos = np.c_[np.tile(REFERENCE.root_pose[0], (count, 1)), rng.normal(0, 0.1, (count, 29))]
    arguments = qpos, rng.normal(0, 0.1, (count, 35)), rng.integers(0, 3000, count)
    return min(timeit.repeat(lambda: batch.step(*arguments), number=calls, repeat=rounds)) / calls


def main(folder: Path, device: str) -> None:
    sonic = Sonic(ROBOT, ControlSettings.of(policy=str(write_sonic(folder)), sonic_mode="g1"))
    without_networks(sonic.model, 1)
    state = State(0, 0, 0, 0.0, np.r_[REFERENCE.root_pose[0], ROBOT.home], np.zeros(35), ROBOT.layout)
    sonic.reset(REFERENCE, state)
    one = min(timeit.repeat(lambda: sonic.step(state), number=500, repeat=15, timer=time.perf_counter)) / 500 * 1e6
    show("SONIC v1.1, our work for one robot", f"{one:.0f} µs a tick", "60 µs", one <= 60)
    each = batch_seconds(without_networks(SonicModel(folder), 256), 256, 20) / 256 * 1e6
    show("at batch 256", f"{each:.1f} µs a robot, {one / each:.0f}× less", "5 µs", each <= 5)
    is_real = is_available("sonic-v1_1")
    networks = batched_folder(weights_folder(None) if is_real else write_sonic(folder / "wide", hidden=V1_1_HIDDEN))
    models = {each: SonicModel(networks, each, threads=os.cpu_count() or 1) for each in ("cpu", device)}
    for count in (1, 256, 4096):
        rates = {each: count / batch_seconds(model, count, 1 + 64 // count, 3) for each, model in models.items()}
        figure = ", ".join(f"{rate:,.0f} on {each}" for each, rate in rates.items())
        show(f"steps a second at batch {count}, {'real' if is_real else 'random'} weights", figure)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), "".join(sys.argv[1:]) or "cpu")
