"""Two ground stations side by side, managed with the ros2 command."""

import unittest

import pytest

import full_ros

# isort: split
import launch_testing
from launch.actions import GroupAction
from launch_ros.actions import LoadComposableNodes
from launch_ros.descriptions import ComposableNode
from lifecycle_msgs.msg import Transition
from sensor_msgs.msg import Image
from tf2_msgs.msg import TFMessage
from uav_detect_interfaces.msg import TargetArray

from graph import header, open_graph
from launch import LaunchDescription
from samples import sample_frames
from uav_detect.io import ros_messages


@pytest.mark.launch_test
def generate_test_description():
    stations = [
        GroupAction(
            [full_ros.include("ground_station", namespace=side, airframe=airframe, vicon="off")]
        )
        for side, airframe in (("left", "ardrone2"), ("right", "tello"))
    ]
    follower = ComposableNode(
        package="uav_detect_py", plugin="uav_detect::Follower", name="follower", namespace="left"
    )
    later = LoadComposableNodes(
        target_container="/left/container", composable_node_descriptions=[follower]
    )
    return LaunchDescription([*stations, later, launch_testing.actions.ReadyToTest()])


class WhileTheyRun(unittest.TestCase):
    def test_a_their_topics_and_frames_do_not_collide(self):
        with open_graph() as graph:
            camera = graph.speak(Image, "/camera/image_raw", listeners=2)
            graph.calibrate(topic="/camera/camera_info")
            graph.connected(
                *(
                    f"/{side}/{name}"
                    for side in ("left", "right")
                    for name in ("detector", "geometry")
                )
            )
            transforms = graph.listen(TFMessage, "/tf")
            left, right = (
                graph.listen(TargetArray, f"/{side}/targets") for side in ("left", "right")
            )
            for index in range(20):
                graph.exchange(
                    camera, ros_messages.image(header(index), sample_frames()[index]), left
                )
            graph.until(lambda: right and right[-1].header == header(19))
            assert left[-1].targets[0].position.z > 2 * right[-1].targets[0].position.z
            names = {x.child_frame_id for message in transforms for x in message.transforms}
            assert names == {"left/target", "left/target_1", "right/target", "right/target_1"}

    def test_b_the_lifecycle_is_managed_from_outside(self):
        with open_graph() as graph:
            assert graph.state("/left/follower") == "active"
            assert not graph.transition("/left/detector", Transition.TRANSITION_CLEANUP)
            for step in ("deactivate", "cleanup", "configure"):
                assert "successful" in full_ros.ros2(
                    "lifecycle", "set", *full_ros.ALONE, "/left/detector", step
                )
            assert (graph.state("/left/detector"), graph.state("/right/detector")) == (
                "inactive",
                "active",
            )

    def test_c_components_are_loaded_listed_and_unloaded(self):
        def component(verb, *arguments):
            return full_ros.ros2("component", verb, *full_ros.ALONE, "/right/container", *arguments)

        assert "Loaded component 3" in component(
            "load", "uav_detect_py", "uav_detect::Vicon", "-p", "max_gap:=1"
        )
        assert "3  /right/vicon" in component("list")
        component("unload", 3)
        assert "vicon" not in component("list")


@launch_testing.post_shutdown_test()
class Afterwards(unittest.TestCase):
    def test_ctrl_c_ends_the_containers_cleanly(self, proc_info):
        launch_testing.asserts.assertExitCodes(proc_info)
