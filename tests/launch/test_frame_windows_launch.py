"""The C++ component, beside a detector that takes whole frames."""

import array
import unittest

import cv2
import numpy as np
import pytest

import full_ros  # noqa: F401

# isort: split
import launch_testing
from launch_ros.actions import ComposableNodeContainer, Node
from launch_ros.descriptions import ComposableNode
from sensor_msgs.msg import Image
from uav_detect_interfaces import msg
from uav_detect_interfaces.srv import GetWindows

from graph import header, open_graph
from launch import LaunchDescription
from samples import sample_frames
from uav_detect.frame import Window, cut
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
                graph.listen(msg.ObservationArray, f"/{name}/observations")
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

    def test_windows_past_the_edge_of_an_odd_sized_frame_have_the_pixels_of_cut(self):
        pixels = np.random.default_rng(0).integers(0, 256, (203, 301, 3), np.uint8)
        windows = [
            Window(left, top, 160 * step, 112 * step, 160, 112)
            for step in (1, 2, 3, 8)
            for left, top in ((0, 0), (-24, -48), (-5, 7), (299, 0))
        ]
        with open_graph() as graph:
            notices = graph.listen(msg.FrameNotice, "/frame_windows/frames")
            camera = graph.speak(Image, "/camera", listeners=2)
            image = ros_messages.image(header(99), pixels)
            graph.until(lambda: camera.publish(image) or notices)
            for window in windows:
                wanted = {"stamp": image.header.stamp, "windows": [msg.Window(**window._asdict())]}
                answer = graph.call(GetWindows, "/frame_windows/get_windows", **wanted)
                # The two languages may have different builds of OpenCV.
                difference = np.array(answer.pixels, int) - cut(pixels, window).ravel()
                assert np.abs(difference).max() <= 1, window


@launch_testing.post_shutdown_test()
class Afterwards(unittest.TestCase):
    def test_every_process_exits_cleanly(self, proc_info):
        launch_testing.asserts.assertExitCodes(proc_info)
