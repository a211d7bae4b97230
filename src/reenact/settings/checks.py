"""Settings of the checks behind the verdict."""

from reenact.settings.option import Options, option
from reenact.settings.scope import Scope


class CheckSettings(Options):
    max_drift_m: float = option(
        0.25, "how far the base may stray before a run needs review", Scope.PHYSICS, Scope.FREE_BASE, above=0
    )
    max_pose_error_m: float = option(
        0.15, "how far a link, relative to the base, or an object may be from the reference", Scope.PHYSICS, above=0
    )
    max_joint_speed: float | None = option(
        None, "rad/s past which a motion needs review (default: the robot's, else 6, or 20 if it is free)", above=0
    )
