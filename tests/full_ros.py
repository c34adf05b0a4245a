"""What the launch tests share. Importing this skips the importer where ROS 2 is only the wheels."""

import re
import subprocess

import pytest

pytest.importorskip(
    "launch_testing", reason="needs a full ROS 2: PyPI's has no launch, rclcpp or rosbag2"
)

from ament_index_python.packages import get_package_share_path
from launch.actions import IncludeLaunchDescription

ALONE = ("--no-daemon", "--spin-time", "3")
"""So that a test leaves no daemon running."""


def include(name, **arguments):
    file = get_package_share_path("uav_detect_launch") / "launch" / f"{name}.launch.py"
    return IncludeLaunchDescription(
        str(file), launch_arguments=[(key, str(x)) for key, x in arguments.items()]
    )


def ros2(*arguments, code=0):
    for _ in range(5):
        command = ["ros2", *map(str, arguments)]
        done = subprocess.run(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=240
        )
        # With no daemon, each command discovers the graph anew, and may give up too soon.
        if not re.search("Unable to find container|Node not found", done.stdout):
            break
    assert done.returncode == code, done.stdout
    return done.stdout
