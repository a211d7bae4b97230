"""Checks of the numbers that every export format holds."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from reenact.control.policy.spec import LARGEST, MAX_HISTORY
from reenact.data import CONTROL_HZ, Array
from reenact.errors import InputError

OWN_SPEC = "Describe the policy in a spec YAML, as docs/guides/policies.md shows."
# unitree_rl_mjlab trains with no gait phase below this command.
MJLAB_STANDS_BELOW = 0.1


def per_joint(source: object, key: str, values: Any, count: int) -> Array:
    """Return an array (count,) from that many numbers, or from one for all."""
    try:
        numbers = np.broadcast_to(np.array(values, dtype=np.float64), count).copy()
    except (TypeError, ValueError):
        raise InputError(f"{source}: its {key} is not a number for each of its {count} joints.") from None
    if not (np.abs(numbers) <= LARGEST).all():
        raise InputError(f"{source}: its {key} holds a value that is not finite, or is huge. Export it again.")
    return numbers


def gains(source: object, key: str, values: Any, count: int) -> Array:
    numbers = per_joint(source, key, values, count)
    if (numbers < 0).any() or not numbers.any():
        raise InputError(f"{source}: its {key} is negative, or zero for all joints. Give the gains in a spec YAML.")
    return numbers


def unique(source: object, joints: Sequence[str]) -> tuple[str, ...]:
    for name, count in Counter(joints).items():
        if count > 1:
            raise InputError(f"{source} names the joint {name!r} twice. Keep one.")
    return tuple(joints)


def history_length(source: object, term: str, length: float) -> int:
    """Return a validated history length of at least 1. Isaac Lab and mjlab write 0 for no history."""
    if not 0 <= length <= MAX_HISTORY or length % 1:
        raise InputError(f"{source}: the history of {term} is {length:g} ticks long, and the limit is {MAX_HISTORY}.")
    return max(1, int(length))


def check_rate(source: object, hertz: float) -> None:
    if not abs(hertz - CONTROL_HZ) < 0.01:
        raise InputError(f"{source}: the policy was trained at {hertz:.4g} Hz, and reenact runs it at {CONTROL_HZ}.")
