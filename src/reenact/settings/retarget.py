"""Settings of the retargeter."""

from dataclasses import dataclass

from reenact.settings.option import Options, option


@dataclass(frozen=True, kw_only=True)
class RetargetSettings(Options):
    robot: str = option("g1", "a built-in robot, or a YAML file")
    retarget_mode: str = option(
        "auto",
        "how tool paths are put into the robot's world",
        choices=("auto", "absolute-table", "anchored", "local-relative"),
    )
    absolute_orientation: str = option(
        "relative-start",
        "in absolute-table: start in the home pose's orientation, or keep the recorded one",
        choices=("relative-start", "table-absolute"),
    )
    deployment_profile: str = option(
        "auto", "the table's calibration; auto is local where there is one", choices=("auto", "sim", "local")
    )
    deployment_calibration: str | None = option(None, "a table calibration file in place of any profile")
    rig: str | None = option(None, "the lab's rig.yaml (default: config/rig.yaml)")
    placement: str = option(
        "profile", "put the table where the calibration says, or where IK does best", choices=("profile", "auto")
    )
    solver: str = option("trajectory", "IK over the whole episode, or frame by frame", choices=("trajectory", "pyroki"))
    reach_limit: float | None = option(None, "keep targets within this share of each arm's reach", above=0, most=1)
    workspace_scale: float = option(1.0, "scale the tool paths by this factor", above=0, most=10)
    gripper_max_width_m: float | None = option(None, "the recorded width that opens the gripper fully", above=0)
    initial_position_tolerance_m: float = option(0.01, "how near the tools must come to their first targets", above=0)
    approach_seconds: float = option(1.0, "length of the video's lead-in from the home pose", least=0, most=60)
    table_z: float = option(0.75, "clips: the height of the table's top", least=0.05, most=2)
    settle_sec: float = option(2.0, "clips: how long the object drops onto the table first", least=0.1, most=60)
    no_settle: bool = option(False, "clips: leave the object where it was recorded")
    strict_ik: bool = option(False, "exit with status 1 if IK passes either threshold")
    max_ik_position_error_m: float = option(0.03, "the threshold of a frame's position error", above=0)
    max_ik_rotation_error_deg: float = option(45.0, "the threshold of a frame's rotation error", above=0)
