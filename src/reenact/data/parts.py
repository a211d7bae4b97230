"""The optional parts of an episode. Every series has a row for each of its T frames."""

from dataclasses import dataclass, field
from typing import Any

from reenact.data.units import Array

OBJECT = "object"
"""The name of a hand clip's object, and of a motion's if its file gives it none."""
TERRAIN = "terrain"
"""The name of the fixed object that a motion's file brings."""
SUPPORTS = ("step", "seat", "stand")
"""An object that was inferred from a motion is named for one of these, with a number."""
SIMPLES_MODEL = "release"
"""The SONIC model whose tokens SIMPLE records and replays (its scripts/run_replay_wbc.sh)."""


@dataclass(frozen=True, kw_only=True)
class ToolPaths:
    """Grippers, by name: `left` and `right` of a pair. IK turns them into joint positions."""

    poses: dict[str, Array]
    """(T, 7) the tool centre point in the recording's workspace."""
    widths: dict[str, Array]
    """(T,) between the fingers, in metres."""
    openings: dict[str, Array] = field(default_factory=dict)
    """(T,) from 0 (closed) to 1 (open), where the gripper's encoder was recorded."""
    workspace: str | None = "table"
    """`table` or `base` if the poses are in a table's frame or the robot's own, else the tracker's frame by name."""
    links: dict[str, tuple[str, tuple[float, float, float]]] = field(default_factory=dict)
    """Where a pose is not the tool centre point's: the robot's link whose axes it has, and the point in that frame."""
    source_tool: dict[str, Any] = field(default_factory=dict)
    """The robot, gripper, tracking `device` and mount that the recording names."""
    tcp_calibration: dict[str, Any] = field(default_factory=dict)
    bridged_frames: dict[str, list[tuple[int, int]]] = field(default_factory=dict)
    """The first and last frame of each loss of tracking that the reader interpolated."""


@dataclass(frozen=True, kw_only=True)
class HandMotion:
    """One or two hands with no body. The episode's joints, if it has any, are the first hand's fingers."""

    root_pose: Array | None = None
    """(T, 7) world pose of the hand's root link."""
    keypoints: Array | None = None
    """(T, 21, 3) world positions, in MediaPipe's order."""
    object: dict[str, Any] | None = None
    """What it handles, in the keys of a scene's file. Its path is the episode's `objects["object"]`."""
    side: str = "right"
    """Of the first hand."""
    other_keypoints: Array | None = None
    """(T, 21, 3) of the hand on the other side."""

    @property
    def by_side(self) -> dict[str, Array | None]:
        """Each hand's keypoints, with the left hand first."""
        other = {"left" if self.side == "right" else "right": self.other_keypoints}
        return dict(sorted(({self.side: self.keypoints} | (other if self.other_keypoints is not None else {})).items()))


@dataclass(frozen=True)
class Tokens:
    """The motion in SONIC's latent space."""

    values: Array
    """(T, 64), quantised."""
    model: str | None = None
    """The SONIC model that made them. Each has a token space of its own."""


@dataclass(frozen=True)
class SceneChoice:
    """The scene in which an episode takes place."""

    name: str
    """A built-in scene."""
    objects: dict[str, dict[str, Any]] = field(default_factory=dict)
    """Changes and additions to its objects, in the keys of a scene's file."""
    lifts: str | None = None
    """The object that the robot must lift and hold, as the scene's task."""
    robot: tuple[float, float, float, float] | None = None
    """Where a fixed-base arm stands: x, y, z, and its heading in degrees. `objects` are then in the scene's frame."""
    brings: bool = False
    """Whether its objects also go into any other scene that the user names, and that has none of their names."""


@dataclass(frozen=True, kw_only=True)
class Placement:
    """A table's pose, fitted to the tool paths of several episodes."""

    robot: str
    robot_from_table: dict[str, list[float]]
    """As a calibration file has it: `position`, and `quaternion` in xyzw."""
    episodes: list[int]


@dataclass(frozen=True)
class VideoClip:
    """Where a whole episode is in one camera's video. By its timestamps, its time t is at `start + speed * t`.

    If the video has exactly one frame for each row, row n has frame n, whatever the timestamps say.
    """

    file: str
    """Within the dataset's folder."""
    start: float = 0.0
    speed: float = 1.0
    from_timestamp: float = 0.0
    to_timestamp: float | None = None
    """The episode's frames lie between these two seconds of the video. None is the end of the file."""
    rows: int = 0
    """How many rows the episode has; 0 if that is not known."""
    seconds: float = 0.0
    """The time of its last row."""


@dataclass(frozen=True, kw_only=True)
class Origin:
    """What a dataset says of an episode beside its numbers."""

    dataset: str = ""
    """Its absolute path, or its id on the hub."""
    robot_type: str | None = None
    """In the dataset's own words."""
    robot: str | None = None
    """The robot to take where the user names none."""
    doubt: str = ""
    """Why it has no `robot`, where it resembles the recordings of one."""
    feature: str | None = None
    """The array whose columns are the episode's joints, as `--columns` would name it."""
    mapped_features: tuple[str, ...] = ()
    """The arrays that a column map reads."""
    places: tuple[int, ...] = ()
    """Of the joints among that array's columns, where some are left out."""
    videos: dict[str, VideoClip] = field(default_factory=dict)
    missing_videos: dict[str, VideoClip] = field(default_factory=dict)
    """Those whose file is not there, although the same camera has files for other episodes."""
    start: float = 0.0
    """The second of the recorded episode that is time 0 here. `--start` makes it later than 0."""


@dataclass(frozen=True, kw_only=True)
class Demonstration:
    """What an episode and its reference both have."""

    objects: dict[str, Array] = field(default_factory=dict)
    """(T, 7) world pose of each object, by its name in the scene."""
    object_joints: dict[str, Array] = field(default_factory=dict)
    """(T,) position of each hinge or slide of an object, by its name in the scene."""
    efforts: dict[str, Array] = field(default_factory=dict)
    """(T,) as recorded, by joint."""
    measured: dict[str, Array] = field(default_factory=dict)
    """(T,) where the real robot's joints were, in an episode that follows the commands that it was given."""
    origin: Origin = field(default_factory=Origin)
    tokens: Tokens | None = None
    scene: SceneChoice | None = None
    hands: str | None = None
    """The hands that it was made with."""
    policy: str | None = None
    """The file or folder of the policy that the motion came with."""
    tracks: dict[str, Array] = field(default_factory=dict)
    """Any other series of T rows, such as those that a policy observes. They are resampled linearly."""
    task: str = ""
    meta: dict[str, Any] = field(default_factory=dict)
    """Any JSON values that your own reader hands to your own controller."""
    notes: tuple[str, ...] = ()
    """Every choice made for the user so far. They are printed and saved."""
    inputs: dict[str, str] = field(default_factory=dict)
    """SHA-256 of each file read, by its name within the dataset."""
