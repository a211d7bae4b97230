"""Settings of what is played: the dataset, and the robot and scene."""

from reenact.settings.option import Options, option

JOINT_LAYOUTS = ("g1", "g1-isaac", "gmt", "unitree-23", "unitree-23-isaac", "t1", "t1-23", "h1", "h1-isaac")
COLLISIONS = ("auto", "hull", "parts")


class DatasetSettings(Options):
    dataset: str = option(
        "sample:dance", "a file, a folder, a Hugging Face dataset id, or a sample such as sample:dance", path="any"
    )
    episode: str = option("0", "episodes to play: 0, or 0,3,7-9, or all", many=True)
    start: float | None = option(None, "start each episode at this time, in seconds", least=0)
    duration: float | None = option(None, "play only this many seconds of each episode", above=0)
    source: str = option("state", "follow the recorded states or the recorded actions", choices=("state", "action"))
    columns: str | None = option(None, "a YAML file that maps columns to joints or to tool poses", path="input")
    motor_calibration: str | None = option(
        None, "SO-100, SO-101 and Koch: LeRobot's calibration JSON; for two arms, LEFT,RIGHT", path="any", many=True
    )
    topic: str | None = option(None, "a bag's joint state topic (default: the only one, else /joint_states)")
    command_topic: str | None = option(None, "a bag's joint command topic, for --source action")
    assets: str | None = option(
        None, "folders with the meshes of a bag's robot, separated by commas", path="any", many=True
    )
    source_fps: float | None = option(
        None, "frame rate of the dataset; overrides its own rate or timestamps", above=0, most=10_000
    )
    quat_order: str | None = option(None, "quaternion order of a file that does not state it", choices=("wxyz", "xyzw"))
    angle_unit: str | None = option(None, "unit of the dataset's joint angles", choices=("rad", "deg"))
    length_unit: str | None = option(None, "unit of the dataset's positions", choices=("m", "cm", "mm"))
    joint_layout: str | None = option(
        None, "joint order of a motion file that does not name its joints", choices=JOINT_LAYOUTS
    )
    skeleton: str | None = option(
        None, "human motion: a YAML file that gives the bone names, up axis or unit", path="input"
    )
    format: str | None = option(None, "the dataset's format, or your own reader as my_package:Class", plugin=True)
    clip_keys: str | None = option(
        None, "hand clips: a YAML file that maps reenact's array names to those in your file", path="input"
    )
    object: str | None = option(
        None,
        "mesh, URDF or MJCF of the object in a hand clip or a motion; a motion also takes a folder of them",
        path="input",
    )
    object_mass: float | None = option(None, "mass of the object in kg; overrides its file", above=0, most=999)
    collision: str = option(
        "auto",
        "collision shape of the object: its convex hull, or convex parts; auto uses parts if it is concave",
        choices=COLLISIONS,
    )
    controller_tcp_calibration: str | None = option(
        None, "HandUMI: controller-to-TCP calibration file; overrides all others", path="input"
    )
    use_dataset_tcp_calibration: bool = option(
        False, "HandUMI: use the calibration stored in the dataset even if it names no tool"
    )
    controller_device: str | None = option(
        None, "HandUMI: the tracking device of a dataset that does not state it", choices=("pico", "meta")
    )
    max_gap_seconds: float = option(0.25, "HandUMI: longest tracking loss to interpolate over", least=0)


class WholeDatasetSettings(DatasetSettings):
    """Dataset settings for the jobs that process all episodes by default."""

    dataset: str = option("", "a file, a folder, a Hugging Face dataset id, or a sample", path="any")
    episode: str = option("all", "episodes to use: 0, or 0,3,7-9, or all", many=True)


class ModelSettings(Options):
    robot: str | None = option(
        None,
        "a built-in robot, menagerie:NAME, or a URDF, xacro, MJCF or YAML file (default: the dataset's, else g1)",
        path="file",
    )
    hands: str | None = option(
        None,
        "none, dex3, inspire, wuji, or a hand's URDF, MJCF, YAML or Menagerie name (default: the episode's)",
        path="file",
    )
    scene: str | None = option(None, "a built-in scene or a YAML file (default: the episode's or robot's)", path="file")

    def robot_for(self, datasets_own: str | None = None) -> str:
        return self.robot or datasets_own or "g1"
