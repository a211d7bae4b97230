"""Settings of the perturbations under which a controller is tested."""

import math
import re

from reenact.errors import InputError, UnknownNameError
from reenact.settings.option import Options, option
from reenact.settings.scope import Scope

SIZES = {
    "push": (1.0, 10.0),
    "friction": (0.5, 1.0),
    "mass": (0.2, 0.9),
    "latency": (0.02, 1.0),
    "noise": (0.01, 1.0),
    "gains": (0.2, 0.9),
    "joints": (0.3, 0.9),
    "objects": (0.02, 1.0),
}
"""The default and the maximum size of each perturbation. docs/guides/evaluation.md gives their units."""


def parse_perturbations(text: str | None) -> dict[str, float]:
    """Return the sizes by name, from text such as `push=0.8,latency`. `+` may stand for the comma."""
    sizes: dict[str, float] = {}
    for part in re.split(r",|\+(?!\d)", text or "none"):
        name, _, given = (word.strip() for word in part.partition("="))
        if name == "none" and not given:
            continue
        if name not in SIZES:
            raise UnknownNameError(
                "perturbation", name, ["none", *SIZES], remedy="A size goes after it, as in push=0.8."
            )
        try:
            size = float(given or SIZES[name][0])
        except ValueError:
            size = math.nan
        if not 0 <= size <= SIZES[name][1] or name in sizes:
            raise InputError(f"--perturb {part.strip()}: give {name} once, with a size from 0 to {SIZES[name][1]:g}.")
        sizes[name] = size
    return sizes


class PerturbSettings(Options):
    perturb: str | None = option(
        None,
        f"perturbations to apply, each with an optional size, as in push=0.8,mass: {', '.join(SIZES)}",
        Scope.PHYSICS,
        many=True,
    )
    seed: int = option(0, "random seed of the perturbations", Scope.PERTURBING, least=0)

    def __post_init__(self) -> None:
        super().__post_init__()
        parse_perturbations(self.perturb)
