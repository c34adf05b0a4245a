"""The arguments of both launch files."""

import difflib
import sys
from collections.abc import Callable
from pathlib import Path

from launch.actions import DeclareLaunchArgument, GroupAction, OpaqueFunction
from launch.logging import get_logger

from launch import Action, LaunchContext, LaunchDescription

_FLAG = ["true", "false", "True", "False"]
_LAUNCH_FILES = ("ground_station.launch.py", "replay.launch.py")

SETTINGS = {
    "airframe": "The target's size: a preset (ardrone2, crazyflie2, tello, ...) or a YAML file.",
    "camera": "A calibration file. Empty: use camera_info.",
    "model": "The detector: a model's file, or c-lbp. Empty: the shipped model.",
    "tracker": "window, none, kcf, csrt, ...; docs/settings.md lists them. Empty: window.",
    "frame_limit": "Frames between detections, for trackers but window and none. Empty: 10.",
    "device": "auto, cpu, cuda[:N] or tensorrt[:N]. Empty: auto.",
    "params": "A parameter file, such as `uav-detect calibrate` writes. Arguments override it.",
    "frame_windows": "The name of a running FrameWindows component to take crops from.",
    "vicon_address": "HOST[:PORT]: this machine's for vicon:=udp, Tracker's for datastream.",
    "report_dir": "Write metrics.json, frames.csv and report.html here on stopping.",
}
"""Arguments that are passed on as the nodes' parameters of the same names, unless empty."""


def flag(name: str, default: bool, description: str) -> DeclareLaunchArgument:
    return DeclareLaunchArgument(
        name, default_value=str(default).lower(), description=description, choices=_FLAG
    )


def switch(name: str, description: str, otherwise: bool) -> DeclareLaunchArgument:
    """A flag that is a parameter of every node, and so may be set in other ways too."""
    return DeclareLaunchArgument(
        name,
        default_value="",
        description=f"{description} Empty: as SetParameter or params says, or else "
        f"{str(otherwise).lower()}.",
        choices=["", *_FLAG],
    )


def text(name: str, default: str, description: str) -> DeclareLaunchArgument:
    return DeclareLaunchArgument(name, default_value=default, description=description)


def shared_arguments() -> list[DeclareLaunchArgument]:
    return [
        *(text(name, "", description) for name, description in SETTINGS.items()),
        text("camera_info", "", "The CameraInfo topic. Empty: the one beside the image topic."),
        text(
            "external_detections",
            "",
            "Someone else's Detection2DArray topic, to use in place of our detector.",
        ),
        text(
            "namespace",
            "uav_detect",
            "Of the nodes, their topics and their TF frames. It lies under any pushed namespace.",
        ),
        DeclareLaunchArgument(
            "vicon",
            default_value="",
            choices=["", "off", "topics", "udp", "datastream"],
            description="Where the truth comes from. off leaves out vicon and evaluator. Empty: "
            "topics, unless params sets vicon_source.",
        ),
        flag("composed", True, "Run the nodes in one process."),
        switch("autostart", "Configure and activate the nodes.", True),
        flag("follower", False, "Also run the example follower, which publishes cmd_vel."),
        flag("rviz", False, "Open RViz."),
        text("record", "", "Record the inputs and outputs into this new folder, as a bag."),
    ]


def _check_spelling(context: LaunchContext, names: list[str]) -> None:
    """ros2 launch ignores an argument that nothing declares."""
    # In someone else's launch file, the command's arguments are theirs.
    if not any(Path(word).name in _LAUNCH_FILES for word in sys.argv):
        return
    for name in (word.partition(":=")[0] for word in context.argv):
        if name in names:
            continue
        for nearest in difflib.get_close_matches(name.lower(), names, 1, 0.8):
            raise RuntimeError(f"there is no argument {name}:=; did you mean {nearest}:=?")
        get_logger("uav_detect").warning(
            f"{name}:= is no argument, and is ignored; other settings go in params:=FILE"
        )


def _at_home(value: str) -> str:
    """A shell does not expand the ~ in name:=~/file."""
    return str(Path(value).expanduser()) if value.startswith("~/") else value


def _values(context: LaunchContext, declared: list[DeclareLaunchArgument]) -> dict[str, str]:
    names = [argument.name for argument in declared]
    _check_spelling(context, names)
    given = {name: _at_home(context.launch_configurations[name]) for name in names}
    return given | {x.name: given[x.name].lower() for x in declared if x.choices}


def description(
    declared: list[DeclareLaunchArgument],
    actions: Callable[[LaunchContext, dict[str, str]], list[Action]],
) -> LaunchDescription:
    """In a scope of its own, so that our defaults do not become an including file's values."""
    start = OpaqueFunction(function=lambda context: actions(context, _values(context, declared)))
    return LaunchDescription([GroupAction([*declared, start])])
