"""The arguments of both launch files."""

from launch.actions import DeclareLaunchArgument

from launch import LaunchContext

_FLAG = ["true", "false"]

SETTINGS = {
    "airframe": "The target's size: a preset (ardrone2, crazyflie2, tello, ...) or a YAML file.",
    "camera": "A calibration file. Empty: use camera_info.",
    "model": "The detector's ONNX file. Empty: the shipped model.",
    "device": "auto, cpu, cuda[:N] or tensorrt[:N]. Empty: auto.",
    "params": "A parameter file, such as `uav-detect calibrate` writes. Arguments override it.",
    "frame_windows": "The name of a running FrameWindows component to take crops from.",
    "report_dir": "Write metrics.json, frames.csv and report.html here on stopping.",
}
"""Arguments that are passed on as the nodes' parameters of the same names, unless empty."""


def flag(name: str, default: bool, description: str) -> DeclareLaunchArgument:
    return DeclareLaunchArgument(
        name, default_value=str(default).lower(), description=description, choices=_FLAG
    )


def text(name: str, default: str, description: str) -> DeclareLaunchArgument:
    return DeclareLaunchArgument(name, default_value=default, description=description)


def shared_arguments() -> list[DeclareLaunchArgument]:
    return [
        *(text(name, "", description) for name, description in SETTINGS.items()),
        text("camera_info", "", "The CameraInfo topic. Empty: the one beside the image topic."),
        text("namespace", "uav_detect", "Of the nodes, their topics and their TF frames."),
        DeclareLaunchArgument(
            "vicon",
            default_value="topics",
            choices=["off", "topics"],
            description="Where the truth comes from. off leaves out vicon and evaluator.",
        ),
        flag("composed", True, "Run the nodes in one process."),
        flag("autostart", True, "Configure and activate the nodes."),
        flag("follower", False, "Also run the example follower, which publishes cmd_vel."),
        flag("rviz", False, "Open RViz."),
        text("record", "", "Record the inputs and outputs into this new folder, as a bag."),
    ]


def values(context: LaunchContext, declared: list[DeclareLaunchArgument]) -> dict[str, str]:
    return {argument.name: context.launch_configurations[argument.name] for argument in declared}
