"""The optional parts of an episode. Every series has a row for each of its T frames."""

from dataclasses import dataclass, field
from typing import Any

from reenact.data.units import Array

OBJECT = "object"
"""The name of a hand clip's object, and of a motion's if its file gives it none."""
TERRAIN = "terrain"
"""The name of the fixed object that comes with a motion's file."""
SUPPORTS = ("step", "seat", "stand")
"""An object that was inferred from a motion has one of these names, followed by a number."""
SIMPLES_MODEL = "release"
"""The SONIC model whose tokens SIMPLE records and replays (its scripts/run_replay_wbc.sh)."""


@dataclass(frozen=True, kw_only=True)
class ToolPaths:
    """The paths of recorded grippers by name, such as `left` and `right`. IK turns them into joint positions."""

    poses: dict[str, Array]
    """(T, 7) pose of the tool centre point, in the table's frame unless `workspace` names another."""
    widths: dict[str, Array]
    """(T,) distance between the fingers, in metres."""
    openings: dict[str, Array] = field(default_factory=dict)
    """(T,) opening from 0 (closed) to 1 (open), if the gripper's encoder was recorded."""
    workspace: str | None = "table"
    """`table` or `base` if the poses are in a table's frame or the robot's own, else the tracker's frame by name."""
    links: dict[str, tuple[str, tuple[float, float, float]]] = field(default_factory=dict)
    """For a pose that is not the TCP's: the robot link whose axes it has, and its point in that link's frame."""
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
    """(T, 21, 3) keypoints in the world, in MediaPipe's order."""
    object: dict[str, Any] | None = None
    """The handled object, described with the keys of a scene file. Its path is the episode's `objects["object"]`."""
    side: str = "right"
    """The side of the first hand."""
    other_keypoints: Array | None = None
    """(T, 21, 3) keypoints of the hand on the other side."""

    @property
    def by_side(self) -> dict[str, Array | None]:
        """Each hand's keypoints, with the left hand first."""
        other = {"left" if self.side == "right" else "right": self.other_keypoints}
        return dict(sorted(({self.side: self.keypoints} | (other if self.other_keypoints is not None else {})).items()))


@dataclass(frozen=True)
class Tokens:
    """The motion in SONIC's latent space."""

    values: Array
    """(T, 64) quantised tokens. They are held between frames, never interpolated."""
    model: str | None = None
    """The SONIC model that made them. Each has a token space of its own."""


@dataclass(frozen=True)
class SceneChoice:
    """The scene in which an episode takes place."""

    name: str
    """The name of a built-in scene."""
    objects: dict[str, dict[str, Any]] = field(default_factory=dict)
    """Changed and added objects, described with the keys of a scene file."""
    lifts: str | None = None
    """The object that the robot must lift and hold, as the scene's task."""
    robot: tuple[float, float, float, float] | None = None
    """Where a fixed-base arm stands: x, y, z, and its heading in degrees. `objects` are then in the scene's frame."""
    brings: bool = False
    """Whether the objects are also added to any other scene that the user names, unless it has them by name."""


@dataclass(frozen=True, kw_only=True)
class Placement:
    """A table's pose, fitted to the tool paths of several episodes."""

    robot: str
    robot_from_table: dict[str, list[float]]
    """The pose as in a calibration file: `position`, and `quaternion` in xyzw."""
    episodes: list[int]


@dataclass(frozen=True)
class VideoClip:
    """Where an episode is in one camera's video. By the timestamps, episode time t is at `start + speed * t`.

    If the video has exactly one frame for each row, row n has frame n, whatever the timestamps say.
    """

    file: str
    """The video's path within the dataset's folder."""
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
    """Metadata about where an episode comes from."""

    dataset: str = ""
    """The dataset's absolute path, or its Hugging Face id."""
    robot_type: str | None = None
    """The robot type as the dataset states it."""
    robot: str | None = None
    """The robot to use if the user names none."""
    doubt: str = ""
    """Why `robot` is not set, if the data resembles a known robot's."""
    feature: str | None = None
    """The array whose columns are the episode's joints, as `--columns` would name it."""
    mapped_features: tuple[str, ...] = ()
    """The arrays that a column map reads."""
    places: tuple[int, ...] = ()
    """The index of each joint among the columns of `feature`, if some columns are left out."""
    videos: dict[str, VideoClip] = field(default_factory=dict)
    missing_videos: dict[str, VideoClip] = field(default_factory=dict)
    """The videos whose file is missing, although the same camera has files for other episodes."""
    start: float = 0.0
    """The second of the recorded episode that is time 0 here. `--start` makes it later than 0."""


@dataclass(frozen=True, kw_only=True)
class Demonstration:
    """The fields that an episode and its reference share."""

    objects: dict[str, Array] = field(default_factory=dict)
    """(T, 7) world pose of each object, by its name in the scene. A lone `box` selects the scene `large_box`."""
    object_joints: dict[str, Array] = field(default_factory=dict)
    """(T,) position of each hinge or slide of an object, by `OBJECT/JOINT`."""
    efforts: dict[str, Array] = field(default_factory=dict)
    """(T,) recorded effort of each joint, by name."""
    measured: dict[str, Array] = field(default_factory=dict)
    """(T,) measured position of each joint of the real robot, if the episode follows recorded actions."""
    origin: Origin = field(default_factory=Origin)
    """The source: its `dataset` path, `robot` and `videos`, and `start`, the recording's time that is 0 here."""
    tokens: Tokens | None = None
    """Recorded SONIC tokens."""
    scene: SceneChoice | None = None
    """The scene in which the demonstration takes place."""
    hands: str | None = None
    """The robot hands that the demonstration was made with."""
    policy: str | None = None
    """The file or folder of the policy that the motion came with."""
    tracks: dict[str, Array] = field(default_factory=dict)
    """Your own series of T rows, under any names. They are resampled linearly and reach your controller."""
    task: str = ""
    """The task description."""
    meta: dict[str, Any] = field(default_factory=dict)
    """Your own JSON values, under any names. They reach your controller unchanged."""
    notes: tuple[str, ...] = ()
    """The assumptions and conversions made so far. They are printed and saved."""
    inputs: dict[str, str] = field(default_factory=dict)
    """SHA-256 of each file read, by its name within the dataset."""
