"""One episode for each robot of a task, and the rates over them."""

from collections.abc import Callable
from typing import Any

import numpy as np

from reenact.data import Array
from reenact.learn.lift import Lift

type PolicyFunction = Callable[[Any], Array]


def evaluate(
    task: Lift, policy: PolicyFunction, first_seed: int, at_end: Callable[[int], object] = lambda index: None
) -> dict[str, float]:
    """Run one episode per robot, with seed `first_seed + i`, and return the rates.

    `at_end(i)` is called as each ends.
    """
    task.reset(np.arange(task.count), [np.random.default_rng(first_seed + index) for index in range(task.count)])
    running, returns, final = np.ones(task.count, bool), np.zeros(task.count), task.results()
    while running.any():
        rewards, terminated, truncated = task.step(policy(task.observe()))
        returns += rewards * running
        for name, values in task.results().items():
            final[name][running] = values[running]
        for index in np.flatnonzero(running & (terminated | truncated)):
            running[index] = False
            at_end(int(index))
    return rates_of(final) | {"return": float(returns.mean())}


def rates_of(results: dict[str, Any]) -> dict[str, float]:
    """Return the rates over episodes, from arrays with one value per episode."""
    mean = {name: float(values.astype(float).mean()) for name, values in results.items()}
    rates = {"balance": 1 - mean["fell"], "reach": mean["reached"], "contact": mean["touched"], "lift": mean["success"]}
    return {"episodes": len(results["success"]), **rates, "lift_height_m": mean["lift_m"]}


def rates_text(rates: dict[str, float]) -> str:
    count = round(rates["episodes"])
    shares = ", ".join(f"{name} {round(rates[name] * count)}/{count}" for name in ("balance", "reach", "lift"))
    return f"{shares}, mean return {rates['return']:.2f}"
