"""Every topic of the graph, and the small JSON messages by which the nodes keep in step. Names are relative."""

from dataclasses import dataclass

from reenact.data import ControllerInfo

MAX_UNFLUSHED_TICKS = 250
"""How far physics may run ahead of what the recorder has written."""
BAG_PLAY_DEPTH = 10
"""How many messages of a latched topic `ros2 bag play` keeps, whatever depth the bag states."""
RESET = "reset"
"""The prefix of the failure on `sim/result` when the episode is about to restart."""
KEPT_RESULTS = 1000
"""How many episodes' results a subscriber that comes late can ask for."""

_STRING, _ARRAYS, _BYTES = "std_msgs/msg/String", "std_msgs/msg/Float64MultiArray", "std_msgs/msg/UInt8MultiArray"


@dataclass(frozen=True)
class Topic:
    """A reliable topic. If `latched`, late subscribers receive its last `depth` messages."""

    name: str
    type: str
    latched: bool = False
    depth: int = 1


@dataclass(frozen=True)
class BundleTopics:
    header: Topic
    chunk: Topic

    @classmethod
    def named(cls, name: str) -> "BundleTopics":
        return cls(Topic(f"{name}/header", _STRING, latched=True), Topic(f"{name}/chunk", _ARRAYS, True, 10_000))


PLAYLIST = Topic("playlist", _STRING, latched=True)
EPISODE = BundleTopics.named("episode")
REFERENCE = BundleTopics.named("reference")
REFERENCE_BATCH = Topic("reference/chunk_batch", _BYTES, latched=True, depth=BAG_PLAY_DEPTH)
"""Only in traces: a second copy of a long reference, in few enough messages for `ros2 bag play` to latch."""
REFERENCE_PATHS = Topic("reference/paths", "visualization_msgs/msg/MarkerArray", latched=True)
DIAGNOSTICS = Topic("diagnostics", "diagnostic_msgs/msg/DiagnosticArray", latched=True)
CONTROLLER_INFO = Topic("controller/info", _STRING, latched=True)

SCENE = Topic("sim/scene", _STRING, latched=True)
STATE = Topic("sim/state", _ARRAYS, latched=True, depth=10)
COMMAND = Topic("sim/command", _ARRAYS, depth=10)
TICKS = Topic("sim/ticks", _BYTES, latched=True, depth=MAX_UNFLUSHED_TICKS + 1)
RESULT = Topic("sim/result", _STRING, latched=True)
RECORDER_STATUS = Topic("recorder/status", _STRING, latched=True, depth=100)
RENDERER_READY = Topic("renderer/ready", _STRING, latched=True)

CLOCK = Topic("clock", "rosgraph_msgs/msg/Clock", depth=10)
JOINT_STATES = Topic("joint_states", "sensor_msgs/msg/JointState", depth=10)
TF = Topic("tf", "tf2_msgs/msg/TFMessage", depth=100)
ROBOT_DESCRIPTION = Topic("robot_description", _STRING, latched=True)


def image_topic(camera: str) -> Topic:
    return Topic(f"camera/{camera}/image_raw", "sensor_msgs/msg/Image", depth=2)


def recorded_image_topic(camera: str) -> Topic:
    return Topic(f"recorded/{camera}/image_raw", "sensor_msgs/msg/Image", depth=2)


def camera_info_topic(camera: str) -> Topic:
    return Topic(f"camera/{camera}/camera_info", "sensor_msgs/msg/CameraInfo", depth=2)


@dataclass(frozen=True)
class Playlist:
    episodes: tuple[int, ...]


@dataclass(frozen=True)
class ControllerReady:
    episode: int
    controller: ControllerInfo


@dataclass(frozen=True)
class RendererReady:
    episode: int


@dataclass(frozen=True)
class RecorderStatus:
    episode: int
    flushed: int
    """How many states are in the file."""
    closed: bool = False
    again: bool = False
    """Whether the episode was reset and will restart."""

    @property
    def finished(self) -> bool:
        return self.closed and not self.again
