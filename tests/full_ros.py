"""What the launch tests share. Importing this skips the importer where ROS 2 is only the wheels."""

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
    done = subprocess.run(
        ["ros2", *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=240,
    )
    assert done.returncode == code, done.stdout
    return done.stdout
