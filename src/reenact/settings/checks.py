"""Settings of the checks behind the verdict."""

from reenact.settings.option import Options, option
from reenact.settings.scope import Scope


class CheckSettings(Options):
    max_drift_m: float = option(
        0.25,
        "largest distance of the base from the reference's path that needs no review",
        Scope.PHYSICS,
        Scope.FREE_BASE,
        above=0,
    )
    max_pose_error_m: float = option(
        0.15, "largest error of a link (relative to the base) or an object that needs no review", Scope.PHYSICS, above=0
    )
    max_joint_speed: float | None = option(
        None,
        "highest joint speed that needs no review, in rad/s (default: the robot's, else 6, or 20 for a floating base)",
        above=0,
    )
