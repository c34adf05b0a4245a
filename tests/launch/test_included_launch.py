"""Our launch file inside someone else's."""

import unittest

import pytest

import full_ros

# isort: split
import launch_testing
from launch.actions import DeclareLaunchArgument, GroupAction, OpaqueFunction
from launch_ros.actions import PushRosNamespace, SetParameter
from rcl_interfaces.srv import GetParameters
from sensor_msgs.msg import Image
from tf2_msgs.msg import TFMessage
from vision_msgs.msg import Detection2DArray

from graph import detections, header, open_graph
from launch import LaunchDescription
from samples import exact_box, level


@pytest.mark.launch_test
@launch_testing.parametrize("composed", ["true", "False"])
def generate_test_description(composed):
    def station(namespace, *actions, **arguments):
        ours = full_ros.include(
            "ground_station", airframe="ardrone2", vicon="off", composed=composed, **arguments
        )
        return GroupAction([PushRosNamespace(namespace), *actions[:2], ours, *actions[2:]])

    after = {}
    first = station(
        "first",
        SetParameter("use_sim_time", True),
        SetParameter("autostart", False),
        DeclareLaunchArgument("namespace", default_value="theirs"),
        OpaqueFunction(function=lambda context: after.update(context.launch_configurations)),
    )
    second = station("second", external_detections="yolo/boxes")
    return LaunchDescription([first, second, launch_testing.actions.ReadyToTest()]), {
        "after": after
    }


class WhileTheyRun(unittest.TestCase):
    def test_our_defaults_do_not_leak(self, after):
        assert after["namespace"] == "theirs" and not {"rviz", "image", "model"} & after.keys()

    def test_the_pushed_namespace_the_clock_and_autostart_are_taken(self):
        with open_graph() as graph:
            for node in ("/first/uav_detect/detector", "/first/uav_detect/geometry"):
                graph.until(lambda node=node: graph.status(node))
                answer = graph.call(GetParameters, f"{node}/get_parameters", names=["use_sim_time"])
                assert answer.values[0].bool_value and graph.state(node) == "unconfigured"
            for step in ("configure", "activate"):
                assert graph.transition("/first/uav_detect/detector", step)
            graph.speak(Image, "/first/camera/image_raw")

    def test_external_detections_take_our_detectors_place(self):
        with open_graph() as graph:
            boxes = graph.speak(Detection2DArray, "/second/yolo/boxes")
            graph.calibrate(topic="/second/camera/camera_info")
            graph.connected("/second/uav_detect/geometry")
            links, seen = graph.listen(TFMessage, "/tf"), exact_box(level(0, 0, 3))
            stamps = iter(range(10**6))
            graph.until(lambda: boxes.publish(detections(header(next(stamps)), seen)) or links)
            assert links[0].transforms[0].child_frame_id == "second/uav_detect/target"
            assert not graph.probe.count_publishers("/second/uav_detect/observations")


@launch_testing.post_shutdown_test()
class Afterwards(unittest.TestCase):
    def test_every_process_exits_cleanly(self, proc_info):
        launch_testing.asserts.assertExitCodes(proc_info)
