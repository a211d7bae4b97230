"""The fields of the standard messages that a trace holds, so that it carries its own definitions."""

_MARKER_SHAPES = [
    *("ARROW", "CUBE", "SPHERE", "CYLINDER", "LINE_STRIP", "LINE_LIST", "CUBE_LIST", "SPHERE_LIST", "POINTS"),
    *("TEXT_VIEW_FACING", "MESH_RESOURCE", "TRIANGLE_LIST", "ARROW_STRIP"),
]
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
    "builtin_interfaces/Duration": ["int32 sec", "uint32 nanosec"],
    "std_msgs/ColorRGBA": ["float32 r", "float32 g", "float32 b", "float32 a"],
    "geometry_msgs/Point": ["float64 x", "float64 y", "float64 z"],
    "geometry_msgs/Pose": ["geometry_msgs/Point position", "geometry_msgs/Quaternion orientation"],
    "sensor_msgs/CompressedImage": ["std_msgs/Header header", "string format", "uint8[] data"],
    "visualization_msgs/UVCoordinate": ["float32 u", "float32 v"],
    "visualization_msgs/MeshFile": ["string filename", "uint8[] data"],
    "visualization_msgs/Marker": [
        *(f"int32 {shape}={number}" for number, shape in enumerate(_MARKER_SHAPES)),
        *("int32 ADD=0", "int32 MODIFY=0", "int32 DELETE=2", "int32 DELETEALL=3"),
        "std_msgs/Header header",
        "string ns",
        "int32 id",
        "int32 type",
        "int32 action",
        "geometry_msgs/Pose pose",
        "geometry_msgs/Vector3 scale",
        "std_msgs/ColorRGBA color",
        "builtin_interfaces/Duration lifetime",
        "bool frame_locked",
        "geometry_msgs/Point[] points",
        "std_msgs/ColorRGBA[] colors",
        "string texture_resource",
        "sensor_msgs/CompressedImage texture",
        "visualization_msgs/UVCoordinate[] uv_coordinates",
        "string text",
        "string mesh_resource",
        "visualization_msgs/MeshFile mesh_file",
        "bool mesh_use_embedded_materials",
    ],
    "visualization_msgs/MarkerArray": ["visualization_msgs/Marker[] markers"],
}


def definition_of(message_type: str) -> str:
    """In rosbag2's `ros2msg` form: the type's fields, then each type that it uses."""
    names = [message_type.replace("/msg/", "/")]
    for name in names:
        used = (field.split()[0].removesuffix("[]") for field in _FIELDS[name])
        names += [kind for kind in dict.fromkeys(used) if "/" in kind and kind not in names]
    first, *rest = ("\n".join(_FIELDS[name]) + "\n" for name in names)
    return first + "".join(f"{'=' * 80}\nMSG: {name}\n{text}" for name, text in zip(names[1:], rest, strict=True))
