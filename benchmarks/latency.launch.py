"""A 1080p camera in a C++ container, with or without FrameWindows, and the ground station."""

from ament_index_python.packages import get_package_share_path
from launch.actions import IncludeLaunchDescription, OpaqueFunction
from launch_ros.actions import ComposableNodeContainer
from launch_ros.descriptions import ComposableNode

from launch import Action, LaunchContext, LaunchDescription


def _actions(context: LaunchContext) -> list[Action]:
    folder, windows = (
        context.launch_configurations["folder"],
        context.launch_configurations["windows"] == "true",
    )
    shared = {
        "package": "uav_detect_components",
        "namespace": "camera",
        "extra_arguments": [{"use_intra_process_comms": True}],
    }
    parts = [
        ComposableNode(
            plugin="uav_detect::PictureCamera",
            parameters=[{"file": f"{folder}/frames", "width": 1920, "height": 1080}],
            **shared,
        )
    ]
    arguments = {
        "airframe": "ardrone2",
        "camera": f"{folder}/camera.yaml",
        "vicon": "off",
        "device": "cpu",
    }
    if windows:
        parts.append(
            ComposableNode(
                plugin="uav_detect::FrameWindows", remappings=[("image", "image_raw")], **shared
            )
        )
        arguments["frame_windows"] = "/camera/frame_windows"
    station = get_package_share_path("uav_detect_launch") / "launch/ground_station.launch.py"
    return [
        ComposableNodeContainer(
            package="rclcpp_components",
            executable="component_container",
            name="process",
            namespace="camera",
            composable_node_descriptions=parts,
        ),
        IncludeLaunchDescription(str(station), launch_arguments=arguments.items()),
    ]


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription([OpaqueFunction(function=_actions)])
