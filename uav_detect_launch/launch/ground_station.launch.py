"""Detects, locates and scores a drone in a live camera's images."""

from launch.actions import OpaqueFunction
from uav_detect_launch.arguments import flag, shared_arguments, text, values
from uav_detect_launch.stack import stack

from launch import LaunchDescription


def generate_launch_description() -> LaunchDescription:
    declared = [
        text("image", "/camera/image_raw", "The camera's Image or CompressedImage topic."),
        *shared_arguments(),
        flag("use_sim_time", False, "Take the time from /clock."),
    ]
    return LaunchDescription(
        [
            *declared,
            OpaqueFunction(function=lambda context: stack(context, values(context, declared))),
        ]
    )
