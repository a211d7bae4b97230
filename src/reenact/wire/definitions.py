"""The fields of the standard messages that a trace holds, so that it carries its own definitions."""

_FIELDS = {
    "builtin_interfaces/Time": ["int32 sec", "uint32 nanosec"],
    "std_msgs/Header": ["builtin_interfaces/Time stamp", "string frame_id"],
    "std_msgs/String": ["string data"],
    "std_msgs/MultiArrayDimension": ["string label", "uint32 size", "uint32 stride"],
    "std_msgs/MultiArrayLayout": ["std_msgs/MultiArrayDimension[] dim", "uint32 data_offset"],
    "std_msgs/Float64MultiArray": ["std_msgs/MultiArrayLayout layout", "float64[] data"],
    "sensor_msgs/JointState": [
        "std_msgs/Header header",
        "string[] name",
        "float64[] position",
        "float64[] velocity",
        "float64[] effort",
    ],
    "geometry_msgs/Vector3": ["float64 x", "float64 y", "float64 z"],
    "geometry_msgs/Quaternion": ["float64 x 0", "float64 y 0", "float64 z 0", "float64 w 1"],
    "geometry_msgs/Transform": ["geometry_msgs/Vector3 translation", "geometry_msgs/Quaternion rotation"],
    "geometry_msgs/TransformStamped": [
        "std_msgs/Header header",
        "string child_frame_id",
        "geometry_msgs/Transform transform",
    ],
    "tf2_msgs/TFMessage": ["geometry_msgs/TransformStamped[] transforms"],
}


def definition_of(message_type: str) -> str:
    """In rosbag2's `ros2msg` form: the type's fields, then each type that it uses."""
    names = [message_type.replace("/msg/", "/")]
    for name in names:
        used = (field.split()[0].removesuffix("[]") for field in _FIELDS[name])
        names += [kind for kind in dict.fromkeys(used) if "/" in kind and kind not in names]
    first, *rest = ("\n".join(_FIELDS[name]) + "\n" for name in names)
    return first + "".join(f"{'=' * 80}\nMSG: {name}\n{text}" for name, text in zip(names[1:], rest, strict=True))
