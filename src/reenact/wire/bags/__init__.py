"""Reading other people's ROS 1 and ROS 2 bags, with no ROS."""

ROS2_SUFFIXES = (".mcap", ".db3", ".mcap.zstd", ".db3.zstd")


def is_ros2_storage(name: str) -> bool:
    return name.endswith(ROS2_SUFFIXES) and not name.startswith(".")
