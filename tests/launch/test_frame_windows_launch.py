"""The C++ component, beside a detector that takes whole frames."""

import array
import unittest

import cv2
import pytest

import full_ros  # noqa: F401

# isort: split
import launch_testing
from launch_ros.actions import ComposableNodeContainer, Node
from launch_ros.descriptions import ComposableNode
from sensor_msgs.msg import Image
from uav_detect_interfaces.msg import ObservationArray

from graph import header, open_graph
from launch import LaunchDescription
from samples import sample_frames
from uav_detect.io import ros_messages


@pytest.mark.launch_test
def generate_test_description():
    windows = ComposableNode(
        package="uav_detect_components",
        plugin="uav_detect::FrameWindows",
        remappings=[("image", "/camera")],
    )
    container = ComposableNodeContainer(
        package="rclcpp_components",
        executable="component_container",
        name="camera_process",
        namespace="",
        composable_node_descriptions=[windows],
    )
    detectors = [
        Node(
            package="uav_detect_py",
            executable="detector",
            namespace="whole",
            remappings=[("image", "/camera")],
        ),
        Node(
            package="uav_detect_py",
            executable="detector",
            namespace="crops",
            parameters=[{"frame_windows": "/frame_windows"}],
        ),
    ]
    return LaunchDescription([container, *detectors, launch_testing.actions.ReadyToTest()])


def encoded(index):
    """The encoding changes along the way, and the drone is often near an edge."""
    pixels = cv2.resize(sample_frames()[index][60:, 100:], (1080, 600))
    encoding, code = [
        ("bgr8", None),
        ("rgb8", cv2.COLOR_BGR2RGB),
        ("mono8", cv2.COLOR_BGR2GRAY),
        ("yuyv", cv2.COLOR_BGR2YUV_YUYV),
    ][index // 15]
    message = ros_messages.image(header(index), pixels)
    data = pixels if code is None else cv2.cvtColor(pixels, code)
    message.encoding, message.step, message.data = (
        encoding,
        data.strides[0],
        array.array("B", data.tobytes()),
    )
    return message


class WhileTheyRun(unittest.TestCase):
    def test_tracks_from_crops_agree_with_tracks_from_whole_frames(self):
        with open_graph() as graph:
            camera = graph.speak(Image, "/camera", listeners=2)
            whole, crops = (
                graph.listen(ObservationArray, f"/{name}/observations")
                for name in ("whole", "crops")
            )
            graph.connected("/whole/detector", "/crops/detector")
            graph.until(lambda: graph.status("/frame_windows"))
            for index in range(60):
                graph.exchange(camera, encoded(index), crops)
                graph.until(lambda: len(whole) == len(crops))
            assert sum(len(x.observations) for x in whole) > 50
            for first, second in zip(whole, crops, strict=True):
                assert (first.header, first.image_topic) == (second.header, second.image_topic)
                for one, other in zip(first.observations, second.observations, strict=True):
                    assert one.id == other.id
                    assert ros_messages.observation(one).box == pytest.approx(
                        ros_messages.observation(other).box, abs=0.5
                    )


@launch_testing.post_shutdown_test()
class Afterwards(unittest.TestCase):
    def test_every_process_exits_cleanly(self, proc_info):
        launch_testing.asserts.assertExitCodes(proc_info)
