"""The nodes, the recorder and RViz, as launch actions."""

import re
from pathlib import Path

from ament_index_python.packages import get_package_share_path
from launch.actions import ExecuteProcess, Shutdown, TimerAction
from launch.events.process import ProcessExited
from launch_ros.actions import ComposableNodeContainer, Node
from launch_ros.descriptions import ComposableNode
from launch_ros.parameter_descriptions import ParameterValue

from launch import Action, LaunchContext
from uav_detect_launch.arguments import SETTINGS

PACKAGE = "uav_detect_py"
_PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
_PROFILE_FILES = ("DEFAULT_FASTRTPS_PROFILES.xml", "DEFAULT_FASTDDS_PROFILES.xml")
"""Where Fast DDS 2 (Jazzy), and Fast DDS 3 (from Kilted on), look for a profile."""
_DRAIN_S = 1.5
"""Time for the last frames to pass through the nodes."""
_OUTPUTS = (
    "observations",
    "detections",
    "targets",
    "target/odometry",
    "ground_truth",
    "error",
    "error/statistics",
)
_POSE_TYPES = (
    "geometry_msgs/msg/PoseStamped",
    "geometry_msgs/msg/TransformStamped",
    "vicon_receiver/msg/Position",
    "mocap4r2_msgs/msg/RigidBodies",
    "mocap_msgs/msg/RigidBodies",
    "motion_capture_tracking_interfaces/msg/NamedPoseArray",
    "motion_capture_tracking_interfaces/msg/NamedPoseArrayV2",
)
"""Those of uav_detect.io.pose_messages, which this Python need not be able to import."""


def shared_file(name: str) -> str:
    return str(get_package_share_path("uav_detect_launch") / name)


def namespace(given: dict[str, str]) -> str:
    return "/" + given["namespace"].strip("/")


def roles(given: dict[str, str]) -> list[str]:
    scoring = ["vicon", "evaluator"] if given["vicon"] != "off" else []
    return [
        "detector",
        "geometry",
        *scoring,
        *(["follower"] if given["follower"] == "true" else []),
    ]


def dds_environment(context: LaunchContext) -> dict[str, str]:
    """Our Fast DDS profile, unless the user has one of their own."""
    theirs = (*_PROFILE_VARIABLES, "FASTDDS_BUILTIN_TRANSPORTS")
    if any(map(context.environment.get, theirs)) or any(Path(x).exists() for x in _PROFILE_FILES):
        return {}
    # Where ROS 2 is kept to this machine, a profile's own UDP would open it up again.
    local = (
        context.environment.get("ROS_AUTOMATIC_DISCOVERY_RANGE", "").upper() in ("LOCALHOST", "OFF")
        or context.environment.get("ROS_LOCALHOST_ONLY") == "1"
    )
    profile = shared_file("config/fastdds_local.xml" if local else "config/fastdds.xml")
    old, new = _PROFILE_VARIABLES
    return {old if context.environment.get("ROS_DISTRO") == "jazzy" else new: profile}


def parameters(given: dict[str, str]) -> dict[str, ParameterValue | bool]:
    # Untyped, a file called 1e3 or `no` would be read as YAML.
    texts = {name: ParameterValue(given[name], value_type=str) for name in SETTINGS if given[name]}
    if given["vicon"] not in ("", "off"):
        texts["vicon_source"] = ParameterValue(given["vicon"], value_type=str)
    return {**texts, **{name: given[name] == "true" for name in ("autostart", "use_sim_time")}}


def _topics(given: dict[str, str]) -> tuple[str, str]:
    image = "/" + given["image"].lstrip("/")
    beside = image.removesuffix("/compressed").rpartition("/")[0] + "/camera_info"
    return image, "/" + (given["camera_info"] or beside).lstrip("/")


def end_launch(event: ProcessExited, context: LaunchContext) -> list[Action]:
    if context.is_shutdown:
        return []
    if event.returncode:
        raise RuntimeError(f"{event.process_name} failed, as it says above")
    return [TimerAction(period=_DRAIN_S, actions=[Shutdown(reason=f"{event.process_name} ended")])]


def nodes(context: LaunchContext, given: dict[str, str]) -> list[Action]:
    """If one of the processes ends, so does the launch."""
    image, camera_info = _topics(given)
    each = {
        "namespace": namespace(given),
        "package": PACKAGE,
        "parameters": [parameters(given)],
        "remappings": [("image", image), ("camera_info", camera_info)],
    }
    process = {
        "output": "screen",
        "additional_env": dds_environment(context),
        "sigterm_timeout": "30",
    }
    if given["composed"] == "false":
        return [
            Node(executable=role, name=role, on_exit=end_launch, **each, **process)
            for role in roles(given)
        ]
    parts = [
        ComposableNode(plugin=f"uav_detect::{role.title()}", name=role, **each)
        for role in roles(given)
    ]
    return [
        ComposableNodeContainer(
            package=PACKAGE,
            executable="container",
            name="container",
            namespace=namespace(given),
            composable_node_descriptions=parts,
            on_exit=end_launch,
            **process,
        )
    ]


def recorder(context: LaunchContext, given: dict[str, str]) -> list[Action]:
    if not given["record"]:
        return []
    folder = Path(given["record"]).absolute()
    if folder.exists():
        raise RuntimeError(f"record:={given['record']} exists; name a new folder")
    image, camera_info = _topics(given)
    prefix = namespace(given).rstrip("/")
    topics = [
        image,
        f"{image}/compressed",
        camera_info,
        "/tf",
        "/tf_static",
        *(f"{prefix}/{x}" for x in _OUTPUTS),
    ]
    command = [
        "ros2",
        "bag",
        "record",
        "--output",
        str(folder),
        "--node-name",
        "recorder",
        "--disable-keyboard-controls",
    ]
    command += ["--regex", f"^({'|'.join(map(re.escape, topics))})$", "--topic-types", *_POSE_TYPES]
    command += ["--use-sim-time"] * (given["use_sim_time"] == "true")
    return [
        ExecuteProcess(
            cmd=command,
            name="recorder",
            output="screen",
            additional_env=dds_environment(context),
            sigterm_timeout="30",
        )
    ]


def viewer(context: LaunchContext, given: dict[str, str]) -> list[Action]:
    if given["rviz"] == "false":
        return []
    layout = shared_file("rviz/ground_station.rviz")
    return [
        Node(
            package="rviz2",
            executable="rviz2",
            namespace=namespace(given),
            arguments=[
                "-d",
                layout,
                "-f",
                f"{given['namespace'].strip('/') or 'uav_detect'}/camera_axes",
            ],
            parameters=[{"use_sim_time": given["use_sim_time"] == "true"}],
            additional_env=dds_environment(context),
        )
    ]


def stack(context: LaunchContext, given: dict[str, str]) -> list[Action]:
    if not given["airframe"] and not given["params"]:
        raise RuntimeError(
            "3D needs the target's size: pass airframe:=PRESET|FILE, or params:=FILE that sets it"
        )
    # A node can be given any other setting again once it runs, but not this one.
    if given["params"] and not Path(given["params"]).is_file():
        raise RuntimeError(f"params:={given['params']} is not a file")
    if given["vicon"] in ("udp", "datastream") and not (given["vicon_address"] or given["params"]):
        raise RuntimeError(
            f"vicon:={given['vicon']} needs vicon_address:=HOST[:PORT], the address of "
            + ("this machine that Tracker sends to" if given["vicon"] == "udp" else "Tracker")
        )
    return [*recorder(context, given), *nodes(context, given), *viewer(context, given)]
