"""The kinds of run to which a setting can be limited."""

from enum import StrEnum

NO_EFFECT = "has no effect on this run"


class Scope(StrEnum):
    """Each value completes the sentence "it is for …"."""

    TOOL_PATHS = "gripper recordings"
    HAND_CLIPS = "hand clips"
    IK = "episodes that IK solves"
    POLICY = "controllers that run a policy"
    SONIC = "the sonic controller"
    EXTERNAL = "an external controller"
    REFINING = "--refine or the planner"
    PERTURBING = "--perturb"
    PHYSICS = "runs in physics"
    FREE_BASE = "floating-base robots"
    DRAWING = "rendering, which --render turns on"
    PATH_TRACING = "the path tracers"
    RTX = "isaac and ovrtx"
    DATASET = "playing a dataset"
    SIMULATION = "a dataset or a drive"
    DRIVING = "driving"
    VIEWER = "the viewer, which view:=true starts"
    FOXGLOVE = "Foxglove, which foxglove:=true serves"


def absent_scopes(present: dict[Scope, object]) -> set[Scope]:
    """Return the scopes whose condition is false."""
    return {scope for scope, condition in present.items() if not condition}
