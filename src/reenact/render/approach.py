"""The lead-in of a video: the robot moving from its home pose to the episode's first. It is drawn, never simulated."""

import dataclasses
from collections.abc import Iterable, Iterator

import numpy as np

from reenact.data import Reference, State
from reenact.errors import InputError


def with_approach(states: Iterable[State], reference: Reference | None) -> Iterator[State]:
    """The states of the ramp have negative ticks, and times before the first state's."""
    ramp = list(reference.approach) if reference and reference.approach is not None else []
    for state in states:
        for tick, joints in enumerate(ramp, -len(ramp)):
            if np.shape(joints) != state.joint_pos.shape:
                raise InputError("The trace's approach does not fit its robot. Leave it out with --plain.")
            qpos = state.qpos.copy()
            qpos[state.layout.qpos_index] = joints
            yield dataclasses.replace(state, tick=tick, time=state.time + tick / state.rates.control_hz, qpos=qpos)
        ramp = []
        yield state
