"""Settings of the retargeter."""

from reenact.settings.option import Options, option
from reenact.settings.scope import Scope

_TOOLS, _CLIPS = Scope.TOOL_PATHS, Scope.HAND_CLIPS
_MODES = ("auto", "absolute-table", "absolute-base", "anchored", "local-relative")
ORIENTATIONS = ("relative-start", "table-absolute")


class RetargetSettings(Options):
    retarget_mode: str = option(
        "auto", "how the gripper paths are mapped into the robot's frame", _TOOLS, choices=_MODES
    )
    tool: str | None = option(
        None,
        "which recorded tool drives which arm: left, or left:right, or several (default: by name)",
        _TOOLS,
        many=True,
    )
    absolute_orientation: str = option(
        "relative-start",
        "for paths on a table: start in the home pose's orientation, or keep the recorded one",
        _TOOLS,
        choices=ORIENTATIONS,
    )
    deployment_profile: str = option(
        "auto",
        "which table calibration to use; auto means local if that exists, else sim",
        _TOOLS,
        choices=("auto", "sim", "local"),
    )
    deployment_calibration: str | None = option(
        None, "table calibration file; overrides --deployment-profile", _TOOLS, path="input"
    )
    rig: str | None = option(None, "the lab's rig.yaml (default: config/rig.yaml)", _TOOLS, path="input")
    placement: str = option(
        "profile",
        "place the table as calibrated (profile), or where the IK error is smallest (auto)",
        _TOOLS,
        choices=("profile", "auto"),
    )
    solver: str = option(
        "trajectory",
        "solve IK over the whole episode (trajectory), or frame by frame (pyroki)",
        _TOOLS,
        choices=("trajectory", "pyroki"),
    )
    avoid_collisions: bool = option(False, "keep the arms clear of each other, the robot and the scene", _TOOLS)
    clearance_m: float = option(0.002, "the distance that --avoid-collisions keeps", _TOOLS, least=0.001, most=0.1)
    reach_limit: float | None = option(
        None, "limit the targets to this fraction of the arm's reach", _TOOLS, above=0, most=1
    )
    workspace_scale: float = option(1.0, "scale the tool paths by this factor", _TOOLS, above=0, most=10)
    gripper_max_width_m: float | None = option(None, "the recorded width that opens the gripper fully", _TOOLS, above=0)
    initial_position_tolerance_m: float = option(
        0.01, "largest allowed position error at the first frame", _TOOLS, above=0
    )
    approach_seconds: float = option(
        1.0, "length of the approach from the home pose, in videos", _TOOLS, least=0, most=60
    )
    table_z: float = option(0.75, "height of the table top, in metres", _CLIPS, least=0.05, most=2)
    settle_sec: float = option(
        2.0, "seconds for which the object drops onto the table before the clip", _CLIPS, least=0.1, most=60
    )
    no_settle: bool = option(False, "leave the object where it was recorded", _CLIPS)
    envelope: str | None = option(
        None,
        "controller whose reach is used to place the scene (default: the run's)",
        _CLIPS,
        choices=("decoupled", "sonic"),
    )
    supports: str = option(
        "infer",
        "whether to add the steps, seats and stands on which a whole-body motion rests",
        choices=("infer", "none"),
    )
    strict_ik: bool = option(False, "exit with status 1 if the IK error exceeds either threshold", Scope.IK)
    max_ik_position_error_m: float = option(0.03, "threshold of the IK position error in each frame", Scope.IK, above=0)
    max_ik_rotation_error_deg: float = option(
        45.0, "threshold of the IK rotation error in each frame", Scope.IK, above=0
    )
