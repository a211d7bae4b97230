"""Settings of what is played: the dataset, and the robot and scene."""

from reenact.settings.option import Options, option

JOINT_LAYOUTS = ("g1", "g1-isaac", "gmt", "unitree-23", "unitree-23-isaac", "t1", "t1-23", "h1", "h1-isaac")
COLLISIONS = ("auto", "hull", "parts")


class DatasetSettings(Options):
    dataset: str = option(
        "sample:dance", "a file, a folder, a Hugging Face dataset id, or a sample such as sample:dance", path="any"
    )
    episode: str = option("0", "episodes to play: 0, or 0,3,7-9, or all", many=True)
    start: float | None = option(None, "begin at this second of each episode", least=0)
    duration: float | None = option(None, "play only so many seconds", above=0)
    source: str = option("state", "the LeRobot column to follow", choices=("state", "action"))
    columns: str | None = option(None, "a YAML file that maps columns to joints or to tool poses", path="input")
    motor_calibration: str | None = option(
        None, "SO-100, SO-101 and Koch: LeRobot's calibration JSON; for two arms, LEFT,RIGHT", path="any", many=True
    )
    topic: str | None = option(None, "a bag's joint states (default: /joint_states, or the only such topic)")
    command_topic: str | None = option(None, "a bag's joint commands, which --source action follows")
    assets: str | None = option(None, "folders with the meshes of a bag's robot, by commas", path="any", many=True)
    source_fps: float | None = option(
        None, "frame rate of the dataset, in place of any that it states", above=0, most=10_000
    )
    quat_order: str | None = option(None, "quaternion order of a file that does not state it", choices=("wxyz", "xyzw"))
    angle_unit: str | None = option(None, "unit of the dataset's joint angles", choices=("rad", "deg"))
    length_unit: str | None = option(None, "unit of the dataset's positions", choices=("m", "cm", "mm"))
    joint_layout: str | None = option(
        None, "the order of a motion's joints, where the file does not name them", choices=JOINT_LAYOUTS
    )
    skeleton: str | None = option(None, "human motion: a YAML file with the rig's bones, up axis or unit", path="input")
    format: str | None = option(None, "the dataset's format, or your own reader as my_package:Class", plugin=True)
    clip_keys: str | None = option(
        None, "clips: a YAML file that maps our keys to those of another export", path="input"
    )
    object: str | None = option(
        None, "the mesh, URDF or MJCF of a clip's or a motion's object; for motions, or a folder of them", path="input"
    )
    object_mass: float | None = option(None, "that object's mass in kg, in place of its own", above=0, most=999)
    collision: str = option(
        "auto",
        "that object collides by its convex hull, or in parts (auto: if concave)",
        choices=COLLISIONS,
    )
    controller_tcp_calibration: str | None = option(
        None, "HandUMI: a controller-to-TCP file in place of any other", path="input"
    )
    use_dataset_tcp_calibration: bool = option(False, "HandUMI: take the dataset's snapshot even if it names no tool")
    controller_device: str | None = option(
        None, "HandUMI: the tracking device of a dataset that does not state it", choices=("pico", "meta")
    )
    max_gap_seconds: float = option(0.25, "HandUMI: the longest tracking loss that is bridged", least=0)


class WholeDatasetSettings(DatasetSettings):
    """For the jobs that take every episode unless they are told otherwise."""

    dataset: str = option("", "a file, a folder, a Hugging Face dataset id, or a sample", path="any")
    episode: str = option("all", "episodes to take: 0, or 0,3,7-9, or all", many=True)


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
