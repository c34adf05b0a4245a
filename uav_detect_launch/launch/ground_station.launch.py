"""Detects, locates and scores a drone in a live camera's images."""

from uav_detect_launch.arguments import description, shared_arguments, switch, text
from uav_detect_launch.stack import stack

from launch import LaunchDescription


def generate_launch_description() -> LaunchDescription:
    declared = [
        text("image", "camera/image_raw", "The camera's Image or CompressedImage topic."),
        *shared_arguments(),
        switch("use_sim_time", "Take the time from /clock.", False),
    ]
    return description(declared, stack)
