"""ROS's own readers, where a full Jazzy is sourced."""

import numpy as np
import pytest

from reenact.wire.displays import encode_image

WHY = "needs a sourced Jazzy with {}, as in docker/Dockerfile"


def test_rosbag2_py_reads_a_trace(dance):
    rosbag2 = pytest.importorskip("rosbag2_py", reason=WHY.format("rosbag2_py"))
    from rclpy.serialization import deserialize_message
    from rosidl_runtime_py.utilities import get_message

    reader = rosbag2.SequentialReader()
    reader.open(rosbag2.StorageOptions(uri=str(dance / "trace")), rosbag2.ConverterOptions("", ""))
    kinds, states = {topic.name: get_message(topic.type) for topic in reader.get_all_topics_and_types()}, 0
    while reader.has_next():
        topic, data, _ = reader.read_next()
        assert isinstance(deserialize_message(data, kinds[topic]), kinds[topic])
        states += topic == "/sim/state"
    assert states == 400


def test_cv_bridge_reads_a_picture():
    bridge = pytest.importorskip("cv_bridge", reason=WHY.format("cv_bridge")).CvBridge()
    from rclpy.serialization import deserialize_message
    from sensor_msgs.msg import Image

    rgb = np.random.default_rng(0).integers(0, 256, (9, 15, 3), dtype=np.uint8)
    message = deserialize_message(encode_image(1.5, "eye", rgb), Image)
    assert np.array_equal(bridge.imgmsg_to_cv2(message, "bgr8"), rgb[..., ::-1])
